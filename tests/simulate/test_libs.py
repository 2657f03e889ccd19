import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from pydantic import ValidationError

from spectrail.errors import InputError
from spectrail.simulate import LibsDesign, LibsPart, paper_design, simulate_libs
from spectrail.simulate.libs_plasmas import draw_plasmas
from spectrail.spectra import Column, Spectra, Table
from spectrail.spectra.bundle import BundleFormat

UNSEEN = LibsPart(
    composition="rocks",
    count=6,
    temperature={"low": 8000, "high": 16000},
    density={"low": 1e16, "high": 1e17},
    split="test",
    seed=7,
)
COPPER = {"composition": {"Cu": 1}}


def numbers(table, name):
    return np.array(table[name].cells, dtype=float)


def table_of(**columns):
    size = len(next(iter(columns.values())))
    return Table(tuple("abcdefgh"[:size]), {k: Column.of(v) for k, v in columns.items()})


def test_the_papers_design():
    design = paper_design()
    plasmas, samples, *_ = draw_plasmas(design)
    assert len(plasmas) * design.parts[0].augmentations == 6525
    assert Counter(samples["split"].cells) == {"train": 201, "validation": 30, "test": 30}
    assert len(np.unique(plasmas.fractions, axis=0)) == 29
    assert set(plasmas.temperatures) == set(range(8000, 16001, 1000))
    assert set(plasmas.densities) == {1e16, 5e16, 1e17}
    assert set(plasmas.elements) == {"Si", "Ti", "Al", "Fe", "Mn", "Mg", "Ca", "Na", "K", "P", "O"}
    design = paper_design(UNSEEN)
    assert LibsDesign.model_validate_json(design.model_dump_json()) == design


def test_a_single_spectrum_by_weight_or_mole():
    parts = [{"composition": {"Cr": 50, "Al": 50}}]
    weight, mole = (simulate_libs(LibsDesign(parts=parts, by=by)) for by in ("weight", "mole"))
    assert weight.spectra.values.shape == (1, 8600)
    assert (weight.spectra.origin, weight.spectra.sensor.signal) == ("synthetic", "intensity")
    assert weight.spectra.column("Cr") == Column(("50",), "wt%")
    assert numbers(mole.spectra.samples, "Cr") == pytest.approx(65.84, abs=0.01)
    assert weight.ion_fractions["Al II"] == pytest.approx(0.87, abs=0.01)
    al, cr = weight.spectra.axes[0].values.searchsorted([396.13, 425.41])
    gain = weight.spectra.values[0] / mole.spectra.values[0]
    assert gain[al] / gain[cr] == pytest.approx(51.996 / 26.982, rel=0.02)


def test_baseline_noise_and_truth(tmp_path):
    part = UNSEEN.model_copy(update={"augmentations": 20})
    clean = simulate_libs(LibsDesign(parts=[part]))
    noisy = simulate_libs(LibsDesign(parts=[part], baseline=0.02, noise=0.001))
    assert noisy.spectra.values.dtype == np.float32
    assert set(Counter(noisy.spectra.ids).values()) == {20}
    assert clean.spectra.values.max(axis=1) == pytest.approx(1)
    added = noisy.spectra.values - clean.spectra.values
    assert added.mean() == pytest.approx(0.02, rel=0.15)
    assert np.diff(added).std() / np.sqrt(2) == pytest.approx(0.001, rel=0.01)
    truth, axis = noisy.truth, noisy.spectra.axes[0].values
    assert truth["noise"] == pytest.approx(0.001, rel=1e-4)
    assert truth["clean_mean"] == pytest.approx(clean.spectra.values.mean(axis=0), abs=1e-5)
    assert (
        truth["line_names"][truth["strongest_line"][axis.searchsorted(259.91)]] == "Fe II 259.94 nm"
    )
    BundleFormat("truth", 1).write(tmp_path, truth)


def test_a_part_does_not_depend_on_its_neighbours_nor_share_their_baselines():
    train = UNSEEN.model_copy(update={"split": "train", "seed": 1})
    alone, joined = (
        simulate_libs(LibsDesign(parts=parts, baseline=0.02, noise=0.001, baselines=1)).spectra
        for parts in ([UNSEEN], [train, UNSEEN])
    )
    assert joined.select(alone.ids).samples == alone.samples
    assert joined.values[6:] == pytest.approx(alone.values, abs=1e-6)
    red = joined.values[:, -200:].mean(axis=1)
    assert abs(red[:6].mean() - red[6:].mean()) > 5 * np.ptp(red[:6])


