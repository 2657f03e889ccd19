"""`people add`, `list`, `role`, `passphrase` and `revoke`."""

from typing import Any

import click

from spectrail.cli import options, signing
from spectrail.cli.output import show, table

_ROLES = click.Choice(["reader", "author", "approver", "admin"])
_name = click.argument("name")


@click.group()
def people() -> None:
    """The people who may sign, and their keys."""


def _show(as_json: bool, content: dict[str, Any], listed: list[dict[str, Any]]) -> None:
    rows = [[p["name"], p["role"], (p["key"] or "revoked")[:16]] for p in listed]
    show(as_json, content, table([["name", "role", "key"], *rows]) or ["There is no one yet."])


@people.command()
@_name
@click.option(
    "--role", type=_ROLES, default="author", help="Each includes the ones before  [author]"
)
@signing.signer
@options.common
def add(name: str, role: str, who: str | None, workspace: str | None, as_json: bool) -> None:
    """Add a person. The first is an admin, and an admin signs for the rest.

    \b
    spectrail people add NAME --role approver --as ADMIN
    """
    first = signing.registry_as(None, workspace).is_empty
    registry = signing.registry_as(None if first else who, workspace)
    person = registry.add_person(name, signing.new_passphrase(name), role)
    _show(as_json, person, [person])


@people.command("list")
@signing.signer
@options.common
def list_people(who: str | None, workspace: str | None, as_json: bool) -> None:
    """List everyone, with their roles.

    \b
    spectrail people list
    """
    result = signing.registry_as(who, workspace, signs=False).people()
    _show(as_json, result, result["people"])


@people.command("role")
@_name
@click.argument("role", type=_ROLES)
@signing.signer
@signing.reason
@options.common
def set_role(who: str | None, workspace: str | None, as_json: bool, **facts: str) -> None:
    """Give a person another role.

    \b
    spectrail people role NAME approver --as ADMIN
    """
    person = signing.registry_as(who, workspace).set_role(**facts)
    _show(as_json, person, [person])


@people.command()
@_name
@signing.signer
@signing.reason
@options.common
def passphrase(
    name: str, who: str | None, reason: str, workspace: str | None, as_json: bool
) -> None:
    """Replace a person's key and passphrase: one's own, or as an admin a lost one.

    \b
    spectrail people passphrase NAME
    """
    registry = signing.registry_as(who or name, workspace)
    person = registry.replace_key(name, signing.new_passphrase(name), reason)
    _show(as_json, person, [person])


@people.command()
@_name
@signing.signer
@signing.reason
@options.common
def revoke(who: str | None, workspace: str | None, as_json: bool, **facts: str) -> None:
    """End a person's key. What they signed before stays valid.

    \b
    spectrail people revoke NAME --as ADMIN --reason "Left the lab"
    """
    person = signing.registry_as(who, workspace).revoke_key(**facts)
    _show(as_json, person, [person])


COMMANDS = (people,)
