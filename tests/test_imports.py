"""What a command may import, since imports are most of a short command's time."""

import subprocess
import sys

import pytest
from support import case

BACKENDS = {"torch", "ray", "dvc", "mlflow", "optuna", "matplotlib"}


def imported_by(*words):
    command = [sys.executable, "-X", "importtime", "-m", "spectrail", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    lines = [line for line in done.stderr.splitlines() if line.startswith("import time:")]
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}


def test_help_imports_no_numerical_library():
    found = imported_by("--help")
    assert "click" in found
    assert not found & {*BACKENDS, "numpy", "pydantic", "requests", "sqlalchemy"}


@pytest.mark.slow
@pytest.mark.parametrize("command", ["predict", "export"])
def test_a_classical_model_needs_no_backend(command, protein_run, tmp_path):
    rest = [case("new_ok.csv")] if command == "predict" else ["--out", tmp_path / "exported"]
    found = imported_by(command, protein_run.model, *rest)
    assert "sklearn" in found
    assert not found & BACKENDS
    assert command != "predict" or "pyarrow" not in found  # It would come with pandas.
