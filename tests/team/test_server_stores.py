"""`spectrail server` on PostgreSQL and S3, behind the stack's reverse proxy."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import pytest
import requests
from lab import SOUND, Lab, listening, passphrase
from stack import Team
from support import cli, mixtures, spectrail_command

import spectrail
from spectrail.backends.bucket import Bucket
from spectrail.errors import BackendError
from spectrail.storage import Storage
from spectrail.workspace import Workspace

pytestmark = pytest.mark.team


def at_the_desk(team, who):
    return patch.dict(os.environ, team.desk(who))


@contextmanager
def at_the_server(team):
    with patch.dict(os.environ, team.settings):
        yield Workspace.at(team.root)


def mlflow_get(team, route, **query):
    trust = team.desk("second").get("REQUESTS_CA_BUNDLE")
    account = (b"second", passphrase("second").encode())
    return requests.get(f"{team.url}/{route}", query, auth=account, verify=trust)


def rows_of(url):
    """Each of MLflow's tables, less where files lie and the registry, which follows the ledger."""
    import sqlalchemy as sql

    (tables := sql.MetaData()).reflect(engine := sql.create_engine(url))
    skipped = re.compile(
        "artifact_(uri|location)|ledger.*|model_version.*|registered_model.*|workspaces"
    )
    with engine.connect() as connection:
        rows = {
            name: sorted(
                map(
                    repr,
                    connection.execute(
                        sql.select(
                            *(
                                table.c[key]
                                for key in sorted(table.c.keys())
                                if not skipped.fullmatch(key)
                            )
                        )
                    ),
                )
            )
            for name, table in tables.tables.items()
            if not skipped.fullmatch(name)
        }
    return {name: own for name, own in rows.items() if own}


@pytest.fixture(scope="module")
def lab_on_s3(stores, tmp_path_factory):
    """A server with a dataset in two versions, a run and a champion."""
    with Team(stores, tmp_path_factory.mktemp("team"), "127.0.0.1").founded() as team:
        with at_the_desk(team, "author"):
            for size in (50, 60):
                spectrail.datasets.add(mixtures(size, seed=7), name="shared")
            run = spectrail.train("shared@2", **SOUND)
            assert not [warning for warning in run.warnings if "MLflow" in warning]
            assert Lab(team.url, {"good": run.run_id}).promote()["state"] == "champion"
        yield team, run


STOCK_CLIENT = """
import sys, mlflow, numpy, spectrail.backends

print(len(mlflow.pyfunc.load_model("models:/a@champion").predict(numpy.eye(100)[:2])))
print(mlflow.artifacts.load_dict(f"runs:/{sys.argv[1]}/run.json")["run_id"])
with mlflow.start_run() as run:
    mlflow.log_text("mine", "note.txt")
files = run.info.artifact_uri
print(files.split(":")[0], mlflow.artifacts.load_text(f"{files}/note.txt"))
"""


def test_a_server_that_lost_its_folder_serves_everything_to_people_without_keys(lab_on_s3):
    team, run = lab_on_s3
    team.stop()
    shutil.rmtree(team.root)
    team.start()
    with at_the_desk(team, "second"):
        assert "AWS_SECRET_ACCESS_KEY" not in os.environ
        assert [each["run_id"] for each in cli("runs")[0]["runs"]] == [run.run_id]
        assert [version.number for version in spectrail.datasets.pull()[1]] == [1, 2]
        assert spectrail.datasets.pull()[1] == []
        assert spectrail.read("shared@1") == mixtures(50, seed=7)
        expected = spectrail.predict(run, "shared@1").values
        assert spectrail.predict("a@champion", "shared@1").values == expected
        assert spectrail.predict(run.run_id, "shared@1").values == expected
        assert Lab(team.url, {}).second.verify()["ok"]
    account = {"MLFLOW_TRACKING_USERNAME": "second", "MLFLOW_TRACKING_URI": team.url}
    account["MLFLOW_TRACKING_PASSWORD"] = passphrase("second")
    said = subprocess.check_output(
        [sys.executable, "-c", STOCK_CLIENT, run.run_id],
        env=team.desk("second") | account,
        cwd=team.folder,
        text=True,
    )
    lines = [line for line in said.splitlines() if "View" not in line]
    assert lines == ["2", run.run_id, "mlflow-artifacts mine"]


