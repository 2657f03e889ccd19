"""The sample is the unit: relatives never straddle the test split or a fold."""

from dataclasses import replace

import numpy as np
import pytest
from support import WAVELENGTHS, cohort_of, mixtures

from spectrail import InputError
from spectrail.spectra import Spectra
from spectrail.study.problem import pose
from spectrail.study.spec import SplitSpec


def places(cohort):
    """Each sample's fold, or "test"."""
    problem = pose(cohort, cohort.labels[0], SplitSpec(folds=5), 0)
    return dict.fromkeys(cohort.sides, "test") | dict(zip(problem.ids, problem.folds, strict=True))


def held_out(cohort):
    return {sample for sample, tested in cohort.sides.items() if tested}


def test_the_test_set_spans_the_range_and_every_class():
    cohort = cohort_of(mixtures(80))
    ranks = cohort.labels[0].values.argsort().argsort()[cohort.test]
    assert sorted(ranks // 4) == list(range(20))
    cohort = cohort_of(mixtures(41, c=["x"] * 32 + ["y"] * 8 + ["z"]), target="c")
    assert np.bincount(cohort.labels[0].values[cohort.test].astype(int)).tolist() == [8, 2]


def test_groups_stay_together():
    where = places(cohort_of(mixtures(60, 2, lot=np.arange(60) // 4), split={"group": "LOT"}))
    assert all(len({where[f"S{4 * lot + i}"] for i in range(4)}) == 1 for lot in range(15))
    assert len(set(where.values())) == 6


def test_copies_under_other_ids_stay_together():
    spectra = mixtures(40)
    copied = replace(spectra.sensor, values=np.tile(spectra.values[:20], (2, 1)))
    where = places(cohort_of(replace(spectra, sensors={"main": copied})))
    assert all(where[f"S{i}"] == where[f"S{i + 20}"] for i in range(20))


@pytest.mark.parametrize(
    ("pattern", "target"),
    [("{}_rep{}", "level"), ("S{}-{}", "level"), ("{0}{1}x", "a"), ("{}.{}", "a")],
)
def test_replicates_with_ids_of_their_own_stay_together(pattern, target):
    spectra = mixtures(30, 3)
    ids = [pattern.format(row // 3, row % 3) for row in range(90)]
    cells = {target: np.repeat(spectra.column(target).cells, 3)}
    renamed = Spectra.from_arrays(spectra.values, WAVELENGTHS, ids=ids, columns=cells)
    where = places(cohort_of(renamed, target=target))
    assert all(len({where[i] for i in ids[row : row + 3]}) == 1 for row in range(0, 90, 3))


def test_rounded_labels_alone_make_no_groups():
    spectra = mixtures(120)
    rounded = mixtures(120, r=np.round(np.array(spectra.column("a").cells, dtype=float), 2))
    assert len(set(cohort_of(rounded, target="r").units)) == 120


def test_by_date_tests_on_the_latest_days():
    days = [f"{1 + i // 4}.03.2024" for i in range(48)]
    cohort = cohort_of(mixtures(48, day=days), split={"date": "day"})
    assert held_out(cohort) == {f"S{i}" for i in range(36, 48)}


def test_kennard_stone_trains_on_the_spread():
    line = np.array([0, 10, 5, 0.4, 9.7, 2.5, 7.5, 5.2])
    spectra = Spectra.from_arrays(np.outer(line + 1, [1, 2]), [1, 2], columns={"a": line})
    cohort = cohort_of(spectra, split={"method": "kennard-stone", "test_fraction": 0.375})
    assert held_out(cohort) == {"4", "5", "8"}


def test_old_samples_keep_their_side_as_a_dataset_grows():
    grown = mixtures(80)
    first = cohort_of(grown.select([f"S{i}" for i in range(40)]))
    second = cohort_of(grown, first.sides)
    assert first.sides.items() <= second.sides.items()
    assert second.test.sum() == 20


def test_a_split_column_is_honoured_unasked():
    cohort = cohort_of(mixtures(12, Split=["Test", "train.", "validate", "CAL"] * 3))
    assert held_out(cohort) == {"S0", "S4", "S8"}


@pytest.mark.parametrize(
    ("sides", "settings", "message"),
    [
        (["train", "tset"] * 6, {}, '"tset", but must be train or test'),
        (["train", "test", ""] * 4, {}, "empty for S2"),
        (["train", "test"] * 6, {"group": "lot"}, "6 groups on both sides"),
        (["test"] * 12, {}, "none to train on"),
    ],
)
def test_unsound_splits_are_refused(sides, settings, message):
    with pytest.raises(InputError, match=message):
        cohort_of(mixtures(12, split=sides, lot=np.arange(12) // 2), split=settings)


def test_a_split_through_one_samples_replicates_is_refused():
    columns = {"a": np.repeat(range(6), 2), "split": ["train", "test"] * 6}
    spectra = Spectra.from_arrays(
        mixtures(12).values, WAVELENGTHS, ids="AABBCCDDEEFF", columns=columns
    )
    with pytest.raises(InputError, match="also in the training data: A, B"):
        cohort_of(spectra)


def rescans(ids, **columns):
    """Forty samples, each scanned three times, with random classes."""
    values = np.repeat(mixtures(40, noise=0.02).values, 3, axis=0)
    values += np.random.default_rng(1).normal(0, 0.002, values.shape)
    columns.setdefault("a", np.repeat(np.random.default_rng(2).choice(["x", "y"], 40), 3))
    ids = [ids(row // 3, row % 3, row) for row in range(120)]
    return Spectra.from_arrays(values, WAVELENGTHS, ids=ids, columns=columns), ids


ONE_MISTYPED = ["y", *np.repeat(["x", "y"] * 20, 3)[1:]]


@pytest.mark.parametrize(
    ("ids", "columns", "split"),
    [
        ("S{}-{}".format, {"a": ONE_MISTYPED}, {}),
        ("S{}_rep{}".format, {"a": np.arange(120) / 7}, {}),
        ("{2}".format, {}, {}),
        ("S{}_rep{}".format, {"day": (np.arange(120) + 1) // 2}, {"group": "day"}),
        (lambda sample, scan, _: ["S{:03}", "s{:03}", "S{}"][scan].format(sample), {}, {}),
    ],
)
def test_untidy_replicates_stay_together(ids, columns, split):
    spectra, ids = rescans(ids, **columns)
    cohort = cohort_of(spectra, split=split)
    unit = dict(zip(cohort.sides, cohort.units, strict=True))
    assert all(len({unit[i] for i in ids[row : row + 3]}) == 1 for row in range(0, 120, 3))
    assert split or len(set(cohort.units)) == 40


def test_tight_classes_and_treatments_are_not_taken_for_replicates():
    levels = np.repeat([0.0, 0.5, 1.0], 10)
    values = mixtures(1).values * (1 + levels[:, None]) + mixtures(30, noise=1e-5).values * 1e-4
    for labels in (levels, np.repeat(["x", "y", "z"], 10)):
        spectra = Spectra.from_arrays(values, WAVELENGTHS, columns={"a": labels})
        assert len(set(cohort_of(spectra).units)) == 30


def test_a_stated_split_through_named_replicates_is_refused():
    spectra, _ = rescans("S{}_rep{}".format, split=["train", "train", "test"] * 40)
    with pytest.raises(
        InputError, match="in both the training and the test data: S0_rep0, S0_rep1"
    ):
        cohort_of(spectra)
    assert cohort_of(spectra, split={"group": "none"}).test.sum() == 40


def test_rounded_copies_of_test_spectra_are_dropped():
    plain = mixtures(40)
    values = np.vstack([plain.values, plain.values[:5].round(4)])
    columns = {"a": np.resize(plain.column("a").cells, 45), "split": ["train"] * 40 + ["test"] * 5}
    (dropped,) = cohort_of(Spectra.from_arrays(values, WAVELENGTHS, columns=columns)).exclusions
    assert dropped.samples == list("12345")


def test_a_group_that_is_named_on_its_first_row_only_is_refused():
    with pytest.raises(InputError, match="lot is empty for S1"):
        cohort_of(mixtures(20, lot=["A", ""] * 10), split={"group": "lot"})
