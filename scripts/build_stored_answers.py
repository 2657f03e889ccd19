"""Make tests/stored/answers-N.zip: what `serve` records, for the workspace of format-1.zip.

Run it when that record gets a new version, and keep the earlier files as they are.

python scripts/build_stored_answers.py tests/stored/answers-2.zip
"""

import shutil
import sys
import tempfile
from pathlib import Path

import spectrail
from spectrail.api.prediction_input import PredictionInput
from spectrail.api.serving import Service
from spectrail.workspace import Workspace

if __name__ == "__main__":
    out = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as root:
        shutil.unpack_archive(out.with_name("format-1.zip"), root)
        service = Service(Workspace.at(root), "amount@champion")
        with service.following():
            spectra = spectrail.read("spectra@1", workspace=root)
            service.answer(service.current, PredictionInput(spectra), None)
        shutil.make_archive(str(out.with_suffix("")), "zip", root, "served")
