"""What every task returns: the content, with the means to write and read it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from earmark.errors import OptionError, ResultError
from earmark.files import PathLike, write_atomically
from earmark.results.content import Content, as_a_file
from earmark.results.export_options import ExportOptions
from earmark.results.formats import written
from earmark.results.history import History
from earmark.results.rows import joined


@dataclass(frozen=True, kw_only=True)
class Result(Content):
    @property
    def text(self) -> str:
        """All the words, without names or times."""
        return joined(segment.text for segment in self.segments or ())

    def render(self, format: str, **options: Any) -> str:
        """Returns txt, md, json, srt, vtt, rttm, csv, labels (Audacity's) or html.

        The options are `start` and `end` for a quote, `anonymize`, `times` and `labels`.
        """
        content = written(self, format, ExportOptions.of(options))
        if isinstance(content, bytes):
            raise OptionError(f"{format} is not text; use encode or save")
        return content

    def encode(self, format: str, **options: Any) -> bytes:
        """Returns what a file holds in any format that `render` takes, or in docx."""
        return as_a_file(written(self, format, ExportOptions.of(options)), format)

    def save(self, path: PathLike, *, format: str | None = None, **options: Any) -> None:
        """Writes the format that the file name ends in, unless `format` says otherwise."""
        content = self.encode(format or Path(path).suffix[1:].lower(), **options)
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
