"""Weighs the evidence about each phrase's language, and chooses one. All weights are in nats.

A recording has few languages, and a speaker keeps to theirs, unless phrases clearly say otherwise.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

import numpy as np

from earmark.arrays import Floats
from earmark.audio.samples import RATE
from earmark.embedding.base import dynamic_range
from earmark.timeline import Span, Turn, Word
from earmark.transcription.base import Odds
from earmark.transcription.parakeet.spelling import LANGUAGES, log_likelihoods
from earmark.viterbi import best_path

FLOOR = -10.0  # no one piece of evidence counts for more against a language
FULL_WEIGHT = 1.5  # seconds; a shorter phrase counts for less
DROWNED, CLEAR = 6.0, 14.0  # dB between loud and quiet moments; a background hides what tells languages apart
LEAST_WEIGHT = 0.2
OTHER = "other"  # stands for every language that Parakeet lacks
UNLIKELY = {"la": -4.0}  # Whisper takes for Latin whatever it cannot place
SPELLING_WEIGHT = 1 / 6  # overlapping runs of letters count the same evidence several times
# Parakeet's fluency is its mean word probability. It is over 0.9 in clear speech of its languages, and from 0.3 to
# 0.9 in others, but noise lowers it too. These are fluencies, and how far each speaks for a language that it lacks.
FLUENCIES, FOREIGNNESS = (0.5, 0.8, 0.9, 0.95), (5.0, 1.5, -2.0, FLOOR)
FLUENT, HALTING = 0.92, 0.8  # below the first it is worth listening, and below the second another language is likelier
SWITCH_IN_TURN, SWITCH_BETWEEN_TURNS = 2.0, 1.0
UNUSUAL_SPEAKER = 1.0  # for one who does not begin in the recording's main language
NEW_LANGUAGE = 3.0


@dataclass(frozen=True)
class Evidence:
    """How well each language explains a phrase. Pieces of evidence add up."""

    odds: Odds = field(default_factory=dict)
    others: float = 0.0  # the odds of any language that is not listed

    def __getitem__(self, language: str) -> float:
        return self.odds.get(language, self.others)

    def __add__(self, more: "Evidence") -> "Evidence":
        return Evidence({code: self[code] + more[code] for code in self.odds | more.odds}, self.others + more.others)

    def __mul__(self, weight: float) -> "Evidence":
        return Evidence({code: weight * value for code, value in self.odds.items()}, weight * self.others)


def weight_of(samples: Floats) -> float:
    """Tells how much the evidence about a phrase counts, from 0 to 1."""
    clarity = np.interp(dynamic_range(samples), (DROWNED, CLEAR), (LEAST_WEIGHT, 1))
    return min(len(samples) / RATE / FULL_WEIGHT, 1) ** 2 * float(clarity)


def by_ear(odds: Odds) -> Evidence:
    """Weighs what a model heard in a phrase."""
    best = max(odds.values())
    return Evidence({code: max(value - best, FLOOR) for code, value in odds.items()}, FLOOR)


def beside_draft(odds: Odds, mistaken: float) -> Evidence:
    """Like `by_ear`, but a model that cannot tell which language Parakeet lacks still speaks for there being one.

    `mistaken` are the odds that it takes such a language for a large neighbour, as Basque for Spanish.
    """
    heard = by_ear(odds).odds
    lacked = {code: value + UNLIKELY.get(code, 0) for code, value in heard.items() if code not in LANGUAGES}
    any_lacked = float(np.logaddexp.reduce([mistaken, *(heard[code] for code in lacked)]))
    top, sureness = max(lacked.values(), default=0.0), math.exp(max((odds[code] for code in lacked), default=0.0))
    named = {code: any_lacked + sureness * (value - top) for code, value in lacked.items()}
    return Evidence(heard | named | {OTHER: any_lacked}, FLOOR)


def by_draft(words: Sequence[Word]) -> Evidence:
    """Weighs what Parakeet wrote: its spelling, as far as that is fluent, and the fluency itself."""
    if not words:  # it is silent on its own languages no less than on others
        return Evidence()
    trust = float(np.interp(fluency(words), (FLUENCIES[0], FLUENCIES[-1]), (0, 1)))
    odds = {code: trust * value for code, value in by_spelling(words).items()}
    return Evidence(odds, float(np.interp(fluency(words), FLUENCIES, FOREIGNNESS)))


def by_spelling(words: Sequence[Word]) -> Odds:
    logs = log_likelihoods("".join(word.text for word in words).strip()) * SPELLING_WEIGHT
    return dict(zip(LANGUAGES, np.maximum(logs, FLOOR).tolist(), strict=True))


def fluency(words: Sequence[Word]) -> float:
    return fmean([word.probability for word in words], [len(word.text) for word in words]) if words else 0.0


def choose(evidence: Mapping[Turn, Evidence], allowed: Collection[str], earlier: Mapping[Turn, str]) -> dict[Turn, str]:
    """Gives each phrase one of `allowed`, going on from the choices for `earlier` phrases. Phrases are in order.

    Languages are admitted one by one, for as long as the next explains enough that the others cannot.
    """
    own: dict[str, list[Turn]] = {}
    for phrase in evidence:
        own.setdefault(phrase.speaker, []).append(phrase)
    spoke_last = {phrase.speaker: language for phrase, language in earlier.items()}
    main = main_language(earlier.items()) or max(allowed, key=lambda code: sum(e[code] for e in evidence.values()))

    def best_with(languages: list[str]) -> tuple[float, dict[Turn, str]]:
        total = 0.0
        chosen: dict[Turn, str] = {}
        for speaker, phrases in own.items():
            steps = [{spoke_last.get(speaker, main): 0.0}, *({c: evidence[p][c] for c in languages} for p in phrases)]
            costs = [0.0, SWITCH_BETWEEN_TURNS if speaker in spoke_last else UNUSUAL_SPEAKER]
            costs += [SWITCH_BETWEEN_TURNS if b.start > a.end else SWITCH_IN_TURN for a, b in pairwise(phrases)]
            path = best_path(steps, costs)
            total += sum(step[code] for step, code in zip(steps, path, strict=True))
            total -= sum(cost for cost, (a, b) in zip(costs[1:], pairwise(path), strict=True) if a != b)
            chosen.update(zip(phrases, path[1:], strict=True))
        return total, chosen

    admitted = list(dict.fromkeys([main, *earlier.values()]))
    total, chosen = best_with(admitted)
    hopeful = dict.fromkeys(max(allowed, key=each.__getitem__) for each in evidence.values())
    while trials := {code: best_with([*admitted, code]) for code in hopeful if code not in admitted}:
        code = max(trials, key=lambda code: trials[code][0])
        if trials[code][0] < total + NEW_LANGUAGE:
            break
        admitted.append(code)
        total, chosen = trials[code]
    return chosen


def main_language(spoken: Iterable[tuple[Span, str | None]]) -> str | None:
    """The one that is spoken for longest."""
    seconds: dict[str | None, float] = {}
    for span, language in spoken:
        seconds[language] = seconds.get(language, 0) + span.duration
    return max(seconds, key=seconds.__getitem__, default=None)
