"""The process that is Ray's driver: on a Ray of its own, or on a cluster. It serves a `Cluster`."""

import json
import logging
import os
import queue
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from spectrail.backends.child import connect_to_parent, end_with_descendants
from spectrail.errors import BackendError, InputError, IntegrityError
from spectrail.threads import using_threads

if TYPE_CHECKING:
    from spectrail.backends.cluster import Demand
    from spectrail.storage import Storage


def _with_threads(threads: int, work: Callable[..., Any], shared: Any, item: Any) -> Any:
    with using_threads(threads):
        return work(shared, item)


class Driver:
    """Each method is a request. It sends its results as they come."""

    def __init__(self, send: Callable[[Any], None]) -> None:
        self._send = send

    def embed(self, scratch: str, cores: int) -> None:
        self._start(
            scratch,
            address="local",
            num_cpus=cores,
            include_dashboard=False,
            _node_ip_address="127.0.0.1",
            _temp_dir=scratch,
        )

    def connect(self, scratch: str, address: str, versions_of: Callable[[], Any]) -> None:
        from spectrail.backends import ray_checks, ray_node

        address = ray_checks.head_of_this_machine() if address == "auto" else address
        if not (here := ray_checks.node_on_this_machine(address)):
            # A driver needs a node beside it. This one takes no work, and leaves with us.
            here = ray_node.own_address_towards(address.rpartition(":")[0]), scratch
            guest = {"num-cpus": 0, "num-gpus": 0, "resources": json.dumps({ray_checks.GUEST: 1})}
            ray_node.start_node(
                {"address": address, "node-ip-address": here[0], "temp-dir": scratch, **guest}
            )
        self._start(scratch, address=address, _node_ip_address=here[0], _temp_dir=here[1])
        ray_checks.check_versions(versions_of)

    def _start(self, scratch: str, **settings: Any) -> None:
        import ray

        self._scratch = scratch
        ray.init(logging_level=logging.ERROR, log_to_driver=False, **settings)

    def check(self, demands: Mapping[str, Demand], at_once: int, storage: Storage | None) -> None:
        from spectrail.backends import ray_checks

        allotted = ray_checks.allot(demands, at_once)
        nodes = [node["Resources"] for node in ray_checks.working_nodes()]
        on_gpus = any("GPU" in wanted for wanted in allotted.values())
        self._send(
            {
                "nodes": len(nodes),
                "cpus": int(sum(node["CPU"] for node in nodes)),
                "gpus": int(sum(node.get("GPU", 0) for node in nodes)),
                "idle_gpus": ray_checks.nodes_with_idle_gpus() if on_gpus else [],
                "without_storage": ray_checks.nodes_without(storage) if storage else [],
            }
        )

    def share(self, value: Any) -> None:
        """Each node then fetches it once, and its workers map the arrays from there."""
        import ray

        self._shared = ray.put(value)

    def search(self, *details: Any) -> None:
        from spectrail.backends.ray_tune import run_on_tune

        run_on_tune(self._shared, self._scratch, self._send, *details)

    def spread(
        self,
        work: Callable[..., Any],
        items: Sequence[Any],
        demands: Mapping[str, Demand],
        wait: float,
    ) -> None:
        import ray

        from spectrail.backends import ray_checks

        allotted = ray_checks.allot(demands, len(items)).values()
        most = {
            name: max(own.get(name, 0) for own in allotted) for name in ("CPU", "GPU", "memory")
        }
        task = ray.remote(num_cpus=most["CPU"], num_gpus=most["GPU"], memory=most["memory"])(
            _with_threads
        )
        wanted = {name: amount for name, amount in most.items() if amount}

        def room() -> int:
            return ray_checks.slots(wanted, [n["Resources"] for n in ray_checks.working_nodes()])

        # Only a few ahead, or results would pile up in the object store.
        ahead, waiting, sent = 4 * room() + 1, deque(items), deque[Any]()
        while waiting or sent:
            while waiting and len(sent) < ahead:
                sent.append(task.remote(int(most["CPU"]), work, self._shared, waiting.popleft()))
            had_room = time.monotonic()
            while not ray.wait([sent[0]], timeout=min(wait, 5))[0]:
                had_room = time.monotonic() if room() else had_room
                if time.monotonic() - had_room > wait:
                    raise BackendError(
                        f"No node has had {ray_checks.in_words(wanted)} for {wait:g} s."
                    )
            try:
                self._send(ray.get(sent.popleft()))
            except ray.exceptions.RayTaskError as error:
                raise error.cause from None


def _listen(messages: Iterator[Any], requests: queue.SimpleQueue[Any], scratch: str) -> None:
    """Killing is faster and surer than Ray's shutdown, and a cluster clears up after a driver."""
    try:
        deque(map(requests.put, messages), maxlen=0)  # Keeps no hold on a large message.
    finally:
        end_with_descendants(scratch, 0)


def main() -> None:
    messages, send = connect_to_parent()
    scratch, requests = os.environ["SPECTRAIL_RAY_SCRATCH"], queue.SimpleQueue[Any]()
    threading.Thread(target=_listen, args=(messages, requests, scratch), daemon=True).start()
    driver = Driver(lambda result: send(("result", result)))
    try:
        while True:
            method, *arguments = requests.get()
            getattr(driver, method)(*arguments)
            del arguments
            send(("done", None))
    except (InputError, BackendError, IntegrityError) as error:
        send(("error", type(error)(str(error))))
    except BaseException:
        traceback.print_exc(limit=0)
    end_with_descendants(scratch, 1)


if __name__ == "__main__":
    main()
