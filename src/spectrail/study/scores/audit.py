"""The scores of a saved model, measured anew from its data. Nothing that was logged is read."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from spectrail.errors import IntegrityError
from spectrail.spectra import Spectra
from spectrail.spectra.sensor import fingerprints
from spectrail.study.cohort import gather
from spectrail.study.explanation import explain_training, typical_blocks
from spectrail.study.fitting import plan_study
from spectrail.study.holdout import RecordedSplit
from spectrail.study.model import Model
from spectrail.study.scores.explained import Explained
from spectrail.study.scores.measure import measure_scores
from spectrail.study.scores.score import Score
from spectrail.study.spec import Study


def score_model(
    model: Model,
    dataset: Spectra,
    study: Study,
    sides: Mapping[str, bool],
    known: Mapping[str, Explained] | None = None,
) -> dict[str, dict[str, Score]]:
    """Each target's five scores. `sides` says of each sample whether it is a test sample.

    They equal the run's own, except that a net is always trained once more for its stability.
    `known` holds, by target, SHAP values that the caller has just worked out for this model.
    """
    plans = plan_study(gather(dataset, study, RecordedSplit(sides)), study)
    problems, scores = {plan.problem.target.name: plan.problem for plan in plans}, {}
    for predictor in model.parts.predictors:
        name, problem = predictor.target.name, problems.get(predictor.target.name)
        seen = sorted(fingerprints(problem.blocks[min(problem.blocks)])) if problem else []
        if not problem or not np.array_equal(seen, predictor.population.fingerprints.astype(str)):
            raise IntegrityError(f"The model of {name} was not trained on this dataset and split.")
        explained, typical = (known or {}).get(name), typical_blocks(problem)
        if not explained or not all(
            np.array_equal(explained.blocks[s], typical[s]) for s in typical
        ):
            explained = explain_training(model.parts, predictor, problem).explained
        # The masks are the study's, whatever the model has stored.
        scores[name] = measure_scores(replace(explained, channels=problem.channels), problem)
    return scores
