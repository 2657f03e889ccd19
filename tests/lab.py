"""A small lab with a registry: its people, its runs, and its servers."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager

import numpy as np
from support import mixtures, spectrail_command

import spectrail

ROLES = {"admin": "admin", "author": "author", "approver": "approver", "second": "approver"}
SOUND = {"target": "a", "models": "pls", "preprocess": "none", "progress": False}


def passphrase(who):
    return f"the passphrase of {who}, with é"


def account(who):
    return {**os.environ, "SPECTRAIL_USER": who, "SPECTRAIL_PASSPHRASE": passphrase(who)}


class Lab:
    """`lab.author` is the registry as that person. `runs` names some run ids."""

    def __init__(self, root, runs):
        self.root, self.runs = root, runs

    def __getattr__(self, who):
        return spectrail.Registry(self.root, who, passphrase(who))

    def promote(self, run="good", name="a"):
        version = self.author.submit(self.runs[run], name)
        return self.approver.approve(version["model"], "Sound.")

    def champion(self, name="a"):
        return self.author.models(name)["models"][0]["champion"]


def founded(root):
    lab, spectra = Lab(root, {}), mixtures(80, lot=np.arange(80) % 4)
    for who, role in ROLES.items():
        lab.admin.add_person(who, passphrase(who), role)
    for name, components in (("good", 2), ("equal", 2), ("poor", 1)):
        settings = {"models.pls.components": components, "data.bands": [1126, 1174]}
        settings["data.crop"] = [1102 if name == "equal" else 1100, 1298]
        lab.runs[name] = spectrail.train(spectra, set=settings, workspace=root, **SOUND).run_id
    return lab


@contextmanager
def listening(*arguments, **options):
    """The URL of a server that runs for the block, and must end cleanly on Ctrl-C."""
    command = spectrail_command(*arguments, "--port", 0, "--json")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.send_signal(signal.SIGTERM)
    assert server.returncode == 0
