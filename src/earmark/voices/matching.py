"""Gives a voiceprint a name, or none. Unknown beats a wrong name."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earmark.arrays import Flags, Floats, Indices
from earmark.embedding.base import Voiceprint, pooled
from earmark.timeline import NearMiss, Speaker

CONFIDENT, NEAR_MISS = 0.9, 0.1  # probabilities
SMALL_CAST, CROWD = 12, 300  # people
SAME_PERSON = 2.0  # the log ratio from which a new sample passes as its owner's
LOUD_MUSIC, MUSIC_ALONE = 4.0, -12.0  # dB of speech over music
UNDER_MUSIC = "matched under loud music; enrol a sample of this person over such music"
NOT_SPEECH = "matched on a voice that may not be speech; if it is singing, enrol a sung sample of this person"

Ratios = NDArray[np.float64]


@dataclass(frozen=True)
class Scoring:
    """How one model's cosines become names."""

    weights: tuple[float, ...] | None  # of `match_features`
    threshold: float | None = None  # a cosine, for a model that has no weights yet
    look_alikes: float = 0.0  # the most by which a log ratio is lowered, for each factor of e in the number of people


class Known(NamedTuple):
    name: str
    id: str | None  # None for someone in a plain folder
    spoken: Sequence[Voiceprint]
    sung: Sequence[Voiceprint] = ()
    former_ids: Sequence[str] = ()

    def kinds(self) -> list[Voiceprint]:
        return _kinds(self)


@dataclass(frozen=True)
class Profiles:
    """The known people, as one voice model hears them. Each has a row for each kind of sample that they have."""

    model: str
    scoring: Scoring
    names: tuple[str, ...]
    ids: tuple[str | None, ...]
    by_id: dict[str, int]  # former ids too
    vectors: Floats  # [rows, dimensions]
    conditions: Floats  # [3, rows]
    over_music: Flags  # [rows]: speech under loud music
    first_rows: Indices  # [people]

    @classmethod
    def of(cls, model: str, scoring: Scoring, people: Sequence[Known]) -> "Profiles":
        rows = [_kinds(person) for person in people]
        prints = [each for own in rows for each in own]
        return cls(
            model,
            scoring,
            tuple(person.name for person in people),
            tuple(person.id for person in people),
            {id: number for number, each in enumerate(people) for id in (each.id, *each.former_ids) if id},
            *as_rows(prints),
            np.array(
                [
                    each.music < LOUD_MUSIC and not (person.sung and each is own[-1])
                    for person, own in zip(people, rows, strict=True)
                    for each in own
                ],
                bool,
            ),
            np.cumulative_sum([len(own) for own in rows], dtype=np.intp, include_initial=True)[:-1],
        )

    @classmethod
    def nobody(cls, model: str) -> "Profiles":
        return cls.of(model, Scoring(None), [])

    def fingerprint(self) -> str:
        described = ascii((self.names, self.ids, self.scoring)).encode()
        return hashlib.sha256(described + self.vectors.tobytes()).hexdigest()

    def log_ratios(self, voice: Voiceprint) -> Ratios:
        """[people]: how much likelier the voice is theirs than a stranger's."""
        ratios = log_ratios(voice, self.vectors, self.conditions, self.scoring)
        if voice.doubted > 0.5 or voice.music < MUSIC_ALONE:  # music would match whoever was enrolled over it
            ratios[self.over_music] = -np.inf
        return np.maximum.reduceat(ratios, self.first_rows)


def _kinds(person: Known) -> list[Voiceprint]:
    """Pooled apart, since a mean of speech and song, or of studio and telephone, resembles neither."""
    kinds: dict[tuple[bool, bool], list[Voiceprint]] = {}
    for each in person.spoken:
        kinds.setdefault((each.narrow > 0.5, each.music < LOUD_MUSIC), []).append(each)
    return [pooled(prints) for prints in (*kinds.values(), person.sung) if prints]


def conditions_of(voice: Voiceprint) -> tuple[float, float, float]:
    """How short, how masked and how narrow in band it is, each from 0 to 1."""
    return 1 / (1 + voice.seconds), 1 - voice.clarity, voice.narrow


