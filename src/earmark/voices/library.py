"""Keeps a voice library: people, their samples' audio, and each model's voiceprints of those samples."""

import hashlib
import json
import os
import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats
from earmark.audio.samples import RATE, scaled
from earmark.embedding.base import Voiceprint
from earmark.errors import VoicesError
from earmark.files import PathLike
from earmark.timeline import Span
from earmark.voices.database import has_table, own_library, transaction
from earmark.voices.folder import warn_once
from earmark.voices.names import checked_name, name_key


@dataclass(frozen=True)
class Sample:
    id: str
    seconds: float
    source: str  # the file's name
    added: str  # ISO 8601, in UTC
    sung: bool


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    samples: tuple[Sample, ...] = ()
    former_ids: tuple[str, ...] = ()  # of people who were merged into this one


class Owner(NamedTuple):
    """Stands for someone who is in the library, or is to be. Their id comes before their name."""

    name: str
    id: str | None = None


@dataclass(frozen=True)
class Origin:
    """Says where in a recording a sample was cut, so that it can follow corrections of that recording's results."""

    recording: str
    spans: tuple[Span, ...]
    enrolled_as: Owner | None  # whose it is while no edit says otherwise; None if it rests on a correction


@dataclass(frozen=True)
class NewSample:
    audio: Floats  # at 16 kHz, within ±1
    source: str
    sung: bool = False
    added: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    origin: Origin | None = None
    prints: Mapping[str, Voiceprint] = field(default_factory=dict)  # any that are known already, by model


def library_for(voices: PathLike | None, *, must_exist: bool = True) -> "Library | None":
    """Opens the given library or the user's own. A plain folder gives None, as does a user who has no library."""
    path = own_library() if voices is None else Path(voices)
    return Library(path) if path.is_file() or (must_exist and voices is not None and not path.exists()) else None


