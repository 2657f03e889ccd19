"""The wavelength ranges of a multi-channel spectrometer, joined into one spectrum."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from spectrail.errors import InputError, listing
from spectrail.readers.axes import cut_overlaps
from spectrail.spectra import Axis, Column, Sensor, Table

#: Neighbouring detectors share a margin. Ranges that share more are different instruments.
_MOST_OVERLAP = 0.3
_WORD_BREAK = re.compile(r"(?=[-_ .])")


class Part(NamedTuple):
    source: str
    sensor: Sensor


def overlap(axis: Axis, other: Axis) -> float:
    """The share of an axis's range that another covers."""
    (low, high), (start, end) = axis.values[[0, -1]], other.values[[0, -1]]
    return float(max(0, min(high, end) - max(low, start)) / ((high - low) or 1))


def common_signal(parts: Sequence[Part]) -> str:
    stated = {p.sensor.signal: p.source for p in parts if p.sensor.signal != "unknown"}
    if len(stated) > 1:
        found = listing(f"{source} holds {signal}" for signal, source in stated.items())
        raise InputError(f"{found}. Convert them to one signal, or name sensors: a=PATH b=PATH.")
    return next(iter(stated), "unknown")


def join_ranges(parts: list[Part], notes: list[str]) -> Sensor:
    """The n-th spectrum of a sample in each range becomes that sample's n-th spectrum."""
    ordered = sorted(parts, key=lambda part: part.sensor.axes[0].values[0])
    for low, high in pairwise(ordered):
        a, b = low.sensor.axes, high.sensor.axes
        if (
            len(a + b) > 2
            or a[0].unit != b[0].unit
            or max(overlap(*a, *b), overlap(*b, *a)) > _MOST_OVERLAP
        ):
            raise _not_joinable(low, high, "they are neither one range nor neighbouring ranges")
    ordered = _under_common_ids(ordered)
    first = ordered[0]
    sensors = []
    for part in ordered:
        ours, theirs = Counter(first.sensor.ids), Counter(part.sensor.ids)
        if odd := list((ours - theirs) + (theirs - ours)):
            raise _not_joinable(first, part, f"they lack matching spectra of {listing(odd, 4)}")
        rows = {sample: iter(found) for sample, found in part.sensor.rows.rows_by_id().items()}
        sensors.append(part.sensor.take([next(rows[sample]) for sample in first.sensor.ids]))
    axes = [sensor.axes[0] for sensor in sensors]
    kept, joins = cut_overlaps([axis.values for axis in axes])
    axis = replace(
        axes[0],
        values=np.concatenate([a.values[keep] for a, keep in zip(axes, kept, strict=True)]),
        joins=(*joins, *(join for a in axes for join in a.joins)),
    )
    values = np.hstack([s.values[:, keep] for s, keep in zip(sensors, kept, strict=True)])
    notes.append(
        f"The ranges {listing(axes)} are joined into one spectrum, with "
        f"{sum(map(len, axes)) - len(axis)} overlapping channels cut. To keep them apart as "
        "sensors, give each a name: a=PATH b=PATH."
    )
    return Sensor(values, (axis,), _merge_tables([s.rows for s in sensors]), common_signal(parts))


def _not_joinable(first: Part, second: Part, why: str) -> InputError:
    a, b = (f"{p.source} ({' × '.join(map(str, p.sensor.axes))})" for p in (first, second))
    return InputError(
        f"{a} and {b} cannot be put together: {why}. If they come from different instruments, "
        "name each as a sensor: a=PATH b=PATH."
    )


def _under_common_ids(parts: list[Part]) -> list[Part]:
    """Ids from file names, without the one word that names the range: `rock_UV`, `rock_VIS`."""
    words = [[_WORD_BREAK.split(sample) for sample in part.sensor.ids] for part in parts]
    in_all = [set.intersection(*map(set, ids)) for ids in words]
    own = [found - set.intersection(*in_all) for found in in_all]
    if any(len(found) != 1 or not re.search(r"[^\W\d_]", min(found)) for found in own):
        return parts
    renamed = []
    for part, ids, found in zip(parts, words, own, strict=True):
        short = tuple("".join(w for w in split if w not in found).strip("-_ .") for split in ids)
        if not all(short):
            return parts
        rows = Table(short, part.sensor.rows.columns)
        renamed.append(Part(part.source, replace(part.sensor, rows=rows)))
    return renamed


def _merge_tables(tables: list[Table]) -> Table:
    """Cells on which the ranges disagree are both kept, so neither can pass as the label."""
    merged = tables[0]
    for table in tables[1:]:
        columns = dict(merged.columns)
        for name, column in table.columns.items():
            if known := merged.find(name):
                pairs = zip(columns[known].cells, column.cells, strict=True)
                cells = tuple(" / ".join(dict.fromkeys(filter(None, pair))) for pair in pairs)
                column = Column(cells, columns[known].unit or column.unit, columns[known].places)
            columns[known or name] = column
        merged = Table(merged.ids, columns)
    return merged
