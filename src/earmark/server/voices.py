"""The voices that a server was given: a library, which it may change, or a plain folder."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from earmark.enrolment.voices import Voices
from earmark.pipeline.pipeline import Pipeline
from earmark.server.refusals import Refusal
from earmark.voices.database import own_library
from earmark.voices.folder import read_folder
from earmark.voices.library import Person, library_for


@dataclass(frozen=True)
class ServedVoices:
    path: Path | None  # None for the user's own library
    pipeline: Pipeline

    @property
    def editable(self) -> bool:
        return not (self.path and self.path.is_dir())

    @property
    def exist(self) -> bool:
        return (self.path or own_library()).exists()

    @property
    def place(self) -> str:
        """Tells these voices from others, without giving their path away."""
        return hashlib.sha256(os.fsencode((self.path or own_library()).resolve())).hexdigest()[:16]

    def revision(self) -> str:
        """Changes whenever anything that matters to naming does."""
        if self.path and not self.editable:
            clips = [(clip, clip.stat().st_mtime_ns) for own in read_folder(self.path).values() for clip in own]
            return hashlib.sha256(ascii(clips).encode()).hexdigest()[:16]
        library = library_for(self.path)
        return library.revision() if library else ""

    def library(self) -> Voices:
        if not self.editable:
            raise Refusal(403, "these voices are a plain folder, which the server does not change; serve a library")
        return Voices(self.path, pipeline=self.pipeline)

    def people(self) -> list[Person]:
        if self.path and not self.editable:
            return [Person("", name) for name in read_folder(self.path)]
        library = library_for(self.path)
        return library.people() if library else []

    def person(self, id: str) -> Person:
        found = next((each for each in self.people() if id in (each.id, *each.former_ids)), None)
        if found is None:
            raise Refusal(404, "there is no such person")
        return found
