"""What may reach MLflow. Whatever is not listed here is refused, to admins too.

So a route that a later MLflow adds is closed, and its registry changes only through the ledger.
"""

import re

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from spectrail.errors import RefusedError
from spectrail.files import InvalidJSONError, JSONDepthError, parse_json
from spectrail.registry.state import Person

_API = r"/(ajax-)?api/[23]\.0/mlflow"
_READABLE = "experiments|runs|metrics|artifacts|logged-models|registered-models|model-versions"
_FILES = rf"{_API}-artifacts/artifacts"
_READS = {
    "GET": re.compile(
        rf"/|/version|/static-files/.*|(/model-versions)?/get-artifact|{_FILES}(/.*)?"
        rf"|{_API}/(server-info|get-artifact|traces|({_READABLE})(/[\w/-]*)?)"
    ),
    "POST": re.compile(
        rf"/graphql|{_API}/(({_READABLE}|traces)/search|experiments/search-datasets"
        r"|registered-models/get-latest-versions)"
    ),
}
_TRACKING = (
    r"experiments/(create|update|set-experiment-tag)|logged-models(/m-\w+(/params|/tags)?)?"
    r"|runs/(create|update|delete|restore|outputs|set-tag|delete-tag"
    r"|log-(metric|parameter|batch|inputs|model))"
)
#: Under an experiment's or a run's folder, in plain names that no decoding can turn into "..".
_OWN_FILE = r"/(\d+|[0-9a-f]{32}|models)(/(?!\.+(/|$))[^/\\%?#;\x00-\x1f]+)+"
#: What would send a client straight to the bucket, which it need not be able to reach.
_DIRECT = re.compile(rb'("\w*(?:multipart|presigned)\w*":\s*)true')
_WRITES = {
    "POST": re.compile(rf"{_API}/({_TRACKING})"),
    "PATCH": re.compile(rf"{_API}/({_TRACKING})"),
    "PUT": re.compile(_FILES + _OWN_FILE),
}


def allows(person: Person, method: str, path: str) -> bool:
    rules = [_READS, _WRITES] if person.is_at_least("author") else [_READS]
    return any(method in rule and rule[method].fullmatch(path) for rule in rules)


class Guard:
    """`artifacts` is the URI of the server's own files, which clients reach through its proxy."""

    def __init__(self, mlflow: ASGIApp, artifacts: str) -> None:
        self._mlflow, self._artifacts = mlflow, artifacts.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        direct = "presigned" in Request(scope).query_params
        if direct or not allows(scope["person"], scope["method"], path := scope["path"]):
            raise RefusedError(
                "That is closed on this server. Models change through spectrail registry."
            )
        if scope["method"] != "PUT":  # Which uploads a file.
            body = await Request(scope, receive).body()
            _check_body(path, body)
            receive = _replaying(body, receive)
        is_file = re.match(rf"{_FILES}/|/static-files/|.*(get-artifact|/artifacts/files)$", path)
        await self._mlflow(scope, receive, send if is_file else self._proxied(send, path))

    def _proxied(self, send: Send, path: str) -> Send:
        async def rewritten(message: Message) -> None:
            if message["type"] == "http.response.start":
                kept = [pair for pair in message["headers"] if pair[0] != b"content-length"]
                return await send({**message, "headers": kept})
            chunks.append(message.get("body", b""))
            if not message.get("more_body"):
                body = b"".join(chunks).replace(self._artifacts + b"/", b"mlflow-artifacts:/")
                body = _DIRECT.sub(rb"\1false", body) if path.endswith("/server-info") else body
                await send({"type": "http.response.body", "body": body})
            return None

        chunks: list[bytes] = []
        return rewritten


def _check_body(path: str, body: bytes) -> None:
    try:
        content = parse_json(body, "The request")
    except JSONDepthError:
        raise
    except InvalidJSONError:  # MLflow reports it, unless the route takes no body.
        content = None
    # An experiment that chose its own location could read or write anywhere.
    is_plain = isinstance(content, dict) and content.keys() <= {"name", "tags"}
    if path.endswith("/experiments/create") and not is_plain:
        raise RefusedError("An experiment may have a name and tags. The server places its files.")


def _replaying(body: bytes, receive: Receive) -> Receive:
    waiting = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay
