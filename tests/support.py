"""Helpers that tests share."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from spectrail.models import MODELS
from spectrail.spectra import Spectra
from spectrail.study.cohort import gather
from spectrail.study.fitting import fit_study, plan_study
from spectrail.study.local_engine import run_in_process
from spectrail.study.spec import Study

ROOT = Path(__file__).parent.parent
SHARED_SKIP_REASON = "is not in ../shared or $SPECTRAIL_SHARED"


def get_shared_root():
    return Path(os.environ.get("SPECTRAIL_SHARED", ROOT.parent / "shared"))


def shared(relative):
    """A path in the shared material, which is not part of the project; skips where it is absent."""
    path = get_shared_root() / relative
    if not path.exists():
        pytest.skip(f"{relative} {SHARED_SKIP_REASON}")
    return path


def list_model_cases():
    """Return a (family, task) parameter for every model. Convolutional nets are marked slow."""
    return [
        pytest.param(
            family, task, marks=pytest.mark.slow if re.search("cnn|alexnet", family) else ()
        )
        for family in MODELS
        for task in MODELS[family]
    ]


def case(name):
    """One of the small lab files in tests/cases."""
    return ROOT / "tests" / "cases" / name


def spectrail_command(*arguments):
    return [sys.executable, "-m", "spectrail", *map(str, arguments)]


def cli(*arguments, status=0, **options):
    """Run the real command with --json, and return its object and its stderr."""
    done = subprocess.run(
        spectrail_command(*arguments, "--json"), capture_output=True, text=True, **options
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return json.loads(done.stdout), done.stderr


def program(name):
    """The path of a program that is not from PyPI; skips where it is absent."""
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


WAVELENGTHS = np.arange(1100.0, 1300.0, 2)


def band(centre, width=8.0):
    return np.exp(-0.5 * ((WAVELENGTHS - centre) / width) ** 2)


def mixtures(samples=40, replicates=1, seed=0, noise=0.002, **columns):
    """Beer's law: `a` absorbs at 1150 nm, and an interferent at 1250 nm."""
    random = np.random.default_rng(seed)
    a, other = random.uniform(0, 1, (2, samples))
    values = np.repeat(0.3 + np.outer(a, band(1150)) + np.outer(other, band(1250)), replicates, 0)
    columns = {"a": a, "level": np.where(a > 0.5, "high", "low"), **columns}
    return Spectra.from_arrays(
        values + random.normal(0, noise, values.shape),
        WAVELENGTHS,
        ids=np.repeat([f"S{number}" for number in range(samples)], replicates),
        columns={name: np.repeat(cells, replicates) for name, cells in columns.items()},
    )


def cohort_of(spectra, known=None, **study):
    return gather(spectra, Study(**{"data": {}, "target": "a", **study}), known or {})


def fit(spectra, **settings):
    """A whole study in this process, without storing anything: the model and its outcomes."""
    study = Study(**{"data": {}, "target": "a", "search": {"trials": 4}, **settings})
    cohort = gather(spectra, study, {})

    def engine(search, objective):
        list(run_in_process(search, objective))
        return "local"

    return fit_study(spectra, "0" * 64, cohort, plan_study(cohort, study), study, engine)
