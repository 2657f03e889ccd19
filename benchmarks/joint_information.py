"""All 14,190 triples of 45 lines over 1,600 spectra, against scipy's gaussian_kde for each."""

from collections.abc import Iterator

import numpy as np
from harness import Row, timed
from scipy.stats import gaussian_kde

from spectrail.selection.information import Information

CLASSES, SHOTS, LINES = 16, 100, 45
#: scipy's time is the same for every triple, so some stand for all.
TIMED_TRIPLES = 40


def by_scipy(values: np.ndarray, labels: np.ndarray) -> float:
    densities = np.array([gaussian_kde(values[labels == c].T)(values.T) for c in range(CLASSES)])
    own = densities[labels, np.arange(len(labels))]
    return float(np.log2(own / densities.mean(axis=0)).mean())


def rows() -> Iterator[Row]:
    random, labels = np.random.default_rng(0), np.repeat(np.arange(CLASSES), SHOTS)
    means = random.normal(size=(CLASSES, LINES)) * random.uniform(0, 3, LINES)
    values = means[labels] + random.normal(size=(len(labels), LINES))

    ours, (sets, bits) = timed(lambda: Information(values, labels).triples(), 2)
    sampled = random.choice(len(sets), TIMED_TRIPLES, replace=False)
    scipy, theirs = timed(lambda: [by_scipy(values[:, sets[row]], labels) for row in sampled])
    correlation = np.corrcoef(bits[sampled], theirs)[0, 1]
    assert correlation > 0.99, correlation
    yield Row(
        f"joint information of all {len(sets):,} triples of {LINES} lines, {len(labels):,} spectra",
        "scipy's `gaussian_kde`",
        60,
        ours,
        scipy * len(sets) / TIMED_TRIPLES,
        "The estimates differ by design, since ours leaves each spectrum out of its own density; "
        f"they correlate at {correlation:.3f}.",
        extrapolated=f"{TIMED_TRIPLES} triples",
    )
