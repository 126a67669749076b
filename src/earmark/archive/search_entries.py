"""What the search index keeps of one saved result."""

from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, groupby
from pathlib import Path
from typing import Annotated, Self

import msgspec

from earmark.results.content import SCHEMA, utf8
from earmark.results.folding import bare_words
from earmark.results.seal import Seal
from earmark.timeline import Speaker, Turn, spans_by_speaker, total_duration

_Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e6)]  # `Result.load` is the judge of any other time


class Spoken(msgspec.Struct, frozen=True, array_like=True):
    """How much one speaker says in one recording."""

    seconds: float
    turns: int  # how often they take over from someone else
    words: int | None  # None where the result has no words
    first: float  # when they are first heard


class Recording(msgspec.Struct, frozen=True):
    """A saved result without its times and words."""

    path: str  # of the JSON file
    modified: float  # when that file was last written, in seconds since 1970
    source: str | None
    duration: float
    language: str | None
    speakers: tuple[Speaker, ...]
    airtime: dict[str, Spoken]  # by speaker id


class Line(msgspec.Struct, gc=False, array_like=True):
    """A segment, or a turn where there are no words."""

    start: float
    end: float
    speaker: str | None
    text: str


_read_line = msgspec.msgpack.Decoder(Line).decode


@dataclass(frozen=True, slots=True)
class Transcript:
    """The lines of a result, packed so that one can be found and read without unpacking the rest."""

    packed: bytes  # each line in MessagePack
    offsets: bytes  # unsigned ints: where each line starts in the bare text, and the end; then the same for `packed`

    @classmethod
    def of(cls, lines: Sequence[Line]) -> tuple[bytes, Self]:
        """Returns the bare text too: all the bare words in UTF-8, with a space before and after each."""
        bare = [" ".join(["", *bare_words(line.text)]).encode() for line in lines]
        packed = list(map(msgspec.msgpack.encode, lines))
        offsets = array("I", [*accumulate(map(len, bare), initial=0), *accumulate(map(len, packed), initial=0)])
        return b"".join(bare) + b" ", cls(b"".join(packed), offsets.tobytes())

    def __len__(self) -> int:
        return len(self.offsets) // 8 - 1

    def lines(self, first: int, stop: int) -> list[Line]:
        """Returns those that exist of the lines from `first` up to `stop`."""
        count = len(self)
        starts = memoryview(self.offsets).cast("I")[count + 1 :]
        return [_read_line(self.packed[starts[n] : starts[n + 1]]) for n in range(max(first, 0), min(stop, count))]

    def lines_at(self, start: int, end: int) -> tuple[int, int]:
        """Returns the first line that holds this slice of the bare text, and the one after the last."""
        starts = memoryview(self.offsets).cast("I")[: len(self) + 1]
        return bisect_right(starts, start) - 1, bisect_right(starts, end - 1)


@dataclass(frozen=True)
class Entry:
    recording: Recording
    bare: bytes
    transcript: Transcript


class _Stretch(msgspec.Struct, gc=False):
    start: _Seconds
    end: _Seconds
    speaker: str | None = None
    text: str = ""
    words: list[msgspec.Raw] = []  # only counted: their times are nine tenths of the file


class _Outline(msgspec.Struct):
    schema: Annotated[int, msgspec.Meta(le=SCHEMA)]
    source: str | None
    duration: _Seconds
    language: str | None = None
    speakers: tuple[Speaker, ...] | None = None
    turns: list[_Stretch] | None = None
    segments: list[_Stretch] | None = None
    seal: str | None = None

    def has_its_sealed_speakers(self) -> bool:
        """Tells whether who speaks when is as earmark wrote it. A change by hand reaches further than it shows."""
        if (seal := Seal.unpacked(self.seal)) is None:
            return True
        turns, segments = ([(s.start, s.end, s.speaker) for s in each or ()] for each in (self.turns, self.segments))
        return turns == seal.turns and segments == [row[:3] for row in seal.segments]


def read_entry(path: Path) -> Entry:
    """Reads a saved result. The recording's `path` and `modified` are left for the index to fill in."""
    outline = _outline(path)
    speakers = outline.speakers or ()
    clip = [_Stretch(0, outline.duration, each.id) for each in speakers]
    stretches = next(each for each in (outline.segments, outline.turns, clip) if each is not None)
    turns = [Turn(each.start, each.end, each.speaker or "") for each in outline.turns or stretches]
    spans, taken = spans_by_speaker(turns), Counter(id for id, _ in groupby(turn.speaker for turn in turns))
    words: Counter[str | None] = Counter()
    for segment in outline.segments or ():
        words[segment.speaker] += len(segment.words or segment.text.split())

    def spoken(id: str) -> Spoken:
        own, said = spans.get(id, []), None if outline.segments is None else words[id]
        return Spoken(total_duration(own), taken[id], said, own[0].start if own else 0.0)

    airtime = {each.id: spoken(each.id) for each in speakers}
    recording = Recording("", 0, outline.source, outline.duration, outline.language, speakers, airtime)
    return Entry(recording, *Transcript.of([Line(each.start, each.end, each.speaker, each.text) for each in stretches]))


def _outline(path: Path) -> _Outline:
    with suppress(OSError, ValueError, msgspec.MsgspecError, RecursionError):
        outline = msgspec.json.decode(path.read_bytes(), type=_Outline)
        if outline.has_its_sealed_speakers():
            return outline
    from earmark.results.result import Result

    result = Result.load(path)  # it is slower, but it reads more, and says what is wrong

    def stretches(spans: Sequence[Turn] | None) -> list[_Stretch] | None:
        return None if spans is None else [_Stretch(each.start, each.end, each.speaker) for each in spans]

    segments = [
        _Stretch(each.start, each.end, each.speaker, utf8(each.text).decode(), [msgspec.Raw()] * len(each.words))
        for each in result.segments or ()
    ]
    return _Outline(
        SCHEMA,
        result.source,
        result.duration,
        result.language,
        result.speakers,
        stretches(result.turns),
        None if result.segments is None else segments,
    )
