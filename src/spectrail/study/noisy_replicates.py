"""Replicates too noisy to form isolated clusters, found from their neighbours' labels."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from spectrail.spectra.arrays import Array
from spectrail.spectra.labels import Labels
from spectrail.spectra.rows import Block, by_blocks
from spectrail.study.relatives import LEAST_GROUPS, Ties, encode_labels
from spectrail.study.repacks import MAX_BINS, correct_scatter, find_neighbours, get_neighbour_count
from spectrail.study.replicates import has_repeated_references, tie_equal_references

#: Distances are also measured in this many whitened principal components, which hold less noise.
_COMPONENT_COUNT = 4
#: Neighbours from this rank on are taken to be no replicates.
_FIRST_FAR_RANK = 5
_NEIGHBOUR_COUNT = 12
#: Agreement is Cohen's kappa between the classes of samples and of their neighbours.
_MIN_NEAREST_AGREEMENT = 0.5
_MAX_FAR_AGREEMENT_RATIO = 0.25
_ALPHA = 0.001
#: Ward's linkage needs memory quadratic in the sample count.
_MAX_CLUSTERED_SAMPLES = 5000


def find_noisy_replicate_ties(sample_means: Block, labels: Sequence[Labels]) -> Ties:
    """Tie samples whose labels follow the nearest scatter-corrected spectra and no others.

    Parameters
    ----------
    sample_means : array of shape (n_samples, n_channels)
    labels : one `Labels` for each target, with values of shape (n_samples,)
    """
    from scipy.spatial import KDTree

    levels = encode_labels(labels)
    is_categorical = all(each.target.classes for each in labels)
    neighbour_count = min(get_neighbour_count(labels), _NEIGHBOUR_COUNT)
    if is_categorical:
        is_testable = neighbour_count > _FIRST_FAR_RANK and len(levels) <= _MAX_CLUSTERED_SAMPLES
    else:
        # One repeated value, such as zero, is no sign of replicates.
        repeated_count = int((np.bincount(levels) > 1).sum())
        is_testable = has_repeated_references(levels) and repeated_count >= LEAST_GROUPS
    if not is_testable or sample_means.shape[1] < 8:
        return []
    bin_count = min(sample_means.shape[1], MAX_BINS)
    points = by_blocks(lambda block: correct_scatter(block, bin_count), sample_means)
    points -= points.mean(axis=0)
    scores = points @ np.linalg.eigh(points.T @ points)[1][:, -_COMPONENT_COUNT:]
    scores /= np.maximum(scores.std(axis=0), 1e-12)
    with_self = KDTree(scores).query(scores, neighbour_count + 1)[1]
    # Among identical points, a sample need not be its own first neighbour.
    self_last = np.argsort(with_self == np.arange(len(scores))[:, None], axis=1, kind="stable")
    neighbours = [
        find_neighbours(sample_means, neighbour_count)[0],
        np.take_along_axis(with_self, self_last[:, :-1], axis=1),
    ]
    if is_categorical:
        return _tie_local_classes([points, scores], neighbours, levels)
    return next(filter(None, (tie_equal_references(levels, each[:, 0]) for each in neighbours)), [])


def _tie_local_classes(spaces: list[Array], neighbours: list[Array], classes: Array) -> Ties:
    """Cluster each class, if only a sample's first few neighbours share its class.

    A class that the spectra show is shared by further neighbours too. `neighbours` holds one
    array of shape (n_samples, n_neighbours) for each of the `spaces`.
    """
    from scipy.cluster.hierarchy import fcluster, ward

    chance = float(((np.bincount(classes) / len(classes)) ** 2).sum())
    if chance == 1:
        return []
    agreements = np.array([(classes[each] == classes[:, None]).mean(axis=0) for each in neighbours])
    agreements = (agreements - chance) / (1 - chance)
    best = int(agreements[:, 0].argmax())
    nearest = agreements[best, 0]
    far = max(agreements[:, _FIRST_FAR_RANK:].mean(axis=1).max(), 0)
    # Mutual neighbours are one observation, so the sample count is halved.
    standard_error = np.sqrt(chance / (1 - chance) / (len(classes) / 2))
    if (
        nearest < _MIN_NEAREST_AGREEMENT
        or far > _MAX_FAR_AGREEMENT_RATIO * nearest
        or nearest - far < ndtri(1 - _ALPHA) * standard_error
    ):
        return []
    replicate_count = 1 + agreements[best, :_FIRST_FAR_RANK].clip(0).sum() / nearest
    ties = []
    for index in np.flatnonzero(np.bincount(classes) > 1):
        rows = np.flatnonzero(classes == index)
        # Joining independent samples is the safer error, so clusters are twice the replicate count.
        cluster_count = max(4, round(len(rows) / (2 * replicate_count)))
        clusters = fcluster(ward(spaces[best][rows]), cluster_count, "maxclust")
        ties += [
            (row, f"class {index} cluster {cluster}")
            for row, cluster in zip(rows.tolist(), clusters, strict=True)
        ]
    return ties
