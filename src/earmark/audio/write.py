"""Writes audio files."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np

from earmark.arrays import Floats
from earmark.files import atomic

CODECS = {"wav": "pcm_s16le", "flac": "flac", "opus": "libopus"}


@contextmanager
def audio_writer(
    path: Path, rate: int, channels: int = 1, format: str = "wav", *, exact: bool = False
) -> Iterator[Callable[[Floats], None]]:
    """Yields a call that appends [n] or [channels, n]. `exact` gives floats in WAV and 24 bits in FLAC."""
    options = {"rf64": "auto"} if format == "wav" else {}  # plain WAV ends at 4 GB
    layout = {1: "mono", 2: "stereo"}.get(channels, f"{channels} channels")
    with atomic(path) as scratch, av.open(f"file:{scratch}", "w", format, options) as container:
        stream = container.add_stream("pcm_f32le" if exact and format == "wav" else CODECS[format], rate, layout=layout)
        assert isinstance(stream, av.AudioStream)
        if exact and format == "flac":
            stream.codec_context.format = av.AudioFormat("s32")
        container.start_encoding()

        def append(piece: Floats) -> None:
            if piece.size:
                frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(piece.T).reshape(1, -1), "flt", layout)
                frame.sample_rate = rate
                container.mux(stream.encode(frame))

        yield append
        container.mux(stream.encode(None))


def write_audio(path: Path, pieces: Iterable[Floats], rate: int, format: str = "wav") -> None:
    """In mono."""
    with audio_writer(path, rate, 1, format) as append:
        for piece in pieces:
            append(piece)
