"""`serve`, `server` and `export`."""

import contextlib
from typing import Any

import click

from spectrail.cli import options
from spectrail.cli.output import nearby, show

_FILE = click.Path(exists=True, dir_okay=False)


def _listening(port: int) -> Any:
    return options.stack(
        click.option("--host", default="127.0.0.1", help="[127.0.0.1: this machine only]"),
        click.option(
            "--port", default=port, type=click.IntRange(0, 65535), help=f"0 takes any  [{port}]"
        ),
        click.option("--certificate", type=_FILE, help="A PEM file, for HTTPS."),
        click.option("--key", type=_FILE, help="Its private key."),
        options.common,
    )


@click.command()
@click.argument("reference", metavar="NAME@champion")
@_listening(8000)
def serve(as_json: bool, **flags: Any) -> None:
    """Serve an approved model over HTTP, following promotions and rollbacks.

    \b
    spectrail serve protein@champion --port 8000
    """
    from spectrail.web import inference

    def ready(url: str) -> None:
        show(as_json, {"url": url}, [f"Serving at {url}/predict. See {url}/docs. Ctrl-C stops it."])

    with contextlib.suppress(KeyboardInterrupt):
        inference.serve(ready=ready, **flags)


@click.command()
@click.option("--behind-proxy", is_flag=True, help="A proxy in front ends TLS.")
@_listening(8080)
def server(as_json: bool, **flags: Any) -> None:
    """Share a workspace with a team: the review site, the registry and MLflow.

    \b
    spectrail server --workspace /srv/spectrail
    """
    from spectrail.web.server import serve_team

    def ready(url: str) -> None:
        show(as_json, {"url": url}, [f"The server is at {url}. Ctrl-C stops it."])

    with contextlib.suppress(KeyboardInterrupt):
        serve_team(ready=ready, **flags)


@click.command()
@click.argument("model")
@click.option("--out", required=True, metavar="PATH", help="A new folder, or a .onnx file.")
@click.option("--onnx/--no-onnx", default=None, help="Insist on ONNX, or skip it  [where possible]")
@options.common
def export(as_json: bool, **flags: Any) -> None:
    """Write a stand-alone model folder, with an ONNX graph where the recipe allows.

    \b
    spectrail export protein@champion --out protein-model
    """
    from spectrail.api import exporting

    result = exporting.export(**flags)
    lines = [f"Written: {nearby(result[key])}" for key in ("model", "onnx") if result[key]]
    show(as_json, result, [*lines, *filter(None, [result["standing"], result.get("onnx_refused")])])


COMMANDS = (serve, server, export)
