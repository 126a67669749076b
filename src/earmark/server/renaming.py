"""Keeps the names in all recordings in step with the known voices.

After a change, whoever made it, every result is due. They are named again in the background, the newest first, and
one that is opened or downloaded meanwhile goes ahead of the rest.
"""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from earmark.archive.originals import original_audio
from earmark.archive.recipes import recipe_in
from earmark.archive.relabelling import named_again
from earmark.archive.store import SavedResult
from earmark.errors import AudioError
from earmark.files import write_atomically
from earmark.results.edits import Edit, Name
from earmark.results.history import History
from earmark.results.outputs import STAMPS
from earmark.results.result import Result
from earmark.server.shelf import Shelf
from earmark.server.voices import ServedVoices
from earmark.timeline import Speaker
from earmark.workers import Workers

_log = logging.getLogger(__name__)


class _Noted(msgspec.Struct):
    """What the folder remembers of one library."""

    revision: str | None = None  # for which all results were named
    people: set[str] = set()  # whose names the results may hold; one who has left the library was erased


@dataclass
class _Round:
    revision: str
    names: dict[str, str]  # of the known people, by id, or by name where they have none
    due: dict[Path, None]  # in order
    size: int
    is_first: bool  # with these voices, so that a result's stamp still tells what it was named with


class Renamer:
    def __init__(self, shelf: Shelf, voices: ServedVoices) -> None:
        self._shelf, self._voices, self._pipeline = shelf, voices, voices.pipeline
        self._file = shelf.root / STAMPS / "names"
        self._seen: set[str] = set()
        self._round: _Round | None = None
        self._lock, self._worker, self._stopped = threading.Lock(), Workers(1), False

    @property
    def fraction(self) -> float | None:
        """Tells how far it has come, or gives None if all names are up to date."""
        round = self._round
        return max(0, 1 - len(round.due) / round.size) if round and round.due else None

    def notice(self) -> _Round:
        """Starts over if the voices have changed."""
        with self._lock:
            revision = self._voices.revision()
            if not self._round or self._round.revision != revision:
                noted = self._notes().get(self._voices.place)
                names = {key: p.name for p in self._voices.people() for key in (p.id or p.name, *p.former_ids)}
                self._seen |= names.keys() | (noted.people if noted and self._voices.exist else set())
                settled = not self._seen or (noted is not None and noted.revision == revision)
                due = dict.fromkeys(() if settled else (each.path for each in reversed(self._shelf.entries())))
                self._round = _Round(revision, names, due, max(len(due), 1), noted is None)
                if not settled:
                    self._note(_Noted(None, self._seen))
                    self._worker.submit(self._go_through, self._round)
            return self._round

    def freshen(self, path: Path, *, anyway: bool = False) -> None:
        """Returns when this result has the names that the voices give now."""
        while path in (round := self.notice()).due or anyway:
            self._rename(path, round, trust_stamp=round.is_first and not anyway)
            anyway = False

    @contextmanager
    def naming(self, path: Path) -> Iterator[None]:
        """Is held around a new run, whose names are out of date if the voices change meanwhile."""
        revision = self._voices.revision()
        yield
        if path.is_file() and self._voices.revision() != revision:
            self.freshen(path, anyway=True)

    def stop(self) -> None:
        self._stopped = True

    def _go_through(self, round: _Round) -> None:
        for path in list(round.due):
            if self._stopped or round is not self._round:
                return
            if path in round.due:
                self._rename(path, round, trust_stamp=round.is_first)
        with self._lock:
            if round is self._round:
                self._note(_Noted(round.revision, set(round.names)))
        self._shelf.changed()

    def _rename(self, path: Path, round: _Round, *, trust_stamp: bool) -> None:
        try:
            saved, profiles = SavedResult(path), self._pipeline.profiles()
            recipe = recipe_in(saved.output) if trust_stamp else None
            if not (recipe and profiles and recipe.voices == profiles.fingerprint()):
                named = self._named(Result.of(saved.load().machine), path, round)

                def change(history: History) -> History:
                    if round is not self._round:
                        return history
                    steps = tuple(tuple(_followed(edit, round.names) for edit in step) for step in history.steps)
                    return named_again(replace(history, steps=steps), named, profiles)

                saved.update(change)
        except Exception as error:  # one result must not stop the rest, nor keep itself from being opened
            if path.exists():
                _log.warning("cannot bring the names in %s up to date: %s", path, error)
        finally:
            round.due.pop(path, None)

    def _named(self, machine: Result, path: Path, round: _Round) -> Result:
        """A name that came from other voices, or from another voice model, is not this server's to take away."""
        if not machine.speakers:
            return machine
        heard = None
        with suppress(AudioError):  # without the recording, names can still follow a rename or an erasure
            heard = self._pipeline.rename(machine, original_audio(machine, path))
        same_model = heard is not None and heard.models.get("names") == machine.models.get("names")

        def now(old: Speaker) -> Speaker:
            key = old.person or old.name
            if key and key not in self._seen:
                return old
            if key in round.names and not same_model:
                return replace(old, name=round.names[key])
            return heard.speaker(old.id) if heard else Speaker(old.id)

        only_ours = heard and not any(each.name for each in machine.speakers)
        models = heard.models if heard and only_ours else machine.models
        return replace(machine, speakers=tuple(map(now, machine.speakers)), models=models)

    def _notes(self) -> dict[str, _Noted]:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=dict[str, _Noted])
        except (OSError, msgspec.MsgspecError):
            return {}

    def _note(self, noted: _Noted) -> None:
        with suppress(OSError):  # a folder that may only be read
            write_atomically(self._file, msgspec.json.encode(self._notes() | {self._voices.place: noted}))


def _followed(edit: Edit, names: dict[str, str]) -> Edit:
    """Follows a rename even of someone who has no sample left, and therefore no profile."""
    renamed = isinstance(edit, Name) and edit.person and names.get(edit.person)
    return msgspec.structs.replace(edit, name=renamed) if renamed else edit
