"""How results show in a notebook."""

import importlib


class Shown:
    """Drawn by `report/notebook.py`, which sits far above these types and loads only on demand."""

    def _repr_html_(self) -> str:
        return str(importlib.import_module("spectrail.report.notebook").as_html(self))
