"""Settings for a process that is Spectrail's own. A user's Python session keeps its own."""

import atexit
import gc
import sys


def tune_collector() -> None:
    """Call before the heavy imports, whose million lasting objects are not worth searching.

    By default they are searched for cycles many times as they load, and again at exit, which
    together is a third of a short command.
    """
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)


def import_scikit_learn_alone() -> None:
    """It loads pandas if it can, for a fifth of its start, and works as well without."""
    hidden = "pandas" not in sys.modules
    sys.modules.setdefault("pandas", None)  # type: ignore[arg-type]
    try:
        import sklearn.base  # noqa: F401
    finally:
        if hidden:
            del sys.modules["pandas"]
