"""A model's explanation on the physical axis: each member at its input, and then added up."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from spectrail.display import Shown
from spectrail.errors import InputError, listing, suggest
from spectrail.explain.explainer import Question
from spectrail.explain.features import Feature, sensor_features
from spectrail.explain.methods import EXPLAINERS
from spectrail.spectra import Axis
from spectrail.spectra.arrays import Array, mean_by, spread_out
from spectrail.spectra.axis import UNKNOWN_UNIT_NOTE
from spectrail.spectra.rows import Block
from spectrail.study.parts import Member, Parts, Predictor
from spectrail.study.scores.explained import Explained
from spectrail.study.scores.score import Score, scores_as_dict

if TYPE_CHECKING:  # A loaded model needs nothing of studies, which are slow to import.
    from spectrail.study.problem import Problem

_MOST_FEATURES = 10
#: Rows explained at a time, which bounds the memory that a large batch takes.
_CHUNK = 256
#: The rows that stand for a training set, or for a batch whose explanation is scored.
TYPICAL_ROWS = 96


@dataclass(frozen=True, repr=False)
class Explanation(Shown):
    """`values` holds, for each sensor, (samples, channels); a matrix's channels are unfolded.

    `outputs` is what was explained: each sample's value, or its predicted class's logit above
    the mean logit. SHAP values sum to the output less a base that all samples of a class share.
    `explained` holds the single spectra that its `scores` are measured on.
    """

    method: str
    target: str
    subject: str
    ids: list[str]
    predicted: list[float] | list[str]
    outputs: Array
    axes: dict[str, tuple[Axis, ...]]
    values: dict[str, Array]
    features: list[Feature]
    notes: list[str]
    explained: Explained
    scores: dict[str, Score] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Explanation of {self.target} by {self.method}: {len(self.ids)} samples>"

    @property
    def importance(self) -> dict[str, Array]:
        """For each sensor, every channel's mean magnitude."""
        return {sensor: np.abs(values).mean(axis=0) for sensor, values in self.values.items()}

    def as_dict(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "target": self.target,
            "subject": self.subject,
            "samples": len(self.ids),
            "features": [asdict(feature) for feature in self.features],
            **scores_as_dict(self.scores),
            "notes": self.notes,
        }

    def with_values(self) -> dict[str, Any]:
        """The features, and each sample's attribution of every channel."""
        values = {sensor: own.astype(np.float32).tolist() for sensor, own in self.values.items()}
        summary = {k: v for k, v in self.as_dict().items() if not k.startswith("score")}
        return {**summary, "ids": self.ids, "values": values}

    def rows(self) -> list[list[Any]]:
        """A table with a heading row: one channel a row, one sample a column."""
        rows: list[list[Any]] = [["sensor", "position", "unit", "importance", *self.ids]]
        for sensor, importance in self.importance.items():
            axes = self.axes[sensor]
            grid = np.stack(np.meshgrid(*(a.values for a in axes), indexing="ij"), -1)
            places = grid.reshape(-1, len(axes)).tolist()
            table = np.vstack([importance, self.values[sensor]]).T.tolist()
            for place, numbers in zip(places, table, strict=True):
                position = place[0] if len(place) == 1 else "/".join(f"{p:g}" for p in place)
                rows.append([sensor, position, axes[0].unit, *numbers])
        return rows


def methods_for(predictor: Predictor) -> list[str]:
    return [
        name
        for name, explainer in EXPLAINERS.items()
        if any(explainer.applies(member.estimator) for member in predictor.members)
    ]


def directions_for(scores: Array) -> Array:
    """What to explain of each row: its number, or its predicted class against the mean of all."""
    outputs = scores.shape[1]
    return np.eye(outputs)[scores.argmax(axis=1)] - (1 / outputs if outputs > 1 else 0)


def explained_members(predictor: Predictor, method: str) -> list[Member]:
    explainer = EXPLAINERS[method]
    members = [member for member in predictor.members if explainer.applies(member.estimator)]
    # Other attributions are in the units of one member's input, so only the heaviest is shown.
    return members if explainer.additive else members[:1]


def attribute_member(member: Member, question: Question, method: str) -> dict[str, Array]:
    """One member's part of the attributions, on the channels of the sensors that it uses."""
    explainer = EXPLAINERS[method]
    factor = member.weight * member.scale if explainer.additive else 1
    return member.pipeline.spread(factor * explainer.attribute(member.estimator, question))


