"""Decodes one audio track of a media file, in blocks, on the player's clock."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import Any, BinaryIO

import av
import numpy as np
from av.audio.stream import AudioStream

from earmark.audio.clock import Clock
from earmark.audio.completeness import is_cut_short, stated_end
from earmark.audio.samples import RATE, Block, check_format, check_values, scaled
from earmark.errors import AudioError
from earmark.timeline import Span

BLOCK_SECONDS = 4
HARMLESS_DAMAGE = 0.1  # seconds; a tag between or after MP3 frames reads as one bad packet
RUN_UP = 1.5  # seconds that are decoded before a wanted span, since packets lean on those before them
UNSETTLED_FRAMES = 2  # after skipped packets; their lengths may be wrong


class Decoder:
    def __init__(self, file: BinaryIO, track: int | None, wanted: Sequence[Span], warn: Callable[[str], None]) -> None:
        """Audio far from the ordered `wanted` spans is not decoded, and comes out as silence."""
        self._file, self._wanted, self._warn = file, wanted, warn
        self._skipped, self._unsettled = 0.0, 0
        file.seek(0)
        try:
            # With no protocol allowed, a playlist cannot make FFmpeg open another file or an address.
            self._container = av.open(file, "r", options={"protocol_whitelist": "none"})
        except (av.FFmpegError, OSError) as error:
            raise AudioError("it is not audio or video in a known format, or its header is damaged") from error
        self._stream = self._choose(track)
        codec = self._stream.codec_context
        if codec is None:
            raise AudioError("its audio is in a codec that cannot be decoded")
        codec.thread_count = 1
        self.channels = codec.channels or 1  # both are 0 where only the packets tell
        check_format(codec.sample_rate or RATE, self.channels)
        self.stated_end = stated_end(self._container, self._stream)
        self.estimated_end = self._container.duration / av.time_base if self._container.duration else None
        self._origin = (self._container.start_time or 0) / av.time_base
        self._clock = Clock(self._origin, warn)
        self._other_streams_end = 0.0
        self._lost: list[float] = []  # the length of each packet that would not decode
        self._lost_at_end = 0.0

    def close(self) -> None:
        self._container.close()

    def blocks(self) -> Iterator[Block]:
        fifo, form = av.AudioFifo(), None
        for frame in self._frames():
            rate = frame.sample_rate
            if self._unsettled and frame.time is not None:
                self._skipped += self._clock.skip_to(frame.time)
                self._unsettled -= 1
                if self._unsettled:
                    continue
            gap, self._skipped = self._skipped + self._clock.place(frame.time, frame.samples / rate), 0.0
            previous, form = form, (rate, frame.layout, frame.format.name)
            if gap or form != previous or fifo.samples >= BLOCK_SECONDS * rate:
                check_format(rate, frame.layout.nb_channels)
                yield from self._drain(fifo)
                yield from _silence(gap, rate, frame.layout.nb_channels)
                fifo = av.AudioFifo()
            frame.pts = None  # or the FIFO insists on its own clock
            fifo.write(frame)
        yield from self._drain(fifo)
        if form:
            yield from _silence(self._skipped + self._lost_at_end, form[0], form[1].nb_channels)
        self._report_losses(decoded=form is not None)

    def _choose(self, track: int | None) -> AudioStream:
        tracks = self._container.streams.audio
        if not tracks:
            raise AudioError("it has no audio track")
        if track is None:  # as players choose: the first that is flagged as the default, else the first
            return max(tracks, key=lambda stream: bool(stream.disposition & av.stream.Disposition.default))
        if track > len(tracks):
            raise AudioError(f"it has no audio track {track}, only {len(tracks)}")
        return tracks[track - 1]

    def _packets(self) -> Iterator["av.Packet[Any]"]:
        """Those of our track that are worth decoding. Seeking would be faster, but it can land on another clock."""
        stream = self._stream
        tick = float(stream.time_base or 0)
        second, previous, limit, skipping = 1 / tick if tick else 0, 0, -math.inf, False  # in ticks
        for packet in self._container.demux() if stream.duration is None else self._container.demux(stream):
            if packet.stream is not stream:
                end = float(((packet.pts or 0) + (packet.duration or 0)) * (packet.time_base or 0))
                self._other_streams_end = max(self._other_streams_end, end - self._origin)
                continue
            now = packet.pts
            steady = now is not None and 0 <= now - previous < second
            if now is not None and steady and now < limit:
                previous, skipping = now, True
                continue
            if skipping:
                self._skipped += self._clock.skip_to(previous * tick)
                self._unsettled, skipping = (UNSETTLED_FRAMES + 1) * steady, False
            yield packet
            position = self._clock.position
            upcoming = bisect_right(self._wanted, position, key=lambda span: span.end)
            ahead = self._wanted[upcoming].start - RUN_UP - position if upcoming < len(self._wanted) else 0
            previous = now or 0
            limit = previous + ahead * second if ahead > 1 and position > 1 and not self._unsettled else -math.inf

    def _frames(self) -> Iterator[av.AudioFrame]:
        """Packet by packet, so that one bad packet does not end the file."""
        stream = self._stream
        try:
            for packet in self._packets():
                try:
                    frames = stream.decode(packet)
                except av.FFmpegError:
                    self._lost.append(float((packet.duration or 0) * (packet.time_base or 0)))
                    self._lost_at_end = min(self._lost_at_end + self._lost[-1], 3600)
                    continue
                if frames:
                    self._lost_at_end = 0.0
                yield from frames
        except av.FFmpegError as error:
            if not self._clock.position:
                raise AudioError(f"it is damaged ({error.strerror})") from error
            self._warn(f"it is cut short: nothing can be read after {self._clock.position:.1f} s")

    def _drain(self, fifo: av.AudioFifo) -> Iterator[Block]:
        if frame := fifo.read():
            samples = scaled(frame.to_ndarray())
            if not frame.format.is_planar:
                samples = np.ascontiguousarray(samples.reshape(frame.samples, -1).T)
            if not self._stream.codec_context.name.startswith("pcm_f"):
                samples = samples.clip(-4, 4)  # a corrupt packet of a lossy codec can decode to any size
            check_values(samples.ravel())
            yield Block(samples, frame.sample_rate)

    def _report_losses(self, *, decoded: bool) -> None:
        if self._lost and not decoded:
            raise AudioError("none of its audio can be decoded; it is damaged or encrypted")
        end, lost = self._clock.position, sum(self._lost)
        reached = max(end, self._other_streams_end)
        if is_cut_short(self._file, self._container.format.name, self.stated_end, reached):
            self._warn(f"it is cut short: the audio ends at {end:.1f} s")
        # FFmpeg rejects the packets with which AMR marks silence.
        if lost - self._lost_at_end > HARMLESS_DAMAGE and not self._stream.codec_context.name.startswith("amr"):
            self._warn(f"{lost:.1f} s of its audio is damaged and was left out")


def _silence(seconds: float, rate: int, channels: int) -> Iterator[Block]:
    length, step = round(seconds * rate), BLOCK_SECONDS * rate
    for start in range(0, length, step):
        yield Block(np.zeros((channels, min(step, length - start)), np.float32), rate)
