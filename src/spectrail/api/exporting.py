"""A model to take away."""

from pathlib import Path
from typing import Any

from spectrail.api.using import ModelLike, load_with_version
from spectrail.backends.mlflow_model import add_mlflow_files
from spectrail.errors import InputError
from spectrail.files import staged, write_json
from spectrail.study.model import Model

ONNX = "model.onnx"


def export(
    model: ModelLike,
    out: str | Path,
    *,
    onnx: bool | None = None,
    workspace: str | Path | None = None,
) -> dict[str, Any]:
    """Write a stand-alone model folder, with `model.onnx` in it where the recipe allows.

    `onnx=True` insists on that. An `out` that ends in `.onnx` is that file alone.
    """
    path = Path(out).resolve()
    loaded, version = load_with_version(model, workspace)
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise InputError(f"{out} already exists. Name a new folder or file.")
    alone, content, result = path.suffix.lower() == ".onnx", None, dict[str, Any]()
    try:
        if onnx is not False or alone:
            content, result["onnx_difference"] = _as_onnx(loaded)
    except InputError as error:
        if onnx or alone:
            raise
        result["onnx_refused"] = str(error)
    with staged(path) as draft:
        if not alone:
            loaded.save(draft)
            about = {**loaded.description(), "registry": version and version.as_dict()}
            write_json(draft / "about.json", about)
            add_mlflow_files(draft, None)
        if content:
            (draft if alone else draft / ONNX).write_bytes(content)
    written = content and str(path if alone else path / ONNX)
    return {
        "model": None if alone else str(path),
        "digest": loaded.digest,
        "onnx": written,
        "standing": version and f"{version} is {version.state}.",
        **result,
    }


def _as_onnx(model: Model) -> tuple[bytes, float]:
    try:
        from spectrail.onnx_export.graph import NoOnnxFormError
        from spectrail.onnx_export.whole import as_onnx
    except ModuleNotFoundError as error:
        raise InputError(
            f"ONNX needs {error.name}: install Spectrail with its onnx extra."
        ) from None
    try:
        return as_onnx(model)
    except NoOnnxFormError as error:
        raise InputError(
            f'The step "{error}" has no ONNX form. Train without it to get one.'
        ) from None
