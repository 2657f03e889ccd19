"""Batches of files: one bad file fails alone, and distinct samples are never merged."""

import io
from dataclasses import replace

import numpy as np
import pandas
import pytest
from fastapi import UploadFile
from support import WAVELENGTHS, fit, mixtures

import spectrail
from spectrail import InputError, Spectra
from spectrail.api.repeated_ids import find_id_prefixes
from spectrail.readers import ReadOptions
from spectrail.readers.sources import read_each_file
from spectrail.web.schemas import Measurement
from spectrail.web.uploads import read_uploads

NEW = mixtures(6, seed=9)
REFERENCES = [float(cell) for cell in NEW.column("a").cells]


@pytest.fixture(scope="module")
def model():
    training = mixtures(60)
    sensors = {"main": replace(training.sensor, signal="absorbance")}
    return fit(replace(training, sensors=sensors), models="pls", preprocess="none")[0]


def format_spectrum(index, channels=slice(None)):
    pairs = zip(WAVELENGTHS[channels], NEW.values[index, channels], strict=True)
    return "".join(f"{wavelength},{value}\n" for wavelength, value in pairs).encode()


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_bytes(content)
    return [directory / name for name in files]


def predict_uploads(model, files):
    uploads = [UploadFile(io.BytesIO(content), filename=name) for name, content in files]
    batch = read_uploads(model, uploads, "", ReadOptions())
    return batch.add_failures(model, model.predict(batch.spectra))


def assert_references(predictions, indices):
    assert [row.value for row in predictions] == pytest.approx(
        [REFERENCES[index] for index in indices], abs=0.01
    )


@pytest.mark.parametrize("interface", ["directory", "paths", "uploads"])
def test_bad_files_become_invalid_rows(model, tmp_path, interface):
    files = {
        "s1.csv": format_spectrum(0, slice(95)),
        "s2.csv": format_spectrum(1),
        "s3.csv": b"",
        "s4.csv": format_spectrum(3, slice(40)),
        "s5.asd": b"\0\1junk",
        "s6.csv": format_spectrum(5),
    }
    paths = write_files(tmp_path, files)
    if interface == "uploads":
        predictions = predict_uploads(model, files.items())
    else:
        predictions = spectrail.predict(model, tmp_path if interface == "directory" else paths)
    assert [row.id for row in predictions] == ["s1", "s2", "s3", "s4", "s5", "s6"]
    assert_references([row for row in predictions if row.status == "ok"], [1, 5])
    reasons = {row.id: row.reason for row in predictions if row.status == "invalid"}
    assert all(f"{sample}." in reason for sample, reason in reasons.items())
    assert "1290–1298 nm is not covered" in reasons["s1"]
    assert "empty" in reasons["s3"]
    assert "1180–1298 nm is not covered" in reasons["s4"]


def test_bad_file_stops_training_and_is_reported_by_explain(model, tmp_path):
    write_files(tmp_path, {"s1.csv": format_spectrum(0), "s2.csv": b""})
    with pytest.raises(InputError, match=r"s2\.csv"):
        spectrail.train(tmp_path, target="a", progress=False)
    with pytest.raises(InputError, match=r"s2\.csv"):
        spectrail.predict(model, tmp_path / "s2.csv")
    assert "s2 is left out" in spectrail.explain(model, tmp_path).notes[-1]


@pytest.mark.parametrize("suffixes", [(".csv", ".txt"), ("_UV.csv", "_VIS.csv")])
def test_ranges_of_one_sample_are_still_joined(model, tmp_path, suffixes):
    ranges = dict(zip(suffixes, (slice(50), slice(50, None)), strict=True))
    files = {f"s{i}{end}": format_spectrum(i, ranges[end]) for i in range(3) for end in ranges}
    write_files(tmp_path, files)
    assert_references(spectrail.predict(model, tmp_path), [0, 1, 2])
    (tmp_path / f"s1{suffixes[1]}").write_bytes(b"")
    predictions = spectrail.predict(model, tmp_path)
    assert_references([row for row in predictions if row.status == "ok"], [0, 2])
    assert len(predictions) == 4


@pytest.mark.parametrize(
    ("names", "expected_ids"),
    [
        ([f"LOT{n}_{'x' * 80}.csv" for n in (1, 2)], [f"LOT{n}_{'x' * 80}" for n in (1, 2)]),
        (["lot1/scan.csv", "lot2\\scan.csv"], ["lot1/scan", "lot2/scan"]),
        (["scan.csv", "scan.csv"], ["file 1/scan", "file 2/scan"]),
        ([".scan.csv", "../scan.csv"], [".scan", "scan"]),
    ],
)
def test_upload_names_stay_distinct(model, names, expected_ids):
    predictions = predict_uploads(model, zip(names, map(format_spectrum, (0, 1)), strict=True))
    assert [row.id for row in predictions] == expected_ids
    assert_references(predictions, [0, 1])


def test_equal_file_names_and_row_numbers_stay_distinct(model, tmp_path):
    write_files(tmp_path, {f"lot{index}/scan.csv": format_spectrum(index) for index in (0, 1)})
    predictions = spectrail.predict(model, tmp_path / "lot0", tmp_path / "lot1")
    assert [row.id for row in predictions] == ["lot0/scan", "lot1/scan"]
    assert_references(predictions, [0, 1])
    halves = [Spectra.from_arrays(values, WAVELENGTHS) for values in np.split(NEW.values, 2)]
    assert_references(spectrail.predict(model, *halves), range(6))


