"""Recordings on their way into the archive and out of it, over HTTP."""

import shutil
import signal
import socket
import stat
import subprocess
from contextlib import contextmanager
from pathlib import PureWindowsPath

import httpx
import openai
import pytest
from helpers import COMMAND, INTERVIEW, VOICES, call, until, write_media
from hypothesis import example, given
from hypothesis import strategies as st

import earmark
from earmark.errors import ModelError
from earmark.server import guard, runner
from earmark.server.uploads import file_name_for
from earmark.server.work import WORDS, Ticket

JOHN = (VOICES / "John/1.opus").read_bytes()


def submit(web, content=JOHN, **fields):
    return web.post("/api/jobs", params={"words": False, **fields}, content=content)


def ended(web, job):
    return until(lambda: (now := web.get(f"/api/jobs/{job['id']}").json())["state"] in ("done", "failed") and now)


def visible(folder):
    return sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))


@contextmanager
def command(*arguments):
    arguments = [*COMMAND, "serve", "--port", "0", "--preset", "lite", *arguments]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(line for line in server.stderr if line.startswith("earmark is at")).split()[-1]
            with httpx.Client(base_url=address, timeout=60) as web:
                yield web
        finally:
            server.send_signal(signal.SIGKILL)


def test_everything_outlives_a_kill_and_serves_the_commands(clip, tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_RECORDINGS", str(kept := tmp_path / "own/recordings"))
    with command() as web:
        first = submit(web, write_media(tmp_path / "a.wav", clip).read_bytes(), name="a.wav", words=True, language="en")
        path = f"/api/jobs/{ended(web, first.json())['id']}"
        sentence = web.get(f"{path}/result").json()["segments"][0]
        change = {"kind": "text", "start": sentence["start"], "was": sentence["text"], "text": "Quite unheard of."}
        web.post(f"{path}/edits", json=change).raise_for_status()
        second = submit(web, INTERVIEW.read_bytes(), name="b.opus").json()
    assert visible(kept) == ["a.wav", "a.wav.json", "b.opus"] and stat.S_IMODE(kept.stat().st_mode) == 0o700

    assert "Quite unheard of." in call("find", kept, "--text", "unheard").stdout
    assert call("relabel", kept / "a.wav.json", "--set", "S1=Zoë").returncode == 0
    assert call("edit", kept, "--replace", "Quite=Wholly").returncode == 0
    assert call("export", kept, "--format", "txt", "-o", tmp_path / "out").returncode == 0
    assert "Zoë: Wholly unheard of." in (tmp_path / "out/a.wav.txt").read_text("utf-8")

    with command(kept.rename(tmp_path / "moved"), "--voices", tmp_path / "new.db") as web:
        assert ended(web, second)["state"] == "done"
        assert "Zoë: Wholly unheard of." in web.get(f"{path}/result?format=txt").text
        assert web.get(f"{path}/audio").content == (tmp_path / "a.wav").read_bytes()
        assert web.post(f"{path}/undo").json()["steps"] == 2


def test_deleting_erases_an_upload_but_never_an_original(serve, shelve, stuck, tmp_path):
    stuck.set()
    result, kept = shelve("own.wav"), tmp_path / "kept"
    shutil.copy(tmp_path / "audio/own.wav", kept)
    earmark.export(result, ["txt", "srt"], kept)
    (kept / "own.wav.srt").write_text("Someone's work")
    with httpx.Client(base_url=serve()) as web:
        uploads = [ended(web, submit(web, name=name).json()) for name in ("own.wav", "swapped.opus")]
        assert (kept / "own (2).wav").read_bytes() == JOHN and uploads[0]["name"] == "own.wav"
        (kept / "swapped.opus").write_bytes(b"someone's own file")
        assert web.get("/api/search?text=thousands").json()["hits"]
        for job in web.get("/api/jobs").json():
            assert web.delete(f"/api/jobs/{job['id']}?unfinished=true").status_code == 409
            assert [web.delete(f"/api/jobs/{job['id']}").status_code for _ in range(2)] == [204, 404]
        assert visible(kept) == ["own.wav", "own.wav.srt", "swapped.opus"] and (tmp_path / "audio/own.wav").exists()
        assert not [path for path in kept.rglob("*") if path.is_file() and b"thousands" in path.read_bytes()]
        assert web.get("/api/search?text=thousands").json() == {"hits": [], "more": False}


def test_a_full_queue_cancelling_and_a_restart(serve, stuck, tmp_path):
    with httpx.Client(base_url=(address := serve(queue=2))) as web:
        first, second = (submit(web, name=name).json() for name in ("1.opus", "2.opus"))
        assert 0 < until(lambda: web.get(f"/api/jobs/{first['id']}").json().get("fraction")) < 0.5
        assert submit(web).status_code == 429 and not web.get("/api/activity").json()["room"]
        with pytest.raises(openai.RateLimitError):
            client = openai.OpenAI(base_url=f"{address}/v1", api_key="none", max_retries=0)
            client.audio.transcriptions.create(model="x", file=("a.opus", JOHN))
        assert web.delete(f"/api/jobs/{first['id']}").status_code == 204
        third = until(lambda: (answer := submit(web, name="3.opus")).status_code == 202 and answer.json())
    serve.stop()
    with httpx.Client(base_url=serve(queue=1)) as web:
        stuck.set()
        assert [ended(web, job)["state"] for job in (second, third)] == ["done", "done"]
    assert visible(tmp_path / "kept") == ["2.opus", "2.opus.json", "3.opus", "3.opus.json"]


def test_a_stalled_upload_gives_up_its_place(serve, monkeypatch, tmp_path):
    monkeypatch.setattr(guard, "STALLED", 0.2)
    url = httpx.URL(address := serve(queue=1))
    with socket.create_connection((url.host, url.port), timeout=30) as stalled:
        stalled.sendall(b"POST /api/jobs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000\r\n\r\nbegun")
        assert stalled.recv(100).startswith(b"HTTP/1.1 408")
    assert httpx.get(f"{address}/api/activity").json()["room"] and not list(tmp_path.glob("kept/.earmark/uploads/*"))


def test_failures_take_no_room_and_can_be_tried_again(serve, monkeypatch, tmp_path):
    def fail(*_, **__):
        raise ModelError("the model gave up")

    monkeypatch.setattr(runner, "MOST_FAILURES", 2)
    with httpx.Client(base_url=serve()) as web:
        with monkeypatch.context() as broken:
            broken.setattr(earmark.Pipeline, "run", fail)
            sound = ended(web, submit(web, name="sound.opus").json())
        assert (sound["error"], sound["can_retry"]) == ("the model gave up", True)
        for number in range(4):
            failed = ended(web, submit(web, b"no audio", name=f"{number}.mp3").json())
            assert failed["error"].startswith("it is not audio") and not failed["can_retry"]
        until(lambda: [job["name"] for job in web.get("/api/jobs").json()] == ["sound.opus", "2.mp3", "3.mp3"])
        assert visible(tmp_path / "kept") == ["sound.opus"]
        assert ended(web, web.post(f"/api/jobs/{sound['id']}/retry").json())["state"] == "done"


def test_only_what_is_uploaded_under_keep_expires(serve, shelve, stuck, tmp_path):
    stuck.set()
    shelve("own.wav")
    with httpx.Client(base_url=serve()) as web:
        assert ended(web, submit(web, name="older.opus").json())["expires"] is None
    serve.stop()
    with httpx.Client(base_url=serve(keep=0.3 / 3600)) as web:
        job = submit(web, name="brief.opus").json()
        until(lambda: web.get(f"/api/jobs/{job['id']}").status_code == 404)
        until(lambda: visible(tmp_path / "kept") == ["older.opus", "older.opus.json", "own.wav.json"])


def test_downloads(serve, stuck):
    stuck.set()
    with httpx.Client(base_url=serve()) as web:
        path = "/api/jobs/" + ended(web, submit(web, name='../a"\r\né.opus').json())["id"]
        for format in web.get("/api/about").json()["formats"]:
            reply = web.get(f"{path}/result?format={format}").raise_for_status()
            assert (
                reply.headers["content-disposition"] == f"attachment; filename*=UTF-8''a%22%0D%0A%C3%A9.opus.{format}"
            )
        assert web.get(f"{path}/result?format=doc").status_code == 400
        assert web.get(f"{path}/audio?converted=auto", headers={"Range": "bytes=0-3"}).content == b"OggS"
        assert web.get(f"{path}/audio?converted=true").content.startswith(b"fLaC")


def test_a_result_cannot_have_another_kind_of_file_served(serve, transcript, tmp_path):
    (tmp_path / "notes.txt").write_text("private")
    earmark.Result(source=str(tmp_path / "notes.txt"), duration=1).save(tmp_path / "kept/odd.json")
    with httpx.Client(base_url=serve()) as web:
        reply = web.get(f"/api/jobs/{web.get('/api/jobs').json()[0]['id']}/audio")
        assert reply.status_code == 400 and "private" not in reply.text


@given(st.text(max_size=300))
@example("../../.earmark")
@example("CON.mp3")
@example("a.JSON")
@example("é" * 300 + ".mp3")
def test_any_name_makes_a_plain_file(name):
    file = "".join(file_name_for(name))
    assert PureWindowsPath(file).name == file and not file.upper().startswith((".", "CON."))
    assert 0 < len(file.encode()) < 200 and not file.lower().endswith((".json", ".", " "))


@given(st.lists(st.tuples(st.sampled_from([*WORDS, "Other"]), st.floats(0, 12), st.sampled_from([None, 10]))))
def test_progress_never_goes_back(reports):
    ticket, fractions = Ticket(), []
    for report in reports:
        ticket.progress(*report)
        fractions.append(ticket.fraction or 0)
    assert fractions == sorted(fractions) and all(each < 1 for each in fractions)
