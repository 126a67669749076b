"""An SQLite index of the saved results in a folder, which is brought up to date whenever it is opened.

FTS5 holds only which words each recording has. That keeps it small enough to be written afresh whenever words are
erased, which is the only way to get them out of the file before SQLite 3.42. The order of words is then checked in the
transcripts, which the index also holds.
"""

import hashlib
import json
import logging
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from itertools import groupby, islice
from pathlib import Path

import msgspec

from earmark.archive.saved import OnError, Results, for_each, given_paths, names_in
from earmark.archive.search_entries import Entry, Recording, Transcript, read_entry
from earmark.errors import EarmarkError, ResultError
from earmark.files import absolute, cache_folder

FILE_NAME = ".earmark-search.db"
VERSION = 1  # an index of any other version is built again
LOCK_SECONDS = 60
BATCH = 100  # results a transaction, so that an interrupted build keeps its work
MANY_FILES = 20  # fewer files than this, named one by one, are read directly and leave no index
SETTLED = 2.0  # seconds; a younger file could change again without a change in its timestamps

_SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS results (id INTEGER PRIMARY KEY, name BLOB UNIQUE, stamp TEXT, recording BLOB);
    CREATE TABLE IF NOT EXISTS bare_texts (id INTEGER PRIMARY KEY, bare BLOB);
    CREATE TABLE IF NOT EXISTS transcripts (id INTEGER PRIMARY KEY, packed BLOB, offsets BLOB);
    CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (bare, content='', detail=none, columnsize=0, tokenize=ascii);
    CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab (words, row);
    PRAGMA user_version = {VERSION};
    COMMIT;
