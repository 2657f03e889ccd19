"""Reading a wide CSV beside polars, and how time and memory grow with the rows."""

import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from harness import Row

from spectrail.readers import read_spectra

CHANNELS = 22_015
REPEATS = 3


def write_table(path: Path, rows: int) -> None:
    values = np.random.default_rng(0).gamma(2, 400, (rows, CHANNELS)).round(2)
    headings = [f"{position:.4f}" for position in np.linspace(200, 1000, CHANNELS)]
    frame = pl.DataFrame(values, schema=headings, orient="row")
    frame.insert_column(0, pl.Series("sample_id", [f"S{row}" for row in range(rows)]))
    frame.write_csv(path)


def fastest(*tasks: Callable[[], object]) -> list[float]:
    """Each task's best time. They take turns, so that other load falls on all alike."""
    times = np.empty((REPEATS, len(tasks)))
    for repeat in range(REPEATS):
        for index, task in enumerate(tasks):
            start = time.perf_counter()
            task()
            times[repeat, index] = time.perf_counter() - start
    return times.min(axis=0).tolist()


def peak_memory(task: Callable[[], object]) -> int:
    tracemalloc.start()
    task()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def compare(folder: Path, rows: int) -> Row:
    large, small = folder / "large.csv", folder / "small.csv"
    write_table(large, rows)
    write_table(small, rows // 10)
    ours, ours_small = (partial(read_spectra, [path]) for path in (large, small))
    polars = partial(pl.read_csv, large)
    np.testing.assert_array_equal(ours().values, polars().drop("sample_id").to_numpy())
    our_time, polars_time, small_time = fastest(ours, polars, ours_small)
    return Row(
        f"reading a {rows:,} × {CHANNELS:,} CSV into checked spectra",
        "polars, reading it bare",
        1 / 1.3,
        our_time,
        polars_time,
        f"Wall time; equal values. Ten times the rows take {our_time / small_time:.1f}× the time "
        f"and {peak_memory(ours) / peak_memory(ours_small):.1f}× the memory.",
    )


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        yield compare(Path(scratch), 1000)
