"""Decides what a run does about one recording. It reads and writes nothing, and never chooses to lose anyone's work."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from earmark.timeline import Span
from earmark.transcription.base import Decoding

_OF_WORDS = {"task", "words", "vad", *Decoding.names()}  # the options that do not change the turns


@dataclass(frozen=True)
class Recipe:
    """All that a result depends on."""

    sha256: str | None  # of the recording
    place: str | None  # the recording's absolute path
    options: Mapping[str, Any]  # as `Request.provenance` gives them
    voices: str | None = None  # a fingerprint of the known people; None if there are none

    @property
    def parts(self) -> set[str]:
        task = self.options["task"]
        has_turns = task == "diarize" or (task == "transcribe" and self.options.get("diarize", True))
        held = {"words": task == "transcribe", "turns": has_turns, "speakers": has_turns or task == "identify"}
        return {part for part in held if held[part]}

    @property
    def span(self) -> Span:
        return Span(self.options.get("start", 0), self.options.get("end", math.inf))


@dataclass(frozen=True)
class Existing:
    """The JSON file that lies where the result would go."""

    recipe: Recipe | None  # None if it cannot be read as a result
    ours: bool = True  # a run wrote it, and nobody has touched it since
    fragile: bool = False  # see `History`
    exports_current: bool = True


@dataclass(frozen=True)
class Asked:
    recipe: Recipe
    in_folder: bool  # the file's name follows from the recording's; otherwise the user chose it
    overwrite: bool = False


@dataclass(frozen=True)
class Decision:
    action: Literal["keep", "name again", "export again", "redo", "refuse"]
    reason: str = ""  # of a refusal


def decide(existing: Existing | None, asked: Asked) -> Decision:
    """Chooses the action. People's edits play no part here, since they are laid over whatever the machine makes."""
    if existing is None:
        return Decision("redo")
    old, new = existing.recipe, asked.recipe
    if old and asked.in_folder and _serves(old, new):
        if new.voices in (None, old.voices):  # knowing nobody is no reason to drop names
            return Decision("keep" if existing.exports_current else "export again")
        if new.options["task"] != "identify":  # which has no turns to go by
            return Decision("name again")
    reason = None if asked.overwrite else _loss(existing, asked)
    return Decision("refuse", reason) if reason else Decision("redo")


def _serves(old: Recipe, new: Recipe) -> bool:
    """Tells whether an old result answers a new request.

    A transcript also serves a request for the same turns without the words.
    """

    def of_turns(recipe: Recipe) -> dict[str, Any]:
        return {name: value for name, value in recipe.options.items() if name not in _OF_WORDS}

    same_turns = new.options["task"] == "diarize" and old.parts > new.parts and of_turns(old) == of_turns(new)
    return old.sha256 == new.sha256 and (old.options == new.options or same_turns)


def _loss(existing: Existing, asked: Asked) -> str | None:
    """Says what a new run would lose, if anything."""
    old, new = existing.recipe, asked.recipe
    if old is None:
        return "is damaged, or is not earmark's"
    if existing.fragile:
        return "was changed by hand in a way that a new run cannot keep"
    if old.sha256 != new.sha256 and (old.place != new.place or new.place is None):
        return None if existing.ours and not asked.in_folder else f"is the result of another recording, {old.place}"
    if lost := sorted(old.parts - new.parts):
        return f"has {' and '.join(lost)}, which this run would lose"
    if "words" in old.parts and old.span.within(new.span) != old.span:
        return "has words outside the part that this run covers"
    return None
