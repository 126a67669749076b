"""One recording's work: it carries out what `decide` says."""

import logging
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from earmark.archive.carrying import carried_over
from earmark.archive.decision import Asked, Existing, Recipe, decide
from earmark.archive.plan import Item
from earmark.archive.recipes import existing, recipe_in, stamp_for
from earmark.archive.relabelling import named_again
from earmark.archive.store import SavedResult
from earmark.audio.media_files import is_media
from earmark.audio.source import Source, opened
from earmark.engine import Setup
from earmark.errors import FATAL, AudioError, EarmarkError, ResultError
from earmark.files import absolute
from earmark.pipeline import speech_exports, stems
from earmark.pipeline.pipeline import Pipeline
from earmark.pipeline.request import DetectSpeech, Request
from earmark.results.history import History
from earmark.results.outputs import Output, basis_of, sparing_edits
from earmark.results.result import Result
from earmark.voices.matching import Profiles

AUDIO_FORMATS = ("wav", "clips", "png")  # of `vad` alone


@dataclass(frozen=True)
class Job:
    """What to do with every recording. It travels to cluster workers, so it holds only plain data."""

    request: Request
    setup: Setup = field(default_factory=Setup)
    profiles: Profiles | None = None
    overwrite: bool = False

    def voices(self) -> Profiles | None:
        """A task that names speakers never gets None, which would let a cluster's worker use its own library."""
        return self.profiles or (Profiles.nobody(self.setup.model("voice")) if "voice" in self.request.roles else None)

    def compute(self, pipeline: Pipeline, item: Item) -> Result:
        return replace(pipeline.run(self.request, item.stream or item.path, self.voices()), source=item.source)


@dataclass(frozen=True)
class Outcome:
    source: str
    status: Literal["done", "up to date", "not media", "failed"]
    messages: tuple[str, ...] = ()


def process(job: Job, pipeline: Pipeline, item: Item) -> Outcome:
    """Brings one recording's outputs up to date. A bad file gives a failed outcome, and no exception."""
    try:
        if item.found_by_walking and not is_media(item.path):
            return Outcome(item.source, "not media")
        return (_separate if job.request.task == "separate" else _process)(job, pipeline, item)
    except FATAL:
        raise
    except Exception as error:  # a night's run must outlive even a fault of ours
        logging.getLogger(__name__).debug("failed on %s", item.source, exc_info=True)
        cause = str(error) if isinstance(error, EarmarkError) else f"{type(error).__name__}: {error}"
        return Outcome(item.source, "failed", (cause.removeprefix(f"{item.path}: "),))


def _process(job: Job, pipeline: Pipeline, item: Item) -> Outcome:
    exports = _outputs(job, item)
    if exports.pop("json", None) is None or (item.targets["json"].exists() and not item.targets["json"].is_file()):
        ((format, output),) = _outputs(job, item).items()  # one file that is no saved result, or a pipe
        output.check_replaceable()
        result = job.compute(pipeline, item)
        _export(job, pipeline, item, result, format, output, None)
        return Outcome(item.source, "done", result.warnings)

    saved = SavedResult(item.targets["json"], item.root, None if item.stream else item.path)
    recipe, stamp = _recipe(job, item, saved.output)
    asked = Asked(recipe, item.root is not None, job.overwrite)

    def stale() -> dict[str, Output]:
        basis = basis_of(saved.path.read_bytes()) if saved.path.is_file() else ""
        return {format: output for format, output in exports.items() if not output.is_made_from(basis)}

    def decided() -> str:
        return _action(saved.path, existing(saved, recipe, exports_current=not stale()), asked)

    # The slow work takes no lock. What it gives is then laid under the edits as they are by that time.
    action, made = decided(), None
    if action == "keep":
        return Outcome(item.source, "up to date")
    if action == "redo":
        made = job.compute(pipeline, item)
    elif action == "name again":
        made = pipeline.rename(Result.of(saved.load().machine), item.path, voices=job.voices())
    with saved.lock():
        if made and decided() in ("redo", action):  # another run may have got here first
            if saved.path.is_file():  # saving warns of the edited exports
                exports = {format: output for format, output in exports.items() if output.is_replaceable()}
            _save(job, saved, made, stamp, only_names=action == "name again")
        result, basis = Result.load(saved.path), basis_of(saved.path.read_bytes())
        for format, output in stale().items():
            with sparing_edits():
                _export(job, pipeline, item, result, format, output, basis)
    return Outcome(item.source, "done", result.warnings)


