"""Decoding of users' text files."""

import re
from typing import NamedTuple

from spectrail.errors import InputError

#: Unicode, and what Excel writes in Western Europe, Russia, Japan and China. A table has too few
#: letters to choose among all the library's encodings.
_CANDIDATE_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1251", "cp932", "gbk", "latin_1"]
#: One contiguous sample from the start. The library's short windows would hold only digits.
_SAMPLE_BYTES = 65_536


class DecodedText(NamedTuple):
    text: str
    #: The Python codec name, such as `utf_8` or `cp1252`.
    encoding: str


def decode_text(content: bytes, encoding: str | None = None) -> DecodedText:
    """Decode `content` as `encoding`, or as the best candidate when it is None."""
    from charset_normalizer import from_bytes

    candidates = _CANDIDATE_ENCODINGS
    if encoding:
        # The library strips a byte order mark itself, and does not know the name utf-8-sig.
        candidates = [re.sub(r"(?i)[-_]sig$", "", encoding)]
    matches = from_bytes(
        content,
        steps=1,
        chunk_size=_SAMPLE_BYTES,
        threshold=100,  # Rank every valid candidate: unit symbols can raise the right one's score.
        cp_isolation=candidates,
    )
    if not matches:
        raise InputError(f"The text is not valid {encoding}. Correct --encoding, or omit it.")
    # best() lets cp1252 beat valid UTF-8 such as "H₂O", and gives ties such as "°C" to cp932.
    match = min(
        matches,
        key=lambda m: (m.encoding != "utf_8", m.chaos, "cp1252" not in m.could_be_from_charset),
    )
    is_western = match.encoding != "utf_8" and "cp1252" in match.could_be_from_charset
    return DecodedText(str(match), "cp1252" if is_western else match.encoding)
