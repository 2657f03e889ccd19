"""What is under infra/ and services/, by each tool's own validator. No image is built here."""

import json
import os
import re
import shutil
import subprocess

import make_secrets
import programs
import pytest
import yaml
from support import ROOT

from spectrail.backends.offline import OFFLINE
from spectrail.cli import cli

pytestmark = pytest.mark.team

#: From ray-operator/apis/ray/v1/raycluster_types.go: the fields that must be there, and may be.
KUBERAY = {
    "cluster": ({"headGroupSpec"}, {"rayVersion", "workerGroupSpecs", "authOptions"}),
    "head": ({"template"}, {"rayStartParams", "serviceType"}),
    "worker": (
        {"groupName", "minReplicas", "maxReplicas", "template"},
        {"replicas", "rayStartParams"},
    ),
}


def parse(words):
    """As the command line would, without running it."""
    command, context = cli, None
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    return command.make_context("spectrail", list(words), context).params


def instructions(service):
    text = (ROOT / "services" / service / "Dockerfile").read_text()
    return re.findall(r"^([A-Z]+) (.*)", text.replace("\\\n", ""), re.MULTILINE)


def test_secrets_differ_stay_and_are_never_committed(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    assert [make_secrets.generate(each, "lab.example") for each in (first, second)] == [True] * 2
    before = {path.name: path.read_text() for path in first.glob("[!.]*")}
    assert not [name for name, text in before.items() if (second / name).read_text() == text]
    assert not make_secrets.generate(first, "lab.example")
    assert {path.name: path.read_text() for path in first.glob("[!.]*")} == before
    assert first.stat().st_mode & 0o077 == 0
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=tmp_path) == b""


def test_compose(tmp_path):
    for folder in ("infra", "services"):
        shutil.copytree(
            ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("secrets*", ".env")
        )
    command = [programs.find("docker-compose"), "--file", tmp_path / "infra" / "compose.yaml"]
    command += ["--profile", "*", "config", "--format", "json"]
    assert subprocess.run(command, capture_output=True).returncode, "It must wait for its secrets."
    make_secrets.generate(tmp_path / "infra" / "secrets", "lab.example")
    config = json.loads(subprocess.check_output(command))
    services = config["services"]
    published = {
        (name, p["host_ip"]) for name, own in services.items() for p in own.get("ports", ())
    }
    assert published == {("proxy", "127.0.0.1")}
    files = [secret["file"] for secret in config["secrets"].values()]
    files += [
        v["source"]
        for own in services.values()
        for v in own.get("volumes", ())
        if v["type"] == "bind"
    ]
    files += [
        f"{b['context']}/{b['dockerfile']}" for own in services.values() if (b := own.get("build"))
    ]
    assert [file for file in files if not os.path.isfile(file)] == []  # noqa: PTH113

    keys = {
        n: own.get("environment", {}).get("AWS_SECRET_ACCESS_KEY") for n, own in services.items()
    }
    assert [name for name, key in keys.items() if key == keys["server"]] == ["server"]
    assert len(services["ray-head"]["environment"]["RAY_AUTH_TOKEN"]) >= 32
    assert parse(services["ray-head"]["command"][1:])["host"] == "127.0.0.1"
    assert parse(json.loads(dict(instructions("server"))["CMD"]))["behind_proxy"]
    serving = json.loads(dict(instructions("inference"))["ENTRYPOINT"])[1:]
    assert parse(serving + services["inference"]["command"])["reference"].endswith("@champion")
    known = subprocess.run([programs.find("weed"), "server", "-h"], capture_output=True, text=True)
    flags = {word.partition("=")[0] for word in services["s3"]["command"][1:]}
    assert flags <= set(known.stderr.split())


@pytest.mark.parametrize("service", ["server", "inference", "ray-node"])
def test_an_image_asks_for_extras_that_exist_and_does_not_run_as_root(service):
    import tomllib

    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    (asked,) = re.findall(r"/source\[(.*?)\]", str(instructions(service)))
    assert set(asked.split(",")) <= set(extras)
    assert dict(instructions(service))["USER"] == "1000"


def test_the_ray_image_has_the_token_on_and_calls_no_one():
    given = dict(value.split("=") for name, value in instructions("ray-node") if name == "ENV")
    wanted = {name: value for name, value in OFFLINE.items() if name.startswith("RAY_USAGE")}
    assert given.items() >= {**wanted, "RAY_AUTH_MODE": "token"}.items()
    assert ("RUN", "echo '{}' > ray_bootstrap_config.yaml") in instructions("ray-node")


def test_the_cluster_launchers_file():
    from jsonschema import ValidationError
    from ray.autoscaler._private.util import prepare_config, validate_config

    config = yaml.safe_load((ROOT / "infra" / "ray-cluster.yaml").read_text())
    validate_config(prepare_config(config))
    assert config["auth_mode"] == "token"
    with pytest.raises(ValidationError):
        validate_config(prepare_config({**config, "worker_start_commands": []}))


def pods_of(cluster):
    import ray
    from ray.scripts.scripts import start

    spec, options = cluster["spec"], {name for option in start.params for name in option.opts}
    groups = [("head", spec["headGroupSpec"]), *(("worker", g) for g in spec["workerGroupSpecs"])]
    assert (cluster["apiVersion"], spec["rayVersion"]) == ("ray.io/v1", ray.__version__)
    for kind, part in [("cluster", spec), *groups]:
        required, optional = KUBERAY[kind]
        assert required <= set(part) <= required | optional
    for _, group in groups:
        assert {f"--{name}" for name in group["rayStartParams"]} <= options
        assert {type(value) for value in group["rayStartParams"].values()} <= {str}
        (container,) = group["template"]["spec"]["containers"]
        assert {"name": "RAY_AUTH_MODE", "value": "token"} in container["env"]
        yield {"apiVersion": "v1", "kind": "Pod", **group["template"]}


@pytest.mark.parametrize("name", ["server", "inference", "ray"])
def test_kubernetes(name):
    from kubernetes_validate import ValidationError, validate

    documents = list(yaml.safe_load_all((ROOT / f"infra/kubernetes/{name}.yaml").read_text()))
    for document in pods_of(*documents) if name == "ray" else documents:
        validate(document, "1.33", strict=True)
    with pytest.raises(ValidationError):
        validate({**document, "spec": {**document["spec"], "misspelt": 1}}, "1.33", strict=True)
