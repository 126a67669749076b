"""Gives a voiceprint a name, or none. Unknown beats a wrong name.

There are three steps. A cosine becomes a *score*, by taking off how much the voice resembles everyone else who is
known. A score and the conditions of both sides become a *log ratio*: how much likelier the voice is that person's
than a stranger's. The log ratios of all the people become *confidences*.
"""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earmark.arrays import Flags, Floats, Indices
from earmark.embedding.base import Traits, Voiceprint, pooled
from earmark.timeline import NearMiss, Speaker

CONFIDENT, NEAR_MISS = 0.9, 0.1  # probabilities
SMALL_CAST = 10  # people; with fewer, a stranger is no less likely to speak
USUAL_PEOPLE = 30  # a model's usual cosine between strangers counts for as much as this many known people
SHARPNESS = 8.0  # of `resemblance`: a cosine that is higher by 1 / this counts e times as much
LOOK_ALIKES = 1.5  # times as far as `resemblance`, the cosines of the closest strangers move
SINGERS_ALIKE = 0.2  # by which singing raises the cosine between any two people
FOR_SONG, FOR_TELEPHONES, FOR_CROWDS = 1.0, 2.4, 0.15  # log odds that a name needs besides; see `log_odds_needed`
FOR_LIKENESS, MOST_FOR_LIKENESS = 40.0, 2.0  # the same, for each unit of `Rows.close_cosine` over the usual; its limit
CLOSEST_PAIRS, PEOPLE_PAIRED = 0.05, 300  # a share of all pairs, and the most people among whom they are formed
SAME_PERSON = 1.5  # the log ratio from which a new sample passes as its owner's
LOUD_MUSIC, MUSIC_ALONE = 4.0, -12.0  # dB of speech over music
UNDER_MUSIC = "matched under loud music; enrol a sample of this person over such music"
NOT_SPEECH = "matched on a voice that may not be speech; if it is singing, enrol a sung sample of this person"

Ratios = NDArray[np.float64]


@dataclass(frozen=True)
class Scoring:
    """Says how one model's cosines become names."""

    weights: tuple[float, ...] | None  # of `match_features`
    threshold: float = 1.0  # the cosine that gives a name, for a model that has no weights yet
    stranger_cosine: float = 0.0  # the usual one between two people
    caution: float = 0.0  # log odds that every name needs besides
    close_cosine: float = 1.0  # the highest `Rows.close_cosine` that is usual among people from many sources

    @classmethod
    def of(cls, traits: Traits) -> "Scoring":
        threshold = traits.publishers_threshold
        return cls(traits.match_weights, threshold, traits.stranger_cosine, traits.caution, traits.close_cosine)


class Known(NamedTuple):
    name: str
    id: str | None  # None for someone in a plain folder
    samples: Sequence[Voiceprint]
    former_ids: Sequence[str] = ()


def kinds_of(prints: Sequence[Voiceprint]) -> list[Voiceprint]:
    """Pools each kind of sample apart: a mean of speech and song, or of studio and telephone, resembles neither."""
    kinds: dict[tuple[bool, ...], list[Voiceprint]] = {}
    for each in prints:
        kinds.setdefault((each.narrow > 0.5, each.music < LOUD_MUSIC, each.doubted > 0.5), []).append(each)
    return [pooled(own) for own in kinds.values()]


