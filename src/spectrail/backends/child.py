"""A helper process that exchanges objects with ours, and never outlives it.

Ray and MLflow each run in one. Their global state and settings stay out of the user's process,
their start-up overlaps with other work, and Ctrl-C reaches our process alone, which then ends
them in order. A child that finds its input closed, even by `kill -9`, winds up by itself.
"""

import contextlib
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NoReturn, Self

import psutil

from spectrail.backends.environment import build_isolated_environment

#: A child exits with this status after writing an error for the user as its last line.
REPORTED_ERROR_STATUS = 78
_SECONDS_TO_WIND_UP = 30
_ending = threading.Lock()


class ChildError(Exception):
    """The helper process ended before it had answered."""


class Child:
    def __init__(self, module: str, environment: Mapping[str, str] | None = None) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  # Closed in __exit__.
        search_path = os.pathsep.join(filter(None, sys.path))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "spectrail.backends.child_main", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**build_isolated_environment(), "PYTHONPATH": search_path, **(environment or {})},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._sender = ThreadPoolExecutor(1)

    def send(self, message: Any) -> None:
        """Queue a message without waiting for the child to read it."""
        self._sender.submit(_write, self._process.stdin, message)

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def receive(self) -> Any:
        assert self._process.stdout
        try:
            return pickle.load(self._process.stdout)
        except EOFError, pickle.UnpicklingError:
            self._process.wait()
            self._log.seek(0)
            lines = self._log.read().decode(errors="replace").strip().splitlines()
            line_count = 1 if self._process.returncode == REPORTED_ERROR_STATUS else 6
            reason = "\n".join(lines[-line_count:]) or f"exit status {self._process.returncode}"
            raise ChildError(reason) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        assert self._process.stdin
        assert self._process.stdout
        self._process.stdout.close()
        self._sender.submit(self._process.stdin.close)
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_WIND_UP)
        finally:
            if self._process.poll() is None:
                end_descendants(self._process.pid)
                self._process.kill()
                self._process.wait()
            self._sender.shutdown()
            self._log.close()


def connect_to_parent() -> tuple[Iterator[Any], Callable[[Any], None]]:
    """In the child: the incoming messages, and a function that sends one back."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever libraries print or read must not mix with the messages.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def messages() -> Iterator[Any]:
        with contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                yield pickle.load(incoming)

    return messages(), lambda message: _write(outgoing, message)


def _write(stream: Any, message: Any) -> None:
    with contextlib.suppress(OSError):  # The other side has gone, and its reader will say so.
        pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
        stream.flush()


def end_with_descendants(scratch: str, status: int) -> NoReturn:
    """In the child: end all that it has started, remove its scratch folder, and exit."""
    _ending.acquire()
    with contextlib.suppress(OSError):
        sys.stderr.flush()
    end_descendants(os.getpid())
    shutil.rmtree(scratch, ignore_errors=True)
    end_descendants(os.getpid())
    os._exit(status)


def end_descendants(pid: int) -> None:
    """Kill all that a process has started, by id."""
    found: set[psutil.Process] = set()
    with contextlib.suppress(psutil.Error):
        # Each is frozen first, so that none starts another, or is orphaned, unseen.
        while new := set(psutil.Process(pid).children(recursive=True)) - found:
            found |= new
            for process in new:
                with contextlib.suppress(psutil.Error):
                    process.suspend()
    for process in found:
        with contextlib.suppress(psutil.Error):
            process.kill()
    psutil.wait_procs(found, timeout=3)
