"""What the command line and Python call on a server."""

import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import replace
from inspect import signature
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from fastapi import Path as InPath
from fastapi.responses import StreamingResponse
from pydantic import TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool

from spectrail.api.server_store import keep_dataset
from spectrail.backends.dvc_store import DatasetStore
from spectrail.errors import InputError, RefusedError
from spectrail.files import pack, parse_json, unpack
from spectrail.registry.books import Books
from spectrail.registry.operations import OPERATIONS, perform
from spectrail.spectra.store import load_spectra
from spectrail.study.model import Model
from spectrail.web.accounts import basic_credentials
from spectrail.workspace.runs import MODEL, Run, find_run, list_runs

Hex = Annotated[str, InPath(pattern=r"^[0-9a-f]{1,64}$")]


def team_routes(books: Books) -> APIRouter:
    router, place, store = (
        APIRouter(prefix="/spectrail"),
        books.workspace,
        DatasetStore(books.workspace),
    )

    @router.post("/call/{operation}")
    async def call(request: Request, operation: str) -> Any:
        who, passphrase = basic_credentials(request) or ("", "")
        body = await request.body()

        def perform_operation() -> Any:
            arguments = _checked(operation, parse_json(body, "The request"))
            return perform(books, operation, who, passphrase, **arguments)

        return await run_in_threadpool(perform_operation)

    @router.get("/frozen/{digest}")
    def frozen(digest: Hex) -> StreamingResponse:
        return _packed(books.folder(digest))

    @router.get("/runs")
    def runs() -> Any:
        return {"runs": [run.as_dict() for run in list_runs(place)]}

    @router.get("/runs/{reference}/id")
    def run_id(reference: Annotated[str, InPath(pattern=r"^([0-9a-fA-F]+|last)$")]) -> Any:
        return {"run_id": find_run(place, reference).folder.name}

    @router.get("/runs/{run_id}")
    def run(run_id: Hex) -> StreamingResponse:
        return _packed(place.runs / run_id)

    @router.get("/datasets")
    def datasets() -> Any:
        return {"datasets": [version.record() for version in store.catalogue.versions()]}

    @router.get("/datasets/{digest}")
    def dataset(digest: Hex) -> StreamingResponse:
        return _packed(
            store.catalogue.folder(store.catalogue.find(store.load_by_hash(digest).sources[0]))
        )

    @router.put("/datasets/{name}")
    async def add_dataset(
        request: Request,
        name: str,
        source: Annotated[tuple[str, ...], Query()] = (),
        note: str = "",
    ) -> Any:
        def add(folder: Path) -> Any:
            return keep_dataset(place, replace(load_spectra(folder), sources=source), name, note)[
                0
            ].record()

        async with _received(request, place.datasets) as folder:
            return await run_in_threadpool(add, folder)

    @router.put("/{kind}/{name}")
    async def add_folder(request: Request, kind: Literal["runs", "models"], name: Hex) -> Any:
        """What is there already stays as it is."""
        async with _received(request, place.root / kind) as folder:
            if not (place.root / kind / name).exists():
                await run_in_threadpool(_check_upload, folder, kind, name)
                if books.bucket:
                    await run_in_threadpool(books.bucket.keep, place.root / kind / name, folder)
                folder.rename(place.root / kind / name)
        return {}

    return router


def _checked(operation: str, arguments: dict[str, Any]) -> dict[str, Any]:
    try:
        shape = signature(OPERATIONS[operation])
        shape = shape.replace(
            parameters=[p for p in shape.parameters.values() if p.kind == p.KEYWORD_ONLY]
        )
        given = shape.bind(**arguments).arguments
        return {
            k: TypeAdapter(shape.parameters[k].annotation).validate_python(v)
            for k, v in given.items()
        }
    except (KeyError, TypeError, ValidationError) as error:
        raise InputError(
            f'This server cannot do "{operation}" with those arguments. Is its release the same?'
        ) from error


def _check_upload(folder: Path, kind: str, name: str) -> None:
    model = Model.load(folder / MODEL if kind == "runs" else folder)
    try:
        if kind == "runs":  # One unreadable record would break everyone's list.
            run = Run(folder).as_dict()
            fits = run["run_id"] == name and {
                type(run[k]) for k in ("finished", "model_digest")
            } == {str}
        else:
            fits = model.digest[:16] == name
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        fits = False
    if not fits:
        raise InputError(f"What was sent is not {kind}/{name}.")


@asynccontextmanager
async def _received(request: Request, near: Path) -> AsyncIterator[Path]:
    if not request.scope["person"].is_at_least("author"):
        raise RefusedError("A reader cannot add to the server.")
    near.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix=".draft-", dir=near) as scratch,
        tempfile.TemporaryFile() as file,
    ):
        async for chunk in request.stream():
            file.write(chunk)
        await run_in_threadpool(unpack, file, Path(scratch) / "received")
        yield Path(scratch) / "received"


def _packed(folder: Path) -> StreamingResponse:
    if not folder.is_dir():
        raise InputError(f"The server has no {folder.parent.name}/{folder.name}.")

    def chunks() -> Iterator[bytes]:
        with tempfile.TemporaryFile() as file:
            pack(folder, file)
            file.seek(0)
            yield from iter(lambda: file.read(1 << 20), b"")

    return StreamingResponse(chunks(), media_type="application/zip")
