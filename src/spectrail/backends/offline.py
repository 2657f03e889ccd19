"""The settings that stop DVC, MLflow and Ray from reaching out. They are read at import."""

import os
from pathlib import Path

OFFLINE = {
    "DVC_NO_ANALYTICS": "1",
    "DVC_STUDIO_OFFLINE": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SKIP_PIP_REQUIREMENTS_CHECK": "true",
    "MLFLOW_UV_AUTO_DETECT": "false",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "RAY_USAGE_STATS_ENABLED": "0",
    # A cluster that has opted out still posts once, unless it has nowhere to post to.
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
}


#: Whoever has a cluster's token can read the variables of its processes.
WITHOUT_SECRETS = {
    **{f"SPECTRAIL_{name}": "" for name in ("PASSPHRASE", "NEW_PASSPHRASE", "DATABASE", "TOKEN")},
    "MLFLOW_TRACKING_PASSWORD": "",
    "PGPASSWORD": "",
}


def ray_token_path() -> Path:
    return Path(os.environ.get("RAY_AUTH_TOKEN_PATH") or Path.home() / ".ray" / "auth_token")


def network_environment(host: str) -> dict[str, str]:
    """For a Ray process that deals with `host`. Ray would swap loopback for the outward address."""
    on_loopback = host == "localhost" or host.startswith("127.")
    return {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0" if on_loopback else "1"} if host else {}


def embedded_ray_environment(home: Path) -> dict[str, str]:
    """Prepare a private home for Ray's processes, and return the variables that go with it."""
    home.mkdir(parents=True, exist_ok=True)
    # Without this file, Ray probes cloud metadata addresses before it looks at the opt-out.
    (home / "ray_bootstrap_config.yaml").write_text("{}\n", encoding="utf-8")
    # Workers still need the user's settings for S3.
    aws = {"AWS_CONFIG_FILE": "config", "AWS_SHARED_CREDENTIALS_FILE": "credentials"}
    return {
        **{key: os.environ.get(key, str(Path.home() / ".aws" / name)) for key, name in aws.items()},
        **network_environment("localhost"),
        "HOME": str(home),
        "USERPROFILE": str(home),
        "RAY_AUTH_MODE": "token",
    }


def node_environment(home: Path, host: str) -> dict[str, str]:
    token = (
        {} if os.environ.get("RAY_AUTH_TOKEN") else {"RAY_AUTH_TOKEN_PATH": str(ray_token_path())}
    )
    return embedded_ray_environment(home) | network_environment(host) | token | WITHOUT_SECRETS
