"""`lines`."""

from typing import Any

import click

from spectrail.cli import options
from spectrail.cli.output import nearby, show, table


@click.command()
@options.spectra
@click.option("--at", type=float, multiple=True, metavar="NM", help="A position to name.")
@click.option("--density", type=float, metavar="NE", help="Electrons per cm³, for a temperature.")
@click.option("--element", "elements", multiple=True, help="Use only its lines for that.")
@click.option("--atomic", "atomic_files", multiple=True, metavar="FILE", help="Your own line list.")
@options.page
@options.reading
@options.common
def lines(spectra: tuple[str, ...], launch: bool, as_json: bool, **flags: Any) -> None:
    """Name the elements and lines in the mean of some LIBS spectra.

    \b
    spectrail lines basalt.csv
    spectrail lines basalt.csv --at 259.94 --density 1e17
    """
    from spectrail.api.lines import element_table, identify, line_table

    result = identify(*spectra, **flags)
    said = [*table(element_table(result)), "", *table(line_table(result)), ""]
    if found := result["temperature"]:
        said.append(f"Saha–Boltzmann temperature: {found['value']:,.0f} ± {found['error']:,.0f} K")
        said.append("That holds for an optically thin plasma and a response-corrected spectrum.")
    show(as_json, result, [*said, f"Plot: {nearby(result['plot'])}"])
    if launch:
        click.launch(result["plot"])


COMMANDS = (lines,)
