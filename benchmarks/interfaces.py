"""Every command, Python call and HTTP route, on a small input and on ten times as much."""

import importlib
import io
import multiprocessing
import os
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import click
from costs import Cost, check_status, cost_in, cost_of_command
from harness import Row, duration
from journey import PASSPHRASE, SMALL, STEPS, TALL, WIDE, Size
from routes import route_costs, starting_costs

from spectrail.cli import cli

Costs = dict[str, Cost]
SIZES = {"small": SMALL, "10 × the spectra": TALL, "10 × the channels": WIDE}
#: In seconds.
LIMITS = {"--help": 0.3, "predict last master.csv": 1.5}
#: The first forest after installing is compiled, which is not what is timed here.
_COMPILING = "train example:tecator --target fat --models extra-trees --trials 1"
_IMPORTED = (
    *("spectrail.backends", "spectrail.evidence.probes", "spectrail.workspace.run_writer"),
    *("dvc.repo", "matplotlib.figure", "numba", "polars", "scipy.signal"),
)


def call(words: str) -> None:
    """What a command does once its process has started: one Python call, and printing."""
    with redirect_stdout(io.StringIO()), redirect_stderr(said := io.StringIO()):
        status = cli.main(words.split(), standalone_mode=False)
    check_status(words, status, said.getvalue())


def calls_without_a_command() -> dict[str, Callable[[], object]]:
    import spectrail

    model, spectra = spectrail.load("last"), spectrail.read("new.csv")
    one = spectra.select(spectra.samples.ids[:1])
    return {
        "spectrail.read": partial(spectrail.read, "new.csv"),
        "spectrail.load": partial(spectrail.load, "last"),
        "Model.predict": partial(model.predict, spectra),
        "Model.predict (one spectrum)": partial(model.predict, one),
        "Model.explain (one spectrum)": partial(model.explain, one, scored=False),
        "spectrail.rescore": partial(spectrail.rescore, "last"),
    }


def python_costs(folder: Path) -> Costs:
    """Run in a new process, which first imports what a notebook would have by then."""
    for module in _IMPORTED:
        importlib.import_module(module)
    with chdir(folder):
        steps = [step for step in STEPS if not step.fixed]
        costs = {step.name: cost_in("self", partial(call, step.words)) for step in steps}
        return costs | {name: cost_in("self", f) for name, f in calls_without_a_command().items()}


def command_costs(size: Size, folder: Path) -> Costs:
    steps = [step for step in STEPS if not step.fixed or size == SMALL]
    return {step.name: cost_of_command(step.words, folder) for step in steps}


def in_new_process(work: Callable[..., Costs], *arguments: Any) -> Costs:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def command_names(command: click.Command, name: str = "") -> Iterator[str]:
    if not isinstance(command, click.Group):
        yield name
        return
    for word, own in command.commands.items():
        yield from command_names(own, f"{name} {word}".strip())


def table(first: str, columns: dict[str, Costs]) -> str:
    names = filter(None, dict.fromkeys(name for costs in columns.values() for name in costs))
    lines = [[first, *columns], ["---"] * (1 + len(columns))]
    lines += [[f"`{n}`", *(str(own.get(n, "")) for own in columns.values())] for n in names]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def start_up(words: str, limit: float, folder: Path) -> Row:
    seconds = sorted(cost_of_command(words, folder).seconds for _ in range(5))[2]
    what = "`predict` of 20 spectra, by the small model" if words != "--help" else f"`{words}`"
    return Row(
        f"{what}, within {limit} s",
        "",
        None,
        seconds,
        limit,
        "Wall time of the whole process, the median of five.",
        figure=f"**{duration(seconds)}**" + ". **Missed.**" * (seconds > limit),
    )


def rows() -> Iterator[Row | str]:
    os.environ |= {"SPECTRAIL_PASSPHRASE": PASSPHRASE, "SPECTRAIL_NEW_PASSPHRASE": PASSPHRASE}
    os.environ.pop("SPECTRAIL_WORKSPACE", None)
    commands, calls, routes = {}, {}, {}
    with tempfile.TemporaryDirectory() as scratch:

        def prepared(size: Size) -> Path:
            size.write_inputs(folder := Path(tempfile.mkdtemp(dir=scratch)))
            return folder

        cost_of_command(_COMPILING, prepared(SMALL))
        for title, size in SIZES.items():
            calls[title] = in_new_process(python_costs, folder := prepared(size))
            routes[title] = in_new_process(route_costs, folder)
            if size == SMALL:
                yield from (start_up(*pair, folder) for pair in LIMITS.items())
            if size != WIDE:
                commands[title] = command_costs(size, prepared(size))
        routes["small"] |= in_new_process(starting_costs, folder)
        commands["small"]["demo"] = cost_of_command("demo", prepared(SMALL))
    timed = {"simulate", *commands["small"], *routes["small"]}
    columns = {f"command, {title}": costs for title, costs in commands.items()}
    yield table("command", columns | {f"Python, {title}": costs for title, costs in calls.items()})
    yield table("server or route", routes)
    if left := [f"`{name}`" for name in command_names(cli) if name not in timed]:
        yield f"Not timed here: {', '.join(left)}."
