"""Streams real meetings and broadcasts with only absent people enrolled, so that every name is a wrong one."""

from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np
from accuracy import true_turns
from harness import table

from earmark import Pipeline
from earmark.audio.samples import RATE
from earmark.audio.source import load_mono
from earmark.embedding.base import Voiceprint
from earmark.identification.voiceprints import Voiceprinter
from earmark.voices.matching import Known, Profiles

DRAWS = 5  # of people to enrol, for each recording
SAMPLE = 15 * RATE


def speech_by_person(file: Path, samples: np.ndarray) -> dict[str, np.ndarray]:
    """Returns what each person says alone. Only the meetings' labels mean the same person in every file."""
    turns, prefix = true_turns(file), "" if file.parent.name == "meetings" else file.stem
    alone = turns.extrude(turns.get_overlap())
    return {
        prefix + name: np.concatenate(
            [samples[:0], *(samples[int(s.start * RATE) : int(s.end * RATE)] for s in alone.label_timeline(name))]
        )
        for name in turns.labels()
    }


def strangers(data: Path, peers: bool) -> None:
    files = [path for folder in ("real-talk", "meetings") for path in sorted(data.glob(f"{folder}/*"))]
    audio = {file: load_mono(file) for file in files if file.suffix != ".rttm"}
    speech = {file: speech_by_person(file, samples) for file, samples in audio.items()}
    rows, hear, heard = [], Voiceprinter.of_excerpt, {}

    def hear_once(voiceprinter: Voiceprinter, samples: np.ndarray, **options: bool) -> Voiceprint:
        if (key := (voiceprinter.version, hash(samples.tobytes()))) not in heard:
            heard[key] = hear(voiceprinter, samples, **options)
        return heard[key]

    for model in ("campplus", "ge2e"):
        pipeline, random = Pipeline(voice_model=model), np.random.default_rng(0)
        readers, counts = pipeline.profiles(data / "enroll"), Counter()
        known = {
            name: Known(name, None, [Voiceprinter(pipeline.engine).of_sample(own[:SAMPLE])])
            for people in speech.values()
            for name, own in people.items()
            if len(own) > 5 * RATE
        }
        for file, samples in audio.items():
            absent = [name for name in known if name not in speech[file]]
            libraries = [("12 readers", readers)] + [
                (size, Profiles.of(model, readers.scoring, [known[name] for name in random.permutation(absent)[:size]]))
                for size in (3, 10) * DRAWS
            ]
            for column, profiles in libraries:
                with patch.object(Voiceprinter, "of_excerpt", hear_once):
                    stream = pipeline.stream(words=False, voices=profiles)
                    said = [e for e in stream.push(samples) + stream.close() if e.kind == "utterance" and e.speaker]
                counts.update({(column, "all"): len(said), (column, "named"): sum(bool(e.name) for e in said)})
            counts.update({(file.parent.name, "labels"): len({each.speaker for each in said})})
            counts.update({(file.parent.name, "people"): len(speech[file])})
        named = [100 * counts[column, "named"] / counts[column, "all"] for column in ("12 readers", 3, 10)]
        labels = [f"{counts[each, 'labels']} for {counts[each, 'people']}" for each in ("real-talk", "meetings")]
        rows.append([model, counts["12 readers", "all"], *named, *labels])
    header = ["", "utterances", "12 readers", "3 from such talk", "10", "labels, broadcasts", "labels, meetings"]
    table("Streams with only absent people enrolled: % of utterances named", header, rows)
