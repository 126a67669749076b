"""Every row of the evaluation data's awkward/expected.tsv, through every task."""

import csv
import shutil

import pytest
from helpers import DATA, lag, times, words_in

import earmark
from earmark.audio.source import load_mono
from earmark.timeline import merged

FOLDER = DATA / "awkward"
ROWS = (
    list(csv.DictReader((FOLDER / "expected.tsv").read_text().splitlines(), delimiter="\t")) if FOLDER.is_dir() else []
)
pytestmark = pytest.mark.parametrize("row", ROWS, ids=[row["file"] for row in ROWS])


@pytest.fixture
def path(row, tmp_path, monkeypatch):
    if row["file"] != "odd_name.mp3":
        return FOLDER / row["file"]
    monkeypatch.chdir(tmp_path)
    return shutil.copy(FOLDER / row["file"], "Meeting: café à 10h.mp3")


@pytest.fixture(scope="module")
def voices(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("voices")
    shutil.copytree(data / "enroll/ls61", folder / "someone else", copy_function=shutil.copyfile)
    return folder


@pytest.fixture(scope="module")
def default():
    """The default recogniser hears only the seconds that there are, where Whisper would hear thirty."""
    return earmark.Pipeline(threads=1)


def test_every_task(row, path, default, voices):
    if row["outcome"] == "error":
        for task in (default.detect_speech, default.diarize, default.identify, default.transcribe):
            with pytest.raises(earmark.AudioError, match=row["file"]):
                task(path)
        return
    results = speech, identity, words = (
        default.detect_speech(path),
        default.identify(path, voices=voices),
        default.transcribe(path, language="en"),  # its turns are those of `diarize`
    )
    for result in results:
        assert ["cut short" in warning for warning in result.warnings] == [True] * (row["outcome"] == "partial")
    expected = [float(row[key]) for key in ("start1", "end1", "start2", "end2") if row[key]]
    if expected:
        assert abs(lag(load_mono(path), load_mono(FOLDER / "reference.flac"))) < 0.1
    assert times(merged(speech.speech, gap=1)) == pytest.approx(expected, abs=0.3)
    assert times(merged(words.turns, gap=1)) == pytest.approx(expected, abs=0.3)
    assert times(merged(words.segments, gap=1)) == pytest.approx(expected, abs=0.3)
    assert len(words.speakers) == len(expected) // 2
    assert identity.speakers == (earmark.Speaker("S1"),)
    heard = words_in(" ".join(segment.text for segment in words.segments))
    assert ["yesterday" in heard, "awkward" in heard] == [len(expected) > 0, len(expected) > 2]
