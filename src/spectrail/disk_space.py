"""Recognising a full disk in the many errors that libraries raise for it."""

import errno
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from spectrail.errors import DiskFullError, InputError, IntegrityError, RefusedError, walk_causes

_REASONS = {
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "the disk quota is used up",
    errno.EFBIG: "the file exceeds the size limit of the file system or process",
}
#: With less free space, an error that gives no cause is attributed to the disk.
_MIN_FREE_BYTES = 1 << 16
_UNKNOWN_LOCATION = "to the workspace or the temporary directory"
_VAGUE_LOCATION = rf"\.draft-|{_UNKNOWN_LOCATION}"


@contextmanager
def explain_full_disk(*destinations: Path) -> Iterator[None]:
    """Raise `DiskFullError` if the block, which writes to `destinations`, runs out of space."""
    try:
        yield
    except InputError, IntegrityError, RefusedError:
        raise
    except Exception as error:
        is_explained = isinstance(error, DiskFullError)
        # An inner block knows the location best, unless it wrote to a draft of this block's.
        if is_explained and not (destinations and re.search(_VAGUE_LOCATION, str(error))):
            raise
        code, filename = _find_cause(error)
        # DVC and SQLite drop the errno of some failed writes.
        if full_paths := [path for path in destinations if _is_full(path)]:
            code = code or errno.ENOSPC
        if not code:
            raise
        location = " or ".join(map(str, full_paths or destinations)) or filename
        explained = DiskFullError(
            f"Cannot write {location or _UNKNOWN_LOCATION}: {_REASONS[code]} "
            f"({os.strerror(code)}). Make space there, and try again."
        )
        explained.errno = code
        for note in getattr(error, "__notes__", ()):
            explained.add_note(note)
        raise explained from error


def _find_cause(error: Exception) -> tuple[int | None, str | None]:
    """Return the errno and file name of a write that failed for lack of space."""
    for cause in walk_causes(error):
        if isinstance(cause, OSError) and cause.errno in _REASONS:
            return cause.errno, cause.filename2 or cause.filename
        if getattr(cause, "sqlite_errorname", None) == "SQLITE_FULL":
            return errno.ENOSPC, None
    return None, None


def _is_full(path: Path) -> bool:
    for candidate in (path, *path.parents):
        with suppress(OSError):
            usage = shutil.disk_usage(candidate)
            return usage.total > 0 and usage.free < _MIN_FREE_BYTES
    return False
