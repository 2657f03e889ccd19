"""`spectrail serve`: an approved model behind an HTTP API."""

import os
import secrets
import time
from collections.abc import Callable
from typing import Annotated, Any

import prometheus_client as prometheus
from fastapi import Depends, FastAPI, HTTPException, Request, Response, UploadFile
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi_offline import FastAPIOffline
from pydantic import ValidationError
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from spectrail.api.prediction_input import PredictionInput
from spectrail.api.serving import Approved, Service, UnavailableError
from spectrail.errors import InputError
from spectrail.readers import ReadOptions
from spectrail.version import __version__
from spectrail.web import listening
from spectrail.web.schemas import Answer, Health, Question
from spectrail.web.uploads import read_uploads
from spectrail.workspace import Workspace

MOST_BYTES = 64 << 20
#: A smaller question takes less time to answer than to hand to a thread.
_BYTES_WORTH_A_THREAD = 1 << 20
_LEAST_TOKEN = 16


class _Meters:
    def __init__(self) -> None:
        own: Any = {"registry": prometheus.CollectorRegistry(), "namespace": "spectrail"}
        self.registry = own["registry"]
        self.seconds = prometheus.Histogram("answer_seconds", "Time to answer.", **own)
        self.samples = prometheus.Counter("predictions", "Predictions.", ["model", "status"], **own)
        self.errors = prometheus.Counter("errors", "Refused requests.", ["code"], **own)
        self.version = prometheus.Gauge("version", "The version in service, or 0.", **own)


def _json(content: Any, status: int = 200) -> Response:
    return Response(to_json(content, inf_nan_mode="null"), status, media_type="application/json")


def create_app(service: Service, token: str | None) -> FastAPI:
    meters, bearer = _Meters(), HTTPBearer(auto_error=False)

    async def admit(given: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)]) -> None:
        if not (given and secrets.compare_digest(given.credentials.encode(), str(token).encode())):
            meters.errors.labels(401).inc()
            raise HTTPException(401, "Send the token as: Authorization: Bearer TOKEN.")

    app: FastAPI = FastAPIOffline(
        title="Spectrail",
        version=__version__,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        telemetry=listening.NO_TELEMETRY,
    )
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MOST_BYTES)
    if not token:  # Or any web page could reach it, under a name that it points at loopback.
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=["localhost", "127.0.0.1", "[::1]"])
    guarded: Any = {"dependencies": [Depends(admit)] * bool(token)}

    @app.exception_handler(InputError)
    @app.exception_handler(UnavailableError)
    async def refuse(_: Request, error: Exception) -> Response:
        meters.errors.labels(status := 422 if isinstance(error, InputError) else 503).inc()
        return _json({"detail": str(error)}, status)

    def answer(approved: Approved, batch: PredictionInput, explain: bool | str) -> Response:
        began = time.perf_counter()
        result = service.answer(approved, batch, "shap" if explain is True else explain or None)
        for prediction in result["predictions"]:
            meters.samples.labels(result["model"], prediction["status"]).inc()
        meters.seconds.observe(time.perf_counter() - began)
        return _json(result)

    def answer_question(question: Question) -> Response:
        approved = service.current
        return answer(approved, PredictionInput(question.as_spectra(approved)), question.explain)

    @app.post("/predict", response_model=Answer, openapi_extra=_question_schema(), **guarded)
    async def predict(request: Request) -> Response:
        """Predict spectra that are given as JSON."""
        if len(body := await request.body()) > _BYTES_WORTH_A_THREAD:
            return await run_in_threadpool(lambda: answer_question(_parsed(body)))
        if (question := _parsed(body)).explain:
            return await run_in_threadpool(answer_question, question)
        return answer_question(question)

    @app.post("/predict/file", response_model=Answer, **guarded)
    def predict_file(
        file: list[UploadFile],
        options: Annotated[ReadOptions, Depends()],
        sensors: str = "",
        explain: bool = False,
    ) -> Response:
        """Predict tables or instrument files. `sensors` names each file's, separated by commas."""
        approved = service.current
        return answer(approved, read_uploads(approved.model, file, sensors, options), explain)

    @app.get("/model", **guarded)
    async def model() -> dict[str, Any]:
        """The version in service, its targets, and the axis that it expects."""
        approved = service.current
        return {**approved.model.description(), **approved.label}

    @app.get("/health")
    async def health() -> Health:
        """503 while no approved model is in service."""
        assert service.current
        return Health(status="stale" if service.trouble else "ok")

    @app.get("/metrics", response_class=Response, **guarded)
    async def metrics() -> Response:
        """For Prometheus."""
        try:
            meters.version.set(service.current.version.number)
        except UnavailableError:
            meters.version.set(0)
        text = prometheus.generate_latest(meters.registry)
        return Response(text, media_type=prometheus.CONTENT_TYPE_LATEST)

    return app


def _question_schema() -> dict[str, Any]:
    """The body is parsed by hand, several times faster, so the docs must be told of it."""
    schema = Question.model_json_schema()
    schema["properties"]["sensors"]["additionalProperties"] = schema.pop("$defs")["Measurement"]
    example = {"spectra": [[0.41, 0.43, 0.48]], "axis": [1100, 1102, 1104], "ids": ["A1"]}
    content = {"application/json": {"schema": schema, "example": example}}
    return {"requestBody": {"required": True, "content": content}}


def _parsed(body: bytes) -> Question:
    try:
        return Question.model_validate_json(body)
    except ValidationError as failure:
        error = failure.errors(include_input=False)[0]
        where = ".".join(str(part) for part in error["loc"] if "[" not in str(part))
        raise InputError(f"{where or 'The body'}: {error['msg']}.") from None


def serve(
    reference: str,
    workspace: str | None,
    host: str,
    port: int,
    ready: Callable[[str], None],
    certificate: str | None = None,
    key: str | None = None,
) -> None:
    token = os.environ.get("SPECTRAIL_TOKEN")
    with listening.bind(host, port) as listener:
        if not listening.is_local(listener) and len(token or "") < _LEAST_TOKEN:
            raise InputError(
                f"{host} is open to other machines, so set $SPECTRAIL_TOKEN to a secret of at "
                f"least {_LEAST_TOKEN} characters."
            )
        service = Service(Workspace.at(workspace), reference)
        with service.following():
            listening.run(create_app(service, token), listener, ready, certificate, key)
