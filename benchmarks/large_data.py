"""Peak memory of a whole `spectrail train` on large data, as a multiple of the data's size.

    python benchmarks/large_data.py --format parquet -- --trials 3

What follows `--` goes to `train`. Memory is the resident sets of the command and of all its child
processes together, sampled ten times a second, and never less than the command's own true peak.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

_ROCKS = 1000


def write_data(path: Path, rows: int, channels: int, dtype: str) -> None:
    """Mixtures of three simulated rocks each, with their own brightness and noise.

    As in real files, the ids are in no order, a label is missing and a spectrum is dead.
    """
    import polars as pl
    from libs_sets import rocks

    import spectrail
    from spectrail.spectra.labels import read_labels
    from spectrail.spectra.store import save_spectra

    pure, random = rocks(_ROCKS, channels), np.random.default_rng(0)
    parts, shares = random.integers(_ROCKS, size=(rows, 3)), random.dirichlet([1] * 3, rows)
    values, noise = np.empty((rows, channels), dtype), 0.003 * pure.values.max(axis=1).mean()
    for row, brightness in enumerate(random.lognormal(0, 0.1, rows)):
        values[row] = brightness * shares[row] @ pure.values[parts[row]]
        values[row] += random.normal(0, noise, channels)
    calcium = (read_labels(pure, "Ca").values[parts] * shares).sum(axis=1)
    columns = {"Ca": calcium, "grade": np.digitize(calcium, np.quantile(calcium, [0.3, 0.6]))}
    columns["grade"] = np.array(["low", "middle", "high"])[columns["grade"]]
    values[1], calcium[2] = 0, np.nan
    ids, axis = [f"S{number}" for number in random.permutation(rows)], pure.axes[0].values
    if path.suffix == ".npz":
        np.savez(path, X=values, wavelengths=axis, id=ids, **columns)
    elif path.suffix == ".parquet":
        spectra = pl.from_numpy(values, [f"{position:.4f}" for position in axis])
        pl.DataFrame({"id": ids, **columns}).hstack(spectra).write_parquet(path)
    else:
        save_spectra(spectrail.Spectra.from_arrays(values, axis, ids=ids, columns=columns), path)


def measure(command: list[str]) -> tuple[dict, int]:
    with tempfile.TemporaryFile() as output:
        process, peak = psutil.Popen(command, stdout=output), 0
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.1)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return json.load(output), peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000)
    parser.add_argument("--channels", type=int, default=8600)
    parser.add_argument("--dtype", choices=("float32", "float64"), default="float32")
    parser.add_argument("--format", choices=("npz", "parquet", "stored"), default="npz")
    parser.add_argument("--target", choices=("Ca", "grade"), default="Ca")
    parser.add_argument("train", nargs="*")
    asked = parser.parse_args()
    size = asked.rows * asked.channels * np.dtype(asked.dtype).itemsize
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as writer:
        # In another process, whose memory is not counted: it ends only after the reading below.
        path = Path(folder) / f"mixtures.{asked.format}"
        writer.submit(write_data, path, asked.rows, asked.channels, asked.dtype).result()
        command = [sys.executable, "-m", "spectrail", "train", str(path), "--json", *asked.train]
        began = time.time()
        result, peak = measure([*command, "--target", asked.target, "--workspace", f"{folder}/w"])
        seconds, used = time.time() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = max(peak, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    print(f"Data: {size / 1e9:.2f} GB. Peak: {peak / 1e9:.2f} GB, {peak / size:.2f}×.")
    print(f"{seconds:.0f} s; {used.ru_utime + used.ru_stime:.0f} CPU s. {result['trials']} trials.")
    print("Model:", *(member["description"] for member in result["recipe"]), sep="\n  ")
    test = result["test"]
    headline = "rmse" if "rmse" in test else "accuracy"
    print(f"Test {headline}: {test[headline]:.4g}; PLS {test['baselines']['pls'][headline]:.4g}.")


if __name__ == "__main__":
    main()
