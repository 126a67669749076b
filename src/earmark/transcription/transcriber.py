"""Transcribes a recording's speech, and listens again to whatever Whisper passed over."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from earmark.audio.recording import Recording
from earmark.progress import report
from earmark.timeline import Span, Word, clipped, merged, nearest, total_duration, without
from earmark.transcription.base import Decoding, Transcriber
from earmark.transcription.chunking import Window, plan_windows
from earmark.vad.detector import VoiceActivity
from earmark.workers import Workers

BATCH = 4  # windows decoded together; the decoder's time goes into reading its weights
LANGUAGE_WINDOWS = 4
LONGEST_WORD = 1.5  # seconds; Whisper stretches a word over speech that it skips
SKIPPED = 1.5  # seconds of voice without a word that earn a second pass


def transcribe(
    model: Transcriber,
    workers: Workers,
    recording: Recording,
    speech: Sequence[Span],
    activity: VoiceActivity,
    decoding: Decoding,
) -> tuple[list[Word], str | None]:
    """The words, in order and each inside `speech`, and their language. Pauses come from `activity`."""
    windows = plan_windows(speech, activity)
    if not windows:
        return [], decoding.language
    early: dict[Window, Any] = {}

    def encode(window: Window) -> Any:
        return early.pop(window, None) or model.encode(recording.read_spans(window.spans))

    report("Transcribing", 0, len(windows))
    if decoding.language is None:  # from windows all over the recording, so that no opening decides alone
        sample = windows[:: -(-len(windows) // LANGUAGE_WINDOWS)]
        early.update(zip(sample, list(workers.map(encode, sample)), strict=True))
        decoding = replace(decoding, language=model.language_of(list(early.values())))
    voiced = [part for span in activity.active_spans() for part in clipped(speech, span)]

    def decode(batch: Sequence[Window]) -> list[Word]:
        heard = model.decode([encode(window) for window in batch], decoding)
        return [_placed(w, window, voiced, speech) for window, words in zip(batch, heard, strict=True) for w in words]

    def run(windows: Sequence[Window], stage: str) -> list[Word]:
        words, done, batches = [], 0, _batches(windows, model.at_once)
        for batch, found in zip(batches, workers.map(decode, batches), strict=True):
            words += found
            done += len(batch)
            report(stage, done, len(windows))
        return words

    words = run(windows, "Transcribing")
    if not decoding.translate:  # a translation does not keep step with the speech
        gaps = _skipped(words, voiced, recording.duration)
        again = run([w for gap in gaps for w in plan_windows(clipped(speech, gap), activity)], "Listening again")
        words += [replace(w, start=part.start, end=part.end) for w in again for part in clipped(gaps, w)[-1:]]
    return sorted(words, key=lambda word: word.start), decoding.language


def _batches(windows: Sequence[Window], threads: int) -> list[Sequence[Window]]:
    """Even batches, as many for each thread."""
    count = min(len(windows), -(-len(windows) // (BATCH * threads)) * threads)
    return [windows[len(windows) * n // count : len(windows) * (n + 1) // count] for n in range(count)]


def _placed(word: Word, window: Window, voiced: Sequence[Span], speech: Sequence[Span]) -> Word:
    """On the recording's clock and inside speech. Whisper counts the pause before a word as part of it."""
    span = window.locate(word)
    if parts := merged(clipped(voiced, span), gap=0.2):
        if len(parts) > 1 and parts[0].start <= window.spans[0].start:
            del parts[0]  # the window opens on the end of an earlier word
        span = max(parts, key=lambda part: min(part.duration, 0.3) + part.end / 1e9)
    span = span.within(nearest(speech, span))
    return replace(word, start=max(span.start, span.end - LONGEST_WORD), end=span.end)


def _skipped(words: Sequence[Word], voiced: Sequence[Span], duration: float) -> list[Span]:
    gaps = without([Span(0, duration)], merged(words))
    return [gap for gap in gaps if gap.duration > SKIPPED and total_duration(clipped(voiced, gap)) > SKIPPED]
