"""The recordings that were uploaded. Each lies beside its result, as in a folder run, and has a record of its job.

The record is what makes a file the server's own: no recording without one is ever deleted.
"""

import hashlib
import logging
import os
import re
import secrets
import threading
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, Literal

import msgspec
from starlette.concurrency import run_in_threadpool

from earmark.archive.store import SavedResult
from earmark.files import remove_scratch, scratch_beside, sha256_of, write_atomically
from earmark.results.outputs import STAMPS

LONGEST_STEM = 150  # bytes; file systems allow 255, and endings are added
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # devices, on Windows


class Upload(msgspec.Struct, kw_only=True):
    id: str
    name: str  # as the client gave it
    file: str  # in the folder
    sha256: str
    added: float  # in Unix time
    options: dict[str, Any]  # of the request, with its "task"
    state: Literal["waiting", "done", "failed", "deleted"] = "waiting"
    attempts: int = 0  # how often its work has begun and not ended
    error: str | None = None
    expires: float | None = None


class Uploads:
    def __init__(self, root: Path) -> None:
        self._root, self._records = root, root / STAMPS / "uploads"
        self._by_id: dict[str, Upload] = {}
        self._lock = threading.RLock()
        remove_scratch(self._records)
        self.reload()

    def reload(self) -> None:
        """Takes in the records that are new, such as those of a second server on this folder."""
        with self._lock:
            for name in os.listdir(self._records) if self._records.is_dir() else ():  # noqa: PTH208  (it is quicker)
                if not name.startswith(".") and name not in self._by_id:
                    try:
                        self._by_id[name] = msgspec.json.decode((self._records / name).read_bytes(), type=Upload)
                    except (OSError, msgspec.MsgspecError) as error:
                        logging.getLogger(__name__).debug("cannot read the record %s: %s", name, error)

    def all(self) -> list[Upload]:
        """The oldest comes first."""
        return sorted(self._by_id.copy().values(), key=lambda each: each.added)

    def get(self, id: str) -> Upload | None:
        upload = self._by_id.get(id)
        return upload if upload and upload.state != "deleted" else None

    def audio(self, upload: Upload) -> Path:
        return self._root / upload.file

    def result(self, upload: Upload) -> Path:
        return self._root / f"{upload.file}.json"

    async def receive(self, chunks: AsyncIterator[bytes], name: str, options: dict[str, Any]) -> Upload:
        """Once it returns, the recording is on the disk. If it fails, nothing is left."""
        scratch, digest = scratch_beside(self._records / "upload"), hashlib.sha256()
        try:
            with scratch.open("wb") as file:
                async for chunk in chunks:
                    digest.update(chunk)
                    file.write(chunk)
                file.flush()
                await run_in_threadpool(os.fsync, file.fileno())
            return await run_in_threadpool(self._add, scratch, name, digest.hexdigest(), options)
        finally:
            scratch.unlink(missing_ok=True)

    def update(self, upload: Upload, **changes: Any) -> None:
        """A deleted upload stays deleted."""
        with self._lock:
            if upload.state != "deleted":
                for name, value in changes.items():
                    setattr(upload, name, value)
                write_atomically(self._records / upload.id, msgspec.json.encode(upload))

    def drop_audio(self, upload: Upload) -> None:
        """A file that someone has put in its place is left alone."""
        with suppress(FileNotFoundError):
            if sha256_of(self.audio(upload)) == upload.sha256:
                self.audio(upload).unlink()

    def erase(self, upload: Upload) -> None:
        """The record goes last, so that the next start finishes what a crash has interrupted."""
        self.update(upload, state="deleted")
        self.drop_audio(upload)
        SavedResult(self.result(upload), self._root).delete()
        with self._lock:
            (self._records / upload.id).unlink(missing_ok=True)
            self._by_id.pop(upload.id, None)

    def _add(self, scratch: Path, name: str, sha256: str, options: dict[str, Any]) -> Upload:
        with self._lock:
            id, file = secrets.token_hex(12), self._free_name(name)
            upload = Upload(id=id, name=name, file=file, sha256=sha256, added=time.time(), options=options)
            self.update(upload)
            scratch.rename(self.audio(upload))
            self._by_id[id] = upload
            return upload

    def _free_name(self, name: str) -> str:
        stem, suffix = file_name_for(name)
        taken = {each.file.casefold() for each in self._by_id.values()}
        names = (f"{stem}{f' ({number})' * (number > 1)}{suffix}" for number in count(1))
        free = (each for each in names if each.casefold() not in taken)
        return next(each for each in free if not any(os.path.lexists(self._root / n) for n in (each, f"{each}.json")))


def file_name_for(name: str) -> tuple[str, str]:
    """Returns a stem and a suffix that make a plain, visible file on every system, and one that is not a result."""
    plain = re.sub(r'[\x00-\x1f\x7f<>:"|?*]', "_", re.split(r"[/\\]", name)[-1]).strip(". ")
    ending = re.search(r"\.[A-Za-z0-9]{1,8}$", plain)
    stem, suffix = (plain[: ending.start()], ending[0]) if ending else (plain, "")
    stem = stem.encode(errors="replace")[:LONGEST_STEM].decode(errors="ignore").rstrip(". ") or "recording"
    if (stem + suffix).lower().endswith(".json"):
        suffix += ".upload"
    return f"_{stem}" if _RESERVED.match(stem) else stem, suffix
