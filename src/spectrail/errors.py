"""The errors that users meet, and help in wording them."""

import difflib
import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Iterator


class InputError(ValueError):
    """Bad input. The message names the file, the place and the remedy."""


class NoWinnerError(InputError):
    """No trial of a search finished, so going on with it cannot help."""


class IntegrityError(Exception):
    """Something stored no longer matches its digest."""


class RefusedError(Exception):
    """The registry's rules do not allow this signature, or the passphrase is wrong."""


class BackendError(Exception):
    """DVC, MLflow, Ray or a remote store failed at something that was rightly asked of it."""


class DiskFullError(OSError, BackendError):
    """A write failed for lack of disk space or quota. The message names the location."""


def walk_causes(error: BaseException | None) -> Iterator[BaseException]:
    """Yield an error, then each error that it was raised from or during."""
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def listing(names: Iterable[object], most: int = 8) -> str:
    """`a, b, c and 4 more`."""
    texts = [str(name) for name in names]
    shown = ", ".join(texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most} more"


def count(number: int, singular: str, plural: str | None = None) -> str:
    """`1 sample`, `3,300 spectra`."""
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def suggest(wrong: str, known: Iterable[str]) -> str:
    """A sentence offering the nearest known name, or all of them when none is near."""
    by_folded = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(wrong.casefold(), by_folded, n=1)
    if nearest:
        return f'Did you mean "{by_folded[nearest[0]]}"?'
    return f"Choose from: {listing(by_folded.values(), 20)}." if by_folded else "There are none."


def command_line(*words: str) -> str:
    """Quoted for this system's shell."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def printable(text: str) -> str:
    """Text for a terminal, in which control characters from a user's file cannot act."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: ascii(match[0])[1:-1], text)
