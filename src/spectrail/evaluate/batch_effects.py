"""Statistics of a batch effect. `levels` numbers each observation's batch 0, 1, …"""

import numpy as np
from scipy.special import fdtrc

from spectrail.spectra.arrays import Array, mean_by

#: The false-alarm rate of each test.
ALPHA = 0.001
#: The batch must shrink the spectra's generalised variance by this factor more than chance does.
_MIN_VARIANCE_RATIO = 2.0
_COMPONENT_COUNTS = (1, 2, 5, 10, 20, 40)


def compute_principal_scores(spectra: Array, component_count: int) -> Array:
    """Return up to `component_count` orthonormal score columns, by decreasing variance."""
    centred = spectra - spectra.mean(axis=0)
    variances, vectors = np.linalg.eigh(centred @ centred.T)
    return vectors[:, variances > 1e-12 * variances[-1]][:, ::-1][:, :component_count]


def measure_label_sharing(y: Array, levels: Array) -> float:
    """Return the adjusted fraction of the variance of `y` that lies between the levels.

    The result is 0 unless a one-way ANOVA is significant at `ALPHA`. `y` has shape
    (n_observations, n_outputs), with classes one-hot encoded.
    """
    between_dof = int(levels.max())
    within_dof = len(y) - between_dof - 1
    total = float(((y - y.mean(axis=0)) ** 2).sum())
    if between_dof < 1 or within_dof < 3 or not total:
        return 0.0
    within = max(float(((y - mean_by(y, levels)[levels]) ** 2).sum()), 1e-12 * total)
    f_statistic = ((total - within) / between_dof) / (within / within_dof)
    if fdtrc(between_dof, within_dof, f_statistic) > ALPHA:
        return 0.0
    return 1 - (within / within_dof) / (total / (len(y) - 1))


def measure_within_level_r2(scores: Array, y: Array, levels: Array) -> float:
    """Return the adjusted R² of `y` on the leading `scores`, both centred within each level.

    No batch offset can contribute to it. The result is 0 unless an F-test is significant.
    """
    within_dof = len(y) - int(levels.max()) - 1
    y_centred = y - mean_by(y, levels)[levels]
    total = float((y_centred**2).sum())
    if total <= 1e-12 * float(((y - y.mean(axis=0)) ** 2).sum()):
        return 0.0
    basis = np.linalg.qr(scores - mean_by(scores, levels)[levels])[0]
    explained = ((basis.T @ y_centred) ** 2).sum(axis=1).cumsum()
    best_r2 = 0.0
    for count in {min(count, len(explained), within_dof // 2) for count in _COMPONENT_COUNTS} - {0}:
        variance = max(total - explained[count - 1], 1e-12 * total) / (within_dof - count)
        if fdtrc(count, within_dof - count, explained[count - 1] / count / variance) <= ALPHA:
            best_r2 = max(best_r2, 1 - variance / (total / within_dof))
    return best_r2


def has_batch_effect(scores: Array, levels: Array, covariates: Array, strata: Array) -> bool:
    """Test whether the levels explain the spectra beyond what `covariates` explain.

    This is a permutation test of Wilks' lambda at `ALPHA`, which permutes the observations within
    each of the `strata`. It stops at the first permutation that reaches the observed value.
    """
    design = _compute_basis(np.column_stack([np.ones(len(levels)), covariates]))
    indicators = np.eye(levels.max() + 1)[levels]
    contrasts = _compute_basis(indicators - design @ (design.T @ indicators))
    residual_dof = len(levels) - design.shape[1] - contrasts.shape[1]
    scores = scores[:, : max(residual_dof, 0) // 2]
    residuals = _compute_basis(scores - design @ (design.T @ scores))
    if not contrasts.size or not residuals.size:
        return False

    def compute_statistic(order: Array) -> float:
        permuted = residuals[order]
        on_design = design.T @ permuted
        on_contrasts = contrasts.T @ permuted
        total = np.eye(permuted.shape[1]) - on_design.T @ on_design
        within = total - on_contrasts.T @ on_contrasts
        return float(np.linalg.slogdet(total)[1] - np.linalg.slogdet(within)[1])

    observed = compute_statistic(np.arange(len(levels)))
    rng = np.random.default_rng(0)
    by_stratum = np.argsort(strata, kind="stable")
    order = np.empty(len(levels), dtype=int)
    null_statistics = []
    for _ in range(round(1 / ALPHA) - 1):
        order[by_stratum] = np.lexsort((rng.random(len(levels)), strata))
        null_statistics.append(compute_statistic(order))
        if null_statistics[-1] >= observed - 1e-9:
            return False
    return bool(observed - np.mean(null_statistics) >= np.log(_MIN_VARIANCE_RATIO))


def _compute_basis(matrix: Array) -> Array:
    """Return an orthonormal basis of the column space of a matrix with entries of order 1."""
    vectors, singular_values, _ = np.linalg.svd(matrix, full_matrices=False)
    return vectors[:, singular_values > 1e-8]
