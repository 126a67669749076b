import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from helpers import INTERVIEW, ROOT, VOICES, run, write_media
from hypothesis import given
from hypothesis import strategies as st

import earmark
from earmark import EnrolmentError, OptionError, VoicesError
from earmark.audio.source import load_mono
from earmark.embedding.campplus import CamPlusPlus
from earmark.voices.library import Library, NewSample
from earmark.voices.names import name_key, tidy_name

WRITER = """
import itertools, pathlib, sys, numpy
from earmark.voices.library import Library, NewSample
library = Library(pathlib.Path(sys.argv[1]), create=True)
for number in itertools.islice(itertools.count(), int(sys.argv[3])):
    audio = numpy.random.default_rng().random(200_000, "f")
    library.add(f"person {number % 3}", [NewSample(audio, f"{sys.argv[2]} {number}"), NewSample(-audio, "twin")])
    print(sys.argv[2], number, flush=True)
"""


def names(result):
    return [speaker.name for speaker in result.speakers]


def sources(path):
    return [sample.source for person in Library(path).people() for sample in person.samples]


@given(st.text(st.characters(codec="utf-8"), max_size=12))
def test_spacing_and_tidying_never_make_another_person(name):
    assert name_key(f" {name.replace(' ', '  ')}\t") == name_key(name) == name_key(tidy_name(name))


def test_one_person_however_it_is_typed(voices):
    for name, clip in (("  JOHN ", "John/1.opus"), ("john", "John/2.opus")):
        assert len(voices.enroll(name, VOICES / clip).samples) == 2  # the same audio is not kept twice
    assert voices.rename("cori", "Zoë  Straße 李").name == "Zoë Straße 李"
    assert voices.person("ZOE\u0308 STRASSE李").name == "Zoë Straße 李"
    for bad in ("", " \u200b", "a\0b", "x" * 300, "Unknown"):
        with pytest.raises(OptionError):
            voices.rename("John", bad)
    with pytest.raises(VoicesError, match="merge them"):
        voices.rename("John", "zoë straße 李")


def test_a_running_pipeline_sees_enrolments_and_another_model_embeds_again(lite, standard, tmp_path):
    voices = earmark.Voices(tmp_path / "new/voices.db", pipeline=lite)
    assert voices.path.stat().st_mode & 0o777 == 0o600
    assert names(lite.diarize(INTERVIEW, voices=voices)) == [None, None]
    john = voices.enroll("John", INTERVIEW, start=10.4, end=16.5)
    for pipeline in (lite, standard):
        assert [each.person for each in pipeline.diarize(INTERVIEW, voices=voices.path).speakers] == [None, john.id]


def test_doubtful_clips_are_refused_by_cause(pipeline, voices, tmp_path, jingle):
    voices, before = earmark.Voices(voices.path, pipeline=pipeline), voices.people()
    short = write_media(tmp_path / "short.wav", load_mono(VOICES / "John/1.opus")[:20000])
    for name, clips, cause in (
        ("John", [VOICES / "John/1.opus", short], r"short\.wav: it holds too little speech: 1\.\d s"),
        ("John", INTERVIEW, r"two voices; the second comes in at 10\.\d s"),
        ("Ada", VOICES / "John/1.opus", "sounds like John"),
    ):
        with pytest.raises(EnrolmentError, match=f"{cause}.*--force"):
            voices.enroll(name, clips)
    with pytest.raises(VoicesError, match="too little speech"):
        voices.enroll("Ada", jingle[:48000], sample_rate=16000, force=True)
    assert voices.people() == before
    voices.remove("Cori")
    with pytest.raises(EnrolmentError, match="unlike the other samples of John"):
        voices.enroll("John", VOICES / "Cori/1.opus")
    assert len(voices.enroll("John", VOICES / "Cori/1.opus", force=True).samples) == 3


def test_only_speech_is_kept(lite, tmp_path):
    speech, quiet = load_mono(VOICES / "John/1.opus"), np.zeros(80000, np.float32)
    john = earmark.Voices(tmp_path / "v.db", pipeline=lite).enroll(
        "John", np.r_[quiet, speech, quiet], sample_rate=16000
    )
    assert 0.7 < john.samples[0].seconds / (len(speech) / 16000) < 1.05


