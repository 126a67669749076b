"""What is found in one channel of a recording, from the decoded audio to its speech, music and turns."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Self

from earmark.arrays import Floats
from earmark.audio.recording import Recording
from earmark.audio.samples import RATE
from earmark.audio.source import Source
from earmark.diarization.base import Conversation, Diarization, SpeakerCount
from earmark.diarization.turns import PAUSE_IN_TURN
from earmark.engine import Engine
from earmark.identification.voiceprints import Voiceprinter, turned_down
from earmark.results.rows import short_clock
from earmark.separation.base import separated, voice_at
from earmark.separation.music import Music
from earmark.timeline import Span, Turn, merged, shifted, speaker_on
from earmark.vad.finder import Speech

REST_IN_SONG, SHORTEST_NOTED = 2.0, 0.5  # seconds
MOST_NOTED = 10  # places that one warning lists


class Analysis:
    """Covers the downmix, or one separate channel. That is decoded once, and each finding is made on first use."""

    def __init__(self, engine: Engine, source: Source, channel: int | None = None) -> None:
        self._engine, self._source, self.channel = engine, source, channel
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
                heard = self.conversation(may_separate=not keep_singing)
            found = engine.diarizer().turns(
                heard, engine.voice_model(), engine.workers, count=count, keep_singing=keep_singing
            )
        return self._noted(found)

    def spoken(self, *, keep_singing: bool) -> list[Span]:
        """Returns where anyone speaks, as `turns` would at less cost. Unlike `speech`, it knows singing."""
        engine, heard = self._engine, self.conversation(may_separate=not keep_singing)
        found = engine.diarizer().speech(heard, engine.voice_model, engine.workers, keep_singing=keep_singing)
        return merged(self._noted(found))

    def _noted(self, found: Diarization) -> list[Turn]:
        """Warns of what was left out, since speech under loud music can be taken for singing."""
        sung = [shifted(span, self._source.selection.start) for span in merged(found.singing, gap=REST_IN_SONG)]
        if sung := [span for span in sung if span.duration >= SHORTEST_NOTED]:
            longest = merged(sorted(sung, key=lambda span: -span.duration)[:MOST_NOTED])
            places = ", ".join(f"{short_clock(span.start)} to {short_clock(math.ceil(span.end))}" for span in longest)
            more = f", and in {len(sung) - len(longest)} shorter places" if len(sung) > len(longest) else ""
            self._source.warnings.append(
                f"left out what sounds like singing or music at {places}{more}; --keep-singing keeps it"
            )
        # To the millisecond, as they are saved, so that naming a saved result hears the same audio.
        return [Turn(round(turn.start, 3), round(turn.end, 3), turn.speaker) for turn in found.turns]

    def conversation(self, *, may_separate: bool) -> Conversation:
        """Separates only what is embedded, and only where the voice model gains from it."""

        def voice_in(span: Span) -> Floats:
            mix = self.recording.read_spans([span])
            if not (may_separate and Voiceprinter(self._engine).wants_stem(self.music().level([span]))):
                return mix
            return turned_down(mix, voice_at(self._engine.separator(), mix[None], RATE)[0])

        return Conversation(self.recording, self.recording, lambda: self.speech().scores, voice_in, self.music)

    def _conversation_in(self, stem: Recording) -> Conversation:
        return Conversation(
            self.recording,
            stem,
            lambda: self._engine.speech_finder().find(stem.blocks()).scores,
            lambda span: turned_down(self.recording.read_spans([span]), stem.read_spans([span])),
            self.music,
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
