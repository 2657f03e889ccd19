import numpy as np
import pytest

from spectrail import InputError
from spectrail.spectra import Column, Spectra
from spectrail.spectra.dates import day_numbers
from spectrail.spectra.labels import read_labels


def labelled(cells, name="y", ids=None):
    values = np.ones((len(cells), 2))
    return Spectra.from_arrays(values, [1, 2], ids=ids, columns={name: cells})


@pytest.mark.parametrize(
    ("cells", "task"),
    [
        (["1.5", "2", "<LOD", "n.d.", "<0.1", "3"], "regression"),
        (["7", "8", "9", "7"], "regression"),
        (["0", "1", "1", "0"], "classification"),
        (["3", "5", "<LOD", "5"], "regression"),
        (["Na", "K", "Na", "none"], "classification"),
        (["304", "316L", "A36", "4140x"], "classification"),
    ],
)
def test_task(cells, task):
    assert read_labels(labelled(cells), "y").target.task == task


def test_missing_and_censored_are_named_apart():
    labels = read_labels(labelled(["1.5", "", "<LOD", "NA", "> 99", "#N/A", "2"]), "y")
    assert (labels.missing, labels.censored) == (("2", "4", "6"), ("3", "5"))


def test_sodium_is_a_class_and_na_is_not():
    assert read_labels(labelled(["Na", "K", "NA", ""]), "y").target.classes == ("K", "Na")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.5", "7.2.1", "3"], '"7.2.1", not a number'),
        (["1.5", "pending", "3"], '"pending", not a number'),
        (["1.5", "1e999", "3"], "not a number"),
        (["Apple", "apple", "pear"], "may or may not be one class"),
    ],
)
def test_doubtful_labels_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        read_labels(labelled(cells), "y")


def test_replicates_may_leave_a_label_out_but_not_contradict_it():
    assert labelled(["4", "", "5"], ids="AAB").column("y").cells == ("4", "5")
    with pytest.raises(InputError, match='Sample "A" has more than one y'):
        labelled(["4", "6", "5"], ids="AAB").column("y")


def test_dates_are_ordered_or_refused():
    for cells in (["2024-03-02", "2024-02-03"], ["02.03.2024", "03.02.2024"]):
        assert np.diff(day_numbers("day", Column.of(cells))) == [-28]
    assert np.diff(day_numbers("day", Column.of(["01/02/2024", "01/13/2024"]))) == [11]
    with pytest.raises(InputError, match="day or the month"):
        day_numbers("day", Column.of(["01/02/2024", "02/01/2024"]))
