"""Interrupted studies in an embedded workspace."""

import json
import shlex

import pytest
from faults import MEAT, Underway, assert_whole, begun_before, logged_runs, outcomes
from support import ROOT, cli, mixtures

import spectrail
from spectrail.api import continuing, resuming
from spectrail.api.studies import build_study
from spectrail.errors import BackendError
from spectrail.storage import Storage
from spectrail.study import objective
from spectrail.study.journal import Journal
from spectrail.study.spec import Study
from spectrail.workspace import Workspace
from spectrail.workspace.unfinished import list_unfinished

pytestmark = pytest.mark.slow

QUICK = {"target": "a", "models": "pls,kernel-ridge", "trials": 6, "progress": False}


def interrupt_after(monkeypatch, trials):
    """Ctrl-C, once. Gives the numbers of all the trials that are kept from now on."""
    keep, kept = Journal.keep, []

    def keep_then_interrupt(self, trial, seconds):
        keep(self, trial, seconds)
        kept.append(trial.number)
        if len(kept) == trials:
            raise KeyboardInterrupt

    monkeypatch.setattr(Journal, "keep", keep_then_interrupt)
    return kept


def test_a_killed_run_ends_as_if_nothing_had_happened(tmp_path):
    options = {"models": "kernel-ridge,extra-trees", "trials": 40}
    run = Underway(tmp_path, *MEAT, *(f"--{key}={value}" for key, value in options.items()))
    run.after(14)
    killed, kept = run.kill(), run.kept()
    assert kept < 40
    _, logged = logged_runs(f"sqlite:///{tmp_path}/workspace/mlflow.db")
    (parent,) = [each.info for each in logged if each.info.status != "FINISHED"]
    assert parent.status == "KILLED"
    (listed,) = cli("runs")[0]["unfinished"]
    assert (listed["run_id"], listed["trials"]) == (parent.run_id, kept)
    # As after a power cut.
    damaged = next(tmp_path.glob("workspace/unfinished/*/trials/*-3.zip"))
    damaged.write_bytes(damaged.read_bytes()[:500])

    result = cli("train", "--resume", parent.run_id[:8])[0]
    assert result["run_id"] == parent.run_id
    assert_whole(result, 40)
    assert begun_before(result, killed) == kept - 1
    whole = spectrail.train("example:tecator", target="fat", progress=False, **options)
    assert outcomes(result) == outcomes(whole)
    assert result["model_digest"] == whole.model_digest
    assert spectrail.resume(parent.run_id).run_id == parent.run_id


def test_a_study_goes_on_with_the_rival_that_it_was_at(monkeypatch):
    kept = interrupt_after(monkeypatch, 8)
    rivals = {"first": {"seed": 1}, "second": {"data.crop": [1120, 1200]}}
    with pytest.raises(KeyboardInterrupt) as interruption:
        spectrail.train(mixtures(), set={"rivals": rivals}, **QUICK)
    assert "spectrail train --resume" in interruption.value.__notes__[0]
    run = spectrail.resume(progress=False)
    assert kept == [*range(6)] * 3
    assert [rival["name"] for rival in run.rivals] == ["first", "second"]
    assert_whole(run, 6)


def test_a_timed_search_gets_only_the_time_that_was_left(monkeypatch, tmp_path):
    keep = Journal.keep
    monkeypatch.setattr(Journal, "keep", lambda self, trial, seconds: keep(self, trial, 1001.0))
    interrupt_after(monkeypatch, 2)
    with pytest.raises(KeyboardInterrupt):
        spectrail.train(mixtures(), **QUICK | {"trials": None, "budget": 1000})
    (plan,) = tmp_path.glob("workspace/unfinished/*/plan.json")
    text = plan.read_text()
    plan.write_text(text.replace(json.loads(text)["versions"]["source"], "0" * 16))
    with pytest.raises(spectrail.InputError, match="began under"):
        spectrail.resume()
    plan.write_text(text)
    assert spectrail.resume(progress=False).trials == 2


