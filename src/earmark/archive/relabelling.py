"""Names the speakers of saved results again."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from earmark.archive.carrying import following
from earmark.archive.originals import original_audio
from earmark.archive.saved import OnError, Results, for_each, result_files
from earmark.archive.store import SavedResult
from earmark.errors import OptionError, ResultError
from earmark.files import PathLike
from earmark.pipeline.pipeline import Pipeline
from earmark.progress import Progress, reporting
from earmark.results.content import Content
from earmark.results.history import History
from earmark.results.result import Result
from earmark.timeline import Speaker
from earmark.voices.matching import Profiles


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
        if not (profiles and profiles.names):
            raise OptionError("nobody is enrolled, so every name would be lost; give --voices")
        return pipeline, profiles

    def work(path: Path) -> tuple[Path, tuple[Speaker, ...]] | None:
        machine = Result.of(History.load(path).machine)
        if machine.speakers is None:
            raise ResultError("it has no speakers")
        recording = original_audio(machine, path, audio, force=trust_audio)
        pipeline, profiles = namer(**setup_for(machine, setup))
        named = pipeline.rename(machine, recording, voices=profiles)
        old, new = SavedResult(path, audio=recording).update(lambda now: named_again(now, named, profiles))
        return (path, new.speakers or ()) if new != old else None

    with reporting(progress):
        return dict(filter(None, for_each(result_files(results), work, on_error)))


def named_again(history: History, named: Content, profiles: Profiles | None) -> History:
    """Takes the speakers of `named`, which is the machine's output as it was read earlier, with new names."""
    if history.machine.all_turns() != named.all_turns():
        raise ResultError("another run replaced it meanwhile; try again")
    return following(history, profiles).replayed(replace(history.machine, speakers=named.speakers, models=named.models))
