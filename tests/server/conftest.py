import socket
import tempfile
import threading
import time
from contextlib import ExitStack

import pytest
import uvicorn

import earmark
from earmark.server.app import Settings, create_app


@pytest.fixture
def serve(lite, tmp_path, monkeypatch):
    """Starts a server on loopback, with `tmp_path / "temp"` as its temporary folder, and gives its address."""
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))

    def start(voices=None, **settings):
        pipeline = earmark.Pipeline(voices=voices)
        pipeline.engine, pipeline.known = lite.engine, lite.known
        listener = running.enter_context(socket.create_server(("127.0.0.1", 0)))
        server = uvicorn.Server(
            uvicorn.Config(create_app(pipeline, voices, Settings(**settings)), log_level="critical")
        )
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        running.callback(thread.join)
        running.callback(setattr, server, "should_exit", True)
        while not server.started:
            time.sleep(0.01)
        return f"http://127.0.0.1:{listener.getsockname()[1]}"

    with ExitStack() as running:
        yield start
