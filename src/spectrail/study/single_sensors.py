"""What each sensor achieves alone, to set beside the fusion."""

import math
from typing import Any

from spectrail.spectra.arrays import mean_by
from spectrail.study.assessment import calibration, measure, plain_truth
from spectrail.study.objective import Trial
from spectrail.study.problem import Problem
from spectrail.study.refit import fit_predictor
from spectrail.study.spec import Study
from spectrail.study.testing import HeldOut
from spectrail.study.verdict import score
from spectrail.study.winner import choose_winner


def single_sensors(
    trials: list[Trial], problem: Problem, held_out: HeldOut, study: Study
) -> dict[str, dict[str, Any]]:
    """For each of several sensors, the winner among the trials that used no other."""
    results, judged = {}, problem.judged
    for sensor in sorted(problem.blocks) if len(problem.blocks) > 1 else ():
        if own := [t for t in trials if t.candidates and list(t.recipe.preprocess) == [sensor]]:
            winner = choose_winner(own, problem, study.search.ensemble)
            predictor = fit_predictor(winner, problem, study.interval_level)
            scores = mean_by(winner.scores, judged.owners)
            results[sensor] = {
                "calibration": calibration(predictor, problem),
                "cv": measure(plain_truth(judged.truth), scores, judged.units),
                "test": held_out.metrics(predictor),
                "recipe": [predictor.describe(member) for member in predictor.members],
            }
    return results


def sensor_table(runs: list[dict[str, Any]]) -> list[list[str]]:
    """A heading row, and for each of `Run.summaries` a row for each sensor and for the fusion."""
    numeric = runs[0]["task"] == "regression"
    headings = ["R²C", "RMSEC", "RMSECV", "R²P", "RMSEP", "RPD"]
    table = [["", "Sensor", *(headings if numeric else ["Training", "Validation", "Test"])]]
    for run in runs:
        for sensor, own in {**run["sensors"], "Fusion": run}.items():
            fitted, cv, test = own["calibration"], own["cv"], own["test"] or {}
            if numeric:
                # Errors to the same decimal place, or a perfect fit would show its rounding.
                places = max(0, 2 - math.floor(math.log10(runs[0]["cv"]["rmse"] or 1)))
                values = [(fitted["r2"], 3), (fitted["rmse"], places), (cv["rmse"], places)]
                values += zip(map(test.get, ("r2", "rmse", "rpd")), (3, places, 2), strict=True)
                cells = ["" if value is None else f"{value:.{n}f}" for value, n in values]
            else:
                cells = [score(metrics) if metrics else "" for metrics in (fitted, cv, test)]
            table.append([run["name"], sensor, *cells])
    return table
