"""What both servers need in order to listen."""

import ipaddress
import os
import socket
import ssl
from collections.abc import Callable
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from spectrail.errors import InputError

#: FastAPI would otherwise export traces wherever the environment points it.
NO_TELEMETRY: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)


def bind(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        if os.name == "posix":  # On Windows, it lets two servers take one port.
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
    except OSError as error:
        raise InputError(
            f"{host}:{port} cannot be used ({error.strerror}). See --host and --port."
        ) from None
    return listener


def is_local(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def run(
    app: ASGIApp,
    listener: socket.socket,
    ready: Callable[[str], None],
    certificate: str | None,
    key: str | None,
) -> None:
    """Until interrupted. Requests under way are finished first."""
    config = uvicorn.Config(
        app,
        ssl_certfile=certificate,
        ssl_keyfile=key,
        log_level="warning",
        access_log=False,
        lifespan="off",
    )
    try:
        config.load()
    except ssl.SSLError:
        raise InputError(
            f"{certificate} and {key or 'the same file'} are not a certificate and its key, in PEM."
        ) from None
    listener.listen(config.backlog)
    host, port = listener.getsockname()[:2]
    ready(f"http{'s' * bool(certificate)}://{f'[{host}]' if ':' in host else host}:{port}")
    uvicorn.Server(config).run([listener])
