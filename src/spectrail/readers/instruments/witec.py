"""WITec text in INI-like sections: TrueMatch exports, and Project or Control graph exports."""

import re
from itertools import pairwise
from pathlib import Path

from spectrail.errors import InputError
from spectrail.readers.instruments.blocks import Block, select_blocks, stack_blocks
from spectrail.readers.instruments.export import Export
from spectrail.readers.instruments.quantities import AxisLabel, infer_signal, parse_axis_label
from spectrail.readers.instruments.sensors import DAMAGED, UNSUPPORTED, check_count
from spectrail.readers.options import ReadOptions
from spectrail.readers.text import parse_number
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array

_SECTION_HEADING = re.compile(r'[" ]*\[(\w+)\][\s",;|]*')

type Section = tuple[str, Export]


def read(path: Path, options: ReadOptions) -> Spectra:
    export = Export.open(path, options)
    sections = _split_sections(export)
    is_graph = any(name == "header" for name, _ in sections)
    blocks = _read_graph(dict(sections)) if is_graph else _read_truematch(sections)
    return stack_blocks(path.stem, select_blocks(blocks, options))


def _split_sections(export: Export) -> list[Section]:
    matches = enumerate(map(_SECTION_HEADING.fullmatch, export.lines))
    names = {row: match[1].lower() for row, match in matches if match}
    bounds = pairwise([*names, len(export)])
    return [(names[start], export.slice_rows(start + 1, stop)) for start, stop in bounds]


def _read_truematch(sections: list[Section]) -> list[Block]:
    """Version 1 lists positions beside the values; version 2 lists them once, under [XData]."""
    blocks = []
    header: Export | None = None
    shared_positions: Array | None = None
    for name, section in sections:
        if name == "xdata":
            shared_positions = _read_numbers(section, has_shared_axis=True)[:, 0]
        elif name == "spectrumheader":
            if header is not None:
                break
            header = section
        elif name == "spectrumdata":
            if header is None:
                raise InputError(f"A [SpectrumData] section has no [SpectrumHeader]. {DAMAGED}")
            blocks.append(_read_spectrum(header, section, shared_positions))
            header = None
    if header is not None:
        raise InputError(f"A [SpectrumHeader] section has no [SpectrumData]. {DAMAGED}")
    if not blocks:
        raise InputError(f"It has no [SpectrumData] section. {UNSUPPORTED}")
    return blocks


def _read_spectrum(header: Export, body: Export, shared_positions: Array | None) -> Block:
    table = _read_numbers(body, has_shared_axis=shared_positions is not None)
    check_count(len(table), header.number("SpectrumSize"))
    if table.shape[1] == 2:
        positions = table[:, 0]
    elif table.shape[1] == 1 and shared_positions is not None:
        positions = shared_positions
    else:
        raise InputError(f"It has neither two data columns nor an [XData] section. {UNSUPPORTED}")
    label = _parse_unit(header.setting("XDataKind"))
    return Block(header.setting("Title"), positions, table[:, -1], label, "intensity")


def _read_numbers(section: Export, *, has_shared_axis: bool) -> Array:
    if has_shared_axis and all(parse_number(line) is not None for line in section.lines):
        section.separator = "\t"  # In a single column, a comma is a decimal mark.
    return section.matrix(section.data_rows())


def _parse_unit(kind: str) -> AxisLabel:
    """TrueMatch compares Raman spectra, so a bare 1/cm is a shift."""
    return parse_axis_label(kind, is_raman="wavenumber" not in kind.lower())


def _read_graph(sections: dict[str, Export]) -> list[Block]:
    """The axis is the first column. Rows of names and of units are both optional."""
    if "data" not in sections or not len(sections["data"]):
        raise InputError(
            "It holds only the header of an export to separate files, which is not supported. "
            "Export the graph as one table with its X axis."
        )
    header, body = sections["header"], sections["data"]
    rows = body.data_rows()
    table = body.matrix(rows)
    if table.shape[1] < 2:
        raise InputError(f"It has no X axis column. {UNSUPPORTED}")
    check_count(len(table), header.number("SizeGraph"))
    positions, *columns = table.T
    headings = body.cells(0) if rows.start else []
    has_titles = len(headings) == table.shape[1] and headings[0].lower() == "x-axis"
    titles = headings[1:] if has_titles else [""] * len(columns)
    label = parse_axis_label(header.setting("XAxisUnit"))
    signal = infer_signal(header.setting("DataUnit"))
    return [
        Block(title, positions, values, label, signal)
        for title, values in zip(titles, columns, strict=True)
    ]
