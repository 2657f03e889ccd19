"""Make the stack's passwords, keys, tokens and certificate, in a folder that git ignores.

python3 infra/make_secrets.py HOST
"""

import argparse
import ipaddress
import json
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path


def read(path: Path) -> dict[str, str]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return dict(line.split("=", 1) for line in lines if line and not line.startswith("#"))


def _write(path: Path, variables: Mapping[str, str]) -> None:
    path.write_text("".join(f"{name}={v}\n" for name, v in variables.items()), encoding="utf-8")


def certify(folder: Path, host: str) -> None:
    """A certificate that signs itself, so `authority.pem`, which clients trust, is a copy of it."""
    try:
        name = f"IP:{ipaddress.ip_address(host)}"
    except ValueError:
        name = f"DNS:{host}"
    folder.mkdir(parents=True, exist_ok=True)
    command = ["openssl", "req", "-x509", "-days", "825", "-subj", "/CN=Spectrail", "-nodes"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-addext", f"subjectAltName={name},DNS:localhost,DNS:proxy,IP:127.0.0.1"]
    # So that trusting it is trusting this stack, and no other site.
    command += ["-addext", "basicConstraints=critical,CA:FALSE"]
    command += ["-keyout", "key.pem", "-out", "certificate.pem"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    shutil.copy(folder / "certificate.pem", folder / "authority.pem")


def generate(folder: Path, host: str) -> bool:
    """False if they are there already: new ones would lock the stack out of its own data."""
    if folder.exists():
        return False
    folder.parent.mkdir(parents=True, exist_ok=True)
    # The folder is its owner's alone. The files are open, for the users within the containers.
    draft = Path(tempfile.mkdtemp(prefix=f"{folder.name}-", dir=folder.parent))
    (draft / ".gitignore").write_text("*\n", encoding="utf-8")
    password, identities, keys = secrets.token_hex(), [], {}
    # Whoever trains on the cluster has its key, so that key does not open the server's bucket.
    for bucket in ("spectrail", "checkpoints"):
        key, secret = secrets.token_hex(10), secrets.token_hex(20)
        keys[bucket] = {"AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret}
        identities.append(
            {
                "name": bucket,
                "credentials": [{"accessKey": key, "secretKey": secret}],
                "actions": [f"{action}:{bucket}" for action in ("List", "Read", "Write")],
            }
        )
    (draft / "s3.json").write_text(json.dumps({"identities": identities}), encoding="utf-8")
    _write(draft / "postgres.env", {"POSTGRES_PASSWORD": password})
    _write(draft / "server.env", {"PGPASSWORD": password, **keys["spectrail"]})
    _write(draft / "ray-node.env", {"RAY_AUTH_TOKEN": secrets.token_hex(), **keys["checkpoints"]})
    own = {name: secrets.token_hex(16) for name in ("SPECTRAIL_PASSPHRASE", "SPECTRAIL_TOKEN")}
    _write(draft / "inference.env", own)
    certify(draft, host)
    for path in draft.iterdir():
        path.chmod(0o644)
    draft.rename(folder)
    return True


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Make the stack's secrets, once.")
    parser.add_argument("host", help="The name or address at which people reach the stack.")
    parser.add_argument("--folder", type=Path, default=Path(__file__).parent / "secrets")
    given = parser.parse_args()
    made = generate(given.folder, given.host)
    print(f"Written to {given.folder}." if made else f"{given.folder} exists, and stays as it is.")
