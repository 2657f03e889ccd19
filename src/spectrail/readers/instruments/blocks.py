"""Files that hold several titled spectra, each with its own axis."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spectrail.errors import InputError, listing
from spectrail.readers.instruments.quantities import AxisLabel
from spectrail.readers.instruments.sensors import build_spectra, choose
from spectrail.readers.options import ReadOptions
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array
from spectrail.spectra.table import fold_name


class Block(NamedTuple):
    title: str
    positions: Array
    values: Array
    label: AxisLabel
    signal: str


def select_blocks(blocks: Sequence[Block], options: ReadOptions) -> Sequence[Block]:
    """Return the blocks that `options.variable` selects by title or 1-based number, or all."""
    if options.variable is None:
        return blocks
    by_number = {str(number): block for number, block in enumerate(blocks, 1)}
    titles = [block.title for block in blocks]
    if options.variable in by_number and fold_name(options.variable) not in map(fold_name, titles):
        return [by_number[options.variable]]
    title = choose(dict.fromkeys(titles, "unknown"), titles[0], options)
    return [block for block in blocks if block.title == title]


def check_compatible(blocks: Sequence[Block], tolerance: float = 0.0) -> None:
    """Raise unless all blocks share a signal, a unit and, within `tolerance`, their positions."""
    first, *others = blocks
    for block in others:
        if (
            (block.label, block.signal) != (first.label, first.signal)
            or len(block.positions) != len(first.positions)
            or not np.allclose(block.positions, first.positions, rtol=0, atol=tolerance)
        ):
            raise InputError(
                "Its spectra differ in axis or signal, so they cannot be read together. "
                f"Select one with --variable, by number or title: {format_titles(blocks)}."
            )


def format_titles(blocks: Sequence[Block]) -> str:
    return listing(f'{number} "{block.title}"' for number, block in enumerate(blocks, 1))


def stack_blocks(
    sample_id: str, blocks: Sequence[Block], notes: Sequence[str] = (), tolerance: float = 0.0
) -> Spectra:
    """Build one spectrum per block. Titles become ids, unless all blocks have the same title."""
    check_compatible(blocks, tolerance)
    titles = [block.title or sample_id for block in blocks]
    ids = titles if len(set(titles)) > 1 else sample_id
    values = np.array([block.values for block in blocks])
    first = blocks[0]
    return build_spectra(ids, first.positions, values, first.label, first.signal, notes=notes)
