"""The real sets that several benchmarks use, from ../shared or $SPECTRAIL_SHARED."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import spectrail
from spectrail.spectra import Column, Spectra, Table
from spectrail.spectra.labels import read_labels
from spectrail.study.cohort import gather
from spectrail.study.fitting import Outcome, fit_study, plan_study
from spectrail.study.local_engine import run_in_process
from spectrail.study.model import Model
from spectrail.study.spec import Study

DATA = Path(os.environ.get("SPECTRAIL_SHARED", Path(__file__).parents[2] / "shared")) / "data"


def labelled(source: Any, target: str, **options: Any) -> Spectra:
    """The samples that have a value of the target, without copies of a spectrum."""
    if not DATA.is_dir():
        sys.exit(f"This benchmark needs the real data in {DATA}.")
    spectra = spectrail.read(source, **options)
    known = ~np.isnan(read_labels(spectra, target).values)
    return spectra.select([s for s, keep in zip(spectra.samples.ids, known, strict=True) if keep])


def with_sides(spectra: Spectra, test: np.ndarray) -> Spectra:
    columns = {**spectra.samples.columns, "split": Column.of(np.where(test, "test", "train"))}
    return replace(spectra, samples=Table(spectra.samples.ids, columns))


def random_quarter(spectra: Spectra, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(len(spectra.samples)) % 4 == 0


def fit(spectra: Spectra, target: str, **settings: Any) -> tuple[Model, Outcome]:
    """What `train` does from the split to the test, without storing anything."""
    study = Study(**{"data": {}, "target": target, **settings})
    cohort = gather(spectra, study, {})

    def engine(search: Any, objective: Any) -> str:
        list(run_in_process(search, objective))
        return "local"

    model, (outcome,) = fit_study(spectra, "", cohort, plan_study(cohort, study), study, engine)
    return model, outcome


def geometric_mean(values: Any) -> float:
    return float(np.exp(np.log(values).mean()))
