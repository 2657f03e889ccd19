"""What monitoring needs to know of each sample. It is JSON, so that a service can keep it."""

from typing import Any

from spectrail.spectra.sensor import fingerprints
from spectrail.study.batch import Batch
from spectrail.study.prediction import Predictions

Observation = dict[str, Any]


def observe(batch: Batch, predictions: Predictions) -> list[Observation]:
    """`q` is each sensor's Q residual over its usual top; `flagged` speaks of the spectra alone."""
    targets, prints = len(predictions) // len(batch.ids), dict[int, list[str]]()
    for block in batch.blocks.values():
        for owner, fingerprint in zip(batch.owners.tolist(), fingerprints(block), strict=True):
            prints.setdefault(owner, []).append(fingerprint)
    owners = (batch.valid.cumsum() - 1).tolist()
    return [
        {
            "id": sample,
            "fingerprints": prints[owners[row]] if batch.valid[row] else [],
            "flagged": bool(batch.outside[row] or not batch.valid[row]),
            "q": {sensor: float(q[row]) for sensor, q in batch.q.items() if batch.valid[row]},
            "predictions": [vars(p) for p in predictions[row * targets : (row + 1) * targets]],
        }
        for row, sample in enumerate(batch.ids)
    ]
