"""A short record, kept in a result's JSON, of what earmark wrote there. It shows what was later changed by hand.

It is packed, so that find-and-replace in an editor does not change it too, and it holds no name or text.
"""

import base64
import zlib
from collections.abc import Sequence
from typing import Self

import msgspec

from earmark.timeline import Segment, Span, Speaker, Turn


def checksum(value: object) -> int:
    return zlib.crc32(ascii(value).encode())


def checksum_of_times(spans: Sequence[Span]) -> int:
    return checksum([(round(span.start * 1000), round(span.end * 1000)) for span in spans])


class Seal(msgspec.Struct, array_like=True):
    names: dict[str, int]  # a checksum for each speaker's id
    turns: list[tuple[float, float, str]]
    segments: list[tuple[float, float, str | None, int]]  # with a checksum of the text
    rest: int  # a checksum of the spans of speech and music

    @classmethod
    def of(
        cls, speakers: Sequence[Speaker], turns: Sequence[Turn], segments: Sequence[Segment], rest: Sequence[Span]
    ) -> Self:
        def times(span: Span) -> tuple[float, float]:
            return round(float(span.start), 3), round(float(span.end), 3)

        return cls(
            {each.id: checksum(each.name) for each in speakers},
            [(*times(turn), turn.speaker) for turn in turns],
            [(*times(segment), segment.speaker, checksum(segment.text)) for segment in segments],
            checksum_of_times(rest),
        )

    def packed(self) -> str:
        return base64.b64encode(zlib.compress(msgspec.json.encode(self), 1)).decode()

    @classmethod
    def unpacked(cls, text: object) -> Self | None:
        """Returns None for a result that has no seal, or a damaged one."""
        try:
            return msgspec.json.decode(zlib.decompress(base64.b64decode(str(text))), type=cls)
        except (ValueError, zlib.error, msgspec.MsgspecError):
            return None
