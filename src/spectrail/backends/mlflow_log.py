"""The process that writes a run, its trials and its model into MLflow.

Every request can be repeated without logging anything twice. That is how a run goes on after an
interruption, and how the log outlasts a server that is away for a while.
"""

import contextlib
import json
import os
import queue
import threading
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from mlflow.entities import Dataset, DatasetInput, InputTag, LoggedModelOutput

from spectrail.backends.child import connect_to_parent
from spectrail.backends.mlflow_entries import LONGEST_VALUE, as_metrics, as_params, log_results
from spectrail.backends.mlflow_model import add_mlflow_files
from spectrail.backends.mlflow_retry import retry_request
from spectrail.backends.mlflow_store import open_store
from spectrail.files import write_text
from spectrail.workspace import Workspace
from spectrail.workspace.runs import MODEL, Run

#: Kept beside an unfinished run, so that even on a full disk there is room to mark it as killed.
_RESERVE_BYTES = 500_000
#: A parent that leaves waits only so long, and by then its run must be marked as killed.
_SECONDS_TO_CATCH_UP = 15
_LEG, _TRIAL = "spectrail.leg", "spectrail.trial"


class MlflowLog:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.client = workspace, open_store(workspace)
        self.run_id: str | None = None
        self._held = contextlib.ExitStack()
        #: The trials in MLflow, each with its id if only half logged. None if we must ask.
        self._trials: dict[str, str | None] | None = {}
        self._may_repeat = False

    def start(self, parameters: dict[str, Any], dataset: dict[str, Any], id_file: Path) -> None:
        """Open the run whose id is in `id_file`, or else a new one, whose id is written there."""
        self._held.close()
        # The tracker of a process that was killed may still be logging its last trials.
        self._held.enter_context(FileLock(id_file.with_suffix(".lock")))
        name, leg = parameters["name"][:200], f"{id_file.parent.name}-{id_file.stem}"
        self._seed, self._trials = parameters["seed"], {}
        if run := self._earlier(name, leg, id_file):
            self.doubt()
            if run.info.lifecycle_stage == "deleted":
                self.client.restore_run(run.info.run_id)
            self.client.update_run(run.info.run_id, "RUNNING")
        else:
            run = self.client.create_run(self._experiment(name), tags={_LEG: leg}, run_name=name)
        self.experiment, self.run_id = run.info.experiment_id, run.info.run_id
        write_text(id_file, run.info.run_id)
        self._held.callback((reserve := id_file.with_suffix(".reserve")).unlink, missing_ok=True)
        reserve.write_bytes(os.urandom(_RESERVE_BYTES))
        new = [each for each in as_params(parameters) if each.key not in run.data.params]
        self.client.log_batch(self.run_id, params=new)
        source = json.dumps({"uri": dataset["reference"]})
        used = Dataset(dataset["name"], dataset["dvc"]["md5"][:32], "local", source)
        context = InputTag("mlflow.data.context", "training")
        self.client.log_inputs(self.run_id, [DatasetInput(used, [context])])

    def _earlier(self, name: str, leg: str, id_file: Path) -> Any:
        if id_file.exists():
            return self.client.get_run(id_file.read_text(encoding="utf-8"))
        return next(self._runs(self._experiment(name), _LEG, leg), None)

    def _runs(self, experiment: str, tag: str, value: str | None) -> Iterator[Any]:
        search = partial(self.client.search_runs, [experiment], f"tags.`{tag}` = '{value}'")
        yield from (page := search())
        while page.token:
            yield from (page := search(page_token=page.token))

    def _experiment(self, name: str) -> str:
        with self.workspace.lock("mlflow"):
            if not (found := self.client.get_experiment_by_name(name)):
                location = None if self.workspace.server else self.workspace.artifact_uri
                return str(self.client.create_experiment(name, location))
            if found.lifecycle_stage == "deleted":
                self.client.restore_experiment(found.experiment_id)
            return str(found.experiment_id)

    def doubt(self) -> None:
        """MLflow may hold more than we know of."""
        self._trials, self._may_repeat = None, True

    def _logged_trials(self) -> dict[str, str | None]:
        if self._trials is None:
            children = self._runs(self.experiment, "mlflow.parentRunId", self.run_id)
            self._trials = {
                run.data.tags.get(_TRIAL, ""): None if _is_whole(run) else run.info.run_id
                for run in children
            }
        return self._trials

    def identify(self) -> str | None:
        return self.run_id

    def schedule(self) -> str | None:
        """The run goes on elsewhere, and is not ours to mark as killed."""
        self.client.update_run(self.run_id, "SCHEDULED")
        run_id, self.run_id = self.run_id, None
        self._held.close()
        return run_id

    def abandon(self, run_id: str) -> bool:
        run = self.client.get_run(run_id).info
        if run.status != "FINISHED" and run.lifecycle_stage != "deleted":
            self.experiment, self.run_id = run.experiment_id, run_id
            self.doubt()
            self.mark_killed()
        return True

    def mark_killed(self) -> None:
        self._held.close()
        if self.run_id:
            for run_id in (self.run_id, *filter(None, self._logged_trials().values())):
                self.client.set_terminated(run_id, "KILLED")
            self.run_id = None

    def log_trial(self, target: str, trial: dict[str, Any]) -> None:
        logged, key = self._logged_trials(), f"{trial['number']} {target}"[:LONGEST_VALUE]
        if key in logged and not logged[key]:
            return
        started = int((trial["started"] or time.time()) * 1000)
        tags = {"mlflow.parentRunId": self.run_id, _TRIAL: key, "spectrail.state": trial["state"]}
        tags |= {"spectrail.error": trial["error"][:LONGEST_VALUE]} if trial["error"] else {}
        if key not in logged:
            name = f"trial {trial['number']}: {trial['recipe']['model']}"
            logged[key] = self.client.create_run(self.experiment, started, tags, name).info.run_id
        parameters = {
            "target": target,
            "seed": self._seed,
            "recipe": json.dumps(trial["recipe"], sort_keys=True),
            **{name: trial[name] for name in ("number", "preprocessing", "model", "inputs")},
            **{name: trial[name] for name in ("engine", "node", "threads")},
        }
        metrics = {f"cv_{name}": value for name, value in trial["metrics"].items()}
        ended = started + int(trial["seconds"] * 1000)
        self.client.log_batch(logged[key], as_metrics(metrics, ended), as_params(parameters))
        status = {"failed": "FAILED", "stopped": "KILLED"}.get(trial["state"], "FINISHED")
        self.client.set_terminated(logged[key], status, ended)
        logged[key] = None

    def finish(self, folder: Path) -> bool:
        add_mlflow_files(folder / MODEL, self.run_id)
        record = Run(folder).record
        for result in record["targets"]:
            for trial in result["trials"]:
                self.log_trial(result["target"], trial)
        log_results(self.client, str(self.run_id), record)
        for path in sorted(folder.iterdir()):
            if path.is_file():
                self.client.log_artifact(self.run_id, str(path))
            elif path.name != MODEL:
                self.client.log_artifacts(self.run_id, str(path), path.name)
        self._end_with(folder / MODEL, record["model_digest"])
        return True

    def log_derived(self, model: Path, digest: str, step: dict[str, Any]) -> bool:
        """A run for a model that was made from another, by the last `step` of its lineage."""
        if not self.run_id:
            self.experiment = self._experiment(step["operation"])
            self.run_id = self.client.create_run(self.experiment, run_name=digest[:16]).info.run_id
        self.client.log_batch(self.run_id, params=as_params(step))
        add_mlflow_files(model, self.run_id)
        self._end_with(model, digest)
        return True

    def _end_with(self, model: Path, digest: str) -> None:
        client, tags = self.client, {"spectrail.digest": digest}
        own = f"source_run_id = '{self.run_id}'"
        earlier = self._may_repeat and client.search_logged_models([self.experiment], own)
        logged = (
            earlier or [client.create_logged_model(self.experiment, MODEL, self.run_id, tags)]
        )[0]
        client.log_model_artifacts(logged.model_id, str(model))
        client.finalize_logged_model(logged.model_id, "READY")
        if not (earlier and client.get_run(self.run_id).outputs.model_outputs):
            client.log_outputs(self.run_id, [LoggedModelOutput(logged.model_id, 0)])
        client.set_terminated(self.run_id)
        self.run_id = None
        self._held.close()


