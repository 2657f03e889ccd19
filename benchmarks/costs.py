"""What a piece of work costs in wall time and memory, as Linux reports it."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import duration


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{duration(self.seconds)}, {self.megabytes:,.0f} MB"


def peak_megabytes(process: int | str) -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def cost_in(process: int | str, work: Callable[[], object]) -> Cost:
    """The memory is how far the work raised that of a process that goes on living."""
    Path(f"/proc/{process}/clear_refs").write_text("5")  # Its peak is now what it holds.
    held, began = peak_megabytes(process), time.perf_counter()
    work()
    return Cost(time.perf_counter() - began, max(0, peak_megabytes(process) - held))


def spectrail_command(words: str) -> list[str]:
    return [sys.executable, "-m", "spectrail", *words.split()]


def cost_of_command(words: str, folder: Path) -> Cost:
    """From start to exit, with the peak of the largest of its processes.

    A new process inherits its parent's peak, so call this from a small one.
    """
    with tempfile.TemporaryFile() as said:
        began = time.perf_counter()
        process = subprocess.Popen(spectrail_command(words), cwd=folder, stdout=said, stderr=said)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
        said.seek(0)
        check_status(words, process.returncode, said.read().decode())
    return Cost(seconds, usage.ru_maxrss / 1024)


def check_status(words: str, status: int | None, said: str) -> None:
    """A verdict against a model ends a command with 1 too, after all its work."""
    verdict = words.startswith(("registry submit", "validate", "monitor")) and status == 1
    if status and not (verdict and "Traceback" not in said):
        raise RuntimeError(f"spectrail {words} ended with {status}:\n{said[-2000:]}")
