"""Opens whatever a caller hands in, and gives the chosen part of it as blocks or as mono samples."""

import hashlib
import math
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, BinaryIO, Literal, Self

import numpy as np
import soxr
from numpy.typing import NDArray

from earmark.arrays import Floats
from earmark.audio.downmix import Downmix
from earmark.audio.offset import OffsetRemover
from earmark.audio.samples import RATE, Block, array_blocks, check_duration, check_format
from earmark.errors import AudioError, OptionError
from earmark.files import PathLike
from earmark.options import Options
from earmark.timeline import Span

Audio = PathLike | BinaryIO | NDArray[Any]


@dataclass(frozen=True, kw_only=True)
class Selection(Options):
    """Which part of the audio to read, and how."""

    sample_rate: float | None = None  # of an array
    track: int | None = None  # which audio track, from 1; by default the one that a player would choose
    start: float = 0.0  # seconds; times in a result stay on the whole recording's clock
    end: float | None = None
    channels: Literal["mix", "separate"] = "mix"  # separate: each channel is one speaker

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.start < (math.inf if self.end is None else self.end):
            raise OptionError(f"start must be 0 or more, and before end, not {self.start} and {self.end}")
        if self.track is not None and self.track < 1:
            raise OptionError(f"tracks count from 1, not from {self.track}")


def name_of(audio: Audio) -> str | None:
    return os.fsdecode(audio) if isinstance(audio, str | os.PathLike) else None


def seekable(pipe: BinaryIO) -> BinaryIO:
    """A copy in an unlinked temporary file, since many formats keep their index at the end."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    shutil.copyfileobj(pipe, copy)
    return copy


class Source:
    """An open file or array, which can be read any number of times, one pass after another."""

    def __init__(self, audio: Audio, selection: Selection) -> None:
        self.selection = selection
        self.name = name_of(audio)
        self.warnings: list[str] = []
        self._estimate: float | None = None  # seconds in the chosen part
        self._begun: Iterator[Block] | None = None  # by `check`; opening a short file again costs more than decoding it
        self._resources = ExitStack()
        if isinstance(audio, np.ndarray) != (selection.sample_rate is not None):
            raise OptionError("an array needs its sample_rate, and a file takes none")
        self._audio = audio if isinstance(audio, np.ndarray) else self._open(audio)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._begun = None
        self._resources.close()

    def blocks(self) -> Iterator[Block]:
        """The chosen part, at the source's own rate and channels."""
        begun, self._begun = self._begun, None
        start, end = self.selection.start, self.selection.end or math.inf
        return begun or (block for _, block in self.parts([Span(start, end)]))

    def parts(self, spans: Sequence[Span]) -> Iterator[tuple[Span, Block]]:
        """The audio of each of the ordered, disjoint `spans`, in one or more blocks. Little else is decoded."""
        position, done, taken, self._begun = 0.0, 0, 0.0, None
        for samples, rate in self._all_blocks(spans) if spans else ():
            begin, position = position, position + samples.shape[1] / rate
            while done < len(spans) and spans[done].start < position:
                span = spans[done]
                first = max(0, round((span.start - begin) * rate))
                last = round(min(samples.shape[1], (span.end - begin) * rate))
                if first < last:
                    taken += (last - first) / rate
                    check_duration(taken)
                    yield span, Block(samples[:, first:last], rate)
                if span.end > position:
                    break
                done += 1
            if done == len(spans):
                return
        if spans and spans[-1].start and spans[-1].start >= position:
            raise AudioError(f"it ends at {position:.1f} s, before the start that was asked for")

    def excerpts(self, spans: Sequence[Span], channel: int | None = None) -> dict[Span, Floats]:
        """Each of the ordered, disjoint `spans` at 16 kHz."""
        return {
            span: np.concatenate(list(resampled(downmixed((block for _, block in own), channel), RATE)))
            for span, own in groupby(self.parts(spans), lambda part: part[0])
        }

    def expected_after(self, done: float) -> float | None:
        """The seconds to expect in all, for progress reports, once so many have been read."""
        return self._estimate and max(self._estimate, done)

    def sha256(self) -> str | None:
        """Of the file; None for an array."""
        if isinstance(self._audio, np.ndarray):
            return None
        self._begun = None
        self._audio.seek(0)
        digest = hashlib.sha256()
        while chunk := self._audio.read(1 << 20):
            digest.update(chunk)
        return digest.hexdigest()

    def mono(self, channel: int | None = None) -> Iterator[Floats]:
        """The chosen part at 16 kHz: one channel, or a downmix of all."""
        return resampled(downmixed(self.blocks(), channel), RATE)

    def check(self) -> None:
        """Raises now if the audio cannot be read at all."""
        rest = self.blocks()
        self._begun = chain(list(islice(rest, 1)), rest)

    def channels(self) -> list[int | None]:
        """What to give `mono`, pass by pass: None for a downmix, or each separate channel."""
        if self.selection.channels == "mix":
            return [None]
        channels, audible = 1, False
        for samples, _ in self.blocks():
            channels, sizes = len(samples), np.abs(samples)
            if np.abs(sizes - sizes[0]).mean() > 0.05 * sizes.mean():
                return list(range(channels))
            audible |= bool(sizes.any())
            if audible and channels == 1:
                break
        if audible:
            raise AudioError("it has the same sound on every channel, or only one; leave out --channels separate")
        return list(range(channels))

    def _open(self, audio: PathLike | BinaryIO) -> BinaryIO:
        if not isinstance(audio, str | os.PathLike) and not hasattr(audio, "read"):
            raise OptionError(f"audio must be a path, a binary file or a NumPy array, not {type(audio).__name__}")
        with ExitStack() as resources:
            try:
                file = (
                    resources.enter_context(Path(audio).open("rb")) if isinstance(audio, str | os.PathLike) else audio
                )
                if not file.seekable():
                    file = resources.enter_context(seekable(file))
                if not file.seek(0, os.SEEK_END):
                    raise AudioError("it is empty")
            except OSError as error:
                raise AudioError(f"cannot read it: {error.strerror}") from error
            self._resources = resources.pop_all()
        return file

    def _all_blocks(self, wanted: Sequence[Span]) -> Iterator[Block]:
        if isinstance(self._audio, np.ndarray):
            rate = self.selection.sample_rate or 0
            check_format(rate)
            length = len(self._audio) / rate if self._audio.ndim else None
            self._expect(length, length)
            yield from array_blocks(self._audio, int(rate))
            return
        from earmark.audio.decode import Decoder

        with closing(Decoder(self._audio, self.selection.track, wanted, self._warn)) as decoder:
            self._expect(decoder.stated_end, decoder.estimated_end)
            yield from decoder.blocks()

    def _expect(self, stated_end: float | None, estimated_end: float | None) -> None:
        start, end = self.selection.start, self.selection.end or math.inf
        check_duration(min(stated_end or 0, end) - start)
        self._estimate = estimated_end and min(estimated_end, end) - start

    def _warn(self, message: str) -> None:
        if message not in self.warnings and len(self.warnings) < 20:
            self.warnings.append(message)


