"""What a score is: a value beside its chance level and its limit."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

#: Each score's definition, in a line.
DEFINITIONS = {
    "attention": "The share of the attribution that lies on signal.",
    "intervention": "How far predictions move when baselines or scatter are swapped between "
    "samples, in cross-validation errors.",
    "faithfulness": "How often removing the top-ranked bands hurts more than removing random ones.",
    "stability": "The correlation of the bands' importance with that of a refitted model.",
    "sanity": "How much the explanation changes when the model has learnt nothing.",
}
_WORRIES = {
    "attention": "Much of the explanation lies off the signal",
    "intervention": "Predictions follow the baseline or the scatter, and not only the signal",
    "faithfulness": "The bands that the explanation names are not those that decide",
    "stability": "The explanation changes with the seed or the training samples",
    "sanity": "A model that has learnt nothing gets the same explanation",
}


@dataclass(frozen=True)
class Score:
    """`basis` says what was measured, or with no `value`, what is lacking."""

    basis: str
    value: float | None = None
    chance: float | None = None
    limit: float | None = None
    higher_is_better: bool = True

    @property
    def passed(self) -> bool | None:
        if self.value is None or self.limit is None:
            return None
        return self.value >= self.limit if self.higher_is_better else self.value <= self.limit

    @property
    def rule(self) -> str:
        return (
            "" if self.limit is None else f"{'≥' if self.higher_is_better else '≤'}{self.limit:.2f}"
        )

    @property
    def result(self) -> str:
        return {None: "not measured", True: "pass", False: "FAIL"}[self.passed]


def withhold_scores() -> dict[str, Score]:
    """Return scores without values: a model that predicts nothing can be explained perfectly."""
    return dict.fromkeys(DEFINITIONS, Score("the model is not usable"))


def scores_as_dict(scores: Mapping[str, Score]) -> dict[str, Any]:
    """The keys `scores`, with each value or None, and `score_details`."""
    return {
        "scores": {name: own.value for name, own in scores.items()},
        "score_details": {n: {**asdict(own), "passed": own.passed} for n, own in scores.items()},
    }


def scores_in(result: Mapping[str, Any]) -> dict[str, Score]:
    """The reverse of `scores_as_dict`."""
    return {
        name: Score(**{key: value for key, value in own.items() if key != "passed"})
        for name, own in result["score_details"].items()
    }


def score_warnings(scores: Mapping[str, Score], target: str) -> list[str]:
    return [
        f"{_WORRIES[name]}: {name} is {own.value:.2f} for {target}, and should be {own.rule}."
        for name, own in scores.items()
        if own.passed is False
    ]


def score_line(result: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name} {own.value:.2f}" + f" {own.result}" * (not own.passed)
        for name, own in scores_in(result).items()
        if own.value is not None
    )


def score_table(result: Mapping[str, Any], defined: bool = False) -> list[list[str]]:
    """One result's scores, a row each, with their definitions if they are to be `defined`."""
    rows = [["Score", "Value", "Chance", "Limit", "Result", "Basis", *["Definition"] * defined]]
    for name, own in scores_in(result).items():
        numbers = ["" if number is None else f"{number:.2f}" for number in (own.value, own.chance)]
        rows.append(
            [name, *numbers, own.rule, own.result, own.basis, *[DEFINITIONS[name]] * defined]
        )
    return rows


def scores_side_by_side(runs: list[dict[str, Any]]) -> list[list[str]]:
    """A heading row, and a row for each of `Run.summaries`."""

    def cell(own: Score) -> str:
        if own.value is None:
            return own.result
        return f"{own.value:.2f} ({own.chance:.2f})" + f" {own.result}" * (not own.passed)

    return [["Scores (chance)", "Run", *DEFINITIONS]] + [
        [run["name"], run["run_id"][:8], *map(cell, scores_in(run).values())] for run in runs
    ]
