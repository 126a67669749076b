import base64
import io
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import onnx_ir

from earmark import Result, Segment, Speaker, Turn, Word
from earmark.audio.source import Selection, Source, uniform
from earmark.cli import execute
from earmark.models.runtime import Network

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("EARMARK_TEST_DATA", ROOT.parent / "shared/data"))
INTERVIEW = ROOT / "examples/interview.opus"
VOICES = ROOT / "examples/voices"
SCRIPT = [line.split(": ") for line in (ROOT / "examples/interview.txt").read_text().splitlines()]
COMMAND = [sys.executable, "-m", "earmark"]


def run(*arguments, **options):
    """The command line, as a user calls it."""
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, timeout=300, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


def call(*arguments, cwd="."):
    """Like `run`, but in this process, which saves a second. Signals and standard input need `run`."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace", write_through=True) for _ in range(2))
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        with chdir(cwd), redirect_stdout(out), redirect_stderr(err):
            execute([*map(str, arguments)])
    except SystemExit as end:
        return subprocess.CompletedProcess(arguments, end.code, *(s.buffer.getvalue().decode() for s in (out, err)))
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def dialogue(*lines, names=(), source="show.mp3", pace=0.4):
    """A transcript of lines such as "S1: Hello.". Each word takes `pace` seconds, and a number is a pause."""
    segments, now = [], 0.0
    for line in lines:
        if not isinstance(line, str):
            now += line
            continue
        speaker, text = line.split(": ", 1)
        words = [Word(now + n * pace, now + (n + 1) * pace, word, 0.9) for n, word in enumerate(text.split())]
        segments.append(Segment(now, now := words[-1].end, speaker, text, tuple(words)))
    ids = sorted({each.speaker for each in segments})
    speakers = tuple(Speaker(id, dict(enumerate(names)).get(n)) for n, id in enumerate(ids))
    turns = tuple(Turn(each.start, each.end, each.speaker) for each in segments)
    return Result(
        source=source, duration=now + 3, language="en", speakers=speakers, turns=turns, segments=tuple(segments)
    ).rounded()


def until(condition):
    """Waits for a true value, and gives it."""
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def drop(page, files, target="main"):
    """Drops files on a browser's page. They are given as their names with their bytes."""
    script = """(target, files) => {
        const dataTransfer = new DataTransfer();
        for (const [name, content] of files) {
            dataTransfer.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt())], name));
        }
        target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }"""
    page.locator(target).evaluate(script, [[name, base64.b64encode(each).decode()] for name, each in files.items()])


def plays(page, after):
    """Checks that a page's player starts after this time, and moves on."""
    audio = page.locator("audio")
    first = until(lambda: audio.evaluate("audio => !audio.paused && audio.readyState > 2 && audio.currentTime"))
    assert first > after
    until(lambda: audio.evaluate("audio => audio.currentTime") > first + 0.1)


def words_in(text):
    return re.sub(r"[^a-z']+", " ", text.lower()).split()


def times(spans):
    return [time for span in spans for time in (span.start, span.end)]


def write_media(path, *pieces, rate=16000, codec="pcm_s16le", layout="mono", format=None):
    """Each piece is samples, [n] or [channels, n], or (start in seconds, samples)."""
    with Path(path).open("wb") as file, av.open(file, "w", format) as container:
        stream = container.add_stream(codec, rate, layout=layout)
        for piece in pieces:
            start, samples = piece if isinstance(piece, tuple) else (0, piece)
            samples = np.atleast_2d(samples).astype(np.float32)
            for offset in range(0, samples.shape[1], 1600):
                interleaved = np.ascontiguousarray(samples[:, offset : offset + 1600].T).reshape(1, -1)
                frame = av.AudioFrame.from_ndarray(interleaved, "flt", layout)
                frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), round(start * rate) + offset
                container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def lag(samples, reference):
    """Seconds by which `samples` are later than `reference`, whatever their polarity."""
    size = len(samples) + len(reference)
    product = np.fft.rfft(samples - samples.mean(), size) * np.fft.rfft(reference, size).conj()
    return ((np.abs(np.fft.irfft(product, size)).argmax() + len(reference)) % size - len(reference)) / 16000


def snr(estimate, truth):
    """In dB."""
    return 10 * np.log10(np.square(truth, dtype=float).sum() / (np.square(estimate - truth, dtype=float).sum() + 1e-30))


def with_outputs(path, names, tmp_path):
    """A built graph that also gives some of its inner values."""
    model = onnx_ir.load(path)
    values = {value.name: value for node in model.graph for value in node.outputs}
    for name in names:
        values[name].dtype = onnx_ir.DataType.FLOAT
        model.graph.outputs.append(values[name])
    onnx_ir.save(model, tmp_path / "opened.onnx")
    return Network(tmp_path / "opened.onnx")


def read_media(path):
    """[channels, n], and the rate."""
    with Source(path, Selection()) as source:
        rate, _, pieces = uniform(source.blocks())
        return np.hstack(list(pieces)), rate
