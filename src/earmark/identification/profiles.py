"""Makes the known people's profiles, from a library or a plain folder."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from earmark.embedding.base import Voiceprint
from earmark.engine import Engine
from earmark.errors import OptionError, VoicesError
from earmark.files import PathLike
from earmark.identification.naming import speech_in
from earmark.identification.voiceprints import Voiceprinter
from earmark.progress import tracked
from earmark.timeline import Speaker
from earmark.voices.calibration import migrated
from earmark.voices.database import own_library
from earmark.voices.folder import read_folder, warn_once
from earmark.voices.library import Library, Sample, library_for
from earmark.voices.matching import Known, Profiles, Scoring, are_alike

KnownVoices = PathLike | Profiles
"""A library, a folder of NAME/clip.*, a `Voices`, or profiles that were made from one of those."""


class ProfileCache:
    """Makes the profiles of libraries and folders, and remembers them for as long as those exist.

    It takes no lock, since live streams call it from the very workers that it would wait for. Callers that come at
    the same moment may embed a new sample twice.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._folders: dict[Path, dict[tuple[Path, int, int], Voiceprint | str]] = {}  # by `_stamp`
        self._libraries: dict[Path, tuple[str, Profiles]] = {}  # with the revision
        self._has_explained = False

    def profiles(self, voices: KnownVoices | None) -> Profiles | None:
        """A library or folder is looked at again on every call, and only what is new is embedded."""
        if isinstance(voices, Profiles):
            if voices.model != (model := self._engine.setup.model("voice")):
                raise OptionError(f"these profiles are for the voice model {voices.model}, not {model}")
            return voices
        if not isinstance(voices, str | os.PathLike | None):
            raise OptionError(f"voices must be a path, `Voices` or profiles, not {voices!r}")
        if voices is None and not own_library().exists():
            return None
        path = own_library() if voices is None else Path(voices)
        return self._of_folder(path) if path.is_dir() else self.of_library(Library(path))

    def scoring(self, library: Library | None) -> Scoring:
        """A library's own calibration comes first, then that of the user's library, then the model's."""
        voiceprinter = Voiceprinter(self._engine)
        fitted = library.calibration(voiceprinter.version) if library else None
        try:
            if not fitted and (own := library_for(None)):
                fitted = own.calibration(voiceprinter.version)
        except VoicesError as error:  # the voices that were asked for do not depend on it
            warn_once(f"{error}; any calibration in it is left out")
        traits = voiceprinter.model.traits
        if fitted:
            return Scoring(migrated(fitted), stranger_cosine=traits.stranger_cosine)
        return Scoring.of(traits)

    def explain_unnamed(self, speakers: Sequence[Speaker], profiles: Profiles | None) -> None:
        """Logs the voice model's caveat, if it has one, the first time that it leaves someone unnamed."""
        unnamed = [each.id for each in speakers if not (each.name or each.corrected)]
        if unnamed and profiles and profiles.names and not self._has_explained:
            self._has_explained = True
            if caveat := self._engine.voice_model().traits.caveat:
                logging.getLogger(__name__).warning("%s got no name: %s", ", ".join(unnamed), caveat)

    def sample_prints(self, library: Library, samples: Sequence[Sample]) -> dict[str, Voiceprint]:
        """Returns the voiceprints by sample id. A model that is new to the library embeds its audio afresh."""
        voiceprinter = Voiceprinter(self._engine, for_enrolment=True)
        prints = library.prints(voiceprinter.version)
        if missing := [sample for sample in samples if sample.id not in prints]:
            heard = self._engine.workers.map(
                lambda s: voiceprinter.of_sample(library.audio(s.id), sung=s.sung), missing
            )
            found = zip(missing, tracked(heard, len(missing), "Learning voices"), strict=True)
            fresh = {sample.id: Voiceprint.from_bytes(each.to_bytes()) for sample, each in found}
            library.keep_prints(voiceprinter.version, fresh)
            prints |= fresh
        return prints

    def of_library(self, library: Library) -> Profiles:
        revision = library.revision()
        if self._libraries.get(library.path, ("",))[0] != revision:
            people = library.people()
            try:
                prints = self.sample_prints(library, [each for one in people for each in one.samples])
            except VoicesError:
                if library.revision() == revision:
                    raise
                return self.of_library(library)  # a sample was removed meanwhile
            known = [
                Known(person.name, person.id, [prints[each.id] for each in person.samples], person.former_ids)
                for person in people
                if person.samples
            ]
            self._libraries[library.path] = (
                revision,
                Profiles.of(self._engine.setup.model("voice"), Scoring(None), known),
            )
        return replace(self._libraries[library.path][1], scoring=self.scoring(library))

    def _of_folder(self, folder: Path) -> Profiles:
        people, scoring = read_folder(folder), self.scoring(None)
        keys = {clip: _stamp(clip) for clips in people.values() for clip in clips}
        prints = dict(self._folders.get(folder, {}))
        if new := [clip for clip, key in keys.items() if key not in prints]:
            heard = self._engine.workers.map(self._clip_print, new)
            prints.update(zip([keys[clip] for clip in new], tracked(heard, len(new), "Learning voices"), strict=True))
        others = {path: kept for path, kept in self._folders.items() if path.is_dir()}
        self._folders = others | {folder: {key: prints[key] for key in keys.values()}}
        heard_in = {name: _usable({clip: prints[keys[clip]] for clip in clips}) for name, clips in people.items()}
        for own in heard_in.values():
            _check_one_person(folder, own, scoring)
        known = [Known(name, None, list(own.values())) for name, own in heard_in.items()]
        return Profiles.of(self._engine.setup.model("voice"), scoring, known)

    def _clip_print(self, clip: Path) -> Voiceprint | str:
        """Returns a clip's voiceprint, or the reason why it has none."""
        try:
            return Voiceprinter(self._engine, for_enrolment=True).of_sample(speech_in(self._engine, clip))
        except VoicesError as error:
            return str(error)


def _usable(heard: dict[Path, Voiceprint | str]) -> dict[Path, Voiceprint]:
    """Leaves out a person's clips that gave no voiceprint, which is an error only if none is left."""
    usable = {clip: voice for clip, voice in heard.items() if isinstance(voice, Voiceprint)}
    for reason in (each for each in heard.values() if isinstance(each, str)):
        if not usable:
            raise VoicesError(reason)
        warn_once(f"{reason}; it is passed over")
    return usable


def _check_one_person(folder: Path, prints: dict[Path, Voiceprint], scoring: Scoring) -> None:
    """Only the voices can tell a person's folders (Cori/2024, Cori/2025) from a group's (Hosts/Cori, Hosts/John)."""
    inner: dict[Path, list[Voiceprint]] = {}
    for clip, voice in prints.items():
        inner.setdefault(clip.parent, []).append(voice)
    if any(each.parent == folder for each in inner):
        return
    linked = [next(iter(inner))]
    for place in linked:  # it grows, since two of a person's recordings may be alike only by way of a third
        linked += [each for each in inner if each not in linked and are_alike(inner[place], inner[each], scoring)]
    if apart := next((each for each in inner if each not in linked), None):
        raise VoicesError(
            f"{linked[0]} and {apart} sound like two people; give each a folder directly in {folder}, "
            f"or if they are one person, put their clips directly in {folder / apart.relative_to(folder).parts[0]}"
        )


def _stamp(clip: Path) -> tuple[Path, int, int]:
    try:
        return clip, clip.stat().st_size, clip.stat().st_ctime_ns
    except OSError as error:
        raise VoicesError(f"cannot learn a voice from {clip}: {error.strerror}") from error
