"""`spectrail serve` against `mlflow models serve`, with one linear model on 8,600 points.

As a script, it keeps `serve` under load, with a promotion halfway:

python benchmarks/serve.py SECONDS [--pause 0.015]
"""

import argparse
import http.client
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from harness import Row

import spectrail

POINTS, CLIENTS, SECONDS = 8600, 4, 8


def prepare(root: Path) -> tuple[spectrail.Registry, np.ndarray]:
    """Two submitted versions, the first approved, and the same line as a scikit-learn model."""
    import mlflow.sklearn
    from sklearn.linear_model import LinearRegression

    random, axis = np.random.default_rng(0), np.linspace(1000, 2500, POINTS)
    amounts = random.uniform(0, 1, (200, 3))
    bands = np.exp(-(((axis - np.array([[1300], [1700], [2100]])) / 60) ** 2))
    values = (0.3 + amounts @ bands + random.normal(0, 0.002, (200, POINTS))).round(6)
    spectra = spectrail.Spectra.from_arrays(values, axis, columns={"a": amounts[:, 0]})
    settings = {"models": {"pls": {"components": 3}}, "preprocess": "none", "progress": False}
    run = spectrail.train(spectra, target="a", workspace=root, **settings)
    author, approver = (spectrail.Registry(root, who, who) for who in ("author", "approver"))
    author.add_person("author", "author")
    author.add_person("approver", "approver", "approver")
    for _ in range(2):
        author.submit(run, "a")
    approver.approve("a/1", "For the benchmark.")
    ours, peer = spectrail.load(run).parts.predictors[0].members[0].estimator, LinearRegression()
    peer.coef_, peer.intercept_ = ours.coef_[0], ours.intercept_[0]
    signature = mlflow.models.infer_signature(values[:1], peer.predict(values[:1]))
    mlflow.sklearn.save_model(peer, root / "peer", signature=signature, pip_requirements=[])
    return approver, values[0]


@contextmanager
def running(*words: object) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [sys.executable, "-m", *map(str, words), "--port", str(port)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen(command, env={**os.environ, "PATH": path}, **quiet) as server:
        try:
            while socket.socket().connect_ex(("127.0.0.1", port)):
                assert server.poll() is None
                time.sleep(0.3)
            yield port
        finally:
            for process in [*server.children(recursive=True), server]:
                process.terminate()


def load(port: int, path: str, body: dict, seconds: float, pause: float = 0) -> list[tuple]:
    """Each request's status, answer and duration."""
    text, end = json.dumps(body).encode(), time.time() + seconds

    def client(_: int) -> list[tuple]:
        connection, replies = http.client.HTTPConnection("127.0.0.1", port), []
        while (began := time.time()) < end:
            connection.request("POST", path, text, {"Content-Type": "application/json"})
            reply = connection.getresponse()
            replies.append((reply.status, json.loads(reply.read()), time.time() - began))
            time.sleep(pause)
        return replies

    with ThreadPoolExecutor(CLIENTS) as pool:
        return [reply for own in pool.map(client, range(CLIENTS)) for reply in own]


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        _, spectrum = prepare(root := Path(scratch))
        rates, values = [], []
        theirs = ("mlflow", "models", "serve", "-m", root / "peer", "--env-manager", "local")
        for command, path, key in (
            (("spectrail", "serve", "a@champion", "--workspace", root), "/predict", "spectra"),
            (theirs, "/invocations", "inputs"),
        ):
            with running(*command) as port:
                load(port, path, {key: [spectrum.tolist()]}, 2)
                replies = load(port, path, {key: [spectrum.tolist()]}, SECONDS)
            assert {status for status, *_ in replies} == {200}
            (answer,) = replies[0][1]["predictions"]
            values.append(answer["value"] if isinstance(answer, dict) else answer)
            rates.append(len(replies) / SECONDS)
    np.testing.assert_allclose(*values)
    yield Row(
        f"one spectrum of {POINTS:,} points over HTTP, with interval and status",
        "`mlflow models serve`",
        3,
        1 / rates[0],
        1 / rates[1],
        f"{CLIENTS} clients for {SECONDS} s on the same cores. The peer serves the same line in "
        "scikit-learn; equal answers.",
        figure=f"**{rates[0] / rates[1]:.1f}×**: {rates[0]:,.0f} requests a second against "
        f"{rates[1]:,.0f}",
    )


def soak() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float)
    parser.add_argument("--pause", type=float, default=0, help="Between a client's requests.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        approver, spectrum = prepare(root := Path(scratch))
        with running("spectrail", "serve", "a@champion", "--workspace", root) as port:
            body = {"spectra": [spectrum.tolist()]}
            replies = pool.submit(load, port, "/predict", body, arguments.seconds, arguments.pause)
            time.sleep(arguments.seconds / 2)
            approver.approve("a/2", "Under load.")
            print(Counter((status, own.get("model")) for status, own, _ in replies.result()))


if __name__ == "__main__":
    soak()
