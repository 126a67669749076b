"""Reads a plain folder of voices: NAME/clip.*"""

from pathlib import Path
from typing import NoReturn

from earmark.audio.media_files import is_media
from earmark.errors import VoicesError
from earmark.files import walk
from earmark.voices.names import name_key, tidy_name


def read_folder(folder: Path) -> dict[str, list[Path]]:
    """Each person's clips. Names that differ only in case or spacing are one person."""

    def refuse(error: OSError) -> NoReturn:
        raise VoicesError(f"cannot read the voices folder {error.filename}: {error.strerror}") from error

    names: dict[str, str] = {}
    people: dict[str, list[Path]] = {}
    for clip in filter(is_media, walk(folder, on_error=refuse)):
        if clip.parent == folder:
            raise VoicesError(f"{clip} belongs to nobody; move it into a folder named after its speaker")
        name = tidy_name(clip.relative_to(folder).parts[0])
        people.setdefault(names.setdefault(name_key(name), name), []).append(clip)
    if not people:
        raise VoicesError(f"{folder} has no voices; it needs a folder for each person: NAME/clip.wav")
    return people
