"""The headers of Orange and Quasar tables (.tab, .csv, .xlsx), reduced to one row of names.

Orange describes each column's type and role in two rows under the names, in one row of letters
(`cD`), or in a prefix of the name (`mS#id`). Columns with the role `ignore` are dropped.
"""

import re
from dataclasses import replace

from spectrail.readers.grid import UNIT_SEPARATOR, Grid
from spectrail.readers.headings import channel_runs

_TYPE_WORD = re.compile(r"c|continuous|numeric|n|d|discrete|categorical|s|string|text|t|time")
_ROLE = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+?=(\\ |\S)*)( +|$))*")
_LETTERS = re.compile(r"[cmiw]?[CDST]|[CDST]?[cmiw]")
_IGNORE = re.compile(r"(^| )(i|ignore)( |$)")


def strip_orange_header(grid: Grid) -> Grid:
    """Return `grid` without Orange's column metadata, or unchanged if it has none."""
    if len(grid) < 2:
        return grid
    names = grid.cells(0)
    roles: list[str] = []
    body_start = 1
    if _is_type_row(grid):
        body_start = 2
        # A row of roles that is entirely empty is not in the grid.
        if len(grid) > 2 and all(map(_ROLE.fullmatch, grid.cells(2))):
            roles = grid.cells(2)
            body_start = 3
    elif _is_letter_row(grid):
        roles = [cell.strip("CDST") for cell in grid.cells(1)]
        body_start = 2
    elif "#" in grid.lines[0] and _has_prefixes(names):
        prefixes, bare_names = zip(*map(_split_prefix, names), strict=True)
        roles = [prefix.strip("CDST") for prefix in prefixes]
        names = list(bare_names)
    else:
        return grid
    header = grid.separator.join(name.replace(grid.separator, UNIT_SEPARATOR) for name in names)
    lines = [header, *grid.lines[body_start:]]
    if ignored := {index for index, role in enumerate(roles) if _IGNORE.search(role)}:
        lines = [_drop_cells(line, grid.separator, ignored) for line in lines]
    row_numbers = [grid.row_numbers[0], *grid.row_numbers[body_start:]]
    return replace(grid, lines=lines, row_numbers=row_numbers)


def _is_type_row(grid: Grid) -> bool:
    """A type is a keyword, empty, or a discrete column's values separated by spaces."""
    if not any(map(_TYPE_WORD.fullmatch, grid.cells(1, 300))):
        return False
    cells = grid.cells(1)
    if not all(not cell or " " in cell or _TYPE_WORD.fullmatch(cell) for cell in cells):
        return False
    # A row of labels can be all short words too, so require a further sign of Orange.
    has_roles = len(grid) > 2 and all(map(_ROLE.fullmatch, grid.cells(2)))
    has_empty_roles = len(grid) > 2 and grid.row_numbers[2] == grid.row_numbers[1] + 2
    is_continuous = cells.count("c") + cells.count("continuous") > len(cells) / 2
    has_channels = any(len(run.span) > 2 for run in channel_runs(grid.cells(0)))
    return "continuous" in cells or (
        "c" in cells and (has_roles or has_empty_roles or (is_continuous and has_channels))
    )


def _is_letter_row(grid: Grid) -> bool:
    cells = grid.cells(1, 300)
    return cells.count("C") > 2 and all(not cell or _LETTERS.fullmatch(cell) for cell in cells)


def _has_prefixes(names: list[str]) -> bool:
    """Sample ids such as `S#1` and `C#2` are not prefixed names."""
    pairs = map(_split_prefix, names)
    return any(prefix and not (len(name) < 3 and name.isdigit()) for prefix, name in pairs)


def _split_prefix(name: str) -> tuple[str, str]:
    prefix, _, rest = name.partition("#")
    return (prefix, rest) if rest and _LETTERS.fullmatch(prefix) else ("", name)


def _drop_cells(line: str, separator: str, indices: set[int]) -> str:
    cells = enumerate(line.split(separator))
    return separator.join(cell for index, cell in cells if index not in indices)
