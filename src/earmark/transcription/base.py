"""What the pipeline needs of a speech recogniser, and the options that steer one."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol, Self, runtime_checkable

from earmark.arrays import Floats
from earmark.errors import OptionError
from earmark.options import Options
from earmark.timeline import Word
from earmark.transcription.vocabulary import MOST_TERMS, read_terms, terms_in_names, tidied

Odds = dict[str, float]  # the natural log of how likely each language is

_WHISPERS_CODES = {"jv": "jw", "nb": "no"}  # where ISO 639-1 has another


@dataclass(frozen=True, kw_only=True)
class Decoding(Options):
    """The options that steer a recogniser."""

    language: str | None = None  # a code, or several with commas between them
    prompt: str | None = None
    vocabulary: tuple[str, ...] = ()  # any list of terms will do, or the `Path` of a file with a term a line
    translate: bool = False
    beam_size: int = 3  # Whisper's

    def __post_init__(self) -> None:
        given: object = self.vocabulary
        terms = read_terms(Path(given)) if isinstance(given, os.PathLike) else given or ()
        if not isinstance(terms, list | tuple | set) or not all(isinstance(term, str) for term in terms):
            raise OptionError(f"vocabulary must be a list of terms or a file's pathlib.Path, not {given!r}")
        object.__setattr__(self, "vocabulary", tidied(sorted(terms) if isinstance(terms, set) else terms))
        super().__post_init__()
        if not 1 <= self.beam_size <= 20:
            raise OptionError(f"the beam size must be from 1 to 20, not {self.beam_size}")

    @property
    def languages(self) -> list[str]:
        """The languages that may be spoken, as the recognisers name them. If there are none, any may be."""
        codes = (self.language or "").lower().replace(",", " ").split()
        return list(dict.fromkeys(_WHISPERS_CODES.get(code, code) for code in codes))

    @property
    def only_language(self) -> str | None:
        return self.languages[0] if len(self.languages) == 1 else None

    def expecting(self, names: Iterable[str]) -> Self:
        """Adds the names of the people who speak to the vocabulary."""
        return replace(self, vocabulary=(*self.vocabulary, *terms_in_names(names))[:MOST_TERMS])


class Transcriber(Protocol):
    """An implementation is made with its model's name, a number of threads and the device's name."""

    name: str
    languages: Collection[str]
    at_once: int  # the number of calls is made a multiple of this, so that they end together
    window: float  # the most seconds to give it as one clip
    batch: float  # the seconds that are best given to one call
    fills_windows: bool  # a clip costs as much however short it is, so the turns of all speakers are packed together

    def check(self, decoding: Decoding) -> None:
        """Raises an `OptionError` if this model cannot do what is asked."""
        ...

    def transcribe(self, clips: Sequence[Floats], decoding: Decoding) -> list[list[Word]]:
        """Returns the words of each clip of 16 kHz audio, on its own clock. A word's text keeps the space before it."""
        ...


@runtime_checkable
class Listener(Protocol):
    """A recogniser that can tell a language by ear, and must be told which one to write."""

    def odds(self, clips: Sequence[Floats]) -> list[Odds]: ...
