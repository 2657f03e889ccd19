"""Slips that would otherwise lose a file, or give a wrong result without a word."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import WAVELENGTHS, case, cli, cohort_of, fit, mixtures

import spectrail
from spectrail import InputError
from spectrail.api.reviewing import check_export, export_run
from spectrail.spectra import Spectra
from spectrail.study.settings_file import parse_yaml

QUICK = {"target": "a", "models": "pls", "preprocess": "none", "progress": False}


def frame(spectra, **columns):
    return pd.concat(
        [pd.DataFrame(columns), pd.DataFrame(spectra.values, columns=WAVELENGTHS)], axis=1
    )


def test_no_output_replaces_the_spectra(protein_run, tmp_path):
    (tmp_path / "scans").mkdir()
    (own := tmp_path / "scans" / "x.csv").write_bytes(case("new_ok.csv").read_bytes())
    for write in (
        lambda: spectrail.inspect(own, out=own),
        lambda: spectrail.monitor(protein_run, own, out=own),
        lambda: spectrail.compare(protein_run, protein_run, out=own),
    ):
        with pytest.raises(InputError, match=r"should end in \.html"):
            write()
    cli("predict", protein_run.model, own.parent, "--out", own, status=2)
    assert own.read_bytes() == case("new_ok.csv").read_bytes()


def test_only_an_earlier_export_is_replaced(protein_run, tmp_path):
    export_run(protein_run, tmp_path / "ours")
    check_export(tmp_path / "ours")
    (tmp_path / "theirs" / "model").mkdir(parents=True)
    for folder in ("ours", "theirs"):
        (tmp_path / folder / "model" / "mine.pkl").touch()
        with pytest.raises(InputError, match="holds other files"):
            check_export(tmp_path / folder)


def test_a_frames_row_numbers_are_not_ids(tmp_path):
    (tmp_path / "lab.csv").write_text("id,a\n1,0.5\n2,0.6\n3,0.7\n")
    with pytest.raises(InputError, match="never paired by row"):
        spectrail.read(frame(mixtures(3)), labels=tmp_path / "lab.csv")
    named = frame(mixtures(3), id=[3, 2, 1]).set_index("id")
    assert spectrail.read(named, labels=tmp_path / "lab.csv").column("a").cells[0] == "0.7"


@pytest.mark.slow
def test_samples_without_ids_keep_their_side_as_rows_are_added_above():
    table = frame(plain := mixtures(60), a=plain.column("a").cells)
    tested = [
        {
            row["reference"]
            for row in spectrail.train(own, **QUICK).record["targets"][0]["test_samples"]
        }
        for own in (table[20:], table)
    ]
    assert tested[0] < tested[1]


def test_the_name_of_a_material_does_not_merge_samples():
    with pytest.raises(InputError, match='"Lab no", or by "Name"'):
        spectrail.read(
            frame(mixtures(3), **{"Lab no": ["26-1", "26-2", "26-3"], "Name": ["maize"] * 3})
        )


def test_ids_as_keys_stay_text():
    assert parse_yaml("drop: {001: a, 1.10: b, <<: {no: c}}", "") == {
        "drop": {"001": "a", "1.10": "b", "no": "c"}
    }


def test_amounts_with_a_unit_are_not_classes():
    with pytest.raises(InputError, match="Units go in the heading"):
        cohort_of(mixtures(12, b=[f"{n} ppm" for n in range(12)]), target="b")


@pytest.mark.slow
def test_a_folder_may_hold_its_labels_when_there_is_a_test_file(tmp_path):
    table = frame(plain := mixtures(16), id=plain.ids)
    (scans := tmp_path / "scans").mkdir()
    for sample, values in zip(plain.ids[:12], plain.values, strict=False):
        np.savetxt(scans / f"{sample}.csv", np.column_stack([WAVELENGTHS, values]), delimiter=",")
    pd.DataFrame({"id": plain.ids, "a": plain.column("a").cells}).to_csv(
        scans / "lab.csv", index=False
    )
    run = spectrail.train(scans, labels=scans / "lab.csv", test=table[12:], **QUICK)
    assert run.samples == {"train": 12, "test": 4}


def test_upkeep_knows_rounded_training_spectra_and_checks_units(tmp_path):
    plain = mixtures(40)
    frame(plain, id=plain.ids, **{"a (%)": plain.column("a").cells}).to_csv(
        tmp_path / "a.csv", index=False
    )
    model, _ = fit(spectrail.read(tmp_path / "a.csv"), models="pls")
    rounded = Spectra.from_arrays(
        plain.values.round(4), WAVELENGTHS, columns={"a": plain.column("a").cells}
    )
    assert spectrail.validate(model, rounded)["metrics"]["samples"] == 10
    (tmp_path / "b.csv").write_text((tmp_path / "a.csv").read_text().replace("(%)", "(g/kg)"))
    with pytest.raises(InputError, match="are in g/kg"):
        spectrail.transfer(model, tmp_path / "b.csv")


@pytest.mark.slow
def test_one_plasma_with_noise_and_its_lines_on_the_plot(tmp_path):
    flags = ["--composition", "Cr=50%,Al=50%", "--noise", 0.001, "--seed", 1, "--samples", 3]
    assert cli("simulate", "libs", *flags, "--out", tmp_path / "a.csv")[0]["shape"] == [3, 8600]
    assert "Al I 396.15 nm" in Path(spectrail.inspect(tmp_path / "a.csv")["plot"]).read_text()
