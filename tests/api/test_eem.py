"""Corrections, indices and PARAFAC of a dataset, against physics and published values."""

import numpy as np
import pytest
from fluorophores import EM, EX, as_spectra, loadings, mixed
from support import cli, shared

import spectrail
from spectrail import InputError, Spectra
from spectrail.api import eem
from spectrail.physics.scatter import scatter_mask
from spectrail.spectra.store import save_spectra

CLEAN = mixed(2, noise=0)[0]
WATER = mixed(1, noise=0, scatter=40)[0] - mixed(1, noise=0)[0]
SAMPLES = as_spectra(CLEAN + WATER, ids=["s1", "s2"], day=["mon", "tue"], times=[1, 4])


def absorbance(values, nm=(230, 600), ids=("s2", "s1")):
    return Spectra.from_arrays(values, nm, ids=ids, signal="absorbance")


def write_matrix(path, matrix, ex, em):
    np.savetxt(
        path, np.c_[em, matrix.T], delimiter=",", header=",".join(["", *map(str, ex)]), comments=""
    )


@pytest.mark.slow
def test_the_cary_file_gives_its_published_values(tmp_path):
    folder = shared("data/formats/cary-eclipse")
    sample, out = folder / "sample1.csv", tmp_path / "corrected"
    result, _ = cli("eem", "correct", sample, "--blank", folder / "nano.csv", "--out", out)
    assert result["sum"] == pytest.approx(14020.78844, rel=1e-5)
    assert spectrail.read(out).values.mean() == pytest.approx(1.6038, abs=5e-5)
    (found,) = cli("eem", "indices", sample)[0]["samples"]
    published = {"B": 1.5452981, "T": 1.060331225, "A": 3.731835842}
    published |= {"FI": 1.124091625 / 0.888762951, "BIX": 1.735240459 / 2.456928968}
    assert {name: found[name] for name in published} == pytest.approx(published, rel=1e-6)


def test_raw_port_survey_files_become_the_published_eems():
    raw = shared("data/eem/portsurvey/raw")
    corrected = eem.correct(
        raw / "EEMs/di25se06",
        blank=raw / "EEMs/di25se06/dblank_di25se06.csv",
        absorbance=raw / "absorbance",
        path_length=5,
        excitation_factors=raw / "CorrectionFiles/xc06se06n.csv",
        emission_factors=raw / "CorrectionFiles/mcorrs_4nm.csv",
        raman_units=True,
        scatter="missing",
        excitation=(250, 455),
        emission=(290, 578),
    )
    published = np.load(raw.parent / "eem.npz")
    names = [f"d{name.lower()}" for name in published["sample_id"]]
    assert corrected.ids == ("d423sf", "d457sf", "d492sf", "d667sf")
    scales = []
    for sample, ours in zip(corrected.ids, corrected.values, strict=True):
        ours, theirs = ours[ours > 0], published["X"][names.index(sample)][ours > 0]
        assert np.corrcoef(ours, theirs)[0, 1] > 0.999
        scales.append(ours.sum() / theirs.sum())
    # The published EEMs' Raman area is not stated, and differs from ours by a constant factor.
    assert np.ptp(scales) < 0.02


def test_undoes_absorption_water_lamp_and_dilution():
    per_cm = np.array([[0.4, 0], [0.1, 0]])
    at = [np.interp(np.r_[EX, EM], (230, 600), curve) for curve in per_cm]
    shade = np.array([10 ** -(np.add.outer(a[: len(EX)], a[len(EX) :]) / 2) for a in at])
    lamp = np.array([3.0, 5.0])[:, None, None]
    measured = lamp * shade * (CLEAN / np.array([1, 4])[:, None, None] + WATER)
    corrected = eem.correct(
        as_spectra(measured, ids=["s1", "s2"], day=["mon", "tue"], times=[1, 4]),
        blank=as_spectra((lamp * WATER)[::-1], ids=["tue", "mon"]),
        blank_for="day",
        absorbance=absorbance(5 * per_cm[::-1]),
        path_length=5,
        raman_units=True,
        dilution="times",
    )
    area = 0.01 * WATER.max() * 3 * np.sqrt(2 * np.pi)
    np.testing.assert_allclose(corrected.values, CLEAN / area, rtol=0.01, atol=1e-9)


def test_what_cannot_be_measured_is_missing():
    dark = eem.correct(SAMPLES, absorbance=absorbance([[2, 0], [0.1, 0]]))
    assert np.isnan(dark.values).any(axis=(1, 2)).tolist() == [False, True]
    assert "dilute s2" in dark.notes[-1]
    clipped = eem.correct(as_spectra(SAMPLES.values.clip(max=30)))
    np.testing.assert_array_equal(np.isnan(clipped.values), SAMPLES.values >= 30)
    (first, _) = eem.indices(SAMPLES, excitation=(260, 360))["samples"]
    assert (first["HIX"], first["FI"]) == (None, None)
    assert first["T"] == SAMPLES.values[0, EX == 275, EM == 340]


