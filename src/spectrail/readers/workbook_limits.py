"""Limits for workbooks whose few cells span a huge range.

calamine allocates a sheet's whole bounding box, and aborts the process if that fails. So a workbook
that may be sparse is first loaded in a child process with an address-space limit.
"""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

from spectrail.errors import InputError
from spectrail.readers.packed import get_unpacked_size

#: A sheet may always span this many cells. Beyond it, each needs a byte of the unpacked file.
_FREE_CELL_COUNT = 2_000_000
_BASE_MEMORY, _MEMORY_PER_BYTE = 400 * 2**20, 100
_CHUNK_SIZE = 2**22
#: Matches in any xlsx sheet that spans over 7 million cells: a cell with a distant reference, or
#: one that does not start with its reference.
_DISTANT_CELL = re.compile(
    rb'c(?<=[<:]c)(?:>| (?!r="(?:[A-Z]\d{1,5}|[A-Z]{2}\d{1,4}|[A-C][A-Z]{2}\d{1,3})"))'
)
_REMEDY = (
    "Delete the stray cells far below or to the right of the table (Ctrl+End finds the last), "
    "or copy the table into a new workbook."
)
_PROBE = """
import resource, sys
from python_calamine import CalamineWorkbook, SheetVisibleEnum
path, sheet_name, limit = sys.argv[1:]
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_AS, (int(limit), int(limit)))
book = CalamineWorkbook.from_path(path)
for sheet in book.sheets_metadata:
    is_visible = sheet.visible == SheetVisibleEnum.Visible
    if sheet.name.casefold() == sheet_name.casefold() if sheet_name else is_visible:
        book.get_sheet_by_name(sheet.name, load_merged_cells=False)
"""


def check_allocation(path: Path, sheet_name: str | None) -> None:
    """Raise InputError if loading the sheets takes memory out of proportion to the file."""
    if sys.platform != "linux" or not _may_be_sparse(path):
        return
    limit = _BASE_MEMORY + _MEMORY_PER_BYTE * get_unpacked_size(path)
    command = [sys.executable, "-P", "-c", _PROBE, str(path), sheet_name or "", str(limit)]
    # Any other failure recurs, with its own message, when the caller opens the workbook.
    if subprocess.run(command, capture_output=True, check=False).returncode < 0:
        raise InputError(f"{path} spans millions of cells, almost all of them empty. {_REMEDY}")


def check_sheet_extent(path: Path, sheet_name: str, row_count: int, column_count: int) -> None:
    cell_count = row_count * column_count
    if cell_count > _FREE_CELL_COUNT and cell_count > get_unpacked_size(path):
        raise InputError(
            f'{path}, sheet "{sheet_name}" spans {row_count:,} rows and {column_count:,} columns, '
            f"almost all of them empty. {_REMEDY}"
        )


def _may_be_sparse(path: Path) -> bool:
    """Return False only for an xlsx file whose cell references are all near A1."""
    if not zipfile.is_zipfile(path):
        return True
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return True
        for name in archive.namelist():
            if name.startswith(("xl/theme/", "xl/media/", "xl/styles", "xl/sharedStrings")):
                continue
            with archive.open(name) as member:
                tail = b""
                while chunk := member.read(_CHUNK_SIZE):
                    text = tail + chunk
                    end = max(text.rfind(b">") + 1, len(text) - _CHUNK_SIZE // 2)
                    if _DISTANT_CELL.search(text, 0, end):
                        return True
                    tail = text[end:]
    return False
