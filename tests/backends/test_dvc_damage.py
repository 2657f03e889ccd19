"""Damaged and missing files in a version's directory, DVC's cache and the remote."""

import shutil
from dataclasses import replace

import pytest
from support import mixtures

import spectrail
from spectrail import IntegrityError, datasets
from spectrail.backends.dvc_cache import compute_md5, get_object_key
from spectrail.storage import Storage

WHEAT = mixtures(8)


def flip_byte(path, offset=-1):
    content = bytearray(path.read_bytes())
    content[offset] ^= 1
    path.chmod(0o644)
    path.write_bytes(content)


def find_values_paths(root, version):
    """Return the largest file of a version, and its object in the cache."""
    directory = root / "datasets" / version.relative
    path = max(directory.glob("*.npy"), key=lambda path: path.stat().st_size)
    return path, root.joinpath("datasets", ".dvc", "cache", *get_object_key(compute_md5(path)))


def assert_restorable_from_cache(root, version, expected):
    shutil.rmtree(root / "datasets" / version.relative)
    assert spectrail.read(version.reference) == expected


@pytest.fixture
def root(tmp_path):
    return tmp_path / "workspace"


@pytest.fixture
def version():
    return datasets.add(WHEAT, name="wheat")[0]


@pytest.mark.parametrize("damaged", ["cache", "both", "everything"])
def test_adding_the_same_spectra_repairs_the_version(root, version, damaged):
    path, cached_path = find_values_paths(root, version)
    flip_byte(cached_path)
    if damaged == "both":
        flip_byte(path)
    if damaged == "everything":
        shutil.rmtree(path.parent)
        flip_byte(next(cached_path.parents[1].rglob("*.dir")))
    assert datasets.add(WHEAT, name="wheat") == (version, False)
    assert_restorable_from_cache(root, version, WHEAT)


def test_new_version_does_not_inherit_a_damaged_object(root, version):
    flip_byte(find_values_paths(root, version)[1])
    relabelled = replace(WHEAT, origin="synthetic")
    second, _ = datasets.add(relabelled, name="wheat")
    assert_restorable_from_cache(root, second, relabelled)


def test_load_combines_the_intact_files_of_both_copies(root, version):
    path, cached_path = find_values_paths(root, version)
    flip_byte(cached_path)
    flip_byte(path.with_name("dataset.json"), -2)  # The format version.
    assert spectrail.read("wheat@1") == WHEAT
    flip_byte(path, 10)  # The opening brace of the array's header.
    assert spectrail.read("wheat@1") == WHEAT


@pytest.mark.parametrize("kind", ["directory", pytest.param("s3", marks=pytest.mark.team)])
def test_push_replaces_each_missing_or_truncated_remote_file(version, kind, tmp_path, request):
    url = request.getfixturevalue("s3_folder") if kind == "s3" else str(tmp_path / "remote")
    datasets.push(remote=url)
    remote = Storage(url)
    expected = {name: (remote / name).read() for name in remote.files()}
    assert len(expected) == 5
    for name, content in expected.items():
        (remote / name).remove()
        assert datasets.push()[1] == [version], name
        (remote / name).write(content[:-9])
        assert datasets.push()[1] == [version], name
    assert {name: (remote / name).read() for name in remote.files()} == expected
    assert datasets.push()[1] == []


@pytest.mark.parametrize("part", ["values", "manifest", "record"])
def test_pull_names_a_damaged_version_and_fetches_the_others(root, version, part, tmp_path):
    second, _ = datasets.add(mixtures(9), name="wheat")
    datasets.push(remote=str(remote := tmp_path / "remote"))
    paths = {
        "values": remote.joinpath(*find_values_paths(root, version)[1].parts[-4:]),
        "manifest": remote.joinpath(*get_object_key(version.dvc["md5"])),
        "record": remote / "spectrail-datasets" / f"{version.reference}.json",
    }
    flip_byte(paths[part], 0)
    other = tmp_path / "other"
    with pytest.raises(IntegrityError, match=f"{version.reference} is .*damaged"):
        datasets.pull(remote=str(remote), workspace=other)
    assert datasets.versions(workspace=other) == [second]
    datasets.push()
    assert datasets.pull(workspace=other)[1] == [version]


def test_global_dvc_settings_are_ignored(root, tmp_path, monkeypatch):
    (settings := tmp_path / "settings").mkdir()
    (settings / "config").write_text(f"[cache]\n dir = {tmp_path / 'cache'}\n type = symlink\n")
    monkeypatch.setenv("DVC_GLOBAL_CONFIG_DIR", str(settings))
    monkeypatch.setenv("DVC_SYSTEM_CONFIG_DIR", str(settings))
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "site"))
    datasets.add(WHEAT, name="wheat")
    assert {path.name for path in tmp_path.iterdir()} == {"settings", "workspace"}
    assert not any(path.is_symlink() for path in root.rglob("*"))


@pytest.mark.slow
@pytest.mark.usefixtures("unmirrored")
def test_gate_and_audit_check_every_copy(lab, tmp_path):
    def submit_for_gate():
        gates = lab.author.submit(lab.runs["good"], "a")["gates"]
        return next(gate for gate in gates if gate["name"] == "dataset")

    (version,) = datasets.versions()
    datasets.add(WHEAT, name="wheat")
    datasets.push("wheat", remote=str(remote := tmp_path / "remote"))
    gate = submit_for_gate()
    assert (gate["passed"], "Not pushed" in gate["detail"]) == (False, True)
    assert "is not on" in lab.author.verify()["cautions"][-1]
    datasets.push()
    assert submit_for_gate()["passed"]

    path, cached_path = find_values_paths(lab.root, version)
    remote_path = remote.joinpath(*cached_path.parts[-4:])
    for damaged_paths in ([path], [cached_path], [remote_path], [path, cached_path]):
        for damaged_path in damaged_paths:
            flip_byte(damaged_path)
        (problem,) = lab.author.verify()["problems"]
        assert version.reference in problem
        assert lab.author.verify(repair=True)["repaired"] == [problem]
        assert {compute_md5(each) for each in (path, cached_path, remote_path)} == {
            cached_path.parent.name + cached_path.name
        }
    shutil.rmtree(lab.root / "datasets")
    assert "is missing" in lab.author.verify(repair=True)["problems"][0]
