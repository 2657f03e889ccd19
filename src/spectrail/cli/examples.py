"""`examples`."""

from pathlib import Path

import click

from spectrail.cli import options
from spectrail.cli.output import command, show, table
from spectrail.examples import copy_study, studies


@click.command()
@click.argument("name", required=False)
@options.common
def examples(name: str | None, workspace: str | None, as_json: bool) -> None:
    """List the study files that come with Spectrail, or copy one here to run or adapt.

    \b
    spectrail examples
    spectrail examples alloy-lines
    """
    if name:
        path = copy_study(name, Path())
        following = command("train", path.name, workspace=workspace)
        show(as_json, {"study": str(path.resolve())}, [f"Written to {path}.", f"Next: {following}"])
    else:
        known = studies()
        lines = [
            *table([["study", "does"], *known.items()]),
            "",
            "Copy one: spectrail examples NAME",
        ]
        show(as_json, {"studies": known}, lines)


COMMANDS = (examples,)
