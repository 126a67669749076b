"""What a live stream reports."""

from dataclasses import dataclass
from typing import Any, Literal

from earmark.results.content import plain
from earmark.timeline import Word


@dataclass(frozen=True, slots=True, kw_only=True)
class LiveEvent:
    """Times are seconds from the stream's beginning."""

    kind: Literal["speech_start", "speech_end", "speaker", "partial", "utterance", "behind", "dropped"]
    time: float  # when it happened; for a speaker or an utterance, when they began
    heard: float  # how much audio it took to know
    end: float | None = None
    speaker: str | None = None  # a label that stays with the voice for the whole stream
    name: str | None = None
    confidence: float | None = None
    person: str | None = None
    best_effort: str | None = None
    text: str | None = None  # the words so far, an utterance's words, or the message of `behind` and `dropped`
    words: tuple[Word, ...] | None = None

    def to_dict(self) -> dict[str, Any]:
        always = ("speaker", "name") if self.kind in ("speaker", "partial", "utterance") else ()
        return {name: value for name, value in plain(self).items() if value is not None or name in always}