def test_files_on_different_grids_and_their_blank_in_one_folder(tmp_path):
    ex, em = np.arange(236.0, 410, 2), np.arange(270.0, 570, 2)
    (folder := tmp_path / "eems").mkdir()
    write_matrix(folder / "coarse.csv", SAMPLES.values[0], EX, EM)
    water = mixed(1, noise=0, scatter=40, ex=ex, em=em)[0] - mixed(1, noise=0, ex=ex, em=em)[0]
    write_matrix(folder / "fine.csv", (mixed(2, noise=0, ex=ex, em=em)[0] + water)[1], ex, em)
    write_matrix(folder / "water.csv", WATER[0], EX, EM)
    (tmp_path / "lab.csv").write_text("id,doc\nfine,2\ncoarse,1\n")
    corrected = eem.correct(folder, blank=folder / "water.csv", labels=tmp_path / "lab.csv")
    assert (corrected.ids, corrected.column("doc").cells) == (("coarse", "fine"), ("1", "2"))
    outside = ~scatter_mask(EX, EM)
    np.testing.assert_allclose(corrected.values[:, outside], CLEAN[:, outside], atol=0.01)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"raman_units": True}, "need the blank"),
        ({"blank": SAMPLES}, "several blanks"),
        ({"blank": SAMPLES, "blank_for": "day"}, 'no blank "mon", for s1'),
        ({"blank": as_spectra(WATER[:, :9], ex=EX[:9])}, "does not cover the samples"),
        ({"blank": as_spectra(0 * WATER), "raman_units": True}, "no Raman band"),
        ({"absorbance": absorbance([[0, 0], [0, 0]], ids=["s1", "x"])}, 'spectrum "s2"'),
        ({"absorbance": absorbance([[0, 0], [0, 0]], nm=(300, 600))}, "does not cover 240–560"),
        ({"absorbance": absorbance([[1, 1], [1, 1]], nm=(200, 400))}, "does not cover 240–560"),
        ({"dilution": "day"}, '"mon" for s1, not a number'),
        ({"rayleigh": 10}, "need --scatter"),
    ],
)
def test_bad_corrections_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        eem.correct(SAMPLES, **settings)


@pytest.mark.slow
def test_parafac_counts_labels_and_exports(tmp_path):
    matrices, amounts = mixed(16, scatter=80)
    b, c = loadings()
    matrices[:4] -= amounts[:4, 2, None, None] * np.outer(b[:, 2], c[:, 2])
    ids = ["=1+1", *(f"s{n}" for n in range(1, 16))]
    save_spectra(as_spectra(matrices, ids=ids), source := tmp_path / "eems")
    out = tmp_path / "model"
    result, _ = cli("eem", "parafac", source, "--out", out, "--starts", 2, "--rayleigh", "15:16")
    assert (result["count"], result["validation"][2]["objection"]) == (3, "")
    labelled = spectrail.read(source, labels=out / "scores.csv")
    counts = dict(zip(labelled.samples.ids, labelled.column("components").cells, strict=True))
    assert [counts[sample] for sample in ids] == ["2"] * 4 + ["3"] * 12
    exported = spectrail.read(out / "openfluor.txt").values
    for truth in np.einsum("jr,kr->rjk", b, c):
        assert np.abs(exported - truth).max(axis=(1, 2)).min() < 0.02
    assert "split-half analysis" in (out / "openfluor.txt").read_text()
    with pytest.raises(InputError, match="already exists"):
        eem.parafac(source, out=out)
    too_many = eem.parafac(source, components=4, starts=2, drop=["s9"])
    assert len(too_many["samples"]) == 15
    assert "not validated" in " ".join(too_many["warnings"])


def test_each_folder_gets_its_own_blank_though_they_share_a_name(tmp_path):
    for day, sample, clean, lamp in zip(("mon", "tue"), ("s1", "s2"), CLEAN, (1, 3), strict=True):
        (tmp_path / day).mkdir()
        write_matrix(tmp_path / day / f"{sample}.csv", clean + lamp * WATER[0], EX, EM)
        write_matrix(tmp_path / day / "blank.csv", lamp * WATER[0], EX, EM)
    days, out = [tmp_path / "mon", tmp_path / "tue"], tmp_path / "corrected"
    blanks = [word for day in days for word in ("--blank", day / "blank.csv")]
    cli("eem", "correct", *days, *blanks, "--variable", "emission-rows", "--out", out)
    assert spectrail.read(out).ids == ("s1", "s2")
    np.testing.assert_allclose(spectrail.read(out).values, CLEAN, atol=1e-4)
    with pytest.raises(InputError, match="several blanks"):
        eem.correct(days[0], blank=blanks[1::2], variable="emission-rows")
