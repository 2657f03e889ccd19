"""Text files as lines, cells and numbers: what table and instrument readers share."""

import csv
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path

from spectrail.encoding import DecodedText, decode_text
from spectrail.errors import InputError
from spectrail.readers.notation import in_ascii
from spectrail.spectra import Spectra
from spectrail.spectra.labels import NUMBER

#: The most that a file may hold, packed or unpacked.
MAX_BYTES = 4 * 2**30
#: In order of preference. A space stands for any run of blanks.
SEPARATORS = ("\t", ";", "|", ",", " ")
_ENCODING_NOTES: ContextVar[list[str] | None] = ContextVar("encoding_notes", default=None)


def check_size(path: Path, size: int, most: int = MAX_BYTES) -> None:
    if size > most:
        raise InputError(
            f"{path} holds {size / 2**30:.1f} GiB, over the limit of {most / 2**30:g} GiB. "
            "Split it into several files and give them all."
        )


def read_text(path: Path, encoding: str | None = None) -> str:
    check_size(path, path.stat().st_size)
    try:
        decoded = decode_text(path.read_bytes(), encoding)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if (
        not encoding
        and decoded.encoding != "utf_8"
        and (notes := _ENCODING_NOTES.get()) is not None
    ):
        notes.append(_format_encoding_note(path, decoded))
    return decoded.text


def _format_encoding_note(path: Path, decoded: DecodedText) -> str:
    if decoded.encoding == "utf_16":
        return f"The {path.suffix or 'input'} text was read as UTF-16."
    # The note has no file name, so that a directory of like files produces it once.
    return (
        f"The {path.suffix or 'input'} text is not UTF-8 and was read as {decoded.encoding}. "
        "If names look wrong, give --encoding: cp1252 for Western European, cp1250 for Central "
        "European, cp1251 for Russian, cp932 for Japanese, gbk for Chinese."
    )


def read_with_encoding_notes(read: Callable[[], Spectra]) -> Spectra:
    """Call `read`, and add each detected non-UTF-8 encoding to its notes or to its InputError."""
    notes: list[str] = []
    with _ENCODING_NOTES.set(notes):
        try:
            spectra = read()
        except InputError as error:
            if not str(error).isascii():
                error.args = (" ".join([str(error), *dict.fromkeys(notes)]),)
            raise
    if not notes:
        return spectra
    return replace(spectra, notes=tuple(dict.fromkeys((*spectra.notes, *notes))))


def decode_excerpt(excerpt: bytes) -> str:
    """Decode part of a file, for matching ASCII signatures and numbers only.

    The excerpt may be cut inside a character, so its byte order mark and NULs (the other half of
    ASCII in UTF-16) are removed rather than interpreted.
    """
    return decode_text(excerpt.lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"")).text


def read_lines(path: Path, encoding: str | None = None) -> list[str]:
    """The lines of a file, whatever their ends; `lines[0]` is what the user sees as line 1."""
    return split_lines(read_text(path, encoding))


def split_lines(text: str) -> list[str]:
    lines = text.split("\n")
    if "\r" in text:
        lines = [line.removesuffix("\r") for line in lines]
        if any("\r" in line for line in lines):
            lines = [part for line in lines for part in line.split("\r")]
    return lines if lines[-1] or len(lines) == 1 else lines[:-1]


def split_cells(line: str, separator: str) -> list[str]:
    """A line's cells, unquoted and stripped, without the empty ones at its end."""
    if '"' in line:
        cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(None if separator == " " else separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def parse_number(cell: str) -> float | None:
    """The number in a cell, with a point or a comma as its decimal mark, or None."""
    cell = in_ascii(cell).strip().replace(",", ".")
    return float(cell) if NUMBER.fullmatch(cell) else None
