"""Finds what a person said, or where some words were said, in saved results."""

import difflib
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path

import msgspec

from earmark.archive.saved import OnError, Results, for_each, result_files
from earmark.errors import OptionError
from earmark.files import PathLike
from earmark.results.content import SCHEMA
from earmark.results.result import Result
from earmark.timeline import Speaker
from earmark.voices.library import library_for
from earmark.voices.names import UNKNOWN, name_key

ALIKE = 0.8  # difflib's ratio from which a word may be a misspelling of another
SHORTEST_MISSPELT = 4  # letters
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u2e80-\ud7ff]")  # scripts in which words have no clear edges
_ACCENTS = re.compile("[\u0300-\u036f]")


@dataclass(frozen=True, slots=True)
class Hit:
    result: str  # the JSON file
    source: str | None  # the recording
    start: float
    end: float
    speaker: str | None  # the id
    name: str | None
    text: str
    maybe: bool  # a near miss, for a person to check
    best_effort: str | None


class _Line(msgspec.Struct, gc=False):
    """A segment or a turn."""

    start: float
    end: float
    speaker: str | None = None
    text: str = ""


class _Outline(msgspec.Struct):
    """A result without its words' times, which are nine tenths of the file."""

    schema: int
    source: str | None
    duration: float
    speakers: list[Speaker] = []
    turns: list[_Line] | None = None
    segments: list[_Line] | None = None


def find(
    results: Results,
    *,
    speaker: str | None = None,
    text: str | None = None,
    maybe: bool = False,
    voices: PathLike | None = None,
    on_error: OnError = None,
) -> list[Hit]:
    """Segments, or turns where there are no words. Case, accents and punctuation do not matter."""
    if speaker is None and text is None:
        raise OptionError("give a speaker, some text, or both")
    library, phrase = library_for(voices), None if text is None else _Phrase(text, maybe)
    names_now = {id: each.name for each in (library.people() if library else ()) for id in (each.id, *each.former_ids)}
    wanted = None if speaker is None else name_key(speaker)

    def name_of(each: Speaker) -> tuple[str | None, bool] | None:
        """The name to show, and whether it is a near miss; None for someone who is not wanted."""
        for guess, near in ((each, False), (each.maybe if maybe else None, True)):
            if guess and guess.name and wanted is not None:
                now = names_now.get(guess.person or "", guess.name)
                if wanted in (name_key(now), name_key(guess.name), guess.person):
                    return now, near
        anyone = wanted in (None, each.id.casefold()) or (each.name is None and wanted == UNKNOWN)
        return (names_now.get(each.person or "", each.name), False) if anyone else None

    def search(path: Path) -> list[Hit]:
        outline = _outline(path)
        who = {each.id: (*found, each.best_effort) for each in outline.speakers if (found := name_of(each))}
        if wanted is not None and not who:
            return []
        clip = [_Line(0, outline.duration, each.id) for each in outline.speakers]
        lines = next(each for each in (outline.segments, outline.turns, clip) if each is not None)
        hits = []
        for line, misspelt in phrase.lines_in(lines) if phrase else ((line, False) for line in lines):
            if wanted is None or line.speaker in who:
                name, near, doubt = who.get(line.speaker or "", (None, False, None))
                place = str(path), outline.source, line.start, line.end
                hits.append(Hit(*place, line.speaker, name, line.text, near or misspelt, doubt))
        return hits

    return [hit for hits in for_each(result_files(results), search, on_error) for hit in hits]


def _outline(path: Path) -> _Outline:
    with suppress(OSError, ValueError, msgspec.MsgspecError, RecursionError):
        outline = msgspec.json.decode(path.read_bytes(), type=_Outline)
        if outline.schema <= SCHEMA:
            return outline
    return msgspec.convert(Result.load(path).to_dict(), _Outline)  # slower, but it says what is wrong


def _folded(text: str) -> str:
    plain = text if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).replace("’", "'")
    return plain.casefold()


def _words(text: str) -> list[str]:
    """Split at spaces and punctuation; a script's own vowel signs stay in their words."""
    return "".join(" " if unicodedata.category(c)[0] in "PZCS" else c for c in text).split()


class _Phrase:
    def __init__(self, text: str, misspelt_too: bool) -> None:
        self._words, self._misspelt_too = _words(_folded(text)), misspelt_too
        if not self._words:
            raise OptionError(f"there is no word in {text!r}")
        self._exact = self._pattern([[word] for word in self._words])
        self._resembles: list[Callable[[str], bool]] = [self._likeness_to(word) for word in self._words]

    def lines_in(self, lines: Sequence[_Line]) -> Iterator[tuple[_Line, bool]]:
        """Each with whether it is only a near miss. A phrase may run on into its speaker's next segments."""
        whole = _folded("\n".join([line.text.replace("\n", " ") for line in lines]))
        pattern = self._exact
        if self._misspelt_too:
            used = set(re.findall(r"\w+", " ".join(set(whole.split()))))
            pattern = self._pattern(
                [[w, *filter(like, used)] for w, like in zip(self._words, self._resembles, strict=True)]
            )
        elif not all(word in whole for word in self._words):
            return
        ends = list(accumulate(len(each) + 1 for each in whole.split("\n")))
        position = 0
        while match := pattern.search(whole, position):
            first, last = bisect_right(ends, match.start()), bisect_right(ends, match.end() - 1)
            line, run, position = lines[first], lines[first : last + 1], ends[first]
            if last > first:
                if any(each.speaker != line.speaker for each in run):
                    continue
                line = _Line(line.start, run[-1].end, line.speaker, " ".join(each.text for each in run))
            yield line, self._misspelt_too and not self._exact.search(_folded(line.text))

    def _pattern(self, spellings: list[list[str]]) -> re.Pattern[str]:
        first, last = self._words[0][0], self._words[-1][-1]
        # The edge is checked after the word, since a pattern that opens with plain text is found far sooner.
        edge = "" if _UNSPACED.match(first) else r"(?<!\w{})"
        opening = "|".join(re.escape(each) + edge.format(re.escape(each)) for each in spellings[0])
        choices = [opening, *("|".join(map(re.escape, each)) for each in spellings[1:])]
        between = r"\W*" if _UNSPACED.match(first) else r"\W+"
        return re.compile(
            between.join(f"(?:{each})" for each in choices) + ("" if _UNSPACED.match(last) else r"(?!\w)")
        )

    def _likeness_to(self, word: str) -> Callable[[str], bool]:
        return cache(
            lambda other: len(word) >= SHORTEST_MISSPELT and bool(difflib.get_close_matches(word, [other], 1, ALIKE))
        )