def test_the_bucket_is_a_dvc_remote_and_its_damage_is_found_and_repaired(lab_on_s3, tmp_path):
    team, _ = lab_on_s3
    with patch.dict(os.environ, team.stores.aws):
        remote = team.settings["SPECTRAIL_BUCKET"] + "/datasets"
        assert len(spectrail.datasets.pull(remote=remote)[1]) == 2
    with at_the_server(team) as place:
        bucket = Storage(place.bucket)
        for name in bucket.files():
            if re.fullmatch("registry/frozen/.*|mlartifacts/registry/.*/model.json", name):
                (bucket / name).write(b"spoilt")
    with at_the_desk(team, "admin"):
        registry = Lab(team.url, {}).admin
        assert len(problems := registry.verify()["problems"]) == 2
        assert "no sound copy of a/1" in problems[0]
        registry.verify(repair=True)
        assert registry.verify()["ok"]
        with pytest.raises(spectrail.InputError, match="at least 12 characters"):
            registry.add_person("hasty", "short")


def test_a_run_that_ends_while_the_server_is_away_is_sent_later(lab_on_s3, monkeypatch, capsys):
    from spectrail.api import continuing

    team, _ = lab_on_s3
    share = continuing.share_folder
    monkeypatch.setattr(continuing, "share_folder", lambda *given: (team.stop(), share(*given)))
    with at_the_desk(team, "author"):
        try:
            run = spectrail.train("shared@1", **SOUND)
        finally:
            team.start()
        assert "1 run in" in capsys.readouterr().err
        assert not (team.root / "runs" / run.run_id).exists()
        assert run.run_id in [each["run_id"] for each in cli("runs")[0]["runs"]]
    with at_the_server(team) as place:
        assert place.runs / run.run_id in Bucket(place).kept(place.runs)


def test_the_site_and_mlflows_pages_through_the_proxy(lab_on_s3, browser, tmp_path):
    team, run = lab_on_s3
    with pytest.raises(requests.exceptions.SSLError):
        requests.get(f"{team.url}/health")
    context = browser.new_context(ignore_https_errors=True)
    page, asked = context.new_page(), set()
    page.on("request", lambda request: asked.add(request.url.split("/")[2]))
    page.goto(f"{team.url}/models/a/1")
    page.get_by_label("Name").fill("second")
    page.get_by_label("Passphrase").fill(passphrase("second"))
    page.get_by_role("button", name="Sign in").click()
    page.locator("h1 .champion").wait_for()
    assert {cookie["secure"] for cookie in context.cookies()} == {True}
    logged = mlflow_get(team, "api/2.0/mlflow/runs/get", run_id=run.run_id).json()["run"]["info"]
    where = f"experiments/{logged['experiment_id']}/runs/{run.run_id}/artifacts/study.yaml"
    page.goto(f"{team.url}/mlflow/#/{where}")
    page.get_by_text("split.json").nth(1).wait_for()  # In the list, and in the file's text.
    page.screenshot(path=f"{os.environ.get('SPECTRAIL_SCREENSHOTS', tmp_path)}/artifacts.png")
    assert team.stores.aws["AWS_ENDPOINT_URL"].split("/")[2] not in asked


