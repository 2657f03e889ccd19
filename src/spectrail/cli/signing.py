"""Who signs, and their passphrase, which never goes on a command line."""

import os
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import click

from spectrail.errors import InputError, printable

if TYPE_CHECKING:
    from spectrail.api.registry import Registry

signer = click.option("--as", "who", metavar="NAME", envvar="SPECTRAIL_USER", help="Who signs.")
reason = click.option("--reason", default="", metavar="TEXT", help="Why; the ledger keeps it.")
revision = click.option(
    "--revision", metavar="HEX", help="Sign only if the state is still the one that review showed."
)

_SHORT_PASSPHRASE = 12


def _secret(variable: str, prompt: str, twice: bool = False) -> str:
    if value := os.environ.get(variable):
        return value
    if not sys.stdin.isatty():
        raise InputError(f"There is no terminal on which to ask for a passphrase. Set ${variable}.")
    return str(click.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True))


def new_passphrase(name: str) -> str:
    chosen = _secret("SPECTRAIL_NEW_PASSPHRASE", f"New passphrase for {name}", twice=True)
    while len(chosen) < _SHORT_PASSPHRASE and not os.environ.get("SPECTRAIL_NEW_PASSPHRASE"):
        again = f"That is easy to guess. Choose {_SHORT_PASSPHRASE} characters or more"
        chosen = _secret("SPECTRAIL_NEW_PASSPHRASE", again, twice=True)
    if len(chosen) < _SHORT_PASSPHRASE:
        remedy = f"spectrail people passphrase {name}"
        click.echo(f"That passphrase is short. Replace it with: {remedy}", err=True)
    return chosen


def registry_as(who: str | None, workspace: str | None, signs: bool = True) -> Registry:
    from spectrail.api.registry import Registry
    from spectrail.workspace import Workspace

    if who and (signs or Workspace.at(workspace).server):
        return Registry(workspace, who, _secret("SPECTRAIL_PASSPHRASE", f"Passphrase of {who}"))
    return Registry(workspace)


def prompt_for_signature(
    who: str | None,
    workspace: str | None,
    reference: str,
    revision: str | None,
    format_summary: Callable[[dict[str, Any]], Iterable[str]],
) -> tuple[Registry, str | None]:
    """Show the state of `reference` before prompting, and return the revision that was shown.

    With `$SPECTRAIL_PASSPHRASE` there is no prompt, and only a given `revision` is checked.
    """
    from spectrail.workspace import Workspace

    if not who or os.environ.get("SPECTRAIL_PASSPHRASE"):
        return registry_as(who, workspace), revision
    registry = registry_as(who, workspace, signs=False)
    description = registry.describe(reference)
    click.echo(printable("\n".join(format_summary(description))), err=True)
    if Workspace.at(workspace).server:  # Reading the state already required the passphrase.
        click.confirm(f"Sign as {who}?", abort=True, err=True)
    else:
        registry = registry_as(who, workspace)
    return registry, description["revision"] if revision is None else revision
