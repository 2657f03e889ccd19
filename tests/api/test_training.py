import json

import numpy as np
import pytest
from support import WAVELENGTHS, case, cli, mixtures, shared

import spectrail
from spectrail.spectra import Spectra

QUICK = {"target": "a", "models": "pls", "trials": 2, "progress": False}


def sides(run):
    return json.loads((run.folder / "split.json").read_text())


@pytest.mark.slow
def test_gasoline_gives_the_published_error(tmp_path):
    (tmp_path / "study.yaml").write_text(
        f"data: {{spectra: {shared('data/nir/gasoline/gasoline.csv')}}}\ntarget: octane\n"
        "split: {column: split}\npreprocess: none\nmodels: {pls: {components: 2}}\n"
    )
    result, _ = cli("train", tmp_path / "study.yaml")
    assert result["test"]["rmse"] == pytest.approx(0.2445, abs=5e-5)


@pytest.mark.slow
def test_real_libs_shots_train_for_zinc_with_every_alloy_on_one_side():
    path = shared("data/libs/chemicam/alloys_in_air.npz")
    run = spectrail.train(path, target="Zn", kind="libs", models="pls", trials=5, progress=False)
    split, raw = sides(run), np.load(path)
    assert sorted(split["train"] + split["test"]) == sorted(set(raw["group"][raw["Y"][:, 1] > -1]))
    assert run.test["rmse"] < run.test["baselines"]["mean"]["rmse"]
    assert any((feature["assignment"] or "").startswith("Zn I") for feature in run.features[:5])
    blanks = next(e for e in run.exclusions if e["reason"] == "blank shot")
    one = spectrail.read(path).select(blanks["samples"][:1])
    assert (
        f"{blanks['spectra'][0]} spectra left out: blank shot"
        in spectrail.predict(run, one)[0].reason
    )


@pytest.mark.slow
def test_a_runs_own_study_file_repeats_it_after_its_files_are_gone(tmp_path):
    spectra = mixtures(40, 2)
    for name, ids in (("train", range(30)), ("test", range(30, 40))):
        spectrail.datasets.export(
            spectra.select([f"S{i}" for i in ids]), out=tmp_path / f"{name}.csv"
        )
    settings = {"target": "a", "crop": [1110, 1290], "budget": 0.3, "engine": "local"}
    run = spectrail.train(
        tmp_path / "train.csv", test=tmp_path / "test.csv", **settings, progress=False
    )
    assert sides(run)["test"] == [f"S{i}" for i in range(30, 40)]
    (tmp_path / "train.csv").unlink()
    again = spectrail.train(run.study, progress=False)
    assert (again.dataset, again.model_digest, again.test) == (
        run.dataset,
        run.model_digest,
        run.test,
    )


@pytest.mark.slow
def test_a_workspace_remembers_sides_but_not_for_strangers_with_the_same_ids(tmp_path):
    grown = mixtures(60)
    first = spectrail.train(grown.select([f"S{i}" for i in range(40)]), **QUICK)
    second = spectrail.train(grown, **QUICK)
    assert all(set(sides(first)[side]) < set(sides(second)[side]) for side in ("train", "test"))
    stranger = spectrail.train(mixtures(60, seed=1), **QUICK)
    assert not any("earlier split" in line for line in stranger.understood)


def test_a_dataframe_is_read_by_its_headings(protein_run):
    import pandas

    new = spectrail.read(case("new_ok.csv"))
    frame = pandas.DataFrame(new.values[:, ::-1], columns=new.axes[0].values[::-1], index=new.ids)
    assert spectrail.predict(protein_run, frame) == spectrail.predict(protein_run, new)
    with pytest.raises(spectrail.InputError, match="no wavelength axis"):
        spectrail.predict(protein_run, new.values)


@pytest.mark.slow
def test_a_broken_mlflow_store_loses_no_model(tmp_path):
    (tmp_path / "ws").mkdir()
    (tmp_path / "ws" / "mlflow.db").write_text("not a database, but long enough to be read as one")
    run = spectrail.train(mixtures(), **QUICK, workspace=tmp_path / "ws")
    assert "not in MLflow" in " ".join(run.warnings)
    assert not (tmp_path / "ws" / ".gitignore").exists()
    new = Spectra.from_arrays(mixtures(2, seed=4).values, WAVELENGTHS)
    assert spectrail.predict(run, new)[0].status == "ok"


def test_explain_is_the_function_even_after_its_package_is_imported(protein_run):
    from spectrail.explain import methods

    explanation = spectrail.explain(protein_run, case("new_ok.csv"))
    assert explanation.method in methods.EXPLAINERS
    assert explanation.features[0].position == pytest.approx(1140, abs=6)
