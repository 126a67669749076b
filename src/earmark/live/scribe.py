"""Gives utterances their words. It moves a cut to a gap between words, and never makes one inside a number."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from earmark.live.events import LiveEvent
from earmark.live.passages import EDGE, OVERLAP, Passage, following, span_of, spliced
from earmark.live.previews import Preview
from earmark.live.reader import Reader
from earmark.live.tracker import LONGEST_UTTERANCE, Window
from earmark.timeline import Span, Word, ends_sentence, merged, without
from earmark.transcription.reading import SKIPPED

NUMBER_PAUSE = 0.8  # seconds between `speech_end` and `speech_start` over which a number may go on
LONGEST_HELD = 30.0  # seconds
# What a gap between words is worth as a place to cut, in seconds of distance from where the voices say to cut
SENTENCE_END, COMMA, A_SECOND_OF_QUIET, INSIDE_NUMBER = 1.0, 0.3, 2.0, -100.0


@dataclass(frozen=True)
class _Utterance:
    event: LiveEvent  # without its words
    words: list[Word]
    windows: list[Window]


class Scribe:
    """Call it from one thread at a time, in order: `hear` a window, and then tell it what the tracker made of that."""

    def __init__(self, reader: Reader, on_event: Callable[[LiveEvent], None]) -> None:
        self._reader, self._on_event = reader, on_event
        self._windows: list[Window] = []  # of the open utterance, and a little before it
        self._passage = Passage()
        self._early: Preview | None = None  # the preview that was made as the last pause began
        self._words: list[Word] = []  # from the full passages of this speech
        self._read_until = 0.0  # where the last of those ends
        self._doubted = False  # two of them could not be joined safely
        self._start: float | None = None  # of the open utterance
        self._said: Word | None = None  # the last word of this speech that is final
        self._who = LiveEvent(kind="speaker", time=0, heard=0)
        self._held: _Utterance | None = None  # it ends in a number, which may go on
        self._shown_until, self._shown = 0.0, ""

    def hear(self, window: Window, early: Preview | None) -> None:
        if self._held and self._start is None and window.start - (self._held.event.end or 0) > NUMBER_PAUSE:
            self.release(window.heard)
        self._start = window.start if self._start is None else self._start
        self._windows.append(window)
        self._passage, self._early = self._passage.continued(window), early
        if not self._reader.drafts:
            return
        if self._passage.is_full:
            self._words, safe = self._joined(self._passage, self._reader.draft(self._passage))
            self._read_until, self._doubted = self._passage.span.end, self._doubted or not safe
        elif self._held and window.speech_end is None and len(self._windows) == 1:
            words = self._read_after(self._held, self._windows)
            if not self._reader.numbers_in(self._held.words + words).runs_across(self._held.words, words):
                self.release(window.heard)

    def note_speaker(self, event: LiveEvent) -> None:
        self._who = event

    def show(self, preview: Preview) -> None:
        """Reports a preview's words, unless events have overtaken it or it has overtaken them."""
        words, span, windows = preview.words.result(), preview.passage.span, preview.passage.windows
        at_pause = self._windows and self._windows[-1].speech_end is not None
        if at_pause or span.end <= self._shown_until or span.start != self._passage.continued(windows[-1]).span.start:
            return
        words = following(self._joined(preview.passage, words)[0], self._said)
        start = span.start if self._start is None else self._start
        if (held := self._held) and self._continues(held, replace(self._who, time=start), words):
            start, words = held.event.time, held.words + words
        elif held:
            return  # its words come first
        event = _with_words(
            replace(self._who, kind="partial", time=start, end=span.end, heard=windows[-1].heard), words
        )
        if event.text and event.text != self._shown:
            self._on_event(event)
        self._shown_until, self._shown = span.end, event.text or self._shown

    def finish(self, event: LiveEvent) -> None:
        """Ends the open utterance, at a pause or near where the tracker says that it ends."""
        end = event.end or 0.0
        event = replace(event, time=event.time if self._start is None else self._start)
        heard_until, windows = span_of(self._windows[-1]).end, self._windows
        at_pause = windows[-1].speech_end is not None and end >= windows[-1].speech_end
        changes = [event.time] if at_pause or end - event.time >= LONGEST_UTTERANCE else [event.time, end]
        words = self._open_words(Span(event.time, heard_until), event.speaker, changes)
        if at_pause:
            self._windows, self._words, self._start, self._said = [], [], None, None
            self._who, self._shown_until = LiveEvent(kind="speaker", time=0, heard=0), heard_until
        else:
            count, cut = self._best_cut(words, Span(event.time, heard_until), end)
            event, words = replace(event, end=cut), words[:count]
            self._start, self._said = cut, words[-1] if words else self._said
            self._words = [word for word in self._words if word.end > self._passage.span.start or word.end > cut - 1]
            self._windows = [window for window in windows if span_of(window).end > cut - 1]
        self._doubted, self._shown = self._doubted and not at_pause, ""
        self._deliver(_Utterance(event, words, windows), at_pause)

    def release(self, heard: float) -> None:
        """Reports any utterance that was held back, since its number has not gone on."""
        if held := self._held:
            self._held = None
            self._on_event(_with_words(replace(held.event, heard=heard), held.words))

    def _deliver(self, utterance: _Utterance, at_pause: bool) -> None:
        event, held = utterance.event, self._held
        if held and (
            self._continues(held, event, utterance.words)
            or (self._reader.drafts and self._continues(held, event, self._read_after(held, utterance.windows)))
        ):
            self._held, windows = None, held.windows + utterance.windows
            surer = max(held.event, event, key=lambda each: (bool(each.name), (each.end or 0) - each.time))
            event = replace(surer, time=held.event.time, end=event.end, heard=event.heard)
            words = held.words + utterance.words
            if at_pause:  # heard apart, "twenty" and "five" are two numbers
                again = self._reader.read_with_care(Passage(tuple(windows)), event.speaker)
                words = [word for word in again if word.start + word.end > 2 * event.time] or words
            utterance = _Utterance(event, words, windows)
        self.release(event.heard)
        self._held = utterance
        may_go_on = at_pause and self._reader.numbers_in(utterance.words).may_go_on(utterance.words)
        if not may_go_on or (event.end or 0) - event.time > LONGEST_HELD:
            self.release(event.heard)

    def _read_after(self, held: _Utterance, windows: Sequence[Window]) -> list[Word]:
        """Reads the first words of `windows` behind the end of `held`. Heard alone, "five nine" may be "fine line"."""
        words = self._reader.draft(Passage((*held.windows[-OVERLAP:], *windows[:OVERLAP])))
        return [word for word in words if word.end > windows[0].start + EDGE]

    def _continues(self, held: _Utterance, event: LiveEvent, words: Sequence[Word]) -> bool:
        """A few digits say too little about a voice for its label to count, but two names do."""
        return (
            event.time - (held.event.end or 0) <= NUMBER_PAUSE
            and len({held.event.name, event.name} - {None}) < 2
            and self._reader.numbers_in([*held.words, *words]).runs_across(held.words, words)
        )

    def _open_words(self, span: Span, speaker: str | None, changes: list[float]) -> list[Word]:
        """Returns all words that are not final yet."""
        if not any(len(window.samples) for window in self._windows):
            return []
        if self._reader.drafts and not self._doubted:
            words, safe = (self._words, True) if self._passage.is_full else self._joined(self._passage, self._tail())
            words = following(words, self._said)
            skipped = any(gap.duration > SKIPPED for gap in without([span], merged(words)))
            if safe and not skipped and self._reader.accepts(words, span, speaker):
                return words
        return following(self._reader.read_with_care(Passage(tuple(self._windows)), speaker, changes), self._said)

    def _tail(self) -> list[Word]:
        early = self._early
        if early and not early.words.cancel() and early.passage.span == self._passage.span and early.passage.is_over:
            return early.words.result()
        return self._reader.draft(self._passage)

    def _joined(self, passage: Passage, words: list[Word]) -> tuple[list[Word], bool]:
        """Puts a passage's words after those before it, and tells whether that could be done at a plain word."""
        overlap, earlier = Span(passage.span.start, self._read_until), self._words
        if overlap.duration <= 0:
            return earlier + words, True
        if joined := spliced(earlier, words, overlap, self._reader.numbers_in(words)):
            return joined, True
        middle = (overlap.start + overlap.end) / 2
        wordless = not any(overlap.start + EDGE < word.end < overlap.end - EDGE for word in earlier + words)
        return [w for w in earlier if w.start < middle] + [w for w in words if w.start >= middle], wordless

    def _best_cut(self, words: list[Word], span: Span, wanted: float) -> tuple[int, float]:
        """Returns how many words go before the cut, and its time. A last word that may be incomplete stays behind."""
        numbers, choices = self._reader.numbers_in(words), []
        for count in range(len(words) + 1):
            before, after = words[:count], words[count:]
            gap = Span(before[-1].end if before else span.start, after[0].start if after else span.end)
            cut = Span(wanted, wanted).within(gap).start
            worth = A_SECOND_OF_QUIET * min(gap.duration, 0.5) - abs(cut - wanted)
            if before:
                worth += SENTENCE_END * ends_sentence(before[-1].text) + COMMA * before[-1].text.endswith(",")
            if numbers.runs_across(before, after) or (not after and gap.duration < EDGE):
                worth += INSIDE_NUMBER
            elif not before and abs(cut - wanted) > EDGE:  # all of it is one number, and it must end somewhere
                worth += 2 * INSIDE_NUMBER
            choices.append((worth, count, max(cut, span.start)))
        return max(choices)[1:]


def _with_words(event: LiveEvent, words: Sequence[Word]) -> LiveEvent:
    bare = tuple(replace(word, text=word.text.strip()) for word in words)
    return replace(event, text="".join(word.text for word in words).strip(), words=bare)
