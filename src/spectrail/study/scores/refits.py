"""Stability and sanity: the explanation beside those of the same model, fitted otherwise."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from spectrail.errors import count
from spectrail.explain.explainer import Question
from spectrail.explain.methods import EXPLAINERS
from spectrail.models.nets import Net
from spectrail.spectra.arrays import Array, spread_out
from spectrail.spectra.rows import Block, as_array, for_models, pick
from spectrail.study.explanation import attribute_member, explained_members
from spectrail.study.parts import Member, Predictor
from spectrail.study.pipeline import Pipeline
from spectrail.study.recipe import CONTEXT, build, model_context
from spectrail.study.scores.explained import Explained
from spectrail.study.scores.score import Score

if TYPE_CHECKING:  # A loaded model needs nothing of studies, which are slow to import.
    from spectrail.study.problem import Problem

_LEAST_STABILITY, _LEAST_SANITY = 0.5, 0.2
#: The spectra that are explained, and those that they are compared with.
_EXPLAINED, _BACKGROUND = 12, 4
#: The most rows that a refit learns from, unless it is a net's, and the most with shuffled labels.
_LEARNT, _SHUFFLED = 500, 100
_FOLDS, _REFITS, _MOST_TWINS = 5, 2, 5
NO_DATA = "it needs the training data"


class Refits:
    """Only the estimators are fitted again. Their steps stay as learnt, which keeps this cheap."""

    def __init__(self, explained: Explained, problem: Problem | None) -> None:
        self.explained, self.problem = explained, problem
        self.members = explained_members(explained.predictor, explained.method)
        self.nets = [isinstance(member.estimator, Net) for member in self.members]
        self._few = spread_out(len(explained.outputs), _EXPLAINED)
        self._blocks, self._questions = explained.blocks.items(), dict[int, Question]()

    def stability(self, twins: Sequence[Predictor] = (), retrain_nets: bool = True) -> Score:
        """Across `twins`, the recipe under other seeds, if a seed matters; else across folds."""
        if twins and all(self.nets):
            others = [twin.members for twin in twins[:_MOST_TWINS]]
            basis = count(len(others), "other seed")
        elif self.problem is None:
            return Score(NO_DATA)
        elif any(self.nets) and not retrain_nets:
            return Score("a net is not trained again unasked: set seeds to 2 or more")
        else:
            units = np.unique(self.problem.units[self.problem.owners], return_inverse=True)[1]
            folds = (np.random.default_rng(0).permutation(units.max() + 1) % _FOLDS)[units]
            truth, others = self.problem.row_truth, []
            for fold in range(1 if any(self.nets) else _REFITS):
                others.append([])
                for member, (rows, inputs) in zip(self.members, self._inputs, strict=True):
                    kept = folds[rows] != fold
                    others[-1].append(self._refit(member, pick(inputs, kept), truth[rows[kept]]))
            basis = f"{count(len(others), 'refit')} without a fifth of the samples"
        own, *rest = (
            _standard(self.explained.by_band(values).mean(axis=0))
            for values in (self._own, *map(self._explain, others))
        )
        return Score(basis, float(np.mean([own @ other for other in rest])), 0.0, _LEAST_STABILITY)

    def sanity(self) -> Score:
        """Nets get random weights, and other models are refitted on shuffled labels."""
        if self.problem is None and not all(self.nets):
            return Score(NO_DATA)
        ignorant = [self._ignorant(index) for index in range(len(self.members))]
        own, other = (
            np.hstack(list(values.values())).ravel()
            for values in (self._own, self._explain(ignorant))
        )
        if not EXPLAINERS[self.explained.method].additive:  # Its size means nothing.
            own, other = _standard(own), _standard(other)
        change = ((own - other) ** 2).sum() / ((own**2).sum() + (other**2).sum() or 1.0)
        ways = ("random weights" if net else "shuffled labels" for net in self.nets)
        return Score(" and ".join(dict.fromkeys(ways)), min(float(change), 1.0), 0.0, _LEAST_SANITY)

    def _ignorant(self, index: int) -> Member:
        member = self.members[index]
        if isinstance(member.estimator, Net):
            return replace(member, estimator=randomised(member.estimator))
        assert self.problem is not None
        rows, inputs = self._inputs[index]
        truth = self.problem.row_truth[rows]
        few = np.lexsort(truth.T)[spread_out(len(rows), _SHUFFLED)]
        return self._refit(member, inputs[few], _shuffled(truth[few]))

    @cached_property
    def _inputs(self) -> list[tuple[Array, Block]]:
        """For each member, the rows that it is refitted on, and what its steps make of them."""
        problem, inputs = self.problem, []
        assert problem is not None
        for member, net in zip(self.members, self.nets, strict=True):
            rows = problem.typical_rows(len(problem.owners) if net else _LEARNT)
            blocks = {sensor: for_models(pick(b, rows)) for sensor, b in problem.blocks.items()}
            inputs.append((rows, member.pipeline.inputs(blocks)))
        return inputs

    def _refit(self, member: Member, inputs: Block, truth: Array) -> Member:
        # A stored model keeps no axis or plane.
        context = model_context(member.pipeline.steps, self.explained.channels)
        settings = {k: v for k, v in member.estimator.get_params().items() if k not in CONTEXT}
        if isinstance(member.estimator, Net):
            settings["random_state"] += 1
        estimator = build(type(member.estimator), member.family, settings, **context)
        estimator.learn(as_array(inputs), truth)
        return replace(member, estimator=estimator)

    @cached_property
    def _own(self) -> dict[str, Array]:
        return self._explain(self.members)

    def _explain(self, members: list[Member]) -> dict[str, Array]:
        totals = {sensor: np.zeros(block[self._few].shape) for sensor, block in self._blocks}
        for member in members:
            question = self._question(member.pipeline)
            for sensor, piece in attribute_member(member, question, self.explained.method).items():
                totals[sensor] += piece
        return totals

    def _question(self, pipeline: Pipeline) -> Question:
        if id(pipeline) not in self._questions:
            background = self.explained.predictor.background.items()
            self._questions[id(pipeline)] = Question(
                pipeline.transform({sensor: block[self._few] for sensor, block in self._blocks}),
                self.explained.directions[self._few],
                pipeline.transform({s: b[spread_out(len(b), _BACKGROUND)] for s, b in background}),
            )
        return self._questions[id(pipeline)]


def _standard(values: Array) -> Array:
    """Centred and of length one, so that a product is a correlation."""
    return (values - values.mean()) / (np.linalg.norm(values - values.mean()) or 1.0)


def _shuffled(truth: Array) -> Array:
    """Of a few shuffles, the least like the truth: with few samples, one may resemble it."""
    random, centred = np.random.default_rng(0), truth - truth.mean(axis=0)
    orders = [random.permutation(len(truth)) for _ in range(8)]
    return truth[min(orders, key=lambda order: abs((centred * centred[order]).sum()))]


def randomised(net: Net, draw: int = 0) -> Net:
    """The net as it might be before any training, with the same scaling of its inputs."""
    from spectrail.models.torch_setup import seeded

    twin = type(net)(**net.get_params())
    twin.__dict__.update({name: value for name, value in vars(net).items() if name.endswith("_")})
    with seeded(net.random_state + 1000 + draw):
        state = twin.layers(len(net.centre_), len(net.level_)).state_dict()
    twin.weights_ = {name: value.numpy() for name, value in state.items()}
    return twin
