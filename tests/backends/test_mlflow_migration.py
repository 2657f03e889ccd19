"""Stores at other schema revisions, created by MLflow's own migration scripts."""

import shutil
import signal
import sqlite3
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import requests
import sqlalchemy as sql
from lab import SOUND, listening, passphrase
from support import cli, mixtures

import spectrail
from spectrail import InputError
from spectrail.backends.database import engine_for, file_url, stated_url
from spectrail.backends.mlflow_copy import read_revision
from spectrail.errors import BackendError

#: Later revisions add tables, add columns and rebuild tables.
OLD_REVISION = "b7e2c1a4d9f3"
TABLES = ("experiments", "runs", "params", "metrics", "tags", "logged_models")


def get_head_revision():
    from mlflow.store.db import utils

    return utils._get_latest_schema_revision()


def create_old_store(url, source_path):
    """Create a store at OLD_REVISION that holds the rows of a real workspace's store."""
    from alembic import command
    from mlflow.store.db import utils

    engine = engine_for(url)
    utils.InitialBase.metadata.create_all(engine)
    config = utils._get_alembic_config(str(url))
    with engine.begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, OLD_REVISION)
    with engine_for(file_url(source_path)).connect() as source, engine.begin() as target:
        for name in TABLES:
            table = sql.Table(name, sql.MetaData(), autoload_with=target)
            rows = source.execute(table.select()).mappings().all()
            target.execute(table.insert(), [dict(row) for row in rows])


def read_state(url):
    with engine_for(url).connect() as connection:
        query = "SELECT run_uuid, key, value FROM metrics ORDER BY 1, 2"
        return {
            "revision": read_revision(connection),
            "tables": sorted(sql.inspect(connection).get_table_names()),
            "metrics": connection.exec_driver_sql(query).all(),
        }


def set_revision(url, revision):
    with engine_for(url).begin() as connection:
        connection.execute(sql.text("UPDATE alembic_version SET version_num = :r"), {"r": revision})


@pytest.fixture(scope="module")
def old_store_path(founded_lab, tmp_path_factory):
    path = tmp_path_factory.mktemp("old") / "mlflow.db"
    create_old_store(file_url(path), founded_lab.root / "mlflow.db")
    return path


@pytest.fixture
def old_lab(lab, old_store_path):
    shutil.copy(old_store_path, lab.root / "mlflow.db")
    return lab


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.team)])
def old_url(request, founded_lab, old_store_path, tmp_path):
    if request.param == "sqlite":
        return file_url(shutil.copy(old_store_path, tmp_path / "mlflow.db"))
    url = stated_url(request.getfixturevalue("stores").new_database())
    create_old_store(url, founded_lab.root / "mlflow.db")
    return url


def test_every_migration_script_is_named_after_its_revision():
    from spectrail.backends.mlflow_revision import check_revision
    from spectrail.backends.mlflow_schema import _load_scripts

    revisions = [script.revision for script in _load_scripts().walk_revisions()]
    assert OLD_REVISION in revisions
    for revision in revisions:
        check_revision(revision, "store")


@pytest.mark.slow
@pytest.mark.parametrize("command", ["train", "ui", "server", "mirror"])
def test_command_migrates_after_a_backup(old_lab, command):
    url = file_url(old_lab.root / "mlflow.db")
    before = read_state(url)
    if command == "train":
        run = spectrail.train(mixtures(), **SOUND, trials=2)
        assert run.run_id in {row[0] for row in read_state(url)["metrics"]}
    elif command == "mirror":
        old_lab.promote()
        assert old_lab.author.verify()["problems"] == []
    else:
        with listening(command) as address:
            response = requests.get(
                f"{address}/api/2.0/mlflow/runs/get?run_id={old_lab.runs['good']}",
                auth=(b"author", passphrase("author").encode()),
            )
        assert response.json()["run"]["info"]["status"] == "FINISHED"
    after = read_state(url)
    assert after["revision"] == get_head_revision()
    assert set(after["metrics"]) >= set(before["metrics"])
    assert read_state(file_url(old_lab.root / "mlflow-backups" / f"{OLD_REVISION}.db")) == before


@pytest.mark.slow
def test_backup_keeps_the_revision_and_restore_migrates(old_lab, tmp_path):
    before = read_state(file_url(old_lab.root / "mlflow.db"))
    spectrail.backup(tmp_path / "lab.zip")
    assert read_state(file_url(old_lab.root / "mlflow.db")) == before
    spectrail.restore(tmp_path / "lab.zip", workspace=tmp_path / "restored")
    after = read_state(file_url(tmp_path / "restored" / "mlflow.db"))
    assert (after["revision"], after["metrics"]) == (get_head_revision(), before["metrics"])


