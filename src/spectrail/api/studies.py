"""From a study file, flags or keyword arguments to one validated study."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spectrail.api.reading import READ_OPTIONS, is_version
from spectrail.errors import InputError, suggest
from spectrail.readers import split_source
from spectrail.study.settings_file import overridden, read_settings, validate
from spectrail.study.spec import Study, named_settings

#: Each flag or keyword argument, and the key of a study file that it stands for.
SHORTHAND = {
    **{name: name for name in ("target", "task", "models", "preprocess", "seed", "name")},
    **{name: name for name in ("evidence", "seeds", "fusion")},
    **{name: f"data.{name}" for name in ("labels", "kind", "crop", "exclude", *READ_OPTIONS)},
    **{name: f"split.{name}" for name in ("group", "test", "folds")},
    **{name: f"search.{name}" for name in ("engine", "trials", "budget", "objectives")},
    "split": "split.column",
}
_DESIGN_FILES = ("composition_table", "measured", "atomic_files")
DESIGN_PATH_KEYS = (*_DESIGN_FILES, *(f"libs.{key}" for key in _DESIGN_FILES))
_PATH_KEYS = (
    "data.spectra",
    "data.labels",
    *(f"data.simulate.{key}" for key in DESIGN_PATH_KEYS),
    "split.test",
    "split.stored",
)


def is_study_file(source: Any) -> bool:
    return isinstance(source, str | Path) and Path(source).suffix.lower() in (".yaml", ".yml")


def build_study(
    file: Path | None,
    shorthand: Mapping[str, Any],
    settings: Mapping[str, Any],
    size: str | None = None,
    rival: str | None = None,
) -> Study:
    """The file's study, if any, changed by a size, `shorthand`, dotted `settings` and a rival."""
    folder, where = (file.parent, str(file)) if file else (Path(), "The settings")
    content: dict[str, Any] = {"data": {}}
    if file:
        content = with_paths_from(folder, read_settings(file), _PATH_KEYS)
        content.setdefault("name", file.stem)
    if size:
        content = _changed(content, "sizes", size, folder)
    for name, value in shorthand.items():
        if name not in SHORTHAND:
            raise InputError(f'There is no option "{name}". {suggest(name, SHORTHAND)}')
        if value is not None:
            content = overridden(content, SHORTHAND[name], _plain(value))
    for key, value in settings.items():
        content = _with_setting(content, key, _plain(value))
    if rival:
        content = _changed({**content, "name": rival}, "rivals", rival, folder) | {"rivals": {}}
        where = f"{where}, rival {rival}"
    if not file and not content.get("target"):
        raise InputError("Say what to predict, with --target COLUMN.")
    return validate(Study, content, where)


def _with_setting(content: dict[str, Any], key: str, value: Any) -> dict[str, Any]:
    section, dot, _ = key.partition(".")
    if dot and section in ("models", "evidence"):
        content = {**content, section: named_settings(content.get(section, {}))}
    return dict(overridden(content, key, value))


def _changed(content: dict[str, Any], section: str, name: str, folder: Path) -> dict[str, Any]:
    """With the changes that one of the study's `sizes` or `rivals` lists."""
    listed = content[section] if isinstance(content.get(section), dict) else {}
    if not isinstance(changes := listed.get(name), dict):
        raise InputError(f'The study has no "{name}" under {section}. {suggest(name, listed)}')
    for key, value in changes.items():
        alone = with_paths_from(folder, overridden({}, str(key), value), _PATH_KEYS)
        content = _with_setting(content, str(key), _lookup(alone, str(key)))
    return content


def _lookup(content: Any, key: str) -> Any:
    for part in key.split("."):
        content = content.get(part) if isinstance(content, dict) else None
    return content


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, Path) else value


def with_paths_from(folder: Path, content: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    """Paths in a settings file start from that file's folder, wherever it is run from."""
    for key in keys:
        if value := _lookup(content, key):
            content = overridden(content, key, _anchored(value, folder))
    return content


def _anchored(value: Any, folder: Path) -> Any:
    if isinstance(value, dict):
        return {name: _anchored(item, folder) for name, item in value.items()}
    if isinstance(value, list):
        return [_anchored(item, folder) for item in value]
    if not isinstance(value, str):
        return value
    sensor, path = (None, Path(value)) if (folder / value).exists() else split_source(value)
    if str(path).startswith("example:") or (is_version(path) and not (folder / path).exists()):
        return value
    return f"{sensor}={folder / path}" if sensor else str(folder / path)
