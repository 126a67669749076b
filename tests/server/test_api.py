import base64
import mimetypes
import signal
import subprocess
import threading
import time

import httpx
import openai
import pytest
from helpers import COMMAND, INTERVIEW, VOICES, run, write_media
from openai.types import audio as shapes

from earmark.progress import report

JOHN = VOICES / "John/1.opus"


def client_of(address, key="none"):
    return openai.OpenAI(base_url=f"{address}/v1", api_key=key, max_retries=0)


def until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def finished(web, job):
    return until(lambda: (now := web.get(f"/api/jobs/{job['id']}").json())["expires"] and now)


@pytest.fixture
def stuck(lite, monkeypatch):
    """Work reports progress, and goes no further, until the event is set."""
    release, profiles = threading.Event(), lite.known.profiles

    def held(voices):
        while not release.wait(0.01):
            report("Held", 1, 4)
        return profiles(voices)

    monkeypatch.setattr(lite.known, "profiles", held)
    yield release
    release.set()


def test_openais_client_reads_every_format(serve, clip, tmp_path):
    client, file = client_of(serve(VOICES)), write_media(tmp_path / "clip.wav", clip)

    def ask(**options):
        return client.audio.transcriptions.create(model="whisper-1", file=file, language="en", **options)

    text = ask().text
    assert "Thank you for having me" in text and ask(response_format="text").strip() == text
    assert ask(response_format="srt").startswith("1\n00:00:0") and ask(response_format="vtt").startswith("WEBVTT")
    verbose = ask(response_format="verbose_json", timestamp_granularities=["word", "segment"])
    shapes.TranscriptionVerbose.model_validate(verbose.to_dict())
    assert (verbose.language, verbose.duration, [w.word for w in verbose.words]) == ("english", 6, text.split())
    diarized = ask(response_format="diarized_json")
    shapes.TranscriptionDiarized.model_validate(diarized.to_dict())
    assert [diarized.segments[n].speaker for n in (0, -1)] == ["Cori", "John"]
    reference = "data:audio/ogg;base64," + base64.b64encode(JOHN.read_bytes()).decode()
    known = ask(response_format="diarized_json", known_speaker_names=["../agent"], known_speaker_references=[reference])
    assert [known.segments[n].speaker for n in (0, -1)] == ["A", "../agent"]
    *deltas, done = ask(stream=True)
    assert "".join(each.delta for each in deltas) == done.text == text
    assert [path for path in (tmp_path / "temp").rglob("*") if path.is_file()] == []


@pytest.mark.parametrize(
    ("param", "value"),
    [("file", ("a.mp3", b"no audio")), ("language", "xx"), ("response_format", "x"), ("temperature", 7), ("model", "")],
)
def test_openais_errors(param, value, serve):
    with pytest.raises(openai.BadRequestError) as raised:
        client_of(serve()).audio.transcriptions.create(**{"model": "whisper-1", "file": JOHN, param: value})
    assert (raised.value.param, raised.value.type) == (param, "invalid_request_error")


