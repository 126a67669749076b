"""pyannote segmentation 3.0 over a whole recording: for each frame, speech, overlap and change of voice."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earmark.arrays import Flags, Floats, levelled
from earmark.audio.recording import Recording
from earmark.audio.samples import RATE
from earmark.models.cache import built
from earmark.models.catalog import MODELS
from earmark.models.fetch import obtain
from earmark.models.runtime import Network
from earmark.progress import report
from earmark.timeline import Span
from earmark.workers import Workers

WINDOW = 10 * RATE  # samples that the network sees at once
HOP = 270  # samples a frame
OFFSET = (991 - HOP) // 2  # where frame 0 starts: the middle of its receptive field
WINDOW_FRAMES = 589
STEP_FRAMES = 520  # 8.8 s; closer windows cost time and measure no better
BATCH = 3  # windows a call; the LSTM is faster in batches
FRAME_SECONDS = HOP / RATE

# The seven classes (nobody, A, B, C, AB, AC, BC) by the three speakers of a window.
_MEMBERS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32)
_TAPER = np.hanning(WINDOW_FRAMES + 2)[1:-1].astype(np.float32)  # a window is surest of its middle


@dataclass(frozen=True)
class Activity:
    """Each field is [frames]."""

    speech: Floats  # the probability that anyone speaks
    overlap: Floats  # that two do
    change: Flags  # the main voice differs from that of the frame before


def span_of(first: int, last: int) -> Span:
    """The time that a half-open range of frames covers."""
    return Span((first * HOP + OFFSET) / RATE, (last * HOP + OFFSET) / RATE)


def prepare() -> Path:
    """A folder with the network as published, and with integer LSTMs."""
    model = MODELS["segmentation"]

    def build(folder: Path, downloads: Path) -> None:
        from earmark.diarization import segmentation_graph

        segmentation_graph.build(obtain(model, model.files[0], downloads), folder)

    return built(model, build)


class Segmentation:
    def __init__(self, device: str = "cpu") -> None:
        self._network = Network(
            prepare() / ("segmentation-int8.onnx" if device == "cpu" else "segmentation.onnx"), device
        )

    def activity(self, recording: Recording, workers: Workers) -> Activity:
        """Works while the recording is still being decoded."""
        windows: list[Floats] = []
        for batch in workers.map(self._summarise, _batches(recording)):
            windows.extend(batch)
            report("Finding speech", recording.duration, recording.expected_duration)
        frames = len(windows) * STEP_FRAMES + WINDOW_FRAMES
        sums, weights = np.zeros((2, frames), np.float32), np.zeros(frames, np.float32)
        change = np.zeros(frames, bool)
        for number, window in enumerate(windows):
            place = slice(number * STEP_FRAMES, number * STEP_FRAMES + WINDOW_FRAMES)
            # Speakers' labels mean nothing outside their window, so changes come from one window alone.
            change[place] = np.where(weights[place] < _TAPER, window[2], change[place])
            sums[:, place] += window[:2] * _TAPER
            weights[place] += _TAPER
        heard = max(recording.length - OFFSET, 0) // HOP
        speech, overlap = sums[:, :heard] / np.maximum(weights[:heard], 1e-9)
        return Activity(speech, overlap, change[:heard])

    def _summarise(self, windows: list[Floats]) -> Floats:
        """[windows, 3, frames]: the fields of `Activity`."""
        batch = np.stack([np.pad(levelled(samples, -23), (0, WINDOW - len(samples))) for samples in windows])
        classes = self._network.run_batch(batch, BATCH)
        main = np.einsum("wfc,cs->wfs", classes, _MEMBERS).argmax(axis=2)
        change = np.diff(main, prepend=main[:, :1]) != 0
        return np.stack([1 - classes[..., 0], classes[..., 4:].sum(axis=2), change], axis=1)


def _batches(recording: Recording) -> Iterator[list[Floats]]:
    batch, start = [], 0
    while (loaded := recording.load(start + WINDOW + 1)) > start:
        batch.append(recording.read(start, start + WINDOW))
        last = loaded <= start + WINDOW
        if last or len(batch) == BATCH:
            yield batch
            batch = []
        if last:
            return
        start += STEP_FRAMES * HOP
