"""Mixes conversations of 1 to 30 people, with their labels, laid out as a benchmark data folder.

    python benchmarks/mix_shows.py DATA OUTPUT --half test --music FOLDER... --songs FILE...

The speech comes from DATA/train-speech and DATA/common-voice. Its speakers are dealt into two halves, so that
`training/fit_turns.py` can fit on one half and be measured on the other. The conversations have no transcripts.
"""

import argparse
import json
import zlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import soxr

from earmark.arrays import levelled, runs
from earmark.audio.samples import RATE
from earmark.audio.source import load_mono
from earmark.audio.write import write_audio
from earmark.timeline import Span, merged
from earmark.vad.silero import SileroVad

LEVELS = {"clean": None, "bed10": 10, "bed0": 0, "bedm5": -5}  # dB of speech over music
SPEECH_DBFS = -26
TELEPHONE = [100, 300, 3400, 3900], [-40, 0, 0, -70]  # Hz and dB
SILERO = SileroVad()


@dataclass(frozen=True)
class Scene:
    """A kind of conversation. Each pair is a range from which a value is drawn."""

    regulars: tuple[int, int]  # people who speak again and again
    guests: tuple[int, int]  # people who speak once or twice, for a few seconds
    seconds: int
    replies: float = 0.2  # the chance that a turn is followed by a reply of a second or less
    overlaps: float = 0.15  # the chance that a turn starts before the last one ends
    longest_turn: float = 14.0
    callers: bool = False  # everyone but the host is on a faint telephone line
    shared_room: bool = False
    narrow: bool = False  # the whole recording is at 8 kHz, and makes its voices more alike
    breaks: float = 0.03  # the chance that a turn is followed by some seconds of music alone, or of silence
    sung: float = 0.2  # the share of the music that is sung
    rapped: bool = False  # a stranger rattles off words as a part of the music


SCENES = {
    "monologue": Scene((1, 1), (0, 0), 100),
    "interview": Scene((2, 3), (0, 0), 130, replies=0.4),
    "panel": Scene((4, 7), (0, 1), 150),
    "news": Scene((1, 2), (4, 8), 110, replies=0, overlaps=0),
    "exchange": Scene((0, 0), (2, 3), 30, replies=0, overlaps=0),
    "call": Scene((2, 3), (0, 0), 60, callers=True),
    "meeting": Scene((3, 4), (0, 0), 70, replies=0.4, overlaps=0.4, longest_turn=7, shared_room=True),
    "crowd": Scene((4, 8), (8, 22), 220, replies=0.1, longest_turn=9),
    "archive": Scene((3, 5), (0, 2), 130, shared_room=True, narrow=True),
    "songs": Scene((1, 3), (0, 1), 120, breaks=0.4, sung=1),
    "rap": Scene((1, 3), (0, 0), 80, breaks=0.3, sung=0, rapped=True),
}
_EVERYWHERE = ["monologue", "interview", "interview", "panel", "news", "news", "crowd", *["exchange"] * 3]
WITHOUT_MUSIC, WITH_MUSIC = [*_EVERYWHERE, "call", "meeting", *["archive"] * 3], [*_EVERYWHERE, *["songs"] * 3]


def recordings_by_speaker(data: Path, half: str) -> dict[str, list[Path]]:
    recordings = defaultdict(list)
    for path in sorted([*data.glob("train-speech/*.opus"), *data.glob("common-voice/*/*.opus")]):
        speaker = path.name.split("-")[0]
        if ("fit", "test")[zlib.crc32(speaker.encode()) % 2] == half:
            recordings[speaker].append(path)
    return recordings


