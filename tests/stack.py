"""Real PostgreSQL, S3, a reverse proxy and `spectrail server`, for tests marked `team`.

A program that is missing fails the test. It is never skipped.
"""

import os
import secrets
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from signal import SIGKILL
from unittest.mock import patch

import make_secrets
import programs
from lab import ROLES, account, passphrase
from programs import LOOPBACK
from support import spectrail_command

import spectrail


@dataclass(repr=False)
class Stores:
    """`aws` is the variables that lead to S3."""

    postgres: str
    aws: dict

    def new_database(self):
        import psycopg

        name, address = f"lab_{secrets.token_hex(4)}", self.postgres.replace("+psycopg", "")
        with psycopg.connect(f"{address}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self.postgres}/{name}"

    def new_folder(self):
        return f"s3://spectrail/{secrets.token_hex(4)}"

    def new_settings(self):
        """A server's variables, for an empty database and an empty folder of the bucket."""
        own = {"SPECTRAIL_DATABASE": self.new_database(), "SPECTRAIL_BUCKET": self.new_folder()}
        return self.aws | own


@contextmanager
def started_stores(host=LOOPBACK):
    """S3 listens on `host`, and PostgreSQL on loopback."""
    ports = programs.free_ports(2)
    # Not in pytest's folder, which PostgreSQL's user may not enter.
    with tempfile.TemporaryDirectory(prefix="stores-") as name:
        (folder := Path(name)).chmod(0o755)
        make_secrets.generate(made := folder / "secrets", LOOPBACK)
        own = make_secrets.read(made / "server.env")
        address = f"postgresql+psycopg://spectrail:{own['PGPASSWORD']}@{LOOPBACK}:{ports[0]}"
        aws = {name: value for name, value in own.items() if name.startswith("AWS_")} | {
            "AWS_ENDPOINT_URL": f"http://{host}:{ports[1]}",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        with (
            programs.postgres(folder / "postgres", ports[0], own["PGPASSWORD"]),
            programs.s3(folder / "s3", host, ports[1], made / "s3.json", SIGKILL),
        ):
            yield Stores(address, aws)


class Team:
    """A server at `url` for the block, which can be stopped and started again.

    With a `host`, clients reach it there by HTTPS, through the stack's reverse proxy.
    """

    def __init__(self, stores, folder, host=None):
        self.folder, self.root, self.settings = folder, folder / "server", stores.new_settings()
        self.stores = stores
        self.host, self.log, self._trust = host, folder / "server.log", {}
        self.port, self._outer, self.inference_port, self._outer_inference = programs.free_ports(4)
        self.url = f"https://{host}:{self._outer}" if host else f"http://{LOOPBACK}:{self.port}"
        #: Leads to whatever listens on loopback at `inference_port`.
        self.inference_url = host and f"https://{host}:{self._outer_inference}"
        self._server, self._proxy = ExitStack(), ExitStack()
        folder.mkdir(parents=True, exist_ok=True)

    def founded(self):
        """With the people of `lab.ROLES`."""
        with patch.dict(os.environ, self.settings):
            admin = spectrail.Registry(self.root, "admin", passphrase("admin"))
            for who, role in ROLES.items():
                admin.add_person(who, passphrase(who), role)
        return self

    def desk(self, who):
        """The environment of a person with a machine of their own, and no key to S3."""
        own = {"SPECTRAIL_WORKSPACE": self.url, "XDG_DATA_HOME": str(self.folder / who)}
        return account(who) | own | self._trust

    def start(self):
        flags = [
            "--workspace",
            self.root,
            "--port",
            self.port,
            *["--behind-proxy"] * bool(self.host),
        ]
        self.process = self._server.enter_context(
            programs.running(
                spectrail_command("server", *flags),
                self.log,
                lambda: programs.answers(LOOPBACK, self.port),
                self.settings,
            )
        )

    def stop(self):
        self._server.close()

    def __enter__(self):
        with ExitStack() as unless_started:
            unless_started.push(self)
            if self.host:
                make_secrets.certify(folder := self.folder / "proxy", self.host)
                routes = {
                    "server": (self._outer, self.port),
                    "inference": (self._outer_inference, self.inference_port),
                    "s3": programs.free_ports(2),
                }
                self._proxy.enter_context(programs.proxy(folder, self.host, routes))
                self._trust["REQUESTS_CA_BUNDLE"] = str(folder / "authority.pem")
            self.start()
            unless_started.pop_all()
        return self

    def __exit__(self, *details):
        with self._proxy:
            self.stop()
