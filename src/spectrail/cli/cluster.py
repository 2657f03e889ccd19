"""`cluster`."""

import contextlib
from typing import Any

import click

from spectrail.cli import options
from spectrail.cli.output import show


@click.group()
def cluster() -> None:
    """Run the nodes of a Ray cluster.

    \b
    spectrail cluster start --host 10.0.0.1
    """


@cluster.command()
@click.option("--join", metavar="HOST:PORT", help="Be a worker of this head.")
@click.option("--host", metavar="ADDRESS", help="Where the other nodes reach this one  [loopback]")
@click.option("--port", type=click.IntRange(1, 65535), default=6379, help="A head's  [6379]")
@click.option("--job-port", type=click.IntRange(1, 65535), default=8265, help="For jobs  [8265]")
@click.option("--cpus", type=click.IntRange(0), help="How many to give to trials  [all]")
@click.option("--gpus", type=click.IntRange(0), help="[all]")
@options.common
def start(workspace: str | None, as_json: bool, **flags: Any) -> None:
    """Run a head or a worker until Ctrl-C, with Ray's token on and nothing phoning home.

    \b
    spectrail cluster start --host 10.0.0.1
    spectrail cluster start --join 10.0.0.1:6379
    """
    from spectrail.api.cluster import run_node

    def announce(node: dict[str, Any]) -> None:
        lines = [f"Ready, in the cluster at {node['address']}. The token is in {node['token']}."]
        lines += [f"It takes jobs at {node['jobs']}."] if node["jobs"] else []
        show(as_json, node, lines)

    with contextlib.suppress(KeyboardInterrupt):
        run_node(announce, **flags)


COMMANDS = (cluster,)
