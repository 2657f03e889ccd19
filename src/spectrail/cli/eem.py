"""`eem correct`, `indices` and `parafac`."""

from typing import Any

import click

from spectrail.cli import options
from spectrail.cli.output import nearby, show, table
from spectrail.errors import count, listing


def _width(text: str) -> list[float]:
    try:
        return [float(side) for side in text.split(":")]
    except ValueError:
        raise ValueError(
            f'"{text}" is not nm on each side, as 15, or below:above, as 10:20.'
        ) from None


def _count(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


_matrices = options.stack(
    options.spectra,
    options.labels,
    click.option("--excitation", nargs=2, type=float, metavar="LO HI", help="Keep this range."),
    click.option("--emission", nargs=2, type=float, metavar="LO HI", help="Keep this range."),
    click.option("--ceiling", type=float, help="Values from here up are off scale  [a flat top]"),
)
_widths = options.stack(
    click.option(
        "--rayleigh", type=_width, metavar="NM", help="On each side, or BELOW:ABOVE  [15]"
    ),
    click.option("--raman", type=_width, metavar="NM", help="0 leaves a ridge alone  [10]"),
    click.option("--rayleigh2", type=_width, metavar="NM", help="The second order  [20]"),
    click.option("--raman2", type=_width, metavar="NM", help="The second order  [10]"),
    click.option("--shift", type=float, metavar="CM-1", help="The solvent's Raman shift  [3400]"),
)


@click.group()
def eem() -> None:
    """Correct fluorescence EEMs, and find their peaks, indices and fluorophores."""


@eem.command()
@_matrices
@click.option("--blank", multiple=True, metavar="PATH", help="To subtract; or one in each folder.")
@click.option("--blank-for", metavar="COL|mean", help="With several: whose blank is which.")
@click.option("--absorbance", metavar="PATH", help="Spectra by sample id, for the inner filter.")
@click.option("--path-length", type=float, default=1.0, metavar="CM", help="The absorbance's  [1]")
@click.option("--excitation-factors", metavar="FILE", help="The instrument's, to multiply by.")
@click.option("--emission-factors", metavar="FILE", help="The instrument's, to multiply by.")
@click.option("--raman-units", is_flag=True, help="Divide by the area of the blank's Raman band.")
@click.option("--raman-area", metavar="NUMBER|COL", help="Or by this area.")
@click.option("--dilution", metavar="NUMBER|COL", help="Multiply by this factor.")
@click.option("--scatter", type=click.Choice(["interpolate", "zero", "missing"]), help="Remove it.")
@_widths
@click.option("--out", metavar="FOLDER", help="A new folder for the stored format.")
@click.option("--name", help="Store the EEMs as a version of this dataset.")
@options.reading
@options.common
def correct(spectra: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Put EEMs on one grid, and correct them.

    \b
    spectrail eem correct eems/ --blank water.csv --absorbance uv/ --raman-units --name river
    """
    from spectrail.api.eem import correct_to

    result = correct_to(*spectra, **flags)
    lines = [f"Read {count(result['shape'][0], 'EEM')}.", *result["notes"]]
    lines += [f"Written to {nearby(result['out'])}."] if result["out"] else []
    lines += [f"Stored as {result['dataset']}."] if result["dataset"] else []
    show(as_json, result, lines)


@eem.command("indices")
@_matrices
@click.option("--out", metavar="FILE", help="A new CSV file.")
@options.reading
@options.common
def list_indices(spectra: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Give peaks B, T, A, M and C, and FI, BIX, freshness and HIX.

    \b
    spectrail eem indices river@1 --out indices.csv
    """
    from spectrail.api.eem import indices

    result = indices(*spectra, **flags)
    rows = [list(result["samples"][0]), *(list(row.values()) for row in result["samples"])]
    lines = [f"Written to {nearby(result['out'])}."] if result["out"] else table(rows)
    show(as_json, result, [*lines, *result["notes"]])


@eem.command("parafac")
@_matrices
@click.option("--components", type=_count, default="auto", metavar="N|auto", help="[auto]")
@click.option("--most", type=int, default=8, help="The largest count that auto tries  [8]")
@click.option("--starts", type=int, default=8, help="Random starts for each fit  [8]")
@click.option("--normalize/--no-normalize", default=True, help="Samples count alike  [on]")
@click.option("--group", metavar="COL", help="Related samples, which validate in the same half.")
@click.option("--drop", multiple=True, metavar="ID", help="A sample to leave out; repeatable.")
@click.option("--presence", type=float, default=0.05, help="Of the tallest, to count  [0.05]")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="[0]")
@_widths
@click.option("--out", metavar="FOLDER", help="A new folder for the page and the tables.")
@click.option("--open", "launch", is_flag=True, help="Open the page in a browser.")
@options.reading
@options.common
def decompose(spectra: tuple[str, ...], launch: bool, as_json: bool, **flags: Any) -> None:
    """Resolve EEMs into fluorophores, validate their number, and export for OpenFluor.

    \b
    spectrail eem parafac river@1 --out river-parafac
    """
    from spectrail.api.eem import parafac

    result = parafac(*spectra, **flags)
    lines = [*result["notes"]]
    counts = [each | {"outliers": listing(each["outliers"], 3)} for each in result["validation"]]
    for rows in (counts, result["components"]):
        headings = [key.replace("_", " ") for key in rows[0]]
        lines += ["", *table([headings, *(list(row.values()) for row in rows)])]
    lines += ["", *(f"Check: {warning}" for warning in result["warnings"])]
    lines += [f"Scores, loadings and the OpenFluor file lie beside {nearby(result['page'])}"]
    show(as_json, result, lines)
    if launch:
        click.launch(result["page"])


COMMANDS = (eem,)
