"""The device, and process-wide settings that are changed only for the length of a block."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch
from torch import nn

from spectrail.errors import InputError
from spectrail.threads import available_threads

CPU = torch.device("cpu")
#: Below this many weights, threads mostly wait for each other: on a busy machine, for very long.
_WEIGHTS_WORTH_THREADS = 2_000_000
#: glibc's names for `mallopt`, each with a value for training and the one to settle at after it.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX = -1, -3, -4
_ALLOCATOR = {
    _M_TRIM_THRESHOLD: (2**31 - 1, 64 << 20),
    _M_MMAP_THRESHOLD: (32 << 20, 32 << 20),
    _M_MMAP_MAX: (0, 65536),
}


def choose_device(name: str) -> torch.device:
    if name == "auto":
        if torch.cuda.is_available():
            return torch.device("cuda")
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f'There is no GPU "{name}" here. Leave device out, to use what there is.')
    return device


def explaining_device(name: str) -> torch.device:
    """Any CUDA device, unless the net was kept off them: it may have been trained elsewhere."""
    return torch.device("cuda") if name != "cpu" and torch.cuda.is_available() else CPU


def is_switched_on(variable: str, default: bool) -> bool:
    value = os.environ.get(variable) or str(int(default))
    if value not in ("0", "1"):
        raise InputError(f'${variable} must be 0 or 1, not "{value}".')
    return value == "1"


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it is slower than single precision."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextmanager
def seeded(seed: int, device: torch.device = CPU) -> Iterator[None]:
    """Seed the global generators, which dropout uses. No other GPU is woken for it."""
    on_cuda = device.type == "cuda"
    with (
        torch.cuda.device(device) if on_cuda else nullcontext(),
        torch.random.fork_rng([device] * on_cuda, device_type="cuda"),
    ):
        if device.type == "cpu":
            torch.default_generator.manual_seed(seed)
        else:
            torch.manual_seed(seed)
        yield


@contextmanager
def threads_for(net: nn.Module) -> Iterator[None]:
    before = torch.get_num_threads()
    small = sum(weight.numel() for weight in net.parameters()) < _WEIGHTS_WORTH_THREADS
    torch.set_num_threads(1 if small else available_threads())
    # Weights that decay to nearly nothing would otherwise slow every product many times over.
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)


@contextmanager
def full_precision() -> Iterator[None]:
    """A GPU would convolve single precision with only three digits."""
    if not torch.cuda.is_available():
        yield
        return
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield


@contextmanager
def reusing_memory() -> Iterator[None]:
    """glibc returns each large map to the system, and the next step faults it in page by page."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    for setting, (value, _) in _ALLOCATOR.items():
        libc.mallopt(setting, value)
    try:
        yield
    finally:
        for setting, (_, value) in _ALLOCATOR.items():
            libc.mallopt(setting, value)
        libc.malloc_trim(0)