def test_removing_erases(voices, lite):
    def traces(sample):
        pcm = (voices.audio(sample.id) * 32768).astype("<i2").tobytes()
        with closing(sqlite3.connect(voices.path)) as db:
            prints = [row[0][40:80] for row in db.execute("SELECT numbers FROM prints WHERE sample = ?", [sample.id])]
        return [*prints, *(pcm[at : at + 40] for at in range(20000, 60000, 5000))]

    def found(needles):
        return sum(needle in path.read_bytes() for needle in needles for path in voices.path.parent.iterdir())

    lite.profiles(voices)
    cori, john = voices.people()
    gone, kept = traces(cori.samples[0]) + traces(john.samples[0]) + [b"Cori", b"cori"], traces(john.samples[1])
    assert found(gone) > len(gone) * 0.8
    voices.remove("Cori")
    voices.remove("John", john.samples[0].id)
    assert (found(gone), found(kept) > len(kept) * 0.8) == (0, True)
    assert names(lite.diarize(INTERVIEW, voices=voices)) == [None, "John"]


def test_ids_outlive_a_merge_and_an_export(voices, lite, tmp_path):
    cori, john = voices.people()
    voices.rename("Cori", "../<b>/.")
    assert (
        voices.person(
            voices.merge(voices.enroll("Jon", INTERVIEW, start=10.4, end=16, force=True).id, "John").former_ids[0]
        ).id
        == john.id
    )
    for target in (tmp_path / "out/folder", tmp_path / "out/copy.db"):
        voices.export(target)
        copy = earmark.Voices(tmp_path / f"{target.stem}-imported.db", pipeline=lite)
        for _ in range(2):
            copy.import_from(target)
        for mine, theirs in zip(voices.people(), copy.people(), strict=True):
            assert (mine.id, mine.name, mine.former_ids) == (theirs.id, theirs.name, theirs.former_ids)
            for one, other in zip(mine.samples, theirs.samples, strict=True):
                assert np.array_equal(voices.audio(one.id), copy.audio(other.id))
        with pytest.raises(VoicesError, match="exists"):
            voices.export(target)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["copy.db", "folder"]
    assert copy.person(cori.id).name == "../<b>/."


def test_writers_at_once_lose_nothing(tmp_path):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, tmp_path / "v.db", name, "8"]) for name in "abcd"]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert set(sources(tmp_path / "v.db")) == {"twin", *(f"{name} {number}" for name in "abcd" for number in range(8))}
    assert len(Library(tmp_path / "v.db").people()) == 3


