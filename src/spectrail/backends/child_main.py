"""How a helper process starts: `python -m spectrail.backends.child_main MODULE`."""

import os
import runpy
import sys

from spectrail.backends.child import REPORTED_ERROR_STATUS
from spectrail.disk_space import explain_full_disk
from spectrail.errors import BackendError, InputError
from spectrail.process import tune_collector

#: MLflow's client loads these if it finds them, for kinds of dataset that we never log. It is made
#: to work without them, as in `mlflow-skinny`, and then starts in two thirds of the time.
_CLIENTS = [f"spectrail.backends.mlflow_{name}" for name in ("log", "registry", "schema")]
_OPTIONAL = ("pandas", "polars", "scipy")

if __name__ == "__main__":
    tune_collector()
    module = sys.argv.pop(1)
    if module in _CLIENTS:
        sys.modules.update(dict.fromkeys(_OPTIONAL))  # type: ignore[arg-type]
    try:
        with explain_full_disk():
            runpy.run_module(module, run_name="__main__", alter_sys=True)
    except (BackendError, InputError) as error:
        print("", " ".join(str(error).splitlines()), sep="\n", file=sys.stderr, flush=True)
        os._exit(REPORTED_ERROR_STATUS)  # A daemon thread may be blocked on the parent's pipe.
