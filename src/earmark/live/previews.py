"""Reads speech that is still going on. A preview gives partial words, and leaves less to read at a pause."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from earmark.live.cutter import Cutter
from earmark.live.lanes import URGENT
from earmark.live.passages import Passage, spliced
from earmark.live.reader import Reader
from earmark.live.tracker import Window
from earmark.timeline import Span, Word
from earmark.workers import Workers

FIRST = 0.55  # seconds of speech before the first preview
UNTIL_WORDS, LATER = 0.15, 0.5  # seconds between previews, before and after one has found a word
GUESS, UNFINISHED = 0.5, 0.4  # a word less likely than the first, in the last so many seconds, is not shown
HEARD_TWICE, WORTH_SPARING = 1.5, 1.0  # seconds: of a preview's end that are read again at a pause, and before those


class Preview(NamedTuple):
    passage: Passage
    words: Future[list[Word]]


class Previews:
    """Only starts work, from the caller's thread. Without `on_preview`, speech is read only as a pause begins."""

    def __init__(self, reader: Reader, workers: Workers, on_preview: Callable[[Preview], None] | None) -> None:
        self._reader, self._workers, self._on_preview = reader, workers, on_preview
        self._passage = Passage()
        self._latest: Preview | None = None  # of this speech
        self._finished: Preview | None = None  # the last of this speech that has found words

    def follow(self, cutter: Cutter) -> None:
        """Starts a preview if one is due."""
        if self._reader.hears_a_foreign_language:
            return
        latest, now, likely_end = self._latest, cutter.seconds, cutter.likely_end
        if latest and latest.words.done() and not latest.words.exception() and latest.words.result():
            self._finished = latest
        if likely_end is not None:
            # If the pause lasts, these are the final words, and they are ready by the time that is known.
            if likely_end <= now and not (latest and latest.passage.windows[-1].speech_end == likely_end):
                self._start(cutter.open_window(likely_end, likely_end))
        elif self._on_preview and latest is None:
            if now - (window := cutter.open_window(now)).start >= FIRST:
                self._start(window)
        elif self._on_preview and latest and latest.words.done():
            eager = not self._finished and len(latest.passage.windows) == 1
            # A reading cannot be interrupted, so a later preview must leave a core free for someone's final words.
            spare = self._workers.idle >= min(2, self._workers.threads)
            if (eager or spare) and now - latest.passage.span.end >= (UNTIL_WORDS if eager else LATER):
                self._start(cutter.open_window(now))

    def hear(self, window: Window) -> Preview | None:
        """Takes a finished window. For the last before a pause, it returns any preview of that speech."""
        self._passage = self._passage.continued(window)
        if window.speech_end is None:
            return None
        latest, self._latest, self._finished = self._latest, None, None
        return latest

    def _read(self, passage: Passage, before: Preview | None) -> list[Word]:
        """Parakeet finishes a sentence that is cut short with guesses and a full stop. Those are left out."""
        if passage.is_over:
            return (before and self._completed(before, passage)) or self._reader.draft(passage)
        words = self._reader.draft(passage)
        words = list(takewhile(lambda w: w.probability >= GUESS or w.end < passage.span.end - UNFINISHED, words))
        return words[:-1] + [replace(word, text=word.text.rstrip(".?!")) for word in words[-1:]]

    def _completed(self, before: Preview, passage: Passage) -> list[Word] | None:
        """Reads only the end of a passage, and takes the rest from an earlier preview if the two can be joined."""
        overlap = Span(before.passage.span.end - HEARD_TWICE, before.passage.span.end)
        if overlap.start - passage.span.start < WORTH_SPARING:
            return None
        earlier = [word for word in before.words.result() if word.end > passage.span.start]
        later = self._reader.draft(passage.since(overlap.start))
        return spliced(earlier, later, overlap, self._reader.numbers_in(earlier + later))

    def _start(self, window: Window) -> None:
        if self._latest:
            self._latest.words.cancel()
        passage = self._passage.continued(window)
        words = self._workers.submit(self._read, passage, self._finished, due=time.monotonic() + URGENT)
        self._latest = preview = Preview(passage, words)
        if on_preview := self._on_preview:
            words.add_done_callback(lambda _: words.cancelled() or on_preview(preview))
