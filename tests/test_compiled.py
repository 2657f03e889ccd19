"""Compiled kernels are cached between runs, and work from a read-only install."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import spectrail

PACKAGE = Path(spectrail.__file__).parent
#: Loads every kernel, runs one, and prints how often that one came from the cache.
PROGRAM = """
import importlib, sys
import numpy as np
for module in sys.argv[1:]:
    importlib.import_module(module)
from spectrail.models import tree_walk
leaf = np.array([0]), np.array([-1]), np.zeros(1), np.array([0]), np.array([1]), np.array([[7.0]])
assert tree_walk.walk_forest(np.zeros((1, 1)), *leaf, 0) == 7
assert "installed" in tree_walk.__file__
print(sum(tree_walk.walk_forest.stats.cache_hits.values()))
"""


@pytest.mark.slow
def test_a_read_only_install_caches_at_home_and_runs_without_one(tmp_path):
    installed = tmp_path / "installed" / "spectrail"
    shutil.copytree(PACKAGE, installed, ignore=shutil.ignore_patterns("__pycache__"))
    # A file in a folder's place stops root too, which permissions would not.
    for marker in installed.rglob("__init__.py"):
        (marker.parent / "__pycache__").touch()
    (tmp_path / "no home").touch()
    kernels = [
        ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts)
        for file in PACKAGE.rglob("*.py")
        if any(name in file.read_text("utf-8") for name in ("@compiled", "njit"))
    ]
    assert len(kernels) > 5

    def cache_hits(home):
        homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path / home))
        settings = os.environ | homes | {"PYTHONPATH": str(installed.parent), "NUMBA_CACHE_DIR": ""}
        command = [sys.executable, "-c", PROGRAM, *kernels]
        return int(subprocess.check_output(command, env=settings, cwd=tmp_path))

    assert [cache_hits(home) for home in ("home", "home", "no home")] == [0, 1, 0]