@contextmanager
def opened(audio: Audio, selection: Selection) -> Iterator[Source]:
    """Opens the audio before any model is fetched, and puts the file's name on errors about it."""
    try:
        with Source(audio, selection) as source:
            source.check()
            yield source
    except AudioError as error:
        if name := name_of(audio):
            raise AudioError(f"{name}: {error}") from error
        raise


def load_mono(audio: Audio, **selection: Any) -> Floats:
    """All of a short recording at 16 kHz, in memory."""
    with Source(audio, Selection(**selection)) as source:
        return np.concatenate([np.zeros(0, np.float32), *source.mono()])


def downmixed(blocks: Iterable[Block], channel: int | None) -> Iterator[tuple[Floats, int]]:
    for (channels, rate), run in groupby(blocks, lambda block: (len(block.samples), block.rate)):
        if channel is not None and channel >= channels:
            raise AudioError("its number of channels changes midway; leave out --channels separate")
        downmix, centred = Downmix(channels, rate), OffsetRemover(rate)
        for samples in (centred(block.samples) for block in run):
            yield downmix(samples) if channel is None else np.ascontiguousarray(samples[channel]), rate


def uniform(blocks: Iterable[Block]) -> tuple[int, int, Iterator[Floats]]:
    """The first block's rate and channels, and every block as [channels, n] in that form."""
    rest = iter(blocks)
    first = next(rest, Block(np.zeros((1, 0), np.float32), RATE))
    channels = len(first.samples)

    def frames() -> Iterator[tuple[Floats, int]]:
        for same, run in groupby(chain([first], rest), lambda block: len(block.samples) == channels):
            for samples, rate in run if same else downmixed(run, None):
                yield np.ascontiguousarray(np.broadcast_to(samples, (channels, samples.shape[-1])).T), rate

    return first.rate, channels, (piece.T for piece in resampled(frames(), first.rate, (channels,)))


def resampled(pieces: Iterable[tuple[Floats, int]], target: int, shape: tuple[int, ...] = ()) -> Iterator[Floats]:
    """Pieces, each with its rate, at the `target` rate. They are [n], or [n, channels] with `shape` (channels,)."""
    for rate, run in groupby(pieces, lambda piece: piece[1]):
        if rate == target:
            yield from (samples for samples, _ in run)
            continue
        resampler = soxr.ResampleStream(rate, target, math.prod(shape))
        for samples, _ in run:
            yield resampler.resample_chunk(samples)
        yield resampler.resample_chunk(np.zeros((0, *shape), np.float32), last=True)
