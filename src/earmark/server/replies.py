"""Replies that several routes share."""

import json
from urllib.parse import quote

from fastapi import Response

from earmark.results.formats import writer_for
from earmark.results.result import Result


def as_json(content: object) -> Response:
    """For large replies, which need no validation, and for file names that are not text, which need escapes."""
    return Response(json.dumps(content, separators=(",", ":")), media_type="application/json")


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='', errors='replace')}"}


def download(result: Result, name: str, format: str) -> Response:
    name = name.replace("\\", "/").rpartition("/")[2] or "recording"
    return Response(result.encode(format), 200, attachment(f"{name}.{format}"), writer_for(format).media_type)
