"""Reads a plain folder of voices: NAME/clip.*"""

import logging
from functools import lru_cache
from pathlib import Path
from typing import NoReturn

from earmark.audio.media_files import is_media
from earmark.errors import VoicesError
from earmark.files import walk
from earmark.voices.names import UNKNOWN, name_key, tidy_name


def read_folder(folder: Path) -> dict[str, list[Path]]:
    """Returns each person's clips, and refuses a folder that has none."""
    if people := clips_by_name(folder):
        return people
    raise VoicesError(f"{folder} has no voices; it needs a folder for each person: NAME/clip.wav")


def clips_by_name(folder: Path) -> dict[str, list[Path]]:
    """Names that differ only in case or spacing are one person, and a folder called "unknown" is nobody."""

    def refuse(error: OSError) -> NoReturn:
        raise VoicesError(f"cannot read the voices folder {error.filename}: {error.strerror}") from error

    names: dict[str, str] = {}
    people: dict[str, list[Path]] = {}
    for clip in filter(is_media, walk(folder, on_error=refuse)):
        if clip.parent == folder:
            raise VoicesError(f"{clip} belongs to nobody; move it into a folder named after its speaker")
        name = tidy_name(clip.relative_to(folder).parts[0])
        people.setdefault(names.setdefault(name_key(name), name), []).append(clip)
    if UNKNOWN in names and (clips := people.pop(names[UNKNOWN])):
        warn_once(f"{folder / clips[0].relative_to(folder).parts[0]} is passed over, since unknown is no name")
    return people


@lru_cache(maxsize=1024)
def warn_once(message: str) -> None:
    """The known voices are looked at again for every recording, and every few seconds in a live stream."""
    logging.getLogger(__name__).warning("%s", message)
