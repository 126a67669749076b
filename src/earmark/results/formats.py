"""The text formats, by name."""

import json
from collections.abc import Callable

from earmark.errors import OptionError
from earmark.results import page, subtitles, tables
from earmark.results.content import Content

WRITERS: dict[str, Callable[[Content], str]] = {
    "txt": tables.txt,
    "json": lambda result: json.dumps(result.to_dict(), ensure_ascii=False) + "\n",
    "srt": subtitles.srt,
    "vtt": subtitles.vtt,
    "rttm": tables.rttm,
    "csv": tables.csv_table,
    "labels": tables.labels,
    "html": page.standalone,
}


def writer_for(format: str) -> Callable[[Content], str]:
    if format not in WRITERS:
        raise OptionError(f"unknown format {format!r}; choose from {', '.join(WRITERS)}")
    return WRITERS[format]
