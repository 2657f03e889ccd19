"""From a dataset to the samples that a study uses, with a record of all that it leaves out."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from spectrail.errors import InputError, count, listing, suggest
from spectrail.evaluate.screen import Screen
from spectrail.spectra import Axis, Sensor, Spectra, Table
from spectrail.spectra.arrays import Array
from spectrail.spectra.kind import apply_kind, guess_kind
from spectrail.spectra.labels import Labels, read_labels
from spectrail.spectra.rows import (
    Block,
    Rows,
    as_array,
    by_blocks,
    changed,
    for_models,
    is_large,
    means_by,
    pick,
)
from spectrail.study.channels import Channels, choose_channels, with_bands
from spectrail.study.confounding import Confounder
from spectrail.study.holdout import Holdout, RecordedSplit, hold_out, pick_censored_test_ids
from spectrail.study.relatives import sample_rows
from spectrail.study.spec import Study

#: Above this many spectra, replicates are averaged, if that leaves enough samples to learn from.
_MANY_SPECTRA, _ENOUGH_SAMPLES = 3000, 50


@dataclass(frozen=True)
class Exclusion:
    """Why whole samples, or a number of `spectra` from each of them, were left out."""

    reason: str
    samples: list[str]
    spectra: list[int] = field(default_factory=list)

    def __str__(self) -> str:
        if self.spectra:
            what = count(sum(self.spectra), "spectrum", "spectra")
            return f"Dropped {what} ({self.reason}), of {listing(self.samples)}."
        what = count(len(self.samples), "sample")
        return f"Dropped {what} ({self.reason}): {listing(self.samples)}."


@dataclass(frozen=True)
class Cohort:
    """Usable spectra on the channels in use. Arrays run along `spectra.samples`."""

    spectra: Spectra
    channels: dict[str, Channels]
    screens: dict[str, Screen]
    labels: list[Labels]
    test: Array
    units: Array
    averaged: bool
    holdout_rule: str
    exclusions: list[Exclusion]
    notes: list[str]
    warnings: list[str]
    confounders: list[Confounder]
    recorded_split: RecordedSplit | None
    #: Samples that were left out because all their labels are censored, and that count as test
    #: samples, so that the test error covers them.
    censored_test_ids: list[str]

    @property
    def sides(self) -> dict[str, bool]:
        """Whether each sample is a test sample."""
        return dict(zip(self.spectra.samples.ids, self.test.tolist(), strict=True))

    def rows(self, samples: Array) -> tuple[dict[str, Block], Array]:
        """What models see of some samples (a mask), and which of those each row belongs to."""
        blocks, rank = {}, np.cumsum(samples) - 1
        for name, sensor in self.spectra.sensors.items():
            owners = sample_rows(self.spectra, name)
            block, owners = pick(sensor.values, samples[owners]), rank[owners[samples[owners]]]
            blocks[name] = for_models(means_by(block, owners) if self.averaged else block)
        return blocks, np.arange(samples.sum()) if self.averaged else owners


def gather(dataset: Spectra, study: Study, known: Mapping[str, bool] | RecordedSplit) -> Cohort:
    """`known` says of samples that were split before whether they were test samples."""
    spectra, tasks, exclusions = _labelled(_uncopied(dataset).sorted(), study)
    censored_ids = {s for each in tasks for s in each.censored} - set(spectra.samples.ids)
    channels, notes = {}, []
    for name, sensor in spectra.sensors.items():
        data, sensors = study.data, spectra.sensors
        kind = for_sensor(data.kind or {}, name, sensors, guess_kind(sensor))
        if isinstance(data.kind, str) or name in (data.kind or {}):
            sensor = apply_kind(sensor, kind)
        crop, exclude = (
            for_sensor(spans, name, sensors, []) for spans in (data.crop, data.exclude)
        )
        channels[name], more = choose_channels(sensor, kind, crop, exclude)
        channels[name] = with_bands(channels[name], for_sensor(data.bands, name, sensors, []))
        notes += more
    spectra = replace(
        spectra, sensors={name: _unfolded(spectra.sensors[name], c) for name, c in channels.items()}
    )
    spectra = _screened(spectra, dict.fromkeys(channels, Screen()), exclusions)

    # The task was decided on all labels; dropping samples must not change it.
    labels = [
        replace(
            read_labels(spectra, each.target.name, each.target.task),
            decision=each.decision,
            censored=each.censored,
        )
        for each in tasks
    ]
    holdout = hold_out(spectra, labels, study.split, study.seed, known)
    row_of = {sample: row for row, sample in enumerate(spectra.samples.ids)}
    screens = _screens(spectra, channels, holdout)
    if excluded := [sample for sample, row in row_of.items() if holdout.excluded[row]]:
        exclusions.append(Exclusion(holdout.exclusion_reason, excluded))
        spectra = spectra.select(set(row_of) - set(excluded))
    spectra = _screened(spectra, screens, exclusions)

    kept = [row_of[sample] for sample in spectra.samples.ids]
    return Cohort(
        spectra,
        channels,
        screens,
        [replace(each, values=each.values[kept]) for each in labels],
        holdout.test[kept],
        holdout.units[kept],
        _averages(spectra, study),
        holdout.rule,
        exclusions,
        notes + holdout.notes,
        holdout.grouping.warnings,
        holdout.grouping.confounders,
        known if isinstance(known, RecordedSplit) else None,
        pick_censored_test_ids(dataset, spectra, holdout.test[kept], study, censored_ids),
    )


def for_sensor[Setting](
    setting: Setting | dict[str, Setting],
    sensor: str,
    sensors: Mapping[str, object],
    default: Setting,
) -> Setting:
    """A setting that is given either once or for each sensor by name."""
    if not isinstance(setting, dict):
        return setting
    for name in setting.keys() - sensors.keys():
        raise InputError(f'The study names a sensor "{name}". {suggest(name, sensors)}')
    return setting.get(sensor, default)


def _uncopied(dataset: Spectra) -> Spectra:
    """So that sorting, cropping and dropping samples leave large values where they are."""
    sensors = {
        name: replace(own, values=as_array(Rows.of(own.values))) if is_large(own.values) else own
        for name, own in dataset.sensors.items()
    }
    return replace(dataset, sensors=sensors)


def _labelled(spectra: Spectra, study: Study) -> tuple[Spectra, list[Labels], list[Exclusion]]:
    exclusions = []
    for sample in study.data.drop.keys() - set(spectra.samples.ids):
        raise InputError(f'data.drop: no sample "{sample}". {suggest(sample, spectra.samples.ids)}')
    for reason in dict.fromkeys(study.data.drop.values()):
        exclusions.append(Exclusion(reason, [s for s, r in study.data.drop.items() if r == reason]))
    spectra = spectra.select(set(spectra.samples.ids) - study.data.drop.keys())
    labelled: set[str] = set()
    targets = [read_labels(spectra, name, study.task) for name in dict.fromkeys(study.target)]
    for labels in targets:
        name = labels.target.name
        if np.isnan(labels.values).all():
            raise InputError(f"No sample has a value of {name}. {' '.join(spectra.notes)}".strip())
        for reason, samples in (("missing", labels.missing), ("censored", labels.censored)):
            if samples:
                exclusions.append(Exclusion(f"{name} is {reason}", list(samples)))
        labelled |= set(spectra.samples.ids) - {*labels.missing, *labels.censored}
    return spectra.select(labelled), targets, exclusions


def _unfolded(sensor: Sensor, channels: Channels) -> Sensor:
    def extract(block: Array) -> Array:
        return channels.extract(Sensor(block, sensor.axes, Table(("",) * len(block))))[0]

    values = as_array(changed(sensor.values, extract))
    return Sensor(values, (channels.axis or Axis(channels.cells, "index"),), sensor.rows)


def _screens(
    spectra: Spectra, channels: dict[str, Channels], holdout: Holdout
) -> dict[str, Screen]:
    """What counts as a blank shot is learnt from the training side only."""
    if holdout.test.all():
        raise InputError("Every usable sample is a test sample, which leaves none to train on.")
    return {
        name: Screen.for_shots(
            as_array(pick(sensor.values, ~holdout.test[sample_rows(spectra, name)]))
        )
        if channels[name].kind == "libs"
        else Screen()
        for name, sensor in spectra.sensors.items()
    }


def _screened(spectra: Spectra, screens: dict[str, Screen], exclusions: list[Exclusion]) -> Spectra:
    """Without faulty spectra, and without the samples for which a sensor then has none."""
    sensors = {}
    for name, sensor in spectra.sensors.items():
        faults = _faults(screens[name], sensor.values)
        for fault in sorted(set(faults) - {""}):
            hit = Counter(s for s, f in zip(sensor.ids, faults, strict=True) if f == fault)
            reason = fault if len(screens) == 1 else f"{name}: {fault}"
            exclusions.append(Exclusion(reason, list(hit), list(hit.values())))
        sensors[name] = sensor.take([row for row, fault in enumerate(faults) if not fault])
    whole = set.intersection(*(set(sensor.ids) for sensor in sensors.values()))
    if not whole:
        raise InputError(f"No sample has a usable spectrum. {' '.join(map(str, exclusions))}")
    if lost := [sample for sample in spectra.samples.ids if sample not in whole]:
        which = "" if len(screens) == 1 else " from every sensor"
        exclusions.append(Exclusion(f"no usable spectrum{which}", lost))
    sensors = {
        name: sensor.take([row for row, sample in enumerate(sensor.ids) if sample in whole])
        for name, sensor in sensors.items()
    }
    return replace(spectra, sensors=sensors, samples=spectra.select(whole).samples)


def _faults(screen: Screen, values: Block) -> Array:
    return by_blocks(lambda block: np.array(screen.faults(block), dtype=object), values)


def _averages(spectra: Spectra, study: Study) -> bool:
    if len(spectra.sensors) > 1:
        if study.data.replicates == "each":
            raise InputError("Sensors are fused by sample, so data.replicates cannot be each.")
        return True
    many = len(spectra.sensor) > _MANY_SPECTRA and len(spectra.samples) >= _ENOUGH_SAMPLES
    return study.data.replicates == "average" or (study.data.replicates == "auto" and many)
