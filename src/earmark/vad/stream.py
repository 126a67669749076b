"""Live streams. This is the hot path of voice agents: buffers are bytes, since NumPy calls cost microseconds."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import soxr
from numpy.typing import NDArray

from earmark.arrays import Floats
from earmark.audio.samples import byte_decoder, check_duration, check_format, mono, scaled
from earmark.errors import AudioError, OptionError
from earmark.vad.segmenter import Segmenter, SpeechEvent, SpeechRules
from earmark.vad.silero_network import SileroNetwork

Packet = NDArray[Any] | bytes | bytearray | memoryview
_FLOAT = np.dtype(np.float32)


class StreamUpdate(NamedTuple):
    """What a packet completed."""

    probabilities: list[float]  # one for each 32 ms
    events: list[SpeechEvent]  # starts and ends in turn, in seconds from the stream's beginning


class VadStream:
    """One caller's audio and state. Use a stream from one thread at a time."""

    def __init__(self, vad: SileroNetwork, sample_rate: int, encoding: str | None, rules: SpeechRules) -> None:
        check_format(sample_rate)
        self.vad, self.sample_rate = vad, sample_rate
        self.overhear: Callable[[bytes], object] | None = None  # is given the audio as the model hears it, in float32
        self._encoding, self._rules = encoding, rules
        self._byte_values = byte_decoder(encoding) if encoding else None
        chunk = np.zeros((1, 1, vad.width), np.float32)
        self._chunk, self._before, self._after = chunk.data.cast("B"), vad.initial_state(1), vad.initial_state(1)
        outputs = [np.zeros((1, 1), np.float32), self._after]
        self._step = vad.single.bind({"chunks": chunk, "state": self._before}, outputs)
        self._hop, self._width = vad.chunk_length * _FLOAT.itemsize, vad.width * _FLOAT.itemsize  # bytes
        self.reset()

    def reset(self) -> None:
        """Forgets everything; time starts again at 0."""
        vad = self.vad
        self._state = vad.initial_state(1)
        self._pending = bytes(self._width - self._hop)  # float32: the context, then samples not yet run
        self._odd_byte = b""
        self._skip_remainder = 0.0
        self._segmenter = Segmenter(self._rules, vad.sample_rate, vad.chunk_length)
        same = self.sample_rate == vad.sample_rate
        self._resampler = None if same else soxr.ResampleStream(self.sample_rate, vad.sample_rate, 1)

    @property
    def pause_start(self) -> float | None:
        """The time at which speech fell quiet, while that pause is still too short to end it."""
        return self._segmenter.pause_start

    def push(self, packet: Packet) -> StreamUpdate:
        """Takes any number of samples: a float or int16 array, or bytes in the stream's encoding."""
        self._append(*self._decode(packet))
        return self._run()

    def skip(self, seconds: float) -> StreamUpdate:
        """Stands silence in for lost packets, so that later times do not shift."""
        if not 0 <= seconds < math.inf:
            raise OptionError(f"cannot skip {seconds} seconds")
        check_duration(seconds)
        exact = seconds * self.sample_rate + self._skip_remainder
        length, step = round(exact), 10 * self.sample_rate
        self._skip_remainder, self._odd_byte = exact - length, b""
        update = StreamUpdate([], [])
        for start in range(0, length, step):
            probabilities, events = self.push(np.zeros(min(step, length - start), np.float32))
            update.probabilities.extend(probabilities)
            update.events.extend(events)
        return update

    def flush(self) -> StreamUpdate:
        """Ends the audio: runs what is left and closes open speech. The stream is then as new."""
        if self._resampler:
            self._keep(self._resampler.resample_chunk(np.zeros(0, np.float32), last=True).tobytes())
        unheard = len(self._pending) - (self._width - self._hop)
        length = self._segmenter.position + unheard // _FLOAT.itemsize
        self._pending += bytes(-unheard % self._hop)
        update = self._run(length)
        update.events.extend(self._segmenter.finish(length))
        self.reset()
        return update

    def _decode(self, packet: Packet) -> tuple[Floats, bytes]:
        """The packet's samples, and any half sample left over. The stream does not change."""
        if isinstance(packet, np.ndarray) or not isinstance(packet, bytes | bytearray | memoryview):
            return mono(packet), self._odd_byte
        if self._byte_values is not None:
            return self._byte_values.take(np.frombuffer(packet, np.uint8)), b""
        if self._encoding is None:
            raise AudioError("bytes need a declared encoding: vad.stream(encoding='pcm16'), 'mulaw' or 'alaw'")
        data = self._odd_byte + packet
        return scaled(np.frombuffer(data, "<i2", len(data) // 2)), data[len(data) & ~1 :]

    def _append(self, samples: Floats, odd_byte: bytes) -> None:
        if self._resampler:
            samples = self._resampler.resample_chunk(np.ascontiguousarray(samples))
        self._keep(samples.tobytes())
        self._odd_byte = odd_byte

    def _keep(self, audio: bytes) -> None:
        self._pending += audio
        if self.overhear:
            self.overhear(audio)

    def _run(self, length: float = math.inf) -> StreamUpdate:
        """If the model fails, the audio stays pending, and so no time is lost."""
        pending = self._pending
        if len(pending) < self._width:
            return StreamUpdate([], [])
        if len(pending) < self._width + self._hop:
            self._chunk[:], self._before[...] = pending[: self._width], self._state
            return self._commit([self._step()], self._after.copy(), length)
        output, state = self.vad.advance(self.vad.windows(np.frombuffer(pending, _FLOAT))[:, None], self._state)
        return self._commit(output.tolist(), state, length)

    def _commit(self, probabilities: list[float], state: Floats, length: float = math.inf) -> StreamUpdate:
        self._pending = self._pending[len(probabilities) * self._hop :]
        self._state = state
        return StreamUpdate(probabilities, self._segmenter.feed(probabilities, length))


def push_many(vad: SileroNetwork, packets: Mapping[VadStream, Packet]) -> dict[VadStream, StreamUpdate]:
    if any(stream.vad is not vad for stream in packets):
        raise OptionError("push_many takes only streams that this model made")
    streams = list(packets)
    for stream, decoded in zip(streams, [s._decode(packet) for s, packet in packets.items()], strict=True):
        stream._append(*decoded)

    # One step for all the streams with a chunk to run, again and again until none has one.
    # Nothing is committed before the last step, so a model failure loses no stream's events.
    width, hop = vad.width * _FLOAT.itemsize, vad.chunk_length * _FLOAT.itemsize
    heard: list[list[float]] = [[] for _ in streams]
    states = [stream._state for stream in streams]
    buffers = [stream._pending for stream in streams]
    ready, offset = list(range(len(streams))), 0
    while ready := [index for index in ready if len(buffers[index]) >= offset + width]:
        joined = b"".join([buffers[index][offset : offset + width] for index in ready])
        before = np.concatenate([states[index] for index in ready], axis=1)
        probabilities, after = vad.advance(np.frombuffer(joined, _FLOAT).reshape(1, len(ready), -1), before)
        by_stream = np.ascontiguousarray(after.transpose(1, 0, 2))[:, :, None]
        for index, probability, state in zip(ready, probabilities.tolist(), by_stream, strict=True):
            heard[index].append(probability)
            states[index] = state
        offset += hop
    return {stream: stream._commit(own, state) for stream, own, state in zip(streams, heard, states, strict=True)}
