"""Manages the SQLite file behind a voice library: its tables, and transactions on it.

It has a rollback journal and not a write-ahead log, which would keep erased audio beside the file.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from earmark.errors import VoicesError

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
# A library is whole without these tables. It gains them when it is next written to.
_OPTIONAL_TABLES = (
    """origins (sample TEXT PRIMARY KEY REFERENCES samples ON DELETE CASCADE, recording TEXT NOT NULL,
        spans TEXT NOT NULL, name TEXT, person TEXT)""",
    "merges (id TEXT PRIMARY KEY REFERENCES former_ids ON DELETE CASCADE, name TEXT NOT NULL, had TEXT NOT NULL)",
)


def own_library() -> Path:
    """Returns where the user's own library is, or would be."""
    import platformdirs

    given = os.environ.get("EARMARK_VOICES")
    return Path(given).expanduser() if given else platformdirs.user_data_path("earmark") / "voices.db"


def names_by_id(path: Path) -> dict[str, str]:
    """Returns everyone's name under each id that they have had. Unlike `Library`, it needs no NumPy."""
    with transaction(path) as db:
        former = "SELECT former_ids.id, name FROM former_ids JOIN people ON people.id = person"
        return dict(db.execute(f"SELECT id, name FROM people UNION ALL {former}"))


def make_file(path: Path) -> None:
    """Makes an empty file that only its owner can read, unless there is a file with content."""
    try:
        if not path.exists() or (path.is_file() and not path.stat().st_size):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
            path.chmod(0o600)
    except OSError as error:
        raise VoicesError(f"cannot make {path}: {error.strerror}") from error


@contextmanager
def transaction(path: Path, *, write: bool = False, then: str = "") -> Iterator[sqlite3.Connection]:
    """Opens a connection for one transaction, and runs the statement `then` after it.

    A file that does not exist reads as an empty library, and is made by the first write.
    """
    if write:
        make_file(path)
    try:
        address = path if path.exists() else ":memory:"  # not a URI, in which SQLite refuses a Windows server's name
        with closing(sqlite3.connect(address, timeout=LOCK_SECONDS, isolation_level=None)) as db:
            db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA")
            db.execute("BEGIN IMMEDIATE" if write or _is_blank(db, path) else "BEGIN")
            for statement in _SCHEMA if _is_blank(db, path) else ():
                db.execute(statement)
            for table in _OPTIONAL_TABLES if write else ():
                db.execute(f"CREATE TABLE IF NOT EXISTS {table}")
            yield db
            db.execute("COMMIT")
            db.execute(then)
    except sqlite3.Error as error:
        raise VoicesError(f"cannot use the voice library {path}: {error}") from error


def has_table(db: sqlite3.Connection, name: str) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [name]).fetchone() is not None


def _is_blank(db: sqlite3.Connection, path: Path) -> bool:
    """Tells whether the file has no tables yet, and refuses a file that is neither blank nor ours."""
    query = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    owner, version, tables = db.execute(query).fetchone()
    if owner != APPLICATION_ID and (owner or tables):
        raise VoicesError(f"{path} is another program's database, not a voice library")
    if version > FORMAT:
        raise VoicesError(f"{path} has format {version}, and this earmark reads up to {FORMAT}; upgrade earmark")
    return not tables
