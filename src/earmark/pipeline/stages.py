"""The stages of each task, in order: from an open source and a request to a `Result`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from earmark.arrays import Floats
from earmark.audio.samples import RATE
from earmark.audio.source import Source
from earmark.engine import Engine
from earmark.identification.naming import clip_print, named_speakers
from earmark.pipeline.analysis import Analysis, channel_turns
from earmark.pipeline.request import DetectSpeech, Diarize, Identify, Request, Transcribe
from earmark.progress import report
from earmark.results.content import Provenance, rounded
from earmark.results.result import Result
from earmark.timeline import S, Segment, Span, Speaker, Turn, clipped, merged, shifted, speaker_on, total_duration
from earmark.voices.matching import Profiles, named

OnSegment = Callable[[Segment, Speaker | None], None]
"""Is called with each segment of a transcript as the result will hold it, in order, and with its speaker."""


@dataclass
class _Findings:
    """What has been found so far in the downmix, or in each separate channel."""

    duration: float = 0.0
    language: str | None = None
    speech: list[Span] = field(default_factory=list)
    music: list[Span] = field(default_factory=list)
    speakers: list[Speaker] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    segments: list[Segment] = field(default_factory=list)


class Stages:
    """Serves one request for one source. `profiles` are the people who can be named."""

    def __init__(self, engine: Engine, source: Source, profiles: Profiles | None, on_segment: OnSegment | None) -> None:
        self._engine, self._source, self._profiles, self._on_segment = engine, source, profiles, on_segment
        self._found = _Findings()

    def transcribe(self, request: Transcribe) -> Result:
        from earmark.transcription.attribution import mark_overlaps
        from earmark.transcription.languages import main_language
        from earmark.transcription.transcriber import transcribe

        engine, found = self._engine, self._found
        finder, recognisers = engine.speech_finder(request.vad), engine.recognisers()
        first = recognisers.first(request).name
        writers: dict[str, str] = {}
        for heard in self._channels():
            turns = self._speakers_in(heard, request) if request.diarize else []
            speech = heard.speech() if finder.is_default else finder.find(heard.recording.blocks())
            # Turns hold speech that Silero misses under music, and leave singing out.
            if not finder.is_default:
                spoken = speech.spans
            else:
                spoken = merged(turns) if request.diarize else heard.spoken(keep_singing=request.keep_singing)
            decoding = request.expecting(each.name for each in found.speakers if each.name)
            early = partial(self._hand_over_early, heard, turns, request.start)
            written = transcribe(
                recognisers, engine.workers, heard.recording, spoken, turns, speech.activity, decoding, early
            )
            writers |= {f"words:{language}": name for language, name in written.models.items() if name != first}
            found.speech += spoken
            found.segments += _with_music(written.segments, heard)
        found.segments = mark_overlaps(found.segments, found.turns)
        found.language = main_language((each, each.language) for each in found.segments) or request.only_language
        speaker_models = self._speaker_models() if request.diarize else {}
        models = {"speech": finder.name, **speaker_models, "words": first, **writers}
        computed = ("speakers", "turns") if request.diarize else ()
        result = self._result(request, models, "speech", "music", "segments", *computed)
        if request.channels == "separate":  # their order is known only when the last channel is done
            self._hand_over(result.segments or ())
        return result

    def diarize(self, request: Diarize) -> Result:
        for heard in self._channels():
            self._found.speech += self._speakers_in(heard, request)
        models = {"speech": "silero", **self._speaker_models()}
        return self._result(request, models, "speech", "music", "speakers", "turns")

    def identify(self, request: Identify) -> Result:
        profiles = self._profiles
        for heard in self._channels():
            voice = clip_print(self._engine, heard.recording, heard.speech()) if profiles else None
            self._found.speakers.append(named(speaker_on(heard.channel or 0), voice, profiles))
        if not (profiles and profiles.names):
            self._source.warnings.append("no voices were given or enrolled, so nobody can be named")
        return self._result(request, {"voice": self._engine.setup.model("voice")}, "music", "speakers")

    def detect_speech(self, request: DetectSpeech) -> Result:
        finder, found = self._engine.speech_finder(request.vad, **request.rules), self._found
        for channel in self._source.channels():  # straight from the decoder: nothing is read twice
            speech = finder.find(self._reported(self._source.mono(channel)))
            found.duration = speech.activity.length / RATE
            found.speech += speech.spans
            found.turns += [] if channel is None else channel_turns(speech.spans, channel)
        found.speakers = [Speaker(id) for id in dict.fromkeys(turn.speaker for turn in found.turns)]
        computed = ("speakers", "turns") if request.channels == "separate" else ()
        return self._result(request, {"speech": finder.name}, "speech", *computed)

    def _channels(self) -> Iterator[Analysis]:
        """Yields the downmix or each separate channel, and then notes its music and length."""
        for channel in self._source.channels():
            with Analysis(self._engine, self._source, channel) as heard:
                yield heard
                self._found.music += heard.music_spans()
                self._found.duration = heard.recording.duration

    def _speakers_in(self, heard: Analysis, request: Diarize) -> list[Turn]:
        turns = heard.turns(request.count, keep_singing=request.keep_singing)
        self._found.speakers += named_speakers(self._engine, heard.recording, turns, self._profiles)
        self._found.turns += turns
        return turns

    def _hand_over_early(self, heard: Analysis, turns: list[Turn], start: float, segments: list[Segment]) -> None:
        from earmark.transcription.attribution import mark_overlaps

        if self._on_segment and heard.channel is None:
            finished = mark_overlaps(list(_with_music(segments, heard)), turns)
            self._hand_over(rounded(shifted(each, start)) for each in sorted(finished, key=lambda each: each.start))

    def _hand_over(self, segments: Iterable[Segment]) -> None:
        speakers = {each.id: rounded(each) for each in self._found.speakers}
        for segment in segments:
            if self._on_segment:
                self._on_segment(segment, speakers.get(segment.speaker or ""))

    def _speaker_models(self) -> dict[str, str]:
        setup = self._engine.setup
        return {role: setup.model(role) for role in ("turns", "voice", *["stem"] * (setup.separate == "always"))}

    def _reported(self, pieces: Iterable[Floats]) -> Iterator[Floats]:
        done = 0.0
        for piece in pieces:
            done += len(piece) / RATE
            report("Finding speech", done, self._source.expected_after(done))
            yield piece

    def _result(self, request: Request, models: dict[str, str], *computed: str) -> Result:
        def placed(spans: Iterable[S]) -> tuple[S, ...]:
            return tuple(sorted((shifted(span, request.start) for span in spans), key=lambda span: span.start))

        found, sha256 = self._found, self._source.sha256()
        parts: dict[str, Any] = {
            "speech": placed(merged(found.speech, gap=-1e-9)),  # segments that only touch stay apart
            "music": placed(merged(found.music)),
            "speakers": tuple(found.speakers),
            "turns": placed(found.turns),
            "segments": placed(found.segments),
        }
        return Result(
            audio=Provenance(sha256=sha256, track=request.track, channels=request.channels, start=request.start)
            if sha256
            else None,
            source=self._source.name,
            duration=request.start + found.duration,
            language=found.language,
            options=request.provenance(self._engine.setup),
            models=models,
            warnings=tuple(self._source.warnings),
            **{name: parts[name] for name in computed},
        ).rounded()


def _with_music(segments: Iterable[Segment], heard: Analysis) -> Iterator[Segment]:
    playing = heard.music_spans()
    for segment in segments:
        over = clipped(playing, segment)
        audible = total_duration(over) > min(0.5, segment.duration / 2)
        yield replace(segment, speech_to_music=round(heard.music().level(over), 1)) if audible else segment