def test_a_servers_backup_restores_to_a_folder_and_no_secret_is_anywhere(lab_on_s3, tmp_path):
    team, run = lab_on_s3
    environment = {**os.environ, **team.settings}
    made, said = cli("backup", file := tmp_path / "team.zip", env=environment)  # An empty folder.
    assert (made["versions"], made["datasets"], made["damaged"]) == (1, 2, [])
    assert (
        "Not empty: the database in $SPECTRAIL_DATABASE, s3://"
        in (cli("restore", file, "--workspace", tmp_path / "other", env=environment, status=2)[1])
    )
    spectrail.restore(file, workspace=(new := tmp_path / "new"))
    assert Lab(new, {}).author.verify()["ok"]
    assert rows_of(f"sqlite:///{new}/mlflow.db") == rows_of(team.settings["SPECTRAIL_DATABASE"])
    assert len(list(new.glob(f"mlartifacts/*/{run.run_id}/artifacts/run.json"))) == 1

    with zipfile.ZipFile(file) as archive:
        texts = [archive.read(name) for name in archive.namelist()]
    texts += [path.read_bytes() for path in team.folder.rglob("*") if path.is_file()]
    password = re.findall(":([0-9a-f]+)@", team.stores.postgres)[0]
    for secret in (password, team.settings["AWS_SECRET_ACCESS_KEY"], passphrase("author")):
        assert not [text for text in [said.encode(), *texts] if secret.encode() in text]


def test_an_embedded_workspace_moves_to_a_server(lab, stores, tmp_path):
    lab.promote()
    before, history = lab.author.log(), rows_of(f"sqlite:///{lab.root}/mlflow.db")
    predicted = spectrail.predict("a@champion", mixtures(3)).values
    datasets = spectrail.datasets.versions()
    spectrail.backup(file := tmp_path / "lab.zip")
    team = Team(stores, tmp_path / "team")
    assert "keeps its own records" in cli("server", env=os.environ | team.settings, status=2)[1]
    shutil.rmtree(lab.root)

    failing = patch("spectrail.backends.mlflow_copy.load", side_effect=OSError("Disk full"))
    with at_the_server(team), failing, pytest.raises(OSError, match="Disk full"):
        spectrail.restore(file, workspace=team.root)
    cli("restore", file, "--workspace", team.root, env=os.environ | team.settings)
    assert rows_of(team.settings["SPECTRAIL_DATABASE"]) == history
    assert len(history["runs"]) > 3
    shutil.rmtree(team.root)
    with team, at_the_desk(team, "author"):
        moved = Lab(team.url, lab.runs)
        assert moved.author.log() == before
        assert spectrail.datasets.versions() == datasets
        assert spectrail.predict("a@champion", mixtures(3)).values == predicted
        record = mlflow_get(team, "get-artifact", run_id=lab.runs["poor"], path="run.json")
        assert record.json()["run_id"] == lab.runs["poor"]
        assert moved.promote("equal")["state"] == "champion"
        run = spectrail.train(datasets[0].reference, name="a new experiment", **SOUND)
        assert mlflow_get(team, "api/2.0/mlflow/runs/get", run_id=run.run_id).ok
        assert moved.author.verify()["ok"]


def test_a_database_alone_keeps_only_the_ledger_as_before(lab, stores, tmp_path, monkeypatch):
    spectrail.backup(file := tmp_path / "lab.zip")
    monkeypatch.setenv("SPECTRAIL_DATABASE", url := stores.new_database())
    spectrail.restore(file, workspace=(new := tmp_path / "new"))
    assert (new / "mlflow.db").exists()
    assert (rows_of(url), (new / "registry" / "ledger.db").exists()) == ({}, False)
    with listening("server", "--workspace", new) as address:
        assert Lab(address, lab.runs).promote()["state"] == "champion"
    assert spectrail.backup(tmp_path / "again.zip", workspace=new)["entries"] == 6


