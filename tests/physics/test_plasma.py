import csv

import numpy as np
import pytest
from support import shared

from spectrail.errors import InputError
from spectrail.physics.atomic import STAGES, atomic_number, bundled_data
from spectrail.physics.composition import mole_fractions
from spectrail.physics.plasma import Plasmas, equilibrium
from spectrail.physics.wavelengths import to_air, to_vacuum

# V I is left out: the two sources list different levels, and differ by 2.9% at 10,000 K.
COMMON = "H C N O Na Mg Al Si P S K Ca Ti Cr Mn Fe Co Ni Cu Zn Sr Ba Pb"


def pure(element, temperature=1e4, density=1e17):
    return Plasmas((element,), np.ones((1, 1)), np.array([temperature]), np.array([density]))


def test_ion_fractions_match_nist_to_their_printed_digits():
    path = shared("data/atomic/nist-libs-simulator/ion_fractions.csv")
    rows = list(csv.DictReader(path.read_text().splitlines()))
    assert len(rows) == 20
    for row in rows:
        element, stage = row["species"].split()
        ours = equilibrium(pure(element), bundled_data()).ion_fractions[0, 0, STAGES.index(stage)]
        theirs = float(row["fraction"])
        digit = 10 ** (np.floor(np.log10(theirs)) - 1)
        if stage == "III":
            assert ours == pytest.approx(theirs, rel=0.25, abs=0), row
        else:
            assert abs(round(ours / digit) - round(theirs / digit)) <= 1, row


def test_partition_functions_match_barklem_and_collet():
    rows = shared("data/atomic/partition-functions/table8_vNov2022.dat").read_text().splitlines()
    temperatures = np.array(rows[2].split()[-6:], dtype=float)
    published = {row.split()[0]: np.array(row.split()[-6:], dtype=float) for row in rows[4:]}
    for element in COMMON.split():
        ours = bundled_data().partition_functions(atomic_number(element), temperatures)
        for charge, stage in enumerate(STAGES[: 2 if element == "H" else 3]):
            assert ours[:, charge] == pytest.approx(published[f"{element}_{stage}"], rel=0.02)


def test_the_plasma_is_neutral_and_keeps_its_composition():
    atomic, fractions = bundled_data(), np.array([[0.5, 0.3, 0.2]] * 2)
    plasmas = Plasmas(("H", "O", "Ca"), fractions, np.array([6e3, 4e4]), np.array([1e16, 1e17]))
    partitions = [atomic.partition_functions(z, plasmas.temperatures) for z in plasmas.numbers]
    atoms = equilibrium(plasmas, atomic).per_state * np.stack(partitions, axis=1)
    assert (atoms @ np.arange(5)).sum(axis=1) == pytest.approx(plasmas.densities)
    assert atoms.sum(axis=2) / atoms.sum(axis=(1, 2))[:, None] == pytest.approx(fractions)
    assert not atoms[:, 0, 2:].any()


def test_oxides_by_weight_and_by_mole():
    elements, by_weight = mole_fractions(["SiO₂", "FeOT"], np.array([60.084, 71.844]))
    assert elements == ("O", "Si", "Fe")
    assert by_weight[0] == pytest.approx([0.6, 0.2, 0.2], abs=1e-4)
    assert mole_fractions(["Al2O3", "Al"], np.array([1, 1]), "mole")[1][0] == pytest.approx(
        [0.5] * 2
    )


@pytest.mark.parametrize("formula", ["fe", "Xx", "Si02", "", "CO", "SI", "Fe II"])
def test_a_doubtful_formula_is_refused(formula):
    with pytest.raises(InputError, match="Write"):
        mole_fractions([formula], np.array([1]))


def test_air_wavelengths_of_known_lines():
    vacuum = np.array([193.0905, 279.6352, 589.1583])
    assert to_air(vacuum) == pytest.approx([193.0905, 279.5528, 588.9950], abs=2e-4)
    assert to_vacuum(to_air(vacuum)) == pytest.approx(vacuum, abs=1e-6)
