"""Whisper on CTranslate2: windows of audio in, timed words out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import ctranslate2
import numpy as np
import tokenizers
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens

from earmark.arrays import Floats, levelled
from earmark.errors import ModelError, ModelUnavailableError, OptionError
from earmark.timeline import Word
from earmark.transcription.base import Decoding
from earmark.transcription.features import FRAMES, HOP, LogMel
from earmark.transcription.sources import prepare as prepare
from earmark.transcription.tokens import UNSPACED, timed_words, without_loop

FEWEST_FRAMES = 16  # alignment smooths over seven steps of two frames
MOST_PROMPT_TOKENS = 200  # half of Whisper's context goes to its answer
MOST_REPLICAS = 8  # each needs its own working memory; further threads are shared out among them


@dataclass(frozen=True)
class Encoded:
    states: Floats  # [1, 1500, width]
    frames: int  # that held audio


class Whisper:
    def __init__(self, name: str, threads: int, device: str = "cpu") -> None:
        folder = prepare(name)
        each = -(-threads // MOST_REPLICAS)
        self.at_once = replicas = 1 if device == "cuda" else threads // each
        try:
            self._model = ctranslate2.models.Whisper(
                str(folder), device, compute_type="int8", inter_threads=replicas, intra_threads=each
            )
            self._vocabulary = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # tokenizers raises the bare class
            raise ModelUnavailableError(f"cannot load Whisper from {folder} on {device}: {error}") from error
        self._features = LogMel(self._model.n_mels)

    def check(self, decoding: Decoding) -> None:
        language = decoding.language or "en"
        known = len(language) <= 3 and self._vocabulary.token_to_id(f"<|{language}|>") is not None
        if not known or not (self._model.is_multilingual or language == "en"):
            raise OptionError(f"this Whisper model has no language {language!r}; give a code such as en, de or ja")

    def encode(self, samples: Floats) -> Encoded:
        features = self._features(levelled(samples, -23))
        with _failing_loudly():
            states = np.array(self._model.encode(_storage(features), to_cpu=True), np.float32)
        if not np.isfinite(states).all():
            raise ModelError("Whisper gave a value that is not a finite number")
        return Encoded(states, min(max(len(samples) // HOP, FEWEST_FRAMES), FRAMES))

    def language_of(self, windows: Sequence[Encoded]) -> str:
        """By a vote in which each window counts for its length."""
        if not self._model.is_multilingual:
            return "en"
        votes: dict[str, float] = {}
        for window in windows:
            with _failing_loudly():
                (ranking,) = self._model.detect_language(_storage(window.states))
            for token, probability in ranking:
                votes[token] = votes.get(token, 0) + probability * window.frames
        return max(votes, key=votes.__getitem__)[2:-2]

    def decode(self, windows: Sequence[Encoded], decoding: Decoding) -> list[list[Word]]:
        """Each window's words on its own clock, with the space before each kept in its text."""
        task = "translate" if decoding.translate else "transcribe"
        tokenizer = Tokenizer(self._vocabulary, self._model.is_multilingual, task, decoding.language)
        prompt = [*tokenizer.sot_sequence, tokenizer.no_timestamps]
        if decoding.prompt:
            prompt = [tokenizer.sot_prev, *tokenizer.encode(f" {decoding.prompt}")[-MOST_PROMPT_TOKENS:], *prompt]
        with _failing_loudly():
            answers = self._model.generate(
                _storage(np.concatenate([window.states for window in windows])),
                [prompt] * len(windows),
                beam_size=decoding.beam_size,
                suppress_tokens=get_suppressed_tokens(tokenizer, [-1]),
            )
        texts = [without_loop([t for t in answer.sequences_ids[0] if t < tokenizer.eot]) for answer in answers]
        spaced = decoding.translate or decoding.language not in UNSPACED
        return [self._align(window, text, tokenizer, spaced) for window, text in zip(windows, texts, strict=True)]

    def _align(self, window: Encoded, text: list[int], tokenizer: Tokenizer, spaced: bool) -> list[Word]:
        if not text:
            return []
        with _failing_loudly():
            (result,) = self._model.align(_storage(window.states), tokenizer.sot_sequence, [text], window.frames)
        token, step = np.array(result.alignments).T  # the path through tokens and 20 ms steps
        starts = step[np.minimum(np.searchsorted(token, np.arange(len(text) + 1)), len(step) - 1)] * 0.02
        parts, tokens = tokenizer.split_tokens_on_unicode(text)
        return timed_words(parts, [len(each) for each in tokens], starts.tolist(), result.text_token_probs, spaced)


def _storage(array: Floats) -> Any:
    return ctranslate2.StorageView.from_array(array)


@contextmanager
def _failing_loudly() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, ValueError) as error:
        raise ModelError(f"Whisper failed: {error}") from error
