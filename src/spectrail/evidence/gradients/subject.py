"""The net that a probe examines: a model's heaviest, and the same under other seeds."""

from dataclasses import dataclass
from typing import Self, cast

from spectrail.evidence.case import Case
from spectrail.explain.explainer import Question
from spectrail.models.nets import Net
from spectrail.spectra.arrays import Array
from spectrail.study.parts import Member


@dataclass(frozen=True)
class Subject:
    """`question` holds the case's rows at the net's input, which is after preprocessing."""

    member: Member
    net: Net
    twins: list[Net]
    question: Question

    @classmethod
    def of(cls, case: Case) -> Self:
        index = case.member(Net, "a net among the model's members")
        member, *twins = (each.members[index] for each in (case.predictor, *case.outcome.twins))
        net, *nets = (cast(Net, each.estimator) for each in (member, *twins))
        return cls(member, net, nets, case.question(member))

    def on_channels(self, values: Array) -> dict[str, Array]:
        """One row of values at the net's input, for each sensor's channels."""
        return {s: own[0] for s, own in self.member.pipeline.spread(values[None]).items()}
