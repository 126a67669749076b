"""Defines `earmark.Voices`, which is a voice library with the models that enrolment needs."""

import logging
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Literal

from earmark.archive.editing import calling, edit
from earmark.archive.originals import original_audio
from earmark.archive.samples import give, origin_of, samples_of
from earmark.arrays import Floats
from earmark.audio.source import Audio, Selection, name_of, opened
from earmark.embedding.base import Voiceprint
from earmark.enrolment import calibrating
from earmark.enrolment.checks import as_sample, check_likeness, speech_of_one
from earmark.errors import AudioError, EarmarkError, EnrolmentError, OptionError, VoicesError
from earmark.files import PathLike
from earmark.identification.saved_speakers import saved_speech
from earmark.identification.voiceprints import CLIP_EXCERPTS, Voiceprinter
from earmark.pipeline.pipeline import Pipeline
from earmark.pipeline.request import selection_of
from earmark.progress import Progress, report, reporting
from earmark.results.result import Result
from earmark.voices.calibration import Calibration
from earmark.voices.database import make_file, own_library
from earmark.voices.exchange import Export, read_export
from earmark.voices.library import Library, NewSample, Owner, Person
from earmark.voices.matching import are_alike
from earmark.voices.names import LONGEST, checked_name

_log = logging.getLogger(__name__)