"""
_read_recording = msgspec.json.Decoder(Recording).decode
_Files = Mapping[str, os.stat_result | None]  # by their names below the folder; None for one that is not there
_log = logging.getLogger(__name__)


class Index:
    """Answers for some results below one folder, as they were when it was opened."""

    def __init__(self, db: sqlite3.Connection, folder: Path, files: _Files) -> None:
        self._db = db
        db.execute("BEGIN")
        rows = {name: rest for name, *rest in db.execute("SELECT name, id, recording FROM results")}
        self._prefix = str(folder / "_")[:-1]
        self._rows = {
            row[0]: (row[1], name, status.st_mtime)
            for name, status in files.items()
            if status and (row := rows.get(os.fsencode(name)))
        }
        self.ids = self._rows.keys()  # in order of path

    def recording(self, id: int) -> Recording:
        content, name, modified = self._rows[id]
        return msgspec.structs.replace(_recording(content), path=self._prefix + name, modified=modified)

    @cached_property
    def recordings(self) -> dict[int, Recording]:
        return {id: self.recording(id) for id in self.ids}

    def holding(self, choices: Iterable[Iterable[str]]) -> set[int]:
        """Returns the ids of the recordings that have one of the bare words in every choice."""
        query = " AND ".join("(" + " OR ".join(f'"{word}"' for word in choice) + ")" for choice in choices)
        return {id for (id,) in self._db.execute("SELECT rowid FROM words WHERE words MATCH ?", [query])}

    def vocabulary(self, initial: str = "") -> list[str]:
        """Returns every bare word that starts with `initial`."""
        query = "SELECT term FROM vocabulary WHERE term >= ? AND term <= ?"
        return [term for (term,) in self._db.execute(query, [initial, initial + "\U0010ffff"])]

    def bare(self, id: int) -> bytes:
        with self._db.blobopen("bare_texts", "bare", id, readonly=True) as blob:  # one copy fewer than a SELECT
            return blob.read()

    def transcript(self, id: int) -> Transcript:
        return Transcript(*self._db.execute("SELECT packed, offsets FROM transcripts WHERE id = ?", [id]).fetchone())


def recordings(results: Results, *, on_error: OnError = None, required: bool = False) -> list[Recording]:
    """Lists saved results in order of path. Only those that have changed since the last call are read."""
    with opened(results, on_error, required=required) as indexes:
        return [each for index in indexes for each in index.recordings.values()]


def results_holding(results: Results, phrases: Iterable[Sequence[str]], on_error: OnError) -> list[Path]:
    """Lists the results that have all the bare words of any phrase, in whatever order."""
    phrases, found = list(phrases), []
    with opened(results, on_error, required=True) as indexes:
        for index in indexes:
            ids = {id for p in phrases for id in (index.holding([word] for word in p) if p else index.ids)}
            found += [Path(index.recording(id).path) for id in index.ids if id in ids]
    return found


@contextmanager
def opened(results: Results, on_error: OnError, *, required: bool) -> Iterator[list[Index]]:
    """Yields an index for each folder given, and for each run of files that lie side by side.

    With `required`, it is an error to find no JSON file at all.
    """
    connections, indexes, groups = [], [], _groups(results)
    try:
        for folder, files, whole in groups:
            places: Iterable[Path] = _places(folder) if whole or len(files) >= MANY_FILES else []
            db, failures = _updated(places, folder, files, whole)
            connections.append(db)
            indexes.append(Index(db, folder, files))
            for failure in failures:
                if not on_error:
                    raise failure
                on_error(failure)
        if required and not any(files for _, files, _ in groups):
            raise ResultError("found no JSON result")
        yield indexes
    except sqlite3.Error as error:
        raise ResultError(f"cannot use the search index ({error}); delete {FILE_NAME} to have it rebuilt") from error
    finally:
        for db in connections:
            db.close()


def follow(path: Path) -> None:
    """Takes a result that has changed or gone into every index above it, so that erased words leave at once."""
    for file in {absolute(path), path.resolve()}:
        for folder in file.parents:
            for place in filter(os.path.isfile, _places(folder)):
                try:
                    with closing(_connect(place)) as db:
                        _update(db, folder, {str(file.relative_to(folder)): _status(file)}, whole=False)
                except (OSError, sqlite3.Error) as error:
                    _log.warning("%s may still hold the old text of %s (%s); it is safe to delete", place, path, error)


def _groups(results: Results) -> list[tuple[Path, _Files, bool]]:
    """Returns folders, each with its files and whether those are all that it has. No file comes twice."""
    groups: list[tuple[Path, _Files, bool]] = []
    seen: set[object] = set()
    for (folder, whole), paths in groupby(
        given_paths(results), lambda p: (p, True) if p.is_dir() else (p.parent, False)
    ):
        files, prefix = {}, str(folder / "_")[:-1]
        for name in names_in(folder) if whole else (each.name for each in paths):
            status = _status(prefix + name)
            identity = (
                (status.st_dev, status.st_ino) if status and status.st_nlink == 1 else os.path.realpath(prefix + name)
            )
            if identity not in seen:
                files[name] = status
                seen.add(identity)
        if files or any(map(os.path.isfile, _places(folder))):  # an emptied folder's index is emptied too
            groups.append((folder, files, whole))
    return groups


def _status(path: str | Path) -> os.stat_result | None:
    try:
        return os.stat(path)  # noqa: PTH116  (a Path for each of thousands of files costs more than the call)
    except OSError:
        return None


def _stamp(status: os.stat_result | None) -> str | None:
    if status is None or abs(time.time() - max(status.st_ctime, status.st_mtime)) < SETTLED:
        return None
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino}"


def _places(folder: Path) -> Iterator[Path]:
    """Yields where a folder's index may lie: beside the results, or else in the user's cache."""
    yield folder / FILE_NAME
    yield cache_folder() / "search" / f"{hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:32]}.db"


def _updated(
    places: Iterable[Path], folder: Path, files: _Files, whole: bool
) -> tuple[sqlite3.Connection, list[EarmarkError]]:
    """Uses the first place that works, or else a temporary database. Returns the results that cannot be read too."""
    for place in places:
        for _ in range(2):
            db = None
            try:
                db = _connect(place)
                return db, _update(db, folder, files, whole)
            except (OSError, sqlite3.Error) as error:
                if db:
                    db.close()
                if type(error) is not sqlite3.DatabaseError:  # its subclasses are for locks, rights and full disks
                    break
                with suppress(OSError):  # it is damaged, or of another version
                    place.unlink()
    db = _connect(None)
    return db, _update(db, folder, files, whole)


def _connect(place: Path | None) -> sqlite3.Connection:
    if place:
        place.parent.mkdir(parents=True, exist_ok=True)
        os.close(os.open(place, os.O_CREAT | os.O_RDONLY, 0o600))
        with suppress(OSError):  # a copy may have lost its mode
            place.chmod(0o600)
    db = sqlite3.connect(place or "", timeout=LOCK_SECONDS, isolation_level=None)
    try:
        db.execute("PRAGMA secure_delete = ON")
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version == 0:
            db.execute("PRAGMA page_size = 16384")
            db.executescript(_SCHEMA)
        elif version != VERSION:
            raise sqlite3.DatabaseError("it is of another version")
    except sqlite3.Error:
        db.close()
        raise
    return db


def _update(db: sqlite3.Connection, folder: Path, files: _Files, whole: bool) -> list[EarmarkError]:
    known = {os.fsdecode(name): stamp for name, stamp in db.execute("SELECT name, stamp FROM results")}
    stamps = {name: _stamp(status) for name, status in files.items()}  # before reading, so a later change shows
    stale = {folder / name: name for name, stamp in stamps.items() if not stamp or stamp != known.get(name)}
    failures: list[EarmarkError] = []
    unread = set(known.keys() - files.keys() if whole else ()) | (known.keys() & stale.values())
    entries = (
        for_each(list(stale), lambda path: (stale[path], read_entry(path)), failures.append) if stale else iter(())
    )
    while batch := list(islice(entries, BATCH)):
        with _writing(db) as erased:
            for name, entry in batch:
                erased += _store(db, name, stamps[name], entry)
                unread.discard(name)
    if unread:
        with _writing(db) as erased:
            for name in unread:
                for (id,) in db.execute("SELECT id FROM results WHERE name = ?", [os.fsencode(name)]).fetchall():
                    erased += _erase(db, id)
                    db.execute("DELETE FROM results WHERE id = ?", [id])
    return failures


@contextmanager
def _writing(db: sqlite3.Connection) -> Iterator[list[int]]:
    """One transaction. It yields a list for the ids of the recordings whose words were erased."""
    erased: list[int] = []
    with db:
        db.execute("BEGIN IMMEDIATE")
        yield erased
        if erased:
            db.execute("INSERT INTO words (words) VALUES ('optimize')")


def _store(db: sqlite3.Connection, name: str, stamp: str | None, new: Entry) -> list[int]:
    key = os.fsencode(name)
    content = json.dumps(msgspec.to_builtins(new.recording)).encode()  # unlike msgspec, it can write any file's name
    db.execute("INSERT OR IGNORE INTO results (name) VALUES (?)", [key])
    db.execute("UPDATE results SET stamp = ?, recording = ? WHERE name = ?", [stamp, content, key])
    (id,) = db.execute("SELECT id FROM results WHERE name = ?", [key]).fetchone()
    same = db.execute("SELECT 1 FROM bare_texts WHERE id = ? AND bare = ?", [id, new.bare]).fetchone()
    erased = [] if same else _erase(db, id)
    db.execute(
        "INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?)", [id, new.transcript.packed, new.transcript.offsets]
    )
    if not same:
        db.execute("INSERT INTO bare_texts VALUES (?, ?)", [id, new.bare])
        db.execute("INSERT INTO words (rowid, bare) VALUES (?, ?)", [id, new.bare.decode()])
    return erased


def _erase(db: sqlite3.Connection, id: int) -> list[int]:
    """Takes out a recording's transcript and words. Returns its id, if it had any."""
    old = db.execute("SELECT bare FROM bare_texts WHERE id = ?", [id]).fetchone()
    if old:
        db.execute("INSERT INTO words (words, rowid, bare) VALUES ('delete', ?, ?)", [id, old[0].decode()])
        db.execute("DELETE FROM bare_texts WHERE id = ?", [id])
        db.execute("DELETE FROM transcripts WHERE id = ?", [id])
    return [id] if old else []


def _recording(content: bytes) -> Recording:
    try:
        return _read_recording(content)
    except msgspec.DecodeError:  # a file's name that is not text
        return msgspec.convert(json.loads(content), Recording)
