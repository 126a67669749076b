"""What a result holds, and its JSON form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache
from itertools import chain
from typing import Any, Literal, Self, TypeVar

import msgspec

from earmark.errors import ResultError
from earmark.results.seal import Seal
from earmark.timeline import Segment, Span, Speaker, Turn, Word

T = TypeVar("T")

SCHEMA = 1
LATEST = 1000 * 3600  # seconds; a part of a recording may start past the limit on length
BEST_EFFORT = " (best effort)"


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """Which file a result was made from, and how it was read, so that later commands hear the same."""

    sha256: str
    track: int | None = None
    channels: Literal["mix", "separate"] = "mix"
    start: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Content:
    """A field that the task did not compute is None, and is left out of the JSON."""

    source: str | None  # None for an array or a stream
    duration: float
    language: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)  # the task, its models, and options that were changed
    models: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()  # about the input, such as that it is cut short
    audio: Provenance | None = None
    speech: tuple[Span, ...] | None = None
    music: tuple[Span, ...] | None = None
    speakers: tuple[Speaker, ...] | None = None
    turns: tuple[Turn, ...] | None = None
    segments: tuple[Segment, ...] | None = None

    @property
    def covered(self) -> Span:
        """The part of the recording that was listened to."""
        return Span(self.audio.start if self.audio else 0.0, self.duration)

    def label(self, speaker: str | None) -> str:
        """What to call a speaker: their name if it is known, else their id."""
        return next((each.name for each in self.speakers or () if each.id == speaker), None) or speaker or ""

    def shown(self, speaker: str | None) -> str:
        """Returns the speaker's `label`, marked where the name is only a best effort."""
        unsure = any(each.id == speaker and each.best_effort for each in self.speakers or ())
        return self.label(speaker) + BEST_EFFORT * unsure

    def speaker(self, id: str) -> Speaker:
        speakers = {each.id: each for each in self.speakers or ()}
        if id not in speakers:
            raise ResultError(f"it has no speaker {id}" + (f", only {', '.join(speakers)}" if speakers else ""))
        return speakers[id]

    def all_turns(self) -> Sequence[Turn]:
        """Returns the turns, counting an identified clip as one turn."""
        if self.turns is not None:
            return self.turns
        return [Turn(self.covered.start, self.duration, each.id) for each in self.speakers or ()]

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, with numbers rounded to three decimals."""
        always = {"source"} if self.segments is None else {"source", "language"}
        content = {name: value for name, value in plain(self).items() if value is not None or name in always}
        return {"schema": SCHEMA, **content, "seal": self.seal().packed()}

    def seal(self) -> Seal:
        rest = [*(self.speech or ()), *(self.music or ())]
        return Seal.of(self.speakers or (), self.turns or (), self.segments or (), rest)

    def rounded(self) -> Self:
        return rounded(self)

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> Self:
        schema = content.get("schema") if isinstance(content, Mapping) else None
        if not isinstance(schema, int):
            raise ResultError("it is not an earmark result")
        if schema > SCHEMA:
            raise ResultError(f"it has schema {schema}, and this earmark reads up to {SCHEMA}; upgrade earmark")
        try:
            found = msgspec.convert(content, cls)  # it ignores keys that it does not know, so users may add their own
        except msgspec.ValidationError as error:
            raise ResultError(f"it is not a whole earmark result ({error})") from error
        _check_times(found)
        return found


def _check_times(content: Content) -> None:
    spans = [*chain(content.speech or (), content.music or (), content.turns or (), content.segments or ())]
    words = (word for segment in content.segments or () for word in segment.words)
    backwards = (span for span in spans if span.end < span.start)
    outside = (
        s for s in chain([content.covered], spans, words) if not (0 <= s.start <= LATEST and 0 <= s.end <= LATEST)
    )  # or NaN
    if wrong := next(chain(backwards, outside), None):
        raise ResultError(f"it has an impossible time, from {wrong.start} to {wrong.end} seconds")


def utf8(text: str) -> bytes:
    """Bytes of a file name that are not text become escapes, which JSON reads back."""
    return text.encode("utf-8", "backslashreplace")


def as_a_file(content: str | bytes, format: str) -> bytes:
    """Encodes text as UTF-8. Excel reads a CSV file as that only if it starts with a byte order mark."""
    if isinstance(content, bytes):
        return content
    return utf8("\ufeff" + content if format == "csv" and not content.isascii() else content)


def rounded(value: T) -> T:
    """A result, or a part of one, as it would be after saving and loading."""
    return msgspec.convert(plain(value), type(value))


def plain(value: Any) -> Any:
    """Returns a value as JSON holds it: dataclasses become dicts, and numbers have three decimals."""
    if type(value) is Word:  # nine tenths of a transcript, so they are spared the general way
        start, end, probability = round(value.start, 3), round(value.end, 3), round(value.probability, 3)
        return {"start": start, "end": end, "text": value.text, "probability": probability}
    if isinstance(value, float):
        return round(value, 3)
    if isinstance(value, str):
        return value
    kind: type = type(value)
    if (names := _field_names(kind)) is not None:
        return {name: plain(getattr(value, name)) for name in names}
    return [plain(item) for item in value] if isinstance(value, tuple | list) else value


@cache
def _field_names(kind: type) -> list[str] | None:
    return [each.name for each in fields(kind)] if is_dataclass(kind) else None
