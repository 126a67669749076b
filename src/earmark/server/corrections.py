"""`/api/jobs/ID/edits`: people's corrections, each made by the functions that `earmark edit` uses."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from fastapi import APIRouter, Body, Response
from pydantic import BaseModel, ConfigDict, Field

from earmark.archive.editing import calling, edit, introducing, undo
from earmark.archive.store import SavedResult
from earmark.results.content import Content
from earmark.results.edits import Edit, assigning, merging, rejecting, retexting, unnaming
from earmark.results.result import Result
from earmark.server.refusals import Refusal
from earmark.server.renaming import Renamer
from earmark.server.replies import as_json, download
from earmark.server.shelf import Shelf
from earmark.server.voices import ServedVoices
from earmark.timeline import Span
from earmark.voices.names import UNKNOWN, name_key

LONGEST_TEXT = 5000  # characters, in one sentence


class _Change(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Text(_Change):
    """Retypes the sentence that starts at `start`, provided that it still reads as it `was`."""

    kind: Literal["text"]
    start: float
    was: str
    text: str = Field(max_length=LONGEST_TEXT)

    def edits(self, view: Content) -> list[Edit]:
        same = [
            (abs(each.start - self.start), n) for n, each in enumerate(view.segments or ()) if each.text == self.was
        ]
        if not same or min(same)[0] > 5:  # a correction that is still on its way may have moved its start
            raise Refusal(409, "this sentence has been changed elsewhere meanwhile", code="changed")
        return retexting(view, min(same)[1], self.text)


class Assignment(_Change):
    """Gives a span to a `speaker`, or else to a new one, who may have a `name`."""

    kind: Literal["assign"]
    start: float
    end: float
    speaker: str | None = None
    name: str | None = None


class Merger(_Change):
    kind: Literal["merge"]
    speaker: str
    into: str


class Naming(_Change):
    """Without a name, it says that the speaker is not who they are called."""

    kind: Literal["name"]
    speaker: str
    name: str | None
    enroll: bool = False
    force: bool = False


class Withdrawal(_Change):
    kind: Literal["withdraw"]
    speaker: str


Change = Text | Assignment | Merger | Naming | Withdrawal


def routes(shelf: Shelf, renamer: Renamer, voices: ServedVoices) -> APIRouter:
    router = APIRouter(prefix="/api/jobs/{id}")

    def make(path: Path, change: Change) -> None:
        step = partial(edit, path, voices=voices.path)
        match change:
            case Text():
                step(change.edits)
            case Merger():
                step(partial(merging, id=change.speaker, into=change.into))
            case Withdrawal():
                step(partial(unnaming, id=change.speaker))
            case Assignment(speaker=str(id)):
                step(partial(assigning, span=Span(change.start, change.end), id=id))
            case Assignment():
                step(partial(introducing, span=Span(change.start, change.end), name=change.name, voices=voices.path))
            case Naming(name=str(name)) if name_key(name) != UNKNOWN:
                if change.enroll:
                    voices.library().name_speaker(name, path, change.speaker, force=change.force)
                else:
                    step(partial(calling, id=change.speaker, name=name, voices=voices.path))
            case Naming():
                # The machine's name can surface when a correction goes, and again when its sample has gone.
                reject = partial(rejecting, id=change.speaker)
                step(reject, reject)
                renamer.freshen(path)
                step(reject)

    def changed(id: str, work: Callable[[Path], object]) -> Path:
        """The work may change the library, and with it the names of the other speakers."""
        renamer.freshen(path := shelf.entry(id).path)
        try:
            work(path)
            renamer.freshen(path)
        finally:
            shelf.changed()
        return path

    @router.get("/edits")
    def state(id: str, unless: str | None = None) -> Response:
        """Gives the result, the number of steps that can be undone, and a stamp. It is empty `unless` that is new."""
        renamer.freshen(path := shelf.entry(id).path)
        return Response(status_code=204) if unless == _stamp_of(path) else _state(path)

    @router.post("/edits")
    def add(id: str, change: Annotated[Change, Body(discriminator="kind")]) -> Response:
        return _state(changed(id, partial(make, change=change)))

    @router.post("/undo")
    def take_back(id: str) -> Response:
        return _state(changed(id, partial(undo, voices=voices.path)))

    @router.put("/speakers/{speaker}")
    def name_speaker(
        id: str,
        speaker: str,
        name: Annotated[str | None, Body()] = None,
        enroll: Annotated[bool, Body()] = True,
        force: Annotated[bool, Body()] = False,
    ) -> Response:
        naming = Naming(kind="name", speaker=speaker, name=name, enroll=enroll, force=force)
        return download(Result.load(changed(id, partial(make, change=naming))), shelf.entry(id).name, "json")

    @router.post("/relabel")
    def relabel(id: str) -> Response:
        return download(Result.load(changed(id, partial(renamer.freshen, anyway=True))), shelf.entry(id).name, "json")

    return router


def _state(path: Path) -> Response:
    stamp, history = _stamp_of(path), SavedResult(path).load()  # in this order, a change between them is seen later
    view = replace(history.view, options={})
    return as_json({"result": msgspec.to_builtins(view), "steps": len(history.steps), "stamp": stamp})


def _stamp_of(path: Path) -> str:
    status = path.stat()
    return f"{status.st_mtime_ns}-{status.st_size}-{status.st_ino}"
