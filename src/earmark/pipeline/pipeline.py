"""The `Pipeline`: the door to every task, with its models kept loaded."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, overload

from earmark.audio.samples import RATE
from earmark.audio.source import Audio, name_of, opened
from earmark.engine import Engine, Setup
from earmark.errors import OptionError
from earmark.files import PathLike
from earmark.identification.naming import corrected
from earmark.identification.profiles import KnownVoices, ProfileCache
from earmark.identification.saved_speakers import SavedSpeakers
from earmark.pipeline.request import DetectSpeech, Diarize, Identify, Request, Separate, Transcribe, selection_of
from earmark.pipeline.stages import OnSegment, Stages
from earmark.pipeline.stems import Stems, separation, targets_of, write_stems
from earmark.progress import Progress, reporting
from earmark.results.result import Result
from earmark.transcription.base import Decoding
from earmark.voices.matching import Profiles, Scoring, named

if TYPE_CHECKING:
    from earmark.live.stream import LiveStream


class Pipeline:
    """Keeps models loaded between calls. Any number of threads may call it at once."""

    def __init__(self, *, voices: KnownVoices | None = None, **setup: Any) -> None:
        """Takes the fields of `Setup`. `voices` serves calls that give none; by default the user's library does."""
        self.engine = Engine(Setup.of(setup))
        self.known = ProfileCache(self.engine)
        self.saved_speakers = SavedSpeakers(self.engine)
        self._voices = voices

    def transcribe(
        self,
        audio: Audio,
        *,
        voices: KnownVoices | None = None,
        progress: Progress | None = None,
        on_segment: OnSegment | None = None,
        **options: Any,
    ) -> Result:
        """Tells who said what, and when. `options` are the fields of `Transcribe`.

        `on_segment` gets each segment and its speaker, in order, while the rest is still being transcribed.
        """
        return self.run(Transcribe.of(options), audio, voices, progress, on_segment)

    def diarize(
        self, audio: Audio, *, voices: KnownVoices | None = None, progress: Progress | None = None, **options: Any
    ) -> Result:
        """Tells who spoke when. `options` are the fields of `Diarize`."""
        return self.run(Diarize.of(options), audio, voices, progress)

    def identify(
        self, audio: Audio, *, voices: KnownVoices | None = None, progress: Progress | None = None, **options: Any
    ) -> Result:
        """Tells whose voice a clip is: `speakers` has one entry, or one for each separate channel."""
        return self.run(Identify.of(options), audio, voices, progress)

    def detect_speech(self, audio: Audio, *, progress: Progress | None = None, **options: Any) -> Result:
        """Tells where anyone speaks. `options` are the fields of `DetectSpeech`."""
        return self.run(DetectSpeech.of(options), audio, None, progress)

    def run(
        self,
        request: Request,
        audio: Audio,
        voices: KnownVoices | None = None,
        progress: Progress | None = None,
        on_segment: OnSegment | None = None,
    ) -> Result:
        """Serves any request but `Separate`, which gives audio and not a result."""
        names = "voice" in request.roles
        if voices is not None and not names:
            raise OptionError("voices are of no use without speakers")
        with reporting(progress), opened(audio, request) as source:
            profiles = self.profiles(voices) if names else None
            result: Result = getattr(Stages(self.engine, source, profiles, on_segment), request.task)(request)
            self.known.explain_unnamed(result.speakers or (), profiles)
            return result

    @overload
    def separate(self, audio: Audio, *, progress: Progress | None = ..., **options: Any) -> Stems: ...
    @overload
    def separate(
        self,
        audio: Audio,
        output: PathLike,
        accompaniment: PathLike | None = None,
        *,
        progress: Progress | None = ...,
        **options: Any,
    ) -> None: ...
    def separate(
        self,
        audio: Audio,
        output: PathLike | None = None,
        accompaniment: PathLike | None = None,
        *,
        progress: Progress | None = None,
        **options: Any,
    ) -> Stems | None:
        """Gives the voice and the accompaniment as arrays or, with little memory at any length, writes them."""
        if output is None and accompaniment is not None:
            raise OptionError("a file for the accompaniment needs one for the voice: give output too")
        targets = [] if output is None else targets_of(output, accompaniment)
        with reporting(progress), opened(audio, Separate.of(options)) as source:
            if (name := name_of(audio)) and any(path.exists() and path.samefile(name) for path, _ in targets):
                raise OptionError(f"{name} is the input, and would be written over")
            stems = separation(self.engine, source)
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
        partials: bool = True,
        voices: KnownVoices | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> "LiveStream":
        """Opens one live source of mono audio. `encoding` is that of bytes; `options` are the fields of `Decoding`."""
        from earmark.live.stream import LiveStream

        def known() -> tuple[Profiles | None, Scoring]:
            profiles = self.profiles(voices)
            return profiles, profiles.scoring if profiles and profiles.names else self.known.scoring(None)

        decoding = Decoding.of(options)
        with reporting(progress):
            return LiveStream(self.engine, known, sample_rate, encoding, decoding if words else None, partials)

    def rename(
        self,
        result: Result,
        audio: Audio,
        *,
        voices: KnownVoices | None = None,
        progress: Progress | None = None,
        **reading: Any,
    ) -> Result:
        """Returns `result` with its speakers named afresh, but for corrected ones. Give the audio it was made from."""
        speakers = result.speakers or ()
        with reporting(progress), opened(audio, selection_of(result, **reading)) as source:
            profiles, prints = self.profiles(voices), {}
            if profiles and profiles.names:
                open_ids = [each.id for each in speakers if not each.corrected]
                prints = self.saved_speakers.prints(source, result.all_turns(), open_ids)
        fresh = [corrected(s, profiles) if s.corrected else named(s.id, prints.get(s.id), profiles) for s in speakers]
        self.known.explain_unnamed(fresh, profiles)
        models = {**result.models, "names": self.engine.setup.model("voice")}
        if models["names"] == models.get("voice"):
            del models["names"]
        return replace(result, speakers=tuple(fresh), models=models).rounded()

    def load(self, *, progress: Progress | None = None) -> None:
        """Fetches and loads all that `transcribe` needs now, rather than on its first call."""
        engine = self.engine
        with reporting(progress):
            for load in (engine.voice_model, engine.diarizer, engine.separator, engine.transcriber, self.profiles):
                load()

    def profiles(self, voices: KnownVoices | None = None, *, progress: Progress | None = None) -> Profiles | None:
        """Returns the known people as this pipeline's voice model hears them. They can be passed as `voices`."""
        with reporting(progress):
            return self.known.profiles(self._voices if voices is None else voices)
