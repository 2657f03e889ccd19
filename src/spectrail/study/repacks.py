"""Replicates without ids, found as isolated clusters of scatter-corrected spectra.

For independent points of intrinsic dimension d, `k * log(r[k + 1] / r[k])` is exponential with
rate d, where `r[k]` is the distance to the k-th nearest neighbour (Levina and Bickel, NIPS 2004).
A gap in the neighbour distances is tested against that distribution.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtrc

from spectrail.spectra.arrays import Array
from spectrail.spectra.labels import Labels
from spectrail.spectra.rows import Block, by_blocks
from spectrail.study.relatives import LEAST_GROUPS, Ties, encode_labels, enough_groups

#: Adjacent channels are averaged into this many bins, which suppresses noise.
MAX_BINS = 128
_MAX_NEIGHBOURS = 64
#: Above this sample count, neighbours are searched in a random projection.
_MAX_EXACT_SAMPLES = 2000
_APPROXIMATE_NEIGHBOURS = 16
_PROJECTED_DIMENSIONS = 48
_TREE_DIMENSIONS = 8
#: The probability that an independent sample has a significant gap, and that a dataset of
#: independent samples has significantly many.
_SAMPLE_ALPHA = 0.01
_DATASET_ALPHA = 0.001
#: The minimum ratio of the distances after and before a gap.
_MIN_GAP_RATIO = 1.5
#: Large libraries of independent samples hold some near-identical pairs, which is no design.
_MIN_CLUSTERED_FRACTION = 0.2
_MIN_CLUSTERS = 3
#: The fraction of the samples whose nearest neighbour must lie in their own run of rows.
_MIN_RUN_FRACTION = 0.4
#: Reference values of replicates may differ by this many standard deviations of the target.
_LABEL_TOLERANCE = 0.2


def find_repack_ties(sample_means: Block, labels: Sequence[Labels]) -> Ties:
    """Tie samples whose labels agree and whose spectra mark them as replicates.

    Parameters
    ----------
    sample_means : array of shape (n_samples, n_channels)
    labels : one `Labels` for each target, with values of shape (n_samples,)
    """
    neighbour_count = get_neighbour_count(labels)
    if neighbour_count < 2 or sample_means.shape[1] < 8:
        return []
    neighbours, distances = find_neighbours(sample_means, neighbour_count)
    return _tie_clusters(neighbours, distances, labels) or _tie_runs(neighbours[:, 0], labels)


def _tie_runs(nearest: Array, labels: Sequence[Labels]) -> Ties:
    """Tie runs of consecutive samples of one class, if their spectra resemble each other.

    Replicates as noisy as LIBS shots form no isolated cluster, but are saved consecutively. In an
    arbitrary order, a nearest neighbour of the same class is equally likely to be any of them.
    """
    if not all(each.target.classes for each in labels):
        return []
    classes = encode_labels(labels)
    runs = np.r_[0, np.cumsum(np.diff(classes) != 0)]
    run_sizes = np.bincount(runs)
    # A few long runs are a file sorted by class or origin, and not replicates.
    if len(run_sizes) < 2 * enough_groups(list(labels)) or run_sizes.max() > _MAX_NEIGHBOURS:
        return []
    probabilities = (run_sizes[runs] - 1) / np.maximum(np.bincount(classes)[classes] - 1, 1)
    is_trial = classes[nearest] == classes
    hit_count = int((runs[nearest] == runs).sum())
    if hit_count < max(_MIN_RUN_FRACTION * len(runs), 2 * probabilities[is_trial].sum()):
        return []
    # Mutual neighbours are one observation, so both counts are halved.
    p_value = bdtrc(hit_count // 2 - 1, int(is_trial.sum()) // 2, probabilities[is_trial].mean())
    return (
        [(row, f"run {run}") for row, run in enumerate(runs)] if p_value <= _DATASET_ALPHA else []
    )


def _tie_clusters(neighbours: Array, distances: Array, labels: Sequence[Labels]) -> Ties:
    sizes = _find_cluster_sizes(distances)
    is_member = np.arange(neighbours.shape[1]) < sizes[:, None]
    has_same_labels = _compare_labels(labels, neighbours)
    # A cluster is closed: each member's own cluster has the same size.
    is_consistent = has_same_labels & (sizes[neighbours] == sizes[:, None])
    is_clustered = (sizes > 0) & (is_consistent | ~is_member).all(axis=1)
    # Members of a cluster share one gap, so each cluster is one observation.
    cluster_count = round(float((1 / (sizes[is_clustered] + 1)).sum()))
    trial_count = cluster_count + int((~is_clustered).sum())
    if (
        cluster_count < _MIN_CLUSTERS
        or is_clustered.mean() < _MIN_CLUSTERED_FRACTION
        or bdtrc(cluster_count - 1, trial_count, _SAMPLE_ALPHA) > _DATASET_ALPHA
    ):
        return []
    # A replicate with an unrelated spectrum nearby shows no gap, but lies at the usual distance.
    radius = _MIN_GAP_RATIO * np.median(distances[is_clustered, sizes[is_clustered] - 1])
    is_near = distances <= radius
    is_near[:, sizes[is_clustered].max() :] = False
    is_linked = has_same_labels & (is_near | (is_member & is_clustered[:, None]))
    rows, ranks = np.nonzero(is_linked)
    pairs = zip(rows.tolist(), neighbours[rows, ranks].tolist(), strict=True)
    return [(row, f"repack {min(pair)} {max(pair)}") for pair in pairs for row in pair]


def get_neighbour_count(labels: Sequence[Labels]) -> int:
    """Limit the cluster size so that a whole class or treatment is never one cluster."""
    level_sizes = np.bincount(encode_labels(labels))
    limit = int(level_sizes.sum()) // 4
    if all(each.target.classes for each in labels) or len(level_sizes) < LEAST_GROUPS:
        limit = min(limit, int(np.median(level_sizes)) // 2)
    return min(limit, _MAX_NEIGHBOURS)


def correct_scatter(spectra: Array, bin_count: int) -> Array:
    """Bin each row, subtract a quadratic baseline, and scale the row to unit length."""
    edges = np.arange(bin_count + 1) * spectra.shape[1] // bin_count
    spectra = np.add.reduceat(spectra, edges[:-1], axis=1, dtype=float) / np.diff(edges)
    basis = np.linalg.qr(np.vander(np.linspace(-1, 1, spectra.shape[1]), 3))[0]
    residuals = spectra - (spectra @ basis) @ basis.T
    return residuals / np.maximum(np.linalg.norm(residuals, axis=1, keepdims=True), 1e-300)


def find_neighbours(sample_means: Block, neighbour_count: int) -> tuple[Array, Array]:
    """Return neighbour indices and distances, of shape (n_samples, n_neighbours), nearest first."""
    from scipy.spatial import KDTree

    bin_count = min(sample_means.shape[1], MAX_BINS)
    sample_count = len(sample_means)
    if sample_count <= _MAX_EXACT_SAMPLES:
        points = by_blocks(lambda block: correct_scatter(block, bin_count), sample_means)
        points -= points.mean(axis=0)
        gram = points @ points.T
        distances = np.sqrt((gram.diagonal()[:, None] + gram.diagonal() - 2 * gram).clip(0))
        candidates = np.broadcast_to(np.arange(sample_count), distances.shape)
    else:
        neighbour_count = min(neighbour_count, _APPROXIMATE_NEIGHBOURS)
        projection = np.random.default_rng(0).normal(size=(bin_count, _PROJECTED_DIMENSIONS))
        points = by_blocks(
            lambda block: correct_scatter(block, bin_count) @ projection, sample_means
        )
        points -= points.mean(axis=0)
        scores = points @ np.linalg.eigh(points.T @ points)[1][:, -_TREE_DIMENSIONS:]
        candidates = KDTree(scores).query(scores, neighbour_count + 1, eps=1)[1]
        distances = np.column_stack(
            [np.linalg.norm(points - points[column], axis=1) for column in candidates.T]
        )
    distances[candidates == np.arange(sample_count)[:, None]] = np.inf
    order = distances.argsort(axis=1)[:, :neighbour_count]
    return np.take_along_axis(candidates, order, 1), np.take_along_axis(distances, order, 1)


def _find_cluster_sizes(distances: Array) -> Array:
    """Count each sample's neighbours before its widest significant gap; 0 without such a gap."""
    # The floor keeps rounding errors between identical spectra from forming gaps.
    floor = max(1e-4 * float(np.median(distances[:, -1])), 1e-300)
    gaps = np.diff(np.log(np.maximum(distances, floor)), axis=1)
    ranks = np.arange(1, gaps.shape[1] + 1)
    # The median is not inflated by the one gap that each replicate has.
    inverse_dimension = np.median(gaps * ranks) / np.log(2)
    # Bonferroni weights of 1 / (k (k + 1)) sum to less than one over the ranks.
    critical = inverse_dimension * np.log(ranks * (ranks + 1) / _SAMPLE_ALPHA) / ranks
    gaps[gaps <= np.maximum(critical, np.log(_MIN_GAP_RATIO))] = 0
    return np.where(gaps.any(axis=1), gaps.argmax(axis=1) + 1, 0)


def _compare_labels(labels: Sequence[Labels], neighbours: Array) -> Array:
    """Return whether each neighbour agrees with its sample in every target that both have."""
    agrees = np.ones(neighbours.shape, dtype=bool)
    for each in labels:
        known = each.values[~np.isnan(each.values)]
        tolerance = 0 if each.target.classes or not len(known) else _LABEL_TOLERANCE * known.std()
        agrees &= ~(np.abs(each.values[neighbours] - each.values[:, None]) > tolerance)
    return agrees
