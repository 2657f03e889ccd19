"""Tampering, crashes and crowds."""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from lab import ROLES, passphrase
from support import cli, mixtures

import spectrail
from spectrail import IntegrityError
from spectrail.registry import ledger
from spectrail.registry.books import Books
from spectrail.registry.entry import Entry
from spectrail.registry.policy import Policy
from spectrail.workspace import Workspace


def edit(lab, script):
    with closing(sqlite3.connect(lab.root / "registry" / "ledger.db")) as database:
        database.executescript(script)


def mlflow_client(lab):
    import mlflow

    return mlflow.MlflowClient(f"sqlite:///{lab.root / 'mlflow.db'}")


@pytest.mark.usefixtures("unmirrored")
def test_any_entry_edited_removed_or_reordered_is_caught(lab):
    lab.promote()
    path = lab.root / "registry" / "ledger.db"
    sound = path.read_bytes()
    for n in range(1, 7):
        for script in (
            f"UPDATE ledger SET body = replace(body, '+00:00', '+01:00') WHERE number = {n}",
            f"UPDATE ledger SET signature = upper(signature) WHERE number = {n}",
            f"UPDATE ledger SET body = '[]' WHERE number = {n}",
            f"DELETE FROM ledger WHERE number = {n}",
            f"UPDATE ledger SET number = {9 if n == 1 else 0} WHERE number = {n}",
        ):
            edit(lab, script)
            assert not lab.author.verify()["ok"], script
            with pytest.raises(IntegrityError):
                spectrail.load("a@champion")
            path.write_bytes(sound)
    assert lab.author.verify()["ok"]


@pytest.mark.usefixtures("unmirrored")
def test_a_well_signed_entry_that_breaks_the_rules_is_caught(lab):
    version = lab.author.submit(lab.runs["good"], "a")
    books = Books(Workspace.at(lab.root))
    facts = {key: version[key] for key in ("name", "version", "digest")}
    signer = books.unlock("author", passphrase("author"))
    books.ledger.append(Entry.signed(signer, books.entries(), "approved", **facts), {})
    assert 'takes the role "approver"' in lab.author.verify()["problems"][0]


@pytest.mark.usefixtures("unmirrored")
def test_a_saved_checkpoint_exposes_a_cut_tail(lab, tmp_path):
    lab.promote()
    lab.author.verify(save_checkpoint=tmp_path / "checkpoint.json")
    edit(lab, "DELETE FROM ledger WHERE number = 6")
    (lab.root / "registry" / "checkpoint.json").unlink()
    assert lab.author.verify()["ok"]
    assert "cut off" in lab.author.verify(checkpoint=tmp_path / "checkpoint.json")["problems"][0]


@pytest.mark.slow
@pytest.mark.usefixtures("unmirrored")
def test_one_changed_byte_anywhere_is_caught_and_refused(lab):
    frozen = lab.root / "registry" / "frozen" / lab.promote()["digest"]
    for path in (path for path in frozen.rglob("*") if path.is_file()):
        sound = path.read_bytes()
        path.write_bytes(sound[:-1] + bytes([sound[-1] ^ 1]))
        assert not lab.author.verify()["ok"]
        with pytest.raises(IntegrityError, match="not those that were signed"):
            spectrail.predict("a@champion", mixtures(1))
        path.write_bytes(sound)
    next((frozen / "model").glob("*.npy")).write_bytes(b"")
    assert "not those that were signed" in cli("serve", "a@champion", "--port", 0, status=1)[1]


@pytest.mark.slow
def test_mlflow_mirrors_the_ledger_and_meddling_there_is_caught(lab):
    import mlflow

    lab.promote()
    lab.author.submit(lab.runs["poor"], "a")
    client = mlflow_client(lab)
    champion = client.get_model_version_by_alias("a", "champion")
    found = mlflow.pyfunc.load_model(champion.source).predict(mixtures(2).values)["value"]
    assert list(found) == spectrail.predict("a@champion", mixtures(2)).values
    client.set_registered_model_alias("a", "champion", "2")
    (Path(champion.source.removeprefix("file://")) / "MLmodel").write_text("flavors: {}")
    lab.author.submit(lab.runs["equal"], "another")
    assert len(lab.author.verify()["problems"]) == 2
    assert spectrail.predict("a@champion", mixtures(1)).model == "a/1"
    repaired = lab.author.verify(repair=True)
    assert (repaired["ok"], len(repaired["repaired"])) == (True, 2)
    assert str(client.get_model_version_by_alias("a", "champion").version) == "1"


KILLED_APPROVAL = """
import os, signal, sys
import spectrail
from spectrail.backends.child import Child
from spectrail.registry import books, ledger, mirror

owner, name = {
    "before the entry": (ledger.Ledger, "append"),
    "before the checkpoint": (books.Books, "_remember"),
    "before the mirror": (mirror, "Child"),
    "during the mirror": (Child, "receive"),
    "before its note": (mirror, "write_json"),
}[sys.argv[1]]
setattr(owner, name, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
spectrail.Registry(None, "approver", sys.argv[2]).approve(sys.argv[3], "Sound.")
"""


