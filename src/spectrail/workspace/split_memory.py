"""The sides that samples were given, so that they keep them as a dataset grows."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from spectrail.errors import InputError
from spectrail.files import read_json, write_json
from spectrail.readers.ids import lasting_id
from spectrail.spectra import Spectra
from spectrail.spectra.table import fold_name
from spectrail.study.holdout import RecordedSplit
from spectrail.study.spec import Study
from spectrail.workspace.layout import Workspace


class SplitMemory:
    """One file for each way of splitting, holding one entry for each line of datasets.

    A dataset continues a line if they share a sample with the same id and spectrum. Equal ids
    alone prove nothing: every lab has a sample 1.
    """

    def __init__(self, workspace: Workspace, study: Study, dataset: Spectra) -> None:
        rule = study.split.model_dump(exclude={"folds", "breakdown"})
        way = [fold_name(study.target[0]), study.seed, rule]
        name = hashlib.sha256(json.dumps(way).encode()).hexdigest()[:16]
        self._path, self._stored = workspace.splits / f"{name}.json", study.split.stored
        self._marks = {
            f"{fingerprint} {lasting_id(sample)}"
            for sensor in dataset.sensors.values()
            for sample, fingerprint in zip(sensor.ids, sensor.fingerprints(), strict=True)
        }
        self._ids = dataset.samples.ids
        self._lines = read_json(self._path) if self._path.exists() else []

    def recall(self) -> dict[str, bool]:
        """Whether each sample that was split before was a test sample."""
        if self._stored:
            return read_sides(Path(self._stored))
        known = self._known()
        return {s: known[lasting_id(s)] for s in self._ids if lasting_id(s) in known}

    def _known(self) -> dict[str, bool]:
        related = [line for line in self._lines if self._marks.intersection(line["marks"])]
        # A sample that any related dataset trained on can never be a test sample again.
        return {s: True for line in related for s in line["test"]} | {
            s: False for line in related for s in line["train"]
        }

    def remember(self, sides: Mapping[str, bool]) -> None:
        if self._stored:
            return
        sides = self._known() | {lasting_id(sample): tested for sample, tested in sides.items()}
        others, marks = [], set(self._marks)
        for line in self._lines:
            if self._marks.intersection(line["marks"]):
                marks.update(line["marks"])
            else:
                others.append(line)
        write_json(self._path, [*others, {**by_side(sides), "marks": sorted(marks)}])


def by_side(sides: Mapping[str, bool]) -> dict[str, list[str]]:
    return {
        "train": [sample for sample, tested in sides.items() if not tested],
        "test": [sample for sample, tested in sides.items() if tested],
    }


def read_recorded_split(path: Path) -> RecordedSplit:
    """Read a run's `split.json`, with its folds."""
    return RecordedSplit(read_sides(path), read_json(path).get("folds", {}))


def read_sides(path: Path) -> dict[str, bool]:
    try:
        split = read_json(path)
        return dict.fromkeys(split["test"], True) | dict.fromkeys(split["train"], False)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"split.stored: {path} is not a run's split.json ({error}).") from error
