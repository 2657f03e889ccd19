"""`data add` with `--append` and `--replace`, and the versions that `train` stores."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas
import pytest
from click.testing import CliRunner
from lab import SOUND
from support import WAVELENGTHS, mixtures

import spectrail
from spectrail import InputError, Spectra, datasets
from spectrail.api.team import store_dataset
from spectrail.cli import cli
from spectrail.errors import BackendError

ALL = mixtures(24, replicates=2)
FIRST, SECOND, THIRD = (ALL.select(ALL.samples.ids[start : start + 8]) for start in (0, 8, 16))
FIRST_TWO = ALL.select(ALL.samples.ids[:16]).sorted()


def rebuild(spectra, values=None, axis=WAVELENGTHS, ids=None, **columns):
    values = spectra.values if values is None else values
    return Spectra.from_arrays(values, axis, ids=ids or spectra.ids, columns=columns)


def run_add(*arguments):
    return CliRunner().invoke(cli, ["data", "add", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture(autouse=True)
def _corn():
    datasets.add(FIRST, name="corn")


def test_unrelated_batch_requires_append_or_replace(tmp_path):
    datasets.export(SECOND, out=(path := tmp_path / "batch2.csv"))
    with pytest.raises(InputError, match=r"No sample id in .*batch2\.csv.*--append.*--replace"):
        run_add(path, "--name", "corn")
    assert len(datasets.versions()) == 1
    assert (
        "8 samples added, 0 changed, 0 removed" in run_add(path, "--name=corn", "--append").stdout
    )
    assert spectrail.read("corn@latest").ids == FIRST_TWO.ids
    assert "Already stored" in run_add(path, "--name=corn", "--append").stdout
    output = run_add(path, "--name=corn", "--replace").stdout
    assert "0 samples added, 0 changed, 8 removed" in output
    assert "Removed 8 samples: S0, S1" in output
    assert spectrail.read("corn@latest").ids == SECOND.ids


def test_python_prints_the_changes(capsys):
    datasets.add(ALL.select(ALL.samples.ids[2:11]), name="corn")
    assert "3 samples added, 0 changed, 2 removed" in capsys.readouterr().err
    assert not datasets.add(FIRST, name="corn")[1]
    assert "corn@latest is still version 2" in capsys.readouterr().err


def test_overlapping_batch_adds_only_new_samples():
    datasets.add(ALL.select(ALL.samples.ids[4:16]), name="corn", append=True)
    assert spectrail.read("corn@latest") == FIRST_TWO


@pytest.mark.parametrize(
    "batch",
    [
        rebuild(FIRST),
        rebuild(FIRST, ids=[sample_id.replace("S", "s0") for sample_id in FIRST.ids]),
        rebuild(FIRST, FIRST.values.astype(np.float32)),
    ],
    ids=["unlabelled", "respelled ids", "float32"],
)
def test_copies_do_not_become_replicates(batch):
    version, is_new = datasets.add(batch, name="corn", append=True)
    assert (version.number, is_new) == (1, False)


def test_copies_without_ids_match_at_any_row():
    frame = pandas.DataFrame(ALL.values[:6], columns=WAVELENGTHS)
    datasets.add(frame[3:].reset_index(drop=True), name="plain")
    assert datasets.add(frame, name="plain", append=True)[0].samples == 6


def test_version_read_with_its_own_batch_keeps_one_copy():
    for _ in range(2):
        datasets.add("corn@latest", SECOND, name="corn")
    assert len(datasets.versions()) == 2
    assert spectrail.read("corn@latest") == FIRST_TWO


@pytest.mark.parametrize("values", [SECOND.values, FIRST.values.round(4)], ids=["other", "rounded"])
def test_other_spectra_under_a_stored_id_are_refused(values):
    with pytest.raises(InputError, match="already has other spectra for 8 ids: S0"):
        datasets.add(rebuild(FIRST, values), name="corn", append=True)


def test_append_updates_labels_and_keeps_those_left_empty(capsys):
    datasets.add(rebuild(FIRST, a=[7, 7, *[None] * 14]), name="corn", append=True)
    assert spectrail.read("corn@2").column("a").cells == ("7", *FIRST.column("a").cells[1:])
    assert "0 samples added, 1 changed, 0 removed" in capsys.readouterr().err


def test_append_never_alters_the_stored_axis():
    with pytest.raises(InputError, match="must cover its range"):
        datasets.add(rebuild(SECOND, axis=WAVELENGTHS + 10), name="corn", append=True)
    wider = rebuild(SECOND, np.pad(SECOND.values, ((0, 0), (0, 1))), [*WAVELENGTHS, 1300])
    datasets.add(wider, name="corn", append=True)
    np.testing.assert_array_equal(spectrail.read("corn@latest").values, FIRST_TWO.values)


def test_concurrent_appends_keep_both_batches():
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda batch: datasets.add(batch, name="corn", append=True), [SECOND, THIRD]))
    assert spectrail.read("corn@latest") == ALL.sorted()


def test_append_reports_a_version_added_by_another_client(monkeypatch):
    def store_after_other_client(workspace, spectra, name, note):
        store_dataset(workspace, ALL.select(FIRST.ids + THIRD.ids), name)
        return store_dataset(workspace, spectra, name, note)

    with monkeypatch.context() as patch:
        patch.setattr("spectrail.api.dataset_versions.store_dataset", store_after_other_client)
        with pytest.raises(BackendError, match="data add corn@2 --name corn --append"):
            datasets.add(SECOND, name="corn", append=True)
    datasets.add("corn@2", name="corn", append=True)
    assert spectrail.read("corn@latest") == ALL.sorted()


def test_invalid_flag_combinations():
    with pytest.raises(InputError, match="not both"):
        datasets.add(SECOND, name="corn", append=True, replace=True)
    with pytest.raises(InputError, match="requires --name"):
        datasets.add(SECOND, append=True)


@pytest.mark.slow
def test_train_on_an_unrelated_file_keeps_the_latest_version(tmp_path, capsys):
    datasets.export(ALL.select(ALL.samples.ids[8:]), out=(path := tmp_path / "corn.csv"))
    run = spectrail.train(path, **SOUND | {"progress": True}, trials=2)
    assert run.dataset_version.startswith("corn-2@")
    assert "Stored as corn-2" in capsys.readouterr().err
    assert spectrail.read("corn@latest") == FIRST
