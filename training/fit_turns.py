"""Fits the weights of diarization's decisions, and writes them to the package.

    python training/fit_turns.py CONVERSATIONS campplus|ge2e

CONVERSATIONS is a folder made by `benchmarks/mix_shows.py --half fit`. `training/compare_turns.py` measures the result
on the other half of the speakers.
"""

import json
import sys
from collections import defaultdict
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from choices import Choices
from conversations import Example, examples_of

from earmark.arrays import unit
from earmark.diarization.assignment import LEAST_OVERLAP, assign, neighbour_cues, overlap_cues, voice_cues
from earmark.diarization.base import SpeakerCount
from earmark.diarization.clustering import NOBODY, Clusters, cluster, merging, person_cues
from earmark.diarization.diarizer import people_in, telling, voices_in
from earmark.diarization.singing import sound_cues, speaker_cues
from earmark.diarization.weights import PATH, Decision, Decisions

SPLIT_COST = 3.0  # how much worse it is to make two people of one than to miss one, and more so under music
STUDIOS = 0.05, 0.22, 0.4  # each conversation is fitted on with a shared vector of each of these lengths
SINGER_COST = 2.0  # how much worse it is to keep singing, which adds a person, than to leave speech out with a warning


def people_of(example: Example, labels: np.ndarray) -> np.ndarray:
    """Returns the person who speaks most in each cluster."""
    members = labels != NOBODY
    seconds = np.zeros((labels.max() + 1, example.truth.shape[1]))
    np.add.at(seconds, labels[members], example.truth[members] * example.pieces.embedded[members, None])
    return seconds.argmax(axis=1)


def in_one_studio(example: Example, strength: float, random: np.random.Generator) -> Example:
    """Makes the voices more alike, as one language, room and chain of equipment do.

    Two people's pieces have a cosine near 0.2 in real broadcasts and meetings, and near 0.06 in a mix of strangers.
    """
    vectors, share = example.pieces.vectors, strength * example.pieces.clarity[:, None]
    noise = unit(random.standard_normal((len(vectors) + 1, vectors.shape[1]), np.float32))
    vectors = unit(np.sqrt(1 - 2 * share**2, dtype=np.float32) * vectors + share * (noise[0] + noise[1:]))
    return replace(example, pieces=replace(example.pieces, vectors=vectors))


def fit_same_person(examples: list[Example]) -> Decision:
    """Learns from the pairs that clustering really meets, so it clusters with each fit to get the next one's pairs."""
    decision = Decision(defaultdict(float, {"bias": -5, "cosine": 10}))
    choices = Choices()
    for _ in range(2):
        for example in examples:
            own = example[telling(example.pieces)]
            clusters, met = Clusters(own.pieces, np.arange(len(own.pieces)), np.ones(len(own.pieces))), set()
            for cues, odds in merging(clusters, decision):
                seconds, person = clusters.measures[:, 0], people_of(own, clusters.labels)
                names, last = clusters.vectors[:, 0].tolist(), odds.max() <= 0
                nearest = np.argsort(-odds)[:, : min(2, len(odds) - 1)].tolist()
                pairs = {frozenset((names[a], names[b])): (a, b) for a, row in enumerate(nearest) for b in row}
                one, other = np.array([pairs[name] for name in pairs if last or name not in met], int).reshape(-1, 2).T
                met |= set(pairs)
                at_stake = np.sqrt(np.minimum(seconds[one], seconds[other])) * (1 if last else 0.3)
                choices.add_yes_or_no(
                    {n: v[one, other] for n, v in cues.items()}, person[one] == person[other], at_stake
                )
        decision = choices.fitted()
    return decision


def fit_new_person(examples: list[Example], same_person: Decision) -> Decision:
    choices = Choices()
    for example in examples:
        own = example[telling(example.pieces)]
        clusters = cluster(own.pieces, same_person)
        (seconds, masked, *_), order = clusters.means(), clusters.ranks().argsort()
        new = np.zeros(len(seconds), bool)
        new[order[np.unique(people_of(own, clusters.labels)[order], return_index=True)[1]]] = True
        at_stake = np.sqrt(seconds) * np.where(new, 1, SPLIT_COST * (1 + masked / 2))
        at_stake[order[0]] = 0
        choices.add_yes_or_no(person_cues(clusters, same_person), new, at_stake)
    return choices.fitted()


def fit_speakers(examples: list[Example], decisions: Decisions) -> Decisions:
    found = [people_in(example.pieces, decisions, SpeakerCount()) for example in examples]
    for _ in range(2):
        firsts, seconds = Choices(), Choices()
        for example, people in zip(examples, found, strict=True):
            pieces, right = example.pieces, example.truth[:, people_of(example, people)] > 0.4
            first = assign(pieces, people, decisions).first
            chosen = first[:, None] == np.arange(people.max() + 1)
            cues = {**voice_cues(pieces, people), **neighbour_cues(pieces, chosen * ~pieces.overlapped[:, None] * 1.0)}
            at_stake = np.minimum(pieces.duration / 0.3, 1)
            firsts.add(cues, right, at_stake)
            cues = overlap_cues(pieces, cues)
            others = right & ~chosen & ((example.truth > 0.4).sum(axis=1, keepdims=True) > 1)
            unknown = ((example.truth > 0.4).sum(axis=1) > 1) & ~others.any(axis=1)  # no answer is right
            seconds.add(
                cues, others, at_stake * ((pieces.overlap >= LEAST_OVERLAP) & ~unknown), allowed=~chosen, or_none=True
            )
        decisions = replace(decisions, speaker=firsts.fitted(), second_speaker=seconds.fitted())
    return decisions


def fit_spoken(examples: list[Example], decisions: Decisions) -> Decisions:
    by_sound, by_voice = Choices(), Choices()
    stakes = [each.pieces.duration * np.where(each.spoken, 1, SINGER_COST) for each in examples]
    for example, at_stake in zip(examples, stakes, strict=True):
        by_sound.add_yes_or_no(sound_cues(example.pieces), example.spoken, at_stake)
    decisions = replace(decisions, spoken=by_sound.fitted(all_in_favour=True))
    for example, at_stake in zip(examples, stakes, strict=True):
        pieces = example.pieces
        cues = speaker_cues(pieces, decisions.spoken(sound_cues(pieces)), voices_in(pieces, decisions))
        by_voice.add_yes_or_no(cues, example.spoken, at_stake)
    return replace(decisions, spoken_by_voice=by_voice.fitted(all_in_favour=True))


def fit(examples: list[Example]) -> Decisions:
    random = np.random.default_rng(0)
    examples = [in_one_studio(each, strength, random) for each in examples if len(each.pieces) for strength in STUDIOS]
    talk = [example[example.spoken] for example in examples if example.pieces.embedded[example.spoken].any()]
    same_person, nothing = fit_same_person(talk), Decision(defaultdict(float))
    by_cosine = Decision(defaultdict(float, {"cosine": 15, "clustered there": 3}))
    decisions = Decisions(same_person, fit_new_person(talk, same_person), by_cosine, nothing, nothing, nothing)
    return fit_spoken([each for each in examples if each.pieces.embedded.any()], fit_speakers(talk, decisions))


def main(folder: Path, model: str) -> None:
    decisions = fit(list(examples_of(sorted(folder.rglob("*.wav")), model).values()))
    fitted = json.loads(PATH.read_text()) | {model: {name: each["weights"] for name, each in asdict(decisions).items()}}
    PATH.write_text(json.dumps(fitted, indent=2) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
