"""Text in the encodings that Excel and instruments write."""

import pytest

from spectrail.errors import InputError
from spectrail.readers import ReadOptions, read_spectra

EXCEL_LOCALES = [
    ("cp1251", ";", "Пшеница"),
    ("cp932", ",", "小麦"),
    ("gbk", ",", "样品"),
    ("gbk", ",", "小麦"),
    ("cp1252", ";", "Blé"),
    ("cp1252", ";", "Maïs"),
    ("cp1252", ";", "20°C-"),
    ("cp1252", ";", "5 µg-"),
]


def write_excel_csv(path, encoding, separator, stem, channel_count=8):
    ids = tuple(f"{stem}{index}" for index in range(6))
    value = "0,25" if separator == ";" else "0.25"
    rows = [["id", *map(str, range(400, 400 + channel_count))]]
    rows += [[sample_id, *[value] * channel_count] for sample_id in ids]
    path.write_bytes("".join(separator.join(row) + "\r\n" for row in rows).encode(encoding))
    return ids


@pytest.mark.parametrize("channel_count", [8, 3000])
@pytest.mark.parametrize(("encoding", "separator", "stem"), EXCEL_LOCALES)
def test_code_page_is_detected_and_reported(tmp_path, encoding, separator, stem, channel_count):
    path = tmp_path / "lab.csv"
    ids = write_excel_csv(path, encoding, separator, stem, channel_count)
    detected = read_spectra([path])
    assert any("--encoding" in note and f"as {encoding}." in note for note in detected.notes)
    assert detected.ids == ids
    configured = read_spectra([path], options=ReadOptions(encoding=encoding))
    assert configured.ids == ids
    assert not any("--encoding" in note for note in configured.notes)


@pytest.mark.parametrize("stem", ["Пшеница", "試料", "H₂O", "№", "cm⁻¹", "µ", "°C", "ÄÖÜ"])
def test_valid_utf8_is_never_misread(tmp_path, stem):
    ids = write_excel_csv(tmp_path / "lab.csv", "utf-8", ",", stem)
    spectra = read_spectra([tmp_path / "lab.csv"])
    assert spectra.ids == ids
    assert not any("--encoding" in note for note in spectra.notes)


@pytest.mark.parametrize(
    ("heading", "encoding", "unit"),
    [
        ("Wavelength (µm)", "cp1252", "um"),
        ("Wavelength (µm)", "utf-16", "um"),
        ("Wavenumber (cm⁻¹)", "utf-8", "cm-1"),
    ],
)
def test_symbols_in_headings_are_decoded(tmp_path, heading, encoding, unit):
    rows = "".join(f"{10 + index}\t0.{index + 1}\n" for index in range(9))
    (tmp_path / "a.txt").write_bytes(f"T: 25 °C\n{heading}\tAbs\n{rows}".encode(encoding))
    assert read_spectra([tmp_path / "a.txt"]).sensor.axes[0].unit == unit


def test_failed_label_join_names_encoding_option(tmp_path):
    ids = write_excel_csv(tmp_path / "lab.csv", "utf-8", ",", "Żyto ")
    labels = "id;fat\n" + "".join(f"{sample_id};1,5\n" for sample_id in ids)
    (tmp_path / "labels.csv").write_bytes(labels.encode("cp1250"))
    with pytest.raises(InputError, match="--encoding"):
        read_spectra([tmp_path / "lab.csv"], labels=tmp_path / "labels.csv")


def test_undecidable_code_page_names_encoding_option(tmp_path):
    (tmp_path / "lab.csv").write_bytes("id,400,402,404\n試料,1,2,3\n".encode("cp932"))
    assert any("--encoding" in note for note in read_spectra([tmp_path / "lab.csv"]).notes)


def test_wrong_configured_encoding_is_refused(tmp_path):
    write_excel_csv(tmp_path / "lab.csv", "cp1251", ";", "Пшеница")
    with pytest.raises(InputError, match=r"lab\.csv: The text is not valid utf-8"):
        read_spectra([tmp_path / "lab.csv"], options=ReadOptions(encoding="utf-8"))


def test_utf8_sig_is_accepted_as_encoding(tmp_path):
    ids = write_excel_csv(tmp_path / "lab.csv", "utf-8-sig", ",", "Blé")
    options = ReadOptions(encoding="utf-8-sig")
    assert read_spectra([tmp_path / "lab.csv"], options=options).ids == ids