def _action(path: Path, there: Existing | None, asked: Asked) -> str:
    decision = decide(there, asked)
    if decision.action == "refuse":
        raise ResultError(f"{path} {decision.reason}; choose another place, or --overwrite replaces it")
    return decision.action


def _save(job: Job, saved: SavedResult, made: Result, stamp: dict[str, Any] | None, *, only_names: bool) -> None:
    old = None
    with suppress(ResultError):  # there is none, or it may be overwritten
        old = saved.load()
    if old is None:
        new = History.of(made)
    elif only_names:
        new = named_again(old, made, job.profiles)
        if stamp and (made_from := recipe_in(saved.output)):  # a transcript stays one, though turns were asked for
            stamp = stamp | {"options": made_from.options}
    else:
        new = carried_over(old, made, job.profiles, overwrite=job.overwrite)
    saved.write(new, stamp, old)


def _separate(job: Job, pipeline: Pipeline, item: Item) -> Outcome:
    """Writes the stems. The targets are the voice's, and then perhaps the accompaniment's."""
    outputs = list(_outputs(job, item).values())
    recipe, stamp = _recipe(job, item, outputs[0])
    actions = set()
    for output in outputs:
        made_from = recipe_in(output)
        there = Existing(made_from) if made_from and output.is_made_from(output.last_recipe) else None
        actions.add(_action(output.path, there, Asked(recipe, item.root is not None, job.overwrite)))
    if actions == {"keep"}:
        return Outcome(item.source, "up to date")
    for output in outputs:
        output.check_replaceable()
    format = next(iter(item.targets))
    with opened(item.stream or item.path, job.request) as source, ExitStack() as written:
        targets = [(written.enter_context(output.replacing(stamp)), format) for output in outputs]
        stems.write_stems(stems.separation(pipeline.engine, source), targets)
        return Outcome(item.source, "done", tuple(source.warnings))


def _outputs(job: Job, item: Item) -> dict[str, Output]:
    audio = None if item.stream else item.path
    return {format: Output(path, item.root, job.overwrite, audio) for format, path in item.targets.items()}


def _recipe(job: Job, item: Item, output: Output) -> tuple[Recipe, dict[str, Any] | None]:
    """Returns what is asked for, and the same as a stamp holds it. A pipe can be read only once, so it has no hash."""
    options = job.request.provenance(job.setup)
    voices = job.profiles.fingerprint() if job.profiles and job.profiles.names else None
    if item.stream or not item.path.is_file():
        if not item.stream and not item.path.exists():
            raise AudioError("cannot read it: No such file or directory")
        return Recipe(None, None, options, voices), None
    stamp = stamp_for(item.path, options, voices, output)
    return Recipe(stamp["content"], str(absolute(item.path)), options, voices), stamp


def _export(job: Job, pipeline: Pipeline, item: Item, result: Result, format: str, output: Output, recipe: Any) -> None:
    if format not in AUDIO_FORMATS:
        output.write_bytes(recipe, result.encode(format))
        return
    with Source(item.stream or item.path, job.request) as source:
        if format == "png":
            assert isinstance(job.request, DetectSpeech)
            finder = pipeline.engine.speech_finder(job.request.vad, **job.request.rules)
            output.write(recipe, partial(speech_exports.write_plot, result, source, finder))
        else:
            write = speech_exports.write_clips if format == "clips" else speech_exports.write_speech
            output.write(recipe, partial(write, result, source), folder=format == "clips")
