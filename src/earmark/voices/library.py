"""The voice library's file: people, their samples' audio, and each model's voiceprints of those samples.

It is SQLite with a rollback journal, not a write-ahead log, which would keep erased audio beside the file.
"""

import hashlib
import json
import os
import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from earmark.arrays import Floats
from earmark.audio.samples import RATE, scaled
from earmark.embedding.base import Voiceprint
from earmark.errors import VoicesError
from earmark.files import PathLike
from earmark.voices.names import checked_name, name_key

FORMAT = 1
APPLICATION_ID = 0x4541524D  # "EARM"
LOCK_SECONDS = 60

_SCHEMA = (
    "CREATE TABLE people (id TEXT PRIMARY KEY, name TEXT NOT NULL, key TEXT NOT NULL UNIQUE)",
    "CREATE TABLE former_ids (id TEXT PRIMARY KEY, person TEXT NOT NULL REFERENCES people ON DELETE CASCADE)",
    """CREATE TABLE samples (id TEXT PRIMARY KEY, person TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
        source TEXT NOT NULL, added TEXT NOT NULL, sung INTEGER NOT NULL, sha256 TEXT NOT NULL, pcm BLOB NOT NULL,
        UNIQUE (person, sha256))""",
    """CREATE TABLE prints (sample TEXT NOT NULL REFERENCES samples ON DELETE CASCADE, model TEXT NOT NULL,
        numbers BLOB NOT NULL, PRIMARY KEY (sample, model))""",
    "CREATE TABLE calibrations (model TEXT PRIMARY KEY, weights TEXT NOT NULL)",
    "CREATE TABLE revision AS SELECT hex(randomblob(8)) AS token",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)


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


@dataclass(frozen=True)
class NewSample:
    audio: Floats  # at 16 kHz, within ±1
    source: str
    sung: bool = False
    added: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))


def own_library() -> Path:
    """Where the user's own library is, or would be."""
    import platformdirs

    given = os.environ.get("EARMARK_VOICES")
    return Path(given).expanduser() if given else platformdirs.user_data_path("earmark") / "voices.db"


def library_for(voices: PathLike | None, *, must_exist: bool = True) -> "Library | None":
    """None for a plain folder, or if the user has no library."""
    path = own_library() if voices is None else Path(voices)
    return Library(path) if path.is_file() or (must_exist and voices is not None and not path.exists()) else None


