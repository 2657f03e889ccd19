"""CSV, TSV and their relatives."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from spectrail.errors import InputError
from spectrail.readers.grid import UNIT_SEPARATOR, Grid
from spectrail.readers.notation import looks_numeric
from spectrail.readers.options import ReadOptions
from spectrail.readers.text import SEPARATORS, read_lines
from spectrail.spectra.arrays import spread_out

_QUOTED = re.compile(r'(?<!\w)("[^"]*("|$))+')


def read_delimited(path: Path, options: ReadOptions) -> list[Grid]:
    lines = read_lines(path, options.encoding)
    if sum(line.count("\0", 0, 1000) for line in lines[:50]) > 2:
        raise InputError(
            f"{path} is not text, nor in a format that Spectrail reads. Export it as CSV or, "
            "if it is text, give its --encoding (such as utf-16-le)."
        )
    separator = options.separator or _find_separator(lines)
    return [Grid.of(path.name, _unquoted(path, lines, separator), separator, options.decimal)]


def _find_separator(lines: list[str]) -> str:
    """The one that leaves most digits in whole numbers, or else occurs in most lines."""
    filled = [line for line in lines if line and not line.isspace()]
    # A quoted cell speaks for the separator around it as a number does.
    sample = [_QUOTED.sub("0", filled[row][:400]).strip(" ") for row in spread_out(len(filled), 40)]

    def digits(line: str, separator: str) -> int:
        cells = [cell.strip() for cell in line.split(separator)] if separator in line else []
        numbers = [
            cell
            for cell in cells
            if looks_numeric(cell) and not cell.endswith(",") and cell.count(",") < 2
        ]
        # "Sample 12,3" is not a name and a number with a space between them.
        if separator == " " and len(numbers) < 2 and any(s in line for s in SEPARATORS[:-1]):
            return 0
        return sum(map(len, numbers))

    def score(separator: str) -> tuple[int, int]:
        # Leaving out the best line keeps a title with a number in it from deciding.
        found = sum(sorted(digits(line, separator) for line in sample)[:-1])
        holding = sum(separator in line for line in sample)
        return found, min(holding, 1) if separator == " " else holding

    return max(SEPARATORS, key=score)


def _unquoted(path: Path, lines: list[str], separator: str) -> Iterator[tuple[int, str]]:
    numbered = enumerate(lines, start=1)
    # A whole cell of the form ="007", by which exports keep Excel from dropping zeros.
    excel_text = re.compile(r'(?<![^{0} ])=("[^"]*")(?![^{0} ])'.format(re.escape(separator)))

    def following(start: int) -> Iterator[str]:
        for _, line in numbered:
            yield f"\n{line}"
        raise InputError(f"{path}, row {start}: a quotation mark is opened and never closed.")

    for number, line in numbered:
        if '"' in line:
            if '="' in line:
                line = excel_text.sub(r"\1", line)
            # Only the part up to the last quotation mark needs the slower parser.
            end = len(line) if line.count('"') % 2 else line.rfind('"') + 1
            rows = chain([line[:end]], following(number))
            try:
                cells = next(csv.reader(rows, delimiter=separator, skipinitialspace=True))
            except csv.Error as error:
                raise InputError(f"{path}, row {number}: check its quotation marks.") from error
            line = separator.join(c.replace(separator, UNIT_SEPARATOR) for c in cells) + line[end:]
        yield number, " ".join(filter(None, line.split(" "))) if separator == " " else line
