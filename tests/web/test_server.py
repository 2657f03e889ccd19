"""`spectrail server`, as a real process, with the stock MLflow client and a real browser."""

import http.client
import os
import re
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
import requests
from lab import SOUND, Lab, account, listening, passphrase
from support import cli, mixtures

import spectrail
from spectrail.registry.state import Person
from spectrail.web.guard import allows


def basic(who, secret=None):
    return who.encode(), (secret or passphrase(who)).encode()


@pytest.fixture(scope="module")
def server(founded_lab, tmp_path_factory):
    """The lab as its people reach it, and the server's own folder."""
    root = shutil.copytree(founded_lab.root, tmp_path_factory.mktemp("server") / "workspace")
    Lab(root, founded_lab.runs).promote()
    with listening("server", "--workspace", root) as url:
        yield Lab(url, founded_lab.runs), root


@pytest.mark.slow
def test_there_is_no_default_account_and_no_passphrase_in_the_clear(lab, tmp_path):
    assert "no default account" in cli("server", "--workspace", tmp_path / "new", status=2)[1]
    assert "in the clear" in cli("server", "--host", "0.0.0.0", "--port", 0, status=2)[1]
    with pytest.raises(spectrail.InputError, match="in the clear"):
        spectrail.Registry("http://lab.example")


@pytest.mark.slow
def test_a_team_trains_shares_promotes_and_predicts(server, monkeypatch, tmp_path):
    team, root = server

    def at_the_desk_of(who):
        for key in ("SPECTRAIL_USER", "SPECTRAIL_PASSPHRASE"):
            monkeypatch.setenv(key, account(who)[key])
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / who))
        monkeypatch.setenv("SPECTRAIL_WORKSPACE", team.root)

    at_the_desk_of("author")
    spectrail.datasets.add(mixtures(60, seed=7), name="shared")
    run = spectrail.train("shared@1", name="on the server", **SOUND)
    assert not [warning for warning in run.warnings if "MLflow" in warning]
    assert cli("registry", "submit", "last", "--name", "b")[0]["state"] == "pending"
    at_the_desk_of("approver")
    assert run.run_id in [each["run_id"] for each in cli("runs")[0]["runs"]]
    assert spectrail.replay(run.run_id[:8], 0)["replayed"]["state"] == "finished"
    assert cli("registry", "approve", "b/1", "--reason", "Sound.")[0]["state"] == "champion"
    assert (
        spectrail.predict("b@champion", "shared@1").values
        == spectrail.predict(run, "shared@1").values
    )
    with pytest.raises(spectrail.RefusedError, match="takes the role"):
        team.author.retire("b/1", "Mine.")
    assert team.author.verify(team.author.export(tmp_path / "dossier", "b")["dossier"])["ok"]
    assert team.author.verify()["ok"]
    with listening("serve", "b@champion") as url:
        assert requests.get(f"{url}/model").json()["model"] == "b/1"
    logged = requests.get(
        f"{team.root}/api/2.0/mlflow/runs/get?run_id={run.run_id}", auth=basic("second")
    )
    assert logged.json()["run"]["info"]["status"] == "FINISHED"
    assert str(root) not in logged.json()["run"]["info"]["artifact_uri"]


STOCK_CLIENT = """
import warnings
import mlflow, numpy
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

# The deprecated route must stay closed too.
warnings.filterwarnings("ignore", ".*transition_model_version_stage", FutureWarning)
client = mlflow.MlflowClient()
print(len(mlflow.pyfunc.load_model("models:/a@champion").predict(numpy.eye(100)[:2])))
source = client.get_model_version("a", "1").source
files = get_artifact_repository(source)
open("model.json", "w").close()
with mlflow.start_run(experiment_id=client.create_experiment("mine")):
    mlflow.log_metric("x", 1)
    mlflow.log_artifact("model.json")
for attempt in (
    lambda: client.set_registered_model_alias("a", "champion", "1"),
    lambda: client.delete_registered_model_alias("a", "champion"),
    lambda: client.create_registered_model("unused"),
    lambda: client.rename_registered_model("a", "z"),
    lambda: client.update_registered_model("a", "x"),
    lambda: client.delete_registered_model("a"),
    lambda: client.set_registered_model_tag("a", "x", "y"),
    lambda: client.create_model_version("a", source),
    lambda: client.update_model_version("a", "1", "x"),
    lambda: client.delete_model_version("a", "1"),
    lambda: client.transition_model_version_stage("a", "1", "Production"),
    lambda: client.set_model_version_tag("a", "1", "x", "y"),
    lambda: client.create_experiment("pointed", source),
    lambda: files.log_artifact("model.json"),
    lambda: files.log_artifact("model.json", "added"),
    lambda: files.delete_artifacts(),
):
    try:
        attempt()
    except (mlflow.MlflowException, OSError) as error:
        print("PERMISSION_DENIED" in str(error) or "403" in str(error))
"""


@pytest.mark.slow
def test_the_stock_client_reads_and_tracks_but_cannot_touch_a_registered_model(server, tmp_path):
    team, _ = server
    environment = {
        **os.environ,
        "MLFLOW_TRACKING_URI": team.root,
        "MLFLOW_TRACKING_USERNAME": "admin",
    }
    environment["MLFLOW_TRACKING_PASSWORD"] = passphrase("admin")
    said = subprocess.check_output(
        [sys.executable, "-c", STOCK_CLIENT], env=environment, cwd=tmp_path, text=True
    )
    assert [line for line in said.splitlines() if "View" not in line] == ["2", *["True"] * 16]
    assert team.author.verify()["ok"]


