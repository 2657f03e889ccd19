"""The small lab files that trip other tools, each with its right result."""

import pytest
from support import case, fit

import spectrail
from spectrail import InputError


def trained(spectra, labels, trials=8):
    dataset = spectrail.read(case(f"{spectra}.csv"), labels=case(f"labels_{labels}.csv"))
    return fit(dataset, target="Protein", search={"trials": trials})[1][0].result


def summary(spectra, labels):
    options = {"labels": case(f"labels_{labels}.csv"), "target": "Protein", "trials": 1}
    return spectrail.train(case(f"{spectra}.csv"), **options, progress=False)


def test_labels_are_joined_by_id():
    result = trained("spectra_single", "shuffled")
    assert result["cv"]["rmse"] <= 0.1
    assert "001" in {row["id"] for row in result["cv_samples"] + result["test_samples"]}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("labels", "samples", "dropped"),
    [
        ("lab", 26, {"missing": ["001", "002"], "censored": ["004", "012"]}),
        ("lod", 28, {"censored": ["004", "012"]}),
        ("na_space", 29, {"missing": ["004"]}),
        ("integer", 30, {}),
    ],
)
def test_untidy_labels_stay_a_regression(labels, samples, dropped):
    run = summary("spectra", labels)
    assert (run.task, sum(run.samples.values())) == ("regression", samples)
    assert {e["reason"].split()[-1]: e["samples"] for e in run.exclusions} == dropped
    assert any(line.startswith("Protein: regression (") for line in run.understood)


@pytest.mark.slow
def test_random_labels_are_not_learnt_through_replicates():
    result = trained("spectra", "random", trials=None)
    assert 0.7 < result["test"]["rmse"] < 1.5
    assert 0.7 < result["cv"]["rmse"] < 1.5
    assert "no better than the mean" in result["verdict"]


def test_a_test_file_of_training_samples_is_refused():
    with pytest.raises(InputError, match="every test sample is in the training data"):
        spectrail.train(
            case("leak_train.csv"),
            test=case("leak_test.csv"),
            labels=case("labels_random.csv"),
            target="Protein",
        )


def test_one_edited_label_is_another_version():
    old, new = (
        spectrail.datasets.add(case("spectra.csv"), labels=case(f"labels_{name}.csv"))[0]
        for name in ("shuffled", "one_edited")
    )
    assert old.hash != new.hash
    assert [change.id for change in spectrail.datasets.diff("spectra@1", "spectra@2").labels] == [
        "001"
    ]


def test_a_shuffled_second_sensor_gives_the_same_model(tmp_path):
    heading, *rows = case("sensor_b_shuffled.csv").read_text().splitlines()
    (tmp_path / "sorted.csv").write_text("\n".join([heading, *sorted(rows)]))
    digests = {
        fit(
            spectrail.read(
                {"a": case("spectra_single.csv"), "b": b}, labels=case("labels_shuffled.csv")
            ),
            target="Protein",
        )[0].digest
        for b in (case("sensor_b_shuffled.csv"), tmp_path / "sorted.csv")
    }
    assert len(digests) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options", "note"),
    [
        ("ok", {}, None),
        ("rounded_axis", {}, None),
        ("reversed", {}, None),
        ("cm-1", {"unit": "cm-1"}, "Converted cm⁻¹ to nm"),
        ("regridded", {}, "Interpolated"),
        ("percent_reflectance", {"signal": "reflectance"}, "to absorbance"),
    ],
)
def test_the_same_spectra_give_the_same_values(protein_run, name, options, note):
    predictions = spectrail.load(protein_run).predict(
        spectrail.read(case(f"new_{name}.csv"), **options)
    )
    assert predictions.values == pytest.approx([8, 9, 10], abs=0.1)
    assert {prediction.status for prediction in predictions} == {"ok"}
    assert note in predictions.notes[0] if note else not predictions.notes


@pytest.mark.parametrize(
    ("name", "message"),
    [("cm-1", "--unit cm-1"), ("shifted_declared", "1100–1104 nm is not covered")],
)
def test_other_axes_are_refused(protein_run, name, message):
    with pytest.raises(InputError, match=message):
        spectrail.predict(protein_run, case(f"new_{name}.csv"))


@pytest.mark.parametrize("name", ["shifted_hidden", "percent_reflectance"])
def test_strange_spectra_are_outside(protein_run, name):
    predictions = spectrail.predict(protein_run, case(f"new_{name}.csv"))
    assert [(p.status, p.value is not None) for p in predictions] == [("outside", True)] * 3


def test_garbage_gets_no_value_and_the_batch_goes_on(protein_run):
    good, *rest = spectrail.predict(protein_run, case("new_garbage.csv"))
    assert good.value == pytest.approx(9, abs=0.1)
    assert [(p.id, p.status, p.value) for p in rest] == [
        (name, "invalid", None) for name in ("zeros", "flat", "noise", "gap")
    ]
