"""AvaSoft text exports: sample, dark and reference counts, then what was computed from them."""

from pathlib import Path

from spectrail.readers.instruments.export import Export
from spectrail.readers.instruments.quantities import parse_axis_label
from spectrail.readers.options import ReadOptions
from spectrail.spectra import Spectra


def read(path: Path, options: ReadOptions) -> Spectra:
    export = Export.open(path, options)
    top = export.find(r"^\W*Wave\b")
    headings = export.cells(top)
    rows = export.data_rows(top)
    # In scope mode, the last heading names the mode and has no column.
    if headings[-1].lower() == "scope" and len(export.cells(rows[0])) == len(headings) - 1:
        headings.pop()
    raw = ("dark", "ref", "reference")
    default = ([name for name in headings[1:] if name.lower() not in raw] or headings)[-1]
    label = parse_axis_label("" if export.is_data(top + 1) else export.cells(top + 1)[0])
    return export.select_column(path.stem, headings, rows, default, label)