@pytest.mark.slow
def test_a_kill_at_each_step_leaves_the_old_state_or_the_new_and_the_mirror_heals(lab, monkeypatch):
    steps = [
        "before the checkpoint",
        "before the entry",
        "before the mirror",
        "during the mirror",
        "before its note",
    ]
    with monkeypatch.context() as quickly:
        quickly.setattr("spectrail.registry.operations.mirror", lambda books: [])
        for _ in steps:
            lab.author.submit(lab.runs["good"], "a")
    for number, (step, champion) in enumerate(zip(steps, (1, 1, 3, 4, 5), strict=True), start=1):
        command = [
            sys.executable,
            "-c",
            KILLED_APPROVAL,
            step,
            passphrase("approver"),
            f"a/{number}",
        ]
        assert subprocess.run(command).returncode == -signal.SIGKILL
        assert spectrail.predict("a@champion", mixtures(1)).model == f"a/{champion}"
        assert lab.author.verify()["ok"]
        assert (
            int(mlflow_client(lab).get_model_version_by_alias("a", "champion").version) == champion
        )


@pytest.mark.slow
@pytest.mark.parametrize("database", ["sqlite", pytest.param("postgres", marks=pytest.mark.team)])
def test_twenty_promotions_at_once_leave_one_champion(lab, database, request, monkeypatch):
    if database == "postgres":
        shutil.rmtree(lab.root / "registry")
        monkeypatch.setenv("SPECTRAIL_DATABASE", request.getfixturevalue("stores").new_database())
        for who, role in ROLES.items():
            lab.admin.add_person(who, passphrase(who), role)
    with ThreadPoolExecutor(20) as pool:
        versions = list(pool.map(lambda _: lab.promote()["version"], range(20)))
    assert sorted(versions) == list(range(1, 21))
    states = [version["state"] for version in lab.author.models()["versions"]]
    assert sorted(states) == ["champion"] + ["superseded"] * 19
    result = lab.author.verify()
    assert (result["ok"], result["entries"]) == (True, 44)
    assert (lab.root / "registry" / "ledger.db").exists() == (database == "sqlite")


@pytest.mark.slow
@pytest.mark.usefixtures("unmirrored")
def test_who_was_champion_then(lab):
    lab.promote()
    lab.promote("equal")
    times = [entry["time"] for entry in lab.author.log("a")["entries"]]
    assert [lab.author.log("a", at)["champions"]["a"] for at in times] == [None, 1, 1, 2]
    assert lab.author.log(at="2001-01-01") == {
        "entries": [],
        "champions": {},
        "at": lab.author.log(at="2001-01-01")["at"],
    }


@pytest.mark.usefixtures("unmirrored")
def test_a_dossier_verifies_with_no_workspace_and_shows_text_as_text(lab, tmp_path, browser):
    lab.author.submit(lab.runs["good"], "a")
    lab.approver.approve("a/1", reason := "<script>window.ran=1</script> =1+1")
    dossier = Path(lab.author.export(tmp_path / "dossier")["dossier"])
    shutil.rmtree(lab.root)
    assert cli("audit", "verify", dossier)[0]["ok"]
    page = browser.new_page()
    page.goto((dossier / "index.html").as_uri())
    assert reason in page.inner_text("main")
    assert page.evaluate("window.ran") is None
    for path in (
        dossier / "index.html",
        dossier / "ledger.jsonl",
        next(dossier.rglob("findings.json")),
    ):
        sound = path.read_text()
        path.write_text(sound.replace("a", "b", 1))
        assert not spectrail.Registry().verify(dossier)["ok"]
        path.write_text(sound)


def test_a_later_schema_migrates_the_ledger_and_an_earlier_release_refuses_it(lab, monkeypatch):
    before = lab.author.log()
    with monkeypatch.context() as later:
        added = "ALTER TABLE ledger ADD COLUMN note TEXT"
        later.setattr(
            ledger, "MIGRATIONS", [*ledger.MIGRATIONS, lambda c: c.exec_driver_sql(added)]
        )
        assert lab.author.log() == lab.author.log() == before
    with pytest.raises(spectrail.InputError, match="newer release"):
        lab.author.log()


def test_the_default_policy_is_the_one_that_existing_ledgers_were_signed_under():
    assert json.loads(Policy().model_dump_json(exclude_none=True)) == {
        **{"approvals": 1, "self_approval": False, "gates": {}, "scores": {}},
        **{"rmse_margin": 0.25, "accuracy_margin": 0.05, "least_samples": 8, "most_test_uses": 10},
    }
