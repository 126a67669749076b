"""Finds what a person said, or where some words were said, in saved results."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, islice
from pathlib import Path

from earmark.archive.saved import OnError, Results
from earmark.archive.search_entries import Line, Recording, Transcript
from earmark.archive.search_index import Index, opened
from earmark.errors import OptionError, VoicesError
from earmark.files import PathLike
from earmark.results.folding import bare_words
from earmark.timeline import NearMiss, Speaker
from earmark.voices.database import names_by_id, own_library
from earmark.voices.names import UNKNOWN, name_key

ALIKE = 0.8  # difflib's ratio from which a word may be a misspelling of another
SHORTEST_MISSPELT = 4  # letters
INDEXED_WORDS = 12  # of a phrase; more would hardly narrow the recordings down

NameNow = Callable[[Speaker | NearMiss], str | None]


@dataclass(frozen=True, slots=True)
class Context:
    """A line near a hit."""

    start: float
    end: float
    speaker: str | None
    name: str | None
    text: str


@dataclass(frozen=True, slots=True)
class Hit:
    result: str  # the JSON file
    source: str | None  # the recording
    start: float
    end: float
    speaker: str | None  # the id
    name: str | None
    text: str  # where it runs on into someone else's words, their name comes first, in square brackets
    maybe: bool  # a near miss, for a person to check
    best_effort: str | None
    before: tuple[Context, ...] = ()
    after: tuple[Context, ...] = ()


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    searched: int  # results
    other_names: list[str]  # of people who were not searched, but whom the caller may have meant
    other_text: str | None  # the text in a spelling that the results have, where nothing was found


def find(
    results: Results,
    *,
    speaker: str | None = None,
    text: str | None = None,
    maybe: bool = False,
    context: int = 0,
    limit: int | None = None,
    voices: PathLike | None = None,
    on_error: OnError = None,
) -> list[Hit]:
    """Returns segments, or turns where there are no words. Case, accents and punctuation do not matter.

    Each hit comes with `context` lines before and after it. The search stops at `limit` hits.
    """
    return search(results, Query(speaker, text, maybe, context, limit), voices, on_error).hits


@dataclass(frozen=True)
class Query:
    speaker: str | None = None
    text: str | None = None
    maybe: bool = False
    context: int = 0
    limit: int | None = None

    def __post_init__(self) -> None:
        if self.speaker is None and self.text is None:
            raise OptionError("give a speaker, some text, or both")
        if self.text is not None and not bare_words(self.text):
            raise OptionError(f"there is no word in {self.text!r}")
        if self.context < 0 or (self.limit is not None and self.limit < 1):
            raise OptionError("context must be 0 or more, and limit 1 or more")


def search(results: Results, query: Query, voices: PathLike | None, on_error: OnError) -> Found:
    """Does what `find` does, and adds what a person needs to know when the hits are not what they hoped for."""
    name_now = current_names(voices)
    with opened(results, on_error, required=True) as indexes:
        recordings = (each for index in indexes for each in index.recordings.values())
        wanted = None if query.speaker is None else _Wanted(query.speaker, query.maybe, recordings, name_now)
        hits = list(islice((hit for index in indexes for hit in _hits(index, query, wanted, name_now)), query.limit))
        other_text = None if hits or query.text is None else _respelt(query.text, indexes)
    return Found(hits, sum(len(index.ids) for index in indexes), wanted.others if wanted else [], other_text)


def current_names(voices: PathLike | None) -> NameNow:
    """Returns a function that gives a speaker's name as it is now, after renames and merges in the library."""

    @cache
    def by_person() -> dict[str, str]:
        path = own_library() if voices is None else Path(voices)
        if voices is not None and not path.exists():
            raise VoicesError(f"there is no voice library at {path}")
        return names_by_id(path) if path.is_file() else {}

    if voices is not None:
        by_person()  # a wrong path is refused whatever the results hold
    return lambda each: by_person().get(each.person, each.name) if each.person else each.name


class _Wanted:
    """The people whom a name means: those who have that whole name, or else those who have it as a part of theirs."""

    def __init__(self, given: str, near_misses: bool, recordings: Iterable[Recording], name_now: NameNow) -> None:
        self._key, self._near_misses, self._name_now = name_key(given), near_misses, name_now
        guesses = {guess for each in recordings for speaker in each.speakers for guess in self._guesses(speaker)}
        names = sorted({name for guess in guesses for name in (guess.name, name_now(guess)) if name})
        words, parts = bare_words(given), {name: bare_words(name) for name in names}
        whole = [n for n in names if name_key(n) == self._key or (words and "".join(parts[n]) == "".join(words))]
        partly = [name for name in names if words and set(words) <= set(parts[name])]
        self._names = set(whole or partly)
        alike = [
            n for n in names if difflib.get_close_matches(" ".join(words), [" ".join(parts[n]), *parts[n]], 1, 0.7)
        ]
        self.others = [name for name in partly or alike if name not in self._names]

    def among(self, speakers: Iterable[Speaker]) -> dict[str, NearMiss | None]:
        """Returns the ids of those who are wanted, each with their near miss if that is the only reason."""
        found: dict[str, NearMiss | None] = {}
        for speaker in speakers:
            if self._key == speaker.id.casefold() or (speaker.name is None and self._key == UNKNOWN):
                found[speaker.id] = None
            for guess in self._guesses(speaker):
                if self._key == guess.person or guess.name in self._names or self._name_now(guess) in self._names:
                    found.setdefault(speaker.id, guess if isinstance(guess, NearMiss) else None)
        return found

    def _guesses(self, speaker: Speaker) -> list[Speaker | NearMiss]:
        return [speaker, speaker.maybe] if self._near_misses and speaker.maybe else [speaker]


