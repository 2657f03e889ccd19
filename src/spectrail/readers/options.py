"""What a user may state about files, where detection is wrong or cannot decide."""

import codecs
from dataclasses import dataclass
from typing import Literal

from spectrail.errors import InputError, suggest
from spectrail.spectra.axis import UNITS
from spectrail.spectra.sensor import SIGNALS

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class ReadOptions:
    """Each is detected when None. The command line offers each as `--NAME`."""

    #: The heading of the sample ids; "none" makes each spectrum its own sample.
    id: str | None = None
    unit: str | None = None
    signal: str | None = None
    #: Whether each spectrum is a row or a column of the table.
    layout: Literal["rows", "columns"] | None = None
    decimal: str | None = None
    #: One character, or "tab" or "space".
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    #: The array that holds the spectra in an npz or MATLAB file.
    variable: str | None = None

    def __post_init__(self) -> None:
        choices = {
            "unit": tuple(UNITS),
            "signal": SIGNALS,
            "layout": ("rows", "columns"),
            "decimal": (".", ","),
        }
        for name, known in choices.items():
            if (value := getattr(self, name)) is not None and value not in known:
                quoted = [f'"{choice}"' for choice in known] if name == "decimal" else known
                raise InputError(f'--{name} cannot be "{value}". {suggest(value, quoted)}')
        if self.separator is not None:
            separator = _SEPARATOR_NAMES.get(self.separator, self.separator)
            if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
                raise InputError('--separator takes one character, "tab" or "space".')
            object.__setattr__(self, "separator", separator)
        if self.encoding is not None:
            try:
                codecs.lookup(self.encoding)
            except LookupError:
                raise InputError(
                    f'--encoding "{self.encoding}" is not known. Try utf-8, cp1252 or shift_jis.'
                ) from None


DETECT_EVERYTHING = ReadOptions()
