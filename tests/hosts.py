"""A Ray cluster on hosts of our own: network namespaces on a bridge that leads nowhere else.

Each host has its own name, processes and mounts, so killing it is like losing a machine.
It takes root.
"""

import ctypes
import os
import re
import secrets
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil

DESK, HEAD = "10.77.0.1", "10.77.0.2"
ADDRESS, JOBS = f"{HEAD}:6379", f"http://{HEAD}:8265"
_NEW_NETWORK = 0x40000000


def until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return found


def is_trial_worker(process):
    """While it trains, it goes by the name of Tune's wrapper."""
    return bool(re.search("ray::(TrialRunner|_Inner)", str(process.as_dict(["cmdline"]))))


def _ip(command):
    subprocess.run(["ip", *command.split()], check=True)


@contextmanager
def own_network():
    """This thread, and all that it starts, is the host `DESK` for the block."""
    libc = ctypes.CDLL(None, use_errno=True)
    with Path("/proc/thread-self/ns/net").open("rb") as before:
        if libc.unshare(_NEW_NETWORK):
            raise PermissionError("Hosts of our own take root.")
        try:
            _ip("link set lo up")
            _ip("link add lan type bridge")
            _ip(f"addr add {DESK}/24 dev lan")
            _ip("link set lan address 02:00:00:00:00:01 up")
            yield
        finally:
            libc.setns(before.fileno(), _NEW_NETWORK)


class Hosts(ExitStack):
    """Within `own_network`. `environment` is what every node has, and a client needs."""

    def __init__(self, **environment):
        super().__init__()
        self.environment = {"RAY_AUTH_TOKEN": secrets.token_hex(), **environment}
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="h")))
        self._processes, self._started = {}, 0
        self.callback(lambda: [self.lose(name) for name in list(self._processes)])

    def start(self, name, cpus=1, gpus=0, hidden=None, core=None, **environment):
        """The one called `head`, or a worker. It sees an empty folder in place of `hidden`."""
        self._started += 1
        address = HEAD if name == "head" else f"10.77.0.{self._started + 2}"
        role = ["--host", HEAD] if name == "head" else ["--join", ADDRESS]
        node = [sys.executable, "-m", "spectrail", "cluster", "start", *role]
        node = [*(["taskset", "-c", str(core)] if core is not None else []), *node]
        script = [
            f"read cable && hostname {name} && ip link set lo up",
            f"ip addr add {address}/24 dev eth0 && ip link set eth0 up",
            *([f"mount -t tmpfs none {shlex.quote(str(hidden))}"] if hidden else []),
            f"exec {shlex.join(node)} --cpus {cpus} --gpus {gpus}",
        ]
        apart = ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child"]
        with (log := self.folder / f"{name}.log").open("wb") as file:
            self._processes[name] = process = subprocess.Popen(
                [*apart, "sh", "-c", " && ".join(script)],
                stdin=subprocess.PIPE,
                stdout=file,
                stderr=file,
                env=os.environ | self.environment | {"TMPDIR": str(self.folder)} | environment,
            )
        until(lambda: psutil.Process(process.pid).children())
        _ip(f"link add {name} type veth peer name eth0 netns {process.pid}")
        _ip(f"link set {name} master lan up")
        process.stdin.write(b"plugged\n")
        process.stdin.close()
        until(lambda: "Ready" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        return address

    def lose(self, name):
        """Without a word to anyone: the cable goes first."""
        _ip(f"link delete {name}")
        process = self._processes.pop(name)
        family = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        process.wait()
        psutil.wait_procs(family, timeout=10)

    def stop(self, name):
        """As its owner would."""
        process = self._processes[name]
        psutil.Process(process.pid).children()[0].send_signal(signal.SIGTERM)
        assert self._processes.pop(name).wait(60) == 0

    def trial_workers(self, *names):
        everything = [
            process
            for name in names or self._processes
            for process in psutil.Process(self._processes[name].pid).children(recursive=True)
        ]
        return list(filter(is_trial_worker, everything))
