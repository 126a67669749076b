"""What the pipeline needs of a speech recogniser."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from earmark.arrays import Floats
from earmark.errors import OptionError
from earmark.options import Options
from earmark.timeline import Word


@dataclass(frozen=True, kw_only=True)
class Decoding(Options):
    """The options that steer a recogniser."""

    language: str | None = None
    prompt: str | None = None
    translate: bool = False
    beam_size: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= self.beam_size <= 20:
            raise OptionError(f"the beam size must be from 1 to 20, not {self.beam_size}")


class Transcriber(Protocol):
    """An implementation is made with its model's name, a number of threads and the device's name."""

    at_once: int  # the calls that it can serve side by side

    def check(self, decoding: Decoding) -> None:
        """Raises an `OptionError` if this model cannot do what is asked."""
        ...

    def encode(self, samples: Floats) -> Any:
        """Turns one window of audio at 16 kHz into whatever the other methods take."""
        ...

    def language_of(self, windows: Sequence[Any]) -> str: ...

    def decode(self, windows: Sequence[Any], decoding: Decoding) -> list[list[Word]]:
        """Returns each window's words on its own clock. A word's text keeps the space before it."""
        ...
