"""A result as one HTML file: the viewer, read-only, to open beside the audio."""

import base64
import hashlib
import html
import json
import os
from pathlib import Path, PurePath
from urllib.parse import quote

from earmark.results.content import Content

VIEWER = Path(__file__).with_name("viewer")


def standalone(result: Content) -> str:
    style = (VIEWER / "viewer.css").read_text("utf-8")
    script = "".join((VIEWER / name).read_text("utf-8") for name in ("timeline.js", "viewer.js", "standalone.js"))
    name = PurePath(result.source or "").name
    data = json.dumps({"result": result.to_dict(), "audio": quote(os.fsencode(name))}, separators=(",", ":"))
    inert = data.replace("<", "\\u003c")  # nothing else can end a script element
    policy = f"default-src 'none'; media-src 'self' file: blob:; style-src {_hash(style)}; script-src {_hash(script)}"
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{html.escape(name or "earmark")}</title>
<style>{style}</style>
<main class="standalone"></main>
<script type="application/json" id="data">{inert}</script>
<script>{script}</script>
</html>
"""


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