def as_rows(prints: Sequence[Voiceprint]) -> tuple[Floats, Floats]:
    """Their vectors [rows, dimensions], and their conditions [3, rows]."""
    vectors = np.array([each.vector for each in prints], np.float32)
    return vectors, np.array([conditions_of(each) for each in prints], np.float32).T.copy()


def match_features(voice: Voiceprint, vectors: Floats, conditions: Floats) -> Floats:
    """[rows, 12]. A weighted sum of these is the log likelihood ratio of being the same person.

    Short, masked or narrow speech on either side lowers a true match's cosine. Music or a telephone on
    both sides also raises a false one's.
    """
    (short, masked, narrow), (own_short, own_masked, own_narrow) = conditions, conditions_of(voice)
    either, both = np.maximum(narrow, own_narrow), narrow * own_narrow
    terms = np.stack([np.ones_like(short), short + own_short, masked + own_masked, masked * own_masked, either, both])
    return np.vstack([terms, terms * np.einsum("pd,d->p", vectors, voice.vector)]).T


def log_ratios(voice: Voiceprint, vectors: Floats, conditions: Floats, scoring: Scoring) -> Ratios:
    """[rows]. Without weights this is only a ranking, which passes `enough` at the publisher's threshold."""
    if scoring.weights is None:
        cosines = np.einsum("pd,d->p", vectors, voice.vector).astype(np.float64)
        return np.asarray(enough(1) + 40 * (cosines - scoring.threshold))
    ratios = np.einsum("pf,f->p", match_features(voice, vectors, conditions), np.array(scoring.weights))
    # A crowd holds look-alikes. In clear speech they score higher than ordinary strangers' scores would suggest.
    crowding = np.log(min(max(len(vectors), SMALL_CAST), CROWD) / SMALL_CAST)
    clear = (voice.evidence / (1 + voice.seconds)) ** 0.5 * (1 - voice.narrow / 2)
    return np.asarray(ratios - scoring.look_alikes * crowding * clear)


def stranger_odds(people: int) -> float:
    """How much a stranger weighs against any one of so many known people."""
    return max(people, SMALL_CAST) / 2


def enough(people: int, probability: float = CONFIDENT) -> float:
    """The log ratio that makes one of so many people that probable, if no other comes close."""
    return float(np.log(stranger_odds(people) * probability / (1 - probability)))


def confidences(ratios: Ratios) -> Ratios:
    """[people]: the probability of being each, rather than another of them or a stranger."""
    odds = np.exp(np.minimum(ratios, 700))
    return odds / float(odds.sum() + stranger_odds(len(odds)))


def named(id: str, voice: Voiceprint | None, profiles: Profiles | None) -> Speaker:
    if voice is None or profiles is None or not profiles.names:
        return Speaker(id)
    ratios = profiles.log_ratios(voice)
    best = int(ratios.argmax())
    name, person = profiles.names[best], profiles.ids[best]
    doubt = NOT_SPEECH if voice.doubted > 0.5 else UNDER_MUSIC if voice.music < LOUD_MUSIC else None
    if profiles.scoring.weights is None:
        return Speaker(id, name, None, person, doubt) if ratios[best] >= enough(1) else Speaker(id)
    confidence = float(confidences(ratios)[best])
    if confidence >= CONFIDENT:
        return Speaker(id, name, confidence, person, doubt)
    return Speaker(id, maybe=NearMiss(name, person, confidence) if confidence >= NEAR_MISS else None)


def are_alike(one: Sequence[Voiceprint], other: Sequence[Voiceprint], scoring: Scoring) -> bool:
    """Tells whether two sets of samples may be one person's, which takes one pair of kinds that are alike."""
    kinds = Known("", None, other).kinds()
    return any(likeness(voice, kinds, scoring).max() >= SAME_PERSON for voice in Known("", None, one).kinds())


def likeness(voice: Voiceprint, others: Iterable[Voiceprint], scoring: Scoring) -> Ratios:
    """The log ratio of being the same person as each of `others`, of which there is at least one."""
    return log_ratios(voice, *as_rows(list(others)), scoring)
