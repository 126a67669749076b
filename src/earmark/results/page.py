"""A result as one HTML file: the viewer, read-only, to open beside the audio.

People hand this file on, so it is built from a list of what the viewer shows, and holds nothing else of the result.
"""

import base64
import hashlib
import html
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from earmark.results.content import Content, plain
from earmark.results.words import spells_its_words
from earmark.timeline import Segment

VIEWER = Path(__file__).with_name("viewer")
_STYLES = ("theme.css", "viewer.css")
_MODULES = ("dom.js", "lanes.js", "player.js", "transcript.js", "viewer.js", "standalone.js")  # in order of need


def standalone(result: Content) -> str:
    style = _joined(_STYLES)
    script = re.sub(r"^import .*\n|^export ", "", _joined(_MODULES), flags=re.MULTILINE)  # they become one module
    name = re.split(r"[/\\]", result.source or "")[-1]  # the result may come from another system
    data = {"result": _shown(result), "name": name, "address": quote(os.fsencode(name))}
    inert = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")  # nothing else can end a script element
    policy = f"default-src 'none'; media-src 'self' file: blob:; style-src {_hash(style)}; script-src {_hash(script)}"
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{html.escape(name or "earmark")}</title>
<style>{style}</style>
<main></main>
<script type="application/json" id="data">{inert}</script>
<script type="module">{script}</script>
</html>
"""


def _shown(result: Content) -> dict[str, Any]:
    return {
        "duration": plain(result.duration),
        "language": result.language,
        "warnings": result.warnings,
        "speakers": _only(result.speakers, "id", "name", "best_effort"),
        "turns": _only(result.turns, "start", "end", "speaker"),
        "speech": _only(result.speech if result.turns is None else None, "start", "end"),
        "music": _only(result.music, "start", "end"),
        "segments": None if result.segments is None else [_sentence(each) for each in result.segments],
    }


def _sentence(segment: Segment) -> dict[str, Any]:
    """Words that no longer spell the segment's text may hold what someone took out of it, so they are left out."""
    words = _only(segment.words if spells_its_words(segment) else (), "start", "text")
    return _fields(segment, "start", "end", "speaker", "text") | {"words": words}


def _only(items: Iterable[object] | None, *names: str) -> list[dict[str, Any]] | None:
    return None if items is None else [_fields(item, *names) for item in items]


def _fields(item: object, *names: str) -> dict[str, Any]:
    return {name: plain(getattr(item, name)) for name in names}


def _joined(names: Iterable[str]) -> str:
    return "".join((VIEWER / name).read_text("utf-8") for name in names)


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
