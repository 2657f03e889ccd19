"""Permanent and transient HTTP failures, through MLflow's real client and a local server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from spectrail.api.team import send_waiting_runs
from spectrail.errors import BackendError
from spectrail.workspace import Workspace

RESET = 0


@pytest.fixture
def server():
    """Answers each upload or POST with the next of `statuses`, and then with 200."""
    state = SimpleNamespace(statuses=[], paths=[])

    class Handler(BaseHTTPRequestHandler):
        def write_response(self, status, body):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def do_GET(self):
            self.write_response(200, json.dumps({"run_id": ""}).encode())

        def do_PUT(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            state.paths.append(self.path)
            status = state.statuses.pop(0) if state.statuses else 200
            if status != RESET:
                self.write_response(status, b"{}" if status == 200 else b"<html>Error</html>")

        do_POST = do_PUT

        def log_message(self, *details):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{listener.server_port}"
        yield state
        listener.shutdown()


@pytest.fixture(params=["artifact", "tag"])
def send_request(request, server, tmp_path, monkeypatch):
    from mlflow import MlflowClient
    from mlflow.store.artifact.http_artifact_repo import HttpArtifactRepository

    from spectrail.backends import mlflow_retry

    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    monkeypatch.setattr(mlflow_retry, "_RETRY_INTERVAL_SECONDS", 0)
    (path := tmp_path / "report.html").write_text("report")
    artifacts = HttpArtifactRepository(f"{server.url}/api/2.0/mlflow-artifacts/artifacts")
    operations = {
        "artifact": lambda: artifacts.log_artifact(str(path)),
        "tag": lambda: MlflowClient(server.url).set_tag("0" * 32, "key", "value"),
    }
    operation = operations[request.param]
    return lambda: mlflow_retry.retry_request(operation, server.url, threading.Event(), print)


@pytest.mark.parametrize("status", [400, 403, 405, 413, 501, 507])
def test_permanent_status_is_not_retried(server, send_request, status):
    server.statuses = [status]
    with pytest.raises(BackendError, match="too large" if status == 413 else str(status)):
        send_request()
    assert len(server.paths) == 1


def test_outage_is_retried_until_it_ends(server, send_request):
    server.statuses = [502, 503, 504, 429, 408] * 3
    send_request()
    assert len(server.paths) == 16


@pytest.mark.parametrize("status", [500, RESET])
def test_healthy_server_that_fails_a_request_gets_ten_attempts(server, send_request, status):
    server.statuses = [status] * 20
    with pytest.raises(BackendError):
        send_request()
    assert len(server.paths) == 10


def test_oversized_run_does_not_block_the_others(server, tmp_path, capsys):
    workspace = Workspace(tmp_path, server.url, ("author", "passphrase"))
    for run_id in ("aa", "bb"):
        (workspace.runs / run_id).mkdir(parents=True)
        (workspace.runs / run_id / "run.json").write_text("{}")
    server.statuses = [413]
    send_waiting_runs(workspace)
    assert len(server.paths) == 2
    assert "too large (HTTP 413)" in capsys.readouterr().err
