"""The separators and the music detector, and whether each later stage does better on the mix or on the stem."""

import json
import os
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import soxr
from accuracy import diarization_error, labels_of, speed
from harness import ENVIRONMENT, HERE, WORK, contest, earmark, shows, table, timed
from names import clip_scores
from words import word_scores

from earmark import Pipeline, Span
from earmark.arrays import levelled
from earmark.audio.recording import Recording
from earmark.audio.source import load_mono
from earmark.audio.write import audio_writer
from earmark.timeline import merged, shared_duration, total_duration

sys.path.insert(0, str(HERE.parent / "tests"))
import seeded_umx


def si_sdr(estimate: np.ndarray, truth: np.ndarray) -> float:
    estimate, truth = estimate.astype(float).ravel(), truth.astype(float).ravel()
    target = truth * (estimate @ truth) / (truth @ truth)
    return float(10 * np.log10((target @ target) / np.square(estimate - target).sum()))


def builtin(data: Path) -> None:
    pipeline, random = Pipeline(), np.random.default_rng(0)
    tracks, scores = [load_mono(path) for path in sorted(data.glob("music/*.opus"))], []

    def score(number: int) -> list[float]:
        speech, music = clips[number], tracks[number % len(tracks)]
        music = levelled(music[int(starts[number] * (len(music) - len(speech))) :][: len(speech)], -26)
        mixes = [speech + music * 10 ** (-level / 20) for level in (np.inf, 10, 0, -5)]
        return [si_sdr(separator.voice(mix.astype(np.float32)[None]), speech) for mix in mixes]

    clips = [levelled(load_mono(path), -26) for path in sorted(data.glob("trials/clean/*"))]
    starts, separator = random.random(len(clips)), pipeline.engine.separator()
    scores = np.array(list(pipeline.engine.workers.map(score, range(len(clips)))))
    show = np.concatenate([load_mono(path) for path in shows(data)["bed0"]])
    seconds = min(timed(pipeline.separate, show, sample_rate=16000)[0] for _ in range(3))
    row = [
        "builtin",
        *scores.mean(axis=0).tolist(),
        float(np.percentile(scores[:, 0], 5)),
        f"{len(show) / 16000 / seconds:.0f}x",
    ]
    table(
        "Separation: mean SI-SDR in dB",
        ["", "clean", "+10 dB", "0 dB", "-5 dB", "clean, 5th percentile", "speed"],
        [row],
    )


def umxhq(data: Path, peers: bool) -> None:
    """With seeded weights, unless EARMARK_MODELS has the real ones."""
    folder = Path(os.environ.get("EARMARK_MODELS", WORK))
    if not (folder / seeded_umx.FILE_NAME).exists():
        seeded_umx.save(seeded_umx.weights(), (folder := WORK) / seeded_umx.FILE_NAME, "legacy")
    sides = (load_mono(shows(data)[level][0], end=120) for level in ("bed0", "bedm5"))
    song = np.stack([soxr.resample(side, 16000, 44100) for side in sides])
    files = [WORK / f"song-{number}.npy" for number in range(3)]
    for file in files:
        np.save(file, song)
    with audio_writer(WORK / "song.flac", 44100, 2, "flac") as append:
        for _ in range(15):
            append(song)
    with (
        mock.patch.dict(ENVIRONMENT, EARMARK_MODELS=str(folder)),
        mock.patch.dict(os.environ, EARMARK_MODELS=str(folder)),
    ):
        pipeline, rows = Pipeline(separator="umxhq"), []
        joins = si_sdr(pipeline.separate(song.T, sample_rate=44100).voice.T, pipeline.engine.separator().voice(song))
        entries = {"openunmix": {"checkpoint": folder / seeded_umx.FILE_NAME}} if peers else {}
        for name, options in (entries | {"earmark-umxhq": {}}).items():
            answers, usage = contest(name, files, **options)
            rows.append([f"{name}, two minutes in memory", f"{speed(answers, files):.0f}x", f"{usage.megabytes:.0f}"])
        usage = earmark("separate", WORK / "song.flac", "--separator", "umxhq", "-o", WORK / "voice.wav", "--overwrite")
        rows.append(
            ["earmark separate, 30 minutes of FLAC to WAV", f"{1800 / usage.seconds:.0f}x", f"{usage.megabytes:.0f}"]
        )
    table(
        f"umxhq at 44.1 kHz in stereo. Blocks differ from one pass by -{joins:.0f} dB", ["", "speed", "peak MB"], rows
    )


def detector(data: Path) -> None:
    engine, cells, heard, spent = Pipeline().engine, [], 0.0, 0.0
    groups = shows(data) | {"meetings": sorted(path for path in data.glob("meetings/*") if path.suffix != ".rttm")}
    for group, files in groups.items():
        wrong = duration = 0.0
        for file in files:
            listed = [] if group in ("clean", "meetings") else json.loads(labels_of(file, ".json").read_text())["music"]
            truth = merged(Span(each["start"], each["end"]) for each in listed)
            with Recording([load_mono(file)]) as recording:
                recording.load()
                seconds, music = timed(engine.music_detector().scan, recording, engine.workers)
                found = music.spans(recording.duration)
            wrong += total_duration(found) + total_duration(truth) - 2 * shared_duration(found, truth)
            duration, spent = duration + recording.duration, spent + seconds
        heard += duration
        cells.append(100 - 100 * wrong / duration)
    table("Music detector: % of seconds right", [*groups, "speed"], [[*cells, f"{heard / spent:.0f}x"]])


def stems(data: Path, peers: bool) -> None:
    builtin(data)
    umxhq(data, peers)
    detector(data)


def mix_or_stem(data: Path, peers: bool) -> None:
    groups, rows = shows(data), []
    every_show = [file for files in groups.values() for file in files]
    for model in ("campplus", "ge2e"):
        for separate in ("never", "auto", "always"):
            pipeline = Pipeline(voice_model=model, separate=separate)
            answers = {file: pipeline.diarize(file).to_dict() for file in every_show}
            rows.append(["turns", model, separate, *(diarization_error(answers, files) for files in groups.values())])
            rows.append(["names", model, separate, *(clip_scores(pipeline, data, level) for level in groups)])
    pipeline = Pipeline(whisper="base")
    answers = {}
    for file in every_show:
        voice = pipeline.separate(load_mono(file), sample_rate=16000).voice
        answers[file] = pipeline.transcribe(voice, sample_rate=16000, speakers=1).to_dict() | {"turns": None}
    rows.append(["words", "base", "the stem", *(word_scores(answers, files) for files in groups.values())])
    title = "Mix or stem. Turns: DER %. Names: % named right / wrong name / strangers named. Words: WER % (invented)"
    table(title, ["stage", "model", "--separate", *groups], sorted(rows, key=lambda row: row[0][1], reverse=True))
