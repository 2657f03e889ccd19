"""`simulate`."""

from pathlib import Path
from typing import Any

import click

from spectrail.cli import options
from spectrail.cli.output import show, table
from spectrail.errors import count


@click.command()
@click.argument("what", metavar="libs|nir|eem|DESIGN.yaml")
@click.option("--composition", metavar="Cr=50,Al=50", help="Elements or oxides, and their amounts.")
@click.option("--by", metavar="weight|mole", help="What the amounts measure  [weight]")
@click.option("--temperature", type=float, metavar="K", help="[10000]")
@click.option("--density", type=float, metavar="NE", help="Electrons per cm³  [1e17]")
@click.option("--range", nargs=2, type=float, metavar="LO HI", help="In nm  [200 800]")
@click.option("--points", type=int, help="[8600]")
@click.option("--fwhm", type=float, metavar="NM", help="The instrument's line width  [0.05]")
@click.option("--resolving-power", type=float, metavar="R", help="Or a width of λ/R.")
@click.option("--medium", metavar="air|vacuum", help="[air]")
@click.option("--units", metavar="energy|photons", help="[energy]")
@click.option("--stark/--no-stark", default=None, help="Stark broadening  [on]")
@click.option("--noise", type=float, metavar="SHARE", help="As a share of the maximum  [0]")
@click.option("--baseline", type=float, metavar="SHARE", help="As a share of the maximum  [0]")
@click.option("--samples", type=int, help="How many, where they are drawn at random.")
@click.option("--seed", type=int, help="Of those draws  [0]")
@click.option("--components", type=int, multiple=True, help="eem: a count; repeatable  [3 4 5]")
@click.option("--excitation", nargs=2, type=float, metavar="LO HI", help="eem: in nm  [200 450]")
@click.option("--emission", nargs=2, type=float, metavar="LO HI", help="eem: in nm  [250 500]")
@click.option("--step", type=float, metavar="NM", help="eem: of both axes  [5]")
@click.option("--scatter", type=float, help="eem: its height in fluorescence peaks  [4]")
@click.option("--scatter-leak", type=float, metavar="0-1", help="eem: a planted shortcut  [0]")
@click.option("--out", metavar="PATH", help="A .csv file, or a new folder for the stored format.")
@click.option("--name", help="Store the spectra as a version of this dataset.")
@options.address
@options.common
def simulate(what: str, as_json: bool, **flags: Any) -> None:
    """Simulate one LIBS plasma, Vis-NIR spectra of grain, EEMs of waters, or a design file.

    \b
    spectrail simulate libs --composition Cr=50,Al=50 --temperature 11000 --out alloy.csv
    spectrail simulate nir --samples 100 --out grain.csv
    spectrail simulate eem --samples 200 --name waters
    spectrail simulate rocks.yaml --name rocks
    """
    from spectrail.api import simulating

    result = simulating.simulate_to(what, **flags)
    shares = [item for item in result["ion_fractions"].items() if item[1] >= 1e-6]
    lines = [f"Simulated {count(result['shape'][0], 'spectrum', 'spectra')}.", *result["notes"]]
    lines += table([["species", "share of its element"], *shares])
    lines += [f"Written to {Path(result['out']).name}."] if result["out"] else []
    lines += [f"Stored as {result['dataset']}."] if result["dataset"] else []
    show(as_json, result, lines)


COMMANDS = (simulate,)
