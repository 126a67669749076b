import os
import shutil
import socket
import tempfile
import threading
import time
from contextlib import ExitStack
from dataclasses import replace

import pytest
import uvicorn
from helpers import write_media
from playwright.sync_api import expect, sync_playwright

import earmark
from earmark.archive.store import SavedResult
from earmark.files import sha256_of
from earmark.progress import report
from earmark.results.history import History
from earmark.server.app import Settings, create_app
from earmark.transcription.whisper.model import Whisper


@pytest.fixture
def serve(lite, tmp_path, monkeypatch):
    """Starts a server of `tmp_path / "kept"` on loopback, and gives its address. `serve.stop()` stops them all."""
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))

    def start(voices=None, **settings):
        pipeline = earmark.Pipeline(voices=voices, preset="lite")
        pipeline.engine, pipeline.known, pipeline.saved_speakers = lite.engine, lite.known, lite.saved_speakers
        settings = Settings(folder=tmp_path / "kept", **settings)
        listener = running.enter_context(socket.create_server((settings.host, 0)))
        app = create_app(pipeline, voices, settings)
        server = uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        running.callback(thread.join)
        running.callback(setattr, server, "should_exit", True)
        while not server.started:
            assert thread.is_alive()
            time.sleep(0.01)
        return f"http://{settings.host}:{listener.getsockname()[1]}"

    with ExitStack() as running:
        start.stop = running.close
        yield start


@pytest.fixture
def nobody(tmp_path, lite):
    """An empty library."""
    return earmark.Voices(tmp_path / "nobody.db", pipeline=lite)


@pytest.fixture
def shelve(tmp_path, transcript, interview):
    """Lays out a copy of the interview and its result as a folder run would, and gives the result's path."""

    def add(name, **changes):
        (tmp_path / "audio").mkdir(exist_ok=True)
        audio = tmp_path / "audio" / name
        if not audio.exists():  # at a level of its own, so that it is no mere copy
            write_media(audio, interview * (1 - len(list(audio.parent.iterdir())) / 20))
        made = replace(transcript, source=str(audio), audio=replace(transcript.audio, sha256=sha256_of(audio)))
        saved = SavedResult(tmp_path / "kept" / f"{name}.json", tmp_path / "kept", audio)
        saved.write(History.of(replace(made, **changes)), None, None)
        return saved.path

    return add


@pytest.fixture
def remembering(monkeypatch):
    """Whisper decodes the same clips only once, which saves most of a test's time."""
    known, transcribe = {}, Whisper.transcribe

    def remembered(self, clips, decoding):
        if (key := (repr(decoding), *(clip.tobytes() for clip in clips))) not in known:
            known[key] = transcribe(self, clips, decoding)
        return known[key]

    monkeypatch.setattr(Whisper, "transcribe", remembered)


@pytest.fixture
def stuck(transcript, monkeypatch):
    """Every recording's work is held halfway through a stage until the event is set. It then gives `transcript`."""
    release = threading.Event()

    def held(self, request, audio, *_, **__):
        while not release.wait(0.01):
            report("Finding speech", 1, 2)
        return replace(transcript, audio=None)

    monkeypatch.setattr(earmark.Pipeline, "run", held)
    yield release
    release.set()


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def browser(downloads):
    """EARMARK_TEST_BROWSER=firefox drives an installed Firefox instead of Chromium."""
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        if os.environ.get("EARMARK_TEST_BROWSER") == "firefox":
            path = shutil.which("firefox-esr") or shutil.which("firefox")
            preferences = {"media.autoplay.default": 0, "media.cubeb.force_mock_context": True}  # it has no sound card
            browser = playwright.firefox.launch(
                channel="moz-firefox", executable_path=path, firefox_user_prefs=preferences, downloads_path=downloads
            )
        else:
            path = shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("Chromium is not installed")
            browser = playwright.chromium.launch(executable_path=path, downloads_path=downloads)
        yield browser
        browser.close()


@pytest.fixture
def page(browser, serve):
    """Fails on any script error, and on any request to another machine."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(30_000)
    # Firefox also reports the refusals that the page has shown as messages.
    page.on("pageerror", lambda error: error.name == "Refusal" or faults.append(error))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    local = ("http://127.0.0.", "file:", "blob:", "data:")
    page.on("request", lambda sent: sent.url.startswith(local) or faults.append(sent))
    yield page
    page.context.close()
    assert not faults
