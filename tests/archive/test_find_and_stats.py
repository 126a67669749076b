import csv
import json
import subprocess
import sys
from dataclasses import replace

import pytest
from helpers import call, dialogue

import earmark
from earmark.archive import search_index
from earmark.workers import Workers


@pytest.fixture
def archive(tmp_path, monkeypatch):
    monkeypatch.setattr(search_index, "SETTLED", 0)
    lines = "S1: Where do you live?", "S2: 서울에서 살아요.", "S1: And before", "S1: that?", "S3: In Bonn."
    dialogue(*lines, names=["Jörg Müller", "Kim"], source="a.mp3", pace=1).save(tmp_path / "a.json")
    dialogue("S1: Good evening, Washington.", "S2: Hi.", names=["Kim"], source="b.mp3", pace=1).save(
        tmp_path / "x/b.json"
    )
    return tmp_path


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"speaker": "muller"}, ["Where do you live?", "And before", "that?"]),
        ({"speaker": "muller", "limit": 1}, ["Where do you live?"]),
        ({"text": "서울"}, ["서울에서 살아요."]),
        ({"text": "before that in bonn"}, ["And before that? [S3] In Bonn."]),
        ({"text": 'bonn" OR NEAR(*'}, []),
        ({"text": "bonn in"}, []),
    ],
)
def test_find(query, expected, archive):
    assert [hit.text for hit in earmark.find(archive, **query)] == expected


def test_the_command_shows_context_and_ends_with_a_count_or_a_suggestion(archive):
    done = call("find", archive, "--text", "hi", "--context", "1")
    assert done.stdout.splitlines() == [
        "  [00:00:00.000 - 00:00:03.000] Kim: Good evening, Washington.",
        "b.mp3  [00:00:03.000 - 00:00:04.000] S2: Hi.",
    ]
    assert done.stderr == "1 hit in 1 of 2 results\n"
    assert call("find", archive, "--text", "washingten").stderr == "no hit in 2 results; try --text washington\n"
    assert "try --speaker 'Jörg Müller'" in call("find", archive, "--speaker", "Mueller").stderr


def test_the_index_reads_only_what_has_changed(archive, monkeypatch):
    read, read_entry = [], search_index.read_entry
    monkeypatch.setattr(search_index, "read_entry", lambda path: read.append(path.name) or read_entry(path))
    assert earmark.find(archive, text="bonn") and earmark.find(archive, text="hi")
    (archive / "a.json").write_bytes((archive / "a.json").read_bytes().replace(b"Bonn", b"Cologne"))
    (archive / "x/b.json").unlink()
    assert [len(earmark.find(archive, text=text)) for text in ("bonn", "cologne", "hi")] == [0, 1, 0]
    assert read == ["a.json", "b.json", "a.json"]
    assert b"ashington" not in (archive / search_index.FILE_NAME).read_bytes()


def test_a_damaged_or_unwritable_index_stops_nothing(archive):
    index = archive / search_index.FILE_NAME
    index.write_bytes(b"not a database" * 100)
    assert earmark.find(archive, text="bonn") and index.read_bytes().startswith(b"SQLite")
    index.unlink()
    index.mkdir()
    assert earmark.find(archive, text="bonn")


def test_several_first_searches_at_once(archive):
    assert list(Workers(4).map(lambda _: len(earmark.find(archive, speaker="kim")), range(4))) == [2] * 4


def test_find_loads_no_heavy_library(archive):
    (archive / "a.json").write_bytes((archive / "a.json").read_bytes().replace(b'"person": null', b'"person": "id"'))
    command = [sys.executable, "-X", "importtime", "-m", "earmark", "find", archive, "--speaker", "kim"]
    heavy = {"numpy", "docx", "av", "onnxruntime", "earmark.results.formats"}
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not {line.split("|")[-1].strip() for line in log.splitlines()} & heavy


def test_airtime_by_recording_and_in_all(archive):
    found = earmark.stats(archive)
    assert [(row.source, row.speaker, row.seconds, row.turns) for row in found.by_recording[:2]] == [
        ("a.mp3", "S1", 7, 2),
        ("a.mp3", "S2", 2, 1),
    ]
    assert [(row.name, row.seconds, row.share, row.turns, row.words, row.recordings) for row in found.total] == [
        ("Jörg Müller", 7, 7 / 15, 2, 7, 1),
        ("Kim", 5, 5 / 15, 2, 5, 2),
        (None, 3, 3 / 15, 2, 3, 2),
    ]
    assert call("stats", archive).stdout.splitlines()[-2].split() == ["Kim", "0:05", "33.3%", "2", "5"]
    rows = list(csv.DictReader(call("stats", archive, "--format", "csv").stdout.splitlines()))
    assert [row["seconds"] for row in rows if row["scope"] == "total"] == ["7.000", "5.000", "3.000"]
    assert json.loads(call("stats", archive, "--format", "json").stdout)["total"][1]["share"] == 0.333


def test_airtime_follows_edits_and_needs_no_words(archive):
    earmark.edit(archive / "a.json", merge={"S3": "Kim"})
    replace(earmark.Result.load(archive / "x/b.json"), segments=None).save(archive / "x/b.json")
    totals = {row.name: (row.seconds, row.words) for row in earmark.stats(archive).total}
    assert totals == {"Jörg Müller": (7, 7), "Kim": (7, 4), None: (1, None)}


def test_a_speaker_who_is_typed_into_the_json_is_found_and_counted(archive):
    content = json.loads((archive / "x/b.json").read_bytes())
    content["segments"][1]["speaker"] = "Bo"
    (archive / "x/b.json").write_text(json.dumps(content))
    assert [hit.text for hit in earmark.find(archive, speaker="bo")] == ["Hi."]
    assert [(row.seconds, row.words) for row in earmark.stats(archive).total if row.name == "Bo"] == [(1, 1)]


def test_the_plot(archive):
    assert call("stats", archive, "-o", archive / "airtime.png").returncode == 0
    assert (archive / "airtime.png").read_bytes().startswith(b"\x89PNG")
