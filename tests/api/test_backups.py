"""Backing up and restoring an embedded workspace."""

import hashlib
import json
import shutil
import sqlite3
import threading
import zipfile
from contextlib import closing

import pytest
from lab import Lab, passphrase
from support import ROOT, cli, mixtures

import spectrail
from spectrail import InputError, IntegrityError


@pytest.fixture
def no_mirror(unmirrored, monkeypatch):
    monkeypatch.setattr("spectrail.api.restoring.mirror", lambda books: [])


def rewritten(backup, path, change, rehash=False):
    """A backup whose files went through `change`, by someone who may also fix the manifest."""
    with zipfile.ZipFile(backup) as archive:
        archive.extractall(folder := path.with_suffix(""))
    change(folder)
    if rehash:
        manifest = json.loads((folder / "backup.json").read_text())
        for name in manifest["files"]:
            manifest["files"][name] = hashlib.sha256((folder / name).read_bytes()).hexdigest()
        (folder / "backup.json").write_text(json.dumps(manifest))
    return shutil.make_archive(str(folder), "zip", folder)


@pytest.mark.slow
def test_a_restored_workspace_stands_alone_with_everything(lab, tmp_path):
    import mlflow

    lab.promote()
    before = lab.author.log(), spectrail.predict("a@champion", mixtures(3)).values
    datasets, new = spectrail.datasets.versions(), tmp_path / "new"
    made, _ = cli("backup", file := tmp_path / "lab.zip")
    assert (made["runs"], made["versions"], made["people"], made["damaged"]) == (3, 1, 4, [])
    assert file.stat().st_mode & 0o077 == 0
    shutil.rmtree(lab.root)
    assert spectrail.restore(file, workspace=new)["checkpoint"] == made["checkpoint"]

    restored = Lab(new, lab.runs)
    predicted = spectrail.predict("a@champion", mixtures(3), workspace=new).values
    assert (restored.author.log(), predicted) == before
    assert restored.author.verify()["ok"]
    assert spectrail.datasets.versions(workspace=new) == datasets
    shutil.rmtree(new / "datasets" / datasets[0].relative)  # DVC's cache has it again.
    assert len(spectrail.read(datasets[0].reference, workspace=new).samples) == 80
    client = mlflow.MlflowClient(f"sqlite:///{new}/mlflow.db")
    assert client.get_run(lab.runs["good"]).info.artifact_uri.startswith(new.as_uri())
    assert "run.json" in [file.path for file in client.list_artifacts(lab.runs["good"])]


@pytest.mark.slow
@pytest.mark.usefixtures("no_mirror")
def test_nothing_is_overwritten_and_nothing_damaged_is_restored(lab, tmp_path):
    lab.promote()
    spectrail.backup(file := tmp_path / "lab.zip")
    with pytest.raises(InputError, match="already exists"):
        spectrail.backup(file)
    with pytest.raises(InputError, match="overwrites nothing"):
        spectrail.restore(file)
    with pytest.raises(InputError, match="nothing to back up"):
        spectrail.backup(tmp_path / "other.zip", workspace=tmp_path / "typo")

    def spoil(pattern):
        return lambda folder: next(folder.glob(pattern)).write_text("{}")

    def edit(script):
        def change(folder):
            with closing(sqlite3.connect(folder / "registry" / "ledger.db")) as database:
                database.executescript(script)

        return change

    (cut := tmp_path / "cut.zip").write_bytes(file.read_bytes()[:-1000])
    with pytest.raises(IntegrityError, match="damaged"):
        spectrail.restore(cut, workspace=(new := tmp_path / "new"))
    cases = {
        "does not match its hash": (spoil("runs/*/split.json"), False),
        "not those that were signed": (spoil("registry/frozen/*/findings.json"), True),
        "is invalid": (edit("UPDATE ledger SET body = replace(body, 'Sound', 'Found')"), True),
        "cut off": (edit("DELETE FROM ledger WHERE number = 6"), True),
        "key of admin is missing": (edit("DELETE FROM ledger_keys"), True),
    }
    for number, (message, how) in enumerate(cases.items()):
        with pytest.raises(IntegrityError, match=message):
            spectrail.restore(rewritten(file, tmp_path / f"{number}.zip", *how), workspace=new)
        assert [path.name for path in new.iterdir()] == [".gitignore"]

    spoil(f"runs/{lab.runs['poor']}/model/model.json")(lab.root)
    assert spectrail.backup(tmp_path / "second.zip")["damaged"] == [f"runs/{lab.runs['poor']}"]
    spoil("registry/frozen/*/findings.json")(lab.root)
    with pytest.raises(IntegrityError, match="does not verify"):
        spectrail.backup(tmp_path / "third.zip")
    assert not (tmp_path / "third.zip").exists()


@pytest.mark.slow
@pytest.mark.usefixtures("no_mirror")
def test_a_backup_taken_while_people_sign_is_whole(lab, tmp_path):
    def work():
        for run in ("good", "equal", "good"):
            lab.promote(run)
            lab.admin.replace_key("second", passphrase("second"))

    (working := threading.Thread(target=work)).start()
    taken = {}
    while working.is_alive():
        made = spectrail.backup(tmp_path / f"{len(list(tmp_path.glob('*.zip')))}.zip")
        taken[made["entries"]] = made
    assert len(taken) > 1
    for entries, made in list(taken.items())[::2]:
        restored = spectrail.restore(made["backup"], workspace=tmp_path / f"at-{entries}")
        assert (restored["checkpoint"], restored["damaged"]) == (made["checkpoint"], [])


@pytest.mark.slow
def test_an_interrupted_study_goes_on_where_it_is_restored(tmp_path, monkeypatch):
    from spectrail.study.journal import Journal

    def keep_two(journal, trial, seconds, keep=Journal.keep):
        keep(journal, trial, seconds)
        if trial.number == 1:
            raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(Journal, "keep", keep_two)
        with pytest.raises(KeyboardInterrupt):
            spectrail.train(mixtures(), target="a", models="pls", trials=4, progress=False)
    spectrail.backup(tmp_path / "lab.zip")
    shutil.rmtree(tmp_path / "workspace")
    spectrail.restore(tmp_path / "lab.zip", workspace=tmp_path / "new")
    assert len(list(tmp_path.glob("new/unfinished/*/trials/*"))) == 2
    assert spectrail.resume("last", workspace=tmp_path / "new", progress=False).trials == 4


@pytest.mark.usefixtures("no_mirror")
def test_the_first_releases_workspace(tmp_path):
    shutil.unpack_archive(ROOT / "tests" / "stored" / "format-1.zip", tmp_path / "workspace")
    spectrail.backup(tmp_path / "lab.zip")
    restored = spectrail.restore(tmp_path / "lab.zip", workspace=tmp_path / "new")
    assert (restored["runs"], restored["damaged"]) == (9, [])
    registry = spectrail.Registry(tmp_path / "new", "approver", "approver")
    assert registry.retire("amount/1", "Its key still signs.")["state"] == "retired"
