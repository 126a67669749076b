"""Word errors in each language, and the language that each turn of a bilingual recording is given."""

from collections import Counter
from pathlib import Path

import jiwer
from harness import table
from joined import Sentence, joined, sentences, units

import earmark
from earmark.transcription.parakeet.spelling import LANGUAGES

FOLDERS = ("en", "de", "fr", "es", "pl", "ru", "hi", "ja", "zh-CN", "ar", "tr")
PAUSE = 0.6  # seconds


def sample(data: Path, folder: str, count: int) -> list[Sentence]:
    every = sentences(data)[folder]
    return every[:: len(every) // count][:count]


def error_rate(said: list[Sentence], written: str) -> float:
    truth = " ".join(sentence.text for sentence in said)
    return 100 * jiwer.wer(*(" ".join(units(text, said[0].language)) for text in (truth, written)))


def errors(data: Path, peers: bool, count: int = 13) -> None:
    pipeline, rates = earmark.Pipeline(), []
    for folder in FOLDERS:
        said = sample(data, folder, count)
        result = pipeline.transcribe(joined(said, [PAUSE] * count)[0], sample_rate=16000)
        rates.append(error_rate(said, " ".join(segment.text for segment in result.segments)))
    table("Errors in percent, with the language not given", list(FOLDERS), [rates])


def bilingual(data: Path, peers: bool, count: int = 2) -> None:
    """An English host takes turns with guests who speak another language."""
    pipeline, host, rows = earmark.Pipeline(), sentences(data)["en"][-count:], []
    for folder in FOLDERS[1:]:
        said = [each for pair in zip(host, sentences(data)[folder][-count:], strict=True) for each in pair]
        audio, turns = joined(said, [PAUSE] * len(said))
        segments, counts = pipeline.transcribe(audio, sample_rate=16000).segments, Counter()
        for sentence, turn in zip(said, turns, strict=True):
            found = max(segments, key=turn.shared_with).language
            counts["right"] += found == sentence.language
            counts["gibberish"] += found in LANGUAGES and sentence.language not in LANGUAGES
        rows.append([folder, len(said), counts["right"], counts["gibberish"]])
    table("Bilingual recordings", ["guest", "turns", "in the right language", "wrongly left to Parakeet"], rows)
