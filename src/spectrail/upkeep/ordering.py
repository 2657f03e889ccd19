"""Samples in the order of time."""

from spectrail.spectra import Spectra
from spectrail.spectra.dates import day_numbers


def in_time(spectra: Spectra, date: str | None) -> dict[str, tuple[float, str]]:
    """Each sample's place in time and its label, earliest first: by date, or else as given."""
    ids = spectra.samples.ids
    if not date:
        return {sample: (row, sample) for row, sample in enumerate(ids)}
    column = spectra.column(date)
    times = zip(ids, zip(day_numbers(date, column), column.cells, strict=True), strict=True)
    return dict(sorted(times, key=lambda item: item[1][0]))
