"""JCAMP-DX data tables, plain or compressed (McDonald and Wilks, Appl. Spectrosc. 42, 1988)."""

import re

import numpy as np

from spectrail.errors import InputError
from spectrail.readers.instruments.sensors import DAMAGED
from spectrail.spectra.arrays import Array

_PLAIN = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]\d\d\d?(?![\d.]))?|\?"
_TOKEN = re.compile(rf"{_PLAIN}|[@%A-Za-s][\d.]*|[^\s,;]")
_UNCOMPRESSED = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\?|[^\s,;]")
#: A letter stands for a sign and a first digit: of a value, a difference or a repeat count.
_VALUE, _DIFFERENCE, _REPEAT = (
    {letter: str(digit) for digit, letter in enumerate(letters, first)}
    for letters, first in (
        ("ihgfedcba@ABCDEFGHI", -9),
        ("rqponmlkj%JKLMNOPQR", -9),
        ("STUVWXYZs", 1),
    )
)
_MAX_POINTS = 2**24


def parse_pairs(table: str) -> Array:
    """Parse an (XY..XY) table into shape (n_points, 2)."""
    numbers = _parse_numbers(table)
    if len(numbers) % 2:
        raise InputError(f"Its table of pairs holds an odd count of numbers. {DAMAGED}")
    return numbers.reshape(-1, 2)


def decode_ordinates(table: str, point_count: int) -> tuple[Array, list[str]]:
    """Decode an (X++(Y..Y)) table, whose lines start with an abscissa, into values and notes."""
    lines = table.strip().split("\n")
    # E is both an exponent and a compressed 5. Only uncompressed lines separate numbers by blanks.
    if re.fullmatch(r"[-+.,;?\deE\s]*", table) and re.search(r"\d[ \t,]+[-+.\d]", table):
        return np.concatenate([_parse_numbers(line)[1:] for line in lines]), []
    values: list[float] = []
    notes = []
    difference: float | None = None
    for line_number, line in enumerate(lines, 1):
        tokens = _TOKEN.findall(line)[1:]
        for index, token in enumerate(tokens):
            letter, digits = token[0], token[1:]
            if letter in _REPEAT:
                repeats = int(_REPEAT[letter] + digits)
                if len(values) + repeats - 1 > min(point_count, _MAX_POINTS):
                    raise InputError(f"It holds more than its {point_count:,} points. {DAMAGED}")
                values += [values[-1] + n * (difference or 0) for n in range(1, repeats)]
            elif letter in _DIFFERENCE:
                difference = float(_DIFFERENCE[letter] + digits)
                values.append(values[-1] + difference)
            else:
                value = float(_VALUE.get(letter, letter).replace("?", "nan") + digits)
                # A line that follows a difference starts by repeating the last value, as a check.
                if index or difference is None:
                    values.append(value)
                elif abs(value - values[-1]) > 0.5:
                    # Some programs write 0 in place of the closing check.
                    if value or len(tokens) > 1 or line_number < len(lines):
                        raise InputError(f'The check value in "{line[:20]}…" is wrong. {DAMAGED}')
                    notes.append("the last check value is 0, so the last data line is unverified.")
                difference = None
    return np.array(values), notes


def _parse_numbers(text: str) -> Array:
    return np.array([token.replace("?", "nan") for token in _UNCOMPRESSED.findall(text)], float)
