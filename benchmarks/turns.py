"""Who spoke when, beside senko: errors, speed, and the share that is serial. See docs/benchmarks/turns.md."""

import json
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from accuracy import annotation, diarization_error, labels_of, speed, true_turns
from harness import contest, shows, table, timed
from pyannote.core import Segment
from pyannote.metrics.diarization import DiarizationErrorRate

import earmark
from earmark.audio.samples import RATE
from earmark.audio.source import load_mono
from earmark.audio.write import write_audio
from earmark.workers import usable_cores

BRIEF = 1.5, 6.0  # seconds that a brief speaker speaks in all
SHORT_REPLY = 0.45  # seconds; this parts the replies of 0.3 s from those of 0.6 s and more
COUNTED = ["speaker count exact", "brief speakers found", "replies of 0.3 s", "longer replies", "short talks split"]


def labelled(data: Path) -> dict[str, list[Path]]:
    """Returns the recordings that have labels, by group."""
    real = {
        name: sorted(set(data.glob(f"{name}/*")) - set(data.glob(f"{name}/*.rttm")))
        for name in ("meetings", "real-talk")
    }
    return shows(data) | {name: files for name, files in real.items() if files}


def short_things(answers: dict, files: list[Path]) -> list[str]:
    """Counts what DER hides by weighing time. Returns a cell for each of `COUNTED`."""
    counts = Counter()
    for file in files:
        truth, found = true_turns(file), annotation(answers[file]["turns"])
        found = found.rename_labels(DiarizationErrorRate().optimal_mapping(truth, found))
        counts[0, len(found.labels()) == len(truth.labels())] += 1
        for person, seconds in truth.chart():
            if BRIEF[0] <= seconds <= BRIEF[1]:
                counts[1, found.label_timeline(person).crop(truth.label_timeline(person)).duration() > seconds / 2] += 1
        notes = labels_of(file, ".json")
        for reply in json.loads(notes.read_text()).get("replies", []) if notes.exists() else []:
            span = Segment(reply["start"], reply["end"])
            heard = dict(found.crop(span).chart())
            right = heard.get(reply["speaker"], 0) >= max([*heard.values(), 0.3 * span.duration])
            counts[2 if span.duration < SHORT_REPLY else 3, right] += 1
        if file.name.startswith(("exchange", "monologue")):
            counts[4, len(found.labels()) > len(truth.labels())] += 1
    return [f"{counts[kind, True]} of {counts[kind, True] + counts[kind, False]}" for kind in range(len(COUNTED))]


def print_errors(contestants: dict[str, dict], groups: dict[str, list[Path]]) -> dict[str, list[float]]:
    """`contestants` holds each one's answer for each file. Returns each one's DER in each group."""
    errors = {name: [diarization_error(each, files) for files in groups.values()] for name, each in contestants.items()}
    table("Turns: DER %", ["", *groups], [[name, *cells] for name, cells in errors.items()])
    rows = [
        [name, group, *short_things(answers, files)]
        for name, answers in contestants.items()
        for group, files in groups.items()
    ]
    table("Turns: short things", ["", "", *COUNTED], rows)
    return errors


def turns(data: Path, peers: bool) -> dict[str, list[float]]:
    groups = labelled(data)
    everything = [file for files in groups.values() for file in files]
    contestants = {"senko 0.2.2": contest("senko", everything)[0]} if peers else {}
    for model in ("campplus", "ge2e"):
        contestants[f"earmark, {model}"] = contest("earmark", everything, task="diarize", voice_model=model)[0]
    return {name: errors[: len(shows(data))] for name, errors in print_errors(contestants, groups).items()}


def turns_speed(data: Path, peers: bool) -> None:
    """Times each show once, at the levels in turn, and the real broadcasts."""
    levels = list(shows(data).values())
    files = [levels[number % len(levels)][number] for number in range(6)] + labelled(data).get("real-talk", [])
    ours = {"task": "diarize", "keep_freed_memory": True}
    entries = ({"senko 0.2.2, from samples": ("senko", {})} if peers else {}) | {
        "earmark, from samples": ("earmark", ours | {"decoded": True}),
        "earmark, from the Opus files": ("earmark", ours),
        "earmark with ge2e, from samples": ("earmark", ours | {"decoded": True, "voice_model": "ge2e"}),
    }
    runs = {label: contest(name, files, **options) for label, (name, options) in entries.items()}
    first, rows = speed(next(iter(runs.values()))[0], files), []
    for label, (answers, usage) in runs.items():
        own, errors = speed(answers, files), [diarization_error(answers, part) for part in (files[:6], files[6:])]
        rows.append([label, f"{own:.0f}x", own / first, *errors, f"{usage.megabytes:.0f}"])
    table("Turns: speed", ["", "speed", "ratio", "DER %, shows", "broadcasts", "peak MB"], rows)


def serial_share(data: Path, _peers: bool) -> None:
    """Diarizes 40 minutes of shows from one FLAC file, on one core and on all."""
    earmark.keep_freed_memory()
    samples = np.concatenate([load_mono(file) for files in list(shows(data).values())[:2] for file in files])
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        write_audio(path := Path(folder, "long.flac"), [samples], RATE)
        for threads in (1, usable_cores()):
            pipeline = earmark.Pipeline(threads=threads)
            pipeline.diarize(path, end=20)
            decoding, _ = timed(pipeline.detect_speech, path)
            work, own = time.process_time(), time.thread_time()
            seconds, result = timed(pipeline.diarize, path)
            work, own = time.process_time() - work, time.thread_time() - own
            shares = 100 * own / work, 100 * decoding / work
            rows.append([threads, f"{result.duration / seconds:.0f}x", f"{work / seconds:.2f}", *shares])
    header = ["threads", "speed", "cores busy", "% in the calling thread", "% in decoding and Silero"]
    table("Turns: one long file", header, rows)
