"""Outputs of `vad` that need the audio as well as the result: the speech itself, and a plot."""

from collections.abc import Iterator
from itertools import chain, groupby
from pathlib import Path

import numpy as np

from earmark.arrays import Floats
from earmark.audio.samples import RATE, Block
from earmark.audio.source import Source, downmixed, resampled
from earmark.audio.write import write_audio
from earmark.errors import OptionError
from earmark.results.result import Result
from earmark.vad.finder import SpeechFinder

PLOT_COLUMNS = 2000


def write_speech(result: Result, source: Source, path: Path) -> None:
    """The speech alone, joined, as mono WAV at the source's own rate."""
    write_mono(path, (block for _, block in source.parts(result.speech or ())))


def write_clips(result: Result, source: Source, folder: Path) -> None:
    """One WAV file a segment, named by its times in seconds."""
    folder.mkdir()
    for span, own in groupby(source.parts(result.speech or ()), lambda part: part[0]):
        write_mono(folder / f"{span.start:09.3f}-{span.end:09.3f}.wav", (block for _, block in own))


def write_mono(path: Path, blocks: Iterator[Block], channel: int | None = None) -> None:
    """One channel or a downmix, at the first block's rate."""
    pieces = downmixed(blocks, channel)
    first = next(pieces, (np.zeros(0, np.float32), RATE))
    write_audio(path, resampled(chain([first], pieces), first[1]), first[1])


def check_plotting() -> None:
    from importlib.util import find_spec

    if not find_spec("matplotlib"):
        raise OptionError("a plot needs the package matplotlib: install earmark with its extra [plot]")


def write_plot(result: Result, source: Source, finder: SpeechFinder, path: Path) -> None:
    """The waveform above the detector's scores, with the segments shaded, as PNG."""
    from matplotlib.figure import Figure

    start = source.selection.start
    width = max(round((result.duration - start) * RATE / PLOT_COLUMNS), 1)  # samples a column
    lows, highs = np.zeros((2, 2 * PLOT_COLUMNS), np.float32)

    def watched() -> Iterator[Floats]:
        position = 0
        for samples in source.mono():
            columns = np.minimum((position + np.arange(len(samples))) // width, len(lows) - 1)
            np.minimum.at(lows, columns, samples)
            np.maximum.at(highs, columns, samples)
            position += len(samples)
            yield samples

    speech = finder.find(watched())
    figure = Figure(figsize=(12, 4.5), layout="constrained")
    wave, scores = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    wave.fill_between(start + np.arange(len(lows)) * width / RATE, lows, highs, color="#34495e", linewidth=0.3)
    times = start + np.arange(len(speech.scores)) * speech.activity.frame_length / RATE
    scores.plot(times, speech.scores, drawstyle="steps-post", color="#c0392b", linewidth=1)
    shaded = [(span.start, span.duration) for span in result.speech or ()]
    for axes in (wave, scores):
        axes.broken_barh(shaded, (0, 1), transform=axes.get_xaxis_transform(), color="#2ecc71", alpha=0.25, lw=0)
    name = Path(result.source or "audio").name.encode(errors="replace").decode()
    wave.set_title(f"{name}: speech is shaded", loc="left", parse_math=False)
    wave.set(ylabel="waveform", xlim=(start, max(result.duration, start + 0.01)))
    scores.set(xlabel="seconds", ylabel="probability" if finder.is_default else "active", ylim=(-0.05, 1.05))
    figure.savefig(path, format="png", dpi=110)
