import numpy as np
import pytest
from support import case

from spectrail.errors import InputError
from spectrail.readers import ReadOptions, attach_labels, read_spectra
from spectrail.spectra import Spectra
from spectrail.spectra.labels import read_labels
from spectrail.spectra.store import content_hash


@pytest.fixture
def attach(tmp_path):
    def attach(text, ids=("001", "002", "010"), columns=None, **options):
        path = tmp_path / "lab.csv"
        path.write_text(text.replace(" / ", "\n"), encoding="utf-8")
        spectra = Spectra.from_arrays(np.eye(3), [1, 2, 3], ids=ids, columns=columns)
        return attach_labels(spectra, path, ReadOptions(**options))

    return attach


def test_the_lab_cases():
    def read(name):
        return read_spectra([case("spectra_single.csv")], labels=case(name))

    shuffled = read("labels_shuffled.csv")
    protein = read_labels(shuffled, "protein").values
    assert np.corrcoef(protein, shuffled.values[:, 20])[0, 1] > 0.95
    lab = read_labels(read("labels_lab.csv"), "Protein")
    assert (len(lab.missing), len(lab.censored), lab.target.task) == (2, 2, "regression")
    assert len(read_labels(read("labels_na_space.csv"), "Protein").missing) == 1
    assert content_hash(read("labels_one_edited.csv")) != content_hash(shuffled)


@pytest.mark.parametrize(
    "text",
    [
        "id,fat / 010,3 / 001,1.5 / 002,2",
        "Results, March 2024 / Analyst;Jo /  / PROBE;Fat / 1;1,5 / 2;2,0 / 10;3",
        "fat\tcode / 1.5\t001 / 2\t002 / 3\t010",
        "No,Sample,fat / 1,010,3 / 2,002,2 / 3,001,1.5",
        ",id,fat / 0,1.0,1.5 / 1,2.0,2 / 2,10.0,3",
        "id,fat / ,% / 001,1.5 / 002,2 / 010,3 / Total,6.5",
        "id,date,fat / 001,Mon,1.5 / 001,Tue,1.5 / 002,Mon,2 / 010,Mon,3",
        "id,fat / 001,1.5% / 002,2 % / 010,3%",
        "id,fat / 001,1.5 / 001,1.50 / 002, / 002,2 / 010,3",
    ],
)
def test_ways_to_write_labels(attach, text):
    assert attach(text).samples["fat"].cells == ("1.5", "2", "3")


def test_what_does_not_match_is_listed(attach):
    spectra = attach("id,fat / 1,1.5 / 002,2 / 002,2 / 077,4")
    assert spectra.samples["fat"].cells == ("1.5", "2", "")
    assert spectra.samples["fat"].places[:2] == ("lab.csv, row 2", "lab.csv, row 3")
    notes = " ".join(spectra.notes)
    for part in ("zeros: 1 = 001", "more than once: 002", "a spectrum: 077", "no row: 010"):
        assert part in notes


@pytest.mark.parametrize(
    ("text", "details", "message"),
    [
        ("id,fat / 001,1.5 / 001,2.5", {}, r'"1.5" \(lab.csv, row 2\) and "2.5" \(lab.csv, row 3'),
        ("id,zn,cu / 001,15,1 / 1,25,1", {}, "more than one zn"),
        ("id,fat / 001,1.5", {"columns": {"Fat": [9, 9, 9]}}, "more than one fat"),
        ("id,fat / 1,1.5", {"ids": ["01", "001", "2"]}, "any of the samples 01, 001"),
        ("id,fat / a,1 / b,2 / c,10", {}, "names none of the samples"),
        ("fat / 1 / 2 / 10", {}, "column names"),
        ("001,1.5 / 002,2 / 010,3", {}, "column names"),
        ("id,fat / 001,1,5 / 002,2", {}, "row 2 has 3 cells"),
        ('id,zn / 001,"1,234" / 002,987', {}, 'row 2, zn: "1,234" may mean 1234 or 1.234'),
        ("id;zn / 001;1.234 / 002;987", {}, "--decimal"),
    ],
)
def test_refusals(attach, text, details, message):
    with pytest.raises(InputError, match=message):
        attach(text, **details)


@pytest.mark.parametrize(
    ("text", "options", "first"),
    [
        ('id,zn / 001,"1,234" / 002,987', {"decimal": "."}, "1234"),
        ('id,zn / 001,"1,234" / 002,987', {"decimal": ","}, "1.234"),
        ('id,zn / 001,"1,234" / 002,98.7', {}, "1234"),
        ("id\tzn / 001\t1,234 / 002\t0,987", {}, "1.234"),
        ("id;zn / 001;1.234 / 002;2.987", {}, "1.234"),
    ],
)
def test_three_digits_after_a_mark(attach, text, options, first):
    assert attach(text, **options).samples["zn"].cells[0] == first


def test_labels_are_never_paired_by_row(tmp_path):
    (tmp_path / "x.csv").write_text("400,402,404\n1,5,3\n4,1,6\n")
    (tmp_path / "y.csv").write_text("id,fat\n1,2.5\n2,3.5\n")
    with pytest.raises(InputError, match="never paired by row"):
        read_spectra([tmp_path / "x.csv"], labels=tmp_path / "y.csv")


def test_a_value_that_a_spreadsheet_rounded_is_the_same_value(attach):
    own = {"fat": [1 / 3, 2, 3]}
    joined = attach("id,fat / 001,0.333333333333333 / 002,2.0 / 010,3", columns=own)
    assert read_labels(joined, "fat").values == pytest.approx(own["fat"])
    with pytest.raises(InputError, match="more than one fat"):
        attach("id,fat / 001,0.333 / 002,2 / 010,3", columns=own)
