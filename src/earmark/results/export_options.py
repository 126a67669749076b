"""The options of an export."""

from dataclasses import dataclass

from earmark.errors import OptionError
from earmark.options import Options


@dataclass(frozen=True, kw_only=True)
class ExportOptions(Options):
    start: float | None = None  # seconds; with `end`, it makes a quote, whose times stay those of the recording
    end: float | None = None
    anonymize: bool = False
    times: bool = True  # txt, md and docx can do without them
    labels: bool = True  # who speaks

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= (self.start or 0) < (float("inf") if self.end is None else self.end):
            raise OptionError("start must be 0 or more, and end must come after it")
