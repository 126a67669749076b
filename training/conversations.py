"""Labelled conversations as diarization observes them. The networks run once, and their output is kept on disk."""

import pickle
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import earmark
from earmark.audio.source import Selection, Source
from earmark.diarization.observations import Observations
from earmark.engine import Engine
from earmark.pipeline.analysis import Analysis

KEPT = Path(__file__).parent / ".work/observed"  # delete it after a change to the pieces or to the listening


@dataclass(frozen=True)
class Example:
    pieces: Observations
    truth: np.ndarray  # [pieces, people], the share of each piece in which each person speaks
    duration: float

    def __getitem__(self, chosen) -> "Example":
        return replace(self, pieces=self.pieces[chosen], truth=self.truth[chosen])

    @property
    def spoken(self) -> np.ndarray:
        return self.truth.sum(axis=1) > 0.35


def examples_of(paths: Iterable[Path], model: str) -> dict[Path, Example]:
    """A recording that has no labels holds no speech."""
    engine, examples = earmark.Pipeline(voice_model=model).engine, {}
    for path in paths:
        kept = KEPT / model / "-".join(path.parts[-4:])
        if not kept.exists():
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_bytes(pickle.dumps(_observed(engine, path)))
        pieces, duration = pickle.loads(kept.read_bytes())
        examples[path] = Example(
            replace(pieces, vectors=pieces.vectors.astype(np.float32)), _truth(pieces, path), duration
        )
    return examples


def _observed(engine: Engine, path: Path) -> tuple[Observations, float]:
    with Source(path, Selection()) as source, Analysis(engine, source) as analysis:
        heard = analysis.conversation(may_separate=True)
        pieces = engine.diarizer().observe(heard, engine.voice_model(), engine.workers)
        return replace(pieces, vectors=pieces.vectors.astype(np.float16)), analysis.recording.duration


def _truth(pieces: Observations, path: Path) -> np.ndarray:
    labels = [path.with_suffix(".rttm"), path.parent.with_name("labels") / f"{path.stem}.rttm"]
    rows = [line.split() for each in labels if each.exists() for line in each.read_text().splitlines()]
    people = list(dict.fromkeys(row[7] for row in rows))
    truth = np.zeros((len(pieces), max(len(people), 1)))
    for row in rows:
        start, end = float(row[3]), float(row[3]) + float(row[4])
        shared = np.minimum(pieces.start + pieces.duration, end) - np.maximum(pieces.start, start)
        truth[:, people.index(row[7])] += shared.clip(0) / pieces.duration
    return truth
