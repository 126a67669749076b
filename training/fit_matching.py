"""Fits a voice model's matching, and reports how it does on speakers who were left out of the fit.

    python training/fit_matching.py DATA_FOLDER campplus|ge2e MUSIC_FOLDER... [--speakers N] [--plot FILE]

It prints the model's `match_weights`, and writes CAM++'s projection. Each half of the speakers is scored with a
projection and weights from the other half. After a new projection, fit the diarizer's weights again.
"""

import argparse
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from reliability import plot
from scipy.special import expit
from sittings import Forms, Sittings

from earmark.arrays import Floats, unit
from earmark.embedding.base import Traits, Voiceprint, pooled
from earmark.models.cache import BUNDLED
from earmark.voices.calibration import Trials, fit, shares
from earmark.voices.matching import SAME_PERSON, Rows, Scoring, likeness, log_odds_needed

BETWEEN_SPEAKERS = 0.6  # of all the variance, which also damps what every voice has in common
SHRINKAGE = 1.0  # times the mean variance within a speaker, added in every direction
DOUBLE = 0.7  # a cosine of CAM++; one person's speech from two sittings has about 0.65
SIZES = (10, 60, 189, 300)  # people in a library
TRIED = {  # for each form of sample, the forms that are tried against it
    "sample": (
        *("trial", "trial elsewhere", "short trial", "trial by telephone", "trial at 0 dB", "trial over a bed"),
        "sample elsewhere",  # much speech on both sides; the words are the same, since few speakers have enough
    ),
    "sample elsewhere": ("trial", "trial over music"),
    "sample by telephone": ("trial by telephone", "trial elsewhere"),
    "sample over music": ("trial elsewhere", "trial at 0 dB"),
    "trial": ("sample elsewhere",),  # a short sample, and much speech
}
People = dict[str, dict[str, Voiceprint]]  # by speaker and form


class Test(NamedTuple):
    """One library, and the voices that were tried against it."""

    source: str
    sample: str
    forms: np.ndarray
    trials: Trials
    needed: np.ndarray  # [trials, 1]: the confidence that gives a name


def without_doubles(speakers: dict[str, Forms]) -> dict[str, Forms]:
    """Leaves out the second of two speakers who are evidently one person with two accounts."""
    vectors = np.array([pooled(forms["sample"]).vector for forms in speakers.values()])
    doubles = (np.tril(vectors @ vectors.T, -1) >= DOUBLE).any(axis=1)
    print(f"{doubles.sum()} of {len(speakers)} speakers are left out as doubles")
    return {name: forms for (name, forms), double in zip(speakers.items(), doubles, strict=True) if not double}


def projection(speakers: list[Forms]) -> Floats:
    """Shrinks the directions in which one person's embedding varies.

    It takes off no mean. Speech unlike this data would all be moved one way by that, and its strangers brought closer.
    """
    own = [
        np.array([prints[0].vector for form, prints in forms.items() if "bed" not in form and "dB" not in form])
        for forms in speakers
        if "trial" in forms
    ]
    within, every = np.concatenate([each - each.mean(axis=0) for each in own]), np.concatenate(own)
    scatter = within.T @ within / np.square(within).sum() + BETWEEN_SPEAKERS * every.T @ every / len(every)
    variances, directions = np.linalg.eigh(scatter * len(scatter))
    return (directions / np.sqrt(variances + SHRINKAGE)).astype(np.float32)


