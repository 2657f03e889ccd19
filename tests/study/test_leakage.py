"""Batches, replicates without ids and later days never inform the prediction of a test sample."""

import numpy as np
import pytest
from artifacts import make_batches, make_dated, make_repacks, make_spectra
from support import WAVELENGTHS, cohort_of, fit, mixtures, shared

import spectrail
from spectrail import InputError, Spectra
from spectrail.study.objective import Objective
from spectrail.study.problem import pose
from spectrail.study.recipe import Recipe
from spectrail.study.spec import SplitSpec

BATCH_INDICES = np.repeat(np.arange(12), 8)
PLS = {"models": "pls", "preprocess": "none"}


def assert_whole(cohort, groups):
    assert len(set(zip(cohort.units, groups, strict=True))) == len(set(cohort.units))
    assert len(set(cohort.units)) == len(set(groups))


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize(
    "cells",
    [
        [f"tray {index}" for index in BATCH_INDICES],
        BATCH_INDICES,
        [f"2026-03-{index + 1:02} 10:{row % 60:02}" for row, index in enumerate(BATCH_INDICES)],
        [f"{index + 1} Mar 2026 10:{row % 60:02}" for row, index in enumerate(BATCH_INDICES)],
        [f"2026-03-01 {index + 8}:00" for index in BATCH_INDICES],
    ],
    ids=["text", "number", "timestamp", "named-month", "hours-of-one-day"],
)
def test_confounded_column_is_grouped_and_named(task, cells):
    cohort = cohort_of(make_batches(BATCH_INDICES, task, q=cells))
    assert_whole(cohort, BATCH_INDICES)
    assert 'Samples stay together by "q", in 12 groups' in " ".join(cohort.notes)


def test_column_needs_both_a_shared_label_and_similar_spectra():
    without_drift = make_batches(BATCH_INDICES, drift=0, q=BATCH_INDICES)
    mixed_labels = make_batches(BATCH_INDICES, q=BATCH_INDICES, a=["x", "y"] * 48)
    assert len(set(cohort_of(without_drift).units)) == 96
    assert len(set(cohort_of(mixed_labels).units)) == 96


def test_ranges_of_a_measurable_label_are_not_batches():
    values = np.array(mixtures(96).column("a").cells, dtype=float)
    assert len(set(cohort_of(mixtures(96, grade=(values * 10).astype(int))).units)) == 96


def test_one_batch_for_each_class_is_not_usable():
    indices = np.repeat([0, 1], 20)
    _, (outcome,) = fit(make_batches(indices, run=np.where(indices, "Mon", "Tue")), **PLS)
    assert outcome.result["test"]["accuracy"] == 1
    assert "not usable: a cannot be told from the batch" in outcome.result["verdict"]


def test_other_spelling_of_the_class_is_not_a_batch():
    indices = np.repeat([0, 1], 20)
    spectra = make_batches(indices, name=np.where(indices, "class odd", "class even"))
    assert cohort_of(spectra).confounders == []


@pytest.mark.parametrize("column", ["class_no", "aCode", "species", "label"])
def test_second_coding_of_the_class_is_not_a_batch(column):
    indices = np.repeat([0, 1], 20)
    assert cohort_of(make_batches(indices, **{column: indices})).confounders == []


@pytest.mark.parametrize("column", ["lot", "batch_class"])
def test_two_batches_with_decimal_codes_are_confounded(column):
    indices = np.repeat([0, 1], 20)
    (confounder,) = cohort_of(make_batches(indices, **{column: indices / 4 + 24.25})).confounders
    assert not confounder.is_grouped


def test_one_batch_for_each_of_many_classes_is_confounded():
    spectra = make_batches(
        BATCH_INDICES, q=BATCH_INDICES, a=np.array(list("abcdefghijkl")).repeat(8)
    )
    (confounder,) = cohort_of(spectra).confounders
    assert not confounder.is_grouped


