"""The formats, by name."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from earmark.errors import OptionError
from earmark.results import documents, page, subtitles, tables
from earmark.results.content import Content
from earmark.results.export_options import ExportOptions
from earmark.results.sharing import shared


@dataclass(frozen=True)
class Writer:
    write: Callable[[Content, ExportOptions], str | bytes]
    media_type: str = "text/plain"
    needs_times: bool = True


def _json(result: Content, _: ExportOptions) -> str:
    return json.dumps(result.to_dict(), ensure_ascii=False) + "\n"


WRITERS = {
    "txt": Writer(tables.txt, needs_times=False),
    "json": Writer(_json, "application/json"),
    "md": Writer(documents.markdown, "text/markdown", needs_times=False),
    "docx": Writer(
        documents.docx, "application/vnd.openxmlformats-officedocument.wordprocessingml.document", needs_times=False
    ),
    "srt": Writer(subtitles.srt),
    "vtt": Writer(subtitles.vtt, "text/vtt"),
    "rttm": Writer(lambda result, _: tables.rttm(result)),
    "csv": Writer(lambda result, _: tables.csv_table(result), "text/csv"),
    "labels": Writer(tables.labels),
    "html": Writer(lambda result, _: page.standalone(result), "text/html"),
}


def writer_for(format: str) -> Writer:
    if format not in WRITERS:
        raise OptionError(f"unknown format {format!r}; choose from {', '.join(WRITERS)}")
    return WRITERS[format]


def written(result: Content, format: str, options: ExportOptions) -> str | bytes:
    """Returns text, or bytes for a format that is not text."""
    return writer_for(format).write(shared(result, options), options)
