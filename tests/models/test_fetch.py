import hashlib
import shutil
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from helpers import call
from huggingface_hub import constants

from earmark import ModelUnavailableError
from earmark.diarization import segmentation
from earmark.models import download
from earmark.models.catalog import MODELS, File, Model
from earmark.models.fetch import obtain
from earmark.progress import reporting

BODY = bytes(range(256)) * 40
FILE = File("onnx/model.onnx", len(BODY), hashlib.sha256(BODY).hexdigest())
ON_THE_HUB = Model("tiny", "turns", "MIT", "huggingface", "someone/tiny", "a" * 40, (FILE,))
ELSEWHERE = replace(ON_THE_HUB, host="zenodo")
either_host = pytest.mark.parametrize("model", [ON_THE_HUB, ELSEWHERE], ids=lambda model: model.host)


class Host(BaseHTTPRequestHandler):
    """Answers as Hugging Face does. The server's `faults` are used up, one for each answer that they spoil."""

    def do_HEAD(self):
        server = self.server
        server.asked.append((self.command, self.headers))
        status = server.faults.pop(0) if server.faults and server.faults[0] != "cut" else server.status
        body = server.body[int(self.headers.get("Range", "bytes=0-")[6:-1]) :]
        self.send_response(206 if status == 200 and "Range" in self.headers else status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(server.body).hexdigest())
        self.send_header("X-Repo-Commit", self.path.split("/")[4])
        self.end_headers()
        return body

    def do_GET(self):
        body = self.do_HEAD()
        self.wfile.write(body[:4096] if self.server.faults[:1] == ["cut"] and self.server.faults.pop(0) else body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    model = MODELS["segmentation"]
    return obtain(model, model.files[0], tmp_path_factory.mktemp("downloads")).read_bytes()


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A stand-in on loopback for every publisher's host, with all caches empty."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Host)
    vars(server).update(asked=[], faults=[], status=200, body=BODY)
    address = f"http://127.0.0.1:{server.server_port}"
    template = address + "/{repo_id}/resolve/{revision}/{filename}"
    settings = {"ENDPOINT": address, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_HUB_CACHE": str(tmp_path / "hub")}
    for name, value in (settings | {"DOWNLOAD_CHUNK_SIZE": 1024}).items():
        monkeypatch.setattr(constants, name, value)
    on_the_hub = download.url_of
    monkeypatch.setattr(download, "url_of", lambda model, file: on_the_hub(replace(model, host="huggingface"), file))
    monkeypatch.setattr(download, "RETRY_PAUSES", (0, 0))
    monkeypatch.setenv("HF_TOKEN", "made-up")
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("EARMARK_MODELS", str(tmp_path / "own"))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@either_host
def test_a_download_outlasts_a_busy_host_and_a_cut_and_reports_progress(host, model, tmp_path):
    host.faults, reports = [503, "cut"], []
    with reporting(lambda *report: reports.append(report)):
        assert obtain(model, FILE, tmp_path).read_bytes() == BODY
    assert reports[-1] == ("Downloading tiny (model.onnx)", len(BODY), len(BODY)) and not host.faults
    tokens = {headers["Authorization"] for _, headers in host.asked}
    if model is ON_THE_HUB:
        assert host.asked[-1][1]["Range"] == "bytes=4096-" and tokens == {"Bearer made-up"}
    else:
        assert tokens == {None}


@either_host
@pytest.mark.parametrize(("fault", "cause"), [({"status": 404}, "HTTP 404"), ({"body": b"other"}, "SHA-256")])
def test_a_failed_download_says_what_to_do(host, model, fault, cause, tmp_path):
    vars(host).update(fault)
    with pytest.raises(ModelUnavailableError) as caught:
        obtain(model, FILE, tmp_path)
    assert all(part in str(caught.value) for part in (cause, "onnx/model.onnx", str(tmp_path / "own"), "--preset lite"))
    assert [method for method, _ in host.asked].count("GET") <= 1
    host.status, host.body = 200, BODY
    assert obtain(model, FILE, tmp_path).read_bytes() == BODY


@either_host
def test_timeouts_that_mean_never_do_not_stop_a_download(host, model, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10**10)
    monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 10**10)
    assert obtain(model, FILE, tmp_path).read_bytes() == BODY


@either_host
def test_with_no_network_the_only_waits_are_our_own(host, model, tmp_path, monkeypatch):
    host.shutdown()
    host.server_close()
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    with pytest.raises(ModelUnavailableError, match="no connection"):
        obtain(model, FILE, tmp_path)
    assert waits == [0, 0]


def test_the_hub_cache_is_used_even_offline_and_mended_when_damaged(host, tmp_path, monkeypatch):
    obtain(ON_THE_HUB, FILE, tmp_path).write_bytes(b"damaged")
    assert obtain(ON_THE_HUB, FILE, tmp_path).read_bytes() == BODY
    host.asked.clear()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert obtain(ON_THE_HUB, FILE, tmp_path).read_bytes() == BODY
    with pytest.raises(ModelUnavailableError, match="HF_HUB_OFFLINE"):
        obtain(ELSEWHERE, FILE, tmp_path)
    assert not host.asked


def test_the_users_folder_comes_first_and_is_checked(host, tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/model.onnx").write_bytes(b"other")
    with pytest.raises(ModelUnavailableError, match="not the publisher's file"):
        obtain(ON_THE_HUB, FILE, tmp_path)
    (tmp_path / "own/model.onnx").write_bytes(BODY)
    assert obtain(ON_THE_HUB, FILE, tmp_path) == tmp_path / "own/model.onnx" and not host.asked


def state():
    return next(line for line in call("models", "list").stdout.splitlines() if line.startswith("segmentation"))


def test_the_models_commands(published, host, tmp_path):
    host.status = 404
    assert call("models", "fetch", "segmentation").returncode == 1 and "not fetched" in state()
    assert {path.suffix for path in (tmp_path / "cache").rglob("*")} <= {".lock"}
    host.status, host.body = 200, published
    assert "Downloading segmentation" in call("models", "fetch", "segmentation", "--to", tmp_path / "own").stderr
    assert "in EARMARK_MODELS" in state()
    shutil.rmtree(tmp_path / "hub")
    host.asked.clear()
    assert call("models", "fetch", "segmentation").returncode == 0 and "ready" in state()
    shutil.rmtree(tmp_path / "own")
    assert segmentation.prepare().name.startswith(MODELS["segmentation"].repository.replace("/", "--"))
    assert not host.asked
