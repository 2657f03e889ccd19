"""The folder that holds a user's datasets, splits and runs. Reading it needs no DVC or MLflow."""

from spectrail.workspace.layout import Workspace

__all__ = ["Workspace"]
