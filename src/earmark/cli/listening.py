"""Feeds a live stream from standard input or a microphone, and prints its events."""

import json
import os
import queue
import shutil
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from earmark.cli.terminal import deliver, say, show
from earmark.errors import EarmarkError, OptionError
from earmark.live.events import LiveEvent
from earmark.live.stream import USUAL_BACKLOG, LiveStream, check_raw
from earmark.results.content import BEST_EFFORT
from earmark.results.rows import clock, one_line

PACKET_SECONDS = 0.02

Packets = queue.Queue[bytes | str | None]  # audio, a warning, or the end


def listen(stream: LiveStream, packets: Packets, format: str) -> None:
    stopping = threading.Event()

    def stop(*_: object) -> None:  # the first Ctrl-C still writes the last words, and the second does not
        stopping.set()
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    begun = False
    while not stopping.is_set():
        try:
            packet = packets.get(timeout=0.1)
        except queue.Empty:
            packet = b""  # finished work is reported even while no audio comes
        if packet is None:
            break
        if isinstance(packet, str):
            say(f"warning: {clock(stream.seconds)}: {packet}")
            continue
        if not begun:
            check_raw(packet)
        begun |= bool(packet)
        _print(stream.push(packet) + stream.wait(USUAL_BACKLOG), format)
    _print(stream.close(), format)


def from_standard_input(rate: int, encoding: str) -> Packets:
    packets: Packets = queue.Queue(1000)
    size = round(rate * PACKET_SECONDS) * (2 if encoding == "pcm16" else 1)

    def read() -> None:
        try:
            while audio := os.read(sys.stdin.fileno(), 1 << 16):
                for start in range(0, len(audio), size):
                    packets.put(audio[start : start + size])
        finally:
            packets.put(None)

    threading.Thread(target=read, daemon=True).start()
    return packets


@contextmanager
def from_microphone(name: str | None, rate: int) -> Iterator[Packets]:
    try:
        import sounddevice
    except (ImportError, OSError) as error:
        raise OptionError(f"a microphone needs earmark's extra [mic], and PortAudio ({error})") from error
    packets: Packets = queue.Queue(round(600 / PACKET_SECONDS))
    lost = False

    def take(audio: memoryview, _frames: int, _time: object, status: object) -> None:
        nonlocal lost
        lost |= bool(status) or packets.qsize() > packets.maxsize - 3
        if packets.qsize() <= packets.maxsize - 3:
            if lost:
                packets.put("the microphone lost some audio; the machine is too busy")
            packets.put(bytes(audio))
            lost = False

    try:
        device = int(name) if name and name.isdigit() else name
        microphone = sounddevice.RawInputStream(
            rate,
            round(rate * PACKET_SECONDS),
            device,
            1,
            "int16",
            callback=take,
            finished_callback=lambda: packets.put(None),
        )
    except (sounddevice.PortAudioError, ValueError) as error:
        raise EarmarkError(f"cannot open the microphone ({error}); `python -m sounddevice` lists them") from error
    with microphone:
        yield packets


def _print(events: Iterable[LiveEvent], format: str) -> None:
    for event in events:
        if format == "txt" and event.kind not in ("speech_start", "speech_end") and sys.stdout.isatty():
            deliver("\r\x1b[K")  # erases any partial words
        if event.kind in ("behind", "dropped"):
            say(f"warning: {clock(event.time)}: {event.text}")
        who = (event.name or event.speaker or "someone") + BEST_EFFORT * bool(event.best_effort)
        if format == "json":
            show(json.dumps(event.to_dict(), ensure_ascii=False))
        elif event.kind == "partial":  # their end, within one line even if every character is wide
            text = one_line(f"{who}: {event.text}")
            deliver(text[-shutil.get_terminal_size().columns // (1 if text.isascii() else 2) + 1 :])
        elif event.kind == "speaker":
            show(f"[{clock(event.time)}] {who} is speaking")
        elif event.kind == "utterance" and event.text != "":
            show(f"[{clock(event.time)} - {clock(event.end or 0)}] {who}" + (f": {event.text}" if event.text else ""))
