import json
from dataclasses import replace

import numpy as np
import pytest
from support import WAVELENGTHS, mixtures

from spectrail import InputError, IntegrityError
from spectrail.spectra import Axis, Column, Sensor, Spectra, Table
from spectrail.spectra.difference import difference
from spectrail.spectra.store import content_hash, load_spectra, save_spectra


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def two_sensors():
    eem = Sensor(
        np.arange(24, dtype=np.float32).reshape(2, 3, 4),
        (Axis([250, 260, 270], name="excitation"), Axis([300, 310, 320, 330], name="emission")),
        Table(("S1", "S0")),
    )
    rows = Table(
        ("S0", "S0", "S1"), {"shot": Column.of([1, 2, 1]), "Zn": Column.of([4, 4, 5], "%")}
    )
    libs = Sensor(np.array([[1, np.nan], [3, 4], [5, 6]]), (Axis([1, 2], joins=(2,)),), rows)
    return Spectra.from_sensors({"libs": libs, "eem": eem}, origin="synthetic")


def test_several_sensors_come_back_whole_and_memory_mapped(tmp_path):
    save_spectra(two_sensors(), tmp_path / "set")
    loaded = load_spectra(tmp_path / "set")
    assert loaded == two_sensors().sorted()
    assert isinstance(loaded.sensors["eem"].values.base, np.memmap)
    assert loaded.column("zn") == Column(("4", "5"), "%")
    assert loaded.sensors["libs"].rows["shot"].cells == ("1", "2", "1")


def test_bytes_depend_on_content_alone(tmp_path):
    spectra = mixtures(6)
    backwards = Spectra.from_arrays(
        np.asfortranarray(spectra.values[::-1, ::-1]),
        WAVELENGTHS[::-1],
        ids=spectra.ids[::-1],
        columns={name: spectra.column(name).cells[::-1] for name in ("level", "a")},
    )
    save_spectra(spectra, tmp_path / "one")
    save_spectra(replace(backwards, sources=("elsewhere.csv",)), tmp_path / "two")
    assert files(tmp_path / "one") == files(tmp_path / "two")


def test_hash_covers_values_axis_labels_and_origin():
    spectra = mixtures(6)
    sensor, nudged = spectra.sensor, spectra.values.copy()
    nudged[3, 7] += 1e-12
    relabelled = {**spectra.samples.columns, "a": Column.of(range(6))}
    changed = [
        replace(spectra, sensors={"main": replace(sensor, values=nudged)}),
        replace(spectra, sensors={"main": replace(sensor, axes=(Axis(WAVELENGTHS + 0.01),))}),
        replace(spectra, sensors={"main": replace(sensor, axes=(Axis(WAVELENGTHS, "cm-1"),))}),
        replace(spectra, samples=Table(spectra.samples.ids, relabelled)),
        replace(spectra, origin="synthetic"),
    ]
    assert len({content_hash(each) for each in [spectra, *changed]}) == 6
    assert all(difference(spectra, each).lines() for each in changed)
    assert difference(spectra, changed[0]).spectra == ["S3"]
    assert difference(spectra, spectra.select({"S1"})).removed == ["S0", "S2", "S3", "S4", "S5"]
    assert not difference(spectra, spectra).lines()


@pytest.mark.parametrize("damage", ["flip", "cut", "remove"])
def test_damage_to_any_file_is_caught(tmp_path, damage):
    save_spectra(mixtures(6), tmp_path / "set")
    for name, content in files(tmp_path / "set").items():
        path = tmp_path / "set" / name
        if damage == "remove":
            path.unlink()
        else:
            flipped = content[:-9] + bytes([content[-9] ^ 1]) + content[-8:]
            path.write_bytes(flipped if damage == "flip" else content[:-5])
        with pytest.raises((IntegrityError, InputError)):
            load_spectra(tmp_path / "set")
        path.write_bytes(content)
        assert len(load_spectra(tmp_path / "set").samples) == 6


def test_a_newer_format_is_refused_by_name(tmp_path):
    save_spectra(mixtures(6), tmp_path / "set")
    manifest = tmp_path / "set" / "dataset.json"
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "version": 99}))
    with pytest.raises(InputError, match="format version 99"):
        load_spectra(tmp_path / "set")
