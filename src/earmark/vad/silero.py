"""Silero VAD as users call it: the network, with segments and live streams."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from earmark.timeline import Span
from earmark.vad.segmenter import Segmenter, SpeechRules, spans_of
from earmark.vad.silero_network import SileroNetwork
from earmark.vad.stream import Packet, StreamUpdate, VadStream, push_many


class SileroVad(SileroNetwork):
    """Silero VAD 6.3 at 16 or 8 kHz. It holds no state, so any number of threads may share it."""

    def segments(self, samples: NDArray[Any], **rules: Any) -> list[Span]:
        """The speech in a whole signal. `rules` are the fields of `SpeechRules`."""
        segmenter = Segmenter(SpeechRules.of(rules), self.sample_rate, self.chunk_length)
        events = segmenter.feed(self.probabilities(samples).tolist(), len(samples))
        return spans_of(events + segmenter.finish(len(samples)))

    def stream(self, sample_rate: int | None = None, *, encoding: str | None = None, **rules: Any) -> VadStream:
        """A live stream at any rate (the model's by default). Bytes need an `encoding`: pcm16, mulaw or alaw."""
        rate = self.sample_rate if sample_rate is None else sample_rate
        return VadStream(self, rate, encoding, SpeechRules.of(rules))

    def push_many(self, packets: Mapping[VadStream, Packet]) -> dict[VadStream, StreamUpdate]:
        """Pushes a packet to each stream, in one batch. After a bad packet, no stream has changed."""
        return push_many(self, packets)
