"""One recording's way from decoded audio to turns and music."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial

from earmark.arrays import Floats
from earmark.audio.recording import Recording
from earmark.audio.samples import RATE
from earmark.audio.source import Source
from earmark.diarization.clustering import SpeakerCount
from earmark.diarization.diarizer import diarize
from earmark.diarization.turns import PAUSE_IN_TURN
from earmark.progress import Progress
from earmark.separation.base import separated, voice_at
from earmark.separation.music import Music
from earmark.timeline import Span, Turn, merged
from earmark.workflows.engine import Engine
from earmark.workflows.hearing import Ears, turned_down
from earmark.workflows.speech import Speech, SpeechFinder


class Pass:
    """The downmix, or one separate channel. It is decoded once, and each finding is made when first asked for."""

    def __init__(self, engine: Engine, source: Source, channel: int | None, progress: Progress) -> None:
        self._engine, self._progress, self.channel = engine, progress, channel
        self._finder = SpeechFinder("silero", engine.silero(), {})
        self._listener = self._finder.listener()  # it hears the audio on its way to the recording
        self.recording = Recording(self._listener.overhear(source.mono(channel)), source.expected_after)

    @cached_property
    def speech(self) -> Speech:
        self.recording.load_all("Finding speech", self._progress)
        return self._listener.speech()

    @cached_property
    def music(self) -> Music:
        self.recording.load_all("Finding speech", self._progress)
        return self._engine.music_detector().scan(self.recording, self._engine.workers)

    def turns(self, count: SpeakerCount, *, keep_singing: bool) -> list[Turn]:
        if self.channel is not None:
            return channel_turns(self.speech.spans, self.channel)
        engine, progress = self._engine, self._progress
        ears = Ears(engine, progress)
        with ExitStack() as stack:
            stem = stack.enter_context(self._stem()) if engine.separate == "always" else None
            activity = engine.segmentation(progress).activity(stem or self.recording, engine.workers, progress)
            speech = self._finder.find(stem.blocks()) if stem else self.speech
            on_demand = ears.wants_stem(0) and not keep_singing  # a separator for speech would remove singers
            voice_in = partial(self._from_stem, stem) if stem else self._voice_in(ears) if on_demand else None
            turns = diarize(
                self.recording, activity, speech.scores, ears.model, engine.workers,
                count=count, keep_singing=keep_singing, progress=progress, voice_in=voice_in,
            )  # fmt: skip
        # To the millisecond, as they are saved, so that naming a saved result hears the same audio.
        return [Turn(round(turn.start, 3), round(turn.end, 3), turn.speaker) for turn in turns]

    def _from_stem(self, stem: Recording, span: Span) -> Floats:
        return turned_down(self.recording.read_spans([span]), stem.read_spans([span]))

    def _voice_in(self, ears: Ears) -> Callable[[Span], Floats]:
        """Separates only what is embedded, and only where there is music."""
        music = self.music

        def voice_in(span: Span) -> Floats:
            mix = self.recording.read_spans([span])
            if not ears.wants_stem(music.level([span])):
                return mix
            return turned_down(mix, voice_at(self._engine.separator(self._progress), mix[None], RATE)[0])

        return voice_in

    @contextmanager
    def _stem(self) -> Iterator[Recording]:
        engine, mix = self._engine, (block[None] for block in self.recording.blocks())
        voice = (stem[0] for _, stem in separated(engine.separator(self._progress), mix, RATE, engine.workers))
        with Recording(voice, lambda _: self.recording.expected_duration) as stem:
            stem.load_all("Separating", self._progress)
            yield stem


def passes(engine: Engine, source: Source, progress: Progress) -> Iterator[Pass]:
    for channel in source.channels():
        each = Pass(engine, source, channel, progress)
        with each.recording:
            yield each


def speaker_on(channel: int) -> str:
    return f"S{channel + 1}"


def channel_of(speaker: str) -> int:
    return int(speaker[1:]) - 1


def channel_turns(speech: Sequence[Span], channel: int) -> list[Turn]:
    return [Turn(span.start, span.end, speaker_on(channel)) for span in merged(speech, gap=PAUSE_IN_TURN)]
