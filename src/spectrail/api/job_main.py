"""What a Ray job runs on the cluster: `python -m spectrail.api.job_main STORAGE`."""

import json
import os
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from spectrail.api.jobs import CHECKED, DATASETS, FAILURE, ORDER, RUNS, TRIALS
from spectrail.api.legs import Leg, Material, Site, run_leg
from spectrail.api.provenance import software_versions
from spectrail.backends.cluster import Cluster
from spectrail.errors import BackendError, InputError, IntegrityError
from spectrail.spectra.store import load_spectra, stored_hash
from spectrail.storage import Storage
from spectrail.workspace.runs import Run


def _identity(folder: Path, tracking_uri: str) -> tuple[Path, dict[str, Any]]:
    return folder, {"uri": tracking_uri}


def work(home: Storage, order: dict[str, Any], scratch: Path) -> None:
    ours, theirs = software_versions(), order["versions"]
    if ours["source"] != theirs["source"]:
        raise InputError(
            f"The head has Spectrail {ours['spectrail']} ({ours['source']}) for our "
            f"{theirs['spectrail']} ({theirs['source']}). Install the same on every node."
        )
    legs, runs = [Leg.from_dict(leg) for leg in order["legs"]], list[Run]()
    with Cluster(os.environ.get("RAY_ADDRESS", "auto"), software_versions) as cluster:
        site = Site(cluster, home / TRIALS, home / "checkpoints", stated=True, progress=True)
        for number, (leg, run_id) in enumerate(zip(legs, order["run_ids"], strict=True)):
            folder, data = scratch / run_id, scratch / leg.version.hash
            if run_id in (home / RUNS).names():
                (home / RUNS / run_id).get_folder(folder)
                runs.append(Run(folder))
                continue
            if not data.exists():
                (home / DATASETS / data.name).get_folder(data)
            if stored_hash(data) != leg.version.hash:
                raise IntegrityError(f"The storage holds other data than {leg.version.reference}.")
            material = Material.of(load_spectra(data), leg.study, leg.known)
            rivals = runs if leg is legs[-1] else []
            identify = partial(_identity, folder, order["tracking_uri"])
            checkpoints = site.check(leg.study, material)
            (home / CHECKED).write(b"")
            runs.append(run_leg(number, leg, material, site, checkpoints, rivals, None, identify))
            (home / RUNS / run_id).put_folder(folder)


def main() -> None:
    home = Storage(sys.argv[1])
    try:
        order = json.loads((home / ORDER).read())
    except OSError as error:
        sys.exit(f"The head cannot read {home.url}: {error}. Name storage that it shares.")
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            work(home, order, Path(scratch))
    except (InputError, BackendError, IntegrityError, OSError) as error:
        failure = {"message": str(error), "input": isinstance(error, InputError)}
        (home / FAILURE).write(json.dumps(failure).encode())
        sys.exit(1)


if __name__ == "__main__":
    main()