@pytest.mark.slow
def test_no_spelling_of_a_path_reaches_the_champions_files(server):
    team, root = server
    (digest,) = (
        v["digest"] for v in team.author.models("a")["versions"] if v["state"] == "champion"
    )
    signed = requests.Request("PUT", team.root, auth=basic("author")).prepare().headers
    for prefix in ("/api", "/ajax-api", "/mlflow/api"):
        for folder in (
            "registry",
            "0/../registry",
            "0/%2e%2e/registry",
            "0/%252e%252e/registry",
            "/registry",
        ):
            connection = http.client.HTTPConnection(urlsplit(team.root).netloc)
            path = f"{prefix}/2.0/mlflow-artifacts/artifacts/{folder}/{digest}/added"
            connection.request("PUT", path, b"", {"Authorization": signed["Authorization"]})
            assert connection.getresponse().status == 403, path
    assert not list(root.rglob("added"))


def test_of_all_mlflows_routes_none_that_changes_the_registry_is_open():
    from mlflow.server import app

    routes = [
        (m, re.sub("<.*?>", "x", rule.rule))
        for rule in app.url_map.iter_rules()
        for m in rule.methods
    ]
    changing = [(m, path) for m, path in routes if m not in ("GET", "HEAD", "OPTIONS")]
    admin, reader = (Person("x", role, "key") for role in ("admin", "reader"))
    opened = [path for method, path in changing if allows(admin, method, path)]
    assert len(changing) > 5 * len(opened) > 100
    looking = re.compile("search|get-latest-versions|graphql")
    risky = re.compile("registered-models|model-versions|artifact|webhook|gateway")
    assert [path for path in opened if risky.search(path) and not looking.search(path)] == []
    assert all(looking.search(path) for method, path in changing if allows(reader, method, path))


@pytest.mark.slow
def test_strangers_forgeries_and_guesses_are_turned_away(server):
    team, _ = server
    for path in ("/api/2.0/mlflow/experiments/search", "/spectrail/runs", "/get-artifact"):
        assert requests.get(team.root + path).status_code == 401
    assert requests.get(f"{team.root}/models/a/1").url.endswith("/login")
    form = {"name": "admin", "passphrase": passphrase("admin")}
    assert requests.post(f"{team.root}/login", form).status_code == 403
    foreign = {"Origin": "http://127.0.0.1:1"}
    assert (
        requests.get(
            f"{team.root}/spectrail/runs", auth=basic("admin"), headers=foreign
        ).status_code
        == 403
    )
    team.admin.add_person("guessed", passphrase("guessed"), "reader")
    tries = [*["wrong"] * 6, passphrase("guessed")]
    replies = [requests.get(f"{team.root}/spectrail/runs", auth=basic("guessed", t)) for t in tries]
    assert [reply.status_code for reply in replies] == [401] * 5 + [429] * 2


@pytest.mark.slow
def test_the_review_in_a_browser(server, browser, tmp_path):
    team, root = server
    pictures = os.environ.get("SPECTRAIL_SCREENSHOTS", tmp_path)
    team.promote(name="c")
    for run in ("poor", "equal"):
        team.author.submit(team.runs[run], "c", "<b>mine</b>")
    page, trouble = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.on("pageerror", lambda error: trouble.append(error))

    def sign(button, reason, secret=passphrase("second")):  # noqa: B008
        page.get_by_label("Reason").fill(reason)
        page.get_by_label("Passphrase").fill(secret)
        page.get_by_role("button", name=button, exact=True).click()

    def look(name):
        page.wait_for_load_state()
        page.screenshot(path=f"{pictures}/{name}.png", full_page=True)

    page.goto(team.root)
    look("login")
    page.get_by_label("Name").fill("second")
    page.get_by_label("Passphrase").fill(passphrase("second"))
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="c/2").wait_for()
    look("queue")
    page.get_by_role("link", name="c/2").click()
    page.locator(".plot .legend", has_text="c/1").first.wait_for()
    look("blocked")
    assert "<b>mine</b>" in page.inner_text("main")
    sign("Approve", "Why not.")
    assert "blocked by" in page.get_by_role("alert").inner_text()
    sign("Reject", "Worse than the champion.")
    page.locator("h1 .rejected").wait_for()
    page.goto(f"{team.root}/models/c/3")
    sign("Approve", "As good.", "wrong")
    assert "passphrase is wrong" in page.get_by_role("alert").inner_text()
    sign("Approve", "As good.")
    page.locator("h1 .champion").wait_for()
    page.goto(f"{team.root}/models/c/1")
    sign("Roll back to this", "It drifts.")
    page.locator("h1 .champion").wait_for()
    team.author.set_policy("c", {"rmse_margin": 1}, "More room.")
    page.goto(f"{team.root}/models/c")
    look("model")
    sign("Approve the policy", "Agreed.")
    page.get_by_text("Policy, version 1").wait_for()
    assert trouble == []
    page.get_by_role("link", name="MLflow").click()
    page.goto(f"{team.root}/mlflow/#/models/c")
    page.get_by_text("Version 3").wait_for()
    look("mlflow")
    team.admin.replace_key("second", passphrase("second"))
    page.goto(team.root)
    assert page.url.endswith("/login")
    assert spectrail.Registry(root).verify()["ok"]
