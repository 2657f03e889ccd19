"""`train` and `demo`."""

from pathlib import Path
from typing import Any

import click

from spectrail.cli import options
from spectrail.cli.outcome import outcome_lines
from spectrail.cli.output import command, show
from spectrail.cli.registry import version_lines


@click.command()
@click.argument("spectra", nargs=-1)
@click.option("--target", multiple=True, metavar="COL", help="What to predict. Repeat for several.")
@options.labels
@click.option("--group", metavar="COL", help="Samples that must stay together, such as a batch.")
@click.option("--split", metavar="COL", help='A column that says "train" or "test".')
@click.option("--test", multiple=True, metavar="FILE", help="A separate test set.")
@options.kind
@click.option("--task", help="regression or classification  [detected]")
@click.option("--models", metavar="A,B", help="Such as pls,gaussian-process,svm,cnn  [auto]")
@click.option("--preprocess", metavar="YAML", help='"auto", "none", or steps such as "[snv]".')
@click.option(
    "--crop", nargs=2, type=float, multiple=True, metavar="LO HI", help="A range to keep."
)
@click.option("--exclude", nargs=2, type=float, multiple=True, metavar="LO HI", help="One to skip.")
@click.option("--fusion", metavar="auto|low|mid|high", help="How several sensors are joined.")
@click.option("--engine", metavar="auto|local|ray", help="Where trials run  [auto]")
@options.address
@click.option("--storage", metavar="DIR|s3://…", help="What the nodes share  [$SPECTRAIL_STORAGE]")
@click.option("--detach", is_flag=True, help="Leave a job to itself, and collect it by --resume.")
@click.option("--resume", metavar="RUN|last", help="Go on with an interrupted run, or a job.")
@click.option("--discard", metavar="RUN|last", help="Give one up.")
@click.option("--objectives", metavar="A,B", help="Beside the error: inputs, attention, seconds.")
@click.option("--trials", type=int, help="How many recipes to try  [60]")
@click.option("--budget", type=float, metavar="SECONDS", help="Or how long to search.")
@click.option("--seed", type=int, help="The same seed repeats a run  [0]")
@click.option("--name", help="The name of the MLflow experiment.")
@click.option("--evidence", metavar="A,B", help="More to examine, such as pca or knock-out.")
@click.option("--size", metavar="NAME", help='One of a study file\'s sizes, such as "full".')
@click.option("--rival", metavar="NAME", help="Run only this one of a study file's rivals.")
@click.option("--set", "settings", multiple=True, metavar="KEY=VALUE", help="Any key of a study.")
@click.option("--out", metavar="DIR", help="Also copy the model, report and metrics here.")
@options.reading
@options.common
def train(
    spectra: tuple[str, ...],
    settings: tuple[str, ...],
    preprocess: str | None,
    out: str | None,
    resume: str | None,
    discard: str | None,
    detach: bool,
    workspace: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Search, test, explain and log a model, from spectra or a study file.

    \b
    spectrail train spectra.csv --labels lab.xlsx --target protein
    spectrail train pipelines/tecator.yaml --set search.trials=100
    spectrail train pipelines/tecator.yaml --address head.example.org:6379
    spectrail train --resume last
    """
    from spectrail.api import resuming, reviewing, training
    from spectrail.api.jobs import Sent
    from spectrail.study.settings_file import parse_yaml

    values = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals:
            raise click.UsageError(f'--set takes KEY=VALUE, not "{setting}".')
        values[key.strip()] = parse_yaml(value, f"--set {key}")
    if out and detach:
        raise click.UsageError("A detached job has no results yet. Give --out with --resume.")
    if out:
        reviewing.check_export(Path(out))
    flags = {name: value for name, value in flags.items() if value != ()}
    flags["preprocess"] = preprocess and parse_yaml(preprocess, "--preprocess")
    if resume or discard:
        where = {name: flags.pop(name) for name in ("address", "storage", "engine")}
        if spectra or values or (resume and discard) or any(v is not None for v in flags.values()):
            raise click.UsageError(
                "A run that has begun keeps its data and settings. With --resume, only --address, "
                "--storage and --engine can change."
            )
    if discard:
        gone = resuming.discard(discard, workspace=workspace)
        show(as_json, gone, [f"Gave up {gone['run_id'][:8]}, {gone['name']}."])
        return
    if resume:
        run = resuming.resume(resume, workspace=workspace, wait=not detach, **where)
    elif spectra:
        begin = training.send if detach else training.train
        run = begin(*spectra, set=values, workspace=workspace, **flags)
    else:
        raise click.UsageError("Give spectra or a study file, or --resume.")
    if isinstance(run, Sent):
        collect = command("train", "--resume", run.run_id[:8], workspace=workspace)
        show(as_json, run.as_dict(), [f"The job {run.job} is running.", f"Next:    {collect}"])
        return
    if out:
        reviewing.export_run(run, Path(out))
    sources = [f"{sensor}=FILE" for sensor in run["sensors"]] or ["NEW_SPECTRA"]
    following = command("predict", run["run_id"][:8], *sources, workspace=workspace)
    show(as_json, run.as_dict(), outcome_lines(run.as_dict(), following))


@click.command()
@options.common
def demo(workspace: str | None, as_json: bool) -> None:
    """Train on the bundled Tecator meat spectra, through Ray Tune, and show the model's gates.

    \b
    spectrail demo
    """
    from spectrail.api import training
    from spectrail.api.demo import submit_as_a_stranger
    from spectrail.examples import study_path

    run = training.train(study_path("tecator"), workspace=workspace)
    click.echo("Submitting it to a registry of the demo's own.", err=True)
    version = submit_as_a_stranger(run, workspace)
    following = command("predict", run["run_id"][:8], "example:tecator", workspace=workspace)
    *results, ending = outcome_lines(run.as_dict(), following)
    show(
        as_json,
        {**run.as_dict(), "submission": version},
        [*results, "", *version_lines(version), ending],
    )


COMMANDS = (train, demo)
