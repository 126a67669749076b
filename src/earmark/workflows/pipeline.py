"""The tasks, from audio to a Result."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, overload

from earmark.arrays import Floats
from earmark.audio.samples import RATE
from earmark.audio.source import Audio, Reading, Source, name_of, opened, split_reading
from earmark.diarization.clustering import SpeakerCount
from earmark.errors import OptionError
from earmark.files import PathLike
from earmark.progress import Progress, no_progress
from earmark.results.result import Provenance, Result
from earmark.timeline import S, Segment, Span, Speaker, Turn, clipped, merged, shifted, total_duration
from earmark.vad.detector import Detector
from earmark.voices.matching import Profiles, Scoring, named
from earmark.workflows.diarizing import Pass, channel_turns, passes, speaker_on
from earmark.workflows.engine import Engine
from earmark.workflows.hearing import SPEAKER_EXCERPTS, Ears
from earmark.workflows.naming import KnownVoices, Namer, corrected, saved_speech
from earmark.workflows.speech import SpeechFinder

if TYPE_CHECKING:
    from earmark.workflows.live.stream import LiveStream
    from earmark.workflows.stems import Stems


@dataclass
class _Findings:
    """What the passes over a source have found. There is one pass, or one for each separate channel."""

    duration: float = 0.0
    language: str | None = None
    speech: list[Span] = field(default_factory=list)
    music: list[Span] = field(default_factory=list)
    speakers: list[Speaker] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    segments: list[Segment] = field(default_factory=list)


class Pipeline:
    """Keeps models loaded between calls. Any number of threads may call it at once."""

    def __init__(
        self,
        *,
        preset: str = "standard",
        voice_model: str | None = None,
        whisper: str | Path | None = None,
        voices: KnownVoices | None = None,
        separate: str = "auto",
        separator: str = "builtin",
        threads: int | None = None,
        device: str = "cpu",
    ) -> None:
        """`voices` serves the calls that give none of their own. Without it, the user's own library does."""
        whisper = str(whisper) if whisper else None
        self.engine = Engine(preset, voice_model, whisper, separate, separator, threads, device)
        self.namer = Namer(self.engine)
        self._voices = voices

    def transcribe(
        self,
        audio: Audio,
        *,
        voices: KnownVoices | None = None,
        language: str | None = None,
        prompt: str | None = None,
        translate: bool = False,
        beam_size: int = 3,
        diarize: bool = True,
        speakers: int | None = None,
        min_speakers: int | None = None,
        max_speakers: int | None = None,
        keep_singing: bool = False,
        vad: str | Detector = "silero",
        progress: Progress = no_progress,
        **reading: Unpack[Reading],
    ) -> Result:
        """Who said what, and when. With `diarize=False`, only the words."""
        from earmark.transcription.attribution import attribute, mark_overlaps
        from earmark.transcription.transcriber import transcribe
        from earmark.transcription.whisper import Decoding

        decoding = Decoding(language, prompt, translate, beam_size)
        count = _count(speakers, min_speakers, max_speakers, reading)
        if not diarize and (voices is not None or count != SpeakerCount()):
            raise OptionError("voices and a number of speakers are of no use without speakers")
        finder, found = SpeechFinder(vad, self.engine.silero(), {}), _Findings()
        models = {"speech": finder.name, **(self._speaker_models() if diarize else {})}
        with opened(audio, reading) as source:
            whisper = self.engine.whisper(progress)
            whisper.check(decoding)
            profiles = self.profiles(voices, progress=progress) if diarize else None
            for each in self._passes(source, found, progress):
                recording, turns = each.recording, each.turns(count, keep_singing=keep_singing) if diarize else []
                found.speakers += self.namer.speakers(recording, turns, profiles, progress)
                speech = each.speech if finder.is_default else finder.find(recording.blocks())
                # Turns hold speech that Silero misses under music, and leave singing out.
                spoken = merged(turns) if diarize and finder.is_default else speech.spans
                words, heard = transcribe(whisper, recording, spoken, speech.activity, decoding, progress)
                found.language = found.language or heard
                found.speech += spoken
                found.turns += turns
                found.segments += _with_music(attribute(words, turns), each)
            found.segments = mark_overlaps(found.segments, found.turns)
            computed = ("speakers", "turns") if diarize else ()
            models["words"] = self.engine.whisper_name
            return _result(source, found, models, "speech", "music", "segments", *computed)

    def diarize(
        self,
        audio: Audio,
        *,
        voices: KnownVoices | None = None,
        speakers: int | None = None,
        min_speakers: int | None = None,
        max_speakers: int | None = None,
        keep_singing: bool = False,
        progress: Progress = no_progress,
        **reading: Unpack[Reading],
    ) -> Result:
        """Who spoke when."""
        count, found = _count(speakers, min_speakers, max_speakers, reading), _Findings()
        with opened(audio, reading) as source:
            profiles = self.profiles(voices, progress=progress)
            for each in self._passes(source, found, progress):
                turns = each.turns(count, keep_singing=keep_singing)
                found.speakers += self.namer.speakers(each.recording, turns, profiles, progress)
                found.speech += turns
                found.turns += turns
            models = {"speech": "silero", **self._speaker_models()}
            return _result(source, found, models, "speech", "music", "speakers", "turns")

    def identify(
        self,
        audio: Audio,
        *,
        voices: KnownVoices | None = None,
        progress: Progress = no_progress,
        **reading: Unpack[Reading],
    ) -> Result:
        """Whose voice a clip is: one entry in `speakers`, or one for each separate channel."""
        found = _Findings()
        with opened(audio, reading) as source:
            profiles = self.profiles(voices, progress=progress)
            for each in self._passes(source, found, progress):
                speech = each.speech
                voice = self.namer.clip_print(each.recording, speech, progress) if profiles else None
                found.speakers.append(named(speaker_on(each.channel or 0), voice, profiles))
            if not (profiles and profiles.names):
                source.warnings.append("no voices were given or enrolled, so nobody can be named")
            return _result(source, found, {"voice": self.engine.voice_model_name}, "music", "speakers")

    def detect_speech(
        self, audio: Audio, *, vad: str | Detector = "silero", progress: Progress = no_progress, **options: Any
    ) -> Result:
        """Where anyone speaks. `options` are those of `Reading`, and the fields of `SpeechRules`."""
        reading, rules = split_reading(options)
        finder, found = SpeechFinder(vad, self.engine.silero(), rules), _Findings()
        with opened(audio, reading) as source:
            for channel in source.channels():  # straight from the decoder: nothing is read twice
                speech = finder.find(_reported(source.mono(channel), source, progress))
                found.duration = speech.activity.length / RATE
                found.speech += speech.spans
                found.turns += [] if channel is None else channel_turns(speech.spans, channel)
            found.speakers = [Speaker(id) for id in dict.fromkeys(turn.speaker for turn in found.turns)]
            computed = ("speakers", "turns") if source.selection.channels == "separate" else ()
            return _result(source, found, {"speech": finder.name}, "speech", *computed)

    @overload
    def separate(self, audio: Audio, *, progress: Progress = ..., **reading: Unpack[Reading]) -> "Stems": ...
    @overload
    def separate(
        self,
        audio: Audio,
        output: PathLike,
        accompaniment: PathLike | None = None,
        *,
        progress: Progress = ...,
        **reading: Unpack[Reading],
    ) -> None: ...
    def separate(
        self,
        audio: Audio,
        output: PathLike | None = None,
        accompaniment: PathLike | None = None,
        *,
        progress: Progress = no_progress,
        **reading: Unpack[Reading],
    ) -> "Stems | None":
        """The voice and the accompaniment as arrays or, with little memory at any length, into files."""
        from earmark.workflows.stems import separation, targets_of, write_stems

        if output is None and accompaniment is not None:
            raise OptionError("a file for the accompaniment needs one for the voice: give output too")
        targets = [] if output is None else targets_of(output, accompaniment)
        with opened(audio, reading) as source:
            if (name := name_of(audio)) and any(path.exists() and path.samefile(name) for path, _ in targets):
                raise OptionError(f"{name} is the input, and would be written over")
            stems = separation(self.engine, source, progress)
            if not targets:
                return stems.whole()
            write_stems(stems, targets)
            return None

    def stream(
        self,
        sample_rate: int = RATE,
        *,
        encoding: str = "pcm16",
        words: bool = True,
        voices: KnownVoices | None = None,
        language: str | None = None,
        prompt: str | None = None,
        progress: Progress = no_progress,
    ) -> "LiveStream":
        """One live source of mono audio. `encoding` is that of packets that come as bytes."""
        from earmark.workflows.live.stream import LiveStream

        def known() -> tuple[Profiles | None, Scoring]:
            profiles = self.profiles(voices)
            return profiles, profiles.scoring if profiles and profiles.names else self.namer.scoring(None, no_progress)

        self.profiles(voices, progress=progress)
        return LiveStream(
            self.engine, known, sample_rate, encoding, words=words, language=language, prompt=prompt, progress=progress
        )

    def rename(
        self,
        result: Result,
        audio: Audio,
        *,
        voices: KnownVoices | None = None,
        progress: Progress = no_progress,
        **reading: Unpack[Reading],
    ) -> Result:
        """`result` with its speakers named afresh, but for corrected ones. Give the audio that it was made from."""
        speakers, profiles = {each.id: each for each in result.speakers or ()}, self.profiles(voices, progress=progress)
        open_ids = [id for id, each in speakers.items() if not each.corrected]
        with opened(audio, reading_of(result) | reading) as source:
            heard = (
                saved_speech(source, turns_of(result), open_ids, SPEAKER_EXCERPTS)
                if profiles and profiles.names
                else {}
            )
        prints = dict(zip(heard, Ears(self.engine, progress).hear_each(heard.values()), strict=True)) if heard else {}
        fresh = (
            corrected(s, profiles) if s.corrected else named(id, prints.get(id), profiles) for id, s in speakers.items()
        )
        models = {**result.models, "names": self.engine.voice_model_name}
        if models["names"] == models.get("voice"):
            del models["names"]
        return replace(result, speakers=tuple(fresh), models=models).rounded()

    def load(self, *, progress: Progress = no_progress) -> None:
        """Fetches and loads all that `transcribe` needs now, rather than on its first call."""
        engine = self.engine
        for load in (engine.voice_model, engine.segmentation, engine.separator, engine.whisper):
            load(progress)
        self.profiles(progress=progress)

    def profiles(self, voices: KnownVoices | None = None, *, progress: Progress = no_progress) -> Profiles | None:
        """The known people as this pipeline's voice model hears them. They can be passed as `voices`."""
        return self.namer.profiles(self._voices if voices is None else voices, progress)

    def _speaker_models(self) -> dict[str, str]:
        stem = {"stem": self.engine.separator_name} if self.engine.separate == "always" else {}
        return {"turns": "segmentation", "voice": self.engine.voice_model_name, **stem}

    def _passes(self, source: Source, found: _Findings, progress: Progress) -> Iterator[Pass]:
        for each in passes(self.engine, source, progress):
            yield each
            found.music += each.music.spans(each.recording.duration)
            found.duration = each.recording.duration


