"""`make stack`: the services of compose.yaml as plain processes on loopback, until Ctrl-C."""

import argparse
import os
import secrets
import shlex
import signal
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from subprocess import Popen

import make_secrets
import programs
from programs import LOOPBACK, ROOT, StartError

import spectrail

#: In the order of their ports.
LISTENERS = ("server", "inference", "s3", "ray", "jobs")


class Stack(ExitStack):
    """Its programs end in the reverse of the order in which they started."""

    def __init__(self, folder: Path, port: int) -> None:
        super().__init__()
        self.folder, self.secrets = folder, folder / "secrets"
        self.ports = {name: port + offset for offset, name in enumerate(LISTENERS)}
        self.urls = {name: f"https://{LOOPBACK}:{self.ports[name]}" for name in LISTENERS[:3]}
        self.services: dict[str, Popen] = {}

    def settings(self, service: str, **local: str) -> dict[str, str]:
        """The same as in a container, less what names other containers."""
        files = (ROOT / "services" / service / "settings.env", self.secrets / f"{service}.env")
        own = {name: value for file in files for name, value in make_secrets.read(file).items()}
        trusted = (name for name, value in own.items() if value.endswith("/authority.pem"))
        return own | dict.fromkeys(trusted, str(self.secrets / "authority.pem")) | local

    def run(self, name: str, port: int, settings: dict[str, str], *arguments: object) -> None:
        command, log = [sys.executable, "-m", "spectrail", *arguments], self.folder / f"{name}.log"
        log.unlink(missing_ok=True)

        def ready() -> bool:  # Each prints one line of JSON when it is.
            return '{"' in log.read_text(errors="replace")

        started = programs.running([*command, "--port", port, "--json"], log, ready, settings)
        self.services[name] = self.enter_context(started)

    def start(self, serve: str | None) -> None:
        if taken := [port for port in self.ports.values() if programs.answers(LOOPBACK, port)]:
            raise StartError(f"Port {taken[0]} is in use. Name another with: make stack PORT=9443")
        make_secrets.generate(self.secrets, LOOPBACK)
        names = ("postgres", *LISTENERS[:3])
        inner = dict(zip(names, programs.free_ports(len(names)), strict=True))
        server = self.settings(
            "server",
            SPECTRAIL_WORKSPACE=str(self.folder / "server"),
            SPECTRAIL_DATABASE=f"postgresql+psycopg://spectrail@{LOOPBACK}:{inner['postgres']}/postgres",
            AWS_ENDPOINT_URL=f"http://{LOOPBACK}:{inner['s3']}",
        )
        inference = self.settings(
            "inference",
            SPECTRAIL_WORKSPACE=self.urls["server"],
            XDG_DATA_HOME=str(self.folder / "inference"),
        )
        node = self.settings("ray-node", AWS_ENDPOINT_URL=self.urls["s3"])
        routes = {name: (self.ports[name], inner[name]) for name in self.urls}
        for started in (
            programs.postgres(self.folder / "postgres", inner["postgres"], server["PGPASSWORD"]),
            programs.s3(self.folder / "s3", LOOPBACK, inner["s3"], self.secrets / "s3.json"),
            programs.proxy(self.secrets, LOOPBACK, routes),
        ):
            self.enter_context(started)
        self._found(server, inference)
        self.run("server", inner["server"], server, "server", "--behind-proxy")
        self.run(
            "ray", self.ports["ray"], node, "cluster", "start", "--job-port", self.ports["jobs"]
        )
        if serve:
            self.run("inference", inner["inference"], inference, "serve", serve)
        self._write_desk(node, inference)

    def _found(self, server: dict[str, str], inference: dict[str, str]) -> None:
        """The first admin, and the reader as whom the inference service signs in."""
        if not (file := self.secrets / "admin.txt").exists():
            file.write_text(secrets.token_urlsafe(18), encoding="utf-8")
        outside, self.admin = dict(os.environ), file.read_text(encoding="utf-8")
        os.environ |= server
        try:
            if (registry := spectrail.Registry(None, "admin", self.admin)).is_empty:
                registry.add_person("admin", self.admin)
                reader = inference["SPECTRAIL_USER"], inference["SPECTRAIL_PASSPHRASE"]
                registry.add_person(*reader, "reader")
        finally:
            os.environ.clear()
            os.environ |= outside

    def _write_desk(self, node: dict[str, str], inference: dict[str, str]) -> None:
        desk = {
            **node,
            **{key: inference[key] for key in ("SPECTRAIL_WORKSPACE", "REQUESTS_CA_BUNDLE")},
            **{"SPECTRAIL_USER": "admin", "SPECTRAIL_PASSPHRASE": self.admin},
            "SPECTRAIL_TOKEN": inference["SPECTRAIL_TOKEN"],
            "SPECTRAIL_STORAGE": "s3://checkpoints/studies",
        }
        lines = (f"export {name}={shlex.quote(value)}\n" for name, value in desk.items())
        (self.secrets / "desk.sh").write_text("".join(lines), encoding="utf-8")

    def describe(self) -> str:
        served = "inference" in self.services and self.urls["inference"]
        return (
            f"Review site and MLflow  {self.urls['server']}\n"
            f"Sign in as admin, with  {self.secrets / 'admin.txt'}\n"
            f"Inference               {served or 'start with SERVE=NAME@champion'}\n"
            f"Ray                     --address {LOOPBACK}:{self.ports['ray']}\n"
            f"In another terminal     . {shlex.quote(str(self.secrets / 'desk.sh'))}\n"
            "The stack is up. Ctrl-C ends it."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=ROOT / ".stack", help="Its data and logs.")
    parser.add_argument("--port", type=int, default=8443, help="The first of five in a row.")
    parser.add_argument("--serve", metavar="NAME@champion")
    given, endings = parser.parse_args(), (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    # The stack's own variables are set for each program, and the caller's must not stand in.
    for name in [name for name in os.environ if name.startswith(("SPECTRAIL_", "AWS_", "PG"))]:
        del os.environ[name]
    for number in endings:
        signal.signal(number, signal.default_int_handler)
    with Stack(given.folder.resolve(), given.port) as stack, suppress(KeyboardInterrupt):
        try:
            stack.start(given.serve)
            print(stack.describe(), flush=True)
            while not (
                ended := [n for n, each in stack.services.items() if each.poll() is not None]
            ):
                time.sleep(0.5)
            raise StartError(f"The {ended[0]} ended. See {stack.folder / ended[0]}.log.")
        except StartError as error:
            sys.exit(str(error))
        finally:
            for number in endings:  # A second Ctrl-C would leave the rest running.
                signal.signal(number, signal.SIG_IGN)


if __name__ == "__main__":
    main()