def test_what_is_missing_at_start_up_is_named_and_no_secret(lab_on_s3, stores):
    from programs import free_ports

    own, closed = lab_on_s3[0].settings, f"127.0.0.1:{free_ports(1)[0]}"
    database, wrong = own["SPECTRAIL_DATABASE"], "wrong-s3cret"
    password = re.findall(":([0-9a-f]+)@", database)[0]
    for changed, *expected in [
        ({"SPECTRAIL_DATABASE": ""}, "needs $SPECTRAIL_DATABASE"),
        ({"SPECTRAIL_DATABASE": database.replace(password, f"a@{wrong}")}, "%40"),
        ({"SPECTRAIL_BUCKET": f"s3://key:{wrong}@spectrail"}, "usual AWS variables"),
        ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "needs $AWS_ACCESS_KEY_ID"),
        (
            {
                "SPECTRAIL_DATABASE": database.replace(password, wrong),
                "AWS_SECRET_ACCESS_KEY": wrong,
            },
            *("password authentication failed", "SignatureDoesNotMatch"),
        ),
        (
            {"SPECTRAIL_DATABASE": f"{database}x", "AWS_ENDPOINT_URL": f"http://{closed}"},
            *("does not exist", f"cannot be reached at {closed}"),
        ),
        ({"SPECTRAIL_BUCKET": "s3://absent/lab"}, "that the bucket exists"),
        ({"SPECTRAIL_BUCKET": stores.new_folder()}, "has none of the models"),
        ({"SPECTRAIL_DATABASE": stores.new_database()}, "names another database"),
    ]:
        done = subprocess.run(
            spectrail_command("server", "--port", 0),
            env=os.environ | own | changed,
            capture_output=True,
            text=True,
            timeout=90,
        )
        assert done.returncode in (1, 2)
        assert [part for part in expected if part not in done.stderr] == [], done.stderr
        assert not re.search(f"{wrong}|{password}|Traceback", done.stderr)


def test_behind_the_proxy_a_lockout_follows_the_clients_own_address(lab_on_s3):
    from requests.adapters import HTTPAdapter

    team, _ = lab_on_s3

    def ask(source, secret, claimed="192.0.2.1"):
        (adapter := HTTPAdapter()).init_poolmanager(1, 1, source_address=(source, 0))
        (session := requests.Session()).mount("https://", adapter)
        account, headers = (b"approver", secret.encode()), {"X-Forwarded-For": claimed}
        return session.get(f"{team.url}/spectrail/runs", auth=account, headers=headers).status_code

    with at_the_desk(team, "approver"):
        tries = [ask("127.0.0.2", "wrong", f"192.0.2.{number}") for number in range(6)]
        assert tries == [401] * 5 + [429]
        assert ask("127.0.0.3", passphrase("approver")) == 200


def test_https_without_a_proxy(lab, tmp_path, monkeypatch):
    from make_secrets import certify

    certify(tmp_path, "127.0.0.1")
    certify(tmp_path / "other", "127.0.0.1")
    flags = ["server", "--certificate", tmp_path / "certificate.pem", "--key"]
    said = cli(*flags, tmp_path / "other" / "key.pem", "--port", 0, status=2)[1]
    assert "are not a certificate and its key" in said
    with listening(*flags, tmp_path / "key.pem") as url:
        with pytest.raises(BackendError, match="REQUESTS_CA_BUNDLE"):
            Lab(url, {}).author.people()
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "authority.pem"))
        assert Lab(url, lab.runs).promote()["state"] == "champion"
        assert "secure" in requests.get(f"{url}/login").headers["set-cookie"].lower()


def test_while_s3_is_away_people_sign_in_and_nothing_is_half_added(tmp_path):
    import psutil
    from stack import started_stores

    before = set(psutil.Process().children())
    with started_stores() as stores, ExitStack() as running:
        shutil.rmtree((team := Team(stores, tmp_path / "team").founded()).root)
        running.enter_context(team)
        (s3,) = (p for p in set(psutil.Process().children()) - before if p.name() == "weed")
        s3.kill()
        with at_the_desk(team, "author"):
            with pytest.raises(BackendError, match=r"remote .* failed"):
                spectrail.datasets.add(mixtures(8), name="wheat")
            assert spectrail.datasets.versions() == []
            assert Lab(team.url, {}).admin.set_role("author", "approver")["role"] == "approver"
