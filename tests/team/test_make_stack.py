"""`make stack`, from an empty folder to an answer over HTTPS, and to a clean end."""

import ipaddress
import os
import signal
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import make_secrets
import programs
import psutil
import pytest
import requests
from lab import SOUND, passphrase
from support import ROOT, mixtures

import spectrail

pytestmark = pytest.mark.team


@contextmanager
def stack(folder, port, *flags):
    (log := folder.with_suffix(".log")).write_text("")
    command = [
        sys.executable,
        ROOT / "infra" / "local.py",
        "--folder",
        folder,
        "--port",
        port,
        *flags,
    ]
    with programs.running(command, log, lambda: "is up" in log.read_text()) as process:
        lines = make_secrets.read(folder / "secrets" / "desk.sh")
        with patch.dict(os.environ, {key.split()[1]: value for key, value in lines.items()}):
            yield
        started = psutil.Process(process.pid).children(recursive=True)
        listening = {
            ipaddress.ip_address(connection.laddr.ip.removeprefix("::ffff:"))
            for each in started
            if each.is_running()
            for connection in each.net_connections()
            if connection.status == "LISTEN"
        }
        assert {address.is_loopback for address in listening} == {True}
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 0
    assert [p for p in psutil.wait_procs(started, 5)[1] if p.status() != "zombie"] == []


def five_free_ports():
    """Below those that the system hands out, and Ray's workers take."""
    return next(
        first
        for first in range(7100, 9000, 5)
        if not any(programs.answers(programs.LOOPBACK, first + offset) for offset in range(5))
    )


def test_train_on_it_promote_restart_and_ask():
    import boto3
    from botocore.exceptions import ClientError

    port, spectra = five_free_ports(), mixtures(60)
    with tempfile.TemporaryDirectory(prefix="stack-") as scratch:
        Path(scratch).chmod(0o755)
        with stack(folder := Path(scratch) / "stack", port):
            run = spectrail.train(spectra, address=f"127.0.0.1:{port + 3}", **SOUND)
            assert {trial["engine"] for trial in run.record["targets"][0]["trials"]} == {"ray"}
            spectrail.Registry().add_person("approver", passphrase("approver"), "approver")
            spectrail.Registry().submit(run, "a")
            spectrail.Registry(None, "approver", passphrase("approver")).approve("a/1", "Sound.")
            s3 = boto3.Session().client("s3")
            s3.put_object(Bucket="checkpoints", Key="mine", Body=b"kept")
            for attempt in (s3.get_object, s3.put_object):
                with pytest.raises(ClientError, match="AccessDenied"):
                    attempt(Bucket="spectrail", Key="team/registry/checkpoint.json")
        with stack(folder, port, "--serve", "a@champion"):
            url, question = (
                f"https://127.0.0.1:{port + 1}/predict",
                {"spectra": spectra.values[:1].tolist()},
            )
            assert requests.post(url, json=question).status_code == 401
            token = {"Authorization": f"Bearer {os.environ['SPECTRAIL_TOKEN']}"}
            (answer,) = requests.post(url, json=question, headers=token).json()["predictions"]
            assert answer["value"] == pytest.approx(spectrail.predict(run, spectra).values[0])
            assert s3.get_object(Bucket="checkpoints", Key="mine")["Body"].read() == b"kept"
