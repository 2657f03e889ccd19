"""Sparse workbooks, and files that are not what their suffix says."""

import re
import sys
import zipfile

import openpyxl
import pytest
from support import case

from spectrail.errors import InputError
from spectrail.readers import ReadOptions, read_spectra

ROWS = [["id", 400, 402, 404], ["a", 1, 5, 3], ["b", 3, 1, 3]]
ODS_CELL = '<table:table-cell office:value-type="float" office:value="1" {}/>'


def build_workbook():
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    return book


@pytest.mark.parametrize("stray_cell", ["CA1048576", "XFD999", "C1048576"])
def test_sparse_xlsx_is_refused(tmp_path, stray_cell):
    book = build_workbook()
    book.active[stray_cell] = 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="Delete the stray cells"):
        read_spectra([tmp_path / "a.xlsx"])


def test_sparse_sheet_blocks_labels_but_not_another_sheet(tmp_path):
    book = build_workbook()
    stray = book.create_sheet("stray")
    stray["A1"] = stray["CA1048576"] = 1
    book.save(tmp_path / "a.xlsx")
    assert read_spectra([tmp_path / "a.xlsx"], options=ReadOptions(sheet="Sheet")).ids == ("a", "b")
    with pytest.raises(InputError, match="Delete the stray cells"):
        read_spectra([case("spectra.csv")], labels=tmp_path / "a.xlsx")


@pytest.mark.parametrize("dimension", [b"A1", b"A1:XFD1048576"])
def test_wrong_dimension_record_is_ignored(tmp_path, dimension):
    build_workbook().save(tmp_path / "a.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "a.xlsx") as source,
        zipfile.ZipFile(tmp_path / "b.xlsx", "w") as target,
    ):
        for name in source.namelist():
            content = re.sub(rb'(?<=dimension ref=")[^"]*', dimension, source.read(name))
            target.writestr(name, content)
    assert read_spectra([tmp_path / "b.xlsx"]).values.tolist() == [[1, 5, 3], [3, 1, 3]]


@pytest.mark.skipif(sys.platform != "linux", reason="the memory limit applies on Linux")
def test_ods_with_repeated_cells_is_refused(tmp_path):
    cell = ODS_CELL.format('table:number-columns-repeated="80"')
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            '<office:document-content><table:table table:name="a">'
            f'<table:table-row table:number-rows-repeated="1000000">{cell}</table:table-row>'
            "</table:table></office:document-content>",
        )
    with pytest.raises(InputError, match="Delete the stray cells"):
        read_spectra([tmp_path / "a.ods"])


@pytest.mark.parametrize(
    ("name", "content", "remedy"),
    [
        ("a.xls", b"id\t400\t402\na\t1\t2\n", "rename it to a.txt"),
        ("a.xls", b"<html><table></table></html>", "HTML or XML"),
        ("a.mat", b"  4.0e+02  1.0e-01\n" * 20, "rename it to a.txt"),
        ("a.csv", b"id,400,402,404\na,1,2,3,4,5\nb,1,2,3\n", "--separator"),
    ],
)
def test_intact_file_is_not_called_damaged(tmp_path, name, content, remedy):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=remedy) as caught:
        read_spectra([tmp_path / name])
    assert "damaged" not in str(caught.value).replace(str(tmp_path), "")


def test_truncated_workbook_is_called_damaged(tmp_path):
    build_workbook().save(tmp_path / "a.xlsx")
    (tmp_path / "a.xlsx").write_bytes((tmp_path / "a.xlsx").read_bytes()[:2000])
    with pytest.raises(InputError, match="The file is damaged"):
        read_spectra([tmp_path / "a.xlsx"])
