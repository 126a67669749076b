"""Names the speakers of saved results again, and records people's corrections."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from earmark.archive.corrections import with_corrections
from earmark.archive.originals import original_audio
from earmark.archive.saved import OnError, Results, for_each, result_files, update_speakers
from earmark.errors import OptionError, ResultError, VoicesError
from earmark.files import PathLike
from earmark.pipeline.pipeline import Pipeline
from earmark.progress import Progress, reporting
from earmark.results.result import Result
from earmark.timeline import Speaker
from earmark.voices.library import library_for
from earmark.voices.matching import Profiles
from earmark.voices.names import UNKNOWN, checked_name, name_key


def setup_for(result: Result, setup: Mapping[str, Any]) -> dict[str, Any]:
    """Unless the caller chooses one, the voice model is the one that made the result."""
    chosen = setup.get("preset") or setup.get("voice_model")
    return dict(setup) if chosen else {**setup, "voice_model": result.models.get("voice")}


def relabel(
    results: Results,
    *,
    voices: PathLike | None = None,
    audio: PathLike | None = None,
    trust_audio: bool = False,
    on_error: OnError = None,
    progress: Progress | None = None,
    **setup: Any,
) -> dict[Path, tuple[Speaker, ...]]:
    """Rewrites the results whose names have changed, and returns their speakers.

    `audio` is where the recordings have moved to. `setup` is for the `Pipeline`.
    """

    @cache  # one for each voice model that the results call for
    def namer(**own: Any) -> tuple[Pipeline, Profiles]:
        pipeline = Pipeline(**own)
        profiles = pipeline.profiles(voices)
        if profiles is None:
            raise OptionError("nobody is enrolled, so every name would be lost; give --voices")
        return pipeline, profiles

    def work(path: Path) -> tuple[Path, tuple[Speaker, ...]] | None:
        old = Result.load(path)
        if old.speakers is None:
            raise ResultError("it has no speakers")
        recording = original_audio(old, path, audio, force=trust_audio)
        pipeline, profiles = namer(**setup_for(old, setup))
        new = pipeline.rename(old, recording, voices=profiles)
        update_speakers(path, old, new, recording)
        return (path, new.speakers or ()) if new != old else None

    with reporting(progress):
        return dict(filter(None, for_each(result_files(results), work, on_error)))


def correct(
    result: PathLike, names: Mapping[str, str | None], *, withdraw: Iterable[str] = (), voices: PathLike | None = None
) -> Result:
    """Records who some speakers are, by id; None or "unknown" says that one has no name. It needs no audio.

    The next `relabel` names the speakers whose corrections are withdrawn.
    """
    old = Result.load(result)
    changes = {id: Speaker(id) for id in withdraw if old.speaker(id).corrected}
    new = with_corrections(old, changes | {id: correction(name, voices) for id, name in names.items()})
    update_speakers(Path(result), old, new)
    return new


def correction(name: str | None, voices: PathLike | None) -> Speaker:
    """With the person's id and spelling, if the library has them."""
    if name is None or name_key(name) == UNKNOWN:
        return Speaker("", corrected=True)
    name = checked_name(name)
    if library := library_for(voices):
        with suppress(VoicesError):
            person = library.person(name)
            return Speaker("", person.name, person=person.id, corrected=True)
    return Speaker("", name, corrected=True)
