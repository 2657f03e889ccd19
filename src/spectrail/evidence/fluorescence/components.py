"""A PARAFAC model, drawn: its components, and the case for their number."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from spectrail.evidence.case import Case, NotApplicableError
from spectrail.evidence.exhibit import Exhibit, Figure, Image, Series
from spectrail.physics.fluorescence import region_name
from spectrail.preprocess.eem import ParafacScores
from spectrail.preprocess.eem.regrid import is_optical
from spectrail.preprocess.eem.validation import LEAST_FOR_HALVES, SAME_SPECTRUM, Validation
from spectrail.spectra.arrays import Array

EX_TITLE, EM_TITLE = "Excitation (nm)", "Emission (nm)"


def describe_components(
    ex: Array, em: Array, loadings: tuple[Array, Array]
) -> list[dict[str, Any]]:
    tops = zip(ex[loadings[0].argmax(axis=0)], em[loadings[1].argmax(axis=0)], strict=True)
    return [
        {
            "name": f"C{n}",
            "excitation": float(x),
            "emission": float(m),
            "assignment": region_name(x, m),
        }
        for n, (x, m) in enumerate(tops, start=1)
    ]


def components_exhibit(
    ex: Array, em: Array, loadings: tuple[Array, Array], extra: Sequence[tuple[str, Array]] = ()
) -> Exhibit:
    """`extra` holds more columns for the table: a heading, and a number for each component."""
    described = describe_components(ex, em, loadings)
    names = [each["name"] for each in described]
    figures = [
        Figure(
            f"{mode} loadings",
            title,
            "Loading",
            [*map(Series, names, [x] * len(names), own.T, strict=True)],
        )
        for mode, title, x, own in zip(
            ("Excitation", "Emission"), (EX_TITLE, EM_TITLE), (ex, em), loadings, strict=True
        )
    ]
    figures += [
        Figure(name, EM_TITLE, EX_TITLE, image=Image(em, ex, np.outer(b, c)), shade="Loading")
        for name, b, c in zip(names, loadings[0].T, loadings[1].T, strict=True)
    ]
    table: list[list[Any]] = [
        ["Component", EX_TITLE, EM_TITLE, "Usually", *(heading for heading, _ in extra)]
    ]
    table += [
        [*each.values(), *(float(numbers[row]) for _, numbers in extra)]
        for row, each in enumerate(described)
    ]
    caption = "Non-negative PARAFAC. A name is a hint from the maximum's place, and no more."
    return Exhibit("Fluorophores", caption, figures, table)


def validation_table(tried: Sequence[Validation]) -> list[list[Any]]:
    rows = [
        [n, f"{explained:.3%}", round(core), halves and round(halves, 3), objection or "supported"]
        for n, explained, core, halves, objection, _ in (asdict(each).values() for each in tried)
    ]
    return [["Components", "Explained", "Core consistency", "Split-half", "Verdict"], *rows]


def validation_exhibit(tried: Sequence[Validation]) -> Exhibit:
    caption = (
        "A count is supported if independent halves of the samples give the same spectra, with a "
        f"congruence of {SAME_SPECTRUM} or more. With fewer than {LEAST_FOR_HALVES} samples the "
        "core consistency decides; it is often low for sound models of overlapping components."
    )
    return Exhibit("How many components", caption, table=validation_table(tried))


def model_fluorophores(case: Case) -> Exhibit:
    """The components of the heaviest member that predicts from PARAFAC scores."""
    for member in case.predictor.members:
        for sensor, steps in member.pipeline.steps.items():
            block = case.blocks[sensor]
            for step in steps:
                block = step.apply(block)
                if isinstance(step, ParafacScores):
                    return _beside_the_target(case, step, block)
    raise NotApplicableError("it needs a model with a parafac step")


def data_fluorophores(case: Case, components: int | str = "auto") -> Exhibit:
    """The components of the training EEMs, whatever the model."""
    for sensor, channels in case.problem.channels.items():
        if is_optical(channels.axes):
            step = ParafacScores(components, **channels.context)
            return _beside_the_target(case, step, step.fit_transform(case.blocks[sensor]))
    raise NotApplicableError("it needs EEMs with both axes in nm")


def _beside_the_target(case: Case, step: ParafacScores, scores: Array) -> Exhibit:
    extra = [
        (f"Mean score, {name}", scores[rows].mean(axis=0)) for name, rows in case.groups().items()
    ]
    if not case.problem.target.classes:
        centred, truth = scores - scores.mean(axis=0), case.truth - case.truth.mean()
        lengths = np.linalg.norm(centred, axis=0) * np.linalg.norm(truth)
        extra = [(f"Correlation with {case.target_title}", truth @ centred / lengths.clip(1e-300))]
    loadings = step.excitation_, step.emission_
    return components_exhibit(step.excitation_nm_, step.emission_nm_, loadings, extra)
