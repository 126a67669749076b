"""The commands that work on saved results."""

import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from accuracy import annotation, true_turns
from harness import WORK, earmark, shows, table, timed
from wide import encoded

from earmark import Pipeline, Result, Voices, clips, discover, relabel
from earmark.audio.source import load_mono
from earmark.timeline import shifted


def person_behind(result: Result, speaker: str) -> str:
    return true_turns(Path(result.source)).argmax(annotation(result.to_dict()["turns"]).label_timeline(speaker))


def on_the_shows(pipeline: Pipeline, files: list[Path], folder: Path) -> list:
    results = {folder / f"{file.stem}.json": pipeline.transcribe(file.absolute()) for file in files}
    for path, result in results.items():
        result.save(path)
    voices = [[person_behind(results[a.result], a.speaker) for a in voice.appearances] for voice in discover(folder)]
    seconds, cut, audio = Counter(), 0, {file.name: (true_turns(file), load_mono(file)) for file in files}
    made = clips(folder, folder / "clips", keep_music=True)
    clean = {file.name: load_mono(file.parent.parent / "clean" / file.name) for file in files}
    for clip in made:
        result = results[folder / f"{Path(clip.source).stem}.json"]
        within = audio[clip.source][0].crop(annotation([vars(clip)]).get_timeline())
        own = person_behind(result, clip.speaker.split("-")[-1])
        seconds.update(right=within.label_duration(own), all=sum(duration for _, duration in within.chart()))
        # A cut inside a word shows as speech energy at the very edge, in the same show without music.
        samples = clean[clip.source][round(clip.start * 16000) : round(clip.end * 16000)]
        cut += sum(edge.std() > samples.std() / 4 for edge in (samples[:320], samples[-320:]))
    spoken = sum(truth.get_timeline().duration() for truth, _ in audio.values())
    joined = sum(len(set(each)) > 1 for each in voices)
    return [
        len(voices),
        joined,
        len(made),
        100 * seconds["all"] / spoken,
        f"{100 * seconds['right'] / seconds['all']:.2f}",
        cut,
    ]


def results(data: Path, peers: bool) -> None:
    pipeline, folder = Pipeline(whisper="base"), WORK / "results"
    shutil.rmtree(folder, ignore_errors=True)
    rows = [[level, *on_the_shows(pipeline, shows(data)[level], folder / level)] for level in ("clean", "bed10")]
    header = ["voices discovered", "with two people", "clips", "% of speech kept", "% right speaker", "loud edges"]
    table("discover and clips", ["", *header], rows)

    show = Result.load(next(folder.glob("bed10/*6.json")))
    repeats = range(int(np.ceil(3600 / show.duration)))
    spans = {
        name: tuple(shifted(each, n * show.duration) for n in repeats for each in getattr(show, name))
        for name in ("turns", "segments")
    }
    samples, library = np.tile(load_mono(show.source), len(repeats)), folder / "voices.db"
    Voices(library, pipeline=pipeline).import_from(data / "enroll")
    hour, rows = replace(show, **spans, duration=len(samples) / 16000), []
    for suffix in ("mp3", "m4a"):
        audio = encoded(WORK / f"hour.{suffix}", samples)
        for number in range(10):
            replace(hour, source=str(audio), audio=pipeline.identify(audio, end=1).audio).save(
                folder / f"{suffix}/{number}.json"
            )
        rows.append(
            [
                f"relabel, ten {suffix} files of an hour",
                f"{earmark('relabel', folder / suffix, '--voices', library).seconds:.1f}",
            ]
        )
        rows.append(
            [
                f"relabel, one {suffix} file, in Python",
                f"{timed(relabel, folder / suffix / '0.json', voices=library)[0]:.1f}",
            ]
        )
    table("Saved results", ["", "seconds"], rows)