class Library:
    """Each call is one transaction on a connection of its own, so any thread or process may call at any time."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path.absolute()
        if path.is_dir():
            raise VoicesError(f"{path} is a folder, not a voice library; `earmark voices import` makes one from it")
        if not path.exists() and not create:
            raise VoicesError(f"there is no voice library or folder at {path}; `earmark enroll` makes a library")
        try:
            if not path.exists() or (path.is_file() and not path.stat().st_size):
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                path.touch(mode=0o600)
                path.chmod(0o600)
        except OSError as error:
            raise VoicesError(f"cannot make the voice library {path}: {error.strerror}") from error
        self.revision()

    def revision(self) -> str:
        """Changes whenever anything that matters to naming does."""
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

    def add(self, name: str, samples: Iterable[NewSample], ids: Sequence[str] = ()) -> Person:
        """Audio that the person already has is not added again. `ids` are theirs in another library."""
        name = checked_name(name)
        with self._transaction(write=True) as db:
            person = next(filter(None, (_find(db, each) for each in (*ids, name))), None)
            if person is None:
                person = ids[0] if ids else secrets.token_hex(8)
                db.execute("INSERT INTO people VALUES (?, ?, ?)", [person, name, name_key(name)])
            db.executemany("INSERT INTO former_ids VALUES (?, ?)", [(id, person) for id in ids if not _find(db, id)])
            for sample in samples:
                pcm = np.round(sample.audio * 32768).clip(-32768, 32767).astype("<i2").tobytes()
                source = sample.source.encode(errors="replace").decode()
                row = secrets.token_hex(6), person, source, sample.added, sample.sung, hashlib.sha256(pcm).hexdigest()
                db.execute(
                    "INSERT INTO samples VALUES (?,?,?,?,?,?,?) ON CONFLICT (person, sha256) DO NOTHING", [*row, pcm]
                )
            return _people(db, person)[0]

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
            for table in ("samples", "former_ids"):
                db.execute(f"UPDATE OR IGNORE {table} SET person = ? WHERE person = ?", [kept, gone])
            db.execute("DELETE FROM people WHERE id = ?", [gone])
            db.execute("INSERT INTO former_ids VALUES (?, ?)", [gone, kept])
            return _people(db, kept)[0]

    def remove(self, name_or_id: str, sample: str | None = None) -> None:
        """Erases a person, or one of their samples."""
        with self._transaction(write=True, then="VACUUM") as db:  # which also clears the gaps within pages
            person = _id_of(db, name_or_id)
            if sample is None:
                db.execute("DELETE FROM people WHERE id = ?", [person])
            elif not db.execute("DELETE FROM samples WHERE id = ? AND person = ?", [sample, person]).rowcount:
                raise VoicesError(f"{name_or_id} has no sample {sample}")

    def prints(self, model: str) -> dict[str, Voiceprint]:
        """By sample."""
        with self._transaction() as db:
            rows = db.execute("SELECT sample, numbers FROM prints WHERE model = ?", [model])
            return {sample: Voiceprint.from_bytes(numbers) for sample, numbers in rows}

    def keep_prints(self, model: str, prints: dict[str, Voiceprint]) -> None:
        """They only save time, so a library that may not be written to does without."""
        if prints and os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK):
            with self._transaction(write=True, revise=False) as db:
                rows = [(model, each.to_bytes(), sample) for sample, each in prints.items()]
                db.executemany("INSERT OR REPLACE INTO prints SELECT id, ?, ? FROM samples WHERE id = ?", rows)

    def calibration(self, model: str) -> tuple[float, ...] | None:
        with self._transaction() as db:
            row = db.execute("SELECT weights FROM calibrations WHERE model = ?", [model]).fetchone()
        return tuple(json.loads(row[0])) if row else None

    def set_calibration(self, model: str, weights: Sequence[float] | None) -> None:
        with self._transaction(write=True) as db:
            db.execute("DELETE FROM calibrations WHERE model = ?", [model])
            if weights:
                db.execute("INSERT INTO calibrations VALUES (?, ?)", [model, json.dumps(weights)])

    @contextmanager
    def _transaction(self, *, write: bool = False, revise: bool = True, then: str = "") -> Iterator[sqlite3.Connection]:
        try:
            address = f"{self.path.as_uri()}?mode=rw"
            with closing(sqlite3.connect(address, timeout=LOCK_SECONDS, isolation_level=None, uri=True)) as db:
                db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA")
                db.execute("BEGIN IMMEDIATE" if write or self._is_blank(db) else "BEGIN")
                if self._is_blank(db):
                    for statement in _SCHEMA:
                        db.execute(statement)
                yield db
                if write and revise:
                    db.execute("UPDATE revision SET token = hex(randomblob(8))")
                db.execute("COMMIT")
                db.execute(then)
        except sqlite3.Error as error:
            raise VoicesError(f"cannot use the voice library {self.path}: {error}") from error

    def _is_blank(self, db: sqlite3.Connection) -> bool:
        """Refuses what is neither blank nor ours."""
        query = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        owner, version, tables = db.execute(query).fetchone()
        if owner != APPLICATION_ID and (owner or tables):
            raise VoicesError(f"{self.path} is another program's database, not a voice library")
        if version > FORMAT:
            raise VoicesError(
                f"{self.path} has format {version}, and this earmark reads up to {FORMAT}; upgrade earmark"
            )
        return not tables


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
    """In order of name."""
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
