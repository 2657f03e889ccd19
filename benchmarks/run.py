"""Run our code beside its peers, and write the figures into docs/performance.md.

make bench [ONLY="pls svm"]

Each script has a function `rows` that yields `Row`s for the table. Text that it yields goes
between `<!-- bench: SCRIPT -->` and `<!-- end -->` on that page. A script that raises, as it must
when the two sides disagree, leaves a line that says so in place of its figures.
"""

import importlib
import multiprocessing
import os
import platform
import re
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path

import numpy as np
import psutil
from harness import Row
from threadpoolctl import threadpool_info

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
#: In the table's order, each with the threads that both sides get; None is every core.
SCRIPTS: dict[str, int | None] = {
    "whole_train": None,
    "nirs4all_search": None,
    "pls": 1,
    "svm": 1,
    "extra_trees": 1,
    "elimination": 1,
    "nets": 1,
    "one_spectrum": 1,
    "simulate_libs": 1,
    "joint_information": 1,
    "parafac": 1,
    "gradcam": 1,
    "read_csv": None,
    "serve": None,
    "cluster": None,
    "interfaces": None,
}
_THREAD_SETTINGS = [f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")]
_HEAD = ["| work | peer | goal | figure | method | script |", "|" + " --- |" * 6]


def hardware() -> str:
    details = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", details.read_text()) if details.exists() else None
    libraries = ("numba", "scikit-learn", "torch")
    kernels = [*threadpool_info(), {}][0].get("architecture", "the system's")
    return (
        f"{named[1] if named else platform.processor()}, {psutil.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB; {platform.system()}, Python "
        f"{platform.python_version()}, numpy {np.__version__} with {kernels} BLAS kernels, "
        f"{', '.join(f'{name} {version(name)}' for name in libraries)}."
    )


def _results(script: str) -> list[Row | str]:
    return list(importlib.import_module(script).rows())


def run(script: str) -> list[Row | str]:
    """In a new process, since libraries read their thread settings once."""
    os.environ.update(dict.fromkeys(_THREAD_SETTINGS, str(SCRIPTS[script] or psutil.cpu_count())))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_results, script).result()


def _block(page: str, name: str) -> re.Match[str]:
    found = re.search(rf"<!-- bench: {name} -->\n(.*?)<!-- end -->", page, re.DOTALL)
    return found or sys.exit(f"{PAGE} needs the lines <!-- bench: {name} --> and <!-- end -->.")


def with_block(page: str, name: str, text: str) -> str:
    start, stop = _block(page, name).span(1)
    return f"{page[:start]}{text.strip()}\n\n{page[stop:]}"


def with_lines(page: str, script: str, lines: list[list[str]]) -> str:
    """The page with this script's lines of the table replaced."""
    old = _block(page, "table")[1].strip().splitlines()[len(_HEAD) :]
    new = [f"| {' | '.join(cells)} | `{script}` |" for cells in lines]
    table = [
        line
        for name in SCRIPTS
        for line in (new if name == script else old)
        if line.endswith(f"`{name}` |")
    ]
    return with_block(page, "table", "\n".join([*_HEAD, *table]))


def main(asked: list[str]) -> None:
    if unknown := set(asked) - set(SCRIPTS):
        sys.exit(f"No benchmark is called {min(unknown)}. Choose from: {' '.join(SCRIPTS)}")
    recorded = _block(PAGE.read_text("utf-8"), "hardware")[1].strip()
    writes = not asked or recorded in ("", hardware())
    if not writes:
        print("The page holds another machine's figures, which only a whole run replaces.")
    failed = []
    for script in asked or SCRIPTS:
        began = time.perf_counter()
        try:
            results = run(script)
            lines = [row.cells() for row in results if isinstance(row, Row)]
        except Exception:
            traceback.print_exc()
            failed.append(script)
            results, lines = [], [["", "", "", "**Failed.**", ""]]
        text = "\n".join(part for part in results if isinstance(part, str))
        shown = [f"  {work}: {figure.replace('**', '')}" for work, _, _, figure, _ in lines]
        print(f"{script} ({time.perf_counter() - began:.0f} s)", *shown, text, sep="\n", flush=True)
        if writes:
            page = with_lines(PAGE.read_text("utf-8"), script, lines)
            page = with_block(page, script, text) if text else page
            PAGE.write_text(with_block(page, "hardware", hardware()), "utf-8")
    if failed:
        sys.exit(f"Failed: {' '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
