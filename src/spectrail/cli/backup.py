"""`backup` and `restore`."""

from typing import Any

import click

from spectrail.cli import options
from spectrail.cli.output import nearby, show
from spectrail.errors import count, listing


def _show(as_json: bool, result: dict[str, Any], outcome: str) -> None:
    held = [
        count(result["entries"], "ledger entry", "ledger entries"),
        count(result["people"], "person", "people"),
        count(result["versions"], "registered version"),
        count(result["runs"], "run"),
        count(result["datasets"], "dataset version"),
    ]
    lines = [f"{outcome}: {', '.join(held)}."]
    if result["damaged"]:
        lines.append(f"These were already damaged: {listing(result['damaged'])}.")
    show(as_json, result, lines)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False))
@options.common
def backup(file: str, workspace: str | None, as_json: bool) -> None:
    """Write a workspace, or a server's database and bucket, to one new file.

    Work may go on meanwhile.

    \b
    spectrail backup lab.zip --workspace /srv/spectrail
    """
    from spectrail.api import backups

    result = backups.backup(file, workspace=workspace)
    _show(
        as_json, result, f"Written to {nearby(result['backup'])} ({result['bytes'] / 1e6:,.1f} MB)"
    )


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
@options.common
def restore(file: str, workspace: str | None, as_json: bool) -> None:
    """Verify a backup, and put it into an empty workspace or server.

    With $SPECTRAIL_DATABASE and $SPECTRAIL_BUCKET set, it goes to those.

    \b
    spectrail restore lab.zip --workspace /srv/spectrail
    """
    from spectrail.api import restoring

    result = restoring.restore(file, workspace=workspace)
    _show(as_json, result, f"Verified and restored to {nearby(result['workspace'])}")


COMMANDS = (backup, restore)
