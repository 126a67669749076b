"""Measures the naming of clips and speakers. It has no peer: none names people."""

import io
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

import av
import numpy as np
import soxr
from accuracy import annotation, true_turns
from harness import WORK, shows, table, timed

import earmark
from earmark.arrays import levelled, unit
from earmark.audio.source import load_mono
from earmark.embedding.base import Voiceprint
from earmark.voices.matching import Known, Profiles, named
from earmark.workers import Workers, usable_cores

CROWD = 250
CODECS = {"G.711": ("pcm_mulaw", "wav"), "G.723.1": ("g723_1", "g723_1")}


def through(codec: str, samples: np.ndarray) -> np.ndarray:
    """Passes samples through a telephone codec, at 8 kHz."""
    (encoder, format), file = CODECS[codec], io.BytesIO()
    frame = av.AudioFrame.from_ndarray(soxr.resample(levelled(samples, -26), 16000, 8000)[None], "flt", "mono")
    frame.sample_rate = 8000
    with av.open(file, "w", format) as container:
        stream = container.add_stream(encoder, 8000, {"b": "6300"}, layout="mono")
        container.mux([*stream.encode(frame), *stream.encode(None)])
    file.seek(0)
    with av.open(file, "r", format) as container:
        pcm = np.concatenate([each.to_ndarray()[0] for each in container.decode(audio=0)])
    return soxr.resample(pcm / np.float32(32768), 8000, 16000)


def with_a_crowd(data: Path) -> Path:
    """Makes a voices folder of the enrolled people, and of one utterance each from other speakers."""
    folder, utterances = WORK / "crowd", defaultdict(list)
    for path in sorted(data.glob("train-speech/*")):
        utterances[path.name.split("-")[0]].append(path)
    clips = [(f"other {name}", paths[0]) for name, paths in list(utterances.items())[:CROWD]]
    for name, clip in clips + [(path.parent.name, path) for path in data.glob("enroll/*/*")]:
        (folder / name).mkdir(parents=True, exist_ok=True)
        if not (folder / name / clip.name).exists():
            (folder / name / clip.name).symlink_to(clip.absolute())
    return folder


def clip_scores(pipeline, data: Path, level: str, change=lambda samples: samples, voices=None) -> str:
    enrolled, files = {path.name for path in (data / "enroll").iterdir()}, sorted(data.glob(f"trials/{level}/*"))
    profiles = pipeline.profiles(voices or data / "enroll")

    def name(file: Path) -> str | None:
        return pipeline.identify(change(load_mono(file)), sample_rate=16000, voices=profiles).speakers[0].name

    pairs = list(
        zip((file.name.split("-")[0] for file in files), Workers(usable_cores()).map(name, files), strict=True)
    )
    shares = (
        [name == truth for truth, name in pairs if truth in enrolled],
        [name not in (truth, None) for truth, name in pairs],
        [name is not None for truth, name in pairs if truth not in enrolled],
    )
    return " / ".join(f"{100 * sum(each) / len(each):.1f}" for each in shares)


def show_scores(pipeline, data: Path, files: list[Path]) -> str:
    enrolled, seconds = {path.name for path in (data / "enroll").iterdir()}, Counter()
    for file in files:
        answer, truth = pipeline.diarize(file, voices=data / "enroll").to_dict(), true_turns(file)
        name_of, found = {each["id"]: each["name"] for each in answer["speakers"]}, annotation(answer["turns"])
        by_name = annotation({**t, "speaker": name_of[t["speaker"]]} for t in answer["turns"] if name_of[t["speaker"]])
        for person in enrolled:
            seconds["enrolled"] += truth.label_duration(person)
            seconds["right"] += truth.label_timeline(person).crop(by_name.label_timeline(person)).duration()
        for speaker, name in name_of.items():
            seconds["wrong"] += name not in (None, truth.argmax(found.label_timeline(speaker)))
    return f"{100 * seconds['right'] / seconds['enrolled']:.1f} ({seconds['wrong']})"


def names(data: Path, peers: bool) -> None:
    groups, rows = shows(data), []
    forms = {
        "3 s clips": {},
        "1 s clips": {"change": lambda samples: samples[16000:32000]},
        **{f"through {codec}": {"change": lambda samples, codec=codec: through(codec, samples)} for codec in CODECS},
        f"{CROWD} more enrolled": {"voices": with_a_crowd(data)},
    }
    for model in ("campplus", "ge2e"):
        pipeline = earmark.Pipeline(voice_model=model)
        for form, options in forms.items():
            if model == "campplus" or "change" not in options:
                rows.append([f"{model}, {form}", *(clip_scores(pipeline, data, level, **options) for level in groups)])
        rows.append([f"{model}, shows", *(show_scores(pipeline, data, files) for files in groups.values())])
    title = (
        "Names. Clips: % named right / wrong name / strangers named. "
        "Shows: % of enrolled speakers' time named right (speakers given a wrong name)"
    )
    table(title, ["", *groups], rows)
    prints = [Voiceprint(each, 10, 1) for each in unit(np.random.default_rng(0).standard_normal((10_000, 256), "f"))]
    scoring = pipeline.profiles(data / "enroll").scoring
    many = Profiles.of(model, scoring, [Known(str(n), None, [each]) for n, each in enumerate(prints)])
    print(
        f"\nOne voice against 10,000 people: {1000 * median(timed(named, '', p, many)[0] for p in prints[:99]):.1f} ms"
    )
