"""`data inspect`, `add`, `list`, `diff`, `export`, `push` and `pull`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from spectrail.cli import options
from spectrail.cli.output import nearby, show, table
from spectrail.errors import count, listing

_versions = click.argument("references", metavar="[NAME[@VERSION]]...", nargs=-1)
_remote = click.option("--remote", metavar="URL", help="A folder or s3://BUCKET/PATH; remembered.")


@click.group()
def data() -> None:
    """Inspect spectra, and keep versions of datasets."""


@data.command()
@options.spectra
@options.labels
@options.kind
@options.page
@options.reading
@options.common
def inspect(spectra: tuple[str, ...], launch: bool, as_json: bool, **flags: Any) -> None:
    """Say what was read, check its quality, and plot it.

    \b
    spectrail data inspect spectra.csv --labels lab.xlsx
    """
    from spectrail.api import inspecting

    result = inspecting.inspect(*spectra, **flags)
    columns = [[c["name"], c["unit"], c["summary"]] for c in result["columns"]]
    findings = [f"Check: {finding['message']}" for finding in result["quality"]]
    lines = [*result["understood"], *table([["column", "unit", "holds"], *columns])]
    lines += [
        *(findings or ["The quality check found nothing."]),
        f"Plot: {nearby(result['plot'])}",
    ]
    show(as_json, result, lines)
    if launch:
        click.launch(result["plot"])


@data.command()
@options.spectra
@options.labels
@click.option("--name", help="The dataset's name  [the first file's]")
@click.option("--origin", type=click.Choice(["measured", "synthetic"]), help="[measured]")
@click.option("--note", default="", help="Where it comes from, or what changed.")
@click.option("--append", is_flag=True, help="Add the samples to those of the latest version.")
@click.option("--replace", is_flag=True, help="Store them alone, even if they share no id with it.")
@options.reading
@options.common
def add(spectra: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Store a new version of a dataset.

    \b
    spectrail data add spectra.csv --labels lab.xlsx --name wheat
    spectrail data add batch2.csv --name wheat --append
    """
    from spectrail.api import datasets

    result = datasets.add_sources(spectra, **flags)
    version = result.version
    what = f"version {version.number}, {count(version.samples, 'sample')}"
    line = f"{'Added' if result.is_new else 'Already stored as'} {version.reference} ({what})."
    content = {
        **version.as_dict(),
        "new": result.is_new,
        "previous": result.previous and result.previous.reference,
        "changes": result.changes and asdict(result.changes),
    }
    show(as_json, content, [line, *result.format_changes()])


@data.command("list")
@_versions
@options.common
def list_versions(references: tuple[str, ...], workspace: str | None, as_json: bool) -> None:
    """List the versions of datasets.

    \b
    spectrail data list wheat
    """
    from spectrail.api import datasets

    found = datasets.versions(*references, workspace=workspace)
    rows = [
        [v.reference, v.number, v.created[:10], v.samples, v.origin, listing(v.sources, 2), v.note]
        for v in found
    ]
    lines = table([["dataset", "version", "added", "samples", "origin", "source", "note"], *rows])
    show(as_json, {"datasets": [v.as_dict() for v in found]}, lines or ["There are no datasets."])


@data.command()
@click.argument("old")
@click.argument("new")
@options.reading
@options.common
def diff(old: str, new: str, as_json: bool, **flags: Any) -> None:
    """Say which samples, labels or axes differ between two versions or files.

    \b
    spectrail data diff wheat@1 wheat@2
    """
    from spectrail.api import datasets

    found = datasets.diff(old, new, **flags)
    content = {"same": not found.lines(), **asdict(found)}
    show(as_json, content, found.lines() or ["They are the same."])


@data.command()
@options.spectra
@click.option("--out", required=True, metavar="PATH", help="A new .csv file, or a new folder.")
@options.labels
@options.reading
@options.common
def export(spectra: tuple[str, ...], out: str, as_json: bool, **flags: Any) -> None:
    """Write a version, or any spectra, as a wide CSV or in the stored format.

    \b
    spectrail data export wheat@1 --out wheat-1.csv
    """
    from spectrail.api import datasets

    datasets.export(*spectra, out=out, **flags)
    show(as_json, {"out": str(Path(out).resolve())}, [f"Written to {out}."])


def _transfer(verb: str, remote: str, versions: list[Any], as_json: bool) -> None:
    names = [version.reference for version in versions]
    line = f"{verb.capitalize()} {listing(names)} ({remote})." if names else "Already up to date."
    show(as_json, {"remote": remote, verb: names}, [line])


@data.command()
@_versions
@_remote
@options.common
def push(references: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Send versions to a remote; by default all.

    \b
    spectrail data push --remote s3://lab/spectra
    """
    from spectrail.api import datasets

    _transfer("pushed", *datasets.push(*references, **flags), as_json)


@data.command()
@_versions
@_remote
@options.common
def pull(references: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Fetch versions from a remote; by default all.

    \b
    spectrail data pull wheat --remote s3://lab/spectra
    """
    from spectrail.api import datasets

    _transfer("pulled", *datasets.pull(*references, **flags), as_json)


COMMANDS = (data,)