class Half:
    """Makes the tests of half of the speakers, who are heard through a projection that was fitted without them."""

    def __init__(self, number: int, speakers: dict[str, Forms], matrix: Floats | None, traits: Traits) -> None:
        self._number, self._matrix, self._traits = number, matrix, traits
        self.people = {name: {f: self._projected(p) for f, p in forms.items()} for name, forms in speakers.items()}

    def simulated(self) -> Iterator[Test]:
        """A third of each group are strangers. A group has one source, which is the hard case, but for the largest."""
        people, random = self.people, np.random.default_rng(0)
        read, common = ([name for name in people if name.startswith(corpus)] for corpus in ("ls", "cv"))
        sources = {"LibriSpeech": read, "Common Voice": common, "by language": sorted(common)}
        for size in SIZES:
            for source, names in (sources if size < SIZES[-1] else {"both": list(people)}).items():
                for sample, forms in TRIED.items():
                    able, step = [name for name in names if sample in people[name]], size * 3 // 2
                    for first in range(0, len(able) - step + 1, step):
                        group = random.permutation(able[first : first + step]).tolist()
                        trials = [(n, form, people[n][form]) for n in group for form in forms if form in people[n]]
                        enrolled = {name: people[name][sample] for name in group[:size]}
                        yield from self._test(f"{source} {size}", sample, enrolled, trials)
                        if size == SIZES[0] and sample == "sample" and source != "by language":
                            crowd = random.permutation(common if names is read else read)[:179].tolist()
                            enrolled |= {name: people[name][sample] for name in crowd}
                            yield from self._test(f"{source} {size} and a crowd", sample, enrolled, trials)

    def recorded_twice(self, recorded: dict, crowd: dict[str, Forms]) -> Iterator[Test]:
        """Tries half of the evaluation data's speakers against all who are enrolled, alone and with a crowd."""
        clips = defaultdict(list)
        for (form, name, _), prints in recorded.items():
            clips[form, name].append(prints)
        names = sorted({name for _, name in clips})[self._number :: 2]
        chosen = {key: own for key, own in clips.items() if key[1] in names and not key[0].startswith("enroll")}
        trials = [(name, form, self._projected(each)) for (form, name), own in chosen.items() for each in own]
        for (form, name), own in chosen.items():  # as much speech as a speaker in a recording has
            trials += [(name, f"{form} x4", self._projected(*own[n : n + 4])) for n in range(0, len(own) - 3, 4)]
        more = {name: self._projected(forms["sample"]) for name, forms in crowd.items()}
        for source, form, others in (("12", "enroll", {}), ("a crowd", "enroll", more), ("12", "enrollphone", {})):
            enrolled = {name: self._projected(*own) for (kind, name), own in clips.items() if kind == form}
            yield from self._test(f"trials, {source}", form, enrolled | others, trials)

    def conversations(self, talk: dict) -> Iterator[Test]:
        """Enrols every other speaker from their first three clips. Many strangers share a room with one of them."""
        clips = defaultdict(list)
        for (folder, recording, name, _), prints in talk.items():
            clips[name if folder == "meetings" else f"{recording} {name}"].append(prints)
        chosen = [name for name in list(clips)[self._number :: 2] if len(clips[name]) > 1]
        enrolled = {name: self._projected(*clips[name][:3]) for name in chosen}
        trials = [(n, "talk", self._projected(each)) for n, own in clips.items() for each in own[3 * (n in chosen) :]]
        return self._test("meetings and broadcasts", "talk", enrolled, trials)

    def enrolment(self, form: str, scoring: Scoring) -> tuple[list[bool], list[bool]]:
        """Tells which of a person's own clips pass as theirs, and which of other people's in the same language."""
        own, others = [], []
        for name, forms in self.people.items():
            if voice := forms.get(form):
                alike = [other for other in self.people if other.rsplit("_", 1)[0] == name.rsplit("_", 1)[0]]
                passed = likeness(voice, [self.people[other]["sample"] for other in alike], scoring) >= SAME_PERSON
                own.append(passed[alike.index(name)])
                others += np.delete(passed, alike.index(name)).tolist()
        return own, others

    def _projected(self, *clips: list[Voiceprint]) -> Voiceprint:
        prints = [each for clip in clips for each in clip]
        if self._matrix is None:
            return pooled(prints)
        return pooled([replace(each, vector=unit(each.vector @ self._matrix)) for each in prints])

    def _test(self, source: str, sample: str, enrolled: dict, trials: list[tuple]) -> Iterator[Test]:
        """Yields one test, or none if there are no trials, each of which is (speaker, form, voiceprint)."""
        if trials:
            rows, (speakers, forms, voices) = Rows.of([[each] for each in enrolled.values()]), zip(*trials, strict=True)
            features = np.array([rows.features(voice, self._traits.stranger_cosine) for voice in voices])
            closest, scoring = features[:, :, 1].argmax(axis=1), Scoring.of(self._traits)
            needed = expit([[log_odds_needed(*each, rows, scoring)] for each in zip(voices, closest, strict=True)])
            same = np.array(speakers)[:, None] == np.array(list(enrolled))
            yield Test(source, sample, np.array(forms), Trials(features, same), needed)