def test_foreign_hosts_and_origins_are_refused(serve):
    with httpx.Client(base_url=(address := serve())) as web:
        for headers in (
            {"Host": "other.example"},
            {"Host": "127.0.0.1.other.example"},
            {"Origin": "http://other.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "cross-site"},
        ):
            assert web.get("/api/people", headers=headers).status_code == 403, headers
        assert web.get("/api/people", headers={"Origin": address}).json() == []


def test_a_token(serve):
    assert run("serve", "--host", "0.0.0.0").returncode == 2
    address = serve(token="long enough")
    with pytest.raises(openai.AuthenticationError):
        client_of(address, "wrong").models.list()
    assert client_of(address, "long enough").models.list().data
    assert [httpx.get(address + path).status_code for path in ("/", "/api/jobs", "/api/people")] == [200, 401, 401]


def test_the_upload_limit(serve, tmp_path):
    with httpx.Client(base_url=serve(max_upload=0.01)) as web:
        assert web.post("/v1/audio/transcriptions", files={"file": bytes(20000)}).status_code == 413
        assert web.post("/api/jobs", content=iter([bytes(6000)] * 3)).status_code == 413  # with no stated length
        assert web.get("/api/jobs").json() == [] and not list(tmp_path.glob("temp/*/*"))


def test_a_full_queue_and_cancelling(serve, stuck, tmp_path):
    with httpx.Client(base_url=(address := serve(queue=2))) as web:

        def submit():
            return web.post("/api/jobs?words=false", content=JOHN.read_bytes())

        first, second = submit().json(), submit().json()
        assert until(lambda: web.get(f"/api/jobs/{first['id']}").json().get("fraction")) == 0.25
        assert submit().status_code == 429
        with pytest.raises(openai.RateLimitError):
            client_of(address).audio.transcriptions.create(model="x", file=JOHN)
        assert web.delete(f"/api/jobs/{first['id']}").status_code == 204
        third = until(lambda: (answer := submit()).status_code == 202 and answer.json())
        stuck.set()
        assert [finished(web, job)["state"] for job in (second, third)] == ["done", "done"]
        assert {path.name for path in tmp_path.glob("temp/*/*")} == {second["id"], third["id"]}


def test_a_client_that_hangs_up_frees_its_place(serve, stuck):
    with httpx.Client(base_url=serve(queue=1)) as web:
        fields = {"model": "x", "response_format": "diarized_json"}
        with pytest.raises(httpx.ReadTimeout):
            web.post("/v1/audio/transcriptions", data=fields, files={"file": JOHN.read_bytes()}, timeout=0.5)
        assert until(lambda: web.post("/v1/audio/transcriptions").status_code == 400)


def test_jobs_fail_clearly_and_expire(serve, tmp_path):
    with httpx.Client(base_url=serve(keep=0.5 / 3600)) as web:
        failed = finished(web, web.post("/api/jobs", content=b"no audio").json())
        assert failed["state"] == "failed" and failed["error"].startswith("it is not audio")
        web.post("/api/jobs?words=false", content=JOHN.read_bytes())
        until(lambda: web.get("/api/jobs").json() == [])
        assert not list(tmp_path.glob("temp/*/*"))


def test_the_library_and_a_jobs_files(serve, voices):
    with httpx.Client(base_url=serve(voices.path)) as web:
        job = web.post(
            "/api/jobs", params={"name": 'a"\r\né.opus', "words": False}, content=INTERVIEW.read_bytes()
        ).json()
        path, (cori, john) = f"/api/jobs/{finished(web, job)['id']}", web.get("/api/people").json()
        disposition = web.get(f"{path}/result?format=rttm").headers["content-disposition"]
        assert disposition == "attachment; filename*=UTF-8''a%22%0D%0A%C3%A9.opus.rttm"
        assert web.get(f"{path}/audio", headers={"Range": "bytes=0-3"}).content == b"OggS"
        assert web.get(f"{path}/audio?converted=true").content.startswith(b"fLaC")
        assert web.get(f"/api/people/{john['id']}/samples/{john['samples'][0]['id']}").content.startswith(b"RIFF")
        assert web.post("/api/people?name=Jon", content=JOHN.read_bytes()).status_code == 409
        twin = web.post("/api/people?name=Jon&force=true", content=JOHN.read_bytes()).json()
        assert web.post(f"/api/people/{twin['id']}/merge", json={"into": john["id"]}).json()["name"] == "John"
        assert web.patch(f"/api/people/{john['id']}", json={"name": "Jack"}).status_code == 200
        assert [web.delete(f"/api/people/{cori['id']}").status_code for _ in range(2)] == [204, 404]
        assert [each["name"] for each in web.post(f"{path}/relabel").json()["speakers"]] == [None, "Jack"]


def test_the_command_serves_and_cleans_up(lite, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with subprocess.Popen([*COMMAND, "serve", "--port", "0", "--preset", "lite"], stderr=-1, text=True) as server:
        try:
            address = next(line for line in server.stderr if line.startswith("earmark is at")).split()[-1]
            assert httpx.post(f"{address}/api/jobs", content=INTERVIEW.read_bytes()).status_code == 202
            assert list(tmp_path.glob("earmark*/*/audio"))
        finally:
            server.send_signal(signal.SIGTERM)
    assert not list(tmp_path.glob("earmark*"))


def test_scripts_have_their_type_whatever_the_system_says(serve):
    mimetypes.add_type("text/plain", ".js")  # as many Windows registries do
    assert httpx.get(f"{serve()}/viewer/viewer.js").headers["content-type"].startswith("text/javascript")
