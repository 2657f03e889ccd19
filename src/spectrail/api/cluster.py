"""Running a node of a Ray cluster."""

import importlib.util
import os
import secrets
import socket
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from spectrail.backends.child import Child, ChildError
from spectrail.backends.environment import get_cluster_variables
from spectrail.backends.offline import node_environment, ray_token_path
from spectrail.errors import BackendError, InputError


def run_node(
    on_ready: Callable[[dict[str, Any]], None],
    *,
    join: str | None = None,
    host: str | None = None,
    port: int = 6379,
    job_port: int = 8265,
    cpus: int | None = None,
    gpus: int | None = None,
) -> None:
    """A head, or with `join` a worker, until it is interrupted or loses its head."""
    from spectrail.backends.cluster import head_address
    from spectrail.backends.ray_node import own_address_towards

    facts: dict[str, Any] = {"token": _token_place(may_create=not join), "jobs": None}
    options: dict[str, Any] = {"num-cpus": cpus, "num-gpus": gpus}
    if join:
        facts["address"] = options["address"] = head_address(join)
        head, _, head_port = facts["address"].rpartition(":")
        try:
            socket.create_connection((head, int(head_port)), 10).close()
        except (OSError, ValueError) as error:
            raise BackendError(f"No Ray head answers at {join} ({error}).") from None
        host = host or own_address_towards(head)
    host = _own_address(host or "127.0.0.1", [] if join else [port, job_port])
    if join and host.startswith("127."):
        raise InputError("A head on loopback takes no workers. Start it with --host ADDRESS.")
    if not join:
        takes_jobs = importlib.util.find_spec("aiohttp_cors") is not None
        options |= {"head": True, "port": port, "include-dashboard": str(takes_jobs)}
        options |= {"dashboard-host": host, "dashboard-port": job_port} if takes_jobs else {}
        facts["address"] = f"{host}:{port}"
        facts["jobs"] = f"http://{host}:{job_port}" if takes_jobs else None
    with tempfile.TemporaryDirectory(prefix="st-", ignore_cleanup_errors=True) as scratch:
        environment = get_cluster_variables() | node_environment(Path(scratch) / "home", host)
        # Jobs are started as `python`, which must be this one.
        environment["PATH"] = os.pathsep.join(
            [str(Path(sys.executable).parent), *os.get_exec_path()]
        )
        with Child("spectrail.backends.ray_node", environment) as node:
            node.send({**options, "node-ip-address": host, "temp-dir": scratch})
            try:
                node.receive()
                on_ready({**facts, "host": host})
                node.receive()
            except ChildError as error:
                raise BackendError(f"The node has stopped.\n{error}") from None


def _own_address(host: str, ports: list[int]) -> str:
    """The host as an IP address, at which these ports are free."""
    try:
        host = socket.gethostbyname(host)
        for port in (0, *ports):
            socket.create_server((host, port)).close()
    except OSError as error:
        raise InputError(f"This machine cannot listen at {host}: {error.strerror}.") from None
    if host == "0.0.0.0":
        raise InputError("--host is the one address at which the other nodes reach this one.")
    return host


def _token_place(may_create: bool) -> str:
    if os.environ.get("RAY_AUTH_TOKEN"):
        return "$RAY_AUTH_TOKEN"
    if not (path := ray_token_path()).is_file():
        if not may_create:
            raise InputError(f"Copy the head's token to {path}, or set $RAY_AUTH_TOKEN.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        path.write_text(secrets.token_hex(32), encoding="utf-8")
    return str(path)
