"""`registry`: the life of a version, and the policy of its name."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import click

from spectrail.cli import options, signing
from spectrail.cli.output import nearby, show, table
from spectrail.errors import InputError

_signed = options.stack(signing.signer, signing.reason, options.common)
_bound = options.stack(signing.revision, _signed)
_version = click.argument("reference", metavar="NAME/VERSION")


@click.group()
def registry() -> None:
    """Promote models on evidence, with a second person's signature."""


def version_lines(version: dict[str, Any]) -> Iterator[str]:
    from spectrail.report.gate_words import format_approvals, gate_result

    several = len({gate["target"] for gate in version["gates"]} - {None}) > 1
    rows = [
        [
            g["name"],
            (several and g["target"]) or None,
            gate_result(g),
            g["value"],
            g["limit"],
            "" if g["passed"] else g["detail"],
        ]
        for g in version["gates"]
    ]
    yield from table([["gate", "target", "result", "value", "limit", "why"], *rows])
    state = version["state"]
    if version["gate_error"]:
        yield f"These gates are out of date, and cannot be measured. {version['gate_error']}"
    elif state == "blocked":
        state += f" by the gates: {', '.join(version['blocking'])}"
    yield f"\n{version['model']} is {state}. Digest: {version['digest'][:16]}"
    yield f"Approvals: {format_approvals(version) or 'none'}. Revision: {version['revision']}"
    if version.get("report"):
        yield f"Review: {nearby(version['report'])}"


def _policy_lines(line: dict[str, Any]) -> Iterator[str]:
    yield f"# The policy of {line['name']}, version {line['policy_version']}."
    yield f"# Revision: {line['revision']}"
    yield from (f"{key}: {json.dumps(value)}" for key, value in line["policy"].items())
    if proposal := line["proposal"]:
        changes = ", ".join(
            f"{k}: {json.dumps(v)}" for k, v in proposal["policy"].items() if v != line["policy"][k]
        )
        yield f"# {proposal['who']} proposes {changes}"
        yield f"# Someone else must sign: spectrail registry approve {line['name']}/policy"


def _show(as_json: bool, result: dict[str, Any]) -> None:
    if "policy" in result:
        return show(as_json, result, _policy_lines(result))
    return show(
        as_json,
        result,
        version_lines(result)
        if result["state"] in ("pending", "blocked")
        else [
            f"{result['model']} is {result['state']}"
            + ", approved by its own author" * result["self_approved"]
            + "."
        ],
    )


def _format_summary(action: str, gate: str | None, description: dict[str, Any]) -> Iterator[str]:
    """What the signer is about to sign."""
    if "proposal" in description:
        yield from _policy_lines(description)
        yield f"To sign: {action} the proposed policy of {description['name']}."
        return
    model = description["model"]
    champion = description["champion"] and f"{description['name']}/{description['champion']}"
    if description["state"] in ("pending", "blocked"):
        yield from version_lines(description)
    else:
        yield f"{model} is {description['state']}. Digest: {description['digest'][:16]}"
    yield f"The champion is {champion or 'none'}."
    summaries = {
        "rollback": f"withdraw {champion} permanently, and restore {model}",
        "waive": f"waive the gate {gate} of {model}",
        "withdraw_waiver": f"withdraw the waiver of the gate {gate} of {model}",
    }
    if not champion:
        summaries["rollback"] = f"restore {model}"
    yield f"To sign: {summaries.get(action, f'{action} {model}')}."


def _format_policy_change(new_policy: dict[str, Any], line: dict[str, Any]) -> Iterator[str]:
    """Include the keys that the file omits, which return to their defaults."""
    changes = [
        f"  {key}: {json.dumps(line['policy'][key])} -> {json.dumps(value)}"
        for key, value in new_policy.items()
        if value != line["policy"][key]
    ]
    yield f"To sign: replace version {line['policy_version']} of the policy of {line['name']}."
    yield from changes or ["  No value changes."]
    if proposal := line["proposal"]:
        yield f"This discards the open proposal of {proposal['who']}: {proposal['reason']}"


def _sign(
    action: str,
    reference: str,
    who: str | None,
    workspace: str | None,
    as_json: bool,
    revision: str | None,
    **arguments: Any,
) -> None:
    """Call the `Registry` method `action`, bound to the state that the prompt shows."""
    # `describe` would resolve a bare name to the rollback target.
    if action != "rollback" and "/" not in reference and "@" not in reference:
        raise InputError(f'"{reference}" should be NAME/VERSION or NAME@champion.')
    format_summary = partial(_format_summary, action, arguments.get("gate"))
    client, revision = signing.prompt_for_signature(
        who, workspace, reference, revision, format_summary
    )
    _show(as_json, getattr(client, action)(reference, revision=revision, **arguments))


