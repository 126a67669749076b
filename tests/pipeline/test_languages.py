import shutil
import subprocess

import numpy as np
import pytest
from helpers import words_in

from earmark.audio.source import load_mono

pytestmark = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is not installed")

SPEECH = {
    "de": "Guten Abend, meine Damen und Herren. Heute sprechen wir über das Wetter in Deutschland. Vielen Dank.",
    "es": "Buenas noches, señoras y señores. Hoy vamos a hablar de la historia de la música. Muchas gracias.",
    "ja": "こんにちは。きょうは とても いい てんき です。わたしは とうきょうに いきます。ありがとう ございました。",
}


@pytest.fixture
def spoken(tmp_path, interview):
    def speak(language):
        """Behind more jingle than Whisper's first window holds."""
        path = tmp_path / "speech.wav"
        subprocess.run(["espeak-ng", "-v", language, "-s", "150", "-w", path, SPEECH[language]], check=True)
        return np.concatenate([np.tile(interview[:56000], 10), load_mono(path)])

    return speak


@pytest.mark.parametrize(("language", "word"), [("de", "damen"), ("es", "gracias")])
def test_a_jingle_does_not_decide_the_language(standard, spoken, language, word):
    result = standard.transcribe(spoken(language), sample_rate=16000)
    assert result.language == language
    assert word in words_in(result.render("txt"))
    assert result.segments[0].start > 34.5


def test_translation(standard, spoken):
    result = standard.transcribe(spoken("es"), sample_rate=16000, translate=True)
    assert result.language == "es" and {"good", "thank"} <= set(words_in(result.render("txt")))


def test_a_language_without_spaces(standard, spoken):
    result = standard.transcribe(spoken("ja"), sample_rate=16000, language="ja")
    words = [word.text for segment in result.segments for word in segment.words]
    text = "".join(segment.text for segment in result.segments)
    assert len(words) > 8 and "\ufffd" not in text and text.count(" ") < len(words) / 3
    assert "".join(words).replace(" ", "") == text.replace(" ", "")
