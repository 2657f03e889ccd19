"""A trained model, as users hold it."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from spectrail.display import Shown
from spectrail.errors import InputError, IntegrityError, suggest
from spectrail.files import staged
from spectrail.spectra import Spectra
from spectrail.spectra.bundle import MODEL_FORMAT
from spectrail.spectra.labels import Target
from spectrail.spectra.table import fold_name
from spectrail.spread import Spread, in_turn
from spectrail.study.batch import prepare_batch
from spectrail.study.explanation import Explanation, explain_rows
from spectrail.study.model_format import model_content, read_parts, write_parts
from spectrail.study.parts import Parts, Predictor
from spectrail.study.prediction import Predictions, predict_spectra
from spectrail.study.scores.measure import measure_scores
from spectrail.study.scores.score import withhold_scores


class Model(Shown):
    """Predicts and explains spectra on any axis that covers its own."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts

    def __repr__(self) -> str:
        return f"<Model of {', '.join(target.name for target in self.targets)}>"

    @classmethod
    def load(cls, folder: Path, digest: str | None = None) -> Self:
        """With a `digest`, only if that is the model's."""
        return cls(read_parts(folder, digest))

    @property
    def targets(self) -> list[Target]:
        return [predictor.target for predictor in self.parts.predictors]

    @property
    def digest(self) -> str:
        return MODEL_FORMAT.digest(model_content(self.parts))

    def description(self) -> dict[str, Any]:
        """What a program must know to use the model, as JSON."""
        sensors = {
            sensor: {
                "axes": [axis.summary() | {"values": axis.values.tolist()} for axis in own.axes],
                "cells": own.cells.tolist() if len(own.cells) < own.size else None,
                "signal": own.signal,
            }
            for sensor, own in ((s, each.channels) for s, each in self.parts.inputs.items())
        }
        targets = [
            asdict(each.target)
            | {"range": each.span, "interval": each.interval and asdict(each.interval)}
            for each in self.parts.predictors
        ]
        return {
            "sensors": sensors,
            "targets": targets,
            "average_replicates_first": self.parts.averaged,
        }

    def save(self, folder: str | Path) -> None:
        """Store the model in a new folder, once its copy has given the same predictions."""
        if Path(folder).exists() and (Path(folder).is_file() or any(Path(folder).iterdir())):
            raise InputError(f"{folder} already exists. Name a new folder.")
        with staged(Path(folder)) as draft:
            write_parts(self.parts, draft)
            for mine, copy in zip(self.parts.predictors, read_parts(draft).predictors, strict=True):
                expected, found = mine.scores(mine.background), copy.scores(mine.background)
                if not np.allclose(found, expected, rtol=0, atol=1e-6 * np.abs(expected).max()):
                    raise IntegrityError(
                        f"The saved model of {mine.target.name} differs on reload."
                    )

    def predict(self, spectra: Spectra, spread: Spread = in_turn) -> Predictions:
        """One prediction for each sample and target; replicates are combined."""
        return predict_spectra(self.parts, _checked(spectra), spread)

    def explain(
        self, spectra: Spectra, method: str = "shap", target: str | None = None, scored: bool = True
    ) -> Explanation:
        """Attributions for each usable sample, of the named target or the first.

        Unless `scored` is false, with the scores that need no training data.
        """
        predictor, batch = self._predictor(target), prepare_batch(self.parts, _checked(spectra))
        ids, notes = [], list(batch.notes)
        for sample, valid, reasons in zip(batch.ids, batch.valid, batch.reasons, strict=True):
            if valid:
                ids.append(sample)
            if reasons:
                notes.append(f"{sample}{'' if valid else ' is left out'}: {'; '.join(reasons)}.")
        if not ids:
            raise InputError(f"No spectrum can be explained. {' '.join(notes[:3])}")
        explanation = explain_rows(self.parts, predictor, batch.blocks, batch.owners, ids, method)
        scores = withhold_scores() if scored else {}
        if scored and predictor.has_skill:
            scores = measure_scores(explanation.explained)
        return replace(explanation, notes=[*notes, *explanation.notes], scores=scores)

    def _predictor(self, target: str | None) -> Predictor:
        for predictor in self.parts.predictors:
            if target is None or fold_name(target) == fold_name(predictor.target.name):
                return predictor
        names = [each.name for each in self.targets]
        raise InputError(f'The model does not predict "{target}". {suggest(str(target), names)}')


def _checked(spectra: object) -> Spectra:
    if not isinstance(spectra, Spectra):
        raise InputError(
            f"A model takes Spectra, which carry their axis, not {type(spectra).__name__}. Use "
            "spectrail.read(path), or spectrail.Spectra.from_arrays(values, wavelengths)."
        )
    return spectra
