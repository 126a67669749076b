"""What every task returns, and its JSON form."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec

from earmark.errors import ResultError
from earmark.files import PathLike, write_atomically
from earmark.timeline import Segment, Span, Speaker, Turn

SCHEMA = 1
BEST_EFFORT = " (best effort)"


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """Which file a result was made from, and how it was read, so that later commands hear the same."""

    sha256: str
    track: int | None = None
    channels: Literal["mix", "separate"] = "mix"
    start: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Result:
    """A field that the task did not compute is None, and is left out of the JSON."""

    source: str | None  # None for an array or a stream
    duration: float
    language: str | None = None
    models: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()  # about the input, such as that it is cut short
    audio: Provenance | None = None
    speech: tuple[Span, ...] | None = None
    music: tuple[Span, ...] | None = None
    speakers: tuple[Speaker, ...] | None = None
    turns: tuple[Turn, ...] | None = None
    segments: tuple[Segment, ...] | None = None

    def label(self, speaker: str | None) -> str:
        """What to call a speaker: their name if it is known, else their id."""
        return next((each.name for each in self.speakers or () if each.id == speaker), None) or speaker or ""

    def shown(self, speaker: str | None) -> str:
        """`label`, marked where the name is only a best effort."""
        unsure = any(each.id == speaker and each.best_effort for each in self.speakers or ())
        return self.label(speaker) + BEST_EFFORT * unsure

    def speaker(self, id: str) -> Speaker:
        speakers = {each.id: each for each in self.speakers or ()}
        if id not in speakers:
            raise ResultError(f"it has no speaker {id}" + (f", only {', '.join(speakers)}" if speakers else ""))
        return speakers[id]

    def render(self, format: str) -> str:
        """As txt, json, srt, vtt, rttm, csv, labels (Audacity's) or html."""
        from earmark.results.formats import writer_for

        return writer_for(format)(self)

    def encode(self, format: str) -> bytes:
        """`render` in UTF-8."""
        return utf8(self.render(format))

    def save(self, path: PathLike, *, format: str | None = None) -> None:
        """Writes the format that the file name ends in, unless `format` says otherwise."""
        content = self.encode(format or Path(path).suffix[1:].lower())
        try:
            write_atomically(Path(path), content)
        except OSError as error:
            raise ResultError(f"cannot write {path}: {error.strerror}") from error

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, with numbers rounded to three decimals."""
        always = {"source"} if self.segments is None else {"source", "language"}
        content = {name: value for name, value in plain(self).items() if value is not None or name in always}
        return {"schema": SCHEMA, **content}

    def rounded(self) -> "Result":
        """As it would be after saving and loading."""
        return self.from_dict(self.to_dict())

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> "Result":
        schema = content.get("schema") if isinstance(content, Mapping) else None
        if not isinstance(schema, int):
            raise ResultError("it is not an earmark result")
        if schema > SCHEMA:
            raise ResultError(f"it has schema {schema}, and this earmark reads up to {SCHEMA}; upgrade earmark")
        try:
            return msgspec.convert(content, cls)  # it ignores keys that it does not know, so users may add their own
        except msgspec.ValidationError as error:
            raise ResultError(f"it is not a whole earmark result ({error})") from error

    @classmethod
    def load(cls, path: PathLike) -> "Result":
        try:
            return cls.from_dict(json.loads(Path(path).read_bytes()))
        except OSError as error:
            raise ResultError(f"cannot read {path}: {error.strerror}") from error
        except (ValueError, RecursionError) as error:
            cause = error if isinstance(error, ResultError) else f"it is not JSON ({error})"
            raise ResultError(f"cannot read {path}: {cause}") from error


def utf8(text: str) -> bytes:
    """Bytes of a file name that are not text become escapes, which JSON reads back."""
    return text.encode("utf-8", "backslashreplace")


def plain(value: Any) -> Any:
    """As JSON holds it."""
    if isinstance(value, float):
        return round(value, 3)
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    if is_dataclass(value):
        return {each.name: plain(getattr(value, each.name)) for each in fields(value)}
    return value
