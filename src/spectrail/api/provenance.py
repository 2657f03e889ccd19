"""Which code made a run."""

import hashlib
import platform
import subprocess
from functools import cache
from importlib import metadata
from pathlib import Path

from spectrail.version import __version__

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "torch", "optuna", "ray", "mlflow", "dvc")
_PACKAGE = Path(__file__).parent.parent


def software_versions() -> dict[str, str]:
    """`source` hashes our code, so it tells edited checkouts and installed copies apart too."""
    return dict(_versions())


@cache
def _versions() -> dict[str, str]:
    source = hashlib.sha256()
    for path in sorted(_PACKAGE.rglob("*.py")):
        source.update(path.read_bytes().replace(b"\r\n", b"\n"))  # As git checks out on Windows.
    versions = {"spectrail": __version__, "source": source.hexdigest()[:16]}
    if (_PACKAGE.parent.parent / ".git").exists() and (commit := _commit()):
        versions["commit"] = commit
    versions["python"] = platform.python_version()
    return versions | {name: metadata.version(name) for name in _LIBRARIES}


def _commit() -> str:
    try:
        command = ["git", "-C", str(_PACKAGE), "rev-parse", "HEAD"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except OSError, subprocess.CalledProcessError:
        return ""
