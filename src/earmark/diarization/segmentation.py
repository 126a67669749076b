"""Runs pyannote's segmentation 3.0 over a whole recording, in windows of ten seconds."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from earmark.arrays import Flags, Floats, levelled
from earmark.audio.recording import Recording
from earmark.audio.samples import RATE
from earmark.diarization.levelling import with_faint_voices_raised
from earmark.models.cache import built
from earmark.models.catalog import MODELS
from earmark.models.fetch import obtain
from earmark.models.runtime import Network
from earmark.progress import report
from earmark.vad.silero import SileroVad
from earmark.workers import Workers

WINDOW = 10 * RATE  # samples that the network sees at once
HOP = 270  # samples a frame
OFFSET = (991 - HOP) // 2  # where frame 0 starts: the middle of its receptive field
WINDOW_FRAMES = 589
STEP_FRAMES = 520  # 8.8 s; closer windows cost time and measure no better
FRAME_SECONDS = HOP / RATE
LEVELS_AT_ONCE = 2000  # frames
BATCH = {"cpu": 3, "cuda": 32}  # windows a call

# The seven classes (nobody, A, B, C, AB, AC, BC) by the three voices of a window.
_MEMBERS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32)
_TAPER = np.hanning(WINDOW_FRAMES + 2)[1:-1].astype(np.float32)  # a window is surest of its middle


@dataclass(frozen=True)
class Activity:
    """What segmentation has heard. A window tells up to three voices apart, which mean nothing outside it."""

    speech: Floats  # [frames], the probability that anyone speaks
    overlap: Floats  # [frames], the probability that two do
    level: Floats  # [frames], in dB
    change: Flags  # [frames], whether the voices differ from those of the frame before
    voices: Floats  # [windows, window's frames, 3], the probability that each of the window's voices speaks


def prepare() -> Path:
    """Returns a folder that holds the network in floats, and with integer LSTMs."""
    model = MODELS["segmentation"]

    def build(folder: Path, downloads: Path) -> None:
        from earmark.diarization import segmentation_graph

        segmentation_graph.build(obtain(model, model.files[0], downloads), folder)

    return built(model, build)


class Segmentation:
    def __init__(self, silero: SileroVad, device: str) -> None:
        name = "segmentation-int8.onnx" if device == "cpu" else "segmentation.onnx"
        self._network, self._batch = Network(prepare() / name, device, few_shapes=True), BATCH[device]
        self._silero = silero

    def activity(self, recording: Recording, workers: Workers) -> Activity:
        """Segments the recording while it is still being decoded."""
        windows: list[Floats] = []
        for batch in workers.map(self._classes, _batches(recording, self._batch)):
            windows.extend(batch)
            report("Finding speech", recording.duration, recording.expected_duration)
        classes = np.array(windows, np.float32).reshape(-1, WINDOW_FRAMES, len(_MEMBERS))
        levels = workers.map(partial(_levels, recording), range(OFFSET, recording.length, LEVELS_AT_ONCE * HOP))
        return stitched(classes, np.concatenate([np.zeros(0, np.float32), *levels]))

    def _classes(self, windows: list[Floats]) -> Floats:
        even = (with_faint_voices_raised(levelled(samples, -23), self._silero) for samples in windows)
        batch = [np.pad(samples, (0, WINDOW - len(samples))) for samples in even]
        return self._network.run_batch(np.stack(batch), self._batch)


def stitched(classes: Floats, level: Floats) -> Activity:
    """Joins the windows' probabilities [windows, window's frames, 7] into an activity as long as `level`."""
    frames = len(level)
    voices = classes @ _MEMBERS
    overlap = classes[..., 4:].sum(axis=2)
    who = np.where(overlap < 0.5, voices.argmax(axis=2), 3 + classes[..., 4:].argmax(axis=2))
    changes = np.diff(who, prepend=who[:, :1]) != 0
    length = len(classes) * STEP_FRAMES + WINDOW_FRAMES
    sums, weights, change = np.zeros((2, length), np.float32), np.zeros(length, np.float32), np.zeros(length, bool)
    for number, window in enumerate(classes):
        place = slice(number * STEP_FRAMES, number * STEP_FRAMES + WINDOW_FRAMES)
        change[place] = np.where(weights[place] < _TAPER, changes[number], change[place])
        sums[:, place] += (1 - window[:, 0]) * _TAPER, overlap[number] * _TAPER
        weights[place] += _TAPER
    means = sums[:, :frames] / np.maximum(weights[:frames], 1e-9)
    return Activity(means[0], means[1], level, change[:frames], voices)


def _levels(recording: Recording, start: int) -> Floats:
    samples = recording.read(start, start + LEVELS_AT_ONCE * HOP)
    decibels: Floats = 10 * np.log10(samples[: len(samples) // HOP * HOP].reshape(-1, HOP).var(axis=1) + 1e-14)
    return decibels


def _batches(recording: Recording, size: int) -> Iterator[list[Floats]]:
    batch, start = [], 0
    while (loaded := recording.load(start + WINDOW + 1)) > start:
        batch.append(recording.read(start, start + WINDOW))
        last = loaded <= start + WINDOW
        if last or len(batch) == size:
            yield batch
            batch = []
        if last:
            return
        start += STEP_FRAMES * HOP
