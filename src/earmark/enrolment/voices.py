"""`earmark.Voices`: a voice library, with the models that enrolment needs."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal

from earmark.archive.editing import calling, edit
from earmark.archive.originals import original_audio
from earmark.archive.samples import give, origin_of, samples_of
from earmark.arrays import Floats
from earmark.audio.source import Audio, Selection, name_of, opened
from earmark.enrolment import calibrating
from earmark.enrolment.checks import as_sample, check_likeness, speech_of_one
from earmark.errors import AudioError, EarmarkError, EnrolmentError, OptionError, VoicesError
from earmark.files import PathLike
from earmark.identification.naming import saved_speech
from earmark.identification.voiceprints import CLIP_EXCERPTS, Voiceprinter
from earmark.pipeline.pipeline import Pipeline
from earmark.pipeline.request import selection_of
from earmark.progress import Progress, report, reporting
from earmark.results.result import Result
from earmark.voices import exchange
from earmark.voices.calibration import Calibration
from earmark.voices.database import make_file
from earmark.voices.folder import read_folder
from earmark.voices.library import Library, NewSample, Owner, Person, own_library
from earmark.voices.names import checked_name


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
        samples: list[tuple[str, NewSample]] = []
        for clip in clips if isinstance(clips, list | tuple | Generator) else [clips]:
            called = label or name_of(clip) or f"clip {len(samples) + 1}"
            with reporting(progress), _about(called), opened(clip, Selection.of(reading)) as source:
                excerpts = speech_of_one(self._pipeline.engine, source, sung=sung, force=force)
                samples.append((called, NewSample(as_sample(excerpts, force=force), Path(called).name, sung)))
        if not samples:
            raise OptionError("give at least one clip")
        with reporting(progress):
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
        """A sample, by its id, at 16 kHz."""
        return self._library.audio(sample)

    def rename(self, who: str, new_name: str) -> Person:
        return self._library.rename(who, new_name)

    def merge(self, who: str, into: str) -> Person:
        """Gives all of one person's samples to another, whom the first one's id then means."""
        return self._library.merge(who, into)

    def unmerge(self, who: str) -> Person:
        """Undoes a merge. `who` is the name or id that the person had before it."""
        return self._library.unmerge(who)

    def remove(self, who: str, sample: str | None = None) -> None:
        """Erases a person from the file, or one of their samples."""
        self._library.remove(who, sample)

    def export(self, target: PathLike, who: Iterable[str] = ()) -> list[Person]:
        """Copies some people, or all, to a new library (.db) or a new folder of WAV files."""
        target, people = Path(target), [self.person(each) for each in who] or self.people()
        if target.is_file() or (target.is_dir() and any(target.iterdir())):
            raise VoicesError(f"{target} exists; export needs a new file or an empty folder")
        if target.suffix.lower() in exchange.LIBRARY_SUFFIXES:
            exchange.copy_people(people, self.audio, Library(target, create=True))
        else:
            exchange.export_folder(self._library, people, target)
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

        A plain folder's clips are checked as in `enroll`. With `on_error`, a refusal skips only that person.
        """
        source = Path(source)
        if not source.is_dir():
            other = Library(source)
            return exchange.copy_people(other.people(), other.audio, self._library)
        if (source / exchange.MANIFEST).is_file():
            return exchange.import_folder(source, self._library)
        added, people = [], read_folder(source)
        for done, (name, clips) in enumerate(people.items()):
            with reporting(progress):
                report("Enrolling", done, len(people))
            try:
                added.append(self.enroll(name, list(clips), force=force))
            except (VoicesError, AudioError, OptionError) as error:
                if on_error is None:
                    raise
                on_error(error)
        return added

    def calibrate(self, folder: PathLike, *, progress: Progress | None = None) -> Calibration:
        """Fits the voice model's matching to a folder of NAME/clip.*, and keeps the fit in this library."""
        with reporting(progress):
            weights, outcome = calibrating.calibrate(self._pipeline, Path(folder))
        self._library.set_calibration(Voiceprinter(self._pipeline.engine).version, weights)
        return outcome

    def reset_calibration(self) -> None:
        self._library.set_calibration(Voiceprinter(self._pipeline.engine).version, None)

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
            samples = as_sample(excerpts, force=force)
        origin = origin_of(result, speaker, None if corrected else Owner(name))
        earlier = samples_of(self._library, result, speaker)
        sample = NewSample(samples, label, sung, origin=origin)
        return self._add(name, [(label, sample)], force=force, earlier=earlier)

    def _add(
        self, name: str, samples: list[tuple[str, NewSample]], *, force: bool, earlier: Sequence[str] = ()
    ) -> Person:
        """Checks labelled samples and adds them. The `earlier` samples of the same speech become this person's too."""
        if not force:
            known, voiceprinter = self._pipeline.known, Voiceprinter(self._pipeline.engine, for_enrolment=True)
            everyone = known.of_library(self._library)
            person = self._library.find(name)
            alike = [each for each in (person.samples if person else ()) if each.sung == samples[0][1].sung]
            stored = known.sample_prints(self._library, alike) if alike else {}
            own = [stored[each.id] for each in alike]
            no_rivals = [name, *(p.name for p in self.people() if earlier and any(s.id in earlier for s in p.samples))]
            for label, sample in samples:
                voice = voiceprinter.of_sample(sample.audio, sung=sample.sung)
                with _about(label):
                    check_likeness(no_rivals, voice, own, everyone)
                own.append(voice)
        for each in earlier:
            give(self._library, each, Owner(name))
        return self._library.add(name, [sample for _, sample in samples])


@contextmanager
def _about(label: str) -> Iterator[None]:
    try:
        yield
    except VoicesError as error:
        remedy = "; --force enrols it anyway" if isinstance(error, EnrolmentError) else ""
        raise type(error)(f"cannot enrol {label}: {error}{remedy}") from error
