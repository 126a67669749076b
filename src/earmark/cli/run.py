"""Runs a task over the inputs, and reports how it went."""

import os
import shutil
import signal
import sys
import tempfile
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from typer import Exit

from earmark.archive.job import AUDIO_FORMATS, Job, Outcome
from earmark.archive.local import run_locally
from earmark.archive.plan import STANDARD_INPUT, Item, plan_file, plan_folder, tidy
from earmark.audio.source import seekable
from earmark.cli.outputs import destination
from earmark.cli.terminal import Terminal, deliver, say
from earmark.engine import Setup
from earmark.errors import AudioError, OptionError
from earmark.models.catalog import MODELS
from earmark.pipeline import stems
from earmark.pipeline.pipeline import Pipeline
from earmark.pipeline.request import Request
from earmark.pipeline.speech_exports import check_plotting
from earmark.progress import report
from earmark.results.export_options import ExportOptions
from earmark.results.formats import WRITERS, written


@dataclass(frozen=True)
class Delivery:
    """Where the outputs go, and which machines make them."""

    output: str | None = None
    formats: list[str] | None = None
    accompaniment: bool = False
    overwrite: bool = False
    cluster: str | None = None


def run(request: Request, setup: Setup, inputs: list[str], voices: Path | None, delivery: Delivery) -> None:
    output, cluster = None if delivery.output == "-" else delivery.output, delivery.cluster
    task, accompaniment = request.task, delivery.accompaniment
    formats, to_folder = _destination(task, inputs, delivery.formats, output)
    if cluster and not to_folder:
        raise OptionError("--cluster needs -o FOLDER/")
    if not output and (accompaniment or sys.stdout.isatty() if task == "separate" else formats[0] in AUDIO_FORMATS):
        raise OptionError("this call writes files, so it needs -o FILE")
    for option in ("asr", "whisper"):
        if (name := getattr(setup, option)) and name not in MODELS and Path(name).is_dir():
            setup = Setup.of(setup.changed() | {option: Path(name).absolute()})  # workers have another working folder
    job = Job(request, setup, overwrite=delivery.overwrite)
    pipeline = Pipeline(**(replace(setup, device="cpu") if cluster else setup).changed())  # the GPUs are elsewhere
    unreadable: list[OSError] = []
    beside = [f"accompaniment.{formats[0]}"] * accompaniment
    if to_folder:
        kept = formats + beside if task == "separate" else ["json", *formats]
        items = plan_folder(inputs, kept, Path(str(output)), unreadable.append)
        tidy(items)
    else:
        stream = seekable(sys.stdin.buffer) if inputs == [STANDARD_INPUT] else None
        targets = {formats[0]: Path(output)} | {s: Path(output).with_suffix(f".{s}") for s in beside} if output else {}
        items = [plan_file(inputs[0], stream, targets)]

    with Terminal() as terminal:
        _exit_at_once_on_signals(terminal, items)
        if "voice" in request.roles or voices:
            with terminal.watch(""):
                job = replace(job, profiles=pipeline.profiles(voices))
        if output:
            with closing(_outcomes(job, pipeline, items, unreadable, cluster, terminal)) as outcomes:
                _report(outcomes, len(items), terminal, summarise=len(inputs) > 1 or Path(inputs[0]).is_dir())
            return
        with terminal.watch(inputs[0]):
            if task == "separate":
                return _print_voice(job, pipeline, items[0], formats[0])
            result = job.compute(pipeline, items[0])
    for warning in result.warnings:
        say(f"warning: {inputs[0]}: {warning}")
    return deliver(written(result, formats[0], ExportOptions()))


def _print_voice(job: Job, pipeline: Pipeline, item: Item, format: str) -> None:
    """By way of a file, since an audio file's header is written last."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"voice.{format}")
        pipeline.separate(item.stream or item.path, path, **job.request.changed())
        with path.open("rb") as voice:
            shutil.copyfileobj(voice, sys.stdout.buffer)


def _exit_at_once_on_signals(terminal: Terminal, items: list[Item]) -> None:
    """A network call cannot be interrupted and may take a minute. Outputs are atomic, so nothing need wait."""

    def leave(number: int, _: object) -> None:
        terminal.restore()
        tidy(items)
        os._exit(128 + number)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, leave)


def _destination(task: str, inputs: list[str], asked: list[str] | None, output: str | None) -> tuple[list[str], bool]:
    known = stems.FORMATS if task == "separate" else [*WRITERS, *(AUDIO_FORMATS if task == "detect_speech" else ())]
    formats, to_folder = destination(inputs, asked, output, known)
    if task == "separate" and len(formats) > 1:
        raise OptionError("a stem is written as either .wav or .flac")
    if "png" in formats:
        check_plotting()
    return formats, to_folder


def _outcomes(
    job: Job, pipeline: Pipeline, items: list[Item], unreadable: list[OSError], cluster: str | None, terminal: Terminal
) -> Generator[Outcome, None, None]:
    for error in unreadable:
        yield Outcome(str(error.filename), "failed", (f"cannot read it: {error.strerror}",))
    if cluster:
        from earmark.archive.cluster import run_on_cluster

        yield from run_on_cluster(job, items, cluster)
    else:
        yield from run_locally(job, pipeline, items, terminal.watch)


def _report(outcomes: Iterator[Outcome], total: int, terminal: Terminal, *, summarise: bool) -> None:
    counts: Counter[str] = Counter()
    with terminal.watch("") if summarise else nullcontext():
        report("All files", 0, total)
        for outcome in outcomes:
            counts[outcome.status] += 1
            for message in outcome.messages:
                say(f"{'error' if outcome.status == 'failed' else 'warning'}: {outcome.source}: {message}")
            report("All files", counts.total(), total)
    if counts.total() == counts["not media"]:
        raise AudioError("found no audio or video file")
    if summarise:
        say(", ".join(f"{counts[status]} {status}" for status in ("done", "up to date", "not media", "failed")))
    if counts["failed"]:
        raise Exit(1)
