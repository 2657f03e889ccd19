"""All relations between samples that a split must respect: configured and detected."""

from collections import Counter
from dataclasses import dataclass, field

from spectrail.errors import InputError, count, listing
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array
from spectrail.spectra.labels import Labels
from spectrail.spectra.rows import means_by
from spectrail.spectra.split import link_units
from spectrail.study import relatives
from spectrail.study.confounding import Confounder, find_confounders, get_level_ties
from spectrail.study.noisy_replicates import find_noisy_replicate_ties
from spectrail.study.relatives import Ties
from spectrail.study.repacks import find_repack_ties
from spectrail.study.replicates import Kinship

_STRADDLING = "and the stated split parts them, which flatters the test"


@dataclass(frozen=True)
class Grouping:
    """`copy_ties` link copies of a spectrum, and `ties` link groups, replicates and batches.

    `warnings` are those of the `notes` that limit how far the reported error can be trusted.
    """

    copy_ties: Ties
    ties: Ties = field(default_factory=list)
    confounders: list[Confounder] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def find_grouping(
    spectra: Spectra,
    labels: list[Labels],
    group: str | None,
    day_ties: Ties,
    split_column: str | None,
    stated_test: Array | None = None,
) -> Grouping:
    """Find the relations. `group` is the study's `split.group`, and "none" leaves only copies.

    Raises InputError if `stated_test` parts a configured group, or replicates named as such.
    """
    copy_ties = relatives.copy_ties(spectra)
    if group == "none":
        return Grouping(copy_ties)
    kinship = Kinship(spectra, labels)
    copy_ties += kinship.rounded_copies()
    ties: Ties = []
    notes = []
    warnings = []
    if group := relatives.group_column(spectra, group, labels):
        ties = _get_configured_ties(spectra, group, split_column, stated_test)
        group_count = count(len({key for _, key in ties}), "group")
        notes.append(f'Samples stay together by "{group}", in {group_count}.')

    named_ties = kinship.by_name()
    spectral_ties = [] if group or named_ties else kinship.by_value()
    sample_means = [
        means_by(sensor.flat, relatives.sample_rows(spectra, name))
        for name, sensor in spectra.sensors.items()
    ]
    for means in sample_means:
        spectral_ties += find_repack_ties(means, labels)
    explicit_ties = copy_ties + ties + named_ties
    confounders = find_confounders(
        spectra, labels, explicit_ties, spectral_ties, day_ties, [group, split_column]
    )
    # These ties are approximate, and would chain any other groups together.
    if not (group or named_ties or spectral_ties or any(each.is_grouped for each in confounders)):
        noisy_ties = (find_noisy_replicate_ties(means, labels) for means in sample_means)
        spectral_ties = next(filter(None, noisy_ties), [])
    sample_count = len(spectra.samples)
    spectral_ties = _drop_ties_between_copies(spectral_ties, link_units(sample_count, copy_ties))
    for evidence, replicate_ties in (("ids", named_ties), ("labels and spectra", spectral_ties)):
        if not replicate_ties:
            continue
        is_named = evidence == "ids"
        unit_count = link_units(sample_count, ties + replicate_ties).max() + 1
        if not is_named and unit_count == link_units(sample_count, ties).max() + 1:
            continue
        family_count = link_units(sample_count, replicate_ties).max() + 1
        finding = f"Some samples have the {evidence} of replicates"
        if straddling := _list_straddling_samples(spectra, replicate_ties, stated_test):
            if is_named and family_count >= relatives.enough_groups(labels):
                raise InputError(
                    f"{finding}, and are in both the training and the test data: {straddling}. A "
                    "test on them would flatter the model. Put them on one side, or if they are "
                    "independent, give --group none."
                )
            warnings.append(f"{finding}, {_STRADDLING}: {straddling}.")
            if is_named:  # Too few families remain to validate on whole ones.
                continue
        ties = ties + replicate_ties
        notes.append(
            f"{finding}, so they stay together, in {count(family_count, 'group')}. If they are "
            "independent, give --group none."
        )

    for confounder in confounders:
        is_reliable = confounder.is_grouped and not confounder.has_few_levels
        (notes if is_reliable else warnings).append(str(confounder))
        if confounder.is_grouped:
            level_ties = get_level_ties(spectra, confounder.column, confounder.is_daily)
            ties = ties + level_ties
            if straddling := _list_straddling_samples(spectra, level_ties, stated_test):
                warnings.append(
                    f'Levels of "{confounder.column}" are batches, {_STRADDLING}: {straddling}.'
                )
    confounders = [each for each in confounders if not each.is_minor]
    return Grouping(copy_ties, ties, confounders, notes + warnings, warnings)


def _drop_ties_between_copies(ties: Ties, copy_units: Array) -> Ties:
    """Keep the keys that join distinct spectra. The split handles and reports copies itself."""
    unit_counts = Counter(key for _, key in {(copy_units[row], key) for row, key in ties})
    return [(row, key) for row, key in ties if unit_counts[key] > 1]


def _get_configured_ties(
    spectra: Spectra, group: str, split_column: str | None, stated_test: Array | None
) -> Ties:
    ties = relatives.group_ties(spectra, group)
    grouped_rows = {row for row, _ in ties}
    if ungrouped := [s for row, s in enumerate(spectra.samples.ids) if row not in grouped_rows]:
        raise InputError(
            f"{group} is empty for {listing(ungrouped)}. Name every sample's group, or give "
            "--group none."
        )
    if shared := sorted(_find_straddling_keys(ties, stated_test)):
        raise InputError(
            f'Column "{split_column}" puts {count(len(shared), "group")} on both sides: '
            f"{listing(shared)}. Put each group on one side, or give --group none."
        )
    return ties


def _find_straddling_keys(ties: Ties, test: Array | None) -> set[str]:
    if test is None:
        return set()
    return {key for row, key in ties if test[row]} & {key for row, key in ties if not test[row]}


def _list_straddling_samples(spectra: Spectra, ties: Ties, test: Array | None) -> str:
    keys = _find_straddling_keys(ties, test)
    straddling = sorted((tie for tie in ties if tie[1] in keys), key=lambda tie: tie[1])
    ids = dict.fromkeys(spectra.samples.ids[row] for row, _ in straddling)
    return listing(ids, 6) if ids else ""
