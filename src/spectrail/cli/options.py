"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., Any]


def stack(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


common = stack(
    click.option(
        "--workspace",
        metavar="DIR",
        help="Where runs and datasets live  [$SPECTRAIL_WORKSPACE, or ./spectrail-workspace]",
    ),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
)

reading = stack(
    click.option("--id", metavar="COL", help='The column of sample ids; "none" for no replicates.'),
    click.option("--unit", metavar="UNIT", help="The axis unit: nm, cm-1, um, keV, ppm or index."),
    click.option("--signal", help="absorbance, reflectance, transmittance or intensity."),
    click.option("--layout", metavar="rows|columns", help="Whether spectra are rows or columns."),
    click.option("--decimal", metavar="MARK", help='The decimal mark, "." or ",".'),
    click.option("--separator", metavar="CHAR", help='One character, "tab" or "space".'),
    click.option("--encoding", metavar="NAME", help="Such as utf-8 or cp1252."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option(
        "--variable", metavar="NAME", help="The array, block or column, if there are several."
    ),
)

labels = click.option("--labels", metavar="FILE", help="A table of labels, joined by sample id.")
kind = click.option("--kind", help="libs, nir, ir, raman, xrf, eem or other  [detected]")
spectra = click.argument("spectra", nargs=-1, required=True)
page = stack(
    click.option("--out", metavar="FILE", help="Where to write the HTML page."),
    click.option("--open", "launch", is_flag=True, help="Open the page in a browser."),
)
address = click.option("--address", metavar="HOST:PORT", help="The Ray cluster that does the work.")