@dataclass(frozen=True)
class Rows:
    """Holds voiceprints side by side, so that one voice can be compared with all of them at once."""

    vectors: Floats  # [rows, dimensions]
    conditions: Floats  # [4, rows], as `conditions_of` gives them
    owners: Indices  # [rows], rising from 0: the rows of one person have one number

    @classmethod
    def of(cls, people: Sequence[Sequence[Voiceprint]]) -> "Rows":
        prints = [each for own in people for each in own]
        return cls(
            np.array([each.vector for each in prints], np.float32),
            np.array([conditions_of(each) for each in prints], np.float32).T.copy(),
            np.repeat(np.arange(len(people)), [len(own) for own in people]),
        )

    @cached_property
    def close_cosine(self) -> float:
        """Returns the cosine that the closest pairs of different people reach, or 0 if there are too few to tell.

        The closest pair of all never sets it, since that may be one person under two names. Each person counts once,
        with their first kind of sample. Two telephones or two singers have margins of their own, and count as unlike.
        """
        firsts = np.unique(self.owners, return_index=True)[1]
        if len(firsts) < 3:
            return 0.0
        chosen = firsts[:: math.ceil(len(firsts) / PEOPLE_PAIRED)]
        vectors, narrow_or_sung = self.vectors[chosen], self.conditions[2:, chosen] > 0.5
        cosines = np.where(narrow_or_sung.T @ narrow_or_sung, 0, np.einsum("pd,qd->pq", vectors, vectors))
        pairs = cosines[np.triu_indices(len(chosen), 1)]
        return float(np.quantile(pairs, 1 - CLOSEST_PAIRS, method="lower"))

    def cosines(self, voice: Voiceprint) -> Ratios:
        return np.asarray(np.einsum("pd,d->p", self.vectors, voice.vector), np.float64)

    def features(self, voice: Voiceprint, stranger_cosine: float) -> Ratios:
        cosines = self.cosines(voice)
        shared = LOOK_ALIKES * resemblance(cosines - stranger_cosine, self.owners)
        # The other people may all speak, and then they do not show what singers have in common.
        shared += np.minimum(song_in(voice), self.conditions[3]) * np.maximum(SINGERS_ALIKE - shared, 0)
        return match_features(voice, cosines - shared, self.conditions)

    def log_ratios(self, voice: Voiceprint, scoring: Scoring) -> Ratios:
        """Returns one for each row. Without weights they are only a ranking, reaching `enough(1)` at the threshold."""
        if scoring.weights is None:
            return np.asarray(enough(1) + 40 * (self.cosines(voice) - scoring.threshold))
        return np.asarray(np.einsum("pf,f->p", self.features(voice, scoring.stranger_cosine), scoring.weights))


@dataclass(frozen=True)
class Profiles:
    """Holds the known people as one voice model hears them, with a row for each kind of sample that each has."""

    model: str
    scoring: Scoring
    names: tuple[str, ...]
    ids: tuple[str | None, ...]
    by_id: dict[str, int]  # former ids too
    rows: Rows
    over_music: Flags  # [rows]: speech under loud music

    @classmethod
    def of(cls, model: str, scoring: Scoring, people: Sequence[Known]) -> "Profiles":
        kinds = [kinds_of(person.samples) for person in people]
        return cls(
            model,
            scoring,
            tuple(person.name for person in people),
            tuple(person.id for person in people),
            {id: number for number, each in enumerate(people) for id in (each.id, *each.former_ids) if id},
            Rows.of(kinds),
            np.array([each.music < LOUD_MUSIC and each.doubted < 0.9 for own in kinds for each in own], bool),
        )

    @classmethod
    def nobody(cls, model: str) -> "Profiles":
        return cls.of(model, Scoring(None), [])

    def fingerprint(self) -> str:
        described = ascii((self.names, self.ids, self.scoring)).encode()
        return hashlib.sha256(described + self.rows.vectors.tobytes()).hexdigest()

    def log_ratios(self, voice: Voiceprint) -> Ratios:
        """Returns, for each person, how much likelier the voice is theirs than a stranger's."""
        ratios = self.rows.log_ratios(voice, self.scoring)
        if voice.doubted > 0.5 or voice.music < MUSIC_ALONE:  # music would match whoever was enrolled over it
            ratios[self.over_music] = -np.inf
        return np.maximum.reduceat(ratios, np.flatnonzero(np.diff(self.rows.owners, prepend=-1)))


def song_in(voice: Voiceprint) -> float:
    """Returns the share that is song with nothing over it."""
    return voice.doubted * voice.clarity


def conditions_of(voice: Voiceprint) -> tuple[float, float, float, float]:
    """Returns how short, how masked, how narrow in band and how sung it is, each from 0 to 1."""
    return 1 / (1 + voice.seconds), 1 - voice.clarity, voice.narrow, song_in(voice)


def resemblance(excess: Ratios, owners: Indices) -> Ratios:
    """Returns, for each row, how far the voice's cosines with the other people exceed a usual stranger's.

    A language, a studio or a telephone that everyone shares raises every cosine, and says nothing about who speaks.
    This is a mean of exponentials, in which the most similar people count most.
    """
    each = np.exp(SHARPNESS * excess)  # 1 for a usual stranger
    others, count = each.sum() - np.bincount(owners, each), len(owners) - np.bincount(owners)
    return np.asarray(np.log((others + USUAL_PEOPLE) / (count + USUAL_PEOPLE))[owners] / SHARPNESS)


