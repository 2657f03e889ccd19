"""`audit log`, `verify` and `export`."""

from typing import Any

import click

from spectrail.cli import options, signing
from spectrail.cli.output import nearby, show, table
from spectrail.errors import count


@click.group()
def audit() -> None:
    """Read, verify and export the registry's ledger."""


@audit.command()
@click.argument("name", required=False)
@click.option("--at", metavar="TIME", help="As things stood then: 2027-01-31 or 2027-01-31T14:00Z.")
@signing.signer
@options.common
def log(who: str | None, workspace: str | None, as_json: bool, **flags: Any) -> None:
    """List the entries, and say who is or was champion.

    \b
    spectrail audit log protein --at 2027-01-31
    """
    from spectrail.report.gate_words import entry_subject

    result = signing.registry_as(who, workspace, signs=False).log(**flags)
    rows = [
        [e["number"], e["time"][:19], e["who"], e["action"], entry_subject(e), e["reason"]]
        for e in result["entries"]
    ]
    when = f" at {result['at']}" if result["at"] else ""
    champions = [
        f"Champion of {name}{when}: {n or 'none'}" for name, n in result["champions"].items()
    ]
    lines = table([["entry", "time (UTC)", "who", "did", "to", "reason"], *rows])
    show(as_json, result, [*lines, *champions] or ["There are no entries."])


@audit.command()
@click.argument("dossier", required=False)
@click.option("--checkpoint", metavar="FILE", help="Also check that the ledger still holds this.")
@click.option("--save-checkpoint", metavar="FILE", help="Write one, to keep somewhere else.")
@click.option("--repair", is_flag=True, help="Restore MLflow's copy, or a dossier's page.")
@signing.signer
@options.common
def verify(who: str | None, workspace: str | None, as_json: bool, **flags: Any) -> int:
    """Check the chain, signatures, roles, digests and aliases. Exits with 1 on any fault.

    \b
    spectrail audit verify --save-checkpoint checkpoint.json
    """
    result = signing.registry_as(who, workspace, signs=False).verify(**flags)
    lines = result["problems"] or [
        f"All is sound: {count(result['entries'], 'entry', 'entries')}.",
        f"The ledger ends in {result['checkpoint']['hash'][:16]}.",
        f"Founded by {result['founder']['who']}, with the key {result['founder']['key'][:16]}.",
        *(f"{version} was approved by its own author." for version in result["self_approved"]),
        *result["cautions"],
        *(f"Repaired: {difference}" for difference in result.get("repaired", ())),
    ]
    show(as_json, result, lines)
    return int(not result["ok"])


@audit.command()
@click.argument("name", required=False)
@click.option("--out", default="dossier", metavar="DIR", help="A new folder  [dossier]")
@signing.signer
@options.common
def export(who: str | None, workspace: str | None, as_json: bool, **flags: Any) -> None:
    """Write a readable dossier, which `audit verify DIR` checks offline.

    \b
    spectrail audit export protein --out protein-dossier
    """
    result = signing.registry_as(who, workspace, signs=False).export(**flags)
    show(as_json, result, [nearby(result["page"])])


COMMANDS = (audit,)
