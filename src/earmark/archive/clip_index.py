"""A data set's metadata.jsonl. People edit it, so earmark keeps a record of what it wrote, and changes only that."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from earmark.errors import ResultError
from earmark.files import write_atomically
from earmark.results.content import utf8
from earmark.timeline import Span

METADATA, RECORD, LOCK = "metadata.jsonl", ".earmark-clips", ".earmark-lock"
_FILE_NAME = re.compile(r"([0-9a-f]+)/(\d+)(-\d+)?\.wav")  # the episode, the start in milliseconds, the channel

Row = dict[str, Any]


@dataclass(frozen=True)
class Clip:
    """A line of the metadata. No field is ever null, which the loader could not give a type."""

    file_name: str
    text: str
    speaker: str  # the name, or else an id that no other episode has
    language: str
    source: str
    start: float
    end: float
    duration: float


class ClipIndex:
    """The caller holds the folder's lock. A row is a person's if it differs from the record, or if they deleted it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._rows = _read(folder / METADATA)
        self._record = _read(folder / RECORD) if (folder / METADATA).exists() else {}
        if not self._record and not all(map(_FILE_NAME.fullmatch, self._rows)):
            raise ResultError(f"{folder / METADATA} is not earmark's; choose another folder")
        self._episodes: dict[str, list[str]] = {}  # the earlier clips' file names
        for name in self._record | self._rows:
            if match := _FILE_NAME.fullmatch(name):
                self._episodes.setdefault(match[1], []).append(name)
        self._dropped: set[str] = set()

    def has_room_for(self, clip: Clip, redacted: Sequence[Span]) -> bool:
        """Tells whether a clip may be cut.

        There is none where a person has deleted a clip, or has edited one that was cut otherwise.
        """
        return not any(
            self._is_persons(name) and not self._touches(name, redacted) and self._shares_audio(name, clip)
            for name in self._episodes.get(Path(clip.file_name).parent.name, ())
            if not (name in self._rows and self._is_same_cut(name, clip))
        )

    def replace(
        self, episode: str, fresh: Sequence[Clip], redacted: Sequence[Span], in_scope: Callable[[str], bool]
    ) -> None:
        """Puts fresh clips in place of the earlier ones whose speakers are `in_scope`, unless there are none."""
        edits: dict[str, Row] = {}
        for name in self._episodes.get(episode, ()):
            row, written = self._rows.get(name), self._record.get(name, {})
            if row is None:
                if self._touches(name, redacted):  # the record must not keep redacted words either
                    self._record[name] = written | {"text": ""}
                continue
            overlapped = any(self._shares_audio(name, clip) for clip in fresh)
            superseded = overlapped or (bool(fresh) and in_scope(str(row.get("speaker"))))
            if self._touches(name, redacted) or (superseded and row == written):
                self._rows.pop(name)
                self._record.pop(name, None)
                self._dropped.add(name)
            else:
                edits[name] = {key: value for key, value in row.items() if written.get(key) != value}
        for clip in fresh:
            self._record[clip.file_name] = asdict(clip)
            self._rows[clip.file_name] = asdict(clip) | edits.get(clip.file_name, {})

    def save(self) -> None:
        """Writes the metadata and the record, and deletes the clips that were dropped.

        The record goes second: if it lags after a crash, rows pass for a person's, and so are kept.
        """
        _write(self._folder / METADATA, self._rows.values())
        _write(self._folder / RECORD, self._record.values())
        for name in self._dropped - self._rows.keys():
            (self._folder / name).unlink(missing_ok=True)

    def _is_persons(self, name: str) -> bool:
        return self._rows.get(name) != self._record.get(name)

    def _span(self, name: str) -> Span:
        row = self._record.get(name) or self._rows.get(name, {})
        start, end = row.get("start"), row.get("end")
        return Span(start, end) if isinstance(start, int | float) and isinstance(end, int | float) else Span(0, 0)

    def _touches(self, name: str, spans: Sequence[Span]) -> bool:
        return any(span.shared_with(self._span(name)) > 0 for span in spans)

    def _is_same_cut(self, name: str, clip: Clip) -> bool:
        return name == clip.file_name and self._span(name) == Span(clip.start, clip.end)

    def _shares_audio(self, name: str, clip: Clip) -> bool:
        same_channel = name.partition("-")[2] == clip.file_name.partition("-")[2]
        return name == clip.file_name or (same_channel and self._touches(name, [Span(clip.start, clip.end)]))


def _read(path: Path) -> dict[str, Row]:
    """Returns the rows by their file names."""
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except FileNotFoundError:
        return {}
    except UnicodeError as error:
        raise ResultError(f"{path} is not UTF-8 text; save it as that") from error
    rows = {}
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                row = json.loads(line)
                rows[str(row["file_name"])] = row
        except (ValueError, TypeError, KeyError) as error:
            raise ResultError(f"line {number} of {path} is not a JSON object with a file_name") from error
    return rows


def _write(path: Path, rows: Iterable[Row]) -> None:
    write_atomically(path, utf8("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)))
