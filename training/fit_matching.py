"""Fits a voice model's `match_weights`, and reports how they do on speakers who were left out of the fit.

    python training/fit_matching.py DATA_FOLDER campplus|ge2e

The folder holds `enroll/NAME/*`, `trials/LEVEL/NAME-NN.*`, `music/` and `train-speech/`. Trials also count cut
short, pooled and on the telephone, and enrolments also count short, on the telephone and over music. The
speakers of `train-speech/` serve as more strangers, and as a crowd of more enrolled people.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from mixtures import Mixtures, gain, rms, telephone

import earmark
from earmark.audio.recording import Recording
from earmark.audio.samples import RATE
from earmark.audio.source import load_mono
from earmark.embedding.base import pooled
from earmark.identification.naming import clip_print, speech_in
from earmark.identification.voiceprints import Voiceprinter
from earmark.voices.calibration import fit, shares
from earmark.voices.folder import read_folder
from earmark.voices.matching import Scoring, as_rows, log_ratios, match_features

FOLDS, CROWD = 5, 250
# Added to the first six weights. A fit is right on average, and these hold the share of strangers named under 2% in
# each condition by itself.
MARGINS = {"campplus": (-0.1, 0, 0.5, -0.5, -0.1, -0.7), "ge2e": (-1.06, 0, 0.4, -0.3, -1.1, 0.5)}
LEVELS = {"clean": np.inf, "bed10": 10, "bed0": 0, "bedm5": -5}


def listen(data: Path, voice_model: str) -> tuple[list, dict]:
    """Trials as (condition, speaker, voiceprint), and for each kind of enrolment, each person's voiceprint."""
    pipeline, mixtures = earmark.Pipeline(voice_model=voice_model), Mixtures(data / "train-speech", [])
    voiceprinter, finder = Voiceprinter(pipeline.engine), pipeline.engine.speech_finder()
    tracks, random = [load_mono(path) for path in sorted(data.glob("music/*.opus"))], mixtures.random

    def over_music(speech: np.ndarray, decibels: float) -> np.ndarray:
        music = np.resize(np.roll(tracks[random.integers(len(tracks))], random.integers(1 << 20)), len(speech))
        return 0.05 * (speech / rms(speech) + music / rms(music) * gain(-decibels))

    trials = []
    for level, decibels in LEVELS.items():
        clips = [(path.name.split("-")[0], load_mono(path)) for path in sorted(data.glob(f"trials/{level}/*"))]
        clips += [(f"other {n}", over_music(mixtures.as_spoken(n, 3 * RATE), decibels)) for n in range(CROWD)]
        by_speaker = defaultdict(list)
        for number, (speaker, samples) in enumerate(clips):
            forms = {"3 s": samples, "1 s": samples[RATE : 2 * RATE]}
            forms |= {"phone": telephone(samples, compressed=number % 4 == 0)} if number % 2 == 0 else {}
            for form, part in forms.items():
                with Recording([part]) as recording:
                    voice = clip_print(pipeline.engine, recording, finder.find(recording.blocks()))
                trials += [(f"{form} {level}", speaker, voice)] if voice else []
                by_speaker[speaker] += [voice] if form == "3 s" else []
        for speaker, prints in by_speaker.items():
            trials += [(f"pooled {level}", speaker, pooled(prints[n : n + 4])) for n in range(0, len(prints) - 3, 2)]

    speech = {
        name: [*(speech_in(pipeline.engine, clip) for clip in clips)]
        for name, clips in read_folder(data / "enroll").items()
    }
    changes = {
        "as given": lambda clips: clips,
        "short": lambda clips: [clips[0][: 3 * RATE]],
        "phone": lambda clips: [telephone(clip, compressed=mixtures.chance(0.5)) for clip in clips],
        "music": lambda clips: [over_music(clip, random.uniform(-5, 5)) for clip in clips],
    }
    enrolled = {
        kind: {name: pooled([*map(voiceprinter.of_sample, change(clips))]) for name, clips in speech.items()}
        for kind, change in changes.items()
    }
    enrolled["crowd"] = {f"other {n}": voiceprinter.of_sample(mixtures.as_spoken(n, 10 * RATE)) for n in range(CROWD)}
    return trials, enrolled


def report(voice_model: str, trials: list, enrolled: dict) -> None:
    def weights(chosen: np.ndarray) -> tuple[float, ...]:
        return tuple((fit(x[chosen], y[chosen], None) + np.pad(MARGINS[voice_model], (0, 6))).round(2).tolist())

    conditions, speakers = np.array([each[0] for each in trials]), np.array([each[1] for each in trials])
    features, same, known = {}, {}, {}
    enrolled = enrolled | {"crowd": enrolled["as given"] | enrolled["crowd"]}
    for kind, people in enrolled.items():
        known[kind] = as_rows(list(people.values()))
        features[kind] = np.array([match_features(voice, *known[kind]) for _, _, voice in trials])
        same[kind] = speakers[:, None] == np.array(list(people))
    fitted = [kind for kind in enrolled if kind != "crowd"]
    x, y = (np.concatenate([each[kind] for kind in fitted], axis=1) for each in (features, same))
    fold, others = np.unique(speakers, return_inverse=True)[1] % FOLDS, np.char.startswith(speakers, "other")
    look_alikes = earmark.Pipeline(voice_model=voice_model).engine.voice_model().traits.look_alikes
    scorings = [Scoring(weights(fold != n), None, look_alikes) for n in range(FOLDS)]
    ratios = {
        kind: np.array([log_ratios(voice, *rows, scorings[n]) for (_, _, voice), n in zip(trials, fold, strict=True)])
        for kind, rows in known.items()
    }
    print("% named right / wrong name / strangers named (and of the other speakers), by kind of enrolment")
    print(" " * 13, *(f"{kind:>22}" for kind in enrolled))
    for condition in sorted(set(conditions)):
        own, cells = conditions == condition, []
        for kind in enrolled:
            cell = "/".join(
                f"{100 * each:.1f}" for each in shares(ratios[kind][own & ~others], same[kind][own & ~others])
            )
            if kind != "crowd" and (own & others).any():
                cell += f" ({100 * shares(ratios[kind][own & others], same[kind][own & others])[2]:.1f})"
            cells.append(f"{cell:>22}")
        print(f"{condition:13}", *cells)
    print("match_weights =", weights(fold >= 0))


if __name__ == "__main__":
    report(sys.argv[2], *listen(Path(sys.argv[1]), sys.argv[2]))