class Voices:
    """People are given by name or by id. Any number of threads and processes may share one library."""

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        create: bool | Literal["later"] = True,
        pipeline: Pipeline | None = None,
        **setup: Any,
    ) -> None:
        """Opens a library, by default the user's own. `setup` is for the `Pipeline` that checks new samples.

        With `create="later"`, a missing file is made only when something is added to it.
        """
        self._pipeline = pipeline or Pipeline(**setup)
        self._library = Library(own_library() if path is None else Path(path), create=bool(create))
        self.path = self._library.path
        if create is True:
            make_file(self.path)
            self._library.revision()

    def __fspath__(self) -> str:
        return str(self.path)

    def enroll(
        self,
        name: str,
        clips: Audio | list[Any] | tuple[Audio, ...] | Generator[Audio, None, None],
        *,
        label: str | None = None,
        sung: bool = False,
        force: bool = False,
        progress: Progress | None = None,
        **reading: Any,
    ) -> Person:
        """Adds each clip's speech as a sample, or nothing if any clip is refused. `force` accepts doubtful ones.

        A sample is listed under its file's name, or under `label`.
        """
        name = checked_name(name)
        clips = clips if isinstance(clips, list | tuple | Generator) else [clips]
        with reporting(progress):
            samples = [
                self._cut(clip, label or name_of(clip) or f"clip {number}", reading, sung=sung, force=force)
                for number, clip in enumerate(clips, 1)
            ]
            if not samples:
                raise OptionError("give at least one clip")
            return self._add(name, samples, force=force)

    def enroll_speaker(
        self,
        name: str,
        result: Result | PathLike,
        speaker: str,
        *,
        audio: PathLike | None = None,
        sung: bool = False,
        force: bool = False,
        progress: Progress | None = None,
    ) -> Person:
        """Adds a sample of one speaker in a result. `audio` is the recording, or a folder, if it has moved.

        The sample follows later corrections of that speaker. An earlier sample of the speaker comes along.
        """
        with reporting(progress):
            return self._add_speaker(name, result, speaker, audio, sung=sung, force=force, corrected=False)

    def name_speaker(
        self,
        name: str,
        result: PathLike,
        speaker: str,
        *,
        audio: PathLike | None = None,
        sung: bool = False,
        force: bool = False,
        progress: Progress | None = None,
    ) -> Result:
        """Names a speaker of a saved result and enrols their voice, as one step of edits that `undo` takes back.

        If the sample is refused, neither the result nor the library changes.
        """
        maker = partial(calling, id=speaker, name=checked_name(name))
        maker(Result.load(result))  # it refuses a wrong speaker or name before the library changes
        with reporting(progress):
            self._add_speaker(name, result, speaker, audio, sung=sung, force=force, corrected=True)
        return edit(result, partial(maker, voices=self.path), voices=self.path)

    def people(self) -> list[Person]:
        return self._library.people()

    def person(self, who: str) -> Person:
        return self._library.person(who)

    def audio(self, sample: str) -> Floats:
        """Returns a sample, by its id, at 16 kHz."""
        return self._library.audio(sample)

    def rename(self, who: str, new_name: str) -> Person:
        return self._library.rename(who, new_name)

    def merge(self, who: str, into: str, *, force: bool = False) -> Person:
        """Gives all of one person's samples to another, whom the first one's id then means.

        Two people who sound unlike each other are merged only by `force`.
        """
        gone, kept = self.person(who), self.person(into)
        if not force and not self._may_be(kept, self._prints(gone)):
            raise EnrolmentError(f"{gone.name} sounds unlike {kept.name}; --force merges them anyway")
        return self._library.merge(who, into)

    def unmerge(self, who: str) -> Person:
        """Undoes a merge. `who` is the name or id that the person had before it."""
        return self._library.unmerge(who)

    def remove(self, who: str, sample: str | None = None) -> None:
        """Erases a person from the file, or one of their samples."""
        self._library.remove(who, sample)

    def export(self, target: PathLike, who: Iterable[str] = ()) -> list[Person]:
        """Copies some people, or all, to a new library (.db) or a new folder of WAV files."""
        people = [self.person(each) for each in who] or self.people()
        Export(people, self.audio).write(Path(target))
        return people

    def import_from(
        self,
        source: PathLike,
        *,
        force: bool = False,
        on_error: Callable[[EarmarkError], None] | None = None,
        progress: Progress | None = None,
    ) -> list[Person]:
        """Adds the people of another library, of an export, or of a folder of NAME/clip.*

        Clips that no export lists are checked as in `enroll`. With `on_error`, a refusal skips only that person.
        """
        if Path(source).is_dir():
            listed, unlisted = read_export(Path(source))
        else:
            other = Library(Path(source))
            listed, unlisted = Export(other.people(), other.audio), {}
        with reporting(progress):
            added = [self._import_person(listed, person) for person in listed.people]
        renamed = {person.name: here.name for person, here in zip(listed.people, added, strict=True)}
        for done, (name, clips) in enumerate(unlisted.items()):
            with reporting(progress):
                report("Enrolling", done, len(unlisted))
            try:
                added.append(self._import_clips(renamed.get(name, name), clips, force=force))
            except (VoicesError, AudioError, OptionError) as error:
                if on_error is None:
                    raise
                on_error(error)
        return list({person.id: person for person in added}.values())

    def calibrate(self, folder: PathLike, *, progress: Progress | None = None) -> Calibration:
        """Fits the voice model's matching to a folder of NAME/clip.*, and keeps the fit in this library."""
        with reporting(progress):
            weights, outcome = calibrating.calibrate(self._pipeline, Path(folder))
        self._library.set_calibration(Voiceprinter(self._pipeline.engine).version, weights)
        return outcome

    def reset_calibration(self) -> None:
        self._library.set_calibration(Voiceprinter(self._pipeline.engine).version, None)

    def _import_person(self, export: Export, person: Person) -> Person:
        """Someone who has a known id is that person. Someone who has only a known name must have the voice too."""
        name, namesake = person.name, self._library.find(person.name)
        if namesake and not any(map(self._library.find, (person.id, *person.former_ids))):
            voiceprinter = Voiceprinter(self._pipeline.engine, for_enrolment=True)
            if not self._may_be(
                namesake, [voiceprinter.of_sample(s.audio, sung=s.sung) for s in export.samples(person)]
            ):
                numbered = (f"{person.name[: LONGEST - 8]} ({number})" for number in count(2))
                name = next(each for each in numbered if not self._library.find(each))
                _log.warning(
                    "the imported %s sounds unlike the one in the library, and is called %s", person.name, name
                )
        return export.copy(person, self._library, name)

    def _import_clips(self, name: str, clips: Sequence[Path], *, force: bool) -> Person:
        """A clip that gives no sample is passed over if the person has another."""
        samples, refusals = [], []
        for clip in clips:
            try:
                samples.append(self._cut(clip, str(clip), {}, sung=False, force=force))
            except (VoicesError, AudioError) as error:
                refusals.append(error)
        if not samples:
            raise refusals[0]
        for refusal in refusals:
            _log.warning("%s", refusal)
        return self._add(checked_name(name), samples, force=force)

    def _prints(self, person: Person) -> list[Voiceprint]:
        stored = self._pipeline.known.sample_prints(self._library, person.samples)
        return [stored[each.id] for each in person.samples]

    def _may_be(self, person: Person, prints: Sequence[Voiceprint]) -> bool:
        """Tells whether samples may be this person's. If either side has none, nothing speaks against it."""
        scoring = self._pipeline.known.scoring(self._library)
        return not (person.samples and prints) or are_alike(prints, self._prints(person), scoring)

    def _cut(
        self, clip: Audio, label: str, reading: dict[str, Any], *, sung: bool, force: bool
    ) -> tuple[str, NewSample]:
        with _about(label), opened(clip, Selection.of(reading)) as source:
            excerpts = speech_of_one(self._pipeline.engine, source, sung=sung, force=force)
            return label, NewSample(as_sample(excerpts, sung=sung, force=force), Path(label).name, sung)

    def _add_speaker(
        self,
        name: str,
        result: Result | PathLike,
        speaker: str,
        audio: PathLike | None,
        *,
        sung: bool,
        force: bool,
        corrected: bool,
    ) -> Person:
        """With `corrected`, the caller is about to give the speaker this name in the result."""
        name, path = checked_name(name), None if isinstance(result, Result) else Path(result)
        result = result if isinstance(result, Result) else Result.load(result)
        label = f"{result.speaker(speaker).id} of {Path(result.source or 'audio').name}"
        with _about(label), opened(original_audio(result, path, audio), selection_of(result)) as source:
            excerpts = saved_speech(source, result.all_turns(), [speaker], CLIP_EXCERPTS)[speaker]
            samples = as_sample(excerpts, sung=sung, force=force)
        origin = origin_of(result, speaker, None if corrected else Owner(name))
        earlier = samples_of(self._library, result, speaker)
        sample = NewSample(samples, label, sung, origin=origin)
        return self._add(name, [(label, sample)], force=force, earlier=earlier)

    def _add(
        self, name: str, samples: list[tuple[str, NewSample]], *, force: bool, earlier: Sequence[str] = ()
    ) -> Person:
        """Checks labelled samples and adds them. The `earlier` samples of the same speech become this person's too."""
        voiceprinter = Voiceprinter(self._pipeline.engine, for_enrolment=True)
        prints = [voiceprinter.of_sample(sample.audio, sung=sample.sung) for _, sample in samples]
        if not force:
            everyone, person = self._pipeline.known.of_library(self._library), self._library.find(name)
            own = self._prints(person) if person else []
            no_rivals = (
                [name, *(p.name for p in self.people() if any(s.id in earlier for s in p.samples))]
                if earlier
                else [name]
            )
            for (label, _), voice in zip(samples, prints, strict=True):
                with _about(label):
                    check_likeness(no_rivals, voice, own, everyone)
                own.append(voice)
        for each in earlier:
            give(self._library, each, Owner(name))
        heard = zip(samples, prints, strict=True)
        return self._library.add(
            name, [replace(new, prints={voiceprinter.version: voice}) for (_, new), voice in heard]
        )


@contextmanager
def _about(label: str) -> Iterator[None]:
    try:
        yield
    except VoicesError as error:
        remedy = "; --force enrols it anyway" if isinstance(error, EnrolmentError) else ""
        raise type(error)(f"cannot enrol {label}: {error}{remedy}") from error
