"""The options that steer a recogniser."""

import json
import shutil
from types import SimpleNamespace

import pytest
from helpers import INTERVIEW, call

from earmark import OptionError
from earmark.transcription.base import Decoding
from earmark.transcription.whisper import model
from earmark.transcription.whisper.sources import prepare


def test_javanese_and_bokmal_have_their_iso_codes():
    decoding = Decoding(language="jv, NB,en")
    assert decoding.languages == ["jw", "no", "en"]
    model.Whisper("tiny", 1).check(decoding)
    with pytest.raises(OptionError, match="no language 'xx'"):
        model.Whisper("tiny", 1).check(Decoding(language="xx"))


@pytest.mark.parametrize(
    ("mels", "multilingual", "last_head", "translates"),
    [(128, True, 3, False), (80, False, 3, False), (128, True, 25, True), (80, True, 3, True)],
    ids=["large-v3-turbo", "tiny.en", "large-v3", "tiny"],
)
def test_only_a_model_that_was_trained_to_translate_is_asked_to(
    mels, multilingual, last_head, translates, tmp_path, monkeypatch
):
    shutil.copy(prepare("tiny") / "tokenizer.json", tmp_path)
    (tmp_path / "config.json").write_text(json.dumps({"alignment_heads": [[2, 4], [last_head, 1]]}))
    monkeypatch.setattr(model, "prepare", lambda _: tmp_path)
    loaded = SimpleNamespace(n_mels=mels, is_multilingual=multilingual)
    monkeypatch.setattr(model.ctranslate2.models, "Whisper", lambda *_, **__: loaded)
    if translates:
        model.Whisper("it", 1).check(Decoding(translate=True))
    else:
        with pytest.raises(OptionError, match="not trained to translate"):
            model.Whisper("it", 1).check(Decoding(translate=True))


def test_a_vocabulary_as_editors_save_it(tmp_path):
    path = tmp_path / "terms.txt"
    path.write_bytes("\ufeffZoe\u0308\r\n\r\n  New\u00a0York \rZoë".encode())
    assert Decoding(vocabulary=path).vocabulary == ("Zoë", "New York")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_a_vocabulary_in_another_encoding_is_refused(encoding, tmp_path):
    (tmp_path / "terms.txt").write_text("Zoë\n", encoding)
    done = call("transcribe", INTERVIEW, "--vocabulary", tmp_path / "terms.txt")
    assert done.returncode == 2 and "is not UTF-8" in done.stderr


def test_the_names_of_those_who_speak_are_expected():
    names = ["Anna-Lena O'Neil", "guest_2"]
    assert Decoding(vocabulary=["ONNX"]).expecting(names).vocabulary == ("ONNX", "Anna-Lena", "O'Neil", "guest")