def match_features(voice: Voiceprint, scores: Ratios, conditions: Floats) -> Ratios:
    """Returns [rows, 7], of which a weighted sum is the log ratio.

    Short, masked or narrow speech on either side lowers a true match's score. Music or a telephone on both sides also
    raises a false one's.
    """
    (short, masked, narrow, _), (own_short, own_masked, own_narrow, _) = conditions, conditions_of(voice)
    on_either_side = short + own_short, masked + own_masked, np.maximum(narrow, own_narrow)
    return np.stack([np.ones_like(scores), bent(scores), *on_either_side, masked * own_masked, narrow * own_narrow]).T


def bent(scores: Ratios) -> Ratios:
    """Makes high scores count for more: true matches vary more than false ones, so the log ratio curves upward."""
    return scores + np.square(np.maximum(scores, 0))


def log_odds_needed(voice: Voiceprint, person: int, rows: Rows, scoring: Scoring) -> float:
    """Returns the log odds of the confidence that gives a voice the name of one of the owners of `rows`.

    Where many matches are close calls, naming from 90% would be wrong for over 1% of clips. So a name needs 94% among
    300 people, and 99% with a telephone on both sides. Song, on which the weights were not fitted, needs 96%. Where the
    known people resemble each other, as in one language or one room, strangers resemble them too: up to 98.5%.
    """
    people, narrow = int(rows.owners[-1]) + 1, float(rows.conditions[2, rows.owners == person].max())
    crowd = FOR_CROWDS * math.log(max(people / SMALL_CAST, 1))
    alike = min(FOR_LIKENESS * (rows.close_cosine - scoring.close_cosine), MOST_FOR_LIKENESS)
    song, telephones = FOR_SONG * song_in(voice), FOR_TELEPHONES * voice.narrow * narrow
    return _log_odds(CONFIDENT) + scoring.caution + max(crowd, alike, song, telephones)


def _log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))


def stranger_odds(people: int) -> float:
    """Returns how much a stranger weighs against any one of so many people, if one voice in three is a stranger."""
    return max(people, SMALL_CAST) / 2


def enough(people: int, probability: float = CONFIDENT) -> float:
    """Returns the log ratio that makes one of so many people that probable, if no other comes close."""
    return math.log(stranger_odds(people)) + _log_odds(probability)


def confidences(ratios: Ratios) -> Ratios:
    """Turns log ratios [..., people] into the probability of being each, and not another of them or a stranger."""
    odds = np.exp(np.minimum(ratios, 100))
    return np.asarray(odds / (odds.sum(axis=-1, keepdims=True) + stranger_odds(odds.shape[-1])))


def named(id: str, voice: Voiceprint | None, profiles: Profiles | None, caution: float = 0.0) -> Speaker:
    """Returns a speaker with the name that fits the voice, if one does. `caution` is log odds that it needs besides."""
    if voice is None or profiles is None or not profiles.names:
        return Speaker(id)
    ratios = profiles.log_ratios(voice)
    best = int(ratios.argmax())
    name, person = profiles.names[best], profiles.ids[best]
    doubt = NOT_SPEECH if voice.doubted > 0.5 else UNDER_MUSIC if voice.music < LOUD_MUSIC else None
    if profiles.scoring.weights is None:
        return Speaker(id, name, None, person, doubt) if ratios[best] >= enough(1) + caution else Speaker(id)
    confidence = float(confidences(ratios)[best])
    needed = log_odds_needed(voice, best, profiles.rows, profiles.scoring) + caution
    if confidence >= 1 / (1 + math.exp(-needed)):
        return Speaker(id, name, confidence, person, doubt)
    return Speaker(id, maybe=NearMiss(name, person, confidence) if confidence >= NEAR_MISS else None)


def are_alike(one: Sequence[Voiceprint], other: Sequence[Voiceprint], scoring: Scoring) -> bool:
    """Tells whether two sets of samples may be one person's, which takes one pair of kinds that are alike."""
    return any(likeness(voice, kinds_of(other), scoring).max() >= SAME_PERSON for voice in kinds_of(one))


def likeness(voice: Voiceprint, others: Sequence[Voiceprint], scoring: Scoring) -> Ratios:
    """Returns the log ratio of being the same person as each of `others`, each taken by itself."""
    return Rows.of([others]).log_ratios(voice, scoring)
