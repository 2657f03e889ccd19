"""The cost of starting each server, and of every route of `serve` and `server`."""

import json
import os
import secrets
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import Any

import psutil
import requests
from costs import Cost, cost_in, peak_megabytes, spectrail_command
from journey import PASSPHRASE

_ANY_PORT = ("127.0.0.1", 0)


class Visit:
    """Requests to one server, whose costs go into `costs` under the route's name."""

    def __init__(self, url: str, process: int, costs: dict[str, Cost]) -> None:
        self.url, self.process, self.costs, self.session = url, process, costs, requests.Session()
        self.session.trust_env = False

    def __call__(self, route: str, path: str = "", repeats: int = 3, **details: Any) -> Any:
        """The median time and the greatest memory. Gives the last response."""
        method, plain, *_ = route.split()
        replies = []

        def ask() -> None:
            url = self.url + (path or plain)
            replies.append(self.session.request(method, url, allow_redirects=False, **details))
            replies[-1].raise_for_status()

        found = [cost_in(self.process, ask) for _ in range(repeats)]
        self.costs[route] = Cost(median(c.seconds for c in found), max(c.megabytes for c in found))
        return replies[-1]


@contextmanager
def visiting(
    name: str, folder: Path, costs: dict[str, Cost], rest: str = "--port 0"
) -> Iterator[Visit]:
    """The time until a server says that it is ready stands under the command's name."""
    command, began = spectrail_command(f"{name} {rest} --json"), time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, **pipes) as server:
        try:
            url = json.loads(server.stdout.readline()).get("url", "")
            seconds, own = time.perf_counter() - began, psutil.Process(server.pid)
            peaks = []
            for process in (own, *own.children(recursive=True)):
                with suppress(OSError, IndexError):  # It has just ended.
                    peaks.append(peak_megabytes(process.pid))
            costs[name] = Cost(seconds, max(peaks))
            yield Visit(url, server.pid, costs)
        finally:
            server.terminate()


def inference(visit: Visit, folder: Path) -> None:
    model, table = visit("GET /model").json(), (folder / "new.csv").read_bytes()
    (sensor,) = model["sensors"].values()
    channels = len(sensor["axes"][0]["values"])
    # The simulator's numbers as they stand, so that this process stays small.
    rows = [b"[%b]" % b",".join(line.split(b",")[-channels:]) for line in table.splitlines()[1:]]
    as_json = {"Content-Type": "application/json"}
    for name, sent, more in (
        ("one spectrum", rows[:1], b""),
        ("one spectrum, explained", rows[:1], b', "explain": true'),
        ("all spectra", rows, b""),
    ):
        body = b'{"spectra": [%b]%b}' % (b",".join(sent), more)
        visit(f"POST /predict ({name})", data=body, headers=as_json)
    visit("POST /predict/file", files={"file": ("new.csv", table)})
    for route in ("GET /health", "GET /metrics", "GET /docs"):
        visit(route)


def team(visit: Visit) -> None:
    signed = {"auth": ("approver", PASSPHRASE)}

    def api(route: str, path: str = "", **details: Any) -> Any:
        method, plain = route.split()
        under = "/spectrail"
        return visit(f"{method} {under}{plain}", under + (path or plain), **signed, **details)

    (line,) = api("POST /call/list_models", json={"name": "grain"}).json()["models"]
    run, dataset = api("GET /runs").json()["runs"][0], api("GET /datasets").json()["datasets"][0]
    api("GET /frozen/DIGEST", f"/frozen/{line['versions'][0]['digest']}")
    api("GET /runs/last/id")
    packed = api("GET /runs/ID", f"/runs/{run['run_id']}").content
    api("PUT /runs/ID", f"/runs/{run['run_id']}", data=packed)
    packed = api("GET /datasets/HASH", f"/datasets/{dataset['hash']}").content
    api("PUT /datasets/NAME", "/datasets/sent", data=packed, repeats=1)
    search = "POST /api/2.0/mlflow/runs/search"
    visit(search, json={"experiment_ids": ["1"]}, **signed)

    visit("GET /login")
    form = {"csrftoken": visit.session.cookies["csrftoken"], "passphrase": PASSPHRASE}
    visit("POST /login", data=form | {"name": "approver"})
    for route in ("GET /", "GET /ledger", "GET /scripts/plotly.js"):
        assert visit(route).status_code == 200
    visit("GET /models/NAME", "/models/grain")
    visit("GET /models/NAME/VERSION", "/models/grain/1")
    signature = form | {"action": "retire", "reason": "benchmark"}
    visit("POST /models/NAME/VERSION", "/models/grain/1", data=signature, repeats=1)
    visit("POST /logout", data=form, repeats=1)


def starting_costs(folder: Path) -> dict[str, Cost]:
    """Of the servers whose routes are MLflow's and Ray's own."""
    costs: dict[str, Cost] = {}
    os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
    with socket.create_server(_ANY_PORT) as head, socket.create_server(_ANY_PORT) as jobs:
        ports = f"--port {head.getsockname()[1]} --job-port {jobs.getsockname()[1]}"
    for name, rest in (("ui", "--port 0"), ("cluster start", ports)):
        with visiting(name, folder, costs, rest):
            pass
    return costs


def route_costs(folder: Path) -> dict[str, Cost]:
    costs: dict[str, Cost] = {}
    with visiting("serve", folder, costs, "grain@champion --port 0") as visit:
        inference(visit, folder)
    with visiting("server", folder, costs) as visit:
        team(visit)
    return costs