KILLED_MIGRATION = """
import os, signal, sys, sqlalchemy
from spectrail.backends import mlflow_schema

last_script = mlflow_schema._load_scripts().get_revision("head").module
last_script.upgrade = lambda: os.kill(os.getpid(), signal.SIGKILL)
mlflow_schema.upgrade_store(sqlalchemy.make_url(sys.stdin.read()))
"""


@pytest.mark.slow
def test_killed_migration_changes_nothing_and_concurrent_retries_run_once(old_url, tmp_path):
    from spectrail.backends.mlflow_schema import upgrade_store, write_snapshot

    before = read_state(old_url)
    address = old_url.render_as_string(hide_password=False)
    killed = subprocess.run([sys.executable, "-c", KILLED_MIGRATION], input=address, text=True)
    assert killed.returncode == -signal.SIGKILL
    assert read_state(old_url) == before

    backup_revisions = []

    def back_up(revision):
        write_snapshot(old_url, tmp_path / "backup.db")
        backup_revisions.append(revision)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: upgrade_store(old_url, back_up), range(3)))
    after = read_state(old_url)
    assert (after["revision"], after["metrics"]) == (get_head_revision(), before["metrics"])
    assert backup_revisions == [OLD_REVISION]
    assert read_state(file_url(tmp_path / "backup.db")) == before


@pytest.mark.slow
def test_step_applied_without_its_revision_is_not_repeated(lab):
    """MLflow's own upgrade leaves this state on SQLite when it is killed."""
    from spectrail.backends.mlflow_schema import upgrade_store

    url = file_url(lab.root / "mlflow.db")
    before = read_state(url)
    set_revision(url, "e7f8a9b0c1d2")
    upgrade_store(url)
    assert read_state(url) == before


@pytest.mark.slow
def test_failed_step_rolls_back(old_store_path, tmp_path):
    from spectrail.backends.mlflow_schema import upgrade_store

    path = shutil.copy(old_store_path, tmp_path / "mlflow.db")
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE scorer_tags (unrelated)")
    before = read_state(file_url(path))
    with pytest.raises(BackendError, match="scorer_tags already exists"):
        upgrade_store(file_url(path))
    assert read_state(file_url(path)) == before


def test_train_and_restore_refuse_a_newer_store(lab, tmp_path):
    set_revision(file_url(lab.root / "mlflow.db"), "ffffffffffff")
    content = (lab.root / "mlflow.db").read_bytes()
    with pytest.raises(InputError, match=r"newer MLflow.*ffffffffffff"):
        spectrail.train(mixtures(), **SOUND)
    spectrail.backup(tmp_path / "lab.zip")
    assert "mlflow.db" in zipfile.ZipFile(tmp_path / "lab.zip").namelist()
    with pytest.raises(InputError, match=r"lab\.zip was written by a newer MLflow"):
        spectrail.restore(tmp_path / "lab.zip", workspace=tmp_path / "restored")
    assert not (tmp_path / "restored" / "runs").exists()
    assert (lab.root / "mlflow.db").read_bytes() == content


@pytest.mark.slow
def test_servers_and_mirror_refuse_a_newer_store(lab, capsys):
    set_revision(file_url(lab.root / "mlflow.db"), "ffffffffffff")
    content = (lab.root / "mlflow.db").read_bytes()
    for command in ("ui", "server"):
        assert "newer MLflow" in cli(command, "--port", 0, status=2)[0]["error"]
    assert lab.author.submit(lab.runs["good"], "a")["version"] == 1
    message = capsys.readouterr().err
    assert "newer MLflow" in message
    assert 'File "' not in message
    assert (lab.root / "mlflow.db").read_bytes() == content


@pytest.mark.team
def test_team_server_backs_up_and_migrates_postgres(founded_lab, stores, tmp_path, monkeypatch):
    from spectrail.storage import Storage

    settings = stores.new_settings()
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    url = stated_url(settings["SPECTRAIL_DATABASE"])
    create_old_store(url, founded_lab.root / "mlflow.db")
    before = read_state(url)
    spectrail.Registry().add_person("admin", passphrase("admin"))
    spectrail.backup(tmp_path / "lab.zip")
    zipfile.ZipFile(tmp_path / "lab.zip").extract("mlflow.db", tmp_path)
    assert read_state(file_url(tmp_path / "mlflow.db")) == before

    with listening("server"):
        after = read_state(url)
    assert (after["revision"], after["metrics"]) == (get_head_revision(), before["metrics"])
    backup = Storage(settings["SPECTRAIL_BUCKET"]) / "mlflow-backups" / f"{OLD_REVISION}.db"
    backup.copy_to(Storage(str(tmp_path / "backup.db")))
    assert read_state(file_url(tmp_path / "backup.db")) == before

    set_revision(url, "ffffffffffff")
    with pytest.raises(InputError, match="newer MLflow"):
        spectrail.train(mixtures(), **SOUND)
    with pytest.raises(BackendError, match="newer MLflow"):
        spectrail.backup(tmp_path / "newer.zip")
