"""The registry, as a person uses it: in a workspace, or on a server."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from spectrail.errors import InputError
from spectrail.files import InvalidJSONError, read_json, write_json, write_text
from spectrail.registry import operations
from spectrail.registry.books import Books
from spectrail.registry.people import found_registry
from spectrail.workspace import Workspace

Result = dict[str, Any]
Location = str | Path


class Registry:
    """`who` and `passphrase` are needed to sign, and on a server to read too.

    Each method returns what its command prints with `--json`. A signature that the rules do not
    allow raises `RefusedError`.
    """

    def __init__(
        self, workspace: Location | Workspace | None = None, who: str = "", passphrase: str = ""
    ) -> None:
        self._place = Workspace.at(workspace)
        if who and passphrase:
            self._place = replace(self._place, account=(who, passphrase))
        self._books = Books(self._place)

    def _call(self, operation: str, **arguments: Any) -> Result:
        if self._place.server:
            from spectrail.backends.server_client import ServerClient

            return ServerClient(self._place).call(operation, **arguments)
        if operations.is_signed(operation) and not self._place.account:
            raise InputError("This must be signed. Say by whom (--as NAME), with their passphrase.")
        who, passphrase = self._place.account or ("", "")
        return operations.perform(self._books, operation, who, passphrase, **arguments)

    @property
    def is_empty(self) -> bool:
        return not self._place.server and not self._books.entries(newest_only=True)

    def add_person(self, name: str, new_passphrase: str, role: str = "author") -> Result:
        """The first person is an admin, whatever the `role`, and needs no one's signature."""
        if self.is_empty:
            return found_registry(self._books, name=name, new_passphrase=new_passphrase)
        return self._call("add_person", name=name, role=role, new_passphrase=new_passphrase)

    def set_role(self, name: str, role: str, reason: str = "") -> Result:
        return self._call("set_role", name=name, role=role, reason=reason)

    def replace_key(self, name: str, new_passphrase: str, reason: str = "") -> Result:
        return self._call("replace_key", name=name, new_passphrase=new_passphrase, reason=reason)

    def revoke_key(self, name: str, reason: str = "") -> Result:
        return self._call("revoke_key", name=name, reason=reason)

    def people(self) -> Result:
        return self._call("list_people")

    def submit(
        self, model: Any, name: str, reason: str = "", test: Any = None, **reading: Any
    ) -> Result:
        """Freeze a run's model or a transferred one, and measure its gates.

        `test` is spectra to test on in place of the run's own, with `read`'s options.
        """
        from spectrail.api.submitting import stage

        staged = stage(self._place, model, test, reading)
        version = self._call("submit", name=name, reason=reason, **staged)
        return {**version, "report": self.review(version["model"])["report"]}

    def describe(self, reference: str) -> Result:
        """The status of a version or of `NAME/policy`; for `NAME`, of what `rollback` restores.

        A signature that is given its `revision` is refused if that status has changed.
        """
        return self._call("describe", reference=reference)

    def review(self, reference: str, out: Location | None = None) -> Result:
        """A page that sets a version beside the champion."""
        from spectrail.registry.review import build_review
        from spectrail.report.page import render

        version = self.describe(str(self._books.state().find(reference)))
        path = self._place.page(f"review-{version['name']}-{version['version']}.html", out)
        write_text(path, render("review.html", **build_review(self._books, version)))
        return {**version, "report": str(path)}

    def approve(
        self, reference: str, reason: str, digest: str | None = None, revision: str | None = None
    ) -> Result:
        """`NAME/VERSION`, or `NAME/policy`. With a `digest`, only if it is the version's."""
        return self._call(
            "approve", reference=reference, reason=reason, digest=digest, revision=revision
        )

    def reject(self, reference: str, reason: str, revision: str | None = None) -> Result:
        return self._call("reject", reference=reference, reason=reason, revision=revision)

    def waive(self, reference: str, gate: str, reason: str, revision: str | None = None) -> Result:
        return self._call("waive", reference=reference, gate=gate, reason=reason, revision=revision)

    def withdraw_waiver(
        self, reference: str, gate: str, reason: str, revision: str | None = None
    ) -> Result:
        return self._call(
            "withdraw_waiver", reference=reference, gate=gate, reason=reason, revision=revision
        )

    def rollback(self, reference: str, reason: str, revision: str | None = None) -> Result:
        return self._call("rollback", reference=reference, reason=reason, revision=revision)

    def retire(self, reference: str, reason: str, revision: str | None = None) -> Result:
        return self._call("retire", reference=reference, reason=reason, revision=revision)

    def models(self, name: str | None = None) -> Result:
        return self._call("list_models", name=name)

    def policy(self, name: str) -> Result:
        return dict(self._call("list_models", name=name, may_be_new=True)["models"][0])

    def set_policy(
        self,
        name: str,
        policy: Location | Mapping[str, Any],
        reason: str,
        revision: str | None = None,
    ) -> Result:
        """It replaces the whole policy. A looser one waits under `proposal` for an approval."""
        return self._call(
            "set_policy", name=name, policy=load_policy(policy), reason=reason, revision=revision
        )

    def log(self, name: str | None = None, at: str | None = None) -> Result:
        from spectrail.registry.audit import moment

        return self._call("log", name=name, at=at and moment(at))

    def verify(
        self,
        dossier: Location | None = None,
        checkpoint: Location | None = None,
        save_checkpoint: Location | None = None,
        repair: bool = False,
    ) -> Result:
        """The registry, or an exported `dossier`. `repair` restores MLflow's copy, or the page."""
        earlier = _read_checkpoint(Path(checkpoint)) if checkpoint else None
        if save_checkpoint and Path(save_checkpoint).exists():
            earlier = earlier or _read_checkpoint(
                Path(save_checkpoint)
            )  # Never replace a truer one.
        if dossier:
            from spectrail.registry.dossier import verify_dossier

            result = verify_dossier(Path(dossier), earlier, repair)
        else:
            result = self._call("verify", checkpoint=earlier, repair=repair)
        if save_checkpoint and result["ok"]:
            write_json(Path(save_checkpoint), result["checkpoint"])
        return result

    def export(self, out: Location, name: str | None = None) -> Result:
        from spectrail.registry.dossier import write_dossier

        return write_dossier(self._books, name, Path(out).resolve())


def load_policy(policy: Location | Mapping[str, Any]) -> Result:
    """The validated content of a policy file or mapping, with every default filled in."""
    from spectrail.registry.policy import Policy
    from spectrail.study.settings_file import read_settings, validate

    if isinstance(policy, Mapping):
        return validate(Policy, policy, "The policy").model_dump(mode="json")
    return validate(Policy, read_settings(Path(policy)), str(policy)).model_dump(mode="json")


def _read_checkpoint(path: Path) -> Result:
    try:
        content = read_json(path)
        return {"entries": abs(int(content["entries"])), "hash": str(content["hash"])}
    except InvalidJSONError as error:
        raise InputError(f"{error} It is not a checkpoint from audit verify.") from error
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise InputError(f"{path} is not a checkpoint from audit verify.") from error
