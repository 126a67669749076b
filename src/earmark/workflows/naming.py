"""The known people's profiles, and the names that follow from them."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Union

import numpy as np

from earmark.arrays import Floats
from earmark.audio.recording import Recording
from earmark.audio.source import Selection, Source
from earmark.embedding.base import Voiceprint
from earmark.errors import AudioError, OptionError, VoicesError
from earmark.files import PathLike
from earmark.progress import Progress, tracked
from earmark.timeline import Span, Speaker, Turn, merged, solos, total_duration
from earmark.voices.folder import read_folder
from earmark.voices.library import Library, Sample, library_for, own_library
from earmark.voices.matching import Known, Profiles, Scoring, named
from earmark.voices.names import name_key
from earmark.workflows.diarizing import channel_of
from earmark.workflows.engine import Engine
from earmark.workflows.hearing import CLIP_EXCERPTS, EXCERPT, SPEAKER_EXCERPTS, Ears, excerpts_of
from earmark.workflows.speech import Speech, SpeechFinder

if TYPE_CHECKING:
    from earmark.workflows.voices import Voices

KnownVoices = Union[PathLike, Profiles, "Voices"]
PAUSE_IN_SAMPLE = 0.3  # seconds
SILENT = 1e-4  # RMS


class Namer:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._clips: dict[tuple[Path, int, int], Voiceprint] = {}  # by path, size and time of change
        self._libraries: dict[Path, tuple[str, Profiles]] = {}  # with the revision
        self._lock = threading.RLock()

    def profiles(self, voices: KnownVoices | None, progress: Progress) -> Profiles | None:
        """A library or folder is looked at again on every call, and only what is new is embedded."""
        if isinstance(voices, Profiles):
            if voices.model != (model := self._engine.voice_model_name):
                raise OptionError(f"these profiles are for the voice model {voices.model}, not {model}")
            return voices
        if voices is None and not own_library().exists():
            return None
        path = own_library() if voices is None else Path(voices)
        with self._lock:
            return self._of_folder(path, progress) if path.is_dir() else self._of_library(Library(path), progress)

    def scoring(self, library: Library | None, progress: Progress) -> Scoring:
        """A library's own calibration comes first, then that of the user's library, then the model's."""
        ears = Ears(self._engine, progress)
        libraries = filter(None, [library, library_for(None)])
        fitted = next(filter(None, (each.calibration(ears.version) for each in libraries)), None)
        traits = ears.model.traits
        return Scoring(fitted or traits.match_weights, traits.publishers_threshold, traits.look_alikes)

    def sample_prints(self, library: Library, samples: Sequence[Sample], progress: Progress) -> dict[str, Voiceprint]:
        """By id. A model that is new to the library embeds its audio afresh."""
        ears = Ears(self._engine, progress, for_enrolment=True)
        prints = library.prints(ears.version)
        if missing := [sample for sample in samples if sample.id not in prints]:
            heard = self._engine.workers.map(lambda s: ears.hear_sample(library.audio(s.id), sung=s.sung), missing)
            found = zip(missing, tracked(heard, len(missing), "Learning voices", progress), strict=True)
            fresh = {sample.id: Voiceprint.from_bytes(each.to_bytes()) for sample, each in found}
            library.keep_prints(ears.version, fresh)
            prints |= fresh
        return prints

    def speech_in(self, clip: Path) -> Floats:
        """What is heard of a clip in a voices folder."""
        try:
            with Source(clip, Selection()) as source, Recording(source.mono()) as recording:
                speech = SpeechFinder("silero", self._engine.silero(), {}).find(recording.blocks())
                if excerpts := excerpts_of(merged(speech.spans, gap=PAUSE_IN_SAMPLE), CLIP_EXCERPTS):
                    return recording.read_spans(span for excerpt in excerpts for span in excerpt)
                raise AudioError("it holds too little speech")
        except AudioError as error:
            raise VoicesError(f"cannot learn a voice from {clip}: {error}") from error

    def clip_print(self, recording: Recording, speech: Speech, progress: Progress) -> Voiceprint | None:
        """Of a recording taken as one voice. Where Silero finds little, as in song or under music, all is heard."""
        spans = merged(speech.spans, gap=PAUSE_IN_SAMPLE)
        ears, found = Ears(self._engine, progress), total_duration(spans)
        if found < min(recording.duration / 2, EXCERPT):
            voice = ears.hear_each([audible_excerpts(recording)])[0]
            if not (voice and found >= 1 and voice.clarity > 0.9):  # unless the rest is plain silence
                return voice
        return ears.hear_each([[recording.read_spans(each) for each in excerpts_of(spans, CLIP_EXCERPTS)]])[0]

    def speakers(
        self, recording: Recording, turns: Sequence[Turn], profiles: Profiles | None, progress: Progress
    ) -> list[Speaker]:
        if not (profiles and profiles.names):
            return [Speaker(id) for id in solos(turns)]
        chosen = {id: excerpts_of(spans, SPEAKER_EXCERPTS) for id, spans in solos(turns).items()}
        prints = Ears(self._engine, progress).hear_each([*map(recording.read_spans, own)] for own in chosen.values())
        return [named(id, voice, profiles) for id, voice in zip(chosen, prints, strict=True)]

    def _of_library(self, library: Library, progress: Progress) -> Profiles:
        revision = library.revision()
        if self._libraries.get(library.path, ("",))[0] != revision:
            people = library.people()
            try:
                prints = self.sample_prints(library, [each for one in people for each in one.samples], progress)
            except VoicesError:
                if library.revision() == revision:
                    raise
                return self._of_library(library, progress)  # a sample was removed meanwhile
            known = [
                Known(
                    person.name,
                    person.id,
                    [prints[each.id] for each in person.samples if not each.sung],
                    [prints[each.id] for each in person.samples if each.sung],
                    person.former_ids,
                )
                for person in people
                if person.samples
            ]
            self._libraries[library.path] = revision, Profiles.of(self._engine.voice_model_name, Scoring(None), known)
        return replace(self._libraries[library.path][1], scoring=self.scoring(library, progress))

    def _of_folder(self, folder: Path, progress: Progress) -> Profiles:
        people = read_folder(folder)
        ears = Ears(self._engine, progress, for_enrolment=True)
        keys = {clip: _stamp(clip) for clips in people.values() for clip in clips}
        if new := [clip for clip, key in keys.items() if key not in self._clips]:
            heard = self._engine.workers.map(lambda clip: ears.hear_sample(self.speech_in(clip)), new)
            found = tracked(heard, len(new), "Learning voices", progress)
            self._clips.update(zip([keys[clip] for clip in new], found, strict=True))
        known = [Known(name, None, [self._clips[keys[clip]] for clip in clips]) for name, clips in people.items()]
        return Profiles.of(self._engine.voice_model_name, self.scoring(None, progress), known)


