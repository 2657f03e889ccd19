"""The plasmas that a design describes, and the sample table that records them."""

import numpy as np

from spectrail.errors import InputError, count
from spectrail.physics.atomic import atomic_number
from spectrail.physics.composition import element_masses
from spectrail.physics.plasma import Plasmas
from spectrail.simulate.compositions import draw_compositions
from spectrail.simulate.libs_design import LibsDesign, LibsPart
from spectrail.simulate.settings import Between
from spectrail.spectra import Column, Table
from spectrail.spectra.arrays import Array


def draw_plasmas(
    design: LibsDesign, table: Table | None = None
) -> tuple[Plasmas, Table, list[int], list[str]]:
    """The plasmas, their sample table, how many each part has, and notes for the user."""
    randoms = [np.random.default_rng([seed, 1]) for seed in design.seeds]
    compositions, notes = draw_compositions(design, table, randoms)
    elements = tuple(sorted({e for c in compositions for e in c.elements}, key=atomic_number))
    blocks, sizes = [], []
    for part, materials, random in zip(design.parts, compositions, randoms, strict=True):
        material, temperatures = _temperatures(part, len(materials.names), random)
        size, groups = len(material), len(part.classes) or 1
        fractions = np.zeros((size, len(elements)))
        fractions[:, list(map(elements.index, materials.elements))] = materials.fractions[material]
        classes = np.array(materials.classes or [""] * len(materials.names))[material]
        blocks.append(
            {
                "id": [f"{part.label}-{n:0{len(str(size))}}" for n in range(1, size + 1)],
                "fractions": fractions,
                "temperature": temperatures,
                "density": _densities(part, size, random),
                "composition": np.array(materials.names)[material],
                "part": [part.label] * size,
                "class": classes,
                "split": np.concatenate(
                    [_splits(part, size // groups, random) for _ in range(groups)]
                ),
            }
        )
        sizes.append(size)
    drawn = {key: np.concatenate([block[key] for block in blocks]) for key in blocks[0]}
    plasmas = Plasmas(elements, drawn["fractions"], drawn["temperature"], drawn["density"])
    weights = plasmas.fractions * element_masses(elements)
    per_cent = (100 * weights / weights.sum(axis=1, keepdims=True)).round(10)
    columns = {
        "temperature": Column.of(plasmas.temperatures.tolist(), "K"),
        "electron_density": Column.of(plasmas.densities.tolist(), "cm-3"),
        **{
            key: Column.of(drawn[key].tolist()) for key in ("class", "composition", "part", "split")
        },
        **{e: Column.of(per_cent[:, i].tolist(), "wt%") for i, e in enumerate(elements)},
    }
    stated = {name: column for name, column in columns.items() if any(column.cells)}
    return plasmas, Table(tuple(drawn["id"].tolist()), stated), sizes, notes


def _temperatures(part: LibsPart, number: int, random: np.random.Generator) -> tuple[Array, Array]:
    """Each plasma's composition, as an index, and its temperature."""
    if isinstance(part.temperature, Between):
        drawn = random.uniform(part.temperature.low, part.temperature.high, number)
        return np.arange(number), drawn.round(1)
    grid = np.array(part.temperature, dtype=float, ndmin=1)
    return np.repeat(np.arange(number), len(grid)), np.tile(grid, number)


def _densities(part: LibsPart, size: int, random: np.random.Generator) -> Array:
    if isinstance(part.density, Between):
        return np.exp(random.uniform(np.log(part.density.low), np.log(part.density.high), size))
    return random.choice(np.array(part.density, dtype=float, ndmin=1), size)


def _splits(part: LibsPart, size: int, random: np.random.Generator) -> Array:
    held = [split for split, number in sorted(part.hold_out.items()) for _ in range(number)]
    if len(held) >= size:
        raise InputError(
            f'Part "{part.label}" has {count(size, "plasma")}{" a class" * bool(part.classes)}, '
            f"too few to hold out {len(held)}."
        )
    return random.permutation(held + [part.split] * (size - len(held)))
