"""Copies people between libraries, and to and from a folder of WAV files with a list of who is who."""

import json
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from earmark.arrays import Floats
from earmark.audio.samples import RATE
from earmark.audio.source import load_mono
from earmark.audio.write import write_audio
from earmark.errors import VoicesError
from earmark.files import atomic, scratch_beside, write_atomically
from earmark.voices.database import make_file
from earmark.voices.folder import clips_by_name, read_folder
from earmark.voices.library import Library, NewSample, Person

MANIFEST = "earmark-voices.json"
LIBRARY_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_SCRATCH = ".earmark-*.part"


@dataclass(frozen=True)
class Export:
    """Holds the people of another library, or of an exported folder."""

    people: Sequence[Person]
    audio_of: Callable[[str], Floats]  # gives a sample by its id

    def samples(self, person: Person) -> list[NewSample]:
        return [NewSample(self.audio_of(each.id), each.source, each.sung, each.added) for each in person.samples]

    def copy(self, person: Person, target: Library, name: str | None = None) -> Person:
        return target.add(name or person.name, self.samples(person), (person.id, *person.former_ids))

    def write(self, target: Path) -> None:
        """Writes a new library or folder that only its owner can read. If it is cut off, it can simply be run again."""
        if target.is_file() or (target.is_dir() and any(not each.match(_SCRATCH) for each in target.iterdir())):
            raise VoicesError(f"{target} exists; export needs a new file or an empty folder")
        if target.suffix.lower() in LIBRARY_SUFFIXES:
            self._write_library(target)
        else:
            self._write_folder(target)

    def _write_library(self, path: Path) -> None:
        with atomic(path) as scratch:
            make_file(scratch)
            library = Library(scratch)
            for person in self.people:
                self.copy(person, library)

    def _write_folder(self, folder: Path) -> None:
        """The files are NAME/SAMPLE.wav, so the folder also serves as a plain folder of voices."""
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for left_over in folder.glob(_SCRATCH):
            shutil.rmtree(left_over)
        scratch = scratch_beside(folder / MANIFEST)  # inside, since the folder may be a drive of its own
        scratch.mkdir(mode=0o700)
        try:
            for person in self.people:
                for sample in person.samples:
                    file = scratch / _folder_name(person) / f"{sample.id}.wav"
                    make_file(file)
                    write_audio(file, [self.audio_of(sample.id)], RATE)
            # The list goes first, so that an import notices any person who is missing.
            make_file(scratch / MANIFEST)
            write_atomically(scratch / MANIFEST, msgspec.json.format(msgspec.json.encode(self.people)))
            for each in sorted(scratch.iterdir(), key=Path.is_dir):
                each.rename(folder / each.name)
        finally:
            shutil.rmtree(scratch)


def read_export(folder: Path) -> tuple[Export, dict[str, list[Path]]]:
    """Returns the people that a folder's list names, if it has one, and by name the clips that it does not list."""
    if not (folder / MANIFEST).is_file():
        return Export([], load_mono), read_folder(folder)
    try:
        people = msgspec.convert(json.loads((folder / MANIFEST).read_bytes()), list[Person])
    except (ValueError, msgspec.ValidationError) as error:
        raise VoicesError(f"cannot read {folder / MANIFEST}: {error}") from error
    found, ids = clips_by_name(folder), {each.id for person in people for each in person.samples}
    files = {clip.stem: clip for clips in found.values() for clip in clips if clip.stem in ids}
    if missing := ids - files.keys():
        raise VoicesError(f"{folder} lacks {min(missing)}.wav, which {MANIFEST} lists")
    names = {_folder_name(person): person.name for person in people}
    added = {names.get(name, name): [clip for clip in clips if clip.stem not in ids] for name, clips in found.items()}
    return Export(people, lambda sample: load_mono(files[sample])), {name: own for name, own in added.items() if own}


def _folder_name(person: Person) -> str:
    """Returns the name, changed if some file system would not allow it."""
    safe = re.sub(r'[<>:"/\\|?*]|^\.|\.$', "_", person.name).encode()[:200].decode(errors="ignore")
    return safe if safe == person.name else f"{safe} {re.sub(r'[^0-9a-f]', '', person.id)[:6]}"
