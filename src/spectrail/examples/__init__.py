"""The data and study files that come with the package."""

import re
from pathlib import Path

from spectrail.errors import InputError, suggest
from spectrail.files import write_text

_HERE = Path(__file__).parent


def example_path(name: str) -> Path:
    """The file behind `example:NAME`."""
    known = {path.stem: path for path in _HERE.glob("*.csv")}
    if name not in known and name in studies():
        raise InputError(f"{name} is a study file. Copy it here with: spectrail examples {name}")
    if name not in known:
        raise InputError(f'There is no example "{name}". {suggest(name, known)}')
    return known[name]


def _study_folder() -> Path:
    """A wheel holds the study files here, and a checkout in `pipelines/`."""
    in_wheel = _HERE / "pipelines"
    return in_wheel if in_wheel.is_dir() else _HERE.parents[2] / "pipelines"


def studies() -> dict[str, str]:
    """Each study's name, and what its opening comment says before the first colon or stop."""
    return {
        path.stem: re.split(r"[:.]\s|, beside", path.read_text("utf-8").replace("\n#", ""))[0][2:]
        for path in sorted(_study_folder().glob("*.yaml"))
    }


def study_path(name: str) -> Path:
    if name not in (known := studies()):
        raise InputError(f'There is no study "{name}". {suggest(name, known)}')
    return _study_folder() / f"{name}.yaml"


def copy_study(name: str, folder: Path) -> Path:
    """Into a folder, where it never replaces a copy that was edited."""
    source = study_path(name.removesuffix(".yaml"))
    text, path = source.read_text("utf-8"), folder / source.name
    if path.exists() and path.read_bytes() != text.encode():
        raise InputError(f"{path} already exists, and differs. Move it away first.")
    write_text(path, text)
    return path
