"""A piece of evidence, described once: a page draws it zoomable, and MLflow gets a picture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np

from spectrail.spectra import Axis
from spectrail.spectra.arrays import Array


@dataclass(frozen=True)
class Series:
    """A line, which NaN lifts, or points. `spread` draws a band of ± that much around a line.

    `shade` colours points by a number, and `labels` name them under the pointer.
    """

    name: str
    x: Array
    y: Array
    style: Literal["line", "guide", "points"] = "line"
    spread: Array | None = None
    shade: Array | None = None
    labels: Sequence[str] = ()


@dataclass(frozen=True)
class Image:
    """`values` is (y, x). A `signed` image is white at zero."""

    x: Array
    y: Array
    values: Array
    signed: bool = False


@dataclass(frozen=True)
class Figure:
    """`series` over an optional `image`. `marks` are texts at (x, y); `shade` titles a colour.

    Without titles for its axes it is a diagram, which shows neither axes nor a colour scale.
    """

    title: str
    x_title: str
    y_title: str
    series: Sequence[Series] = ()
    image: Image | None = None
    marks: Sequence[tuple[float, float, str]] = ()
    shade: str = ""
    wide: bool = False

    @property
    def is_diagram(self) -> bool:
        return not (self.x_title or self.y_title)

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> Self:
        series = [Series(**each) for each in state["series"]]
        image = state["image"] and Image(**state["image"])
        return cls(**{**state, "series": series, "image": image})


@dataclass(frozen=True)
class Exhibit:
    """`table` has a heading row. `metrics` go to MLflow, where None means not measured."""

    title: str
    caption: str
    figures: Sequence[Figure] = ()
    table: Sequence[Sequence[Any]] = ()
    metrics: Mapping[str, float | None] = field(default_factory=dict)
    warnings: Sequence[str] = ()


def diagonal(values: Array) -> Series:
    ends = np.array([values.min(), values.max()])
    return Series("", ends, ends, "guide")


def axis_figures(
    title: str,
    axes: Sequence[Axis],
    curves: Mapping[str, Array],
    y_title: str,
    spreads: Mapping[str, Array] | None = None,
    marks: Sequence[tuple[float, str]] = (),
) -> list[Figure]:
    """Values for each unfolded channel: curves in one figure, or for a matrix an image each."""
    if len(axes) == 2:
        (ex, em), figures = axes, []
        for name, values in curves.items():
            matrix = values.reshape(len(ex), len(em))
            image = Image(em.values, ex.values, matrix, signed=bool((matrix < 0).any()))
            heading = title if len(curves) == 1 else f"{title}: {name}"
            figures.append(Figure(heading, em.title, ex.title, image=image, shade=y_title))
        return figures
    x, breaks = axes[0].values, [part.start for part in axes[0].segments()[1:]]

    def lifted(values: Array) -> Array:
        return np.insert(values.astype(float), breaks, np.nan)

    series = [
        Series(name, lifted(x), lifted(y), spread=lifted(spreads[name]) if spreads else None)
        for name, y in curves.items()
    ]
    placed: list[tuple[float, float, str]] = []
    for position, text in marks:
        if all(abs(position - other) > 0.11 * np.ptp(x) for other, _, _ in placed):
            near = np.abs(x - position) <= 0.03 * np.ptp(x)
            height = max(float(y[near].max(initial=y.min())) for y in curves.values())
            placed.append((position, height, text))
    return [Figure(title, axes[0].title, y_title, series, marks=placed, wide=True)]


def split_arrays(tree: Any, arrays: dict[str, Array], name: str) -> Any:
    """The tree as JSON, with each array moved into `arrays` under its path."""
    if isinstance(tree, np.ndarray):
        arrays[name] = tree
        return {"array": name}
    if isinstance(tree, Mapping):
        return {key: split_arrays(item, arrays, f"{name}.{key}") for key, item in tree.items()}
    if isinstance(tree, list | tuple):
        return [split_arrays(item, arrays, f"{name}.{i}") for i, item in enumerate(tree)]
    tree = tree.item() if isinstance(tree, np.generic) else tree
    return None if isinstance(tree, float) and not np.isfinite(tree) else tree


def join_arrays(tree: Any, arrays: Mapping[str, Array]) -> Any:
    if isinstance(tree, list):
        return [join_arrays(item, arrays) for item in tree]
    if not isinstance(tree, dict):
        return tree
    if tree.keys() == {"array"}:
        return arrays[tree["array"]]
    return {key: join_arrays(item, arrays) for key, item in tree.items()}
