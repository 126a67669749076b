"""Names in all recordings follow the voice library, over HTTP."""

from dataclasses import replace

import httpx
import pytest
from helpers import VOICES, until

import earmark
from earmark.archive.editing import correct


def clip_of(name):
    return (VOICES / name / "1.opus").read_bytes()


def names_in(web, job):
    return [each["name"] for each in web.get(f"/api/jobs/{job['id']}/result").json()["speakers"]]


def names_on_disk(path):
    return [each.name for each in earmark.Result.load(path).speakers]


@pytest.fixture
def connect(serve):
    clients = []
    yield lambda *arguments: clients.append(httpx.Client(base_url=serve(*arguments), timeout=60)) or clients[-1]
    for each in clients:
        each.close()


def test_the_library(connect, voices):
    web = connect(voices.path)
    cori, john = web.get("/api/people").json()
    assert web.get(f"/api/people/{john['id']}/samples/{john['samples'][0]['id']}").content.startswith(b"RIFF")
    assert web.post("/api/people?name=Jon", content=clip_of("John")).status_code == 409
    twin = web.post("/api/people?name=Jon&force=true", content=clip_of("John")).json()
    assert web.post(f"/api/people/{twin['id']}/merge", json={"into": john["id"]}).json()["name"] == "John"
    assert [web.delete(f"/api/people/{cori['id']}").status_code for _ in range(2)] == [204, 404]


def test_every_recording_follows_an_enrolment_a_rename_and_an_erasure(connect, shelve, nobody):
    paths, web = [shelve("a.wav"), shelve("b.wav")], connect(nobody.path)
    first, second = web.get("/api/jobs").json()
    john = web.post("/api/people?name=John", content=clip_of("John")).json()
    assert names_in(web, first) == [None, "John"]
    until(lambda: names_on_disk(paths[1]) == [None, "John"])  # though nobody has opened it
    web.patch(f"/api/people/{john['id']}", json={"name": "Jack"})
    assert [job["speakers"][1]["name"] for job in web.get("/api/jobs").json()] == ["Jack", "Jack"]
    assert names_in(web, second) == [None, "Jack"]
    assert web.post(f"/api/jobs/{first['id']}/relabel").json()["speakers"][1]["name"] == "Jack"

    web.put(f"/api/jobs/{first['id']}/speakers/S1", json={"name": "jack", "enroll": False})
    web.put(f"/api/jobs/{first['id']}/speakers/S1", json={"name": "Cori", "enroll": False})
    web.delete(f"/api/people/{john['id']}?everywhere=true")
    assert [names_in(web, job) for job in (first, second)] == [["Cori", None], [None, None]]
    assert not any(b"Jack" in path.read_bytes() for path in paths)  # not even in a step that undo would bring back


def test_a_change_while_the_server_was_stopped(connect, serve, shelve, voices, tmp_path):
    path, web = shelve("a.wav"), connect(voices.path)
    assert names_in(web, job := web.get("/api/jobs").json()[0]) == ["Cori", "John"]
    serve.stop()
    voices.remove("Cori")
    voices.rename("John", "Jack")
    (tmp_path / "audio/a.wav").unlink()
    assert names_in(connect(voices.path), job) == [None, "Jack"] and b"Cori" not in path.read_bytes()


def test_names_from_other_voices_stay(connect, shelve, nobody):
    path = shelve("a.wav", speakers=(earmark.Speaker("S1", "Stranger", 0.99, "elsewhere"), earmark.Speaker("S2")))
    web = connect(nobody.path)
    web.post("/api/people?name=John", content=clip_of("John"))
    assert names_in(web, web.get("/api/jobs").json()[0]) == names_on_disk(path) == ["Stranger", "John"]


def test_a_job_that_ends_after_a_change_has_the_new_names(connect, voices, stuck):
    web = connect(voices.path)
    job = web.post("/api/jobs", content=(VOICES.parent / "interview.opus").read_bytes()).json()
    until(lambda: web.get(f"/api/jobs/{job['id']}").json().get("fraction"))
    voices.rename("John", "Jack")
    until(lambda: not web.get("/api/activity").json()["renaming"])
    stuck.set()
    until(lambda: web.get(f"/api/jobs/{job['id']}").json()["state"] == "done")
    assert names_in(web, job) == ["Cori", "Jack"]


def test_undoing_a_merge_brings_back_names_that_were_set_by_hand(connect, shelve, voices):
    correct(shelve("a.wav"), {"S1": "Cori"}, voices=voices.path)
    web, (cori, john) = connect(voices.path), voices.people()
    job = web.get("/api/jobs").json()[0]
    web.post(f"/api/people/{cori.id}/merge", json={"into": john.id, "force": True}).raise_for_status()
    assert names_in(web, job) == ["John", "John"]
    web.post(f"/api/people/{cori.id}/unmerge").raise_for_status()
    assert names_in(web, job) == ["Cori", "John"]


def test_a_name_set_by_hand_follows_a_person_without_samples(connect, shelve, voices):
    correct(shelve("a.wav"), {"S1": "Cori"}, voices=voices.path)
    for sample in voices.person("Cori").samples:
        voices.remove("Cori", sample.id)
    voices.rename("Cori", "Corinne")
    web = connect(voices.path)
    assert names_in(web, web.get("/api/jobs").json()[0]) == ["Corinne", "John"]


def test_erasing_reaches_a_name_set_by_hand_before_the_person_was_enrolled_anew(connect, shelve, voices):
    correct(path := shelve("a.wav"), {"S1": "Cori"}, voices=voices.path)
    voices.remove("Cori")
    cori = voices.enroll("Cori", VOICES / "Cori/1.opus")
    assert connect(voices.path).delete(f"/api/people/{cori.id}?everywhere=true").status_code == 204
    assert b"Cori" not in path.read_bytes()


def test_search_and_edits_refuse_what_is_wrong(connect, shelve, transcript):
    path, web = shelve("a.wav", speakers=tuple(replace(s, name=f"Dr {s.id}") for s in transcript.speakers)), connect()
    before, (job,) = path.read_bytes(), web.get("/api/jobs").json()
    (hit,) = web.get("/api/search", params={"text": "THOUSANDS of", "speaker": "dr s2"}).json()["hits"]
    assert (hit["id"], hit["name"]) == (job["id"], "Dr S2") and 9 < hit["start"] < 14
    assert web.get("/api/search", params={"text": "thousands", "speaker": "Dr S1"}).json()["hits"] == []
    assert web.get("/api/search?speaker=Dr S1&limit=1").json()["more"]
    assert [web.get(f"/api/search?{query}").status_code for query in ("", "text=%22*", "text=a&limit=0")] == [400] * 3
    for change, status in [
        ({"kind": "text", "start": 0, "was": "Never said.", "text": "x"}, 409),
        ({"kind": "assign", "start": 9, "end": 3}, 400),
        ({"kind": "assign", "start": 3, "end": 9, "speaker": "S9"}, 400),
        ({"kind": "merge", "speaker": "S1", "into": "S1"}, 400),
        ({"kind": "name", "speaker": "S1", "name": " "}, 400),
        ({"kind": "other"}, 400),
    ]:
        assert web.post(f"/api/jobs/{job['id']}/edits", json=change).status_code == status, change
    assert web.post(f"/api/jobs/{job['id']}/undo").status_code == 400 and path.read_bytes() == before
