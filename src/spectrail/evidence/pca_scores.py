"""Where the training spectra lie in their first principal components."""

from spectrail.evidence.case import Case, NotApplicableError
from spectrail.evidence.exhibit import Exhibit, Figure, Series


def pca_scores(case: Case) -> Exhibit:
    figures = []
    for sensor, block in case.blocks.items():
        domain = case.outcome.parts.inputs[sensor].domain
        if len(domain.components) < 2:
            raise NotApplicableError("it needs spectra that vary in two or more ways")
        scores = (block - domain.mean) @ domain.components[:2].T
        shares = scores.var(axis=0) / block.var(axis=0).sum()
        x, y = scores.T
        series = [Series("", x, y, "points", shade=case.truth, labels=case.ids)]
        if case.problem.target.classes:
            series = [
                Series(name, x[rows], y[rows], "points", labels=[case.ids[row] for row in rows])
                for name, rows in case.groups().items()
            ]
        x_title, y_title = (f"PC {n} ({share:.0%})" for n, share in enumerate(shares, start=1))
        title = f"PCA scores, {sensor}" if len(case.blocks) > 1 else "PCA scores"
        figures.append(Figure(title, x_title, y_title, series, shade=case.target_title))
    return Exhibit("Principal components", "Training spectra, before any preprocessing.", figures)
