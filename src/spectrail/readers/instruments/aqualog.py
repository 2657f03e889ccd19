"""The Aqualog absorbance export, which lists every stage from detector current to absorbance."""

from pathlib import Path

from spectrail.readers.instruments.export import Export
from spectrail.readers.options import ReadOptions
from spectrail.spectra import Spectra


def read(path: Path, options: ReadOptions) -> Spectra:
    export = Export.open(path, options)
    top = export.find(r"I1 dark")
    headings = export.cells(top)
    default = next((name for name in headings if name.lower() == "abs"), headings[-1])
    return export.select_column(path.stem, headings, export.data_rows(top), default)
