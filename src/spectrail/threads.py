"""Work spread over the cores that this process may use, without oversubscribing them."""

import functools
import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
_IDLE_SECONDS = 10
_limits: list[int] = []
_pool_thread = threading.local()


def available_threads() -> int:
    """One inside `map_in_threads`, whose pool already fills the cores."""
    if getattr(_pool_thread, "busy", False):
        return 1
    return _limits[-1] if _limits else _allotted_threads()


@contextmanager
def using_threads(threads: int) -> Iterator[None]:
    """Rounding depends on the number of threads, and a net's training can magnify it."""
    _limits.append(threads)
    try:
        with ThreadpoolController().limit(limits=threads, user_api="blas"):
            yield
    finally:
        _limits.pop()


@functools.cache
def _allotted_threads() -> int:
    """The usable cores, or `OMP_NUM_THREADS` if lower, which Ray sets to a trial's share."""
    from joblib import cpu_count

    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cpu_count(), int(asked))) if asked.isdigit() else int(cpu_count())


@functools.cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


class _OneBlasThread:
    """The limit is the whole process's, so of threads that overlap, the last to leave lifts it."""

    def __init__(self) -> None:
        self._users, self._lock = 0, threading.Lock()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = _libraries().limit(limits=1, user_api="blas")
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


_one_blas_thread = _OneBlasThread()


def eigh(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues and vectors. Threads gain little here, and on a busy machine lose tenfold."""
    with _one_blas_thread if len(matrix) < 4000 else nullcontext():
        return np.linalg.eigh(matrix)


def map_in_threads[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], threads: int | None = None
) -> list[Result]:
    """`work` for each item, in order. It should spend its time outside the interpreter lock."""
    threads = min(threads or len(items), len(items), available_threads())
    if threads <= 1:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(threads, initializer=lambda: setattr(_pool_thread, "busy", True))
    with _one_blas_thread, pool:
        return list(pool.map(work, items))


class Unlocked:
    """Runs `work` that holds the interpreter lock, so that threads would only take turns at it.

    Once it has taken as long as starting processes does, the threads of `map_in_threads` hand it
    to as many processes, which end when idle. In this process, one call runs at a time, and all
    do so again if those processes are killed.
    """

    def __init__(self, work: Callable[..., Any], patience: float = 2.0) -> None:
        self.work, self.patience, self._turn = work, patience, threading.Lock()
        self._processes: dict[int, Executor] = {}  # By owner: a fork cannot use its parent's.

    def __call__(self, *arguments: Any) -> Any:
        in_pool = getattr(_pool_thread, "busy", False)
        # A daemon, such as a worker of `multiprocessing.Pool`, may start no processes.
        if self.patience <= 0 and in_pool and not multiprocessing.current_process().daemon:
            with suppress(BrokenExecutor):
                return self._own_processes().submit(self.work, *arguments).result()
        with self._turn:
            began = time.thread_time()
            result = self.work(*arguments)
            self.patience -= time.thread_time() - began
            return result

    def _own_processes(self) -> Executor:
        """Not loky's reusable ones: joblib would take those for its own, and fail on them."""
        from joblib.externals.loky import ProcessPoolExecutor

        with self._turn:
            if (owner := os.getpid()) not in self._processes:
                self._processes[owner] = ProcessPoolExecutor(
                    _allotted_threads(), timeout=_IDLE_SECONDS, env=_ONE_THREAD
                )
            return self._processes[owner]
