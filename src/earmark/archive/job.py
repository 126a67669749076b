"""One recording's work: do only what its outputs lack."""

import json
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from earmark.archive.corrections import carried_over
from earmark.archive.plan import Item
from earmark.audio.media_files import is_media
from earmark.audio.source import Source, opened
from earmark.engine import Setup
from earmark.errors import FATAL, EarmarkError
from earmark.files import sha256_of
from earmark.pipeline import speech_exports, stems
from earmark.pipeline.pipeline import Pipeline
from earmark.pipeline.request import DetectSpeech, Request
from earmark.results.outputs import Output, basis_of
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
    """Never raises for one bad file."""
    try:
        if item.found_by_walking and not is_media(item.path):
            return Outcome(item.source, "not media")
        return (_separate if job.request.task == "separate" else _process)(job, pipeline, item)
    except FATAL:
        raise
    except Exception as error:  # a night's run must outlive even a fault of ours
        cause = str(error) if isinstance(error, EarmarkError) else f"{type(error).__name__}: {error}"
        return Outcome(item.source, "failed", (cause.removeprefix(f"{item.path}: "),))


def _process(job: Job, pipeline: Pipeline, item: Item) -> Outcome:
    outputs = _outputs(job, item)
    if not item.root or not item.path.is_file():  # no saved result to go on, or an error to come
        for output in outputs.values():
            output.check_replaceable()
        result = carried_over(job.compute(pipeline, item), outputs.get("json"), job.profiles)
        for format, output in outputs.items():
            _write(job, pipeline, item, result, format, output, None)
        return Outcome(item.source, "done", result.warnings)

    saved = outputs.pop("json")
    before = saved.recipe or {}
    recipe = _recipe(job, pipeline, item.path, before)
    changed = {key for key in ("content", "options", "voices") if recipe[key] != before.get(key)}
    if changed:
        for output in (saved, *outputs.values()):  # before the work, not after it
            output.check_replaceable()
        if changed == {"voices"} and job.request.task != "identify":
            result = pipeline.rename(Result.load(saved.path), item.path, voices=job.voices())
        else:
            result = carried_over(job.compute(pipeline, item), saved, job.profiles)
        _write(job, pipeline, item, result, "json", saved, recipe)
    basis = basis_of(saved)
    stale = {format: output for format, output in outputs.items() if output.recipe != basis}
    if not changed:
        if not stale:
            return Outcome(item.source, "up to date")
        result = Result.load(saved.path)
    for format, output in stale.items():
        _write(job, pipeline, item, result, format, output, basis)
    return Outcome(item.source, "done", result.warnings)


def _separate(job: Job, pipeline: Pipeline, item: Item) -> Outcome:
    """The targets are the voice's, and then perhaps the accompaniment's."""
    outputs, recipe = list(_outputs(job, item).values()), None
    if item.root and item.path.is_file():
        recipe = _recipe(job, pipeline, item.path, outputs[0].recipe or {})
        if all(each.recipe and each.recipe | {"seen": 0} == recipe | {"seen": 0} for each in outputs):
            return Outcome(item.source, "up to date")
    for output in outputs:
        output.check_replaceable()
    format = next(iter(item.targets))
    with opened(item.stream or item.path, job.request) as source, ExitStack() as written:
        targets = [(written.enter_context(output.replacing(recipe)), format) for output in outputs]
        stems.write_stems(stems.separation(pipeline.engine, source), targets)
        return Outcome(item.source, "done", tuple(source.warnings))


def _outputs(job: Job, item: Item) -> dict[str, Output]:
    audio = None if item.stream else item.path
    return {format: Output(path, item.root, job.overwrite, audio) for format, path in item.targets.items()}


def _recipe(job: Job, pipeline: Pipeline, path: Path, before: dict[str, Any]) -> dict[str, Any]:
    """All that a result depends on. A file is hashed again only if the system has seen it change."""
    stat = path.stat()
    seen = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
    return {
        "seen": seen,
        "content": before["content"] if before.get("seen") == seen else sha256_of(path),
        "options": json.dumps(job.request.provenance(job.setup), sort_keys=True),
        "voices": job.profiles and job.profiles.fingerprint(),
    }


def _write(job: Job, pipeline: Pipeline, item: Item, result: Result, format: str, output: Output, recipe: Any) -> None:
    if format not in AUDIO_FORMATS:
        output.write(recipe, lambda path: path.write_bytes(result.encode(format)))
        return
    with Source(item.stream or item.path, job.request) as source:
        if format == "png":
            assert isinstance(job.request, DetectSpeech)
            finder = pipeline.engine.speech_finder(job.request.vad, **job.request.rules)
            output.write(recipe, partial(speech_exports.write_plot, result, source, finder))
        else:
            write = speech_exports.write_clips if format == "clips" else speech_exports.write_speech
            output.write(recipe, partial(write, result, source), folder=format == "clips")
