"""The review site."""

from importlib import resources
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse
from pydantic import BaseModel

from spectrail.errors import InputError, IntegrityError, RefusedError
from spectrail.registry import audit, people
from spectrail.registry.books import Books
from spectrail.registry.entry import MEANINGS
from spectrail.registry.operations import perform
from spectrail.registry.promotion import check_revision
from spectrail.registry.review import build_review
from spectrail.registry.status import describe, describe_line, list_models
from spectrail.report.page import render
from spectrail.web.accounts import Accounts, ThrottledError

Text = Annotated[str, Form()]


class SigningForm(BaseModel):
    """The fields that are shown again after an error."""

    reason: str = ""
    gate: str = ""
    waived_gate: str = ""


class Signature(SigningForm):
    action: Literal["approve", "reject", "waive", "withdraw_waiver", "rollback", "retire"]
    passphrase: str = ""
    #: Of the state that the page showed. It is never None, so it is always checked.
    revision: str = ""


_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; img-src data: blob:; "
    "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)
_SCRIPTS = {
    "plotly.js": resources.files("plotly") / "package_data" / "plotly.min.js",
    "plots.js": resources.files("spectrail.report") / "templates" / "plots.js",
}


def page(request: Request, template: str, status: int = 200, **context: Any) -> HTMLResponse:
    own = {
        "person": request.scope.get("person"),
        "csrf": request.scope["csrftoken"](),
        "error": None,
    }
    headers = {"Content-Security-Policy": _POLICY, "Cache-Control": "no-store"}
    return HTMLResponse(render(f"site/{template}.html", **own | context), status, headers)


def _go(path: str) -> RedirectResponse:
    return RedirectResponse(path, 303)


def site_routes(books: Books, accounts: Accounts) -> APIRouter:
    router = APIRouter()

    @router.get("/login")
    def login_page(request: Request) -> Response:
        return page(request, "login", name="")

    @router.post("/login")
    def login(request: Request, name: Text = "", passphrase: Text = "") -> Response:
        try:
            person = accounts.check(request, name.strip(), passphrase)
        except RefusedError as error:
            return page(
                request,
                "login",
                429 if isinstance(error, ThrottledError) else 401,
                error=error,
                name=name,
            )
        wanted = request.session.pop("wanted", "/")
        accounts.start_session(request, person)
        return _go(wanted)

    @router.post("/logout")
    def logout(request: Request) -> Response:
        accounts.end_session(request)
        return _go("/login")

    @router.get("/scripts/{name}")
    def script(name: Literal["plotly.js", "plots.js"]) -> Response:
        return FileResponse(str(_SCRIPTS[name]), media_type="text/javascript")

    @router.get("/")
    def overview(request: Request) -> Response:
        return page(request, "overview", **list_models(books))

    @router.get("/ledger")
    def ledger(request: Request) -> Response:
        return page(request, "ledger", **audit.log(books), **people.list_people(books))

    def render_subject(request: Request, name: str, number: str, **context: Any) -> Response:
        if number == "policy":
            state = books.state()
            line = state.line(name)
            context["line"] = describe_line(books, state, line)
            return page(request, "model", entries=state.describe_entries(line.name), **context)
        review = build_review(books, describe(books, reference=f"{name}/{number}"))
        return page(request, "version", **review, meanings=MEANINGS, **context)

    @router.get("/models/{name}")
    @router.get("/models/{name}/{number}")
    def model(request: Request, name: str, number: str = "policy") -> Response:
        return render_subject(request, name, number, form=SigningForm())

    @router.post("/models/{name}/{number}")
    def sign(
        request: Request, name: str, number: str, form: Annotated[Signature, Form()]
    ) -> Response:
        who = request.scope["person"].name
        reference = f"{name}/{number}"
        arguments = {"reference": reference, "reason": form.reason, "revision": form.revision}
        gates = {"waive": form.gate, "withdraw_waiver": form.waived_gate}
        if form.action in gates:
            arguments["gate"] = gates[form.action]
        try:
            state = books.state()
            line = state.line(name)
            version = None if number == "policy" else state.find(reference)
            # Before the passphrase: an error page has the new revision, so it must report a change.
            check_revision(line, version, form.revision)
            if form.action == "rollback" and version and version is line.champion:
                arguments["reference"] = name
            accounts.check(request, who, form.passphrase)
            perform(books, form.action, who, form.passphrase, **arguments)
        except (InputError, IntegrityError, RefusedError) as error:
            status = 400 if isinstance(error, InputError) else 403
            return render_subject(request, name, number, status=status, error=error, form=form)
        return _go(request.url.path)

    return router