def audible_excerpts(recording: Recording) -> list[Floats]:
    """From all over a clip, whether or not a detector takes them for speech."""
    excerpts = map(recording.read_spans, excerpts_of([Span(0, recording.duration)], CLIP_EXCERPTS))
    return [each for each in excerpts if each.std() > SILENT]


def _stamp(clip: Path) -> tuple[Path, int, int]:
    try:
        return clip, clip.stat().st_size, clip.stat().st_ctime_ns
    except OSError as error:
        raise VoicesError(f"cannot learn a voice from {clip}: {error.strerror}") from error


def saved_speech(source: Source, turns: Sequence[Turn], ids: Sequence[str], most: int) -> dict[str, list[Floats]]:
    """Excerpts of some speakers of a saved result, without decoding the rest of the audio."""
    if source.selection.channels == "separate":
        passes = [(channel_of(id), [id], [turn for turn in turns if turn.speaker == id]) for id in ids]
    else:
        passes = [(None, list(ids), list(turns))]  # type: ignore[list-item]
    found = {}
    for channel, wanted, own in passes:
        alone = solos(own)
        chosen = {id: excerpts_of(alone.get(id, []), most) for id in wanted}
        spans = [span for excerpts in chosen.values() for excerpt in excerpts for span in excerpt]
        audio = source.excerpts(sorted(spans, key=lambda span: span.start), channel)
        for id, excerpts in chosen.items():
            parts = ([audio[span] for span in excerpt if span in audio] for excerpt in excerpts)
            found[id] = [np.concatenate(each) for each in parts if each]
    return found


def corrected(speaker: Speaker, profiles: Profiles | None) -> Speaker:
    """A person's correction stands, but follows a rename or a merge in the library."""
    if profiles is None or speaker.name is None:
        return speaker
    number = profiles.by_id.get(speaker.person or "")
    if number is None and speaker.person is None:
        key = name_key(speaker.name)
        number = next((n for n, name in enumerate(profiles.names) if name_key(name) == key), None)
    return speaker if number is None else replace(speaker, name=profiles.names[number], person=profiles.ids[number])
