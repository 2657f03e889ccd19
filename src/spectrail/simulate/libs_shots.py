"""The shots at each sample: no two make quite the same plasma."""

import numpy as np

from spectrail.physics.plasma import Plasmas
from spectrail.simulate.libs_design import LibsDesign
from spectrail.spectra.arrays import Array


def draw_shots(
    design: LibsDesign, samples: Plasmas, sizes: list[int]
) -> tuple[Plasmas, Array, Array]:
    """Each shot's plasma, its sample, and its brightness beside that of a usual shot."""
    parts = np.repeat(np.arange(len(sizes)), sizes)
    owners = np.repeat(np.arange(len(parts)), [design.parts[part].shots for part in parts])
    factors = []
    for part, seed, size in zip(design.parts, design.seeds, sizes, strict=True):
        jitter, random = part.jitter, np.random.default_rng([seed, 4])
        deviations = [jitter.temperature, jitter.density, jitter.energy]
        deviations += [jitter.composition] * len(samples.elements)
        factors.append(random.lognormal(0, deviations, (size * part.shots, len(deviations))))
    (hotter, denser, brighter), richer = np.split(np.vstack(factors).T, [3])
    usual = samples.take(owners)
    fractions = usual.fractions * richer.T
    # The ratio of sums is exactly one where nothing changed.
    fractions *= (usual.fractions.sum(axis=1) / fractions.sum(axis=1))[:, None]
    shots = Plasmas(
        usual.elements, fractions, usual.temperatures * hotter, usual.densities * denser
    )
    return shots, owners, brighter
