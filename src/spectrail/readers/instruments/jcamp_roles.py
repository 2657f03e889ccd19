"""JCAMP-DX blocks that are stages of one measurement: sample, dark and reference."""

import re
from collections.abc import Sequence

import numpy as np

from spectrail.errors import InputError
from spectrail.readers.instruments.blocks import Block, check_compatible, format_titles
from spectrail.readers.instruments.sensors import Quantity
from spectrail.spectra.sensor import PROCESSED_SIGNALS

#: The whole title, or its part after a colon, so that "dark chocolate" remains a sample.
_ROLE = re.compile(r"(?:.*: *)?(?:white )?(dark|reference|background)(?: spectrum| scan)?", re.I)


def get_role(block: Block) -> str:
    match = _ROLE.fullmatch(block.title)
    return match[1].lower() if match else "sample"


def process_ocean_blocks(blocks: Sequence[Block]) -> tuple[dict[str, Quantity], str]:
    """Return the quantities of an Ocean export, and the name of the processed one.

    Every block holds counts, even the one titled "processed". Its YUNITS names the measurement
    mode, from which the processed spectrum is computed as the software displays it.
    """
    check_compatible([block._replace(signal="intensity") for block in blocks])
    by_role = {get_role(block): block for block in blocks}
    quantities = {role: Quantity(block.values, "intensity") for role, block in by_role.items()}
    sample, mode = by_role["sample"].values, by_role["sample"].signal
    dark = by_role["dark"].values if "dark" in by_role else 0.0
    if "reference" not in by_role or mode not in PROCESSED_SIGNALS:
        if "dark" not in by_role:
            return quantities, "sample"
        return quantities | {"sample-dark": Quantity(sample - dark, "intensity")}, "sample-dark"
    ratio = (sample - dark) / (by_role["reference"].values - dark)
    values = -np.log10(ratio) if mode == "absorbance" else 100 * ratio
    return quantities | {mode: Quantity(values, mode)}, mode


def drop_raw_blocks(blocks: Sequence[Block]) -> Sequence[Block]:
    """Keep the processed spectra of a file that also holds raw ones; raise if that is ambiguous.

    A reference with the same processed signal as the other blocks is a sample, such as a standard.
    """
    raw_roles = [block for block in blocks if get_role(block) != "sample"]
    if not raw_roles or len(blocks) == 1:
        return blocks
    processed = [block for block in blocks if block.signal in PROCESSED_SIGNALS]
    if processed and all(get_role(block) != "dark" for block in processed):
        return processed
    raise InputError(
        "Its blocks look like stages of one measurement, and none is marked as the processed "
        f"spectrum. Select one with --variable, by number or title: {format_titles(blocks)}."
    )
