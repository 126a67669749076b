"""Copies people between libraries, and to and from a folder of WAV files with a list of who is who."""

import json
import re
from collections.abc import Callable
from pathlib import Path

import msgspec

from earmark.arrays import Floats
from earmark.audio.samples import RATE
from earmark.audio.source import load_mono
from earmark.audio.write import write_audio
from earmark.errors import VoicesError
from earmark.files import write_atomically
from earmark.voices.library import Library, NewSample, Person

MANIFEST = "earmark-voices.json"
LIBRARY_SUFFIXES = (".db", ".sqlite", ".sqlite3")


def copy_people(people: list[Person], audio_of: Callable[[str], Floats], target: Library) -> list[Person]:
    """`audio_of` gives a sample by its id."""
    return [
        target.add(
            person.name,
            [NewSample(audio_of(each.id), each.source, each.sung, each.added) for each in person.samples],
            (person.id, *person.former_ids),
        )
        for person in people
    ]


def export_folder(library: Library, people: list[Person], folder: Path) -> None:
    """As NAME/SAMPLE.wav, which also serves as a voices folder."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for person in people:
        for sample in person.samples:
            write_audio(folder / _folder_name(person) / f"{sample.id}.wav", [library.audio(sample.id)], RATE)
    write_atomically(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(people)))


def import_folder(folder: Path, library: Library) -> list[Person]:
    """Reads what `export_folder` wrote."""
    try:
        people = msgspec.convert(json.loads((folder / MANIFEST).read_bytes()), list[Person])
    except (ValueError, msgspec.ValidationError) as error:
        raise VoicesError(f"cannot read {folder / MANIFEST}: {error}") from error
    files = {path.stem: path for path in folder.glob("*/*.wav")}
    if missing := [each.id for person in people for each in person.samples if each.id not in files]:
        raise VoicesError(f"{folder} lacks {missing[0]}.wav, which {MANIFEST} lists")
    return copy_people(people, lambda sample: load_mono(files[sample]), library)


def _folder_name(person: Person) -> str:
    """The name, where every file system allows it."""
    safe = re.sub(r'[<>:"/\\|?*]|^\.|\.$', "_", person.name).encode()[:200].decode(errors="ignore")
    return safe if safe == person.name else f"{safe} {re.sub(r'[^0-9a-f]', '', person.id)[:6]}"
