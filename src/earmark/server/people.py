"""`/api/people`: the voice library."""

import logging
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, Response

from earmark.archive.forgetting import forget
from earmark.audio.samples import RATE
from earmark.audio.write import write_audio
from earmark.server.refusals import Refusal
from earmark.server.shelf import Shelf
from earmark.server.voices import ServedVoices
from earmark.voices.library import Person
from earmark.voices.names import name_key


def routes(voices: ServedVoices, shelf: Shelf) -> APIRouter:
    router = APIRouter(prefix="/api/people")

    @router.get("")
    def listed() -> list[Person]:
        return voices.people()

    @router.patch("/{id}")
    def rename(id: str, name: Annotated[str, Body(embed=True)]) -> Person:
        return voices.library().rename(voices.person(id).id, name)

    @router.post("/{id}/merge")
    def merge(id: str, into: Annotated[str, Body()], force: Annotated[bool, Body()] = False) -> Person:
        return voices.library().merge(voices.person(id).id, into, force=force)

    @router.post("/{id}/unmerge")
    def unmerge(id: str) -> Person:
        """`id` is the one that the person had before the merge."""
        return voices.library().unmerge(id)

    @router.delete("/{id}", status_code=204)
    def remove(id: str, everywhere: bool = False) -> None:
        """Their name leaves the recordings where it was matched by voice, and `everywhere` where it was set by hand."""
        library, person = voices.library(), voices.person(id)
        if entries := shelf.entries():  # first, so that after a crash it can be done again
            # Someone who left the library and was enrolled anew is still named by hand under their old id.
            speakers = (speaker for each in entries for speaker in each.recording.speakers if speaker.corrected)
            older = {s.person for s in speakers if s.person and name_key(s.name or "") == name_key(person.name)}
            known = replace(person, former_ids=(*person.former_ids, *older))
            warn = logging.getLogger(__name__).warning
            forget([each.path for each in entries], known, set_by_hand=everywhere, on_error=warn)
        library.remove(person.id)
        shelf.changed()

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