@cache
def utterance(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Returns the samples, and which 10 ms are speech: heard by Silero, and within 30 dB of the loud parts."""
    samples = levelled(load_mono(path), SPEECH_DBFS)
    power = np.square(samples[: len(samples) // 160 * 160]).reshape(-1, 160).mean(axis=1)
    heard = np.convolve(SILERO.probabilities(samples) > 0.4, np.ones(3), "same") > 0
    voiced = (power > np.percentile(power, 95) / 1000) & heard[np.arange(len(power)) * 160 // 512]
    return levelled(samples, SPEECH_DBFS + 10 * np.log10(max(voiced.mean(), 0.1))), voiced


def filtered(samples, hertz, decibels):
    """Through an equaliser whose curve passes through the given points."""
    size = 1 << len(samples).bit_length()
    curve = np.interp(np.fft.rfftfreq(size, 1 / RATE), hertz, decibels)
    return np.fft.irfft(np.fft.rfft(samples, size) * 10 ** (curve / 20).astype(np.float32))[: len(samples)]


def reverberant(samples, decay: float, decibels: float, random):
    """With a tail that is `decibels` above the direct sound, and that falls by 60 dB in `decay` seconds."""
    tail = random.standard_normal(RATE // 2) * np.exp(-7 * np.arange(RATE // 2) / RATE / decay)
    response = (tail * 10 ** (decibels / 20) / np.linalg.norm(tail)).astype(np.float32)
    response[0] = 1
    size = 1 << (len(samples) + len(response)).bit_length()
    wet = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(response / np.linalg.norm(response), size))
    return wet[: len(samples)]


def said(path: Path, seconds: float, random, *, anywhere: bool):
    """Up to `seconds` of an utterance and its spans of speech, a little higher or lower, as one voice varies."""
    samples, voiced = utterance(path)
    spans = merged((Span(start / 100, end / 100) for start, end in runs(voiced)), gap=0.06 if anywhere else 0.4)
    if not spans:
        return None
    first = random.choice([s.start for s in spans if s.duration >= seconds] or [spans[0].start]) if anywhere else None
    first = spans[0].start if first is None else first
    kept = [span.within(Span(first, first + seconds)) for span in spans]
    kept = merged((span for span in kept if span.duration > 0.05), gap=0.4)
    if not kept:
        return None
    speed = 2 ** random.normal(0, 0.025)
    part = soxr.resample(samples[round(first * RATE) : round(kept[-1].end * RATE)], RATE * speed, RATE)
    part *= np.minimum(1, np.minimum(np.arange(len(part)), np.arange(len(part))[::-1]) / 160, dtype=np.float32)
    part = filtered(part, [0, 300, 1000, 3000, 8000], random.normal(0, 1.5, 5) + random.uniform(-2, 2))
    return part, [Span((span.start - first) / speed, (span.end - first) / speed) for span in kept]


def conversation(recordings, scene: Scene, random):
    """The speech, its labels as (span, speaker), and the replies among them."""

    def cast(bounds, least, most):
        able = [name for name, paths in recordings.items() if least <= len(paths) <= most]
        return random.choice(able, random.integers(bounds[0], bounds[1] + 1), replace=False).tolist()

    hosts = cast((min(scene.regulars[0], 1),) * 2, 17, 999)
    regulars = [*hosts, *(name for name in cast(scene.regulars, 5, 999)[1:] if name not in hosts)]
    guests = cast(scene.guests, 1 if regulars else 3, 4)
    unused = {name: list(random.permutation(recordings[name])) for name in regulars + guests}
    for name in guests if regulars else []:
        del unused[name][random.integers(1, 3) :]
    tracks = defaultdict(lambda: np.zeros((scene.seconds + 60) * RATE, np.float32))
    labels, replies, now, speaker = [], [], random.uniform(5, 9) if regulars else 0.5, None

    def say(name, start, seconds, *, anywhere=False):
        if not (spoken := said(unused[name].pop(), seconds, random, anywhere=anywhere)):
            return start
        tracks[name][round(start * RATE) :][: len(spoken[0])] += spoken[0]
        labels.extend((Span(start + span.start, start + span.end), name) for span in spoken[1])
        return start + len(spoken[0]) / RATE

    while now < scene.seconds and (able := [name for name in unused if unused[name]]):
        others = [name for name in able if name != speaker] or able
        odds = np.array([len(others) / 2 if name in hosts else 1.0 for name in others])
        speaker, began = random.choice(others, p=odds / odds.sum()), now
        longest = random.uniform(1.5, 6 if speaker in guests else scene.longest_turn)
        now = say(speaker, now, longest)
        listeners = [name for name in regulars if name != speaker and unused[name] and name in tracks]
        if listeners and random.random() < scene.replies:
            listener, seconds = random.choice(listeners), random.choice([0.3, 0.6, 1.0])
            if now - began > 3 and random.random() < 0.3:  # a backchannel, under the other's speech
                say(listener, random.uniform(began + 1, now - 1.5), seconds, anywhere=True)
            else:
                start = now + random.uniform(0.1, 0.5)
                now = say(listener, start, seconds, anywhere=True)
                replies += [(Span(start, now), listener)] if now - start > 0.25 else []
                speaker = listener
        overlapping = len(able) > 1 and now - began > 2 and speaker in regulars and random.random() < scene.overlaps
        now += -random.uniform(0.2, 1.2) if overlapping and now - labels[-1][0].start > 1.5 else random.uniform(0, 0.9)
        if regulars and random.random() < scene.breaks:
            now += random.uniform(4, 12)
    length = round((max(span.end for span, _ in labels) + (6 if regulars else 0.5)) * RATE)
    return placed({name: track[:length] for name, track in tracks.items()}, hosts, scene, random), labels, replies


def placed(tracks, hosts, scene: Scene, random):
    """Everyone's track at its own level and in its own room or on its own line, summed over a floor of noise."""
    decay, total = random.uniform(0.25, 0.6), 0
    for name, track in tracks.items():
        decibels = random.uniform(-5, 3)
        if scene.callers and name not in hosts:
            track, decibels = filtered(track, *TELEPHONE), random.uniform(-28, -6)
        elif scene.shared_room:
            track = reverberant(track, decay, random.uniform(-8, 2), random)
        elif random.random() < 0.15:
            track = reverberant(track, random.uniform(0.2, 0.7), random.uniform(-12, 0), random)
        total = total + track * 10 ** (decibels / 20)
    noise = filtered(random.standard_normal(len(total), np.float32), [0, 300, 2000, 8000], [0, -6, -18, -26])
    below = random.uniform(15, 28) if scene.shared_room else random.uniform(45 if scene.callers else 30, 60)
    total = total + levelled(noise, SPEECH_DBFS - below)
    return filtered(total, *TELEPHONE) if scene.narrow else total


def music_bed(tracks: list[Path], songs: list[Path], sung: float, length: int, random):
    """Stretches of 35 s: one in six has no music. Each is played faster or slower, to make more of few songs."""
    bed = []
    for _ in range(-(-length // (35 * RATE))):
        music = whole_track(random.choice(songs if songs and random.random() < sung else tracks))
        music = np.resize(np.roll(music, -random.integers(len(music) // 10, len(music) * 3 // 4)), 45 * RATE)
        music = soxr.resample(music, RATE * 2 ** random.uniform(-0.2, 0.2), RATE)[: 35 * RATE]
        bed.append(levelled(music, SPEECH_DBFS) * (not bed or random.random() > 1 / 6))
    return np.concatenate(bed)[:length]


def with_rap(bed, recordings, labels, random):
    """Lays a stranger's quickened speech into the music. This stands in for rap, but has no rhythm."""
    taken = {name for _, name in labels}
    rapper = random.choice([name for name, paths in recordings.items() if len(paths) >= 3 and name not in taken])
    verses = [
        samples[: len(voiced) * 160][voiced.repeat(160)] for samples, voiced in map(utterance, recordings[rapper][:6])
    ]
    voice = np.resize(soxr.resample(np.concatenate(verses), RATE * random.uniform(1.05, 1.2), RATE), len(bed))
    in_verse = np.arange(len(bed)) / RATE % 16 < 9
    return 0.7 * (bed + voice * in_verse * (bed != 0) * 10 ** (random.uniform(-4, 2) / 20))


@cache
def whole_track(path: Path):
    return load_mono(path, end=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--half", choices=["fit", "test"], default="test")
    parser.add_argument("--music", type=Path, nargs="+", required=True, help="folders of instrumental tracks")
    parser.add_argument("--songs", type=Path, nargs="*", default=[], help="sung tracks")
    arguments = parser.parse_args()
    recordings = recordings_by_speaker(arguments.data, arguments.half)
    files = (path for folder in arguments.music for path in folder.rglob("*"))
    tracks = sorted(path for path in files if path.suffix in (".ogg", ".opus", ".mp3", ".wav"))
    folder = arguments.output / "shows"
    (folder / "labels").mkdir(parents=True, exist_ok=True)
    for number, track in enumerate([*tracks[:: -(-len(tracks) // 24)], *arguments.songs * 4]):  # music alone
        alone = music_bed(
            [track], [], 0, 35 * RATE, np.random.default_rng(zlib.crc32(f"{arguments.half} {number}".encode()))
        )
        write_audio(arguments.output / f"music/{number}.wav", [alone], RATE)
    for level, decibels in LEVELS.items():
        kinds = WITHOUT_MUSIC * 4 if decibels is None else WITH_MUSIC * 2 + ["rap"] * 6 * (decibels > 0)
        for number, kind in enumerate(kinds):
            name = f"{kind}-{level}-{number}"
            random = np.random.default_rng(zlib.crc32(f"{arguments.half} {name}".encode()))
            mix, labels, replies = conversation(recordings, SCENES[kind], random)
            if decibels is not None:
                bed = music_bed(tracks, arguments.songs, SCENES[kind].sung, len(mix), random)
                bed = with_rap(bed, recordings, labels, random) if SCENES[kind].rapped else bed
                mix = mix + bed * 10 ** (-decibels / 20)
            write_audio(folder / f"{level}/{name}.wav", [(mix / np.abs(mix).max() * 0.9).astype(np.float32)], RATE)
            rttm = [f"SPEAKER {name} 1 {s.start:.2f} {s.duration:.2f} <NA> <NA> {who} <NA> <NA>\n" for s, who in labels]
            (folder / f"labels/{name}.rttm").write_text("".join(rttm))
            listed = [{"start": span.start, "end": span.end, "speaker": str(who)} for span, who in replies]
            (folder / f"labels/{name}.json").write_text(json.dumps({"replies": listed}))


if __name__ == "__main__":
    main()
