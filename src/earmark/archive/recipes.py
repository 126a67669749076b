"""Finds out what an output was made from, and writes that down in its stamp."""

import json
from pathlib import Path
from typing import Any

from earmark.archive.decision import Existing, Recipe
from earmark.archive.store import SavedResult
from earmark.engine import Setup
from earmark.errors import OptionError, ResultError
from earmark.files import sha256_of
from earmark.pipeline.request import REQUESTS
from earmark.results.content import Content
from earmark.results.outputs import Output


def stamp_for(audio: Path, options: dict[str, Any], voices: str | None, output: Output) -> dict[str, Any]:
    """Makes a recipe as a stamp holds it. The audio is hashed again only if the system has seen it change."""
    stat, before = audio.stat(), output.last_recipe if isinstance(output.last_recipe, dict) else {}
    seen = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
    content = before["content"] if before.get("seen") == seen else sha256_of(audio)
    return {"seen": seen, "content": content, "options": options, "voices": voices}


def recipe_in(output: Output) -> Recipe | None:
    """Reads from an output's stamp what a run made it from."""
    stamp, place = output.last_recipe, output.remembered_audio
    if not isinstance(stamp, dict):
        return None
    options = _upgraded(stamp["options"]) if isinstance(stamp["options"], str) else stamp["options"]
    return Recipe(stamp["content"], str(place) if place else None, options, stamp["voices"])


def existing(saved: SavedResult, wanted: Recipe, *, exports_current: bool = True) -> Existing | None:
    """Reads the result itself only where its stamp does not settle the matter."""
    if not saved.path.is_file() or not saved.path.stat().st_size:  # such as mktemp leaves
        return None
    stamped, ours = recipe_in(saved.output), saved.output.untouched
    if ours and stamped == wanted and saved.output.root:
        return Existing(stamped, exports_current=exports_current)
    try:
        history = saved.load()
    except ResultError:
        return Existing(None)
    result = history.view
    sha256 = result.audio.sha256 if result.audio else stamped.sha256 if stamped else None
    place = saved.output.remembered_audio or (result.source and Path(result.source).absolute())
    options = result.options or (stamped.options if stamped else _guessed(result))
    recipe = Recipe(sha256, str(place) if place else None, options, stamped.voices if stamped else None)
    return Existing(recipe, ours, history.fragile, exports_current)


def _upgraded(text: str) -> dict[str, Any]:
    """Reads the options of a stamp from before results recorded their own."""
    task, voice_model, whisper, options = json.loads(text)
    separate, separator = options.pop("stem", ("auto", "builtin"))
    try:
        setup = Setup(voice_model=voice_model, whisper=whisper, separate=separate, separator=separator)
        return REQUESTS[task].of(options).provenance(setup)
    except OptionError:
        return {"task": task}


def _guessed(result: Content) -> dict[str, Any]:
    """Says enough to tell what a result holds, but never matches a request."""
    kinds = ("transcribe", result.segments), ("diarize", result.turns), ("identify", result.speakers)
    task = next((task for task, part in kinds if part is not None), "detect_speech")
    return {"task": task, "diarize": result.turns is not None, "start": result.covered.start, "end": result.duration}