def test_noise_traces_can_be_reused():
    design = LibsDesign(parts=[{**COPPER, "augmentations": 30}], noise=0.01, noise_traces=3)
    assert len(np.unique(simulate_libs(design).spectra.values, axis=0)) == 3


def test_response():
    flat, tilted = (
        simulate_libs(LibsDesign(parts=[COPPER], response=response)).spectra.values[0]
        for response in ((), ((200, 1), (800, 4)))
    )
    assert tilted == pytest.approx(flat * np.linspace(1, 4, 8600))


def test_a_measured_instruments_axis_baseline_and_noise():
    axis = np.r_[np.linspace(300, 340, 900), np.linspace(500, 530, 700)]
    line = 1000 * np.exp(-(((axis - axis[400]) / 0.1) ** 2))
    values = line + np.array([[100], [300]]) + np.random.default_rng(0).normal(0, 2, (2, len(axis)))
    measured = Spectra.from_arrays(values, axis)
    parts = [{**COPPER, "split": split} for split in ("train", "test")]
    design = LibsDesign(parts=parts, range="measured", baseline="measured", noise="measured")
    result = simulate_libs(design, measured=measured)
    assert result.spectra.axes == measured.axes
    added = result.spectra.values - result.truth["clean_mean"]
    assert added.mean(axis=1) == pytest.approx([0.1, 0.3], abs=0.01)
    assert np.diff(added).std() / np.sqrt(2) == pytest.approx(0.002, rel=0.15)
    with pytest.raises(InputError, match="cover 300–530 nm"):
        simulate_libs(LibsDesign(parts=parts, noise="measured"), measured=measured)


def test_a_composition_table_is_shared_out_without_overlap():
    table = table_of(
        **{"Cu (wt%)": [60, 70, 80, 80, 99], "Zn": [40, 30, 20, 20, "<LOD"]},
        **{"Pb ppm": ["", "", "", "", 10_000], "Total": [100] * 5, "No": range(5)},
    )
    parts = [{"composition": "table", "split": "train"}, {"composition": "table", "count": 1}]
    _, samples, sizes, notes = draw_plasmas(LibsDesign(parts=parts), table)
    assert sizes == [3, 1]
    lead = dict(zip(samples["composition"].cells, numbers(samples, "Pb"), strict=True))
    assert lead == {"a": 0, "b": 0, "c": 0, "e": 1}
    assert "Total, No" in " ".join(notes)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"Cu": ["7.2.1"]}, 'Cu is "7.2.1"'),
        ({"Cu": [-1]}, "not an amount"),
        ({"Cu": [1], "SIO2": [1]}, "capitals count"),
        ({"Cu": [1], "Si02": [1]}, "capitals count"),
        ({"FeO": [1], "FeOT": [1]}, "twice"),
        ({"Cu at%": [1]}, "by: mole"),
        ({"colour": ["red"]}, "No column"),
    ],
)
def test_a_bad_table_is_refused(columns, message):
    with pytest.raises(InputError, match=message):
        draw_plasmas(LibsDesign(parts=[{"composition": "table"}]), table_of(**columns))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"parts": [{**COPPER, "temperature": 1.0}]}, "1000"),
        ({"parts": [{**COPPER, "density": 1e23}]}, "density"),
        ({"parts": [{"composition": {"cu": 1}}]}, "capitals count"),
        ({"parts": [UNSEEN, {**COPPER, "seed": 7}]}, "one seed"),
        ({"parts": [COPPER, COPPER]}, "own name"),
        ({"parts": [COPPER], "fwhm": 0.1, "resolving_power": 1000}, "not both"),
        ({"parts": [COPPER], "range": (800, 200)}, "shorter"),
        ({"parts": [COPPER], "measured": "shots.csv"}, "unused"),
    ],
)
def test_a_bad_design_is_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        LibsDesign(**settings)


def test_missing_lines_are_never_silent():
    with pytest.raises(InputError, match="No line of known strength"):
        simulate_libs(LibsDesign(parts=[COPPER], range=(2000, 8000)))
    with pytest.raises(InputError, match="No line of known strength"):
        simulate_libs(LibsDesign(parts=[{"composition": {"Th": 1}}]))
    mixed = simulate_libs(LibsDesign(parts=[{"composition": {"Cu": 1, "Th": 1}}]))
    assert mixed.spectra.notes[0].endswith("for Th.")


def test_importing_a_design_is_cheap():
    code = "import sys, spectrail.simulate; assert not {'scipy', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
