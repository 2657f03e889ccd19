"""Starting the stack's programs without Docker, for `make stack` and the team tests."""

import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
LOOPBACK = "127.0.0.1"
_SECONDS_TO_START, _SECONDS_TO_END = 180, 30


class StartError(Exception):
    """A program is missing, or ended before it was ready."""


def find(name: str) -> str:
    """On the path, where `make` installs programs, or where Debian keeps PostgreSQL's."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [ROOT / ".venv" / "programs" / "bin", os.environ.get("PATH", ""), *debian]
    if not (found := shutil.which(name, path=os.pathsep.join(map(str, folders)))):
        raise StartError(f"{name} is not installed. See docs/stack.md.")
    return found


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def answers(host: str, port: int) -> bool:
    with suppress(OSError), socket.create_connection((host, port), 1):
        return True
    return False


@contextmanager
def running(
    command: Sequence[object],
    log: Path,
    ready: Callable[[], bool],
    environment: Mapping[str, str] | None = None,
    ending: int = signal.SIGTERM,
    **options: Any,
) -> Iterator[subprocess.Popen]:
    """In a session of its own, so that Ctrl-C reaches us alone and we end each in its turn."""
    with log.open("ab") as file:
        process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            env={**os.environ, **(environment or {})},
            start_new_session=True,
            **options,
        )
    try:
        deadline = time.monotonic() + _SECONDS_TO_START
        while not ready():
            if process.poll() is not None or time.monotonic() > deadline:
                ended = "\n".join(log.read_text(errors="replace").splitlines()[-8:])
                raise StartError(f"{log.stem} did not start. {log} ends:\n{ended}")
            time.sleep(0.1)
        yield process
    finally:
        process.send_signal(ending)
        try:
            process.wait(_SECONDS_TO_END)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@contextmanager
def postgres(folder: Path, port: int, password: str) -> Iterator[None]:
    """On loopback, for the user `spectrail`."""
    folder.mkdir(parents=True, exist_ok=True)
    owner: dict[str, Any] = {"cwd": folder}
    if os.geteuid() == 0:  # It refuses to run as root.
        shutil.chown(folder, owner.setdefault("user", "nobody"))
    if not (data := folder / "data").exists():
        (secret := folder / "password").touch(0o600)
        secret.write_text(password)
        shutil.chown(secret, owner.get("user", os.geteuid()))
        flags = ["--username=spectrail", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale"]
        command = [find("initdb"), f"--pgdata={data}", f"--pwfile={secret}", "--no-sync", *flags]
        done = subprocess.run(command, capture_output=True, text=True, **owner)
        secret.unlink()
        if done.returncode:
            raise StartError(done.stderr)

    def ready() -> bool:
        return not subprocess.call([find("pg_isready"), "-q", "-h", LOOPBACK, "-p", str(port)])

    command = [find("postgres"), "-D", data, "-h", LOOPBACK, "-p", port, "-k", ""]
    with running(command, folder / "postgres.log", ready, ending=signal.SIGINT, **owner):
        yield


@contextmanager
def s3(
    folder: Path, host: str, port: int, identities: Path, ending: int = signal.SIGTERM
) -> Iterator[None]:
    """SeaweedFS with the stack's buckets.

    Only its S3 gateway listens on `host`. Its other parts ask for no key, and stay on loopback.
    """
    folder.mkdir(parents=True, exist_ok=True)
    parts = [
        f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")
    ]
    ports = dict(zip([*parts, "s3.port.grpc"], free_ports(len(parts) + 1), strict=True))
    flags = ports | {
        **{"ip": LOOPBACK, "ip.bind": LOOPBACK, "s3.ip.bind": host, "s3.port": port},
        **{"s3.config": identities, "s3.port.iceberg": 0},
        **{"master.telemetry": "false", "master.peers": "none", "master.resumeState": "false"},
        **{"dir": folder, "master.volumeSizeLimitMB": 256, "volume.max": 0},
        **{"volume.preStopSeconds": 0, "volume.minFreeSpace": "200MiB"},
    }
    command = [find("weed"), "server", "-s3", *(f"-{name}={v}" for name, v in flags.items())]
    with running(command, folder / "s3.log", lambda: answers(host, port), None, ending, cwd=folder):
        master = f"-master={LOOPBACK}:{ports['master.port']}.{ports['master.port.grpc']}"
        subprocess.run(
            [find("weed"), "shell", master],
            input=(ROOT / "infra" / "buckets.txt").read_bytes(),
            capture_output=True,
            check=True,
            timeout=_SECONDS_TO_START,
        )
        yield


@contextmanager
def proxy(folder: Path, host: str, routes: Mapping[str, tuple[int, int]]) -> Iterator[None]:
    """Caddy with the stack's Caddyfile, and the certificate that is in `folder`.

    `routes` gives each service's port on `host`, and its own on loopback.
    """
    environment = {"XDG_DATA_HOME": str(folder), "XDG_CONFIG_HOME": str(folder), "BIND": host}
    for name, (outer, inner) in routes.items():
        environment |= {f"{name.upper()}_PORT": str(outer), name.upper(): f"{LOOPBACK}:{inner}"}

    def ready() -> bool:
        return all(answers(host, outer) for outer, _ in routes.values())

    command = [find("caddy"), "run", "--config", ROOT / "infra" / "Caddyfile"]
    with running(command, folder / "proxy.log", ready, environment, cwd=folder):
        yield
