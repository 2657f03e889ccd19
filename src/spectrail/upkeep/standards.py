"""Transfer samples from the files that a user gives, paired by id."""

from dataclasses import replace

import numpy as np

from spectrail.errors import InputError
from spectrail.evaluate.screen import Screen
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array, mean_by
from spectrail.spectra.labels import read_bounds, reference_values
from spectrail.study.batch import prepare_batch
from spectrail.study.censoring import (
    check_bounds,
    describe_contradictions,
    pair_with_bounds,
    select_counted,
)
from spectrail.study.model import Model
from spectrail.study.parts import Parts
from spectrail.upkeep.transfer import Standards, Transfer


def pair_standards(parts: Parts, spectra: Spectra, master: Spectra | None) -> Standards:
    new = _sample_means(_unprejudiced(parts), spectra)
    if master:
        old = _sample_means(parts, master)
        ids = [sample for sample in new if sample in old]
        blocks = _stacked(parts, old, ids)
        wanted = [predictor.scores(blocks) for predictor in parts.predictors] if ids else []
        return Standards(ids, _stacked(parts, new, ids), blocks, wanted)
    targets = [predictor.target for predictor in parts.predictors]
    if not all(spectra.samples.find(target.name) for target in targets):
        raise InputError(
            "A transfer needs the same samples' spectra from the model's own instrument "
            "(--master), or else their reference values (--labels)."
        )
    known = [reference_values(spectra, target) for target in targets]
    ids = [sample for sample in new if all(sample in own for own in known)]
    wanted = [np.array([[own[sample]] for sample in ids]) for own in known]
    return Standards(ids, _stacked(parts, new, ids), None, wanted)


def check_censored_references(
    transfer: Transfer, standards: Standards, spectra: Spectra
) -> dict[str, list[float]]:
    """Return by target the minimum errors on censored references that count towards the RMSE.

    Raises InputError if the transferred model contradicts too many of those references.
    """
    errors = {}
    for predictor, scores, y_true in zip(
        transfer.parts.predictors, transfer.left_out, standards.wanted, strict=True
    ):
        if not predictor.span or not (
            bounds := read_bounds(spectra, predictor.target, predictor.span)
        ):
            continue
        model = Model(_unprejudiced(replace(transfer.parts, predictors=[predictor])))
        pairs = pair_with_bounds(model.predict(spectra.select(bounds)), bounds)
        if not (check := check_bounds(pairs, predictor.level))["passed"]:
            raise InputError(
                f"The transferred model of {predictor.target.name} is not usable. "
                f"{describe_contradictions(check)} Check those references, or give --master."
            )
        errors[predictor.target.name] = [
            pair.value - pair.reference for pair in select_counted(pairs, scores - y_true)
        ]
    return errors


def _unprejudiced(parts: Parts) -> Parts:
    """Another instrument's spectra may be fainter, or look like nothing that the model knows."""
    inputs = {
        sensor: replace(own, screen=Screen(), domain=replace(own.domain, least_likeness=0.0))
        for sensor, own in parts.inputs.items()
    }
    return replace(parts, inputs=inputs)


def _sample_means(parts: Parts, spectra: Spectra) -> dict[str, dict[str, Array]]:
    batch = prepare_batch(parts, spectra)
    means = {sensor: mean_by(block, batch.owners) for sensor, block in batch.blocks.items()}
    return {
        sample: {sensor: own[row] for sensor, own in means.items()}
        for row, sample in enumerate(batch.valid_ids)
    }


def _stacked(parts: Parts, means: dict[str, dict[str, Array]], ids: list[str]) -> dict[str, Array]:
    return {sensor: np.array([means[sample][sensor] for sample in ids]) for sensor in parts.inputs}
