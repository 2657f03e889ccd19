"""Writes on a disk that is really full."""

import errno
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import program

from spectrail.disk_space import explain_full_disk
from spectrail.spectra.bundle import _write_array


@pytest.mark.parametrize(
    "array", [np.array(1.5), np.zeros((0, 3)), np.eye(3, dtype="<f4"), np.array(["é", "ab"])]
)
def test_arrays_keep_the_bytes_of_numpy_save(array, tmp_path):
    np.save(expected := io.BytesIO(), array)
    _write_array(tmp_path / "array.npy", array)
    assert (tmp_path / "array.npy").read_bytes() == expected.getvalue()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="requires /dev/full")
def test_short_array_write_names_the_cause_and_destination(tmp_path):
    with (
        pytest.raises(OSError, match=f"Cannot write {tmp_path}: the disk is full") as raised,
        explain_full_disk(tmp_path),
    ):
        _write_array(Path("/dev/full"), np.zeros(17_500))
    assert raised.value.errno == errno.ENOSPC


def test_other_errors_are_unchanged(tmp_path):
    with pytest.raises(FileNotFoundError), explain_full_disk(tmp_path):
        (tmp_path / "absent").read_bytes()


#: Repeats each operation with more free space, until it succeeds. The increment grows, because
#: the SQLite connections that DVC leaks after a failure keep their journals until the process ends.
SWEEP = """
import json, shutil, sys
from pathlib import Path
import spectrail
from spectrail import datasets

disk = Path(sys.argv[1])
spectra = spectrail.read("example:tecator")
spectra = spectra.select(spectra.samples.ids[:40])
operations = {
    "add": lambda: datasets.add(spectra, name="meat", workspace=disk / "a"),
    "push": lambda: datasets.push(remote=str(disk / "remote"), workspace=disk / "a"),
    "pull": lambda: datasets.pull(remote=str(disk / "remote"), workspace=disk / "b"),
    "export": lambda: datasets.export(spectra, out=disk / "meat.csv"),
    "people": lambda: spectrail.Registry(disk / "a").add_person("admin", "admin"),
    "backup": lambda: spectrail.backup(disk / "a.zip", workspace=disk / "a"),
    "restore": lambda: spectrail.restore(disk / "a.zip", workspace=disk / "c"),
}
errors = {}
for name, operation in operations.items():
    errors[name] = []
    with open(disk / "filler", "wb", buffering=0) as filler:
        size = filler.write(bytes(shutil.disk_usage(disk).free))
        while True:
            try:
                operation()
                break
            except Exception as error:
                errors[name].append(f"{type(error).__name__}: {error}")
            increment = 8192 * len(errors[name])
            assert size >= increment, (name, errors[name][-1])
            size = filler.truncate(size - increment)
    (disk / "filler").unlink()
for name in "abc":
    assert spectrail.read("meat@1", workspace=disk / name) == spectra.sorted()
assert spectrail.Registry(disk / "c").verify()["ok"]
print(json.dumps(errors))
"""


@pytest.mark.slow
def test_every_failed_write_names_the_disk_and_can_be_repeated(tmp_path):
    namespace = [program("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*namespace, "true"], capture_output=True).returncode:
        pytest.skip("mount namespaces are not permitted")
    (disk := tmp_path / "disk").mkdir()
    mount = ["sh", "-c", 'mount -t tmpfs -o size=16m tmpfs "$0" && exec "$@"', disk]
    output = subprocess.check_output([*namespace, *mount, sys.executable, "-c", SWEEP, disk])
    errors = json.loads(output)
    assert all(errors.values())
    expected = (
        f"DiskFullError: Cannot write {disk}",
        "DiskFullError: Cannot write to the workspace",
    )
    assert {
        (name, e) for name in errors for e in errors[name] if not e.startswith(expected)
    } == set()