@registry.command()
@click.argument("model")
@click.option("--name", required=True, help="The name under which it is a new version.")
@click.option("--test", multiple=True, metavar="SPECTRA", help="Test on these, not the run's own.")
@options.labels
@options.reading
@_signed
def submit(
    model: str,
    test: tuple[str, ...],
    who: str | None,
    workspace: str | None,
    as_json: bool,
    **flags: Any,
) -> int:
    """Freeze a model and measure its gates. Exits with 1 if one blocks it.

    \b
    spectrail registry submit last --name protein --as AUTHOR
    """
    from spectrail.api.submitting import resolve_last_run

    # Before the prompt, since another run may finish while it is open.
    if (resolved := resolve_last_run(model, workspace)) != model:
        click.echo(f"The last run is {resolved}.", err=True)
    version = signing.registry_as(who, workspace).submit(resolved, test=test or None, **flags)
    _show(as_json, version)
    return int(version["state"] == "blocked")


@registry.command()
@_version
@options.page
@signing.signer
@options.common
def review(
    launch: bool, who: str | None, workspace: str | None, as_json: bool, **flags: Any
) -> None:
    """Show a version's gates, and write a page that sets it beside the champion.

    \b
    spectrail registry review protein/2 --open
    """
    version = signing.registry_as(who, workspace, signs=False).review(**flags)
    show(as_json, version, version_lines(version))
    if launch:
        click.launch(version["report"])


@registry.command()
@_version
@click.option("--digest", metavar="HEX", help="Sign only if the digest begins so.")
@_bound
def approve(**arguments: Any) -> None:
    """Approve a version, or NAME/policy. The last approval needed makes the champion.

    \b
    spectrail registry approve protein/2 --as APPROVER --reason "Checked the bands"
    """
    _sign("approve", **arguments)


@registry.command()
@_version
@_bound
def reject(**arguments: Any) -> None:
    """Reject a version, or NAME/policy.

    \b
    spectrail registry reject protein/2 --as APPROVER --reason "It reads the baseline"
    """
    _sign("reject", **arguments)


@registry.command()
@_version
@click.option("--gate", required=True, help="The gate that blocks it.")
@_bound
def waive(**arguments: Any) -> None:
    """Override a gate that a version does not pass. Its author cannot.

    \b
    spectrail registry waive protein/2 --gate champion --as APPROVER --reason "A new instrument"
    """
    _sign("waive", **arguments)


@registry.command("withdraw-waiver")
@_version
@click.option("--gate", required=True, help="The gate that was waived.")
@_bound
def withdraw_waiver(**arguments: Any) -> None:
    """Withdraw a waiver of a pending version, so that the gate blocks it again.

    \b
    spectrail registry withdraw-waiver protein/2 --gate champion --as APPROVER --reason "A mistake"
    """
    _sign("withdraw_waiver", **arguments)


@registry.command()
@click.argument("reference", metavar="NAME[/VERSION]")
@_bound
def rollback(reference: str, **arguments: Any) -> None:
    """Withdraw the champion, and restore the one before it or the version named.

    \b
    spectrail registry rollback protein --as APPROVER --reason "Biased on the new harvest"
    """
    _sign("rollback", reference.removesuffix("@champion"), **arguments)


@registry.command()
@_version
@_bound
def retire(**arguments: Any) -> None:
    """Take a version out of use for good.

    \b
    spectrail registry retire protein/1 --as APPROVER --reason "Its instrument is gone"
    """
    _sign("retire", **arguments)


@registry.command()
@click.argument("name")
@click.argument("file", required=False)
@_bound
def policy(
    name: str,
    file: str | None,
    who: str | None,
    reason: str,
    revision: str | None,
    workspace: str | None,
    as_json: bool,
) -> None:
    """Show a name's policy, or replace it with a file's. A looser one needs an approval.

    \b
    spectrail registry policy protein policy.yaml --as AUTHOR --reason "The method's limits"
    """
    from spectrail.api.registry import load_policy

    if not file:
        _show(as_json, signing.registry_as(who, workspace, signs=False).policy(name))
        return
    new_policy = load_policy(file)  # Before the prompt, so that the content shown is signed.
    format_summary = partial(_format_policy_change, new_policy)
    client, revision = signing.prompt_for_signature(
        who, workspace, f"{name}/policy", revision, format_summary
    )
    _show(as_json, client.set_policy(name, new_policy, reason, revision))


@registry.command("list")
@click.argument("name", required=False)
@signing.signer
@options.common
def list_models(name: str | None, who: str | None, workspace: str | None, as_json: bool) -> None:
    """List the versions, and where each stands.

    \b
    spectrail registry list protein
    """
    from spectrail.report.gate_words import format_approvals

    result = signing.registry_as(who, workspace, signs=False).models(name)
    rows = [
        [
            v["model"],
            v["state"],
            v["submitted"][:10],
            v["author"],
            format_approvals(v) + " (the author)" * v["self_approved"],
            v["gate_error"] or ", ".join(v["blocking"]),
        ]
        for v in result["versions"]
    ]
    heading = ["version", "state", "submitted", "author", "approvals", "blocked by"]
    show(as_json, result, table([heading, *rows]) or ["Nothing has been submitted."])


COMMANDS = (registry,)
