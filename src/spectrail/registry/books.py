"""A workspace's registry: its verified state, its frozen models, and signing."""

import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from spectrail.backends.bucket import Bucket
from spectrail.errors import BackendError, InputError, IntegrityError, RefusedError
from spectrail.files import read_json, write_json
from spectrail.registry.entry import Entry
from spectrail.registry.frozen import check_frozen
from spectrail.registry.keys import WRONG_PASSPHRASE, Signer
from spectrail.registry.ledger import Ledger
from spectrail.registry.rules import apply, replay
from spectrail.registry.state import State, Version
from spectrail.workspace import Workspace


class Books:
    """On a server's workspace too, entries and models are verified here, and not taken on trust."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.ledger = workspace, Ledger(workspace)
        self._head = workspace.checkpoint
        self.bucket = Bucket(workspace) if workspace.bucket else None

    def entries(self, newest_only: bool = False) -> list[Entry]:
        if not self.workspace.server:
            return self.ledger.entries(newest_only)
        from spectrail.backends.server_client import ServerClient

        rows = ServerClient(self.workspace).call("entries", newest_only=newest_only)["entries"]
        return [Entry(*row) for row in rows]

    def state(self) -> State:
        head = self._read_head()  # First, since it may move on while the entries are read.
        state = replay(self.entries())
        check_checkpoint(state, head, f"the checkpoint {self._head}")
        if self.workspace.server:
            self._remember(state)
        return state

    def _read_head(self) -> dict[str, Any]:
        try:
            if self.bucket and not self._head.exists():
                return dict(self.bucket.read_json(self._head) or {"entries": 0})
            return dict(read_json(self._head)) if self._head.exists() else {"entries": 0}
        except (ValueError, TypeError) as error:
            raise IntegrityError(f"{self._head} is damaged.") from error

    def _remember(self, state: State) -> None:
        with self.workspace.lock("checkpoint"):
            if len(state.entries) > self._read_head()["entries"]:
                write_json(self._head, state.checkpoint)
                if self.bucket:
                    self.bucket.write_json(self._head, state.checkpoint)

    def folder(self, digest: str) -> Path:
        return self.workspace.frozen / digest

    def frozen(self, version: Version) -> Path:
        """The version's folder, checked against its digest."""
        folder = self.folder(version.digest)
        if self.workspace.server and not folder.exists():
            from spectrail.backends.server_client import ServerClient

            ServerClient(self.workspace).download(f"frozen/{version.digest}", folder)
        if self.bucket:
            self.bucket.fetch(folder)
        check_frozen(folder, version)
        return folder

    def check_kept(self, version: Version, repair: bool = False) -> None:
        """The bucket's copy too, which is the one that lasts. `repair` replaces a bad one."""
        folder = self.frozen(version)
        if not self.bucket:
            return
        with tempfile.TemporaryDirectory() as scratch:
            try:
                self.bucket.fetch(folder, copy := Path(scratch) / "copy")
                check_frozen(copy, version)
            except IntegrityError:
                if not repair:
                    raise IntegrityError(
                        f"{self.bucket.uri} has no sound copy of {version}. The server's folder "
                        "has one, which --repair puts back."
                    ) from None
                self.bucket.keep(folder, anew=True)

    def unlock(self, who: str, passphrase: str) -> Signer:
        if not (people := self.state().people):
            raise InputError(
                "The registry has no people yet. Start with: spectrail people add NAME"
            )
        person = people.get(who.casefold())
        if not (person and person.key and (locked := self.ledger.locked_key(person.key))):
            Signer.new(who).locked("This takes as long as a real try, and so gives no name away.")
            raise RefusedError(WRONG_PASSPHRASE)
        return Signer.unlock(person.name, locked, passphrase)

    def sign(
        self,
        signer: Signer,
        draft: Callable[[State], dict[str, Any]],
        keys: Mapping[str, str] | None = None,
    ) -> State:
        """Append the entry that `draft` makes of the state, drafting again if another gets in."""
        state = self.state()
        while True:
            entry = Entry.signed(signer, state.entries, **draft(state))
            apply(state, entry)
            if self.ledger.append(entry, keys or {}):
                try:
                    self._remember(state)
                except BackendError as error:  # It is signed, and the next signature catches up.
                    print(f"The bucket's checkpoint is behind. {error}", file=sys.stderr)
                return state
            if len((state := self.state()).entries) < entry.facts["number"]:
                raise IntegrityError("The ledger's rows are misnumbered.")


def check_checkpoint(state: State, checkpoint: Mapping[str, Any], which: str) -> None:
    """A chain cannot show that its end was cut off. A checkpoint can."""
    if not isinstance(wanted := checkpoint.get("entries"), int) or wanted < 0:
        raise IntegrityError(f"There is no number of entries in {which}.")
    if wanted > len(state.entries):
        raise IntegrityError(
            f"The ledger ends at entry {len(state.entries)}, but by {which} it had {wanted}. "
            "Its end was cut off, or $SPECTRAIL_DATABASE names another database."
        )
    if wanted and state.entries[wanted - 1].hash != checkpoint.get("hash"):
        raise IntegrityError(f"The ledger up to entry {wanted} is not the one in {which}.")