def test_a_killed_writer_loses_nothing_and_leaves_nothing_half_done(tmp_path):
    confirmed = []
    for round in range(5):
        with subprocess.Popen(
            [sys.executable, "-c", WRITER, tmp_path / "v.db", str(round), "999"], stdout=-1, text=True
        ) as writer:
            confirmed.append(writer.stdout.readline().strip())
            time.sleep(0.003 + 0.011 * round)
            writer.kill()
            confirmed += writer.stdout.read().splitlines()
        kept = sources(tmp_path / "v.db")
        assert set(confirmed) <= set(kept) and kept.count("twin") * 2 == len(kept)
    with closing(sqlite3.connect(tmp_path / "v.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)


@pytest.mark.parametrize(
    ("change", "cause"),
    [("user_version = 2", "format 2.*upgrade"), ("application_id = 7", "another program"), (None, "not a database")],
)
def test_other_files_are_refused_untouched(change, cause, voices):
    if change:
        with closing(sqlite3.connect(voices.path)) as db:
            db.execute(f"PRAGMA {change}")
    else:
        voices.path.write_text("a diary " * 50)
    before = voices.path.read_bytes()
    for call in (lambda: earmark.Voices(voices.path), lambda: voices.remove("John")):
        with pytest.raises(VoicesError, match=cause):
            call()
    assert voices.path.read_bytes() == before


def test_a_library_of_format_1_opens_whole(lite, tmp_path):
    voices = earmark.Voices(shutil.copy(ROOT / "tests/references/voices-format-1.db", tmp_path))
    (john,) = voices.people()
    assert (john.name, len(john.former_ids), [(s.source, s.sung) for s in john.samples]) == (
        "John",
        1,
        [("1.opus", False)],
    )
    assert lite.identify(VOICES / "John/2.opus", voices=voices).speakers[0].person == john.id


def test_a_match_under_loud_music_is_marked_everywhere(standard, voices, jingle):
    speech = load_mono(VOICES / "John/2.opus")
    result = standard.transcribe(
        speech + jingle[: len(speech)] * 1.3 * speech.std() / jingle.std(), sample_rate=16000, voices=voices
    )
    assert result.speakers[0].name == "John" and "enrol a sample" in result.speakers[0].best_effort
    for format in ("txt", "labels"):
        assert "John (best effort)" in result.render(format)
    assert all("under loud music" in result.render(format) for format in ("txt", "csv", "html", "json"))
    assert standard.identify(speech, sample_rate=16000, voices=voices).speakers[0].best_effort is None


@pytest.mark.parametrize("separate", ["auto", "always"])
def test_a_singer_can_be_enrolled_and_found(separate, campplus_checkpoint, data, voices):
    pipeline, song = earmark.Pipeline(separate=separate), data / "music/librosa_lets-go-fishin.opus"
    assert pipeline.identify(song, voices=voices, start=30).speakers[0].name is None
    earmark.Voices(voices.path, pipeline=pipeline).enroll("Karissa Hobbs", song, sung=True, start=5, end=28)
    (singer,) = pipeline.identify(song, voices=voices, start=30).speakers
    assert singer.name == "Karissa Hobbs" and singer.best_effort


def test_calibration_gives_an_uncalibrated_model_true_confidences(data, tmp_path, monkeypatch):
    monkeypatch.setattr(CamPlusPlus, "traits", replace(CamPlusPlus.traits, match_weights=None))
    pipeline, folder = earmark.Pipeline(), tmp_path / "people"
    people = sorted(each for each in (data / "enroll").iterdir() if len(list(each.iterdir())) > 1)
    for person in people[:6]:
        shutil.copytree(person, folder / person.name)
    voices = earmark.Voices(tmp_path / "voices.db", pipeline=pipeline)
    own, other = (sorted(person.iterdir()) for person in people[6:8])
    voices.enroll("Ada", own[0])

    def heard(clip):
        return pipeline.identify(clip, voices=voices).speakers[0]

    assert heard(own[1]).name is None
    with pytest.raises(VoicesError, match="needs 5 people"):
        voices.calibrate(VOICES)
    outcome = voices.calibrate(folder)
    assert outcome.named_right > 0.9 and outcome.strangers_named < 0.05
    assert heard(own[1]).confidence > 0.9 and heard(other[0]).name is None
    voices.reset_calibration()
    assert heard(own[1]).name is None


def test_a_calibration_for_another_version_of_the_model_is_kept_and_named(voices, lite, caplog):
    Library(voices.path).set_calibration("ge2e-00000000/1", [1.0] * 12)
    assert lite.profiles(voices).scoring.weights == lite.engine.voice_model().traits.match_weights
    assert "another version of ge2e" in caplog.text and Library(voices.path).calibration("ge2e-00000000/1")
    voices.reset_calibration()
    assert Library(voices.path).calibration("ge2e-00000000/1") is None


def test_the_commands_use_the_users_own_library(tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_VOICES", str(tmp_path / "own/voices.db"))
    assert run("enroll", "John", *VOICES.glob("John/*"), "--preset", "lite").stderr.startswith("John: 2 samples")
    assert run("voices", "rename", "john", "Jo").returncode == 0
    assert run("identify", VOICES / "John/1.opus", "--preset", "lite").stdout.startswith("Jo (confidence")
    assert "2.opus" in run("voices", "show", "Jo").stdout
    assert run("transcribe", VOICES / "John/1.opus", "--whisper", "tiny", "--no-speakers").returncode == 0
    missing = run("voices", "list", "--voices", tmp_path / "typo.db")
    assert missing.returncode == 1 and not (tmp_path / "typo.db").exists()
    assert Library(tmp_path / "own/voices.db").add("x", [NewSample(np.zeros(9), "\udcff")]).samples[0].source == "?"
