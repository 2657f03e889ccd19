"""Talking to `spectrail server`."""

import base64
import tempfile
from pathlib import Path
from typing import IO, Any

import requests

from spectrail.errors import BackendError, InputError, IntegrityError, RefusedError
from spectrail.files import pack, unpack
from spectrail.workspace import Workspace

#: The status that stands for each of our errors, in both directions.
STATUSES: dict[type[Exception], int] = {
    InputError: 400,
    RefusedError: 403,
    IntegrityError: 409,
    BackendError: 502,
}
_SECONDS_TO_CONNECT, _SECONDS_TO_ANSWER = 10, 3600


def describe_oversized_request(url: str) -> str:
    return (
        f"{url} refused a request as too large (HTTP 413). If a proxy is in front of the server, "
        "raise its limit on request bodies."
    )


class ServerClient:
    def __init__(self, workspace: Workspace) -> None:
        self._url = f"{workspace.server}/spectrail"
        who, passphrase = workspace.credentials()
        self._account = "Basic " + base64.b64encode(f"{who}:{passphrase}".encode()).decode()

    def _sign_in(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = self._account
        return request

    def _request(self, method: str, path: str, **details: Any) -> requests.Response:
        details |= {"timeout": (_SECONDS_TO_CONNECT, _SECONDS_TO_ANSWER), "allow_redirects": False}
        try:
            response = requests.request(
                method, f"{self._url}/{path}", auth=self._sign_in, **details
            )
        except requests.exceptions.SSLError:
            raise BackendError(
                f"{self._url} has no certificate that this machine trusts for that name. If it is "
                "your team's own, name its authority's PEM file in $REQUESTS_CA_BUNDLE."
            ) from None
        except requests.RequestException as error:
            raise BackendError(f"{self._url} cannot be reached ({type(error).__name__}).") from None
        if response.status_code == 200:
            return response
        if response.status_code == 413:  # Sending it again cannot succeed.
            raise InputError(describe_oversized_request(self._url))
        kinds = {status: kind for kind, status in STATUSES.items()} | dict.fromkeys(
            (401, 429), RefusedError
        )
        try:
            message = response.json()["message"]
        except ValueError, KeyError, TypeError:
            message = f"{response.url} answered {response.status_code} {response.reason}."
        raise kinds.get(response.status_code, BackendError)(message)

    def call(self, operation: str, **arguments: Any) -> dict[str, Any]:
        return dict(self._request("POST", f"call/{operation}", json=arguments).json())

    def get(self, path: str, **query: Any) -> dict[str, Any]:
        return dict(self._request("GET", path, params=query).json())

    def download(self, path: str, folder: Path) -> None:
        """Into a new folder."""
        with tempfile.TemporaryFile() as file, self._request("GET", path, stream=True) as response:
            _spool(response, file)
            unpack(file, folder)

    def upload(self, path: str, folder: Path, **query: Any) -> dict[str, Any]:
        with tempfile.TemporaryFile() as file:
            pack(folder, file)
            file.seek(0)
            return dict(self._request("PUT", path, data=file, params=query).json())


def _spool(response: requests.Response, file: IO[bytes]) -> None:
    try:
        file.writelines(response.iter_content(1 << 20))
    except requests.RequestException as error:
        raise BackendError(f"The download of {response.url} broke off.") from error
