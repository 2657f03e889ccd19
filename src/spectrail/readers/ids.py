"""Which column names the samples. A wrong choice merges samples, or leaks replicates."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from spectrail.errors import InputError, listing, suggest
from spectrail.readers.notation import looks_numeric
from spectrail.spectra import Column, Sensor, Spectra, Table
from spectrail.spectra.arrays import mean_by, spread_out
from spectrail.spectra.table import fold_name

_SAMPLE = "sample|specimen|proben?|echantillon|muestra|amostra|campione|monster|probka|образец"
_NUMBERED = "ids?|names?|no|nr|num|number|nummer|code|bezeichnung"
_PIECE = "pellet|tablet|pill|disc|vial|cuvette"
#: The name given to ids that head the columns of a table.
HEADINGS = "column heading"
#: Replicates differ by at most this share of the variance of all spectra.
_REPLICATE_VARIANCE = 0.2
#: Best first. A sample's name beats an `id`, which may number its replicates.
_ID_NAMES = [
    re.compile(pattern)
    for pattern in (
        rf"({_SAMPLE}) ?ids?|id ?({_SAMPLE})",
        rf"({_SAMPLE}) ?({_NUMBERED})",
        rf"({_SAMPLE})s?",
        r"ids?|identifier|kennung",
        r"names?|nom|nombre|file ?(names?)?",
    )
]
_BOOKKEEPING = (
    "date|datum|time|timestamp|operator|user|instrument|device|comments?|notes?|remarks?"
    "|description|shot|rep|replicate|scan"
)
_NOT_AN_ID = re.compile(
    r"\b(class|klasse|category|type|typ|kind|label|target|species|variety|cultivar|sorte|origin"
    r"|region|country|grade|split|set|subset|fold|partition|batch|lot|day|year|season"
    rf"|{_BOOKKEEPING})\b"
)
_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}([ T].*)?|\d{1,2}:\d\d.*")
_SPLIT = re.compile(r"(train|test|cal|val|tun)[a-z]*\d?", re.IGNORECASE)
_PADDING = re.compile(r"(?<![\d.])0+(?=\d)|^'|(?<=\d)\.0$")
_MADE_UP = re.compile(r"spectrum \d+ \([0-9a-f]{6}\)")


def _words(heading: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKD", heading))
    return " ".join(re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", spaced.casefold())))


def id_rank(heading: str) -> int | None:
    """Where a heading stands among the usual names for ids, best first."""
    words = _words(heading)
    return next((rank for rank, name in enumerate(_ID_NAMES) if name.fullmatch(words)), None)


def is_row_counter(name: str, column: Column) -> bool:
    """The nameless column in which pandas and R number the rows."""
    counts = [tuple(map(str, range(first, first + len(column.cells)))) for first in (0, 1)]
    return bool(re.fullmatch(r"column \d+|Unnamed: 0", name)) and column.cells in counts


def find_id_column(columns: Mapping[str, Column], asked: str | None, where: str) -> str | None:
    if asked == "none":
        return None
    if asked:
        if (found := Table((), dict.fromkeys(columns, Column(()))).find(asked)) is None:
            raise InputError(f'{where} has no column "{asked}" for --id. {suggest(asked, columns)}')
        return found
    filled = {name: column for name, column in columns.items() if any(column.cells)}
    ranks = {name: rank for name in filled if (rank := id_rank(name)) is not None}
    if ranks:
        best = min(ranks, key=ranks.__getitem__)
        if ranks[best] == len(_ID_NAMES) - 1:
            _refuse_a_name_of_the_material(best, filled, where)
        return best
    plausible = [name for name in filled if _may_be_ids(name, filled)]
    # A column that groups replicates beats one that names each spectrum.
    grouping = [name for name in plausible if _labels_agree(name, filled)]
    # pandas and R write the names of rows first, under no heading.
    first = filled.get("column 1")
    row_names = first and not is_row_counter("column 1", first) and "".join(first.cells).isdigit()
    return next(iter(grouping + plausible), "column 1" if row_names else None)


def _refuse_a_name_of_the_material(name: str, columns: Mapping[str, Column], where: str) -> None:
    """`Name` may say "maize" on every row, while `Lab no` tells the samples apart."""
    repeats = len(set(columns[name].cells)) < len(columns[name].cells)
    for other, column in columns.items() if repeats and not _labels_agree(name, columns) else ():
        numbered = re.search(rf"\b({_NUMBERED})$", _words(other)) and id_rank(other) is None
        if numbered and _may_be_ids(other, columns) and len(set(column.cells)) == len(column.cells):
            raise InputError(
                f'{where}: the samples may be named by "{other}", or by "{name}" with replicates. '
                "Say which with --id."
            )


def is_bookkeeping(heading: str) -> bool:
    """Whether a column tells of a measurement rather than of its sample."""
    return bool(re.search(rf"\b({_BOOKKEEPING}|{_NUMBERED})\b", _words(heading)))


def _may_be_ids(name: str, columns: Mapping[str, Column]) -> bool:
    cells = columns[name].cells
    distinct = set(cells)
    if (
        "" in distinct
        or columns[name].unit
        or _NOT_AN_ID.search(_words(name))
        or is_row_counter(name, columns[name])
        or all(_DATE.fullmatch(cell) or _SPLIT.fullmatch(cell) for cell in distinct)
    ):
        return False
    agree = _labels_agree(name, columns)
    called_id = re.search(rf"\b({_NUMBERED})$", _words(name))
    if not called_id and all(looks_numeric(c) and not re.match(r"0\d", c) for c in distinct):
        return bool(agree) and name == next(iter(columns)) and all(map(str.isdigit, distinct))
    if len(distinct) == len(cells):
        return True
    if agree is not None:
        return agree
    coded = all(re.search(r"\d", cell) for cell in distinct)
    return len(distinct) > 1 and (coded or len(distinct) ** 2 > 2 * len(cells))


def _labels_agree(name: str, columns: Mapping[str, Column]) -> bool | None:
    """Whether rows that repeat a cell share a measured value, as replicates do; None if unknown."""
    keys = columns[name].cells
    groups = len(set(keys))
    measured = [
        column.cells
        for other, column in columns.items()
        if other != name
        and len(set(column.cells)) > 1
        and any(looks_numeric(cell) and not cell.isdigit() for cell in column.cells[:200])
    ]
    if groups == len(keys) or not measured:
        return None
    return any(len(set(zip(keys, cells, strict=True))) == groups for cells in measured)


def check_guessed_replicates(spectra: Spectra) -> None:
    """Codes that repeat under a heading such as "Silo" may name samples, or only groups of them.

    Taken for ids, they would merge different samples into one prediction. So a reference value or
    the spectra themselves must show that they are replicates.
    """
    name = spectra.id_column
    known = id_rank(name) is not None or re.search(rf"\b({_NUMBERED}|{_PIECE})$", _words(name))
    if not name or known or name == HEADINGS or len(spectra.samples) == len(spectra.sensor):
        return
    referenced = any(
        len(set(column.cells)) > 1 and any(map(looks_numeric, column.cells))
        for heading, column in spectra.samples.columns.items()
        if not _NOT_AN_ID.search(_words(heading))
    )
    if not referenced and not _cluster(spectra.sensor):
        raise InputError(
            f'{listing(spectra.sources) or "The DataFrame"}: codes repeat under "{name}", but '
            f'their spectra are not much alike. Give --id "{name}" if they are replicates, or '
            "--id none if each is a sample of its own."
        )


def _cluster(sensor: Sensor) -> bool:
    """Whether spectra differ little within an id, as they are or but for level and brightness."""
    values = np.nan_to_num(sensor.flat[:, spread_out(sensor.flat.shape[1], 500)].astype(float))
    names, owners = np.unique(sensor.ids, return_inverse=True)
    centred = values - values.mean(axis=1, keepdims=True)
    shapes = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-300)
    return len(names) == 1 or any(
        ((own - mean_by(own, owners)[owners]) ** 2).sum() / (len(own) - len(names))
        <= _REPLICATE_VARIANCE * own.var(axis=0, ddof=1).sum()
        for own in (values, shapes)
    )


def checked_ids(name: str, column: Column, where: str) -> tuple[str, ...]:
    if "" in column.cells:
        row = column.cells.index("")
        place = column.places[row] if column.places else f"{where}, spectrum {row + 1}"
        raise InputError(
            f"{place}: {name} is empty. Give every spectrum its sample's id, or name the ids' "
            "column with --id."
        )
    return column.cells


def each_its_own_sample(sensor: Sensor) -> Sensor:
    """Ids from each spectrum's number and content: those of another file never match them."""
    marks = enumerate(sensor.fingerprints(), start=1)
    ids = tuple(f"spectrum {number} ({mark[:6]})" for number, mark in marks)
    return replace(sensor, rows=Table(ids, sensor.rows.columns))


def loose_id(sample: str) -> str:
    """An id without what spreadsheets and typists change: case, leading zeros, a final `.0`."""
    return _PADDING.sub("", fold_name(sample))


def lasting_id(sample: str) -> str:
    """A made-up id without its row number, which changes as a file grows."""
    return sample.rpartition(" ")[2] if is_made_up(sample) else sample


def is_made_up(sample: str) -> bool:
    return bool(_MADE_UP.fullmatch(sample))
