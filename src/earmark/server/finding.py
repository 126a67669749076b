"""Across all recordings: `/api/search` for words and people, and `/api/unknown-voices` for those who recur."""

from concurrent.futures import Future
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from earmark.archive.discovery import UnknownVoice, discover
from earmark.archive.search import find
from earmark.errors import ResultError
from earmark.server.renaming import Renamer
from earmark.server.replies import as_json
from earmark.server.shelf import Entry, Shelf
from earmark.server.voices import ServedVoices
from earmark.server.work import Ticket, state_of
from earmark.workers import Workers

MOST_HITS = 10_000
MOST_VOICES = 20


class Discovery:
    """Listens for unknown voices in the background, and again only when the unnamed speakers have changed."""

    def __init__(self, shelf: Shelf, voices: ServedVoices, renamer: Renamer) -> None:
        self._shelf, self._voices, self._renamer, self._worker = shelf, voices, renamer, Workers(1)
        self._latest: tuple[object, Ticket, Future[list[UnknownVoice]]] | None = None

    def described(self) -> dict[str, Any]:
        if self._renamer.fraction is not None:  # who is unknown is not settled yet
            return {"state": "queued", "error": None, "voices": []}
        entries = {each.path: each for each in self._shelf.entries(patience=3)}
        unnamed = {
            path: own
            for path, each in entries.items()
            if (own := [(s.id, each.recording.airtime[s.id]) for s in each.recording.speakers if not s.name])
        }
        if len(unnamed) < 2:
            return {"state": "done", "error": None, "voices": []}
        if not self._latest or self._latest[0] != unnamed:
            self.stop()
            ticket = Ticket({"All results": 1})
            self._latest = unnamed, ticket, self._worker.submit(self._discover, list(unnamed), ticket)
        _, ticket, work = self._latest
        if not work.done() or work.exception():
            return state_of(ticket, str(work.exception()) if work.done() else None) | {"voices": []}
        return {"state": "done", "error": None, "voices": [_voice(v, entries) for v in work.result()[:MOST_VOICES]]}

    def stop(self) -> None:
        if self._latest:
            self._latest[1].cancelled = True

    def _discover(self, results: list[Path], ticket: Ticket) -> list[UnknownVoice]:
        """A result whose recording is missing is passed over."""
        pipeline, voices = self._voices.pipeline, self._voices.path
        return discover(results, voices=voices, pipeline=pipeline, on_error=lambda _: None, progress=ticket.progress)


def _voice(voice: UnknownVoice, entries: dict[Path, Entry]) -> dict[str, Any]:
    appearances = [
        {"id": entry.id, "name": entry.name, "speaker": each.speaker, "start": each.span.start, "end": each.span.end}
        for each in voice.appearances
        for entry in [entries[each.result]]
    ]
    return {"seconds": voice.seconds, "appearances": appearances}


def routes(shelf: Shelf, voices: ServedVoices, discovery: Discovery) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.get("/search")
    def search(text: str = "", speaker: str = "", limit: Annotated[int, Query(ge=1, le=MOST_HITS)] = 100) -> Response:
        """Gives up to `limit` hits, and says whether there are `more`."""
        asked: dict[str, Any] = {"text": text or None, "speaker": speaker or None, "limit": limit + 1}
        try:
            found = find(shelf.root, **asked, voices=voices.path, on_error=lambda _: None)
        except ResultError:
            if shelf.entries():
                raise
            found = []
        entries = {each.recording.path: each for each in shelf.entries(patience=3)}
        if any(hit.result not in entries for hit in found):
            entries = {each.recording.path: each for each in shelf.entries()}
        hits = [
            {"id": entry.id, "recording": entry.name}
            | {name: getattr(hit, name) for name in ("start", "end", "speaker", "name", "text", "best_effort")}
            for hit in found[:limit]
            if (entry := entries.get(hit.result))
        ]
        return as_json({"hits": hits, "more": len(found) > limit})

    @router.get("/unknown-voices")
    def unknown_voices() -> Response:
        """Starts to listen if it has to, and answers at once. Ask again until its state is "done"."""
        return as_json(discovery.described())

    return router
