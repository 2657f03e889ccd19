"""Where things lie in a workspace."""

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from spectrail.errors import InputError
from spectrail.files import write_text


@dataclass(frozen=True)
class Workspace:
    """With a `server`, `root` is this machine's working copy, and `account` signs in there.

    `database_url` holds the ledger. With a `bucket` too, it holds MLflow's store, the bucket holds
    the files, and `root` is a copy that can be made again.
    """

    root: Path
    server: str | None = None
    account: tuple[str, str] | None = field(default=None, repr=False)
    database_url: str | None = field(default=None, repr=False)
    bucket: str | None = None

    @classmethod
    def at(cls, folder: Location = None) -> Workspace:
        """The folder or server given, or `$SPECTRAIL_WORKSPACE`, or `./spectrail-workspace`."""
        if isinstance(folder, Workspace):
            return folder
        chosen = folder or os.environ.get("SPECTRAIL_WORKSPACE") or "spectrail-workspace"
        if isinstance(chosen, str) and (url := urlsplit(chosen)).scheme in ("http", "https"):
            from platformdirs import user_data_path

            if url.scheme == "http" and url.hostname not in ("127.0.0.1", "localhost", "::1"):
                raise InputError(f"{chosen} would get your passphrase in the clear. Use https://.")
            if url.username:
                raise InputError("Give your name in $SPECTRAIL_USER, and not in the address.")
            return cls(
                user_data_path("spectrail") / slug(url.netloc), f"{url.scheme}://{url.netloc}"
            )
        stated, bucket = (
            os.environ.get(f"SPECTRAIL_{key}") or None for key in ("DATABASE", "BUCKET")
        )
        root = _resolve_root(Path(chosen).expanduser())
        place = cls(root, database_url=stated, bucket=bucket and bucket.rstrip("/"))
        if bucket:
            place._check_bucket()
        return place

    def _check_bucket(self) -> None:
        if not re.fullmatch(r"s3://[\w.-]+(/[\w.-]+)*", str(self.bucket), re.ASCII):
            raise InputError(
                "$SPECTRAIL_BUCKET should be like s3://BUCKET/PATH, in letters, digits, dots and "
                "dashes. Keys and an endpoint go in the usual AWS variables."
            )
        if not self.database_url:
            raise InputError("$SPECTRAIL_BUCKET needs $SPECTRAIL_DATABASE beside it.")
        if self.database.exists() or self.ledger.exists():
            raise InputError(
                f"{self.root} keeps its own records, which $SPECTRAIL_BUCKET would hide. Unset it, "
                "or move them with spectrail backup and spectrail restore."
            )

    @property
    def address(self) -> str:
        return self.server or str(self.root)

    def credentials(self) -> tuple[str, str]:
        who, passphrase = self.account or map(
            os.environ.get, ("SPECTRAIL_USER", "SPECTRAIL_PASSPHRASE")
        )
        if not (who and passphrase):
            raise InputError(f"{self.server} needs $SPECTRAIL_USER and $SPECTRAIL_PASSPHRASE.")
        return who, passphrase

    @property
    def registry(self) -> Path:
        return self.root / "registry"

    @property
    def ledger(self) -> Path:
        return self.registry / "ledger.db"

    @property
    def checkpoint(self) -> Path:
        """The ledger's newest entry that was seen here. A bucket has one too, which outlasts it."""
        return self.registry / "checkpoint.json"

    @property
    def frozen(self) -> Path:
        return self.registry / "frozen"

    @property
    def mirrored(self) -> Path:
        """MLflow's copies of the registered models."""
        return self.artifacts / "registry"

    @property
    def datasets(self) -> Path:
        return self.root / "datasets"

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    @property
    def models(self) -> Path:
        """Models that were made from others, and so have no run of their own."""
        return self.root / "models"

    @property
    def splits(self) -> Path:
        return self.root / "splits"

    @property
    def pages(self) -> Path:
        return self.root / "pages"

    @property
    def artifacts(self) -> Path:
        return self.root / "mlartifacts"

    @property
    def artifact_uri(self) -> str:
        """Where MLflow's files go."""
        return f"{self.bucket}/{self.artifacts.name}" if self.bucket else self.artifacts.as_uri()

    @property
    def remote(self) -> str | None:
        """The bucket's DVC remote."""
        return self.bucket and f"{self.bucket}/{self.datasets.name}"

    @property
    def database(self) -> Path:
        return self.root / "mlflow.db"

    def page(self, name: str, out: str | Path | None) -> Path:
        """Where a page goes: where it was asked for, or else among the workspace's."""
        return page_path(out) if out else self.create().pages / name

    def create(self) -> Self:
        if self.root.exists() and not self.root.is_dir():
            raise InputError(f"The workspace {self.root} is a file. Name a folder.")
        if not self.root.exists() or not any(self.root.iterdir()):
            # Only in a folder of our own, so that no file of the user's is hidden from git.
            write_text(self.root / ".gitignore", "*\n")
        return self

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Wait for other processes that are changing the same part of the workspace."""
        from filelock import FileLock

        with FileLock(self.create().root / ".locks" / f"{name}.lock"):
            yield


Location = str | Path | Workspace | None


def format_sqlite_uri(path: Path) -> str:
    # "%" and "?" are the characters that mean something else in a database URL.
    return "sqlite:///" + path.as_posix().replace("%", "%25").replace("?", "%3F")


def _resolve_root(path: Path) -> Path:
    """Resolve a workspace path, against the real project while DVC runs an experiment in a copy.

    `dvc exp run --temp` and `dvc queue` delete that copy afterwards. They set `$DVC_ROOT`.
    """
    if not path.is_absolute() and (dvc_root := os.environ.get("DVC_ROOT")):
        project, current = Path(dvc_root).resolve(), Path.cwd().resolve()
        if current.is_relative_to((project / ".dvc" / "tmp" / "exps").resolve()):
            for directory in (current, *current.parents):
                if (directory / ".dvc").is_dir():
                    return (project / current.relative_to(directory) / path).resolve()
    return path.resolve()


def page_path(out: str | Path) -> Path:
    """The suffix keeps a page from ever replacing a file of data."""
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out writes a page, so {out} should end in .html.")
    return Path(out).resolve()


def slug(text: str) -> str:
    """A user's text as a safe file name, on any system."""
    words = re.findall(r"\w+", unicodedata.normalize("NFKC", text).casefold())
    return "-".join(words).encode()[:60].decode(errors="ignore") or "unnamed"
