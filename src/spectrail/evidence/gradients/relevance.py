"""Relevance spectra by group and by seed, and what noise does on relevant channels."""

from itertools import combinations

import numpy as np

from spectrail.evidence.case import Case
from spectrail.evidence.exhibit import Exhibit
from spectrail.evidence.gradients.subject import Subject
from spectrail.explain.relevance import relevance
from spectrail.spectra.arrays import Array
from spectrail.study.verdict import feature_label

_TITLE = "Squared gradient"
#: More groups than this are shown as their mean and spread.
_MOST_CURVES = 9
#: Relevant channels reach this share of the top relevance; noise spans this share of the maximum.
_RELEVANT, _NOISE_WIDTH = 0.01, 0.01


def relevance_spectra(case: Case, by: str | None = None) -> Exhibit:
    """`by` names a column, such as the composition, to group by besides the target."""
    subject = Subject.of(case)
    values = relevance(subject.net, subject.question)
    features = next(e for e in case.outcome.explanations if e.method == "relevance").features
    marks = [
        (f.sensor, f.position, feature_label(vars(f)))
        for f in features
        if isinstance(f.position, float)
    ]
    seeds = [values.mean(axis=0)] + [
        relevance(twin, subject.question).mean(axis=0) for twin in subject.twins
    ]
    groupings = {
        name: {group: values[rows].mean(axis=0) for group, rows in case.groups(column).items()}
        for name, column in {case.problem.target.name: None, **({by: by} if by else {})}.items()
    }
    groupings |= {"seed": {f"Seed {n}": own for n, own in enumerate(seeds, 1)}} if seeds[1:] else {}
    figures = []
    for name, curves in groupings.items():
        stack, spreads = np.array(list(curves.values())), None
        if len(curves) > _MOST_CURVES or name == "seed":
            label = f"Mean ± deviation of {len(curves)}"
            curves = {label: stack.mean(axis=0)}
            spreads = {label: subject.on_channels(stack.std(axis=0))}
        drawn = {group: subject.on_channels(own) for group, own in curves.items()}
        title = f"By {name}" + f": mean ± deviation of {len(stack)}" * bool(spreads)
        figures += case.figures(title, drawn, _TITLE, spreads, marks)
    metrics = _on_signal(case, subject.on_channels(seeds[0]))
    pairs = [np.corrcoef(one, other)[0, 1] for one, other in combinations(seeds, 2)]
    metrics |= {"seed_agreement": float(min(pairs))} if pairs else {}
    titles = {
        "on_signal": "Relevance on channels whose clean signal exceeds three times the noise",
        "signal_share": "Those channels' share of the axis",
        "seed_agreement": "Least correlation between two seeds' relevance spectra",
    }
    table = [("", "Value"), *((titles[key], value) for key, value in metrics.items())]
    caption = "Where a small change of the net's input moves its output most."
    return Exhibit("Relevance spectra", caption, figures, table if metrics else (), metrics)


def _on_signal(case: Case, by_sensor: dict[str, Array]) -> dict[str, float]:
    """Only a simulator knows the clean signal."""
    truth = case.dataset.truth
    if "clean_mean" not in truth or len(case.dataset.sensors) > 1 or len(case.dataset.axes) > 1:
        return {}
    ((sensor, values),) = by_sensor.items()
    used = np.isin(case.dataset.axes[0].values, case.problem.channels[sensor].axes[0].values)
    signal = (truth["clean_mean"] > 3 * truth["noise"])[used]
    return {"on_signal": values[signal].sum() / values.sum(), "signal_share": signal.mean()}


def sensitivity(case: Case) -> Exhibit:
    subject, random = Subject.of(case), np.random.default_rng(case.problem.seed)
    by_sensor = subject.on_channels(relevance(subject.net, subject.question).mean(axis=0))
    top = max(own.max() for own in by_sensor.values())
    total = sum(map(len, by_sensor.values()))
    table: list[list[str | float]] = [["Noise on", "Share of the channels", "RMS shift"]]
    metrics: dict[str, float] = {}
    for name, wanted in (("relevant", True), ("other", False)):
        blocks, channels = dict(case.blocks), 0
        for sensor, own in by_sensor.items():
            chosen, block = (own >= _RELEVANT * top) == wanted, blocks[sensor]
            noise = (
                _NOISE_WIDTH
                * block.max(axis=1, keepdims=True)
                * random.uniform(-0.5, 0.5, block.shape)
            )
            blocks[sensor], channels = block + noise * chosen, channels + int(chosen.sum())
        shift = float(np.sqrt((case.shifts(blocks) ** 2).mean()))
        table.append([f"The {name} channels", f"{channels / total:.1%}", shift])
        metrics |= {f"{name}_shift": shift, f"{name}_share": channels / total}
    caption = (
        "How far predictions move when uniform noise, 1% of each spectrum's maximum wide, is added "
        "to the channels above 1% of the top relevance, or to all others."
    )
    return Exhibit("Sensitivity", caption, table=table, metrics=metrics)
