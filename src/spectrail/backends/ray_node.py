"""A node of a Ray cluster, as children of the process that starts it, so that they end with it."""

import socket
import sys
import threading
import traceback
from collections.abc import Iterator
from typing import Any

import psutil

from spectrail.backends.child import connect_to_parent, end_with_descendants


def start_node(options: dict[str, Any]) -> None:
    """`options` are those of `ray start`. It returns once the node is ready."""
    from ray.scripts.scripts import start

    flags = [
        f"--{name}" if value is True else f"--{name}={value}"
        for name, value in options.items()
        if value is not None
    ]
    start.main([*flags, "--disable-usage-stats", "--log-style=record"], standalone_mode=False)


def own_address_towards(host: str) -> str:
    """The address of the interface through which this machine reaches `host`."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect((host, 1))  # Only picks a route: nothing is sent.
        return str(probe.getsockname()[0])


def _end_with_parent(messages: Iterator[Any], scratch: str) -> None:
    next(messages, None)
    end_with_descendants(scratch, 0)


def main() -> None:
    messages, send = connect_to_parent()
    if not (options := next(messages, None)):
        return
    scratch = options["temp-dir"]
    threading.Thread(target=_end_with_parent, args=(messages, scratch), daemon=True).start()
    try:
        start_node(options)
        send(True)
        vital = [p for p in psutil.Process().children() if p.name() in ("raylet", "gcs_server")]
        while not (ended := psutil.wait_procs(vital, timeout=1)[0]):
            pass
        print(f"Its {ended[0].name()} ended: the head may be out of reach.", file=sys.stderr)
    except BaseException:
        traceback.print_exc(limit=0)
    end_with_descendants(scratch, 1)


if __name__ == "__main__":
    main()
