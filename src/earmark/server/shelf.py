"""The folder that is served: its saved results, whether the page or a folder run made them, each with an id."""

import hashlib
import logging
import os
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from earmark.archive.search_entries import Recording
from earmark.archive.search_index import recordings
from earmark.errors import OptionError
from earmark.files import absolute
from earmark.results.outputs import Output
from earmark.server.refusals import Refusal
from earmark.server.uploads import Upload, Uploads


def own_folder() -> Path:
    """Where recordings are kept unless a folder is given."""
    import platformdirs

    given = os.environ.get("EARMARK_RECORDINGS")
    return Path(given).expanduser() if given else platformdirs.user_data_path("earmark") / "recordings"


@dataclass(frozen=True)
class Entry:
    id: str
    name: str
    folder: str  # below the one that is served
    added: float  # when it was uploaded, or else the date of its audio file; in Unix time
    recording: Recording
    upload: Upload | None

    @property
    def path(self) -> Path:
        return Path(self.recording.path)


class Shelf:
    def __init__(self, folder: Path) -> None:
        self.root = absolute(folder)
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise OptionError(f"cannot keep recordings in {folder}: {error.strerror}") from error
        self.uploads = Uploads(self.root)
        self.revision = 0  # changes with any result, as of the last look
        self._by_id: dict[str, Entry] = {}
        self._looked = -float("inf")
        self._lock = threading.Lock()

    def entries(self, patience: float = 0.0) -> list[Entry]:
        """The oldest comes first. A look at the folder that is less than `patience` seconds old will do."""
        asked = time.monotonic()
        with self._lock:
            if self._looked < asked - patience:
                self._looked = time.monotonic()
                self._look()
            return list(self._by_id.values())

    def changed(self) -> None:
        """Makes the next caller look again, however patient."""
        self._looked = -float("inf")

    def entry(self, id: str) -> Entry:
        """Its `recording` may be out of date."""
        if (upload := self.uploads.get(id)) and upload.state != "done":
            raise Refusal(409, upload.error or "this job is not done yet")
        if id not in self._by_id:
            self.entries()
        found = self._by_id.get(id)
        if not (found and found.path.is_file()) or (found.upload and found.upload.state == "deleted"):
            raise Refusal(404, "there is no such recording; it may have been deleted")
        return found

    def _look(self) -> None:
        found = recordings(self.root, on_error=lambda error: logging.getLogger(__name__).debug("%s", error))
        self.uploads.reload()
        uploads = {f"{each.file}.json": each for each in self.uploads.all()}
        before = {each.recording.path: each for each in self._by_id.values()}
        entries, start = [], len(str(self.root / "_")) - 1
        for recording in found:
            below = recording.path[start:]
            upload, old = uploads.get(below), before.get(recording.path)
            if upload and upload.state == "done":
                entries.append(Entry(upload.id, upload.name, "", upload.added, recording, upload))
            elif not upload:
                folder, _, file = below.replace(os.sep, "/").rpartition("/")
                name = (recording.source or file).replace("\\", "/").rpartition("/")[2]
                id = hashlib.sha256(os.fsencode(below)).hexdigest()[:24]
                entries.append(Entry(id, name, folder, old.added if old else self._date_of(recording), recording, None))
        self._by_id = {each.id: each for each in sorted(entries, key=lambda each: each.added)}
        self.revision = hash(tuple((each.id, each.recording.modified) for each in entries))

    def _date_of(self, recording: Recording) -> float:
        """The result's own date would change with every correction."""
        path = Path(recording.path)
        if audio := Output(path, self.root).remembered_audio or Output.at(path).remembered_audio:
            with suppress(OSError):
                return audio.stat().st_mtime
        return recording.modified
