"""The approved model behind a reference, kept up to date with the ledger."""

import itertools
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from spectrail.api.prediction_input import PredictionInput
from spectrail.errors import BackendError, InputError, IntegrityError, RefusedError
from spectrail.registry.books import Books
from spectrail.registry.frozen import load_frozen
from spectrail.registry.state import Version
from spectrail.study.batch import prepare_batch
from spectrail.study.model import Model
from spectrail.study.prediction import predict_batch
from spectrail.upkeep.observations import observe
from spectrail.workspace import Workspace
from spectrail.workspace.served import ServedLog

_SECONDS_BETWEEN_LOOKS, _LOOKS_TO_A_REPLAY = 0.5, 20


class UnavailableError(Exception):
    """No approved and intact model stands behind the reference."""


@dataclass(frozen=True)
class Approved:
    """`needs_axis` where bare values that were meant for an earlier champion would fit too."""

    version: Version
    model: Model
    needs_axis: bool

    @property
    def label(self) -> dict[str, Any]:
        own = self.version
        return {"model": str(own), "name": own.name, "version": own.number, "digest": own.digest}


class Service:
    """A request keeps the model that it began with. A new one is loaded aside, and swapped in."""

    def __init__(self, workspace: Workspace, reference: str) -> None:
        self._books, self._reference = Books(workspace), reference
        self._newest = self._books.entries(newest_only=True)
        self._current: Approved | None = None
        self._current = self._load()
        #: What went wrong at the last look, if anything did.
        self.trouble: str | None = None
        self._log = ServedLog(workspace, self._current.version.name)

    def _load(self) -> Approved:
        version = (state := self._books.state()).find(self._reference)
        if not version.is_approved:
            raise RefusedError(f"{version} is {version.state}. Only approved models are served.")
        if self._current and self._current.version.number == version.number:
            return self._current
        model = load_frozen(self._books.frozen(version), version)
        for predictor in model.parts.predictors:  # Imports and compilation, before any request.
            predictor.scores(predictor.background)
        own, earlier = version.submission, (v.submission for v in state.line(version.name).reigns)
        alike = any(
            each["shape"] == own["shape"] and each["axes"] != own["axes"] for each in earlier
        )
        return Approved(version, model, alike and "@" in self._reference)

    def look(self, thorough: bool) -> None:
        """Unless `thorough`, the ledger is replayed only when its newest entry has changed."""
        trouble = None
        try:
            newest = self._books.entries(newest_only=True)
            if thorough or newest != self._newest or not self._current:
                self._current, self._newest = self._try_loading(), newest
                trouble = None if self._current else self.trouble
        except (BackendError, RefusedError, OSError) as error:
            trouble = f"The ledger cannot be read, so the last known state holds. {error}"
        if trouble != self.trouble and trouble:
            print(trouble, file=sys.stderr)
        self.trouble = trouble

    def _try_loading(self) -> Approved | None:
        try:
            return self._load()
        except (InputError, IntegrityError, RefusedError) as error:
            if str(error) != self.trouble:
                print(error, file=sys.stderr)
            self.trouble = str(error)
            return None

    @contextmanager
    def following(self) -> Iterator[None]:
        ended = threading.Event()

        def follow() -> None:
            turns = itertools.count(1)
            while not ended.wait(_SECONDS_BETWEEN_LOOKS):
                self.look(thorough=next(turns) % _LOOKS_TO_A_REPLAY == 0)

        threading.Thread(target=follow, daemon=True).start()
        with closing(self._log):
            try:
                yield
            finally:
                ended.set()

    @property
    def current(self) -> Approved:
        if not (current := self._current):
            raise UnavailableError(self.trouble or "The model has been withdrawn.")
        return current

    def answer(
        self, approved: Approved, request: PredictionInput, explain: str | None
    ) -> dict[str, Any]:
        """Nothing is answered that has not been recorded."""
        model = approved.model
        spectra = request.spectra
        batch = prepare_batch(model.parts, spectra)
        predictions = predict_batch(model.parts.predictors, batch)
        request.flag_conflicts(predictions)
        answer = {
            **approved.label,
            **request.add_failures(model, predictions).as_dict(),
            "notes": [*spectra.notes, *batch.notes],
        }
        if explain and batch.valid.any():
            explained = (
                model.explain(spectra, explain, t.name, scored=False) for t in model.targets
            )
            answer["explanations"] = [each.with_values() for each in explained]
        observations = observe(batch, predictions) + [
            {
                "id": sample,
                "fingerprints": [],
                "flagged": True,
                "q": {},
                "predictions": [row for row in answer["predictions"] if row["id"] == sample],
            }
            for sample in request.failures.keys() - set(batch.ids)
        ]
        self._log.add(approved.version.number, approved.version.digest, observations)
        return answer
