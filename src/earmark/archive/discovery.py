"""Finds the unnamed voices that recur across saved results."""

import os
import shlex
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np

from earmark.archive.originals import original_audio
from earmark.archive.relabelling import setup_for
from earmark.archive.saved import OnError, Results, for_each, result_files
from earmark.audio.source import Selection, opened
from earmark.embedding.base import Voiceprint, pooled
from earmark.errors import ResultError
from earmark.files import PathLike
from earmark.pipeline.pipeline import Pipeline
from earmark.pipeline.request import selection_of
from earmark.pipeline.speech_exports import write_mono
from earmark.progress import Progress, reporting
from earmark.results.outputs import Output
from earmark.results.result import Result
from earmark.timeline import Span, channel_of, solos, spans_by_speaker, total_duration
from earmark.voices.library import library_for
from earmark.voices.matching import Rows, Scoring, conditions_of, enough

SURE = 0.99  # the probability that joins two speakers; one wrong join would put a wrong name on many episodes
LEAST_AIRTIME = 2.0  # seconds in an episode
CLIP = 10.0  # seconds


@dataclass(frozen=True)
class Appearance:
    result: Path
    speaker: str
    seconds: float
    span: Span  # the best part to listen to: their longest stretch alone, cut to ten seconds


@dataclass(frozen=True)
class UnknownVoice:
    appearances: tuple[Appearance, ...]  # the best one to enrol from comes first
    seconds: float
    clip: Path | None
    command: str  # names them, once NAME is replaced


@dataclass
class _Heard:
    appearance: Appearance
    voice: Voiceprint
    audio: Path
    episode: str  # the same for copies of one recording
    reading: Selection


def discover(
    results: Results,
    *,
    clips: PathLike | None = None,
    min_episodes: int = 2,
    voices: PathLike | None = None,
    audio: PathLike | None = None,
    trust_audio: bool = False,
    pipeline: Pipeline | None = None,
    on_error: OnError = None,
    progress: Progress | None = None,
    **setup: Any,
) -> list[UnknownVoice]:
    """Returns the voices with the most airtime first. A clip of each is written into the folder `clips`, if given.

    Without a `pipeline`, one is made from `setup` and the first result's voice model.
    """
    files = result_files(results)
    first = next(for_each(files, Result.load, lambda _: None), None)
    pipeline = pipeline or Pipeline(**(setup_for(first, setup) if first else setup))

    def hear(path: Path) -> list[_Heard]:
        result = Result.load(path)
        if result.speakers is None:
            raise ResultError("it has no speakers")
        airtime = {id: total_duration(spans) for id, spans in spans_by_speaker(result.all_turns()).items()}
        ids = [each.id for each in result.speakers if each.name is None and airtime.get(each.id, 0) >= LEAST_AIRTIME]
        if not ids:
            return []
        recording, alone = original_audio(result, path, audio, force=trust_audio), solos(result.all_turns())
        with opened(recording, selection_of(result)) as source:
            prints = pipeline.saved_speakers.prints(source, result.all_turns(), ids)
        episode = result.audio.sha256 if result.audio else str(recording.resolve())
        return [
            _Heard(
                Appearance(path, id, airtime[id], _longest(alone[id], result)),
                voice,
                recording,
                episode,
                selection_of(result),
            )
            for id, voice in prints.items()
            if voice
        ]

    with reporting(progress):
        heard = [each for found in for_each(files, hear, on_error) for each in found]
    groups = _grouped(heard, pipeline.known.scoring(library_for(voices, must_exist=False))) if heard else []
    groups = [group for group in groups if len(group) >= min_episodes]
    groups.sort(key=lambda group: -sum(each.appearance.seconds for each in group))
    options = [*(["--voices", os.fspath(voices)] if voices else []), *(["--audio", os.fspath(audio)] if audio else [])]
    options += ["--voice-model", pipeline.engine.setup.model("voice")]
    return [_described(n, group, Path(clips) if clips else None, options) for n, group in enumerate(groups, 1)]


def _longest(spans: list[Span], result: Result) -> Span:
    span = max(spans, key=lambda span: span.duration, default=Span(0, result.duration))
    return Span(span.start, min(span.end, span.start + CLIP))


def _grouped(heard: list[_Heard], scoring: Scoring) -> list[list[_Heard]]:
    """Each speaker, the clearest first, joins a voice or starts one. Two in one episode are never joined."""
    heard = sorted(heard, key=lambda each: (-each.voice.evidence, -each.appearance.seconds))
    vectors, conditions = (
        np.zeros((len(heard), len(heard[0].voice.vector)), np.float32),
        np.zeros((len(conditions_of(heard[0].voice)), len(heard)), np.float32),
    )
    groups: list[list[_Heard]] = []
    voices: list[Voiceprint] = []
    in_episode: dict[str, dict[int, Path]] = {}
    for each in heard:
        present = in_episode.setdefault(each.episode, {})
        so_far = Rows(vectors[: len(groups)], conditions[:, : len(groups)], np.arange(len(groups)))
        ratios = so_far.log_ratios(each.voice, scoring)
        ratios[[group for group, path in present.items() if path == each.appearance.result]] = -np.inf
        needed = enough(len(groups), SURE) + scoring.caution if scoring.weights else enough(1)
        best = int(ratios.argmax()) if groups and ratios.max() >= needed else len(groups)
        if best in present:  # a second result of the same recording
            continue
        if best == len(groups):
            groups.append([])
            voices.append(each.voice)
        else:
            voices[best] = pooled([voices[best], each.voice])
        groups[best].append(each)
        vectors[best], conditions[:, best] = voices[best].vector, conditions_of(voices[best])
        present[best] = each.appearance.result
    return groups


def _described(number: int, group: list[_Heard], clips: Path | None, options: list[str]) -> UnknownVoice:
    best, clip = group[0], None
    if clips:
        names = chain([f"voice-{number}.wav"], (f"voice-{number}-{copy}.wav" for copy in count(2)))
        output = next(filter(Output.is_replaceable, (Output(clips / name, None) for name in names)))
        with opened(best.audio, best.reading) as source, output.replacing("discover") as scratch:
            channel = channel_of(best.appearance.speaker) if source.selection.channels == "separate" else None
            write_mono(scratch, (block for _, block in source.parts([best.appearance.span])), channel)
        clip = output.path
    words = ["earmark", "enroll", "NAME", "--from", str(best.appearance.result), "--speaker", best.appearance.speaker]
    appearances = tuple(each.appearance for each in group)
    return UnknownVoice(appearances, sum(each.seconds for each in appearances), clip, shlex.join(words + options))
