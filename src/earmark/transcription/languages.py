"""Chooses a language for every phrase. A speaker keeps to theirs unless a phrase clearly says otherwise."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise

from earmark.timeline import Span, Turn, Word
from earmark.transcription.base import Odds
from earmark.transcription.parakeet.spelling import LANGUAGES, log_likelihoods
from earmark.viterbi import best_path

FLOOR = -8.0  # nats; no one phrase counts for more against a language
FULL_WEIGHT = 3.0  # seconds; what is heard in a shorter phrase counts for less
SPELLING_WEIGHT = 1 / 6  # overlapping runs of letters count the same evidence several times
SWITCH_IN_TURN, SWITCH_BETWEEN_TURNS = 2.5, 1.5  # nats
FOREIGN_SPEAKER = 1.0  # nats, for a speaker whose first language is not the recording's


def by_ear(phrase: Turn, odds: Odds) -> Odds:
    """Weighs what a model heard in a phrase."""
    best, weight = max(odds.values()), min(phrase.duration / FULL_WEIGHT, 1)
    return {language: weight * max(value - best, FLOOR) for language, value in odds.items()}


def by_spelling(words: Sequence[Word]) -> Odds:
    """Weighs what Parakeet wrote. A language that it lacks counts as the least likely of those that it has."""
    logs = log_likelihoods("".join(word.text for word in words).strip()).tolist()
    return {language: max(value * SPELLING_WEIGHT, FLOOR) for language, value in zip(LANGUAGES, logs, strict=True)}


def choose(evidence: Mapping[Turn, Odds], allowed: Collection[str]) -> dict[Turn, str]:
    """Gives each phrase one of `allowed`. The keys of `evidence` are in order."""
    fits = {phrase: _filled(odds, allowed) for phrase, odds in evidence.items()}
    chosen = _paths(fits, dict.fromkeys(allowed, 0.0))
    main = main_language(chosen.items())
    return _paths(fits, {language: -FOREIGN_SPEAKER * (language != main) for language in allowed})


def main_language(spoken: Iterable[tuple[Span, str | None]]) -> str | None:
    """The one that is spoken for longest."""
    seconds: dict[str | None, float] = {}
    for span, language in spoken:
        seconds[language] = seconds.get(language, 0) + span.duration
    return max(seconds, key=seconds.__getitem__, default=None)


def _filled(odds: Odds, allowed: Collection[str]) -> Odds:
    least = min(odds.values(), default=0.0)
    return {language: odds.get(language, least) for language in allowed}


def _paths(fits: Mapping[Turn, Odds], prior: Odds) -> dict[Turn, str]:
    own: dict[str, list[Turn]] = {}
    for phrase in fits:
        own.setdefault(phrase.speaker, []).append(phrase)
    chosen: dict[Turn, str] = {}
    for phrases in own.values():
        steps = [fits[phrase] for phrase in phrases]
        steps[0] = {language: fit + prior[language] for language, fit in steps[0].items()}
        costs = [0.0, *(SWITCH_BETWEEN_TURNS if b.start > a.end else SWITCH_IN_TURN for a, b in pairwise(phrases))]
        chosen.update(zip(phrases, best_path(steps, costs), strict=True))
    return chosen
