"""`spectrail serve`, as a real process."""

import os
import sqlite3
import threading
import time
from contextlib import closing

import numpy as np
import pytest
import requests
from lab import SOUND, listening
from support import WAVELENGTHS, band, cli, mixtures

import spectrail
from spectrail.api.serving import Service, UnavailableError
from spectrail.spectra.wide_csv import write_wide_csv
from spectrail.web.schemas import Question
from spectrail.workspace import Workspace

pytestmark = pytest.mark.usefixtures("unmirrored")
NEW = mixtures(3, seed=9)


def until(condition):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("It never happened.")


@pytest.mark.slow
def test_answers_equal_the_command_lines_and_bad_questions_say_why(lab, tmp_path, browser):
    digest = lab.promote()["digest"]
    expected = spectrail.predict("a@champion", NEW).as_dict()["predictions"]
    write_wide_csv(NEW, tmp_path / "new.csv")
    with listening("serve", "a@champion") as url:

        def ask(**question):
            return requests.post(f"{url}/predict", json=question)

        plain = {"spectra": NEW.values.tolist(), "ids": NEW.ids}
        answer = ask(**plain).json()
        assert (answer["model"], answer["digest"], answer["predictions"]) == (
            "a/1",
            digest,
            expected,
        )
        turned = {"spectra": NEW.values[:, ::-1].tolist(), "axis": WAVELENGTHS[::-1].tolist()}
        assert ask(**plain | turned).json()["predictions"] == expected
        files = {"file": ("../new.csv", (tmp_path / "new.csv").read_bytes())}
        from_file = requests.post(f"{url}/predict/file", files=files).json()["predictions"]
        assert [p["value"] for p in from_file] == pytest.approx([p["value"] for p in expected])
        (explained,) = ask(**plain, explain=True).json()["explanations"]
        assert explained["features"][0]["position"] == pytest.approx(1150, abs=4)
        assert np.shape(explained["values"]["main"]) == (3, 100)
        assert ask(spectra=[None] * 100).json()["predictions"][0]["status"] == "invalid"
        for question, message in (
            ({"spectra": [1, 2, 3]}, "shape"),
            ({"spectra": [[1, 2], [3]]}, "differ in length"),
            ({"spectra": ["x"]}, "spectra"),
            ({"spectrum": []}, "spectrum"),
            ({**plain, "explain": "gradcam"}, "does not apply"),
            ({**plain, "axis": (WAVELENGTHS + 50).tolist()}, "not covered"),
            ({**plain, "ids": ["one"]}, "ids"),
            ({**plain, "ids": ["", "", ""]}, "blank"),
        ):
            refused = ask(**question)
            assert (refused.status_code, message in refused.json()["detail"]) == (422, True), (
                refused.text
            )
        junk = requests.post(f"{url}/predict/file", files={"file": ("x.asd", b"junk")})
        assert (junk.status_code, "/tmp" in junk.text) == (422, False)
        assert requests.post(f"{url}/predict", data=b" " * (65 << 20)).status_code == 413
        assert (
            requests.get(f"{url}/model", headers={"Host": "elsewhere.example"}).status_code == 400
        )
        assert 'model="a/1",status="ok"} 12' in requests.get(f"{url}/metrics").text
        mixed = [("file", files["file"]), ("file", ("empty.csv", b""))]
        rows = requests.post(f"{url}/predict/file", files=mixed).json()["predictions"]
        assert [row["status"] for row in rows] == ["ok", "ok", "ok", "invalid"]
        assert rows[-1]["reason"].startswith("empty.csv")
        page, asked = browser.new_page(), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(f"{url}/docs")
        page.get_by_text("/predict/file").wait_for()
        assert all(each.startswith((url, "data:")) for each in asked)


@pytest.mark.slow
def test_it_follows_the_ledger_without_dropping_a_request(lab):
    lab.promote()
    with listening("serve", "a@champion") as url:
        answers, done = [], threading.Event()
        question = {"spectra": NEW.values[0].tolist(), "axis": WAVELENGTHS.tolist()}

        def keep_asking():
            with requests.Session() as session:
                while not done.wait(0.01):
                    reply = session.post(f"{url}/predict", json=question)
                    answers.append(reply.json().get("model"))

        (asker := threading.Thread(target=keep_asking, daemon=True)).start()
        until(lambda: answers)
        lab.promote("equal")
        until(lambda: answers[-1] == "a/2")
        lab.approver.rollback("a", "Back.")
        until(lambda: answers[-1] == "a/1")
        assert asker.is_alive()
        done.set()
        asker.join()
        assert set(answers) == {"a/1", "a/2"}
        drifted = mixtures(40, seed=4).values + 0.05 * band(1200)
        requests.post(f"{url}/predict", json={"spectra": drifted.tolist()})
        lab.approver.retire("a/1", "Withdrawn.")
        until(lambda: requests.get(f"{url}/health").status_code == 503)
        assert (
            requests.post(f"{url}/predict", json={"spectra": drifted.tolist()}).status_code == 503
        )
    periods = spectrail.monitor("a/1")["periods"]
    assert sum(period["samples"] for period in periods) == answers.count("a/1") + 40
    assert periods[-1]["drift"]


@pytest.mark.slow
def test_values_without_an_axis_are_refused_once_they_could_mean_two(lab):
    lab.promote("equal")
    settings = {"models.pls.components": 2, "data.crop": [1100, 1296]}
    lab.runs = {"shifted": spectrail.train(mixtures(80), set=settings, **SOUND).run_id}
    lab.author.submit(lab.runs["shifted"], "a")
    lab.approver.approve("a/2", "Sound.")
    approved = Service(Workspace.at(lab.root), "a@champion").current
    question = Question(spectra=NEW.values[:, 1:].tolist())
    with pytest.raises(spectrail.InputError, match="same number of values on another axis"):
        question.as_spectra(approved)


def test_a_ledger_that_is_broken_in_service_stops_it(lab):
    lab.promote()
    service = Service(Workspace.at(lab.root), "a@champion")
    with closing(sqlite3.connect(lab.root / "registry" / "ledger.db")) as database:
        database.executescript("DELETE FROM ledger WHERE number = 2")
    service.look(thorough=True)
    with pytest.raises(UnavailableError, match="Entry 2"):
        assert service.current


@pytest.mark.slow
def test_only_the_approved_is_served_and_only_with_a_token_beyond_loopback(lab):
    lab.author.submit(lab.runs["good"], "a")
    assert "Only approved" in cli("serve", "a/1", "--port", 0, status=1)[1]
    lab.approver.approve("a/1", "Sound.")
    assert "SPECTRAIL_TOKEN" in cli("serve", "a/1", "--host", "0.0.0.0", "--port", 0, status=2)[1]
    with listening("serve", "a/1", env={**os.environ, "SPECTRAIL_TOKEN": "s" * 20}) as url:
        tokens = ("", "Bearer wrong", "Bearer " + "s" * 20)
        replies = [requests.get(f"{url}/model", headers={"Authorization": t}) for t in tokens]
        assert [reply.status_code for reply in replies] == [401, 401, 200]
        assert requests.post(f"{url}/predict", json={}).status_code == 401
        assert requests.get(f"{url}/health").json() == {"status": "ok"}