def attribute(
    predictor: Predictor, blocks: Mapping[str, Block], directions: Array, method: str
) -> dict[str, Array]:
    """For each sensor, each row's attributions on the channels in use."""
    totals = {sensor: np.zeros(block.shape) for sensor, block in blocks.items()}
    for member in explained_members(predictor, method):
        background = member.pipeline.transform(predictor.background)
        for start in range(0, len(directions), _CHUNK):
            rows = slice(start, start + _CHUNK)
            inputs = member.pipeline.transform({s: block[rows] for s, block in blocks.items()})
            question = Question(inputs, directions[rows], background)
            for sensor, piece in attribute_member(member, question, method).items():
                totals[sensor][rows] += piece
    return totals


def explain_rows(
    parts: Parts,
    predictor: Predictor,
    blocks: dict[str, Array],
    owners: Array,
    ids: list[str],
    method: str,
) -> Explanation:
    """`owners` gives each row's index into `ids`."""
    if method not in EXPLAINERS:
        raise InputError(f'There is no method "{method}". {suggest(method, EXPLAINERS)}')
    if method not in (possible := methods_for(predictor)):
        families = listing(dict.fromkeys(member.family for member in predictor.members))
        raise InputError(f"{method} does not apply to {families}. Use: {listing(possible)}.")
    target, members = predictor.target, explained_members(predictor, method)
    outputs, few = predictor.scores(blocks), spread_out(len(owners), TYPICAL_ROWS)
    scores = mean_by(outputs, owners)
    best, directions, sensors = scores.argmax(axis=1), directions_for(scores), sorted(blocks)
    totals = attribute(predictor, blocks, directions[owners], method)
    values = {s: parts.inputs[s].channels.spread(mean_by(totals[s], owners)) for s in sensors}
    whole = len(members) == len(predictor.members)
    return Explanation(
        method,
        target.name,
        "the whole model" if whole else predictor.describe(members[0]),
        ids,
        [target.classes[i] for i in best] if target.classes else scores[:, 0].tolist(),
        (scores * directions).sum(axis=1),
        {sensor: parts.inputs[sensor].channels.axes for sensor in sensors},
        values,
        _features(parts, values),
        _list_unit_notes(parts, sensors),
        Explained(
            predictor,
            {sensor: parts.inputs[sensor].channels for sensor in sensors},
            {sensor: blocks[sensor][few] for sensor in sensors},
            outputs[few],
            directions[owners[few]],
            {sensor: totals[sensor][few] for sensor in sensors},
            method,
        ),
    )


def typical_blocks(problem: Problem) -> dict[str, Array]:
    """Training spectra from across the range."""
    rows = problem.typical_rows(TYPICAL_ROWS)
    return {sensor: block[rows] for sensor, block in problem.blocks.items()}


def explain_training(
    parts: Parts, predictor: Predictor, problem: Problem, method: str = "shap"
) -> Explanation:
    rows = problem.typical_rows(TYPICAL_ROWS)
    samples, owners = np.unique(problem.owners[rows], return_inverse=True)
    ids = [problem.ids[sample] for sample in samples]
    return explain_rows(parts, predictor, typical_blocks(problem), owners, ids, method)


def _list_unit_notes(parts: Parts, sensors: list[str]) -> list[str]:
    axes = {sensor: parts.inputs[sensor].channels.axes[-1] for sensor in sensors}
    return [
        f"{sensor}: {UNKNOWN_UNIT_NOTE} when you train."
        for sensor, axis in axes.items()
        if not axis.has_known_unit and axis.unit != "index"
    ]


def _features(parts: Parts, values: dict[str, Array]) -> list[Feature]:
    importance = {sensor: np.abs(own).mean(axis=0) for sensor, own in values.items()}
    total = sum(own.sum() for own in importance.values()) or 1.0
    features = []
    for sensor, own in importance.items():
        channels, typical = parts.inputs[sensor].channels, parts.inputs[sensor].domain.mean
        features += sensor_features(
            sensor, own / total, channels.axes, channels.kind, typical, _MOST_FEATURES
        )
    # Channels of different sensors differ in width, so across sensors a band's share decides.
    features.sort(key=lambda feature: -(feature.strength if len(values) == 1 else feature.share))
    return features[:_MOST_FEATURES]
