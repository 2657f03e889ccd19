"""Make tests/stored/dossier-ledger-N.tar.xz: a dossier whose ledger uses entry format N.

Run it when the entry format gets a new version, and keep the earlier files as they are.

python scripts/build_stored_dossier.py tests/stored/dossier-ledger-3.tar.xz
"""

import json
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import spectrail


def build_dossier(workspace: Path, output_directory: Path) -> None:
    """Continue the ledger of format-1.zip. Its new version ends with one of two approvals."""
    author, approver, second = (
        spectrail.Registry(workspace, name, name) for name in ("author", "approver", "second")
    )
    author.add_person("second", "second", "approver")
    author.submit(next(iter(json.loads((workspace / "expected.json").read_text()))), "amount")
    for signer, max_rmse in ((approver, 1e-6), (second, 1e-7)):
        author.set_policy("amount", {"most_rmse": max_rmse, "approvals": 2}, "A tighter limit.")
        signer.waive("amount/2", "limits", "A mistake.")
        for gate in signer.withdraw_waiver("amount/2", "limits", "It was a mistake.")["blocking"]:
            signer.waive("amount/2", gate, "It is only a sample.")
        signer.approve("amount/2", "As a sample.")
    author.export(output_directory)


if __name__ == "__main__":
    archive_path = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as directory:
        workspace, dossier = Path(directory, "workspace"), Path(directory, "dossier")
        shutil.unpack_archive(archive_path.with_name("format-1.zip"), workspace)
        build_dossier(workspace, dossier)
        with tarfile.open(archive_path, "x:xz") as archive:
            archive.add(dossier, "dossier")
