import csv
import json
import shlex
import shutil
from dataclasses import replace

import numpy as np
import pytest
from helpers import INTERVIEW, SCRIPT, VOICES, read_media, run, words_in, write_media

import earmark
from earmark import NearMiss, Result, Segment, Span, Speaker, Turn
from earmark.archive.editing import edit
from earmark.archive.job import Job, process
from earmark.archive.plan import plan_folder
from earmark.audio.source import load_mono
from earmark.pipeline.request import Diarize
from earmark.results.edits import redacting, retexting
from earmark.workers import Workers


@pytest.fixture
def saved(tmp_path, transcript, monkeypatch):
    """A result, an export and their audio, in the working folder."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(INTERVIEW, "show.opus")
    for name in ("show.json", "show.srt"):
        replace(transcript, source="show.opus").save(name)
    return tmp_path / "show.json"


def names(path):
    return [speaker.name for speaker in Result.load(path).speakers]


@pytest.fixture
def talk(tmp_path):
    said = ["Le CAFÉ, c’est fermé.", "A cat.", "Then scattered the", "old tapes.", "=Timaeus 我们今天去北京", "tapes"]
    segments = tuple(Segment(n, n + 1, "S2" if n > 3 else "S1", text, ()) for n, text in enumerate(said))
    speakers = Speaker("S1", "Zoë", 0.99, "id1"), Speaker("S2", maybe=NearMiss("Zoë", "id1", 0.5))
    Result(source="a\udcff.mp3", duration=9, speakers=speakers, segments=segments).save(tmp_path / "a.json")
    Result(source="b.mp3", duration=9, speakers=speakers[:1], turns=(Turn(7, 8, "S1"),)).save(tmp_path / "deep/b.json")
    return tmp_path


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"text": "cafe c'est"}, [0]),
        ({"text": "CAT"}, [1]),
        ({"text": "the old"}, [2]),
        ({"text": "tapes timaeus"}, [3]),  # it runs on into another speaker's words
        ({"text": "今天"}, [4]),
        ({"text": ".*t"}, []),
        ({"speaker": "ZOË"}, [0, 1, 2, 3, 7]),
        ({"speaker": "id1", "text": "tapes"}, [3]),
        ({"speaker": "zoë", "text": "tapes", "maybe": True}, [3, "5?"]),
        ({"speaker": "unknown"}, [4, 5]),
        ({"speaker": "S2"}, [4, 5]),
        ({"text": "timeus", "maybe": True}, ["4?"]),
    ],
)
def test_find(query, expected, talk):
    assert [f"{hit.start:.0f}?" if hit.maybe else hit.start for hit in earmark.find(talk, **query)] == expected


def test_the_find_command_reports_other_files_and_goes_on(talk):
    others = {"notes.json": '{"a": 1}', "new.json": '{"schema": 9, "source": null, "duration": 1}', "cut.json": '{"sch'}
    for name, content in others.items():
        (talk / name).write_text(content)
    done = run("find", talk, "--text", "timaeus", "--format", "csv")
    assert done.returncode == 1 and all(cause in done.stderr for cause in ("not an earmark", "upgrade", "not JSON"))
    assert [row["text"][:9] for row in csv.DictReader(done.stdout.splitlines())] == ["'=Timaeus"]
    for call in (earmark.relabel, earmark.discover, lambda path: earmark.correct(path, {"S1": "A"})):
        for name, content in others.items():
            with pytest.raises(earmark.ResultError):
                call(talk / name)
            assert (talk / name).read_text() == content


def test_relabel_follows_the_library_and_updates_exports(saved, voices):
    saved.write_text(json.dumps(json.loads(saved.read_text()) | {"mine": 1}))
    saved.with_suffix(".txt").write_text("my own notes")
    done = run("relabel", saved, "--voices", voices.path)  # with the result's own voice model
    assert done.returncode == 0 and "show.txt was edited" in done.stderr
    assert names(saved) == ["Cori", "John"] and json.loads(saved.read_text())["mine"] == 1
    assert saved.with_suffix(".srt").read_text() == Result.load(saved).render("srt")
    assert saved.with_suffix(".txt").read_text() == "my own notes"
    assert earmark.relabel(saved, voices=voices) == {}
    voices.rename("John", "Jack")
    assert {hit.name for hit in earmark.find(saved, speaker="jack", voices=voices)} == {"Jack"}


def test_moved_and_changed_audio(saved, voices, tmp_path, interview):
    (tmp_path / "far/away").mkdir(parents=True)
    shutil.move("show.opus", "far/away")
    with pytest.raises(earmark.AudioError, match=r"has moved.*--audio"):
        earmark.relabel(saved, voices=voices)
    write_media("show.opus", interview, format="wav")
    with pytest.raises(earmark.AudioError, match="has changed"):
        earmark.relabel(saved, voices=voices)
    assert names(saved) == [None, None]
    assert earmark.relabel(saved, voices=voices, audio="far")
    voices.remove("Cori")
    assert earmark.relabel(saved, voices=voices, audio="show.opus", trust_audio=True)
    assert names(saved) == [None, "John"]


def test_a_correction_outlives_relabel_and_rerun(lite, voices, tmp_path):
    (item,) = plan_folder([str(INTERVIEW)], ["json", "txt"], tmp_path / "out", print)
    path = item.targets["json"]

    def rerun(overwrite=False, **options):
        return process(Job(Diarize(**options), lite.engine.setup, lite.profiles(voices), overwrite), lite, item)

    rerun()
    assert run("relabel", path, "--set", "S1=unknown", "--set", "S2=cori", "--voices", voices.path).returncode == 0
    assert names(path) == [None, "Cori"] and "S1" in item.targets["txt"].read_text()
    voices.rename("Cori", "Cora")
    earmark.relabel(path, voices=voices)
    assert names(path) == [None, "Cora"]
    assert rerun(start=10.3).status == "done"  # the second speaker is now S1
    assert names(path) == ["Cora", None]
    assert rerun(speakers=1).status == "done" and names(path)[:2] == [None, "Cora"]
    earmark.correct(path, {}, withdraw=[each.id for each in Result.load(path).speakers])
    assert rerun().status == "done" and names(path) == ["Cora", "John"]
    with pytest.raises(earmark.ResultError, match="no speaker S7, only S1, S2"):
        earmark.correct(path, {"S7": "Ada"})


def test_repeating_the_first_run_keeps_relabelled_names(lite, voices, tmp_path):
    (item,) = plan_folder([str(INTERVIEW)], ["json", "txt"], tmp_path / "out", print)
    process(Job(Diarize(), lite.engine.setup), lite, item)
    earmark.relabel(tmp_path / "out", voices=voices)
    assert process(Job(Diarize(), lite.engine.setup), lite, item).status != "failed"
    assert names(item.targets["json"]) == ["Cori", "John"] and "John" in item.targets["txt"].read_text()


def test_discover_gives_a_clip_and_a_command_that_works(saved, lite, tmp_path):
    lite.diarize(VOICES / "John/1.opus").save("it's john.json")
    shutil.copy(saved, "copy.json")
    (tmp_path / "clips").mkdir()
    (tmp_path / "clips/voice-1.wav").write_text("mine")
    for _ in range(2):
        (voice,) = earmark.discover(".", clips="clips", voices="new.db", pipeline=lite)
        assert voice.clip.name == "voice-1-2.wav" and (tmp_path / "clips/voice-1.wav").read_text() == "mine"
    assert all(2 < each.span.duration <= 10 for each in voice.appearances)
    assert {(each.result.name, each.speaker) for each in voice.appearances} == {
        ("it's john.json", "S1"),
        ("copy.json", "S2"),
    }
    assert lite.identify(voice.clip, voices=VOICES).speakers[0].name == "John"
    assert run(*shlex.split(voice.command)[1:]).returncode == 0
    earmark.relabel(".", voices="new.db")
    assert names(saved) == [None, "NAME"]
    assert "no unnamed voice" in run("voices", "discover", ".").stderr


def test_export(saved, tmp_path):
    result = Result.load(saved)
    assert run("export", saved, "--format", "vtt").stdout == result.render("vtt")
    assert run("export", ".", "--format", "csv", "--format", "html", "-o", "out").returncode == 0
    assert (tmp_path / "out/show.csv").read_text() == result.render("csv")
    (tmp_path / "out/show.csv").write_text("edited")
    assert [path.name for path in earmark.export(saved, ["csv", "vtt"], "out")] == ["show.vtt"]
    assert (tmp_path / "out/show.csv").read_text() == "edited"
    assert run("export", saved, "--format", "txt", "-o", saved).returncode == 2
    assert Result.load(saved) == result


def test_clips_hold_one_voice_and_all_of_their_words(saved, lite, voices, tmp_path):
    earmark.relabel(saved, voices=voices)
    made = earmark.clips(saved, "set", keep_music=True, min_seconds=1, max_seconds=6)
    listed = [json.loads(line) for line in (tmp_path / "set/metadata.jsonl").read_text().splitlines()]
    assert [line["file_name"] for line in listed] == [clip.file_name for clip in made] and len(made) >= 6
    for clip in made:
        samples, rate = read_media(tmp_path / "set" / clip.file_name)
        assert rate == 48000 and 1 <= samples.shape[1] / rate <= 6
        script = words_in(" ".join(text for name, text in SCRIPT if name == clip.speaker))
        assert np.mean([word in script for word in words_in(clip.text)]) > 0.75
    for clip in made[1:4]:
        again = lite.transcribe(tmp_path / "set" / clip.file_name, diarize=False, language="en")
        heard, listed = words_in(" ".join(segment.text for segment in again.segments)), words_in(clip.text)
        assert (heard[0], heard[-1]) == (listed[0], listed[-1])
    assert run("clips", saved, "-o", "set", "--speaker", "john", "--keep-music").returncode == 0
    listed = [json.loads(line) for line in (tmp_path / "set/metadata.jsonl").read_text().splitlines()]
    assert {line["speaker"] for line in listed} == {"Cori", "John"} and len(listed) == len(
        list(tmp_path.glob("set/*/*.wav"))
    )


def test_clips_again_loses_no_clip_and_no_edit(saved, tmp_path):
    def rows():
        found = [json.loads(line) for line in metadata.read_text().splitlines()]
        assert all((tmp_path / "set" / row["file_name"]).is_file() for row in found)
        return sorted(found, key=lambda row: row["start"])

    def cut(**options):
        return earmark.clips(saved, "set", **{"keep_music": True, "min_seconds": 1, "max_seconds": 6} | options)

    metadata = tmp_path / "set/metadata.jsonl"
    earmark.correct(saved, {"S2": "John"})
    list(Workers(2).map(lambda speaker: cut(speaker=speaker), ["S1", "John"]))
    first, deleted, *rest = rows()
    assert len(rest) + 2 == len(list(tmp_path.glob("set/*/*.wav"))) and len({row["speaker"] for row in rest}) == 2
    mine = [first | {"text": "Mine.", "split": "test"}, *rest]
    metadata.write_text("".join(json.dumps(row) + "\r\n" for row in mine), "utf-8-sig")
    with pytest.raises(earmark.OptionError, match="did you mean John"):
        cut(speaker="Jhon")
    cut()
    assert rows() == mine
    cut(max_seconds=12)
    assert rows()[0] == mine[0] and all(row["start"] != deleted["start"] for row in rows())
    secret = Span(first["start"] + 0.3, first["start"] + 0.8)
    edit(saved, lambda view: redacting(view, secret))
    cut()
    assert rows() and all(secret.shared_with(Span(row["start"], row["end"])) <= 0 for row in rows())
    assert not (tmp_path / "set" / first["file_name"]).exists()


def test_two_transcripts_of_one_recording_give_no_clips(saved):
    shutil.copy(saved, "before.json")
    earmark.edit(saved, redact=[(10, 17)])
    failures = []
    assert earmark.clips(".", "set", keep_music=True, on_error=failures.append) == []
    assert ["another transcript of the same recording" in str(each) for each in failures] == [True, True]


def test_a_translation_gives_no_clips(saved):
    replace(Result.load(saved), options={"task": "transcribe", "translate": True}).save(saved)
    with pytest.raises(earmark.ResultError, match="translation"):
        earmark.clips(saved, "set")


def test_relabel_keeps_names_without_a_library_and_a_correction_made_meanwhile(saved, voices, tmp_path, monkeypatch):
    rename = earmark.Pipeline.rename

    def slow(*arguments, **options):
        earmark.correct(saved, {"S1": "Ada"})
        return rename(*arguments, **options)

    monkeypatch.setattr(earmark.Pipeline, "rename", slow)
    earmark.relabel(saved, voices=voices)
    with pytest.raises(earmark.OptionError, match="nobody is enrolled"):
        earmark.relabel(saved, voices=earmark.Voices(tmp_path / "empty.db"))
    assert names(saved) == ["Ada", "John"]


def test_corrections_at_the_same_time_are_all_kept(saved):
    count = len(Result.load(saved).segments)
    list(Workers(4).map(lambda n: edit(saved, lambda view: retexting(view, n, f"Line {n}.")), range(count)))
    assert [each.text for each in Result.load(saved).segments] == [f"Line {n}." for n in range(count)]
    assert saved.with_suffix(".srt").read_text() == Result.load(saved).render("srt")


def test_clips_leave_out_music_and_overlap(lite, jingle, tmp_path):
    cori, john = (load_mono(VOICES / name / "1.opus") for name in ("Cori", "John"))
    gap = np.zeros(32000, np.float32)
    parts = [john, gap, cori + john[: len(cori)], gap, john + jingle[: len(john)] * 0.5]
    lite.transcribe(write_media(tmp_path / "a.wav", np.concatenate(parts) / 2)).save(tmp_path / "a.json")
    made = earmark.clips(tmp_path / "a.json", tmp_path / "set", min_seconds=1)
    assert made and max(clip.end for clip in made) < len(john) / 16000 + 0.5
