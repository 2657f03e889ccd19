"""`spectrail server`: the review site, the team's API and MLflow, behind one door."""

import re
import secrets
import sys
from collections.abc import Callable
from urllib.parse import urlsplit

from asgi_csrf import asgi_csrf
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse, RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from spectrail.api.server_store import check_stores, refill
from spectrail.backends.mlflow_app import mlflow_app
from spectrail.backends.server_client import STATUSES
from spectrail.errors import InputError, RefusedError
from spectrail.registry.books import Books
from spectrail.registry.mirror import mirror
from spectrail.web import listening
from spectrail.web.accounts import SESSION_SECONDS, Accounts, ThrottledError, basic_credentials
from spectrail.web.guard import Guard
from spectrail.web.site import page, site_routes
from spectrail.web.team_api import team_routes
from spectrail.workspace import Workspace

_SITE = re.compile(r"/(login|logout|ledger|scripts/.*|models/[\w./-]*)?")
_MOST_FORM_BYTES, _MOST_JSON_BYTES, _MOST_UPLOAD_BYTES = 64 << 10, 16 << 20, 4 << 30


def _status(error: Exception) -> int:
    own = 429 if isinstance(error, ThrottledError) else None
    return own or next(status for kind, status in STATUSES.items() if isinstance(error, kind))


def _refusal(message: object, status: int) -> Response:
    """In the form that MLflow's client shows to its user."""
    code = {401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED"}.get(status, "BAD_REQUEST")
    return JSONResponse({"error_code": code, "message": str(message)}, status)


class _Door:
    """Finds out who is asking, and hands the request to the site, the team's API or MLflow."""

    def __init__(self, books: Books, secure: bool) -> None:
        self._accounts = Accounts(books)
        site, self._api = (
            FastAPI(openapi_url=None, telemetry=listening.NO_TELEMETRY) for _ in range(2)
        )
        site.include_router(site_routes(books, self._accounts))
        self._api.include_router(team_routes(books))
        for kind in STATUSES:
            site.add_exception_handler(
                kind, lambda asked, e: page(asked, "base", _status(e), error=e)
            )
            self._api.add_exception_handler(kind, lambda _, e: _refusal(e, _status(e)))
        protected = asgi_csrf(site, always_protect={"/login"}, cookie_secure=secure)
        self._site = RequestBodyLimitMiddleware(protected, _MOST_FORM_BYTES)
        self._mlflow = Guard(mlflow_app(books.workspace), books.workspace.artifact_uri)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_carefully(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(
                    {"X-Content-Type-Options": "nosniff", "X-Frame-Options": "SAMEORIGIN"}
                )
            await send(message)

        if scope["type"] != "http":
            return
        try:
            app = await run_in_threadpool(self._route, Request(scope))
            most = _MOST_UPLOAD_BYTES if scope["method"] == "PUT" else _MOST_JSON_BYTES
            await RequestBodyLimitMiddleware(app, most)(scope, receive, send_carefully)
        except tuple(STATUSES) as error:
            await _refusal(error, _status(error))(scope, receive, send_carefully)

    def _route(self, request: Request) -> ASGIApp:
        scope, path, origin = request.scope, request.scope["path"], request.headers.get("origin")
        if origin and urlsplit(origin).netloc != request.headers.get("host"):
            raise RefusedError("Pages of other sites cannot call this server.")
        if path == "/health":
            return PlainTextResponse("OK")
        try:
            scope["person"] = self._accounts.of(request)
        except RefusedError as error:
            return _refusal(error, 429 if isinstance(error, ThrottledError) else 401)
        on_site = _SITE.fullmatch(path)
        if not scope["person"] and path != "/login":
            if not (on_site or path == "/mlflow/"):
                return _refusal("Sign in with your name and passphrase.", 401)
            if request.method == "GET":
                request.session["wanted"] = path
            return RedirectResponse("/login", 303)
        if on_site:
            return self._site
        if path.startswith("/spectrail/"):
            return (
                self._api if basic_credentials(request) else _refusal("A cookie will not do.", 401)
            )
        scope["path"] = path.removeprefix("/mlflow") if path.startswith("/mlflow/") else path
        scope["raw_path"] = scope["raw_path"].removeprefix(b"/mlflow" * (scope["path"] != path))
        return self._mlflow


def create_app(books: Books, secure: bool) -> ASGIApp:
    # The cookies' secret is never stored, so a restart signs everyone out.
    return SessionMiddleware(
        _Door(books, secure), secrets.token_hex(32), "spectrail", SESSION_SECONDS, https_only=secure
    )


def serve_team(
    workspace: str | None,
    host: str,
    port: int,
    ready: Callable[[str], None],
    certificate: str | None = None,
    key: str | None = None,
    behind_proxy: bool = False,
) -> None:
    if (place := Workspace.at(workspace)).server:
        raise InputError(f"A server needs a folder as its workspace, not {place.server}.")
    check_stores(books := Books(place))
    if not books.state().people:
        raise InputError("There is no default account. First run: spectrail people add NAME")
    with listening.bind(host, port) as listener:
        if not (listening.is_local(listener) or certificate or behind_proxy):
            raise InputError(
                f"Passphrases would cross the network to {host} in the clear. Give --certificate "
                "and --key, or --behind-proxy if a proxy in front ends TLS."
            )
        for problem in refill(place):
            print(problem, file=sys.stderr)
        mirror(books)
        app = create_app(books, secure=bool(certificate or behind_proxy))
        listening.run(app, listener, ready, certificate, key)
