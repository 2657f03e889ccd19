"""Deciding which failed requests to a tracking server are worth repeating."""

import re
import threading
import time
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

import requests
from mlflow.exceptions import MlflowException

from spectrail.backends.server_client import describe_oversized_request
from spectrail.errors import BackendError, walk_causes

_OUTAGE_TIMEOUT_SECONDS = 600
_RETRY_INTERVAL_SECONDS = 2
#: For a server that is up but fails the request, as when a proxy resets an oversized upload.
_MAX_FAILURES_WHILE_UP = 10
_OUTAGE_STATUSES = (408, 429, 502, 503, 504)
#: MLflow and urllib3 keep these statuses only in their messages.
_STATUS_IN_MESSAGE = re.compile(r"(?:failed with error code|too many) (\d{3}) (?:!=|error resp)")


def retry_request(
    request: Callable[[], Any],
    server_url: str,
    cancelled: threading.Event,
    on_retry: Callable[[int], None],
) -> Any:
    """Repeat `request` during an outage. `on_retry` receives the number of earlier retries."""
    deadline = time.monotonic() + _OUTAGE_TIMEOUT_SECONDS
    retry_count = failures_while_up = 0
    while True:
        try:
            return request()
        except (MlflowException, requests.RequestException) as error:
            status = _get_status(error)
            if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
                raise BackendError(describe_oversized_request(server_url)) from error
            is_permanent = status not in (None, 500, *_OUTAGE_STATUSES) or any(
                isinstance(cause, requests.exceptions.SSLError) for cause in walk_causes(error)
            )
            if status == 500 or (status is None and not is_permanent and _is_up(server_url)):
                failures_while_up += 1
            if not is_permanent and failures_while_up < _MAX_FAILURES_WHILE_UP:
                on_retry(retry_count)
                retry_count += 1
                if not cancelled.wait(_RETRY_INTERVAL_SECONDS) and time.monotonic() < deadline:
                    continue
            raise BackendError(f"A request to {server_url} failed: {error}") from error


def _get_status(error: Exception) -> int | None:
    """Return the HTTP status, or None if no response arrived."""
    for cause in walk_causes(error):
        if isinstance(cause, requests.HTTPError) and cause.response is not None:
            return cause.response.status_code
        if match := _STATUS_IN_MESSAGE.search(str(cause)):
            return int(match[1])
    if any(isinstance(cause, requests.RequestException) for cause in walk_causes(error)):
        return None
    assert isinstance(error, MlflowException)
    return int(error.get_http_status_code())


def _is_up(server_url: str) -> bool:
    try:
        return requests.get(f"{server_url}/health", timeout=5, allow_redirects=False).ok
    except requests.RequestException:
        return False
