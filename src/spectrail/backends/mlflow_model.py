"""Making a model's folder an MLflow model too.

The files are those of MLflow's documented format for a Python function. They are the same for
every model of ours, and having MLflow write them would take seconds of imports.
"""

import json
import platform
import uuid
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

import yaml

from spectrail.files import write_text
from spectrail.workspace.runs import MODEL

LOADER = "spectrail.backends.pyfunc"


def add_mlflow_files(model: Path, run_id: str | None) -> None:
    python, mlflow = platform.python_version(), metadata.version("mlflow")
    requirements = [f"mlflow=={mlflow}", *_own_requirement()]
    environments = {"conda": "conda.yaml", "virtualenv": "python_env.yaml"}
    function = {"loader_module": LOADER, "env": environments, "python_version": python}
    files = {
        "MLmodel": {
            "artifact_path": MODEL,
            "flavors": {"python_function": function},
            "mlflow_version": mlflow,
            "model_uuid": uuid.uuid4().hex,
            "utc_time_created": datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S.%f"),
            **({"run_id": run_id} if run_id else {}),
        },
        "conda.yaml": {
            "name": "mlflow-env",
            "channels": ["conda-forge"],
            "dependencies": [f"python={python}", "pip", {"pip": requirements}],
        },
        "python_env.yaml": {
            "python": python,
            "build_dependencies": ["pip", "setuptools", "wheel"],
            "dependencies": ["-r requirements.txt"],
        },
    }
    for name, content in files.items():
        write_text(model / name, yaml.safe_dump(content))
    write_text(model / "requirements.txt", "\n".join(requirements) + "\n")


def _own_requirement() -> list[str]:
    """Where this was installed from, if known. A bare name would be fetched from PyPI, and run."""
    try:
        origin = metadata.distribution("spectrail").read_text("direct_url.json")
    except metadata.PackageNotFoundError:
        origin = None
    match json.loads(origin or "{}"):
        case {"url": url, "vcs_info": {"vcs": system, "commit_id": commit}}:
            return [f"spectrail @ {system}+{url}@{commit}"]
        case {"url": url}:
            return [f"spectrail @ {url}"]
    return []


def loads_only_our_code(model: Path) -> bool:
    """With the parser that MLflow uses, so that both read the same."""
    match yaml.safe_load((model / "MLmodel").read_bytes()):
        case {"flavors": {"python_function": dict(pyfunc), **others}}:
            foreign = others or pyfunc.get("code") or pyfunc.get("data")
            return pyfunc.get("loader_module") == LOADER and not foreign
    return False
