"""Attention as a constraint on the search."""

from dataclasses import replace

from spectrail.errors import InputError
from spectrail.explain.explainer import Question
from spectrail.explain.shapley import shap_values
from spectrail.models import Estimator
from spectrail.study.explanation import directions_for, typical_blocks
from spectrail.study.problem import Problem
from spectrail.study.recipe import Recipe
from spectrail.study.refit import fit_member
from spectrail.study.scores.attention import NO_SIGNAL, attention
from spectrail.study.scores.signal import find_signals


def constrained(problem: Problem, least_attention: float | None) -> Problem:
    if least_attention and not find_signals(problem.channels, typical_blocks(problem)):
        raise InputError(f"The search asks for attention, but {NO_SIGNAL}.")
    return replace(problem, least_attention=least_attention)


def recipe_attention(problem: Problem, recipe: Recipe, fitted: Estimator | None) -> float:
    """What the recipe would score as the final model; 0 if it uses no sensor with a mask."""
    (pipeline, model), typical = fit_member(recipe, problem, fitted), typical_blocks(problem)
    usual = {sensor: block[problem.background_rows] for sensor, block in problem.blocks.items()}
    spectra, background = pipeline.transform(typical), pipeline.transform(usual)
    question = Question(spectra, directions_for(model.scores(spectra)), background)
    values = pipeline.spread(shap_values(model, question))
    return attention(values, find_signals(problem.channels, typical)).value or 0.0
