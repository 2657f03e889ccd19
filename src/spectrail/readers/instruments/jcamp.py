"""JCAMP-DX spectra: simple files, compound (LINK) files and NTUPLES."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from spectrail.errors import InputError, count
from spectrail.readers.instruments.blocks import (
    Block,
    check_compatible,
    select_blocks,
    stack_blocks,
)
from spectrail.readers.instruments.jcamp_records import (
    RecordBlock,
    Records,
    convert_page,
    get_attribute,
    get_number,
    get_text,
    parse_blocks,
)
from spectrail.readers.instruments.jcamp_roles import (
    drop_raw_blocks,
    get_role,
    process_ocean_blocks,
)
from spectrail.readers.instruments.jcamp_tables import decode_ordinates, parse_pairs
from spectrail.readers.instruments.quantities import AxisLabel, infer_signal, parse_axis_label
from spectrail.readers.instruments.sensors import (
    UNSUPPORTED,
    build_eems,
    build_spectra,
    check_count,
    choose,
    select_quantity,
)
from spectrail.readers.options import ReadOptions
from spectrail.readers.text import parse_number, read_lines
from spectrail.spectra import Column, Spectra
from spectrail.spectra.arrays import Array

# The jcamp package is not used: it fails on difference-compressed files, and only prints when a
# file fails its checks.
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
#: Digitised spectra step back slightly. A reversal of more median steps than this is an error.
_MAX_REVERSAL = 3


def read(path: Path, options: ReadOptions) -> Spectra:
    record_blocks = parse_blocks(read_lines(path, options.encoding))
    notes: list[str] = []
    simple = [b.records for b in record_blocks if b.records.keys() & {"XYDATA", "XYPOINTS"}]
    paged = [block for block in record_blocks if block.pages]
    if not simple and not paged:
        raise InputError(
            "It holds no XYDATA, XYPOINTS or NTUPLES spectrum; peak tables and structures are "
            "not supported. Export the continuous spectrum."
        )
    if not simple:
        return _read_ntuples(path.stem, paged, options)
    if paged:
        notes.append(f"{path.stem}: skipped {count(len(paged), 'NTUPLES block')}.")
    blocks = [_read_block(records, path.stem, notes) for records in simple]
    if _is_ocean_measurement(simple[0], blocks):
        quantities, default = process_ocean_blocks(blocks)
        positions, label = blocks[0].positions, blocks[0].label
        return select_quantity(
            path.stem, positions, quantities, default, options, label, notes=notes
        )
    if options.variable is not None:
        return stack_blocks(path.stem, select_blocks(blocks, options), notes)
    processed = drop_raw_blocks(blocks)
    if skipped_count := len(blocks) - len(processed):
        notes.append(f"Skipped {count(skipped_count, 'raw block')}; --variable selects any block.")
    return stack_blocks(path.stem, processed, notes)


def _is_ocean_measurement(records: Records, blocks: list[Block]) -> bool:
    origin = f"{get_text(records, 'ORIGIN')} {get_text(records, 'TITLE')}"
    roles = [get_role(block) for block in blocks]
    # A lone block of this export holds counts too: a ratio would need the reference block.
    min_block_count = 1 if "EXPORTED SPECTRA:" in blocks[0].title.upper() else 2
    return (
        bool(re.search(r"ocean ?(optics|insight|view)|spectrasuite", origin, re.I))
        and len(set(roles)) == len(roles) >= min_block_count
        and "sample" in roles
    )


def _read_ntuples(sample_id: str, paged: list[RecordBlock], options: ReadOptions) -> Spectra:
    """Read the pages of one dependent variable: by default the first, such as the real part."""
    # A compound NMR file holds the free induction decay beside its spectrum.
    paged = [b for b in paged if "FID" not in get_text(b.records, "DATATYPE").upper()] or paged
    if len(paged) > 1:
        raise InputError("Several NTUPLES blocks are not supported. Export one per file.")
    records, notes = paged[0].records, list[str]()
    pages = [convert_page(records, page) for page in paged[0].pages]
    signals = {page["TITLE"]: infer_signal(page["YUNITS"]) for page in pages}
    variable = choose(signals, pages[0]["TITLE"], options)
    if len(signals) > 1 and options.variable is None:
        notes.append(f'Read the NTUPLES variable "{variable}"; --variable selects another.')
    pages = [page for page in pages if page["TITLE"] == variable]
    blocks = [_read_block(page, sample_id, notes) for page in pages]
    if len(blocks) == 1:
        return stack_blocks(sample_id, blocks, notes)
    try:
        check_compatible(blocks)
    except InputError:
        raise InputError(f"Its NTUPLES pages have different axes. {UNSUPPORTED}") from None
    symbol = get_text(pages[0], "PAGE").partition("=")[0]
    name = get_attribute(records, "VARNAME", symbol).lower() or "page"
    cells = [get_text(page, "PAGE").rpartition("=")[2] for page in pages]
    _, positions, _, label, signal = blocks[0]
    values = np.array([block.values for block in blocks])
    if label.unit == "nm" and re.match("excitation|emission", name):
        wavelengths = np.array([parse_number(cell) for cell in cells], dtype=np.float64)
        if name.startswith("emission"):
            return build_eems(sample_id, positions, wavelengths, values.T)
        return build_eems(sample_id, wavelengths, positions, values)
    coordinates = {name: Column.of(cells, get_attribute(records, "UNITS", symbol).lower())}
    return build_spectra(
        sample_id, positions, values, label, signal, notes=notes, coordinates=coordinates
    )


def _read_block(records: Records, sample_id: str, notes: list[str]) -> Block:
    form, _, table = (records.get("XYDATA") or records.get("XYPOINTS", "")).partition("\n")
    positions, values, table_notes = _read_in_either_notation(records, form.strip(), table)
    notes += [f"{sample_id}: {note}" for note in table_notes]
    x_units = get_text(records, "XUNITS")
    label = parse_axis_label(x_units, is_raman="RAMAN" in get_text(records, "DATATYPE").upper())
    if x_units.upper() == "HZ" and ".OBSERVEFREQUENCY" in records:
        label = AxisLabel("ppm")
        positions = positions / get_number(records, ".OBSERVEFREQUENCY")
        positions += get_number(records, "$OFFSET", positions[0]) - positions[0]
    values = values * get_number(records, "YFACTOR", 1)
    signal = infer_signal(get_text(records, "YUNITS"))
    return Block(get_text(records, "TITLE"), positions, values, label, signal)


def _read_in_either_notation(
    records: Records, form: str, table: str
) -> tuple[Array, Array, list[str]]:
    """The standard separates numbers with commas, but localised software writes decimal commas.

    At most one interpretation gives NPOINTS points. Without NPOINTS, the header's notation counts.
    """
    is_decidable = "NPOINTS" in records or "," in records.get("FIRSTX", "")
    if is_decidable and "." not in table and _DECIMAL_COMMA.search(table):
        with suppress(ValueError):
            return _read_table(records, form, _DECIMAL_COMMA.sub(".", table))
    return _read_table(records, form, table)


def _read_table(records: Records, form: str, table: str) -> tuple[Array, Array, list[str]]:
    """Return the positions, the unscaled values, and notes."""
    if "++" in form:
        point_count = int(get_number(records, "NPOINTS"))
        values, notes = decode_ordinates(table, point_count)
        check_count(len(values), point_count)
        first = get_number(records, "FIRSTX")
        if not get_text(records, "LASTX") and "DELTAX" in records:
            return first + get_number(records, "DELTAX") * np.arange(point_count), values, notes
        return np.linspace(first, get_number(records, "LASTX"), point_count), values, notes
    if form.replace(" ", "").upper() != "(XY..XY)":
        raise InputError(f'Tables of the form "{form[:30]}" cannot be read. {UNSUPPORTED}')
    positions, values = parse_pairs(table).T
    check_count(len(values), get_number(records, "NPOINTS", len(values)))
    positions = positions * get_number(records, "XFACTOR", 1)
    steps = np.diff(positions) * np.sign(positions[-1] - positions[0])
    if steps.size and 0 < -steps.min() <= _MAX_REVERSAL * np.median(steps):
        order = np.argsort(positions, kind="stable")
        note = f"{count(int((steps < 0).sum()), 'point')} out of order; sorted by position."
        return positions[order], values[order], [note]
    return positions, values, []
