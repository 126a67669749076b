import shutil

import numpy as np
import pytest
from helpers import VOICES, call, write_media

from earmark import VoicesError
from earmark.voices.folder import read_folder


def test_a_folder_as_people_keep_it(tmp_path):
    for name in ("Zoe\u0308  B/a.OPUS", "zoë b/old/no extension", "zoë b/._a.opus", ".trash/a.opus"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(VOICES / "Cori/1.opus", tmp_path / name)
    (tmp_path / "notes.txt").write_text("who is who")
    assert {name: len(clips) for name, clips in read_folder(tmp_path).items()} == {"Zoë B": 2}


def test_a_folder_that_cannot_be_right_is_refused(tmp_path, lite):
    with pytest.raises(VoicesError, match="no voice library or folder"):
        lite.profiles(tmp_path / "missing")
    with pytest.raises(VoicesError, match="no voices"):
        lite.profiles(tmp_path)
    (tmp_path / "Cori").mkdir()
    write_media(tmp_path / "Cori/silent.wav", np.zeros(48000))
    with pytest.raises(VoicesError, match=r"silent\.wav.*too little speech"):
        lite.profiles(tmp_path)
    shutil.copy(VOICES / "Cori/1.opus", tmp_path)
    with pytest.raises(VoicesError, match="belongs to nobody"):
        lite.profiles(tmp_path)


def test_a_stranger_is_unknown_until_the_folder_has_them(pipeline, interview, tmp_path):
    def name():
        return pipeline.identify(interview, sample_rate=16000, start=10.5, end=16.5, voices=tmp_path).speakers[0].name

    shutil.copytree(VOICES / "Cori", tmp_path / "Cori")
    assert name() is None
    shutil.copytree(VOICES / "John", tmp_path / "John")
    assert name() == "John"


def test_a_voice_filed_under_two_names_gets_neither(lite, tmp_path):
    for name in ("one", "other"):
        shutil.copytree(VOICES / "John", tmp_path / name)
    assert lite.identify(VOICES / "John/1.opus", voices=tmp_path).speakers[0].name is None


def test_lite_says_when_it_leaves_someone_unnamed(tmp_path):
    shutil.copytree(VOICES / "Cori", tmp_path / "Cori")
    known, stranger = (
        call("identify", VOICES / name / "1.opus", "--voices", tmp_path, "--preset", "lite")
        for name in ("Cori", "John")
    )
    assert known.stderr == "" and stranger.stderr.startswith("warning: S1 got no name: the lite voice model")
    assert stranger.stderr.count("\n") == 1