@pytest.mark.parametrize("content", [b"", format_spectrum(1, slice(30))], ids=["empty", "short"])
@pytest.mark.parametrize("bad_lot", [0, 1])
def test_bad_file_is_distinct_from_a_file_of_the_same_name(model, tmp_path, content, bad_lot):
    files = {f"lot{lot}/scan.csv": format_spectrum(0) for lot in (0, 1)}
    files[f"lot{bad_lot}/scan.csv"] = content
    for predictions in (
        spectrail.predict(model, write_files(tmp_path, files)),
        predict_uploads(model, files.items()),
    ):
        assert [row.id for row in predictions] == ["lot0/scan", "lot1/scan"]
        assert predictions.pop(bad_lot).status == "invalid"
        assert_references(predictions, [0])


def test_bad_range_file_of_one_sensor_is_not_an_id_collision(tmp_path):
    files = {"uv/s.csv": b"", "vis/s.csv": format_spectrum(0), "nir/s.csv": format_spectrum(0)}
    paths = write_files(tmp_path, files)
    sources = [f"{name}={path}" for name, path in zip("aab", paths, strict=True)]
    assert find_id_prefixes(read_each_file(sources, None, ReadOptions())) == {}
    paths[0].write_bytes(format_spectrum(1))
    with pytest.raises(InputError, match="ambiguous how to pair"):
        find_id_prefixes(read_each_file(sources, None, ReadOptions()))


def build_table(values, ids, channels=slice(None)):
    frame = pandas.DataFrame(values[:, channels], columns=WAVELENGTHS[channels])
    frame.insert(0, "sample", list(ids))
    return frame


def test_id_shared_by_different_samples_is_not_ok(model):
    first = build_table(NEW.values[:3], "ABC")
    second = build_table(NEW.values[[0, 4, 5]] + 1e-6, "ABD")
    predictions = spectrail.predict(model, first, second)
    assert [row.status for row in predictions] == ["ok", "outside", "ok", "ok"]
    assert "--id none" in predictions[1].reason
    assert spectrail.predict(model, first[1:2], second[1:2])[0].status == "outside"
    assert spectrail.predict(model, first, second, id="sample")[1].status == "ok"
    assert_references(spectrail.predict(model, first, second, id="none"), [0, 1, 2, 0, 4, 5])


def test_id_shared_by_different_samples_is_found_in_joined_ranges(model):
    tables = [
        build_table(NEW.values[rows], "AB", channels)
        for rows in ([0, 1], [0, 4])
        for channels in (slice(50), slice(50, None))
    ]
    assert [row.status for row in spectrail.predict(model, tables)] == ["ok", "outside"]


def test_replicates_across_files_are_averaged_without_a_blank_one(model, tmp_path):
    blank = "".join(f"{wavelength},0\n" for wavelength in WAVELENGTHS).encode()
    files = {f"s{i}.{suffix}": format_spectrum(i) for i in (0, 1) for suffix in ("csv", "txt")}
    write_files(tmp_path, files | {"s1.dat": blank})
    predictions = spectrail.predict(model, tmp_path)
    assert [row.status for row in predictions] == ["ok", "ok"]
    assert_references(predictions, [0, 1])


def test_replicates_of_similar_samples_are_averaged(model):
    values = NEW.values[0] + np.random.default_rng(0).normal(0, 1e-4, (4, len(WAVELENGTHS)))
    predictions = spectrail.predict(
        model, [build_table(half, "AB") for half in np.split(values, 2)]
    )
    assert [row.status for row in predictions] == ["ok", "ok"]
    assert_references(predictions, [0, 0])


@pytest.mark.parametrize("blank", ["", " ", None, np.nan])
def test_blank_ids_are_refused(model, blank):
    ids, values = ["A", blank, blank], NEW.values[:3]
    with pytest.raises(InputError, match="id of spectrum 2 is blank"):
        Spectra.from_arrays(values, WAVELENGTHS, ids=ids)
    with pytest.raises(InputError, match=r"blank|empty"):
        spectrail.predict(model, pandas.DataFrame(values, index=ids, columns=WAVELENGTHS))
    with pytest.raises(InputError, match="id of spectrum 2 is blank"):
        Measurement(spectra=values.tolist()).as_sensor(model.parts.inputs["main"].channels, ids)


@pytest.mark.parametrize(("signal", "scale"), [("transmittance", 1), ("reflectance", 100)])
def test_non_positive_ratio_names_channel_and_cause(model, signal, scale):
    ratios = scale * 10 ** -NEW.values[:3]
    ratios[0, 10] = 0
    ratios[1, [20, 30]] = -0.01
    zero, negative, valid = model.predict(Spectra.from_arrays(ratios, WAVELENGTHS, signal=signal))
    assert zero.reason == f"{signal} is 0 at 1120 nm: a value of 0 or below has no absorbance"
    assert f"{signal} is -0.01 at 1140 nm and out of range in 1 other" in negative.reason
    assert (zero.status, negative.status) == ("invalid", "invalid")
    assert_references([valid], [2])
