"""Cuts turns into phrases at their pauses, and packs phrases into the windows that a recogniser hears."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from earmark.audio.samples import RATE
from earmark.timeline import Span, Turn, merged, total_duration
from earmark.vad.detector import VoiceActivity

SHORTEST_PHRASE = 2.5  # seconds, where a turn is cut; less tells too little about its language
USUAL_PHRASE, LONGEST_PHRASE = 8.0, 16.0  # the first is passed only if there is no pause before it
PAUSE = 0.15  # seconds of silence at which a phrase may end
MARGIN = 0.25  # seconds heard either side of a phrase, so that a turn that is a little off cuts no word
KEPT_PAUSE = 0.5  # seconds, besides the margins
BREAK = 1.5  # seconds of pause that end one speaker's window
FIRST_SECTION, LONGEST_SECTION = 120.0, 480.0  # seconds of speech


@dataclass(frozen=True)
class Window:
    """Phrases that a recogniser hears as one clip."""

    phrases: tuple[Turn, ...]
    margin: float = MARGIN

    @property
    def spans(self) -> list[Span]:
        """The stretches of the recording that are joined to make the clip. Long pauses are left out."""
        return merged((Span(max(p.start - self.margin, 0), p.end + self.margin) for p in self.phrases), gap=KEPT_PAUSE)

    @property
    def duration(self) -> float:
        return total_duration(self.spans)

    def locate(self, heard: Span) -> Span:
        """From the window's clock to the recording's. What straddles a join goes to its greater side."""
        options, offset = [], 0.0
        for span in self.spans:
            moved = Span(heard.start - offset + span.start, heard.end - offset + span.start)
            options.append((moved.shared_with(span), moved, span))
            offset += span.duration
        _, moved, span = max(options, key=lambda option: option[0])
        return moved.within(span)


def phrases_of(turns: Sequence[Turn], pauses: VoiceActivity) -> list[Turn]:
    """Phrases that cover the time of `turns`, in order.

    A turn that lies wholly within another gets none, since a recogniser would hear the same words in it again.
    """
    phrases: list[Turn] = []
    reached = float("-inf")
    for turn in sorted(turns, key=lambda turn: (turn.start, -turn.end)):
        if turn.end > max(reached, turn.start):
            phrases += _cut(turn, pauses)
            reached = turn.end
    return sorted(phrases, key=lambda phrase: phrase.start)


def sections_of(phrases: Sequence[Turn]) -> list[list[Turn]]:
    """Splits phrases into runs that are finished one after another. The first are short, so that words come early."""
    sections: list[list[Turn]] = []
    size, room, left = FIRST_SECTION / 2, 0.0, total_duration(phrases)
    for phrase in phrases:
        if not sections or (room <= 0 and left >= FIRST_SECTION):
            room = size = min(2 * size, LONGEST_SECTION)
            sections.append([])
        sections[-1].append(phrase)
        room, left = room - phrase.duration, left - phrase.duration
    return sections


def plan_windows(phrases: Sequence[Turn], longest: float, *, mix_speakers: bool) -> list[Window]:
    """Windows of up to `longest` seconds that hold each phrase once."""
    windows: list[Window] = []
    filling: dict[str, int] = {}  # the place in `windows` that each speaker's next phrase may join
    for phrase in phrases:
        speaker = "" if mix_speakers else phrase.speaker
        if (place := filling.get(speaker)) is not None:
            before = windows[place].phrases
            grown = Window((*before, phrase))
            pause = phrase.start - before[-1].end
            unbroken = mix_speakers or pause <= 0 or (pause < BREAK and place == len(windows) - 1)
            if unbroken and grown.duration <= longest:
                windows[place] = grown
                continue
        filling[speaker] = len(windows)
        windows.append(Window((phrase,)))
    return windows


def _cut(turn: Turn, pauses: VoiceActivity) -> Iterator[Turn]:
    start, last_cut = turn.start, turn.end - SHORTEST_PHRASE
    while start + SHORTEST_PHRASE < last_cut:
        usual, longest = (
            Span(start + SHORTEST_PHRASE, min(start + most, last_cut)) for most in (USUAL_PHRASE, LONGEST_PHRASE)
        )
        cut = _pause_in(usual, pauses, PAUSE) or _pause_in(longest, pauses, PAUSE)
        if cut is None and turn.end - start <= LONGEST_PHRASE:
            break
        cut = cut or _pause_in(longest, pauses, 0) or longest.end
        yield Turn(start, cut, turn.speaker)
        start = cut
    yield Turn(start, turn.end, turn.speaker)


def _pause_in(span: Span, pauses: VoiceActivity, least: float) -> float | None:
    """The middle of the longest silence, if that lasts `least` seconds."""
    seconds = pauses.frame_length / RATE
    silence = pauses.longest_silence(int(span.start / seconds) + 1, int(span.end / seconds))
    return sum(silence) / 2 * seconds if silence and (silence[1] - silence[0]) * seconds >= least else None
