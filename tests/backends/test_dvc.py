import shutil
import subprocess

import pytest
from support import case, cli, mixtures, program

import spectrail
from spectrail import InputError, IntegrityError, datasets


def spoil(folder):
    largest = max((p for p in folder.rglob("*") if p.is_file()), key=lambda p: p.stat().st_size)
    largest.chmod(0o644)
    largest.write_bytes(largest.read_bytes()[:-8] + b"12345678")


def test_versions_are_numbered_named_by_hash_and_known_to_dvc(tmp_path):
    first, new = datasets.add(mixtures(8), name="Wheat 2024", note="harvest")
    second, _ = datasets.add(mixtures(9), name="wheat 2024", origin="synthetic")
    assert (new, datasets.add(mixtures(8), name="wheat-2024")) == (True, (first, False))
    assert [(v.number, v.origin) for v in datasets.versions()] == [
        (1, "measured"),
        (2, "synthetic"),
    ]
    for name in ("wheat-2024@1", "wheat-2024@v1", first.reference):
        assert spectrail.read(name) == mixtures(8)
    assert spectrail.read("wheat-2024@latest").origin == "synthetic"
    with pytest.raises(InputError, match="does not name one version"):
        spectrail.read("wheat-2024@3")

    from dvc.repo import Repo

    with Repo(str(tmp_path / "workspace" / "datasets")) as repository:
        assert {out.hash_info.value for out in repository.index.outs} == {
            first.dvc["md5"],
            second.dvc["md5"],
        }
        assert repository.status() == {}


def test_a_damaged_or_deleted_version_is_restored_or_refused(tmp_path):
    version, _ = datasets.add(mixtures(8), name="wheat")
    root = tmp_path / "workspace" / "datasets"
    for harm in (spoil, shutil.rmtree):
        harm(root / version.relative)
        assert spectrail.read("wheat@1") == mixtures(8)
    spoil(root / version.relative)
    spoil(root / ".dvc" / "cache")
    with pytest.raises(IntegrityError):
        spectrail.read("wheat@1")


def test_the_users_git_repository_is_left_as_it_was(tmp_path):
    def git(*words):
        return subprocess.check_output([program("git"), *words], cwd=tmp_path, text=True)

    git("init", "--quiet")
    shutil.copy(case("spectra.csv"), tmp_path)
    before = git("status", "--porcelain"), sorted((tmp_path / ".git").rglob("*"))
    result, _ = cli("data", "add", "spectra.csv", cwd=tmp_path)
    assert result["sources"] == ["spectra.csv"]
    assert (git("status", "--porcelain"), sorted((tmp_path / ".git").rglob("*"))) == before


def share_through(remote, tmp_path):
    versions = [datasets.add(mixtures(size), name="wheat")[0] for size in (8, 9)]
    assert datasets.push(remote=remote)[1] == versions
    assert datasets.push()[1] == []
    other = {"workspace": tmp_path / "other"}
    datasets.add(mixtures(5), name="wheat", **other)
    assert [v.number for v in datasets.pull(remote=remote, **other)[1]] == [2, 3]
    assert spectrail.read("wheat@1", **other) == mixtures(5)
    assert spectrail.read(versions[0].reference, **other) == mixtures(8)
    spoil(tmp_path / "other" / "datasets" / versions[1].relative)
    spoil(tmp_path / "other" / "datasets" / ".dvc" / "cache")
    assert [v.hash for v in datasets.pull(**other)[1]] == [versions[1].hash]
    assert spectrail.read(versions[1].reference, **other) == mixtures(9)


def test_push_and_pull_through_a_folder(tmp_path):
    share_through(str(tmp_path / "remote"), tmp_path)
    spoil(tmp_path / "remote")
    with pytest.raises(IntegrityError, match="missing or damaged"):
        datasets.pull(remote=str(tmp_path / "remote"), workspace=tmp_path / "third")
    with pytest.raises(InputError, match="holds no datasets"):
        datasets.pull(remote=str(tmp_path / "typo"))


@pytest.mark.team
def test_push_and_pull_through_s3(s3_folder, tmp_path):
    share_through(s3_folder, tmp_path)
