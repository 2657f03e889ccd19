"""Each test case as right or wrong, with correct or misleading attention, over all seeds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spectrail.errors import listing
from spectrail.evaluate.losses import sample_losses
from spectrail.evidence.case import Case, NotApplicableError
from spectrail.evidence.exhibit import Exhibit
from spectrail.evidence.trust.tables import MEASURES, percent
from spectrail.explain.gradcam import evidence
from spectrail.explain.methods import EXPLAINERS
from spectrail.models.nets import Net
from spectrail.preprocess.eem.regrid import is_optical
from spectrail.spectra.arrays import Array, mean_by
from spectrail.study.explanation import attribute, directions_for, methods_for
from spectrail.study.parts import Predictor
from spectrail.study.scores.attention import NO_SIGNAL, shares_on
from spectrail.study.scores.refits import randomised
from spectrail.study.scores.signal import find_signals, fluorescence_masks

#: A case's attention is correct if this share of its attribution lies on the signal.
_CORRECT = 0.5
#: Untrained nets differ widely, so the control is the mean of this many.
_DRAWS = 20


def attention_by_case(case: Case, methods: Sequence[str] | str = ()) -> Exhibit:
    """The first of the `methods` decides, and the rest confirm it. By default Grad-CAM or SHAP."""
    held, possible = case.outcome.held_out, methods_for(case.predictor)
    methods = [methods] if isinstance(methods, str) else list(methods)
    methods = methods or ["gradcam" if "gradcam" in possible else "shap"]
    if unsuited := [method for method in methods if method not in possible]:
        raise NotApplicableError(f"the model has {listing(possible)}, and not {listing(unsuited)}")
    if not held.ids:
        raise NotApplicableError("it needs a test set")
    masks, source = _masks(case)

    def correct(predictor: Predictor, method: str) -> Array:
        outputs = mean_by(predictor.scores(held.blocks), held.owners)
        values = attribute(predictor, held.blocks, directions_for(outputs)[held.owners], method)
        if method == "gradcam":
            values = {sensor: evidence(own, outputs.shape[1]) for sensor, own in values.items()}
        return mean_by(shares_on(masks, values), held.owners) >= _CORRECT

    seeds = [case.predictor, *case.outcome.twins]
    found = {method: np.array([correct(each, method) for each in seeds]) for method in methods}
    right, on = np.array([_right(case, each) for each in seeds]), found[methods[0]]
    outcomes = dict(zip(MEASURES, (right, right & on, right & ~on, on), strict=True))
    metrics = _over_seeds("training_loss", np.array([_training_loss(case, each) for each in seeds]))
    groups = {f"/{name}": held.truth == n for n, name in enumerate(case.problem.target.classes)}
    for suffix, cases in {**groups, "": np.ones(len(held.ids), dtype=bool)}.items():
        for measure, flags in outcomes.items() if cases.any() else ():
            metrics |= _over_seeds(measure, flags[:, cases].mean(axis=1), suffix)

    uniform = shares_on(masks, {sensor: np.ones(mask.shape) for sensor, mask in masks.items()})
    metrics["uniform"] = float((uniform >= _CORRECT).mean())
    nets = all(isinstance(member.estimator, Net) for member in case.predictor.members)
    table = [["Correct attention by", "This model", "Untrained" * nets, "A uniform map"]]
    for method, flags in found.items():
        metrics |= _over_seeds(method, flags.mean(axis=1))
        if nets:
            blind = np.array(
                [correct(_untrained(case.predictor, n), method) for n in range(_DRAWS)]
            )
            metrics |= _over_seeds(f"{method}_untrained", blind.mean(axis=1))
        cells = [percent(metrics, key) for key in (method, f"{method}_untrained", "uniform")]
        table.append([EXPLAINERS[method].title, *cells])
    caption = (
        f"A test case has correct attention if half of its attribution lies on {source}, which "
        f"covers {uniform.mean():.0%} of the channels. Of all cases, "
        f"{percent(metrics, 'correct_accuracy')} are right with correct attention, and "
        f"{percent(metrics, 'misleading_accuracy')} are right with misleading attention."
    )
    return Exhibit("Attention, case by case", caption, table=table, metrics=metrics)


def _over_seeds(name: str, values: Array, suffix: str = "") -> dict[str, float]:
    spread = {f"{name}_sd{suffix}": float(values.std(ddof=1))} if len(values) > 1 else {}
    return {name + suffix: float(values.mean()), **spread}


def _masks(case: Case) -> tuple[dict[str, Array], str]:
    """For each sensor, the signal of each test spectrum. An EEM has its own."""
    held, masks, sources = case.outcome.held_out, {}, []
    for sensor, signal in find_signals(case.problem.channels, case.blocks).items():
        channels, block, source = case.problem.channels[sensor], held.blocks[sensor], signal.source
        masks[sensor] = np.broadcast_to(signal.mask, block.shape)
        if (true := _true_masks(case, sensor)) is not None:
            masks[sensor], source = true, "the true fluorescence, less the scatter"
        elif is_optical(channels.axes):
            masks[sensor] = fluorescence_masks(channels, block[:])
        sources.append(source)
    if not masks:
        raise NotApplicableError(NO_SIGNAL)
    return masks, listing(dict.fromkeys(sources))


def _true_masks(case: Case, sensor: str) -> Array | None:
    """A simulator's, on the cells in use."""
    truth, held, channels = case.dataset.truth, case.outcome.held_out, case.problem.channels[sensor]
    row_of = {sample: row for row, sample in enumerate(truth.get("ids", ()))}
    if "signal" not in truth or len(channels.axes) != 2 or not row_of.keys() >= set(held.ids):
        return None
    masks = np.asarray(truth["signal"])[[row_of[sample] for sample in held.ids]]
    masks = masks[:, :, np.isin(truth["emission"], channels.axes[1].values)]
    masks = masks.reshape(len(masks), -1)[held.owners][:, channels.cells].astype(bool)
    return masks if channels.declared is None else masks & channels.declared


def _right(case: Case, predictor: Predictor) -> Array:
    """A number is right if its interval holds the reference."""
    held = case.outcome.held_out
    outputs = mean_by(predictor.scores(held.blocks), held.owners)
    if interval := predictor.interval:
        return np.abs(outputs[:, 0] - held.truth) <= interval.half_widths(np.bincount(held.owners))
    return np.asarray(outputs.argmax(axis=1) == held.truth)


def _training_loss(case: Case, predictor: Predictor) -> float:
    rows = case.problem.learnt_among(case.rows)
    outputs = predictor.scores({s: block[rows] for s, block in case.problem.blocks.items()})
    return float(sample_losses(outputs, case.problem.row_truth[rows]).mean())


def _untrained(predictor: Predictor, draw: int) -> Predictor:
    members = [
        replace(member, estimator=randomised(member.estimator, draw))
        for member in predictor.members
        if isinstance(member.estimator, Net)
    ]
    return replace(predictor, members=members)
