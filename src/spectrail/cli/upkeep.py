"""`validate`, `monitor` and `transfer`."""

from typing import Any

import click

from spectrail.cli import options
from spectrail.cli.output import command, nearby, show, table

_date = click.option("--date", metavar="COL", help="The column that orders samples  [as given]")


@click.command()
@click.argument("model")
@options.spectra
@options.labels
@_date
@options.page
@options.reading
@options.common
def validate(
    model: str, spectra: tuple[str, ...], launch: bool, as_json: bool, **flags: Any
) -> int:
    """Check a model against new reference values. Exits with 1 if it no longer holds.

    \b
    spectrail validate last checks.csv --labels lab.xlsx --date measured
    """
    from spectrail.api import upkeep

    result, lines = upkeep.validate(model, *spectra, **flags), []
    for target in result["targets"]:
        rows = [[*list(c.values())[:3], "yes" if c["passed"] else "no"] for c in target["checks"]]
        lines += [target["verdict"], *table([["check", "value", "limit", "passed"], *rows])]
    show(as_json, result, [*lines, *result["warnings"], f"Report: {nearby(result['report'])}"])
    if launch:
        click.launch(result["report"])
    return int(not result["passed"])


@click.command()
@click.argument("model")
@click.argument("spectra", nargs=-1)
@options.labels
@_date
@click.option("--window", default=20, metavar="N", help="The least samples in a period  [20]")
@options.page
@options.reading
@options.common
def monitor(
    model: str, spectra: tuple[str, ...], launch: bool, as_json: bool, **flags: Any
) -> None:
    """Look for drift in incoming spectra and their predictions.

    \b
    spectrail monitor last incoming/ --date measured
    spectrail monitor protein@champion    # what serve has answered
    """
    from spectrail.api import upkeep
    from spectrail.upkeep.drift import period_table

    result = upkeep.monitor(model, *spectra, **flags)
    lines = [*result["notes"], *table(period_table(result["periods"])), result["verdict"]]
    show(as_json, result, [*lines, f"Report: {nearby(result['report'])}"])
    if launch:
        click.launch(result["report"])


@click.command()
@click.argument("model")
@options.spectra
@click.option("--master", multiple=True, metavar="SPECTRA", help="The same on the old instrument.")
@options.labels
@click.option("--method", default="auto", help="auto, slope-bias, offset, ds or pds  [auto]")
@click.option("--out", metavar="DIR", help="A new folder for the model  [in the workspace]")
@options.reading
@options.common
def transfer(
    model: str, spectra: tuple[str, ...], master: tuple[str, ...], as_json: bool, **flags: Any
) -> None:
    """Move a model to the instrument that measured these transfer samples.

    \b
    spectrail transfer last standards-new.csv --master standards-old.csv
    """
    from spectrail.api import transferring

    result = transferring.transfer(model, *spectra, master=master or None, **flags)
    shown = [*result["tried"][: len(result["methods"])], result["tried"][-1]]
    if len(result["methods"]) > 1:
        shown.insert(-1, {"method": "their average, which is used", "rmse": result["rmse"]})
    rows = [[way["method"], *way["rmse"].values()] for way in shown]
    following = command("predict", nearby(result["model"]), "NEW_SPECTRA", workspace=None)
    lines = [
        f"RMSE of {len(result['samples'])} left-out samples, against {result['against']}:",
        *table([["method", *result["rmse"]], *rows]),
        f"Next: {following}",
    ]
    show(as_json, result, lines)


COMMANDS = (validate, monitor, transfer)
