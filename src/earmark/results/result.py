"""What every task returns: the content, with the means to write and read it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from earmark.errors import ResultError
from earmark.files import PathLike, write_atomically
from earmark.results.content import Content, utf8
from earmark.results.formats import writer_for
from earmark.results.history import History


@dataclass(frozen=True, kw_only=True)
class Result(Content):
    def render(self, format: str) -> str:
        """As txt, json, srt, vtt, rttm, csv, labels (Audacity's) or html."""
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

    @classmethod
    def of(cls, content: Content) -> Self:
        return cls(**vars(content))

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> Self:
        return cls.of(History.from_dict(content).view)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Reads a saved result as people have edited it."""
        return cls.of(History.load(path).view)
