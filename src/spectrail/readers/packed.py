"""Guards around the libraries that unpack binary formats."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spectrail.errors import InputError
from spectrail.readers.text import MAX_BYTES, check_size


def get_unpacked_size(path: Path) -> int:
    """Return the size of a zip archive's members, or the size of any other file."""
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(entry.file_size for entry in archive.infolist())


@contextmanager
def unpacking(path: Path, kind: str, most: int = MAX_BYTES) -> Iterator[None]:
    """Refuse a file that unpacks to more than `most` bytes, and name one that is damaged."""
    check_size(path, path.stat().st_size, most)
    try:
        if zipfile.is_zipfile(path):
            check_size(path, get_unpacked_size(path), most)
        yield
    except InputError, KeyboardInterrupt, SystemExit:
        raise
    # Each library has errors of its own, and those written in Rust panic outside Exception.
    except BaseException as error:
        raise InputError(
            f"{path} cannot be read as {kind} ({error}). {_diagnose_failure(path, error)}"
        ) from error


def _diagnose_failure(path: Path, error: BaseException) -> str:
    """Return the cause and remedy. Only a broken container is called damaged."""
    with path.open("rb") as file:
        head = file.read(1024)
    if not head:
        return "The file is empty."
    is_broken_zip = head.startswith(b"PK") and not zipfile.is_zipfile(path)
    is_cut_parquet = head.startswith(b"PAR1") and "PAR1" in str(error)
    is_corrupt = head.startswith((b"PK", b"MATLAB")) and isinstance(
        error, zipfile.BadZipFile | zlib.error | EOFError
    )
    if is_broken_zip or is_cut_parquet or is_corrupt:
        return "The file is damaged: save or copy it again."
    if "password" in str(error).casefold():
        return "Password protection is not supported: save a copy without a password."
    if head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<"):
        return "It is HTML or XML, which is not supported: open it and save it as xlsx or CSV."
    if b"\0" not in head or head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return f"It is text despite its suffix: rename it to {path.stem}.txt."
    return "It is incomplete, or its format is not supported: copy it again, or export it as CSV."
