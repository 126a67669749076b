"""Finds the language of phrases with as little listening as will do."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean

from earmark.audio.recording import Recording
from earmark.progress import tracked
from earmark.timeline import Span, Turn, Word
from earmark.transcription.base import Listener, Odds, Transcriber
from earmark.transcription.languages import (
    FLUENT,
    OTHER,
    UNLIKELY,
    Evidence,
    beside_draft,
    by_draft,
    by_ear,
    choose,
    fluency,
    weight_of,
)
from earmark.transcription.parakeet.spelling import LANGUAGES
from earmark.workers import Workers

WORTH_ASKING = 1.1  # seconds; a shorter phrase could not outweigh what is said clearly elsewhere
WORTH_DRAFTING = 0.3  # a probability
LISTENED = 6.0  # seconds of a phrase by which its language is told
LISTENED_TOGETHER = 6  # phrases
CONFIRMING = 12  # phrases, which fill Whisper's 30 s
SAMPLE = 3  # of a speaker's phrases that sound alike to the scout, so many go to the larger model
SCOUT_MISTAKEN, JUDGE_MISTAKEN = -1.5, -3.0  # nats; see `beside_draft`


class LanguageFinder:
    """Serves one recording, from its beginning to its end. `asked` are the languages that the user allows, if any."""

    def __init__(self, recording: Recording, workers: Workers, asked: Sequence[str]) -> None:
        self._recording, self._workers, self._asked = recording, workers, asked
        self._found: dict[Turn, str] = {}
        self._scouted: dict[Turn, Odds] = {}  # of the section in hand

    def worth_drafting(self, phrases: Sequence[Turn], author: Transcriber, scout: Transcriber) -> list[Turn]:
        """Returns the phrases that may well be in a language of `author`."""
        self._scouted = self._listen(scout, phrases)
        chances = {
            p: sum(math.exp(odds.get(c, -math.inf)) for c in author.languages) for p, odds in self._scouted.items()
        }
        return [phrase for phrase in phrases if chances[phrase] > WORTH_DRAFTING]

    def by_listening(self, model: Transcriber, phrases: Sequence[Turn]) -> dict[Turn, str]:
        evidence = {p: by_ear(odds) * self._weight(p) for p, odds in self._listen(model, phrases).items()}
        return self._confirmed(model, choose(evidence, self._asked or model.languages, {}))

    def from_drafts(
        self,
        drafts: Mapping[Turn, Sequence[Word]],
        author: Transcriber,
        scout: Callable[[], Transcriber],
        judge: Callable[[], Transcriber],
    ) -> dict[Turn, str]:
        """A fluent draft is enough. `scout` listens to the rest, and `judge` to what `author` seems unable to write."""
        written = {phrase: by_draft(words) for phrase, words in drafts.items()}
        weights = {phrase: self._weight(phrase) for phrase in drafts}
        doubted = [phrase for phrase, words in drafts.items() if fluency(words) < FLUENT]
        if self._found or any(phrase.duration >= WORTH_ASKING for phrase in drafts):
            doubted = [phrase for phrase in doubted if phrase.duration >= WORTH_ASKING]

        def chosen(heard: Mapping[Turn, Evidence], possible: Iterable[str]) -> dict[Turn, str]:
            evidence = {p: (each + heard.get(p, Evidence())) * weights[p] for p, each in written.items()}
            return choose(evidence, list(dict.fromkeys(possible)), self._found)

        own = [code for code in self._asked or author.languages if code in author.languages]
        if not doubted or own == list(self._asked):
            languages = chosen({}, own)
        else:
            scouted = self._scouted | self._listen(scout(), [p for p in doubted if p not in self._scouted])
            heard = {phrase: beside_draft(odds, SCOUT_MISTAKEN) for phrase, odds in scouted.items()}
            languages = chosen(heard, [*own, OTHER])
            if any(code not in own for code in languages.values()):
                foreign = {phrase: odds for phrase, odds in scouted.items() if languages[phrase] not in own}
                heard |= {p: beside_draft(odds, JUDGE_MISTAKEN) for p, odds in self._judged(judge(), foreign).items()}
                languages = self._confirmed(judge(), chosen(heard, self._asked or [*own, *judge().languages]))
        self._found, self._scouted = self._found | languages, {}
        return languages

    def _confirmed(self, model: Transcriber, languages: dict[Turn, str]) -> dict[Turn, str]:
        """Hears each new language that Parakeet lacks at length, since single phrases do not tell Hindi from Urdu."""
        assert isinstance(model, Listener)
        lacked, names = [code for code in self._asked or model.languages if code not in LANGUAGES], {}
        for code in set(languages.values()).difference(LANGUAGES, self._found.values()):
            phrases = [phrase for phrase in languages if languages[phrase] == code][:CONFIRMING]
            if len(phrases) > 1 and len(lacked) > 1:
                (odds,) = model.odds([self._recording.read_spans(phrases)])
                names[code] = max(lacked, key=lambda each: odds[each] + UNLIKELY.get(each, 0))
        return {phrase: names.get(code, code) for phrase, code in languages.items()}

    def _judged(self, judge: Transcriber, scouted: Mapping[Turn, Odds]) -> dict[Turn, Odds]:
        """Of a speaker's phrases that sound alike to the scout, the longest stand for the rest."""
        alike: dict[tuple[str, str], list[Turn]] = {}
        for phrase, odds in sorted(scouted.items(), key=lambda pair: -pair[0].duration):
            alike.setdefault((phrase.speaker, max(odds, key=odds.__getitem__)), []).append(phrase)
        judged = self._listen(judge, [phrase for group in alike.values() for phrase in group[:SAMPLE]])
        for group in alike.values():
            mean = {code: fmean(judged[phrase][code] for phrase in group[:SAMPLE]) for code in judged[group[0]]}
            judged |= dict.fromkeys(group[SAMPLE:], mean)
        return judged

    def _weight(self, phrase: Turn) -> float:
        return weight_of(self._recording.read_spans([phrase]))

    def _listen(self, model: Transcriber, phrases: Sequence[Turn]) -> dict[Turn, Odds]:
        def listen(batch: list[Turn]) -> list[Odds]:
            assert isinstance(model, Listener)
            middles = (Span(p.start + (cut := max(p.duration - LISTENED, 0) / 2), p.end - cut) for p in batch)
            return model.odds([self._recording.read_spans([middle]) for middle in middles])

        by_length = sorted(phrases, key=lambda phrase: phrase.duration)
        batches = [by_length[first : first + LISTENED_TOGETHER] for first in range(0, len(phrases), LISTENED_TOGETHER)]
        answers = tracked(self._workers.map(listen, batches), len(batches), "Finding languages")
        odds = dict(zip(by_length, (each for answer in answers for each in answer), strict=True))
        return {phrase: odds[phrase] for phrase in phrases}
