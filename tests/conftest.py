import os
import shutil

import pytest
from lab import Lab, founded
from stack import Team, started_stores
from support import ROOT, case, program

import spectrail
from spectrail.backends.offline import OFFLINE
from spectrail.process import tune_collector

pytest_plugins = ["pytester", "strict_skips"]

os.environ.update(OFFLINE)  # Disables telemetry before any test imports MLflow or DVC.
tune_collector()
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(ROOT / "tests" / "site"), os.environ.get("PYTHONPATH")])
)


@pytest.fixture(autouse=True)
def _own_workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("SPECTRAIL_WORKSPACE", str(tmp_path / "workspace"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture(scope="session")
def protein_run(tmp_path_factory):
    """A default run on the small lab files: three replicates a sample, labels in another order."""
    return spectrail.train(
        case("spectra.csv"),
        labels=case("labels_shuffled.csv"),
        target="Protein",
        trials=12,
        workspace=tmp_path_factory.mktemp("protein") / "workspace",
        progress=False,
    )


@pytest.fixture(scope="session")
def founded_lab(tmp_path_factory):
    return founded(tmp_path_factory.mktemp("lab") / "workspace")


@pytest.fixture
def lab(founded_lab, tmp_path):
    """A copy of it, in the default workspace."""
    return Lab(shutil.copytree(founded_lab.root, tmp_path / "workspace"), founded_lab.runs)


@pytest.fixture
def unmirrored(monkeypatch):
    """For tests of the rules alone: starting MLflow at every signature takes seconds."""
    monkeypatch.setattr("spectrail.registry.operations.mirror", lambda books: [])
    monkeypatch.setattr("spectrail.registry.audit.mirror", lambda books, **options: [])


@pytest.fixture(scope="session")
def stores():
    """PostgreSQL and S3, on loopback. For tests marked `team`."""
    with started_stores() as started:
        yield started


@pytest.fixture
def s3_folder(stores, monkeypatch):
    """An empty `s3://` folder, with the keys to it in the environment."""
    for name, value in stores.aws.items():
        monkeypatch.setenv(name, value)
    return stores.new_folder()


@pytest.fixture
def team(stores, tmp_path):
    """A running server on an empty database and bucket, with the lab's people."""
    with Team(stores, tmp_path / "team").founded() as started:
        yield started


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking"]
        )
