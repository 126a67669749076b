"""A saved result as it is kept: the machine's output, people's edits, and the view that the two give together.

The JSON's top level is always the view, so that other programs need know nothing of edits. What lies under it, and
the edits, are under the key "history".
"""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import msgspec

from earmark.errors import ResultError
from earmark.files import PathLike
from earmark.results.by_hand import as_written, edits_by_hand, marks_as_edits
from earmark.results.content import Content, plain, utf8
from earmark.results.edits import Edit, Redact
from earmark.results.overlay import applied
from earmark.results.seal import Seal
from earmark.results.words import spells_its_words
from earmark.timeline import Segment, Speaker, Turn

Step = tuple[Edit, ...]
"""The edits of one command, which are undone together."""
Maker = Callable[[Content], Iterable[Edit]]
"""Makes edits from the view as it is by then."""

_LISTS = {"speakers": (Speaker, "id"), "turns": (Turn, "start"), "segments": (Segment, "start")}  # with their keys
_OUR_KEYS = {"schema", "seal", "history", *(each.name for each in fields(Content))}


class _Stored(msgspec.Struct):
    steps: tuple[Step, ...] = ()
    fragile: bool = False
    speakers: tuple[Speaker, ...] | None = None  # each of the machine's lists that differs from the view's
    turns: tuple[Turn, ...] | None = None
    segments: tuple[Segment, ...] | None = None


@dataclass(frozen=True)
class History:
    """The `view` is the `machine`'s output with all `steps` applied in order."""

    machine: Content
    view: Content
    steps: tuple[Step, ...] = ()
    fragile: bool = False  # it was changed by hand in a way that is no edit, so a new run would lose the change
    read_from: Mapping[str, Any] = field(default_factory=dict, compare=False)  # the JSON, with keys that users added

    @classmethod
    def of(cls, machine: Content) -> Self:
        return cls(machine := Content(**vars(machine)), machine)

    @property
    def edits(self) -> list[Edit]:
        return [edit for step in self.steps for edit in step]

    def adding(self, *makers: Maker) -> Self:
        """Adds one step. Edits that change nothing add none, but for a redaction, since a new run may hear more."""
        view, step = self.view, []
        for make in makers:
            edits = list(make(view))
            view = applied(view, edits, self.machine)
            step += edits
        if view == self.view and not any(isinstance(each, Redact) and each not in self.edits for each in step):
            return self
        return replace(self, view=view, steps=(*self.steps, tuple(step)))

    def replayed(self, machine: Content | None = None, steps: tuple[Step, ...] | None = None) -> Self:
        """Works the view out again, on another output of the machine or with other steps."""
        new = replace(
            self, machine=Content(**vars(machine or self.machine)), steps=self.steps if steps is None else steps
        )
        return replace(new, view=applied(new.machine, new.edits, new.machine))

    def after_a_new_run(self, machine: Content) -> Self:
        """Keeps the edits, and the keys that users have added at the top level."""
        users = {key: value for key, value in self.read_from.items() if key not in _OUR_KEYS}
        return replace(self, fragile=False, read_from=users).replayed(machine)

    def encode(self) -> bytes:
        content = self.view.to_dict()
        for name, (_, key) in _LISTS.items():
            before = {item[key]: item for item in self.read_from.get(name) or ()}
            if before and name in content:
                content[name] = [before.get(item[key], {}) | item for item in content[name]]
        content |= {key: value for key, value in self.read_from.items() if key not in _OUR_KEYS}
        if self.steps or self.fragile:
            under = {
                n: plain(getattr(self.machine, n)) for n in _LISTS if getattr(self.machine, n) != getattr(self.view, n)
            }
            content["history"] = {"steps": msgspec.to_builtins(self.steps), "fragile": self.fragile, **under}
        return utf8(json.dumps(content, ensure_ascii=False) + "\n")

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> Self:
        """Reads the JSON form. What someone has changed by hand since earmark wrote it becomes one more step."""
        found, seal = Content.from_dict(content), Seal.unpacked(content.get("seal"))
        try:
            stored = msgspec.convert(content.get("history", {}), _Stored)
        except msgspec.ValidationError as error:
            raise ResultError(f"its history of edits is damaged ({error})") from error
        present = found.seal()
        fragile = stored.fragile or _has_users_fields(content) or bool(seal and seal.rest != present.rest)
        written = as_written(found, seal)
        written, marked = (written, ()) if "history" in content else marks_as_edits(written)
        machine = replace(written, **{name: own for name in _LISTS if (own := getattr(stored, name)) is not None})
        history = cls(machine, found, stored.steps + (marked,) * bool(marked), fragile, content)
        if seal in (None, present) and all(spells_its_words(each) for each in found.segments or () if each.words):
            return history
        history = history.replayed()
        if not (edits := edits_by_hand(history.view, found, seal, machine)):
            return history
        return history.replayed(steps=(*history.steps, edits))

    @classmethod
    def load(cls, path: PathLike) -> "History":
        try:
            return _parsed(Path(path).read_bytes())
        except OSError as error:
            raise ResultError(f"cannot read {path}: {error.strerror}") from error
        except (ValueError, RecursionError) as error:
            cause = error if isinstance(error, ResultError) else f"it is not JSON ({error})"
            raise ResultError(f"cannot read {path}: {cause}") from error


@lru_cache(maxsize=1)
def _parsed(content: bytes) -> History:
    """Whoever corrects a result reads it again and again, and three hours take a third of a second."""
    return History.from_dict(json.loads(content))


def _has_users_fields(content: Mapping[str, Any]) -> bool:
    known = {name: {each.name for each in fields(kind)} for name, (kind, _) in _LISTS.items()}
    return any(item.keys() - keys for name, keys in known.items() for item in content.get(name) or ())
