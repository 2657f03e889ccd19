"""A trained model of one target, with all that a probe may look at."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spectrail.evidence.exhibit import Exhibit, Figure, axis_figures
from spectrail.explain.explainer import Question
from spectrail.models import Estimator
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array
from spectrail.spectra.table import natural_order
from spectrail.study.assessment import plain_truth
from spectrail.study.explanation import directions_for
from spectrail.study.fitting import Outcome
from spectrail.study.parts import Member, Predictor
from spectrail.study.problem import Problem
from spectrail.study.spec import Study
from spectrail.study.verdict import figure

_MOST_ROWS = 256
#: A target with more values than this is cut into that many ranges.
_MOST_LEVELS, _RANGES = 9, 4


class NotApplicableError(Exception):
    """A probe does not suit this model or data. The message says what it needs."""


@dataclass(frozen=True)
class Probe:
    """`make` takes a case, then its settings. A `routine` probe runs unasked where it can."""

    make: Callable[..., Exhibit]
    routine: bool = False


@dataclass(frozen=True)
class Case:
    """`rows` of the problem stand for the training spectra; `blocks` and `truth` run along them."""

    study: Study
    dataset: Spectra
    outcome: Outcome

    @property
    def problem(self) -> Problem:
        return self.outcome.problem

    @property
    def predictor(self) -> Predictor:
        return self.outcome.parts.predictors[0]

    @property
    def target_title(self) -> str:
        target = self.problem.target
        return f"{target.name} ({target.unit})" if target.unit else target.name

    @cached_property
    def rows(self) -> Array:
        return self.problem.typical_rows(_MOST_ROWS)

    @cached_property
    def blocks(self) -> dict[str, Array]:
        return {sensor: block[self.rows] for sensor, block in self.problem.blocks.items()}

    @cached_property
    def ids(self) -> list[str]:
        return [self.problem.ids[owner] for owner in self.problem.owners[self.rows]]

    @cached_property
    def truth(self) -> Array:
        """The value, or the class's index."""
        return plain_truth(self.problem.row_truth[self.rows])

    @cached_property
    def scores(self) -> Array:
        return self.predictor.scores(self.blocks)

    @cached_property
    def directions(self) -> Array:
        return directions_for(self.scores)

    def shifts(self, altered: Mapping[str, Array]) -> Array:
        """How far each row's value, or its class's logit, moves for these `blocks` instead."""
        return ((self.predictor.scores(altered) - self.scores) * self.directions).sum(axis=1)

    def groups(self, column: str | None = None) -> dict[str, Array]:
        """Positions among the `rows`, by a column's value or else by class or level."""
        target = self.problem.target
        if column:
            cells = self.dataset.column(column).cells
            of_sample = dict(zip(self.dataset.samples.ids, cells, strict=True))
            names = np.array([of_sample[sample] or "not stated" for sample in self.ids])
            return {n: np.flatnonzero(names == n) for n in sorted(set(names), key=natural_order)}
        if target.classes or len(set(self.truth)) <= _MOST_LEVELS:
            members = [np.flatnonzero(self.truth == level) for level in np.unique(self.truth)]
        else:
            members = np.array_split(np.argsort(self.truth, kind="stable"), _RANGES)
        return {self._level_name(self.truth[rows]): rows for rows in members}

    def _level_name(self, values: Array) -> str:
        target = self.problem.target
        if target.classes:
            return target.classes[values[0]]
        ends = dict.fromkeys(figure(end) for end in (values.min(), values.max()))
        return f"{' to '.join(ends)} {target.unit}".strip()

    def member(self, kind: type[Estimator], needs: str) -> int:
        """The index of the heaviest member of a kind."""
        for index, member in enumerate(self.predictor.members):
            if isinstance(member.estimator, kind):
                return index
        raise NotApplicableError(f"it needs {needs}")

    def question(self, member: Member) -> Question:
        """The `rows`, at a member's input."""
        spectra, background = map(
            member.pipeline.transform, (self.blocks, self.predictor.background)
        )
        return Question(spectra, self.directions, background)

    def figures(
        self,
        title: str,
        curves: Mapping[str, Mapping[str, Array]],
        y_title: str,
        spreads: Mapping[str, Mapping[str, Array]] | None = None,
        marks: Sequence[tuple[str, float, str]] = (),
    ) -> list[Figure]:
        """`curves` and `spreads` map a name to each sensor's values on its channels in use."""
        figures = []
        for sensor in next(iter(curves.values())):
            channels = self.problem.channels[sensor]
            own, bands = (
                {name: channels.spread(by_sensor[sensor]) for name, by_sensor in each.items()}
                for each in (curves, spreads or {})
            )
            heading = f"{title}, {sensor}" if len(self.blocks) > 1 else title
            named = [(position, text) for where, position, text in marks if where == sensor]
            figures += axis_figures(heading, channels.axes, own, y_title, bands, named)
        return figures
