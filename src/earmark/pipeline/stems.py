"""The voice and the accompaniment, at the input's own rate, channels and length."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earmark.arrays import Floats
from earmark.audio.source import Source, uniform
from earmark.audio.write import audio_writer
from earmark.engine import Engine
from earmark.errors import OptionError, ResultError
from earmark.files import PathLike
from earmark.progress import report
from earmark.separation.base import separated

FORMATS = ("wav", "flac")
Target = tuple[Path, str]  # with its format


@dataclass(frozen=True)
class Stems:
    """Both are [samples] for mono input and [samples, channels] otherwise, and they sum to the input."""

    voice: Floats
    accompaniment: Floats
    sample_rate: int

    def save(self, voice: PathLike, accompaniment: PathLike | None = None) -> None:
        pair = (np.atleast_2d(self.voice.T), np.atleast_2d(self.accompaniment.T))
        write_stems(Separation(self.sample_rate, len(pair[0]), iter([pair])), targets_of(voice, accompaniment))


@dataclass(frozen=True)
class Separation:
    """Under way."""

    rate: int
    channels: int
    blocks: Iterator[tuple[Floats, Floats]]  # the voice and the accompaniment, as [channels, n]

    def whole(self) -> Stems:
        nothing = np.zeros((self.channels, 0), np.float32)
        voice, rest = (np.hstack(parts).T for parts in zip((nothing, nothing), *self.blocks, strict=True))
        return Stems(voice, rest, self.rate) if self.channels > 1 else Stems(voice[:, 0], rest[:, 0], self.rate)


def separation(engine: Engine, source: Source) -> Separation:
    separator = engine.separator()
    rate, channels, pieces = uniform(source.blocks())

    def blocks() -> Iterator[tuple[Floats, Floats]]:
        done = 0.0
        for mix, voice in separated(separator, pieces, rate, engine.workers):
            done += mix.shape[1] / rate
            report("Separating", done, source.expected_after(done))
            yield voice, mix - voice

    return Separation(rate, channels, blocks())


def targets_of(voice: PathLike, accompaniment: PathLike | None) -> list[Target]:
    targets = [(Path(path), Path(path).suffix[1:].lower()) for path in (voice, accompaniment) if path is not None]
    for path, format in targets:
        if format not in FORMATS:
            raise OptionError(f"a stem is written as .wav or .flac, not as {path.name}")
    if len({path.resolve() for path, _ in targets}) < len(targets):
        raise OptionError("the voice and the accompaniment need a file each")
    return targets


def write_stems(stems: Separation, targets: list[Target]) -> None:
    """The voice to the first target, and the accompaniment to the second if there is one."""
    try:
        with ExitStack() as stack:
            writers = [audio_writer(path, stems.rate, stems.channels, format, exact=True) for path, format in targets]
            appends = [stack.enter_context(writer) for writer in writers]
            for pair in stems.blocks:
                for append, samples in zip(appends, pair, strict=False):
                    append(samples)
    except OSError as error:
        raise ResultError(f"cannot write {targets[0][0]}: {error.strerror}") from error