def report(scored: list[tuple[Test, np.ndarray]]) -> None:
    cells = defaultdict(lambda: defaultdict(list))
    for test, ratios in scored:
        for form in dict.fromkeys(test.forms):
            own = test.forms == form
            same = test.trials.same[own]
            counts = np.array([same.sum(), len(same), len(same) - same.sum()])
            cells[test.sample, form][test.source].append((shares(ratios[own], same, test.needed[own]) * counts, counts))
    print("% named right / wrong name / strangers named")
    for (sample, form), columns in cells.items():
        print(f"{form}, against {sample}")
        for column, parts in columns.items():
            hits, counts = np.sum(parts, axis=0)
            figures = " / ".join(f"{each:.1f}" for each in 100 * hits / np.maximum(counts, 1))
            print(f"    {column:28} {figures} of {counts[1]:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", choices=["campplus", "ge2e"])
    parser.add_argument("music", type=Path, nargs="+", help="folders of Ogg files, searched to any depth")
    parser.add_argument("--speakers", type=int, help="all by default")
    parser.add_argument("--plot", type=Path, help="where to draw the reliability plot")
    given = parser.parse_args()
    sittings = Sittings(given.data, given.model, given.music)
    speakers, recorded = sittings.simulated(given.speakers), sittings.recorded_twice()
    if given.model == "campplus":
        speakers = without_doubles(speakers)
    crowd = {name: forms for name, forms in speakers.items() if name.startswith("ls")}
    groups = [{n: f for n, f in speakers.items() if zlib.crc32(f"half {n}".encode()) % 2 == h} for h in (0, 1)]
    cosine, weights = sittings.traits.stranger_cosine, sittings.traits.match_weights
    matrices = [projection(list(group.values())) if given.model == "campplus" else None for group in groups]
    halves = [Half(number, groups[number], matrices[1 - number], sittings.traits) for number in (0, 1)]
    tests = [[*half.simulated(), *half.recorded_twice(recorded, crowd)] for half in halves]
    scored, passes = [], defaultdict(list)
    for half, own, others in zip(halves, tests, tests[::-1], strict=True):
        weights = fit([each.trials for each in others], weights)
        unfitted = list(half.conversations(sittings.conversations()))
        scored += [(each, each.trials.features @ weights) for each in own + unfitted]
        for form in ("trial", "trial elsewhere"):
            passes[form].append(half.enrolment(form, Scoring(weights, stranger_cosine=cosine)))
    report(scored)
    for form, parts in passes.items():
        own, others = (np.mean(np.concatenate(each)) for each in zip(*parts, strict=True))
        print(f"As a sample, a {form} passes for {own:.1%} of its own speakers, and for {others:.1%} of others")
    if given.plot:
        plot([(r, t.trials.same, t.forms) for t, r in scored if t.sample == "sample"], given.plot)
    print("match_weights =", fit([each.trials for each in tests[0] + tests[1]], weights))
    if given.model == "campplus":
        matrix = projection(list(speakers.values()))
        np.save(BUNDLED / "campplus-projection.npy", np.vstack([np.zeros_like(matrix[0]), matrix]))


if __name__ == "__main__":
    main()
