"""What a column's name says, for designs in which the data cannot tell a batch from a class."""

import re

_BATCH_WORD = re.compile(
    r"batch(es)?|lot|run|session|day|date|time(stamp)?|week|month|year|plate|tray|rack"
    r"|instrument|device|spectrometer|operator|lab(oratory)?|site"
)
_CLASS_WORD = re.compile(
    r"(sub)?(class|category|type|species|family)|genus|taxon|variety|cultivar|label|target|y"
)
#: Words that mark a column as an encoding, without saying of what.
_ENCODING_WORDS = {"id", "code", "number", "no", "nr", "num", "index", "name"}


def split_words(name: str) -> set[str]:
    """Return the lowercase words of a name such as `classID` or `class_no2`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return set(re.findall(r"[^\W\d_]+", spaced.casefold()))


def is_batch_name(column: str, target: str) -> bool:
    """Return whether `column` names a condition of measurement that `target` does not name."""
    return any(map(_BATCH_WORD.fullmatch, split_words(column) - split_words(target)))


def is_class_name(column: str, target: str) -> bool:
    """Return whether `column` names a classification, or an encoding of `target`."""
    words = split_words(column) - _ENCODING_WORDS
    if not words:
        return column.casefold() in ("name", "code")
    return not is_batch_name(column, target) and (
        bool(words & split_words(target)) or any(map(_CLASS_WORD.fullmatch, words))
    )
