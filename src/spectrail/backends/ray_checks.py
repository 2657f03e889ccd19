"""What a cluster must have before any work is sent to it, and what each trial gets of it."""

import os
import socket
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import psutil
import ray
from ray.exceptions import AuthenticationError, NodeDiedError, RayError, TaskUnschedulableError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from spectrail.backends.cluster import Demand, head_address
from spectrail.backends.offline import network_environment
from spectrail.errors import BackendError, InputError, listing
from spectrail.storage import Storage

_SECONDS_TO_CONNECT, _SECONDS_TO_ANSWER = 5, 120
#: Marks a node that is there only for one command, and may leave at any moment.
GUEST = "spectrail-guest"
#: Of these, a patch release may differ between machines.
_LIBRARIES = ("python", "numpy", "scipy", "scikit-learn", "numba", "torch")


def head_of_this_machine() -> str:
    """The address that `auto` stands for."""
    from ray._private import ray_constants, services

    try:
        address = head_address(services.get_ray_address_from_environment("auto", None))
    except ConnectionError:
        raise BackendError(
            "No Ray node runs on this machine, so --address auto finds no cluster. Give the "
            "head's HOST:PORT, or start one: spectrail cluster start"
        ) from None
    # As for an address that was given, but Ray has read its variables by now.
    os.environ.update(settings := network_environment(address.rpartition(":")[0]))
    ray_constants.ENABLE_RAY_CLUSTER = settings[ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR] == "1"
    return address


def node_on_this_machine(address: str) -> tuple[str, str] | None:
    """The address and folder of a lasting node that runs here. Ray would wait for minutes."""
    from ray._raylet import GcsClient  # type: ignore[attr-defined]

    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host, int(port)), _SECONDS_TO_CONNECT).close()
        nodes = GcsClient(address=address).get_all_node_info(timeout=30).values()
    except AuthenticationError:
        raise InputError(
            f"The cluster at {address} refused the token. Put the head's in ~/.ray/auth_token or "
            "$RAY_AUTH_TOKEN."
        ) from None
    except (OSError, RayError) as error:
        raise BackendError(
            f"No Ray head answers at {address} ({str(error).splitlines()[0]}). Check the address, "
            "or start one: spectrail cluster start"
        ) from None
    ours = {each.address for interface in psutil.net_if_addrs().values() for each in interface}
    for node in nodes:
        lasting = node.state == node.ALIVE and GUEST not in node.resources_total
        if lasting and node.node_manager_address in ours and Path(node.raylet_socket_name).exists():
            return node.node_manager_address, node.temp_dir
    return None


def working_nodes() -> list[dict[str, Any]]:
    return [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]


def _on_each(
    nodes: list[dict[str, Any]], work: Callable[..., Any], *arguments: Any
) -> dict[str, Any]:
    """By each node's address: the answer, or the error in its place."""
    task = ray.remote(num_cpus=0, max_retries=0)(work)
    asked = {
        task.options(
            scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
        ).remote(*arguments): node["NodeManagerAddress"]
        for node in nodes
    }
    if (
        silent := asked
        and ray.wait([*asked], num_returns=len(asked), timeout=_SECONDS_TO_ANSWER)[1]
    ):
        raise BackendError(
            f"No answer from the node at {listing(asked[each] for each in silent)}. Nodes must "
            "reach each other's ports, and this machine's; from outside, send the study as a job."
        )
    answers = {}
    for reference, node in asked.items():
        try:
            answers[node] = ray.get(reference)
        except TaskUnschedulableError, NodeDiedError:
            continue  # It had just left, and the head did not know yet.
        except RayError as error:
            answers[node] = BackendError(str(error).strip().splitlines()[-1])
    return answers


def check_versions(versions_of: Callable[[], dict[str, str]]) -> None:
    def series(version: str) -> list[str]:
        return version.split(".")[:2]

    ours = versions_of()
    # Wrapped, so that a node without Spectrail says so.
    for node, theirs in _on_each(working_nodes(), lambda: versions_of()).items():
        if isinstance(theirs, Exception):
            raise InputError(
                f"The node at {node} cannot run Spectrail ({theirs}). Install it there."
            )
        differing = [
            f"{name} {theirs[name]} for our {ours[name]}"
            for name in _LIBRARIES
            if series(theirs[name]) != series(ours[name])
        ]
        if theirs["source"] != ours["source"]:
            own, other = (f"{each['spectrail']} ({each['source']})" for each in (ours, theirs))
            differing.insert(0, f"Spectrail {other} for our {own}")
        if differing:
            raise InputError(
                f"The node at {node} has {listing(differing)}. Install the same on every node."
            )


def _shares(storage: Storage, mark: str) -> bool:
    """Whether this machine sees what the driver wrote, and can write too."""
    if mark not in storage.names():
        return False
    (own := storage / uuid.uuid4().hex).write(b"")
    own.remove()
    return True


def nodes_without(storage: Storage) -> list[str]:
    """Each node that cannot use the storage, with the reason."""
    (storage / (mark := uuid.uuid4().hex)).write(b"")
    try:
        answers = _on_each(working_nodes(), _shares, storage, mark)
    finally:
        (storage / mark).remove()
    return [
        f"{node} ({answer or 'it sees no such folder, or another one'})"
        for node, answer in answers.items()
        if answer is not True
    ]


def _has_cuda() -> bool:
    import torch

    return bool(torch.cuda.is_available())


def nodes_with_idle_gpus() -> list[str]:
    nodes = [node for node in working_nodes() if node["Resources"].get("GPU")]
    return [node for node, usable in _on_each(nodes, _has_cuda).items() if usable is not True]


def allot(demands: Mapping[str, Demand], at_once: int) -> dict[str, dict[str, float]]:
    """Each family's resources, in Ray's terms. Equal ones let Tune reuse its workers."""
    nodes = [node["Resources"] for node in working_nodes()]
    if not nodes:
        raise InputError("No node of the cluster has a CPU to give. Join a worker to it first.")
    cores = [int(node["CPU"]) for node in nodes]
    share = max(1, min(sum(cores) // at_once, *cores))
    has_gpus, allotted = any(node.get("GPU") for node in nodes), {}
    for family, demand in demands.items():
        stated = demand.stated
        wanted = {
            "CPU": stated.cpus or share,
            "GPU": demand.gpu_share * has_gpus if stated.gpus is None else stated.gpus,
            "memory": int((stated.memory_gb or 0) * 1e9),
        }
        allotted[family] = wanted = {name: amount for name, amount in wanted.items() if amount}
        if not slots(wanted, nodes):
            raise InputError(
                f"A trial of {family} needs {in_words(wanted)} on one node, and the nodes have: "
                f"{'; '.join(sorted(set(map(in_words, nodes))))}. Add such a node, or change "
                f"search.resources.{family}."
            )
    return allotted


def slots(wanted: Mapping[str, float], nodes: list[dict[str, float]]) -> int:
    """How many such trials the nodes can run at once."""
    return sum(
        int(min(node.get(name, 0) / amount for name, amount in wanted.items())) for node in nodes
    )


def in_words(resources: Mapping[str, float]) -> str:
    amounts = [f"{resources[name]:g} {name}" for name in ("CPU", "GPU") if resources.get(name)]
    memory = resources.get("memory", 0) / 1e9
    return ", ".join(amounts + [f"{memory:.3g} GB"] * bool(memory))
