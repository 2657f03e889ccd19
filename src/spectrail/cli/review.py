"""`runs`, `report`, `compare`, `replay` and `ui`."""

import contextlib
from typing import Any

import click

from spectrail.cli import options
from spectrail.cli.output import nearby, show, table


def _run_table(rows: list[dict[str, Any]]) -> list[str]:
    from spectrail.study.verdict import score

    def cells(row: dict[str, Any]) -> list[Any]:
        scores = [row[side] and score(row[side], row["unit"]) for side in ("cv", "test")]
        models = " + ".join(dict.fromkeys(member["model"] for member in row["recipe"]))
        return [row["run_id"][:8], row["dataset_version"], row["target"], *scores, models]

    return table([["run", "dataset", "target", "CV", "test", "models"], *map(cells, rows)])


@click.command()
@options.common
def runs(workspace: str | None, as_json: bool) -> None:
    """List the finished runs, oldest first.

    \b
    spectrail runs
    """
    from spectrail.api.team import all_runs
    from spectrail.workspace import Workspace
    from spectrail.workspace.unfinished import list_unfinished

    found = all_runs(place := Workspace.at(workspace))
    begun = [each.summary() for each in list_unfinished(place)]
    rows = [run | target for run in found for target in run["targets"]]
    lines = _run_table(rows) or ["There are no runs yet."]
    if begun:
        columns = ("name", "begun", "trials", "job")
        listed = [[each["run_id"][:8], *(each[key] for key in columns)] for each in begun]
        lines += ["", "Unfinished, for train --resume or --discard:"]
        lines += table([["run", *columns], *listed])
    show(as_json, {"runs": found, "unfinished": begun}, lines)


@click.command()
@click.argument("run", default="last")
@options.page
@options.common
def report(run: str, launch: bool, as_json: bool, **flags: Any) -> None:
    """Write a run's HTML report.

    \b
    spectrail report last --open
    """
    from spectrail.api import reviewing

    path = reviewing.report(run, **flags)
    show(as_json, {"report": str(path)}, [nearby(path)])
    if launch:
        click.launch(path.as_uri())


@click.command()
@click.argument("chosen", metavar="RUNS...", nargs=-1, required=True)
@options.page
@options.common
def compare(chosen: tuple[str, ...], launch: bool, as_json: bool, **flags: Any) -> None:
    """Set runs side by side, with their explanations overlaid.

    \b
    spectrail compare 1a2b3c4d last
    """
    from spectrail.api import reviewing
    from spectrail.study.scores.score import scores_side_by_side

    result = reviewing.compare(*chosen, **flags)
    lines = [*_run_table(result["runs"]), "", *table(scores_side_by_side(result["runs"])), ""]
    lines += [*result["warnings"], f"Page: {nearby(result['report'])}"]
    show(as_json, result, lines)
    if launch:
        click.launch(result["report"])


@click.command()
@click.argument("run")
@click.argument("trial", type=int)
@click.option("--target", metavar="COL", help="Which target, if the run has several.")
@options.common
def replay(run: str, trial: int, as_json: bool, **flags: Any) -> None:
    """Run one trial again from its logged settings.

    \b
    spectrail replay last 12
    """
    from spectrail.api import reviewing

    result = reviewing.replay(run, trial, **flags)
    names = list(result["replayed"]["metrics"])
    rows = [[side, own["state"], *map(own["metrics"].get, names)] for side, own in result.items()]
    recipe = f"{result['replayed']['preprocessing']} → {result['replayed']['model']}"
    show(as_json, result, [recipe, *table([["", "state", *names], *rows])])


@click.command()
@click.option("--port", default=5000, type=click.IntRange(0, 65535), help="0 takes any free one.")
@options.common
def ui(port: int, workspace: str | None, as_json: bool) -> None:
    """Serve MLflow's UI on the workspace, on this machine only.

    \b
    spectrail ui --port 5000
    """
    from spectrail.backends.mlflow_ui import serve_ui
    from spectrail.workspace import Workspace

    def ready(url: str) -> None:
        show(as_json, {"url": url}, [f"MLflow is at {url}. Ctrl-C stops it."])

    with contextlib.suppress(KeyboardInterrupt):
        serve_ui(Workspace.at(workspace), port, ready)


COMMANDS = (runs, report, compare, replay, ui)
