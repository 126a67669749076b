"""Reads speech that is still going on. A preview gives partial words, and never changes the final ones."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from earmark.live.cutter import Cutter
from earmark.live.lanes import PATIENT, URGENT
from earmark.live.passages import Passage
from earmark.live.reader import Reader
from earmark.live.tracker import Window
from earmark.timeline import Word
from earmark.workers import Workers

FIRST = 0.55  # seconds of speech before the first preview
UNTIL_WORDS, LATER = 0.15, 0.5  # seconds between previews, before and after one has found a word
GUESS, UNFINISHED = 0.5, 0.4  # a word less likely than the first, in the last so many seconds, is not shown


class Preview(NamedTuple):
    passage: Passage
    words: Future[list[Word]]


class Previews:
    """Only starts work, from the caller's thread. Without `on_preview`, speech is read only as a pause begins."""

    def __init__(self, reader: Reader, workers: Workers, on_preview: Callable[[Preview], None] | None) -> None:
        self._reader, self._workers, self._on_preview = reader, workers, on_preview
        self._passage = Passage()
        self._latest: Preview | None = None  # of this speech
        self._found_words = False

    def follow(self, cutter: Cutter) -> None:
        """Starts a preview if one is due."""
        if self._reader.hears_a_foreign_language:
            return
        latest, now, likely_end = self._latest, cutter.seconds, cutter.likely_end
        if likely_end is not None:
            # If the pause lasts, these are the final words, and they are ready by the time that is known.
            if likely_end <= now and not (latest and latest.passage.windows[-1].speech_end == likely_end):
                self._start(cutter.open_window(likely_end, likely_end), URGENT)
        elif self._on_preview and latest is None:
            if now - (window := cutter.open_window(now)).start >= FIRST:
                self._start(window, URGENT)
        elif self._on_preview and latest and latest.words.done():
            self._found_words |= not latest.words.exception() and bool(latest.words.result())
            eager = not self._found_words and len(latest.passage.windows) == 1
            if now - latest.passage.span.end >= (UNTIL_WORDS if eager else LATER):
                self._start(cutter.open_window(now), URGENT if eager else PATIENT)

    def hear(self, window: Window) -> Preview | None:
        """Takes a finished window. For the last before a pause, it returns any preview of that speech."""
        self._passage = self._passage.continued(window)
        if window.speech_end is None:
            return None
        latest, self._latest, self._found_words = self._latest, None, False
        return latest

    def _read(self, passage: Passage) -> list[Word]:
        """Parakeet finishes a sentence that is cut short with guesses and a full stop. Those are left out."""
        words = self._reader.draft(passage)
        if not passage.is_over:
            words = list(takewhile(lambda w: w.probability >= GUESS or w.end < passage.span.end - UNFINISHED, words))
            words[-1:] = [replace(word, text=word.text.rstrip(".?!")) for word in words[-1:]]
        return words

    def _start(self, window: Window, patience: float) -> None:
        if self._latest:
            self._latest.words.cancel()
        passage = self._passage.continued(window)
        words = self._workers.submit(self._read, passage, due=time.monotonic() + patience)
        self._latest = preview = Preview(passage, words)
        if on_preview := self._on_preview:
            words.add_done_callback(lambda _: words.cancelled() or on_preview(preview))
