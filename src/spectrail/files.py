"""Atomic writes: a reader finds the old content or the new, never a part."""

import csv
import io
import json
import os
import re
import shutil
import uuid
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from spectrail.disk_space import explain_full_disk
from spectrail.errors import InputError

#: Text that a spreadsheet would run. A plain negative number is not such text.
_FORMULA = re.compile(r"[=+@\t\r]|-(?![0-9.]+(e[-+]?[0-9]+)?\Z)")
MAX_JSON_DEPTH = 64


class InvalidJSONError(InputError):
    """The text is not JSON that `parse_json` accepts."""


class JSONDepthError(InvalidJSONError):
    """The JSON is nested too deeply. The only argument names its source."""

    def __str__(self) -> str:
        return f"{self.args[0]} exceeds the limit of {MAX_JSON_DEPTH} levels of nesting in JSON."


@contextmanager
def staged(destination: Path) -> Iterator[Path]:
    """Yield a free path whose file or folder becomes `destination` if the block succeeds.

    A file replaces an older one. A folder never replaces one that holds anything.
    """
    draft = destination.with_name(f".draft-{uuid.uuid4().hex[:12]}{destination.suffix}")
    try:
        with explain_full_disk(destination):
            destination.parent.mkdir(parents=True, exist_ok=True)
            yield draft
            draft.replace(destination)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        elif draft.exists():
            draft.unlink()


def write_text(path: Path, text: str) -> None:
    with staged(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return parse_json(path.read_bytes(), str(path))


def parse_json(text: bytes | str, source: str) -> Any:
    """Parse JSON that is shallow enough for recursive code. `source` names it in errors."""
    try:
        content = json.loads(text)
    except RecursionError:
        raise JSONDepthError(source) from None
    except ValueError as error:
        raise InvalidJSONError(f"{source} is not valid JSON: {error}.") from error
    level = [content]
    for _ in range(MAX_JSON_DEPTH + 1):
        containers = [value for value in level if type(value) in (dict, list)]
        if not containers:
            return content
        level = []
        for container in containers:
            level += container.values() if type(container) is dict else container
    raise JSONDepthError(source)


def pack(folder: Path, file: IO[bytes]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder))


def unpack(file: IO[bytes], folder: Path) -> None:
    """Into a new folder. Our archives are not compressed, so none may grow."""
    try:
        size = file.seek(0, os.SEEK_END)
        with zipfile.ZipFile(file) as archive, staged(folder) as draft:
            if sum(member.file_size for member in archive.infolist()) > size:
                raise zipfile.BadZipFile("it is compressed")
            archive.extractall(draft)
    except zipfile.BadZipFile as error:
        raise InputError(f"What was sent is not one of our archives: {error}.") from error


def write_csv(
    path: Path, rows: Iterable[Sequence[object]], endings: Iterable[str] | None = None
) -> None:
    """Write rows for a spreadsheet; text that it would run as a formula gets an apostrophe.

    `endings` holds for each row the text of more cells, all numbers, which need no such care.
    """
    with staged(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        cells = ([_as_text(cell) for cell in row] for row in rows)
        if endings is None:
            csv.writer(file).writerows(cells)
            return
        # The line's end must stay the writer's, since it decides which cells are quoted.
        writer = csv.writer(line := io.StringIO())
        for row, ending in zip(cells, endings, strict=True):
            line.seek(0)
            line.truncate()
            writer.writerow(row)
            file.write(f"{line.getvalue()[:-2]},{ending}\r\n")


def check_replaceable(path: Path, headings: Collection[str]) -> None:
    """A CSV file gives way only to another of its kind, known by these headings."""
    if path.exists():
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            found = file.readline().rstrip().split(",")
        if found != [""] and not set(headings) <= set(found):
            raise InputError(f"--out would overwrite {path}, which holds other data. Name another.")


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell.lstrip("'")) else cell


def unguarded(cell: str) -> str:
    """A CSV cell without the apostrophe that kept it from being a formula."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell.lstrip("'")) else cell
