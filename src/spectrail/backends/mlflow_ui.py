"""MLflow's own UI on a workspace, on loopback."""

import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable

from spectrail.backends.child import Child, ChildError, connect_to_parent, end_descendants
from spectrail.backends.mlflow_revision import check_file_revision
from spectrail.backends.tracking import tracking_uri
from spectrail.errors import BackendError, InputError
from spectrail.workspace import Workspace

_HOST = "127.0.0.1"


def serve_ui(workspace: Workspace, port: int, ready: Callable[[str], None]) -> None:
    """Serve until interrupted. Port 0 takes any free one."""
    if workspace.server:
        raise InputError(f"The server has MLflow's UI at {workspace.server}/mlflow/.")
    if workspace.bucket:
        raise InputError("With a bucket, run spectrail server, which has MLflow's UI at /mlflow/.")
    check_file_revision(workspace.database)
    try:
        with socket.create_server((_HOST, port)) as probe:
            port = probe.getsockname()[1]
    except OSError as error:
        raise InputError(f"Port {port} cannot be used ({error.strerror}). Give --port.") from None
    with Child(__name__) as server:
        server.send((workspace, port))
        try:
            ready(server.receive())
            server.receive()
        except ChildError as error:
            raise BackendError(f"MLflow's server stopped.\n{error}") from None


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0


def main() -> None:
    from spectrail.backends.mlflow_store import open_store

    messages, send = connect_to_parent()
    workspace, port = next(messages)
    open_store(workspace)
    parent_gone = threading.Thread(target=next, args=(messages, None), daemon=True)
    parent_gone.start()
    options = {
        "--backend-store-uri": tracking_uri(workspace),
        "--registry-store-uri": tracking_uri(workspace),
        "--default-artifact-root": workspace.artifacts.as_uri(),
        "--host": _HOST,
        "--port": str(port),
        "--workers": "1",
    }
    arguments = [part for option in options.items() for part in option]
    command = [sys.executable, "-m", "mlflow", "server", "--no-serve-artifacts", *arguments]
    server, announced = subprocess.Popen(command, cwd=workspace.root), False
    while parent_gone.is_alive() and server.poll() is None:
        if not announced and (announced := _answers(port)):
            send(f"http://{_HOST}:{port}")
        parent_gone.join(0.2)
    end_descendants(os.getpid())
    os._exit(0)


if __name__ == "__main__":
    main()