class Library:
    """Each call is one transaction on a connection of its own, so any thread or process may call at any time."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        """With `create` the file need not exist. It is then made by the first change."""
        self.path = path.absolute()
        if path.is_dir():
            raise VoicesError(f"{path} is a folder, not a voice library; `earmark voices import` makes one from it")
        if not path.exists() and not create:
            raise VoicesError(f"there is no voice library or folder at {path}; `earmark enroll` makes a library")
        self.revision()

    def revision(self) -> str:
        """Returns a token that changes whenever anything that matters to naming does."""
        with self._transaction() as db:
            return str(db.execute("SELECT token FROM revision").fetchone()[0])

    def people(self) -> list[Person]:
        with self._transaction() as db:
            return _people(db)

    def person(self, name_or_id: str) -> Person:
        with self._transaction() as db:
            return _people(db, _id_of(db, name_or_id))[0]

    def audio(self, sample: str) -> Floats:
        with self._transaction() as db:
            row = db.execute("SELECT pcm FROM samples WHERE id = ?", [sample]).fetchone()
        if row is None:
            raise VoicesError(f"there is no sample {sample}")
        return scaled(np.frombuffer(row[0], "<i2"))

    def find(self, name_or_id: str) -> Person | None:
        with self._transaction() as db:
            person = _find(db, name_or_id)
            return _people(db, person)[0] if person else None

    def add(self, name: str, samples: Iterable[NewSample], ids: Sequence[str] = ()) -> Person:
        """Adds samples to a person, who may be new. `ids` are theirs in another library.

        Audio that the person already has is not added again.
        """
        name = checked_name(name)
        with self._transaction(write=True) as db:
            person = _found_or_added(db, name, ids)
            db.executemany("INSERT INTO former_ids VALUES (?, ?)", [(id, person) for id in ids if not _find(db, id)])
            for sample in samples:
                pcm = np.round(sample.audio * 32768).clip(-32768, 32767).astype("<i2").tobytes()
                source, digest = sample.source.encode(errors="replace").decode(), hashlib.sha256(pcm).hexdigest()
                row = secrets.token_hex(6), person, source, sample.added, sample.sung, digest, pcm
                db.execute("INSERT INTO samples VALUES (?,?,?,?,?,?,?) ON CONFLICT (person, sha256) DO NOTHING", row)
                (id,) = db.execute(
                    "SELECT id FROM samples WHERE (person, sha256) = (?, ?)", [person, digest]
                ).fetchone()
                for model, voice in sample.prints.items():
                    db.execute("INSERT OR IGNORE INTO prints VALUES (?, ?, ?)", [id, model, voice.to_bytes()])
                if origin := sample.origin:
                    spans = json.dumps([(span.start, span.end) for span in origin.spans])
                    owner = (name, person) if origin.enrolled_as else (None, None)
                    db.execute("REPLACE INTO origins VALUES (?, ?, ?, ?, ?)", [id, origin.recording, spans, *owner])
            return _people(db, person)[0]

    def origins(self, recording: str) -> dict[str, Origin]:
        """Returns the origins of the samples that were cut from a recording, by sample."""
        with self._transaction() as db:
            query = "SELECT sample, spans, name, person FROM origins WHERE recording = ?"
            rows = db.execute(query, [recording]).fetchall() if has_table(db, "origins") else []
        return {
            sample: Origin(recording, tuple(Span(*each) for each in json.loads(spans)), name and Owner(name, person))
            for sample, spans, name, person in rows
        }

    def give(self, sample: str, owner: Owner | None) -> str | None:
        """Moves a sample to a person, who may be new, or erases it. Whoever is left without a sample goes too.

        Returns the name of the person who had it, or None if nothing changed.
        """
        with self._transaction(write=True, then="" if owner else "VACUUM") as db:
            query = "SELECT person, name FROM samples JOIN people ON people.id = person WHERE samples.id = ?"
            if not (former := db.execute(query, [sample]).fetchone()):
                return None
            if owner:
                if (person := _found_or_added(db, owner.name, [owner.id] if owner.id else [])) == former[0]:
                    return None
                db.execute("UPDATE OR IGNORE samples SET person = ? WHERE id = ?", [person, sample])
            db.execute("DELETE FROM samples WHERE id = ? AND person = ?", [sample, former[0]])
            db.execute("DELETE FROM people WHERE id = ? AND id NOT IN (SELECT person FROM samples)", [former[0]])
            return str(former[1])

    def rename(self, name_or_id: str, new_name: str) -> Person:
        name = checked_name(new_name)
        with self._transaction(write=True) as db:
            person = _id_of(db, name_or_id)
            if _find(db, name) not in (None, person):
                raise VoicesError(f"{name} is someone else's name; if they are one person, merge them")
            db.execute("UPDATE people SET name = ?, key = ? WHERE id = ?", [name, name_key(name), person])
            return _people(db, person)[0]

    def merge(self, name_or_id: str, into: str) -> Person:
        with self._transaction(write=True) as db:
            gone, kept = _id_of(db, name_or_id), _id_of(db, into)
            if gone == kept:
                raise VoicesError(f"{name_or_id} and {into} are the same person already")
            (before,), had = _people(db, gone), _digests(db, gone)
            record = json.dumps({"ids": before.former_ids, "audio": had, "shared": _digests(db, kept)})
            for table in ("samples", "former_ids"):
                db.execute(f"UPDATE OR IGNORE {table} SET person = ? WHERE person = ?", [kept, gone])
            db.execute("DELETE FROM people WHERE id = ?", [gone])
            db.execute("INSERT INTO former_ids VALUES (?, ?)", [gone, kept])
            db.execute("INSERT INTO merges VALUES (?, ?, ?)", [gone, before.name, record])
            return _people(db, kept)[0]

    def unmerge(self, name_or_id: str) -> Person:
        """Brings back someone who was merged into another, with their id, their name and the samples they had."""
        with self._transaction(write=True) as db:
            merges = db.execute(
                "SELECT id, name, had, person FROM merges JOIN former_ids USING (id) ORDER BY merges.rowid"
            )
            found = [row for row in merges if name_or_id == row[0] or name_key(name_or_id) == name_key(row[1])]
            if not found:
                raise VoicesError(f"nobody called {name_or_id} was merged into another person")
            id, name, record, holder = found[-1]
            if _find(db, name):
                raise VoicesError(f"{name} is someone else's name by now; rename them first")
            had = json.loads(record)
            db.execute("DELETE FROM former_ids WHERE id = ?", [id])
            _found_or_added(db, name, [id])
            db.executemany(
                "UPDATE former_ids SET person = ? WHERE (person, id) = (?, ?)",
                [(id, holder, each) for each in had["ids"]],
            )
            move = "UPDATE samples SET person = ? WHERE (person, sha256) = (?, ?)"
            copy = """INSERT INTO samples SELECT lower(hex(randomblob(6))), ?, source, added, sung, sha256, pcm
                FROM samples WHERE (person, sha256) = (?, ?)"""
            for digest in had["audio"]:
                db.execute(copy if digest in had["shared"] else move, [id, holder, digest])
            return _people(db, id)[0]

    def remove(self, name_or_id: str, sample: str | None = None) -> None:
        """Erases a person, or one of their samples."""
        with self._transaction(write=True, then="VACUUM") as db:  # which also clears the gaps within pages
            person = _id_of(db, name_or_id)
            if sample is None:
                db.execute("UPDATE origins SET name = NULL, person = NULL WHERE person = ?", [person])
                db.execute("DELETE FROM people WHERE id = ?", [person])
            elif not db.execute("DELETE FROM samples WHERE id = ? AND person = ?", [sample, person]).rowcount:
                raise VoicesError(f"{name_or_id} has no sample {sample}")

    def prints(self, model: str) -> dict[str, Voiceprint]:
        """Returns one model's voiceprints, by sample."""
        with self._transaction() as db:
            rows = db.execute("SELECT sample, numbers FROM prints WHERE model = ?", [model])
            return {sample: Voiceprint.from_bytes(numbers) for sample, numbers in rows}

    def last_model(self) -> str | None:
        """Returns the name of the voice model that last embedded a sample here."""
        with self._transaction() as db:
            row = db.execute("SELECT model FROM prints ORDER BY rowid DESC LIMIT 1").fetchone()
        return _name_of(row[0]) if row else None

    def keep_prints(self, model: str, prints: dict[str, Voiceprint]) -> None:
        """Stores voiceprints. They only save time, so a library that may not be written to does without."""
        if prints and os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK):
            with transaction(self.path, write=True) as db:
                rows = [(model, each.to_bytes(), sample) for sample, each in prints.items()]
                db.executemany("INSERT OR REPLACE INTO prints SELECT id, ?, ? FROM samples WHERE id = ?", rows)

    def calibration(self, model: str) -> tuple[float, ...] | None:
        """Returns the weights that were fitted for this very version of a model."""
        with self._transaction() as db:
            stored = dict(db.execute("SELECT model, weights FROM calibrations"))
        name = _name_of(model)
        if model not in stored and any(_name_of(each) == name for each in stored):
            warn_once(f"the calibration in {self.path} is for another version of {name}; calibrate again, or reset it")
        return tuple(json.loads(stored[model])) if model in stored else None

    def set_calibration(self, model: str, weights: Sequence[float] | None) -> None:
        """Keeps the weights, or with None drops those of every version of the model."""
        with self._transaction(write=True) as db:
            if weights:
                db.execute("INSERT OR REPLACE INTO calibrations VALUES (?, ?)", [model, json.dumps(weights)])
            else:
                db.execute("DELETE FROM calibrations WHERE model GLOB ?", [f"{_name_of(model)}-*"])

    @contextmanager
    def _transaction(self, *, write: bool = False, then: str = "") -> Iterator[sqlite3.Connection]:
        with transaction(self.path, write=write, then=then) as db:
            yield db
            if write:
                db.execute("UPDATE revision SET token = hex(randomblob(8))")