def reading_of(result: Result) -> Reading:
    return {"track": result.audio.track, "channels": result.audio.channels} if result.audio else {}


def turns_of(result: Result) -> Sequence[Turn]:
    """An identified clip is one turn."""
    if result.turns is not None:
        return result.turns
    return [Turn(result.audio.start if result.audio else 0, result.duration, s.id) for s in result.speakers or ()]


def _with_music(segments: Iterable[Segment], heard: Pass) -> Iterator[Segment]:
    playing = heard.music.spans(heard.recording.duration)
    for segment in segments:
        over = clipped(playing, segment)
        audible = total_duration(over) > min(0.5, segment.duration / 2)
        yield replace(segment, speech_to_music=round(heard.music.level(over), 1)) if audible else segment


def _count(exactly: int | None, least: int | None, most: int | None, reading: Reading) -> SpeakerCount:
    count = SpeakerCount.of(exactly, least, most)
    if reading.get("channels") == "separate" and count != SpeakerCount():
        raise OptionError("with separate channels each channel is one speaker, so give no number of speakers")
    return count


def _reported(pieces: Iterable[Floats], source: Source, progress: Progress) -> Iterator[Floats]:
    done = 0.0
    for piece in pieces:
        done += len(piece) / RATE
        progress("Finding speech", done, source.expected_after(done))
        yield piece


def _result(source: Source, found: _Findings, models: dict[str, str], *computed: str) -> Result:
    def placed(spans: Iterable[S]) -> tuple[S, ...]:
        return tuple(sorted((shifted(span, source.selection.start) for span in spans), key=lambda span: span.start))

    parts: dict[str, Any] = {
        "speech": placed(merged(found.speech, gap=-1e-9)),  # segments that only touch stay apart
        "music": placed(merged(found.music)),
        "speakers": tuple(found.speakers),
        "turns": placed(found.turns),
        "segments": placed(found.segments),
    }
    chosen, sha256 = source.selection, source.sha256()
    return Result(
        audio=Provenance(sha256=sha256, track=chosen.track, channels=chosen.channels, start=chosen.start)
        if sha256
        else None,
        source=source.name,
        duration=source.selection.start + found.duration,
        language=found.language,
        models=models,
        warnings=tuple(source.warnings),
        **{name: parts[name] for name in computed},
    ).rounded()