def _is_whole(trial_run: Any) -> bool:
    """One that was cut short is running still, or was marked as killed without being stopped."""
    status, state = trial_run.info.status, trial_run.data.tags.get("spectrail.state")
    cut_short = status == "KILLED" and (state != "stopped" or not trial_run.data.params)
    return status != "RUNNING" and not cut_short


def main() -> None:
    messages, send = connect_to_parent()
    if not (workspace := next(messages, None)):
        return
    waiting, alone, late = queue.SimpleQueue[Any](), threading.Event(), threading.Event()

    def listen() -> None:
        for message in messages:
            waiting.put(message)
        waiting.put(None)
        alone.set()
        time.sleep(_SECONDS_TO_CATCH_UP)
        late.set()

    threading.Thread(target=listen, daemon=True).start()
    log = MlflowLog(workspace)

    def on_retry(retry_count: int) -> None:
        log.doubt()
        if retry_count == 0:
            send(None)

    try:
        for method, *arguments in iter(waiting.get, None):
            if late.is_set() and method == "log_trial":
                continue  # It is in the journal, and is logged when the run goes on.
            request = partial(getattr(log, method), *arguments)
            if workspace.server:
                request = partial(retry_request, request, workspace.server, alone, on_retry)
            if answer := request():
                send(answer)
    except BaseException:
        with contextlib.suppress(Exception):  # The first error is the one to report.
            log.mark_killed()
        raise
    log.mark_killed()
    os._exit(0)  # Everything is committed, and unloading MLflow takes half a second.


if __name__ == "__main__":
    main()