@pytest.mark.parametrize(("batch_count", "is_grouped"), [(2, False), (6, True)])
def test_few_batches_with_mostly_one_class_are_confounded(batch_count, is_grouped):
    indices = np.repeat(np.arange(batch_count), 120 // batch_count)
    classes = np.where((indices % 2 == 1) ^ (np.arange(120) % 10 == 0), "x", "y")
    (confounder,) = cohort_of(make_batches(indices, q=indices, a=classes)).confounders
    assert confounder.is_grouped is is_grouped


def test_two_batches_with_separate_values_are_confounded():
    indices = np.repeat([0, 1], 20)
    values = indices + np.random.default_rng(0).normal(0, 0.02, 40)
    (confounder,) = cohort_of(make_batches(indices, q=indices, a=values)).confounders
    assert not confounder.is_grouped


def test_two_batches_that_explain_part_of_a_value_give_a_warning():
    indices = np.repeat([0, 1], 40)
    values = indices + np.random.default_rng(0).normal(0, 0.5, 80)
    cohort = cohort_of(make_batches(indices, q=indices, a=values))
    assert cohort.confounders == []
    assert '2 levels of "q"' in cohort.warnings[0]


@pytest.mark.parametrize(("name", "is_grouped"), [("tray", True), ("material", False)])
def test_named_batches_are_grouped_although_the_label_is_measurable(name, is_grouped):
    rng = np.random.default_rng(0)
    within = 20 * (make_spectra(96)[:, 0] - 1)
    values = rng.normal(0, 4, 12)[BATCH_INDICES] + within
    cohort = cohort_of(make_batches(BATCH_INDICES, a=values, **{name: BATCH_INDICES}))
    assert len(set(cohort.units)) == (12 if is_grouped else 96)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_noisy_shuffled_repacks_of_measured_spectra_are_grouped(task):
    rng = np.random.default_rng(0)
    corn = spectrail.read(shared("data/nir/corn/m5.csv"))
    groups = rng.permutation(np.repeat(np.arange(60), 2))
    values = corn.values[groups] * rng.normal(1, 0.1, (120, 1)) + rng.normal(0, 0.05, (120, 1))
    values += rng.normal(0, 0.0015, values.shape)
    labels = rng.choice(["x", "y"], 60) if task == "classification" else rng.normal(size=60)
    cohort = cohort_of(
        Spectra.from_arrays(values, corn.axes[0].values, columns={"a": labels[groups]})
    )
    assert len(set(zip(groups, cohort.units, strict=True))) <= 62
    assert len(set(cohort.units)) >= 20


def test_remembered_split_through_batches_is_replaced():
    spectra = make_batches(BATCH_INDICES, q=BATCH_INDICES)
    cohort = cohort_of(spectra, cohort_of(spectra, split={"group": "none"}).sides)
    assert cohort.test.sum() == 24
    assert not set(BATCH_INDICES[cohort.test]) & set(BATCH_INDICES[~cohort.test])


@pytest.mark.parametrize("counts", [[3] * 30, [2] * 20 + [1] * 40, [20] * 10])
def test_shuffled_repacks_are_grouped(counts):
    groups = np.random.default_rng(0).permutation(np.repeat(np.arange(len(counts)), counts))
    assert_whole(cohort_of(make_repacks(groups)), groups)


def test_repacks_are_grouped_in_a_large_dataset():
    groups = np.random.default_rng(0).permutation(np.repeat(np.arange(700), 3))
    assert_whole(cohort_of(make_repacks(groups)), groups)


def test_measured_libs_spots_without_ids_are_grouped():
    with np.load(shared("data/libs/soil-texture/soils.npz")) as archive:
        values = np.nan_to_num(archive["X"])
        soils = np.unique(archive["group"], return_inverse=True)[1]
        spectra = Spectra.from_arrays(
            values, archive["axis"], columns={"a": np.where(soils % 2, "x", "y")}
        )
    assert_whole(cohort_of(spectra), soils)


@pytest.mark.parametrize(
    ("path", "target"),
    [
        ("nir/soil-belgium/nirsoil.npz", "Nt"),
        ("nir/feed-protein/feed.npz", "protein"),
        ("libs/soil-texture/soils.npz", "Silt"),
    ],
)
def test_independent_measured_samples_are_not_grouped(path, target):
    cohort = cohort_of(spectrail.read(shared(f"data/{path}")), target=target)
    assert len(set(cohort.units)) == len(cohort.units)


def test_date_split_ignores_remembered_assignments():
    spectra = make_dated(80)
    earlier = cohort_of(spectra.select(spectra.samples.ids[:70]), split={"date": "day"})
    cohort = cohort_of(spectra, earlier.sides, split={"date": "day"})
    assert np.flatnonzero(cohort.test).tolist() == list(range(60, 80))


def test_date_split_drops_earlier_relatives_of_test_samples():
    spectra = make_dated(40, lot=["shared", *range(1, 39), "shared"])
    cohort = cohort_of(spectra, split={"date": "day", "group": "lot"})
    assert [s for s, is_test in cohort.sides.items() if is_test] == [f"S{i}" for i in range(30, 40)]
    assert [(e.reason, e.samples) for e in cohort.exclusions] == [
        ("related to a later test sample", ["S0"])
    ]
    with pytest.raises(InputError, match="leaves none to train on"):
        cohort_of(make_dated(40, lot=[0, 1] * 20), split={"date": "day", "group": "lot"})


@pytest.mark.parametrize("fold_count", [None, 1, 3])
def test_date_folds_train_on_earlier_days_only(fold_count):
    split = {"date": "day", "folds": fold_count}
    cohort = cohort_of(make_dated(60), split=split)
    problem = pose(cohort, cohort.labels[0], SplitSpec(**split), 0)
    assert len(problem.fold_rows) == (fold_count or 10)
    assert all(train.max() < validation.min() for train, validation in problem.fold_rows)


@pytest.mark.parametrize("model", ["pls", "kernel-ridge", "gaussian-process"])
def test_forward_fold_predictions_ignore_later_labels(model):
    def predict_first_fold(last_label):
        values = make_spectra(40)
        columns = {"a": [*values[:29, 10], *[last_label] * 11], "day": np.arange(40)}
        cohort = cohort_of(
            Spectra.from_arrays(values, WAVELENGTHS, columns=columns), split={"date": "day"}
        )
        problem = pose(cohort, cohort.labels[0], SplitSpec(date="day"), 0)
        settings = {"pls": {"components": [3]}, "kernel-ridge": {"alpha": [0.01]}}
        recipe = Recipe({"main": []}, model, settings.get(model, {"rounds": [1]}))
        return Objective(problem).finish(0, recipe).candidates[0].scores[problem.judged.folds == 0]

    np.testing.assert_allclose(predict_first_fold(0), predict_first_fold(50), rtol=1e-6)


def test_exact_copies_are_not_reported_as_replicates():
    """Tecator has 22 exact copies with equal labels, and no other replicates."""
    cohort = cohort_of(spectrail.read("example:tecator"), target="fat")
    assert not any("replicates" in note for note in cohort.notes)
    assert (int(cohort.test.sum()), len(cohort.test)) == (43, 207)
