"""What a model name asks of its versions. Its defaults are part of the ledger's format."""

from collections.abc import Iterator
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat

ScoreName = Literal["attention", "intervention", "faithfulness", "stability", "sanity"]
GateName = Literal[
    "dataset",
    "measured",
    "leakage",
    "baseline",
    "limits",
    "groups",
    "coverage",
    "champion",
    "history",
    "test-uses",
    ScoreName,
]
Share = Annotated[float, Field(ge=0, le=1)]
GATES: tuple[str, ...] = get_args(GateName)
#: These vary too much between sound models on small sets to block one unasked.
_ADVISORY = ("test-uses", "stability")


class Policy(BaseModel):
    """A limit is one number, or one for each target by name."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    approvals: int = Field(default=1, ge=1)
    self_approval: bool = False
    gates: dict[GateName, Literal["required", "advisory"]] = {}
    most_rmse: PositiveFloat | dict[str, PositiveFloat] | None = None
    least_accuracy: Share | dict[str, Share] | None = None
    #: The column within each of whose values the limits must hold too.
    group: str | None = None
    #: How much worse than the champion: as a share of its RMSE, and in accuracy.
    rmse_margin: float = Field(default=0.25, ge=0)
    accuracy_margin: Share = 0.05
    least_samples: int = Field(default=8, ge=3)
    most_test_uses: int = Field(default=10, ge=1)
    scores: dict[ScoreName, Annotated[float, Field(ge=0)]] = {}
    #: Where signal lies, in place of what the author's study declares.
    bands: list[tuple[float, float]] | dict[str, list[tuple[float, float]]] | None = None

    def requires(self, gate: str) -> bool:
        stated = {str(name): kind for name, kind in self.gates.items()}
        return stated.get(gate, "advisory" if gate in _ADVISORY else "required") == "required"

    def limit(self, target: str, classes: bool) -> float | None:
        limits = self.least_accuracy if classes else self.most_rmse
        return limits.get(target) if isinstance(limits, dict) else limits

    def loosened_by(self, new: Policy) -> list[str]:
        """The keys by which `new` may pass a model that this one stops."""
        looser = {
            **{key: getattr(new, key) < getattr(self, key) for key in _STRICTER_WHEN_HIGH},
            **{key: getattr(new, key) > getattr(self, key) for key in _STRICTER_WHEN_LOW},
            **{f"gates.{gate}": self.requires(gate) > new.requires(gate) for gate in GATES},
            "most_rmse": any(b is None or b > a for a, b in self._limits(new, False)),
            "least_accuracy": any(b is None or b < a for a, b in self._limits(new, True)),
            "group": self.group not in (None, new.group),
            # Which way these cut depends on the model, so any change counts.
            "scores": self.scores != new.scores,
            "bands": self.bands != new.bands,
        }
        return [key for key, is_looser in looser.items() if is_looser]

    def _limits(self, new: Policy, classes: bool) -> Iterator[tuple[float, float | None]]:
        own = self.least_accuracy if classes else self.most_rmse
        for target in own if isinstance(own, dict) else [""]:
            if (limit := self.limit(target, classes)) is not None:
                yield limit, new.limit(target, classes)


_STRICTER_WHEN_HIGH = ("approvals", "least_samples")
_STRICTER_WHEN_LOW = ("self_approval", "rmse_margin", "accuracy_margin", "most_test_uses")
