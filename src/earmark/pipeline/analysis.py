"""What is found in one channel of a recording, from the decoded audio to its speech, music and turns."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Self

from earmark.arrays import Floats
from earmark.audio.recording import Recording
from earmark.audio.samples import RATE
from earmark.audio.source import Source
from earmark.diarization.base import Conversation
from earmark.diarization.clustering import SpeakerCount
from earmark.diarization.turns import PAUSE_IN_TURN
from earmark.engine import Engine
from earmark.identification.voiceprints import Voiceprinter, turned_down
from earmark.separation.base import separated, voice_at
from earmark.separation.music import Music
from earmark.timeline import Span, Turn, merged, speaker_on
from earmark.vad.finder import Speech


class Analysis:
    """Covers the downmix, or one separate channel. That is decoded once, and each finding is made on first use."""

    def __init__(self, engine: Engine, source: Source, channel: int | None = None) -> None:
        self._engine, self.channel = engine, channel
        self._listener = engine.speech_finder().listener()  # it hears the audio on its way to the recording
        self.recording = Recording(self._listener.overhear(source.mono(channel)), source.expected_after)
        self._speech: Speech | None = None
        self._music: Music | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.recording.__exit__()

    def speech(self) -> Speech:
        if self._speech is None:
            self.recording.load_all("Finding speech")
            self._speech = self._listener.speech()
        return self._speech

    def music(self) -> Music:
        if self._music is None:
            self.recording.load_all("Finding speech")
            self._music = self._engine.music_detector().scan(self.recording, self._engine.workers)
        return self._music

    def music_spans(self) -> list[Span]:
        return self.music().spans(self.recording.duration)

    def turns(self, count: SpeakerCount, *, keep_singing: bool) -> list[Turn]:
        if self.channel is not None:
            return channel_turns(self.speech().spans, self.channel)
        engine = self._engine
        with ExitStack() as stack:
            if engine.setup.separate == "always":
                heard = self._conversation_in(stack.enter_context(self._stem()))
            else:  # a separator for speech would remove singers
                heard = self._conversation(may_separate=not keep_singing)
            turns = engine.diarizer().turns(
                heard, engine.voice_model(), engine.workers, count=count, keep_singing=keep_singing
            )
        # To the millisecond, as they are saved, so that naming a saved result hears the same audio.
        return [Turn(round(turn.start, 3), round(turn.end, 3), turn.speaker) for turn in turns]

    def _conversation(self, *, may_separate: bool) -> Conversation:
        """Separates only what is embedded, and only where the voice model gains from it."""
        voiceprinter = Voiceprinter(self._engine)
        music = self.music() if may_separate and voiceprinter.wants_stem(0) else None

        def voice_in(span: Span) -> Floats:
            mix = self.recording.read_spans([span])
            if music is None or not voiceprinter.wants_stem(music.level([span])):
                return mix
            return turned_down(mix, voice_at(self._engine.separator(), mix[None], RATE)[0])

        return Conversation(self.recording, self.recording, lambda: self.speech().scores, voice_in)

    def _conversation_in(self, stem: Recording) -> Conversation:
        return Conversation(
            self.recording,
            stem,
            lambda: self._engine.speech_finder().find(stem.blocks()).scores,
            lambda span: turned_down(self.recording.read_spans([span]), stem.read_spans([span])),
        )

    @contextmanager
    def _stem(self) -> Iterator[Recording]:
        engine, mix = self._engine, (block[None] for block in self.recording.blocks())
        voice = (stem[0] for _, stem in separated(engine.separator(), mix, RATE, engine.workers))
        with Recording(voice, lambda _: self.recording.expected_duration) as stem:
            stem.load_all("Separating")
            yield stem


def channel_turns(speech: Sequence[Span], channel: int) -> list[Turn]:
    """All speech on a separate channel belongs to one speaker."""
    return [Turn(span.start, span.end, speaker_on(channel)) for span in merged(speech, gap=PAUSE_IN_TURN)]
