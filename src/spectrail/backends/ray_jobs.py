"""Ray's job server, through its REST API. The client in `ray` needs its dashboard's packages."""

import os
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import requests

from spectrail.backends.offline import ray_token_path
from spectrail.errors import BackendError, InputError

_SECONDS_TO_ANSWER = 30


def is_job_server(address: str | None) -> bool:
    return urlsplit(address or "").scheme in ("http", "https")


@dataclass(frozen=True)
class JobServer:
    url: str

    def _request(self, method: str, path: str, **details: Any) -> dict[str, Any] | None:
        token = os.environ.get("RAY_AUTH_TOKEN")
        if not token and ray_token_path().is_file():
            token = ray_token_path().read_text(encoding="utf-8")
        try:
            response = requests.request(
                method,
                f"{self.url.rstrip('/')}/api/{path}",
                headers={"Authorization": f"Bearer {token.strip()}"} if token else {},
                timeout=_SECONDS_TO_ANSWER,
                allow_redirects=False,
                **details,
            )
            if response.status_code == 200:
                return dict(response.json())
        except requests.RequestException as error:
            raise BackendError(
                f"No Ray job server answers at {self.url} ({type(error).__name__}). A head has "
                "one, on port 8265, if the cluster extra is installed there."
            ) from None
        if response.status_code in (401, 403):
            raise InputError(
                f"The cluster at {self.url} refused the token. Put the head's in "
                "~/.ray/auth_token or $RAY_AUTH_TOKEN."
            )
        if response.status_code == 404 and path.partition("/")[2]:
            return None
        raise BackendError(f"{self.url} answered {response.status_code}: {response.text[-300:]}")

    def check(self) -> None:
        self._request("GET", "version")

    def submit(self, job: str, command: str) -> None:
        self._request("POST", "jobs/", json={"submission_id": job, "entrypoint": command})

    def is_running(self, job: str) -> bool:
        """False too for a job that a restarted head has forgotten."""
        details = self._request("GET", f"jobs/{job}")
        return bool(details and details["status"] in ("PENDING", "RUNNING"))

    def output(self, job: str) -> str:
        return str((self._request("GET", f"jobs/{job}/logs") or {}).get("logs", ""))

    def stop(self, job: str) -> None:
        self._request("POST", f"jobs/{job}/stop")
