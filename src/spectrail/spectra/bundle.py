"""A folder of one JSON file and plain arrays, under one digest: how datasets and models are kept.

The JSON holds a tree of values. Each array in it is replaced by its dtype, shape and SHA-256,
and lies beside it in a `.npy` file named after that hash.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from spectrail.errors import InputError, IntegrityError
from spectrail.files import InvalidJSONError, read_json
from spectrail.spectra.arrays import Array

#: numpy parses an array's header as Python source.
_DAMAGE_ERRORS = (
    ValueError,
    KeyError,
    TypeError,
    EOFError,
    FileNotFoundError,
    SyntaxError,
    TokenError,
)


@dataclass(frozen=True)
class BundleFormat:
    """A kind of bundle, and the version of it that this release writes."""

    name: str
    version: int

    def manifest(self, folder: Path) -> Path:
        return folder / f"{self.name}.json"

    def digest(self, content: Mapping[str, Any]) -> str:
        return _digest(self._describe(content, {}))

    def write(self, folder: Path, content: Mapping[str, Any]) -> str:
        """Fill `folder` and return the digest. Callers stage the folder to make it atomic."""
        arrays: dict[str, Array] = {}
        body = self._describe(content, arrays)
        digest = _digest(body)
        folder.mkdir(parents=True, exist_ok=True)
        for name, array in arrays.items():
            _write_array(folder / name, array)
        self.manifest(folder).write_bytes(_canonical({**body, "digest": digest}))
        return digest

    def stored_digest(self, folder: Path) -> str:
        """What the bundle claims, which `read` checks."""
        return str(read_json(self.manifest(folder))["digest"])

    def read(self, folder: Path, mapped: bool, expected: str | None = None) -> dict[str, Any]:
        """The content, checked against its digest, with arrays `mapped` or read into memory."""
        path = self.manifest(folder)
        if not path.is_file():
            raise InputError(f"{folder} holds no {path.name}, so it is not a stored {self.name}.")
        try:
            body = read_json(path)
            if body["version"] > self.version:
                raise InputError(
                    f"{path} has format version {body['version']}, and this release reads up to "
                    f"{self.version}. Upgrade Spectrail."
                )
            if (digest := body.pop("digest")) != _digest(body) or expected not in (None, digest):
                raise ValueError(f"{path.name} does not match its digest")
            return dict(_restore(body["content"], folder, mapped))
        except _DAMAGE_ERRORS as error:
            if isinstance(error, InputError) and not isinstance(error, InvalidJSONError):
                raise
            raise IntegrityError(
                f"{folder} was changed or damaged after it was stored ({error}). "
                "Restore it from a good copy."
            ) from error

    def _describe(self, content: Mapping[str, Any], arrays: dict[str, Array]) -> dict[str, Any]:
        tree = _replace_arrays(content, arrays)
        return {"format": f"spectrail.{self.name}", "version": self.version, "content": tree}


MODEL_FORMAT = BundleFormat("model", version=1)


def _write_array(path: Path, array: Array) -> None:
    """Write the same bytes as `np.save`, whose short writes raise an error without an errno."""
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        file.write(array.reshape(-1).view(np.uint8).data)


def _canonical(tree: Any) -> bytes:
    return json.dumps(tree, sort_keys=True, allow_nan=False, separators=(",", ":")).encode()


def _digest(tree: Any) -> str:
    return hashlib.sha256(_canonical(tree)).hexdigest()


def _array_entry(array: Array) -> dict[str, Any]:
    sha256 = hashlib.sha256(array.reshape(-1).view(np.uint8).data).hexdigest()
    return {"dtype": array.dtype.str, "shape": list(array.shape), "sha256": sha256}


def _file_name(entry: Mapping[str, Any]) -> str:
    return f"{_digest(entry)[:16]}.npy"


def _replace_arrays(tree: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(tree, np.ndarray):
        array = np.asarray(tree, dtype=tree.dtype.newbyteorder("<"), order="C")
        entry = _array_entry(array)
        arrays[_file_name(entry)] = array
        return {"$array": entry, "file": _file_name(entry)}
    if isinstance(tree, Mapping):
        return {key: _replace_arrays(value, arrays) for key, value in tree.items()}
    if isinstance(tree, list | tuple):
        return [_replace_arrays(value, arrays) for value in tree]
    return tree.item() if isinstance(tree, np.generic) else tree


def _restore(tree: Any, folder: Path, mapped: bool) -> Any:
    if isinstance(tree, list):
        return [_restore(value, folder, mapped) for value in tree]
    if not isinstance(tree, dict):
        return tree
    if "$array" not in tree:
        return {key: _restore(value, folder, mapped) for key, value in tree.items()}
    path = folder / _file_name(tree["$array"])
    array = np.asarray(np.load(path, mmap_mode="r" if mapped else None, allow_pickle=False))
    if _array_entry(array) != tree["$array"]:
        raise ValueError(f"{path.name} does not match its hash")
    return array
