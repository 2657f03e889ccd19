"""A folder or a prefix in S3, whose files are written whole or not at all."""

import contextlib
import functools
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self
from urllib.parse import urlsplit

from spectrail.errors import InputError
from spectrail.files import pack, staged, unpack


@dataclass(frozen=True)
class Storage:
    """S3's endpoint and keys come from each machine's own AWS settings, and never travel."""

    url: str

    @classmethod
    def at(cls, where: str | Path) -> Self:
        if "://" not in str(where):
            return cls(str(Path(where).expanduser().resolve()))
        url = urlsplit(str(where))
        if url.scheme != "s3" or not url.netloc or "@" in url.netloc:
            raise InputError("--storage takes a folder, or s3://BUCKET/PREFIX without any keys.")
        return cls(str(where).rstrip("/"))

    def __truediv__(self, name: object) -> Storage:
        return Storage(f"{self.url}/{name}")

    @property
    def in_s3(self) -> bool:
        return self.url.startswith("s3://")

    @contextlib.contextmanager
    def _s3(self) -> Iterator[tuple[Any, str, str]]:
        """A client, the bucket and the key. Whatever goes wrong with them is an OSError."""
        try:
            from boto3.exceptions import Boto3Error
            from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
        except ImportError:
            raise OSError('S3 needs an extra. In the clone: pip install ".[s3]"') from None
        bucket, _, key = self.url.removeprefix("s3://").partition("/")
        try:
            client = _client(*sorted(pair for pair in os.environ.items() if pair[0][:4] == "AWS_"))
        except (BotoCoreError, ValueError) as error:
            raise OSError(f"The AWS settings cannot be used ({type(error).__name__}).") from None
        try:
            yield client, bucket, key
        except NoCredentialsError:
            raise OSError(f"s3://{bucket} needs $AWS_ACCESS_KEY_ID and its secret.") from None
        except ClientError as error:
            # Only the code: S3's own words can repeat the access key.
            if (code := error.response.get("Error", {}).get("Code")) in ("404", "NoSuchKey"):
                raise FileNotFoundError(f"{self.url} does not exist.") from None
            raise OSError(
                f"s3://{bucket} answered {code}. Check that the bucket exists, and that the key in "
                "the AWS variables may list, read, write and delete there."
            ) from None
        except (BotoCoreError, Boto3Error) as error:
            endpoint = urlsplit(client.meta.endpoint_url).netloc.rpartition("@")[2]
            raise OSError(
                f"s3://{bucket} cannot be reached at {endpoint} ({type(error).__name__}). Name "
                "your store in $AWS_ENDPOINT_URL, and its certificate in $AWS_CA_BUNDLE."
            ) from None

    def _listing(self, **options: Any) -> Iterator[str]:
        """S3's keys and, with a `Delimiter`, its folders, relative to this one."""
        with self._s3() as (client, bucket, key):
            prefix = f"{key}/".lstrip("/")
            pages = client.get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=bucket, Prefix=prefix, **options):
                found = [each["Key"] for each in page.get("Contents", ()) if each["Key"][-1] != "/"]
                found += [each["Prefix"].rstrip("/") for each in page.get("CommonPrefixes", ())]
                yield from (name.removeprefix(prefix) for name in found)

    def names(self) -> list[str]:
        with contextlib.suppress(FileNotFoundError):
            found = self._listing(Delimiter="/") if self.in_s3 else os.listdir(self.url)  # noqa: PTH208
            return sorted(name for name in found if not name.startswith("."))
        return []

    def files(self) -> list[str]:
        """The relative paths of all files under it."""
        if self.in_s3:
            return sorted(self._listing())
        found = filter(Path.is_file, Path(self.url).rglob("*"))
        return sorted(path.relative_to(self.url).as_posix() for path in found)

    def is_file(self) -> bool:
        if not self.in_s3:
            return Path(self.url).is_file()
        with contextlib.suppress(FileNotFoundError), self._s3() as (client, bucket, key):
            return bool(client.head_object(Bucket=bucket, Key=key))
        return False

    @contextlib.contextmanager
    def reading(self) -> Iterator[IO[bytes]]:
        if not self.in_s3:
            with Path(self.url).open("rb") as file:
                yield file
            return
        with tempfile.TemporaryFile() as copy:
            with self._s3() as (client, bucket, key):
                client.download_fileobj(bucket, key, copy)
            copy.seek(0)
            yield copy

    @contextlib.contextmanager
    def writing(self) -> Iterator[IO[bytes]]:
        if not self.in_s3:
            with staged(Path(self.url)) as draft, draft.open("wb") as file:
                yield file
            return
        with tempfile.TemporaryFile() as copy:
            yield copy
            copy.seek(0)
            with self._s3() as (client, bucket, key):
                client.upload_fileobj(copy, bucket, key)

    def read(self) -> bytes:
        with self.reading() as file:
            return file.read()

    def write(self, content: bytes) -> None:
        with self.writing() as file:
            file.write(content)

    def put_folder(self, folder: Path) -> None:
        """As one archive."""
        with self.writing() as file:
            pack(folder, file)

    def get_folder(self, folder: Path) -> None:
        with self.reading() as file:
            unpack(file, folder)

    def copy_to(self, other: Storage) -> None:
        with self.reading() as source, other.writing() as copy:
            shutil.copyfileobj(source, copy)

    def copy_missing_to(self, other: Storage) -> None:
        for name in set(self.names()) - set(other.names()):
            (self / name).copy_to(other / name)

    def copy_files_to(self, other: Storage) -> None:
        """All under it. S3 allows keys that would lead out of a folder, and those are left."""
        for name in self.files():
            if ".." not in re.split(r"[/\\]", name):
                (self / name).copy_to(other / name)

    def remove(self) -> None:
        """With all under it. What cannot be removed is only litter."""
        with contextlib.suppress(OSError):
            if self.in_s3:
                for each in [*(self / name for name in self.files()), self]:
                    with each._s3() as (client, bucket, key):
                        client.delete_object(Bucket=bucket, Key=key)
            elif Path(self.url).is_dir():
                shutil.rmtree(self.url)
            else:
                Path(self.url).unlink()


@functools.lru_cache(maxsize=4)
def _client(*settings: tuple[str, str]) -> Any:
    """One for each set of AWS variables, which it reads by itself."""
    import boto3
    from botocore.config import Config

    patience = Config(connect_timeout=10, retries={"mode": "standard"})
    return boto3.Session().client("s3", config=patience)
