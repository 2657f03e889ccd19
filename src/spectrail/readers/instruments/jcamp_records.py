"""The labelled records of a JCAMP-DX file, grouped into blocks and NTUPLES pages."""

import re
from dataclasses import dataclass, field

from spectrail.errors import InputError
from spectrail.readers.instruments.sensors import DAMAGED, UNSUPPORTED, check_count
from spectrail.readers.text import parse_number

#: Values by label. Labels are upper case, without blanks, dashes, slashes and underscores.
type Records = dict[str, str]

_TABLE_FORM = re.compile(r"\((\w+)\+\+\((\w+)\.\.\w+\)\)|\((\w)(\w)\.\.\w\w\)")


@dataclass
class RecordBlock:
    records: Records = field(default_factory=dict)
    pages: list[Records] = field(default_factory=list)


def parse_blocks(lines: list[str]) -> list[RecordBlock]:
    """Parse the blocks, each of which runs from ##TITLE to ##END and may contain others."""
    text = "\n".join(line.partition("$$")[0].strip() for line in lines)
    open_blocks: list[RecordBlock] = []
    blocks = []
    records: Records = {}
    for record in f"\n{text}".split("\n##")[1:]:
        label, _, value = record.partition("=")
        label = re.sub(r"[-\s/_]", "", label.partition("\n")[0].upper())
        if label == "TITLE":
            open_blocks.append(RecordBlock())
        if not open_blocks:
            continue
        if label == "END":
            blocks.append(open_blocks.pop())
        if label == "PAGE":
            open_blocks[-1].pages.append(records := {})
        elif label in ("TITLE", "END", "ENDNTUPLES"):
            records = open_blocks[-1].records if open_blocks else {}
        is_orphan_page = label == "DATATABLE" and "PAGE" not in records
        if is_orphan_page or (label in ("XYDATA", "XYPOINTS", "DATATABLE") and label in records):
            raise InputError(f"A data table has no ##TITLE or ##PAGE of its own. {UNSUPPORTED}")
        records[label] = value
    if open_blocks:
        # Some programs omit the ##END of the enclosing LINK block, which counts its children.
        expected_count = parse_number(open_blocks[-1].records.get("BLOCKS", ""))
        if expected_count is None or len(open_blocks) > 1:
            raise InputError(f"Its closing ##END is missing. {DAMAGED}")
        check_count(len(blocks), expected_count, "blocks")
    return blocks


def get_text(records: Records, label: str) -> str:
    return " ".join(records.get(label, "").split())


def get_number(records: Records, label: str, default: float | None = None) -> float:
    text = get_text(records, label)
    if (value := parse_number(text) if text else default) is None:
        raise InputError(f'Its ##{label} must be a number; got "{text[:20]}". Correct that line.')
    return value


def get_attribute(records: Records, label: str, symbol: str) -> str:
    """Return one variable's entry in an NTUPLES attribute list such as ##UNITS, or ""."""
    symbols = (name.strip().upper() for name in get_text(records, "SYMBOL").split(","))
    entries = dict(zip(symbols, get_text(records, label).split(","), strict=False))
    return entries.get(symbol.strip().upper(), "").strip()


def convert_page(block: Records, page: Records) -> Records:
    """Convert an NTUPLES page to a simple block's records, titled by its dependent variable."""
    records = block | page
    heading, _, table = records.get("DATATABLE", "").partition("\n")
    if "PEAK" in heading.upper():
        raise InputError("NTUPLES peak tables are not supported. Export the continuous spectrum.")
    if not (form := _TABLE_FORM.match(heading.replace(" ", ""))):
        raise InputError(
            f'NTUPLES pages of the form "{heading.strip()}" cannot be read. {UNSUPPORTED}'
        )
    x, y = filter(None, form.groups())
    return records | {
        "TITLE": get_attribute(records, "VARNAME", y) or y,
        "XUNITS": get_attribute(records, "UNITS", x),
        "YUNITS": get_attribute(records, "UNITS", y),
        "XFACTOR": get_attribute(records, "FACTOR", x),
        "YFACTOR": get_attribute(records, "FACTOR", y),
        "FIRSTX": get_attribute(records, "FIRST", x),
        "LASTX": get_attribute(records, "LAST", x),
        "NPOINTS": page.get("NPOINTS") or get_attribute(records, "VARDIM", x),
        "XYDATA": f"{'(X++(Y..Y))' if '++' in form[0] else '(XY..XY)'}\n{table}",
    }
