"""Printing results: words and tables for people, or one JSON object for programs."""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import click

from spectrail.errors import command_line, printable


def show(as_json: bool, content: dict[str, Any], lines: Iterable[str]) -> None:
    click.echo(json.dumps(content, allow_nan=False) if as_json else printable("\n".join(lines)))


def fail(message: str, status: int) -> NoReturn:
    click.echo(printable(message), err=True)
    if "--json" in sys.argv:
        click.echo(json.dumps({"error": message}))
    sys.exit(status)


def table(rows: Sequence[Sequence[Any]]) -> list[str]:
    """Aligned columns under a heading row, without the columns that are empty."""
    columns = filter(None, map(_column, zip(*rows, strict=True)))
    return ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]


def _column(cells: Sequence[Any]) -> list[str]:
    """Padded to one width, with numbers set to the right."""
    texts = [_cell(cell) for cell in cells]
    numeric = all(isinstance(cell, int | float | None) for cell in cells[1:])
    pad, width = str.rjust if numeric else str.ljust, max(map(len, texts))
    return [pad(text, width) for text in texts] if any(texts[1:]) else []


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return f"{value:.5g}" if isinstance(value, float) else " ".join(str(value).splitlines())


def nearby(path: str | Path) -> str:
    """A path from the current folder, if it lies within it."""
    return str(
        Path(path).relative_to(Path.cwd()) if Path(path).is_relative_to(Path.cwd()) else path
    )


def command(*words: str, workspace: str | None) -> str:
    """A command to paste, spelled the way this program was started."""
    program = nearby(os.path.normpath(Path(sys.argv[0]).absolute()))
    on_path = shutil.which("spectrail") or Path(program).stem != "spectrail"
    where = ["--workspace", workspace] if workspace else []
    return command_line("spectrail" if on_path else program, *words, *where)
