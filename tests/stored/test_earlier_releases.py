"""What each release stored still opens whole. The archives never change."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
from stored.predictions import assert_same_predictions

import spectrail
from spectrail.api.reviewing import report
from spectrail.models import MODELS
from spectrail.study.recipe import ALL_STEPS

HERE = Path(__file__).parent
SAVED_MODELS = [
    pytest.param(archive, name, stored, id=f"{archive.stem}/{name}")
    for archive in sorted(HERE.glob("models-*.zip"))
    for name, stored in json.loads(zipfile.Path(archive, "expected.json").read_text()).items()
]


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    root = tmp_path_factory.mktemp("models")
    for archive in HERE.glob("models-*.zip"):
        shutil.unpack_archive(archive, root / archive.stem)
    return root


@pytest.mark.parametrize(("archive", "name", "stored"), SAVED_MODELS)
def test_a_saved_model_keeps_its_digest_and_predictions(archive, name, stored, unpacked):
    root = unpacked / archive.stem
    model = spectrail.load(root / name)
    assert model.digest == stored["digest"]
    assert_same_predictions(
        model.predict(spectrail.read(root / stored["spectra"])), stored["predictions"]
    )


def test_every_family_and_step_has_a_saved_model(unpacked):
    """A new one needs a sample too: see scripts/build_stored_models.py."""
    families, steps = set(), set()
    for manifest in unpacked.rglob("model.json"):
        for predictor in json.loads(manifest.read_text())["content"]["predictors"]:
            for member in predictor["members"]:
                families.add((member["model"]["name"], predictor["target"]["task"]))
                steps |= {step["name"] for chain in member["steps"].values() for step in chain}
    assert families == {(name, task) for name in MODELS for task in MODELS[name]}
    assert steps == {*ALL_STEPS, "transfer"}


@pytest.mark.slow
@pytest.mark.parametrize("archive", sorted(HERE.glob("format-*.zip")), ids=lambda p: p.stem)
def test_its_datasets_models_runs_and_ledger(archive, tmp_path):
    shutil.unpack_archive(archive, root := tmp_path / "workspace")
    spectra = spectrail.read("spectra@1").select(["1", "2", "3"])
    expected = json.loads((root / "expected.json").read_text())
    for run, predictions in [*expected.items(), ("amount@champion", next(iter(expected.values())))]:
        assert_same_predictions(spectrail.predict(run, spectra), predictions)
    assert "amount" in report(next(iter(expected))).read_text()
    registry = spectrail.Registry(root, "approver", "approver")
    assert registry.verify()["ok"]
    assert registry.retire("amount/1", "Its key still signs.")["state"] == "retired"


@pytest.mark.parametrize("archive", sorted(HERE.glob("answers-*.zip")), ids=lambda p: p.stem)
def test_what_was_served_can_still_be_monitored(archive, tmp_path):
    for each in (HERE / "format-1.zip", archive):
        shutil.unpack_archive(each, tmp_path / "workspace")
    served, again = (spectrail.monitor("amount@champion", *own) for own in ([], ["spectra@1"]))
    assert [period["samples"] for period in served["periods"]] == [20, 20]
    for stored, found in zip(served["periods"], again["periods"], strict=True):
        assert stored["shifts"] == pytest.approx(found["shifts"], abs=1e-5)
