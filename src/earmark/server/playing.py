"""Finds a recording's audio, and makes a copy that browsers can play where they cannot play the file itself."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av

from earmark.archive.originals import original_audio
from earmark.audio.samples import RATE
from earmark.audio.source import Selection, opened
from earmark.audio.write import write_audio
from earmark.files import locked
from earmark.pipeline.request import selection_of
from earmark.results.outputs import STAMPS
from earmark.results.result import Result
from earmark.server.shelf import Entry

MOST_COPIES = 10  # each takes about 60 MB an hour
_CONTAINERS = {"mp3", "mov", "ogg", "flac", "wav", "matroska"}
_CODECS = {"mp3", "aac", "opus", "vorbis", "flac", "pcm_s16le", "pcm_s24le", "pcm_f32le", "pcm_u8"}


@dataclass(frozen=True)
class Original:
    path: Path
    reading: Selection
    plays_in_browsers: bool
    seen: tuple[int, int] | None  # the file's size and time, when it was checked against the result


class Playback:
    def __init__(self, root: Path) -> None:
        self._copies = root / STAMPS / "playable"
        self._found: dict[str, Original] = {}  # a player asks for many ranges, and finding the file means hashing it

    def original(self, entry: Entry) -> Original:
        found = self._found.get(entry.id)
        if not found or found.seen != _seen(found.path):
            result = Result.load(entry.path)
            path, reading = original_audio(result, entry.path), selection_of(result, channels="mix")
            with opened(path, reading):  # so that a result cannot have any other kind of file served
                found = self._found[entry.id] = Original(path, reading, _plays_in_browsers(path), _seen(path))
        return found

    def converted(self, entry: Entry) -> Path:
        """Returns the sound as earmark heard it, in FLAC."""
        original = self.original(entry)
        copy = self._copies / f"{entry.id}-{hash(original.seen) % 2**32:x}.flac"
        if not copy.exists():
            with locked(self._copies / "lock"):
                if not copy.exists():
                    _remove(sorted(self._copies.glob("*.flac"), key=lambda p: -p.stat().st_mtime)[MOST_COPIES - 1 :])
                    with opened(original.path, original.reading) as source:
                        write_audio(copy, source.mono(), RATE, "flac")
        return copy

    def forget(self, id: str) -> None:
        self._found.pop(id, None)
        _remove(list(self._copies.glob(f"{id}-*.flac")))


def _plays_in_browsers(path: Path) -> bool:
    """A browser that lacks a video's codec plays it in silence, with no error. It may also pick another track."""
    with path.open("rb") as file, av.open(file, "r", options={"protocol_whitelist": "none"}) as container:
        codecs = [each.codec_context and each.codec_context.codec.canonical_name for each in container.streams.audio]
        return container.format.name.split(",")[0] in _CONTAINERS and len(codecs) == 1 and codecs[0] in _CODECS


def _seen(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        return (status := path.stat()).st_size, status.st_mtime_ns
    return None


def _remove(copies: list[Path]) -> None:
    for copy in copies:
        with suppress(OSError):  # on Windows, it may be playing
            copy.unlink()
