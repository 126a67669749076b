"""Whisper on CTranslate2: clips of audio in, and timed words or the odds of each language out."""

import json
import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from statistics import fmean
from typing import Any

import ctranslate2
import numpy as np

from earmark.arrays import Floats, levelled
from earmark.audio.samples import RATE
from earmark.errors import ModelError, ModelUnavailableError, OptionError
from earmark.timeline import Word, shifted
from earmark.transcription.base import Decoding, Odds
from earmark.transcription.tokens import UNSPACED, timed_words
from earmark.transcription.whisper.features import FRAMES, HOP, LogMel
from earmark.transcription.whisper.sources import prepare as prepare
from earmark.transcription.whisper.text import CONTEXT, Text, without_loop

FEWEST_FRAMES = 16  # alignment smooths over seven steps of two frames
SILENT_FRAMES = 50  # after a clip whose language is told
SHORTEST_HALVED = 6 * RATE  # nobody says a full answer in less, so it would be a loop
MOST_REPLICAS = 8  # each needs its own working memory; further threads are shared out among them


class Whisper:
    window = 30.0
    batch = 120.0  # the decoder's time goes into reading its weights
    fills_windows = True

    def __init__(self, name: str, threads: int, device: str = "cpu") -> None:
        folder = prepare(name)
        each = -(-threads // MOST_REPLICAS)
        self.name, self.at_once = name, 1 if device == "cuda" else threads // each
        try:
            self._model = ctranslate2.models.Whisper(
                str(folder), device, compute_type="int8", inter_threads=self.at_once, intra_threads=each
            )
            self._text = Text(folder / "tokenizer.json", self._model.is_multilingual)
            deepest = max(json.loads((folder / "config.json").read_bytes())["alignment_heads"])[0]
        except Exception as error:  # tokenizers raises the bare class
            raise ModelUnavailableError(f"cannot load Whisper from {folder} on {device}: {error}") from error
        self.languages: Collection[str] = self._text.languages
        self._features = LogMel(self._model.n_mels)
        # Turbo and its distilled kin have large-v3's 128 mels and at most four layers of decoder. They were not
        # trained to translate, and ignore the request.
        self._translates = self._model.is_multilingual and not (self._model.n_mels == 128 and deepest < 4)

    def check(self, decoding: Decoding) -> None:
        for code in decoding.languages:
            if code not in self.languages:
                raise OptionError(f"Whisper {self.name} has no language {code!r}; give a code such as en, de or ja")
        if decoding.translate and not self._translates:
            raise OptionError(f"Whisper {self.name} was not trained to translate; use small, medium or large-v3")

    def odds(self, clips: Sequence[Floats]) -> list[Odds]:
        """The clips are not padded to 30 s, which makes this several times cheaper than transcribing them."""
        if not self._model.is_multilingual:
            return [{"en": 0.0} for _ in clips]
        frames = min(max(map(len, clips)) // HOP + SILENT_FRAMES, FRAMES)
        features = np.concatenate([self._features(levelled(clip, -23), frames) for clip in clips])
        with _failing_loudly():
            rankings = self._model.detect_language(_storage(features))
        if not all(math.isfinite(probability) for ranking in rankings for _, probability in ranking):
            raise ModelError("Whisper gave a value that is not a finite number")
        return [{token[2:-2]: math.log(max(chance, 1e-9)) for token, chance in ranking} for ranking in rankings]

    def transcribe(self, clips: Sequence[Floats], decoding: Decoding) -> list[list[Word]]:
        """Unless `decoding` names one language, all clips are written in the likeliest one for them together."""
        language, *others = allowed = decoding.languages or self.languages
        if others:
            odds = self.odds(clips)
            language = max(allowed, key=lambda code: sum(each[code] for each in odds))
        return self._transcribe(clips, decoding, language)

    def _transcribe(self, clips: Sequence[Floats], decoding: Decoding, language: str) -> list[list[Word]]:
        states, prompt = [self._encode(clip) for clip in clips], self._text.prompt(decoding, language)
        room = CONTEXT - len(prompt)
        with _failing_loudly():
            answers = self._model.generate(
                _storage(np.concatenate(states)),
                [prompt] * len(clips),
                beam_size=decoding.beam_size,
                max_length=max(
                    2 * room, CONTEXT
                ),  # CTranslate2 allows an answer half of this, if the prompt leaves that
            )
        heard = []
        for clip, encoded, answer in zip(clips, states, answers, strict=True):
            tokens, full = (
                [t for t in answer.sequences_ids[0] if t < self._text.end],
                len(answer.sequences_ids[0]) >= room,
            )
            text = without_loop(tokens, full=full)
            if full and text == tokens and len(clip) >= SHORTEST_HALVED:  # some scripts take 30 tokens a second
                cut = _quietest_near_middle(clip)
                first, second = self._transcribe([clip[:cut], clip[cut:]], decoding, language)
                heard.append(first + [shifted(word, cut / RATE) for word in second])
            else:
                parts = self._align(encoded, len(clip), text, self._text.start(language, decoding.translate))
                heard.append(timed_words(parts, spaced=decoding.translate or language not in UNSPACED))
        return heard

    def _encode(self, samples: Floats) -> Floats:
        with _failing_loudly():
            features = _storage(self._features(levelled(samples, -23)))
            states = np.array(self._model.encode(features, to_cpu=True), np.float32)
        if not np.isfinite(states).all():
            raise ModelError("Whisper gave a value that is not a finite number")
        return states

    def _align(self, states: Floats, samples: int, text: list[int], start: list[int]) -> list[Word]:
        text = text[: CONTEXT - len(start) - 2]  # alignment adds two tokens of its own
        if not text:
            return []
        with _failing_loudly():
            (result,) = self._model.align(
                _storage(states), start, [text], min(max(samples // HOP, FEWEST_FRAMES), FRAMES)
            )
        token, step = np.array(result.alignments).T  # the path through tokens and 20 ms steps
        starts = (step[np.minimum(np.searchsorted(token, np.arange(len(text) + 1)), len(step) - 1)] * 0.02).tolist()
        chances = result.text_token_probs
        return [
            Word(starts[run.start], starts[run.stop], part, fmean(chances[run.start : run.stop]))
            for part, run in self._text.parts(text)
        ]


def _quietest_near_middle(clip: Floats) -> int:
    """Returns a sample in the quietest quarter of a second of the clip's middle half."""
    size, first = RATE // 4, len(clip) // 4
    blocks = clip[first : first + len(clip) // 2 // size * size].reshape(-1, size)
    return first + int(blocks.var(axis=1).argmin()) * size + size // 2


def _storage(array: Floats) -> Any:
    return ctranslate2.StorageView.from_array(array)


@contextmanager
def _failing_loudly() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, ValueError) as error:
        raise ModelError(f"Whisper failed: {error}") from error