def _name_of(version: str) -> str:
    return version.split("-")[0]


def _found_or_added(db: sqlite3.Connection, name: str, ids: Sequence[str]) -> str:
    person = next(filter(None, (_find(db, each) for each in (*ids, name))), None)
    if person is None:
        person = ids[0] if ids else secrets.token_hex(8)
        db.execute("INSERT INTO people VALUES (?, ?, ?)", [person, name, name_key(name)])
    return person


def _digests(db: sqlite3.Connection, person: str) -> list[str]:
    return [row[0] for row in db.execute("SELECT sha256 FROM samples WHERE person = ?", [person])]


def _find(db: sqlite3.Connection, name_or_id: str) -> str | None:
    query = "SELECT id FROM people WHERE id = :id OR key = :key UNION ALL SELECT person FROM former_ids WHERE id = :id"
    text = name_or_id.encode(errors="replace").decode()
    row = db.execute(query, {"id": text, "key": name_key(text)}).fetchone()
    return str(row[0]) if row else None


def _id_of(db: sqlite3.Connection, name_or_id: str) -> str:
    if person := _find(db, name_or_id):
        return person
    raise VoicesError(f"nobody called {name_or_id} is in the library")


def _people(db: sqlite3.Connection, only: str | None = None) -> list[Person]:
    """Returns everyone in order of name, or only the person with one id."""
    given = [only] if only else []
    by_person, by_id = ("WHERE person = ?", "WHERE id = ?") if only else ("", "")
    samples: dict[str, list[Sample]] = {}
    former: dict[str, list[str]] = {}
    query = f"SELECT person, id, length(pcm), source, added, sung FROM samples {by_person} ORDER BY added, rowid"
    for person, id, size, source, added, sung in db.execute(query, given):
        samples.setdefault(person, []).append(Sample(id, round(size / 2 / RATE, 3), source, added, bool(sung)))
    for id, person in db.execute(f"SELECT id, person FROM former_ids {by_person}", given):
        former.setdefault(person, []).append(id)
    rows = db.execute(f"SELECT id, name FROM people {by_id} ORDER BY key", given)
    return [Person(id, name, tuple(samples.get(id, ())), tuple(former.get(id, ()))) for id, name in rows]
