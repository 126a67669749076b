"""Runs a task over the inputs, and reports how it went."""

import os
import shutil
import signal
import sys
import tempfile
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from typer import Exit

from earmark.archive.job import AUDIO_FORMATS, Job, Outcome
from earmark.archive.local import run_locally
from earmark.archive.plan import STANDARD_INPUT, Item, plan_file, plan_folder, tidy
from earmark.audio.media_files import MEDIA_SUFFIXES
from earmark.audio.source import seekable
from earmark.cli.options import SETUP, given, seconds, setup_in
from earmark.cli.outputs import chosen_formats, writes_a_folder
from earmark.cli.terminal import Terminal, deliver, say
from earmark.errors import AudioError, OptionError
from earmark.models.catalog import MODELS
from earmark.progress import Progress, no_progress
from earmark.results.formats import WRITERS
from earmark.workflows import stems
from earmark.workflows.pipeline import Pipeline
from earmark.workflows.speech_exports import check_plotting


def run(task: Any, arguments: dict[str, Any]) -> None:
    inputs, output, cluster = (arguments.pop(name) for name in ("inputs", "output", "cluster"))
    output = None if output == "-" else output
    formats, voices = _formats(task, arguments.pop("formats"), output), arguments.pop("voices", None)
    accompaniment = arguments.pop("accompaniment", False)
    job, to_folder = _job(task, arguments), writes_a_folder(inputs, formats, output)
    if cluster and not to_folder:
        raise OptionError("--cluster needs -o FOLDER/")
    if not output and (accompaniment or sys.stdout.isatty() if task == "separate" else formats[0] in AUDIO_FORMATS):
        raise OptionError("this call writes files, so it needs -o FILE")
    setup: dict[str, Any] = {**job.setup, "device": "cpu"} if cluster else job.setup  # the GPUs are elsewhere
    pipeline = Pipeline(**setup)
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
        if job.names_speakers or voices:
            with terminal.watch("") as progress:
                job = replace(job, profiles=pipeline.profiles(voices, progress=progress))
        if output:
            with closing(_outcomes(job, pipeline, items, unreadable, cluster, terminal)) as outcomes:
                _report(outcomes, len(items), terminal, summarise=len(inputs) > 1 or Path(inputs[0]).is_dir())
            return
        with terminal.watch(inputs[0]) as progress:
            if task == "separate":
                return _print_voice(job, pipeline, items[0], formats[0], progress)
            result = job.compute(pipeline, items[0], progress)
    for warning in result.warnings:
        say(f"warning: {inputs[0]}: {warning}")
    return deliver(result.render(formats[0]))


def _print_voice(job: Job, pipeline: Pipeline, item: Item, format: str, progress: Progress) -> None:
    """By way of a file, since an audio file's header is written last."""
    with tempfile.TemporaryDirectory() as folder:
        pipeline.separate(
            item.stream or item.path, path := Path(folder, f"voice.{format}"), progress=progress, **job.reading
        )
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


def _job(task: Any, arguments: dict[str, Any]) -> Job:
    arguments |= {name: seconds(arguments[name]) for name in ("start", "end")}
    setup, options = (
        setup_in(arguments),
        {name: value for name, value in given(**arguments).items() if name not in SETUP},
    )
    if options.pop("no_speakers", False):
        options["diarize"] = False
    if "whisper" in setup and setup["whisper"] not in MODELS and Path(setup["whisper"]).is_dir():
        setup["whisper"] = str(Path(setup["whisper"]).absolute())  # workers have another working folder
    return Job(task, setup, overwrite=options.pop("overwrite", False), options=options)


def _formats(task: str, asked: list[str] | None, output: str | None) -> list[str]:
    if task == "separate":
        formats = chosen_formats(asked, output, stems.FORMATS)
        if len(formats) > 1 or (not asked and Path(output or "").suffix.lower() in MEDIA_SUFFIXES - {".wav", ".flac"}):
            raise OptionError("a stem is written as either .wav or .flac")
        return formats
    formats = chosen_formats(asked, output, [*WRITERS, *(AUDIO_FORMATS if task == "detect_speech" else ())])
    if "png" in formats:
        check_plotting()
    return formats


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
    with terminal.watch("") if summarise else nullcontext(no_progress) as progress:
        progress("All files", 0, total)
        for outcome in outcomes:
            counts[outcome.status] += 1
            for message in outcome.messages:
                say(f"{'error' if outcome.status == 'failed' else 'warning'}: {outcome.source}: {message}")
            progress("All files", counts.total(), total)
    if counts.total() == counts["not media"]:
        raise AudioError("found no audio or video file")
    if summarise:
        say(", ".join(f"{counts[status]} {status}" for status in ("done", "up to date", "not media", "failed")))
    if counts["failed"]:
        raise Exit(1)
