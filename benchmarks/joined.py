"""Recordings that are joined from Common Voice sentences, with what each person says in them."""

import csv
import unicodedata
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from earmark.arrays import levelled
from earmark.audio.samples import RATE
from earmark.audio.source import load_mono
from earmark.timeline import Turn
from earmark.transcription.tokens import UNSPACED


@dataclass(frozen=True)
class Sentence:
    path: Path
    language: str
    speaker: str
    text: str


@cache
def sentences(data: Path) -> dict[str, list[Sentence]]:
    """Lists them by the language's folder."""
    found: dict[str, list[Sentence]] = {}
    with (data / "common-voice/clips.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            code = row["language"].split("-")[0]
            sentence = Sentence(data / "common-voice" / row["file"], code, row["speaker"], row["text"])
            found.setdefault(row["language"], []).append(sentence)
    return found


def joined(said: list[Sentence], pauses: list[float]) -> tuple[np.ndarray, list[Turn]]:
    """Returns the audio and each sentence's place in it. `pauses` are the seconds before each."""
    parts, turns, now = [], [], 0.0
    for sentence, pause in zip(said, pauses, strict=True):
        speech = _trimmed(sentence.path)
        parts += [np.zeros(round(pause * RATE), np.float32), speech]
        turns.append(Turn(now + pause, now := now + pause + len(speech) / RATE, sentence.speaker))
    return np.concatenate([*parts, np.zeros(RATE // 2, np.float32)]), turns


def units(text: str, language: str) -> list[str]:
    """What errors are counted in: words, or characters where there are no spaces. Arabic's vowel marks are dropped."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("ё", "е").replace("i̇", "i")
    kept = "LN" if language == "ar" else "LNM"
    letters = "".join(c if (kind := unicodedata.category(c)[0]) in kept else " " * (kind != "M") for c in text)
    return list(letters.replace(" ", "")) if language in UNSPACED else letters.split()


def _trimmed(path: Path) -> np.ndarray:
    """Cuts off the ends that Silero takes for no speech and that are 25 dB under the loud frames."""
    from mix_shows import SILERO

    samples = load_mono(path)
    power = np.square(samples[: len(samples) // 512 * 512]).reshape(-1, 512).mean(axis=1)
    voice = np.convolve(SILERO.probabilities(samples)[: len(power)] > 0.5, np.ones(9), "same") > 0
    loud = power > np.percentile(power, 95) / 316
    first, *_, last = np.flatnonzero(loud & voice if (loud & voice).sum() > 1 else loud)
    return levelled(samples[first * 512 : (last + 1) * 512], -26)
