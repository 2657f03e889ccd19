"""Compiling with numba. Kernels run on one thread, outside the interpreter lock."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from spectrail.spectra.arrays import Array

_OPTIONS = {"nogil": True, "fastmath": True, "error_model": "numpy"}


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`njit`, cached in `NUMBA_CACHE_DIR`, beside the source, or in the user's cache folder.

    If none is writable, each process compiles anew: a cache holds code, so a shared temporary
    folder is no place for it.
    """
    options = _OPTIONS | options

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:
            return njit(**options)(function)

    return decorate


def inner(function: Callable[..., Any]) -> Any:
    """For what only kernels call, and allocates nothing. Its slices then count no references,
    which would take longer than short loops over them."""
    return njit(**_OPTIONS, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)


def kernel_input(array: Array) -> Array:
    """A read-only contiguous view, so that each kernel is compiled for one signature only."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
