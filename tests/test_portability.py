"""Reading, predicting and serving without what Windows lacks, and in a locale that is not UTF-8."""

import csv
import os
import shutil
import subprocess

import pytest
import requests
from lab import listening
from support import cli, mixtures, spectrail_command

from spectrail.spectra.wide_csv import write_wide_csv

STARTUP = """
import os, signal, socket, sys, warnings

for module in ("fcntl", "grp", "pwd", "resource", "termios", "uvloop"):
    sys.modules[module] = None
for owner, names in {
    os: "fork forkpty killpg setsid getpgid getuid geteuid sched_getaffinity nice fchmod chown",
    signal: "SIGKILL SIGHUP SIGALRM SIGUSR1 SIGPIPE alarm setitimer pthread_sigmask",
    socket: "SO_REUSEPORT",
}.items():
    for name in names.split():
        delattr(owner, name)
warnings.filterwarnings("error", category=EncodingWarning, module="spectrail")
"""


@pytest.fixture
def spare(tmp_path):
    """The environment of such a system."""
    (tmp_path / "sitecustomize.py").write_text(STARTUP)
    search_path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    environment = {**os.environ, "PYTHONPATH": search_path, "PYTHONWARNDEFAULTENCODING": "1"}
    environment |= {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    probe = (
        "import os, locale; assert not hasattr(os, 'fork') and 'UTF' not in locale.getencoding()"
    )
    subprocess.run([spectrail_command()[0], "-c", probe], env=environment, check=True)
    return environment


@pytest.mark.slow
def test_reading_predicting_and_serving(lab, unmirrored, spare, tmp_path):
    lab.promote()
    write_wide_csv(mixtures(3, seed=1), new := tmp_path / "new.csv")
    new.write_text(new.read_text("utf-8").replace("S0", "Öl 試料"), "utf-8")
    assert cli("data", "inspect", new, env=spare)[0]["shape"] == [3, 100]
    printed = subprocess.check_output(spectrail_command("predict", "a@champion", new), env=spare)
    assert "Öl 試料" in printed.decode()
    folder = shutil.copytree(lab.root / "runs" / lab.runs["good"] / "model", tmp_path / "model")
    result, _ = cli("predict", folder, new, "--out", out := tmp_path / "out.csv", env=spare)
    assert next(csv.DictReader(out.read_text("utf-8-sig").splitlines()))["id"] == "Öl 試料"
    assert cli("explain", folder, new, env=spare)[0]["features"]
    with listening("serve", "a@champion", env=spare) as url:
        answer = requests.post(f"{url}/predict/file", files={"file": ("new.csv", new.read_bytes())})
    assert answer.json()["predictions"] == result["predictions"]