class _Phrase:
    def __init__(self, text: str, vocabulary: Sequence[str]) -> None:
        """Words of `vocabulary` that are spelled nearly alike match too."""
        words = bare_words(text)
        self.choices = [list(dict.fromkeys([word, *_spelled_like(word, vocabulary)])) for word in words]
        self._exact = " ".join(["", *words, ""]).encode()
        pattern = "".join(f" (?:{'|'.join(map(re.escape, choice))})" for choice in self.choices) + " "
        self._loose = re.compile(pattern.encode()) if any(len(choice) > 1 for choice in self.choices) else None

    def places_in(self, bare: bytes) -> list[tuple[int, int, bool]]:
        """Returns the start and end of each match in a recording's bare text, and whether it is only a near miss."""
        places, start = [], -1
        if self._loose:
            while match := self._loose.search(bare, start + 1):
                start = match.start()
                places.append((start, match.end() - 1, match[0] != self._exact))
        else:  # several times as fast
            while (start := bare.find(self._exact, start + 1)) >= 0:
                places.append((start, start + len(self._exact) - 1, False))
        return places


def _spelled_like(word: str, vocabulary: Iterable[str]) -> list[str]:
    """Lists the words of a vocabulary that may be misspellings of one, the closest first."""
    if len(word) < SHORTEST_MISSPELT:
        return []
    own_letters = dict.fromkeys(map(ord, word))
    # difflib is slow, so it sees only words that have enough of this one's letters to reach the ratio.
    likely = [
        w for w in vocabulary if 2 * (len(w) - len(w.translate(own_letters))) >= ALIKE * (len(w) + len(word)) - 1e-9
    ]
    return difflib.get_close_matches(word, likely, max(len(likely), 1), ALIKE)


def _respelt(text: str, indexes: Sequence[Index]) -> str | None:
    def respelt(word: str) -> str:
        if any(index.holding([[word]]) for index in indexes):
            return word
        return next(iter(_spelled_like(word, {w for index in indexes for w in index.vocabulary(word[0])})), word)

    words = bare_words(text)
    better = [respelt(word) for word in words] if len(words) <= INDEXED_WORDS else words
    return None if better == words else " ".join(better)


def _hits(index: Index, query: Query, wanted: _Wanted | None, name_now: NameNow) -> Iterator[Hit]:
    phrase = None if query.text is None else _Phrase(query.text, index.vocabulary() if query.maybe else ())
    candidates = index.holding(phrase.choices[:INDEXED_WORDS]) if phrase else index.ids
    for id in (each for each in index.ids if each in candidates):
        who = wanted.among(index.recordings[id].speakers) if wanted else {}
        if wanted and not who:
            continue
        places = phrase.places_in(index.bare(id)) if phrase else []
        if phrase and not places:
            continue
        recording = index.recording(id)
        transcript = index.transcript(id)
        names = {each.id: name_now(who.get(each.id) or each) for each in recording.speakers}
        doubts = {each.id: each.best_effort for each in recording.speakers}
        for first, lines, misspelt in _runs(transcript, places if phrase else None):
            if wanted and not any(line.speaker in who for line in lines):
                continue
            speaker, stop = lines[0].speaker, first + len(lines)
            around = (
                _context(transcript.lines(first - query.context, first), names),
                _context(transcript.lines(stop, stop + query.context), names),
            ) if query.context else ((), ())  # fmt: skip
            yield Hit(
                recording.path,
                recording.source,
                lines[0].start,
                lines[-1].end,
                speaker,
                names.get(speaker or ""),
                lines[0].text if len(lines) == 1 else _joined(lines, names),
                misspelt or bool(who and any(who.get(line.speaker or "") for line in lines)),
                doubts.get(speaker or ""),
                *around,
            )


def _runs(
    transcript: Transcript, places: Sequence[tuple[int, int, bool]] | None
) -> Iterator[tuple[int, list[Line], bool]]:
    """Yields the lines that hold each place, after the first one's number. Without places, every line is a run."""
    if places is None:
        yield from ((number, [line], False) for number, line in enumerate(transcript.lines(0, len(transcript))))
        return
    runs: dict[int, tuple[int, bool]] = {}  # a line that holds several matches is one hit
    for start, end, misspelt in places:
        first, stop = transcript.lines_at(start, end)
        runs[first] = stop, misspelt and runs.get(first, (0, True))[1]
    yield from ((first, transcript.lines(first, stop), misspelt) for first, (stop, misspelt) in runs.items())


def _joined(lines: Sequence[Line], names: dict[str, str | None]) -> str:
    parts = [(id, " ".join(line.text for line in own)) for id, own in groupby(lines, lambda line: line.speaker)]
    return " ".join([parts[0][1], *(f"[{names.get(id or '') or id or UNKNOWN}] {text}" for id, text in parts[1:])])


def _context(lines: Iterable[Line], names: dict[str, str | None]) -> tuple[Context, ...]:
    return tuple(
        Context(each.start, each.end, each.speaker, names.get(each.speaker or ""), each.text) for each in lines
    )