def test_a_net_goes_on_from_its_checkpoint_to_the_same_weights(monkeypatch):
    from spectrail.study.journal import StoredCheckpoints

    monkeypatch.setattr(objective, "_SECONDS_WORTH_A_CHECKPOINT", 0)
    options = {"target": "a", "models": "dense", "trials": 1, "folds": 1, "progress": False}
    options["set"] = {"models.dense.epochs": 18}
    whole, save = spectrail.train(mixtures(), **options), StoredCheckpoints.save

    def save_then_interrupt(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(StoredCheckpoints, "save", save_then_interrupt)
        with pytest.raises(KeyboardInterrupt):
            spectrail.train(mixtures(), **options)
    # Once more, so that the fitted net comes out of the journal.
    interrupt_after(monkeypatch, 1)
    with pytest.raises(KeyboardInterrupt):
        spectrail.resume(progress=False)
    resumed = spectrail.resume(progress=False)
    assert resumed.record["targets"][0]["trials"][0]["resumed"] == pytest.approx(1 / 9)
    assert resumed.model_digest == whole.model_digest


def test_several_targets_and_the_order_of_steps_outlast_an_interruption(monkeypatch, tmp_path):
    steps = {"snv": {}, "savgol": {"derivative": 1}}  # Not in the order of the alphabet.
    options = {**QUICK, "target": ["level", "a"], "trials": 2, "models": "pls"}
    options["preprocess"] = [[steps], ["snv"]]
    whole = spectrail.train(mixtures(), **options)
    interrupt_after(monkeypatch, 3)
    with pytest.raises(KeyboardInterrupt) as interruption:
        spectrail.train(mixtures(), workspace=tmp_path / "my lab", **options)
    *_, run_id, _, where = shlex.split(interruption.value.__notes__[0])
    resumed = spectrail.resume(run_id, workspace=where, progress=False)
    assert resumed.model_digest == whole.model_digest


def test_a_job_is_stopped_only_for_a_place_that_answers_and_is_collected_without_its_head(
    monkeypatch, tmp_path
):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(continuing, "_log", interrupt)
        with pytest.raises(KeyboardInterrupt):
            spectrail.train(mixtures(), **QUICK | {"trials": 1})
    # As if it had been sent to a head that has gone since.
    (unfinished,) = list_unfinished(place := Workspace.at())
    done = (place.runs / (run_id := unfinished.names[0])).rename(tmp_path / "done")
    unfinished.update(address="http://127.0.0.1:1", storage=str(tmp_path / "shared"), job="job")
    plan = unfinished.plan
    for slip in ({"address": "http://127.0.0.1:2"}, {"address": "a b"}, {"engine": "locl"}):
        with pytest.raises((spectrail.InputError, BackendError)):
            spectrail.resume(**slip)
        assert unfinished.plan == plan
    (Storage(plan["storage"]) / unfinished.name / "runs" / run_id).put_folder(done)
    assert_whole(spectrail.resume(progress=False), 1)
    assert not list(tmp_path.glob("shared/*"))


def test_a_run_that_is_going_on_is_left_alone_and_can_then_be_given_up(monkeypatch, tmp_path):
    def meddle(*arguments):
        for action in (spectrail.resume, resuming.discard):
            with pytest.raises(spectrail.InputError, match="still going on"):
                action("last")
        raise KeyboardInterrupt

    monkeypatch.setattr(Journal, "keep", meddle)
    with pytest.raises(KeyboardInterrupt):
        spectrail.train(mixtures(), **QUICK)
    assert "keeps its data" in cli("train", "--resume", "last", "--trials", 9, status=2)[1]
    client, runs = logged_runs(f"sqlite:///{tmp_path}/workspace/mlflow.db")
    client.delete_run(runs[0].info.run_id)
    cli("train", "--discard", "last")
    assert not list(tmp_path.glob("workspace/unfinished/*"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"address": "ray://head:10001"}, "not the address of a Ray head"),
        ({"address": "127.0.0.1:8265"}, "as a job, http://"),
        ({"address": "http://127.0.0.1:1"}, "--storage"),
        ({"address": "127.0.0.1:1", "engine": "local"}, "either --engine local"),
        ({"storage": "s3://key:secret@bucket"}, "without any keys"),
        ({"storage": ROOT / "README.md"}, "cannot be written to"),
        ({"set": {"search.resources.cnn.gpus": 1}}, "search.resources names cnn"),
    ],
)
def test_what_cannot_work_is_refused_and_leaves_nothing_to_resume(tmp_path, options, message):
    with pytest.raises(spectrail.InputError, match=message):
        spectrail.train(mixtures(), **QUICK, **options)
    assert not list(tmp_path.glob("workspace/unfinished/*"))


@pytest.mark.parametrize("file", sorted((ROOT / "pipelines").glob("*.yaml")), ids=lambda f: f.stem)
def test_every_study_survives_being_kept_in_a_plan(file):
    for rival in [None, *build_study(file, {}, {}).rivals]:
        study = build_study(file, {}, {}, rival=rival)
        kept = json.loads(json.dumps(study.model_dump(mode="json", exclude_unset=True)))
        assert Study.model_validate(kept).model_dump_json() == study.model_dump_json()
