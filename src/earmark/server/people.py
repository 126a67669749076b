"""`/api/people`: the voice library."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, BinaryIO, cast

from fastapi import APIRouter, Body, Request, Response

from earmark.audio.samples import RATE
from earmark.audio.write import write_audio
from earmark.enrolment.voices import Voices
from earmark.pipeline.pipeline import Pipeline
from earmark.server.refusals import Refusal
from earmark.server.work import Ticket, WorkQueue
from earmark.voices.folder import read_folder
from earmark.voices.library import Person, library_for


@dataclass(frozen=True)
class ServedVoices:
    path: Path | None  # None for the user's own library
    pipeline: Pipeline

    @property
    def editable(self) -> bool:
        return not (self.path and self.path.is_dir())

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


def routes(voices: ServedVoices, queue: WorkQueue) -> APIRouter:
    router = APIRouter(prefix="/api/people")

    @router.get("")
    def listed() -> list[Person]:
        return voices.people()

    @router.post("", status_code=201)
    async def enroll(
        request: Request, name: str, source: str = "upload", sung: bool = False, force: bool = False
    ) -> Person:
        """The body is a clip of the person, who may be new."""
        with queue.place(), tempfile.TemporaryFile() as clip:
            async for chunk in request.stream():
                clip.write(chunk)

            def work() -> Person:
                audio = cast(BinaryIO, clip)
                return voices.library().enroll(name, audio, label=source, sung=sung, force=force)

            return await queue.run(work, Ticket(), request)

    @router.patch("/{id}")
    def rename(id: str, name: Annotated[str, Body(embed=True)]) -> Person:
        return voices.library().rename(voices.person(id).id, name)

    @router.post("/{id}/merge")
    def merge(id: str, into: Annotated[str, Body(embed=True)]) -> Person:
        return voices.library().merge(voices.person(id).id, into)

    @router.delete("/{id}", status_code=204)
    def remove(id: str) -> None:
        voices.library().remove(voices.person(id).id)

    @router.delete("/{id}/samples/{sample}", status_code=204)
    def remove_sample(id: str, sample: str) -> None:
        voices.library().remove(voices.person(id).id, sample)

    @router.get("/{id}/samples/{sample}")
    def sample_audio(id: str, sample: str) -> Response:
        if sample not in (each.id for each in voices.person(id).samples):
            raise Refusal(404, "there is no such sample")
        with tempfile.TemporaryDirectory() as folder:
            write_audio(path := Path(folder, "sample.wav"), [voices.library().audio(sample)], RATE)
            return Response(path.read_bytes(), media_type="audio/wav")

    return router
