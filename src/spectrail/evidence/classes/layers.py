"""How the classes draw apart from layer to layer, in t-SNE maps."""

from typing import Any

import numpy as np

from spectrail.evidence.case import Case, NotApplicableError
from spectrail.evidence.classes.choice import require_classes
from spectrail.evidence.exhibit import Exhibit, Figure, Series
from spectrail.evidence.gradients.subject import Subject
from spectrail.models.nets import Net
from spectrail.spectra.arrays import Array

#: A convolution with more outputs than this is averaged over its kernels.
_MOST_VALUES = 100_000


def layer_maps(case: Case, perplexity: float = 30.0, components: int = 12) -> Exhibit:
    """Each layer's output is reduced to principal `components` first."""
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE
    from sklearn.metrics import silhouette_score

    require_classes(case)
    subject, groups = Subject.of(case), case.groups()
    if len(case.rows) <= max(len(groups), 4):
        raise NotApplicableError("it needs several spectra of a class")
    embed = TSNE(perplexity=min(perplexity, (len(case.rows) - 1) / 3), max_iter=500, random_state=0)
    table: list[list[Any]] = [["Layer", "Silhouette"]]
    figures = []
    for name, values in _outputs(subject.net, subject.question.spectra).items():
        scores = PCA(min(components, *values.shape), random_state=0).fit_transform(values)
        table.append([name, float(silhouette_score(scores, case.truth))])
        if scores.shape[1] > 1:
            x, y = embed.fit_transform(scores).T
            series = [
                Series(group, x[rows], y[rows], "points", labels=[case.ids[row] for row in rows])
                for group, rows in groups.items()
            ]
            figures.append(Figure(name, "t-SNE 1", "t-SNE 2", series))
    caption = (
        "Training spectra after each layer. The silhouette, from −1 to 1, says how well the "
        "classes lie apart before t-SNE, whose distances mean little."
    )
    metrics = {"first_silhouette": table[1][1], "last_silhouette": table[-1][1]}
    return Exhibit("Layer by layer", caption, figures, table, metrics)


def _outputs(net: Net, spectra: Array) -> dict[str, Array]:
    """The input, and what each layer with weights gives."""
    import torch

    outputs: dict[str, list[Array]] = {"Input": [net.inputs(spectra)]}
    with net.running():
        for rows in net.batches(len(spectra)):
            values, number = torch.from_numpy(net.inputs(spectra[rows])), 0
            for layer in net.module:
                values = layer(values)
                if next(layer.parameters(), None) is not None:
                    number, maps = number + 1, values.ndim > 2
                    kept = (
                        values.mean(dim=1) if maps and values[0].numel() > _MOST_VALUES else values
                    )
                    name = f"Layer {number} ({'convolution' if maps else 'dense'})"
                    outputs.setdefault(name, []).append(kept.flatten(1).numpy())
    return {name: np.vstack(parts) for name, parts in outputs.items()}
