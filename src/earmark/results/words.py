"""A segment's words with the spaces between them, and times for words that a person has typed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

from earmark.timeline import Segment, Span, Word

_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"  # scripts with no spaces


def spaced_words(segment: Segment) -> list[Word]:
    """Returns the words of the segment's text, each with the space before it. The first always has one."""
    text = f" {segment.text.strip()}"
    return _as_listed(text, segment.words) or timed(text, segment.words, segment)


def spells_its_words(segment: Segment) -> bool:
    """Tells whether a segment's text and its words agree, apart from spaces."""
    return "".join(segment.text.split()) == "".join("".join(word.text for word in segment.words).split())


def with_words(segment: Segment, words: Sequence[Word]) -> Segment:
    """Returns the segment with other spaced words, of which there is at least one."""
    bare = tuple(replace(word, text=word.text.strip()) for word in words)
    text = "".join(word.text for word in words).strip()
    return replace(segment, start=words[0].start, end=max(word.end for word in words), text=text, words=bare)


def text_of_words(words: Sequence[Word]) -> str:
    """Joins bare words, with spaces except in scripts that have none."""
    return re.sub(f"(?<=[{_UNSPACED}]) (?=[{_UNSPACED}])", "", " ".join(word.text for word in words))


def word_key(text: str) -> str:
    """Is equal for words that differ only in case or punctuation."""
    return re.sub(r"\W", "", text).casefold()


def split(text: str, like: Sequence[Word]) -> list[str]:
    """Cuts text into spaced words. Where spaces do not tell, it follows the words in `like`, and then characters."""
    known = sorted({w.text.strip() for w in like if re.search(f"[ {_UNSPACED}]", w.text.strip())}, key=len)
    choices = [*map(re.escape, reversed(known)), rf"[{_UNSPACED}][^\w\s]*", rf"[^\s{_UNSPACED}]+"]
    return re.findall(rf"\s*(?:{'|'.join(choices)})", re.sub(r"\s+", " ", text))


def differences(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[slice, slice]]:
    """Yields each stretch that differs, on both sides. An insertion takes in a neighbour, so that it has a time."""
    changes = [each[1:] for each in SequenceMatcher(None, old, new, autojunk=False).get_opcodes() if each[0] != "equal"]
    widened: list[tuple[int, int, int, int]] = []
    for first, last, begin, end in changes:
        if first == last and old:
            back = int(first > 0)
            first, last, begin, end = first - back, last + 1 - back, begin - back, end + 1 - back
        if widened and first < widened[-1][1]:
            first, _, begin, _ = widened.pop()
        widened.append((first, last, begin, end))
    return ((slice(first, last), slice(begin, end)) for first, last, begin, end in widened)


def timed(text: str, old: Sequence[Word], span: Span) -> list[Word]:
    """Times the words of `text`. Those among `old` keep their times, and others share those of what they replace."""
    parts = split(text, old)
    if not old:
        return _spread(parts, span)
    words = list(old)
    for was, now in reversed(list(differences([word_key(word.text) for word in old], [*map(word_key, parts)]))):
        if len(old[was]) != len(parts[now]):
            words[was] = _spread(parts[now], Span(old[was][0].start, max(word.end for word in old[was])))
    return [
        replace(word, text=part, probability=word.probability if word.text.strip() == part.strip() else 1.0)
        for word, part in zip(words, parts, strict=True)
    ]


def _spread(parts: Sequence[str], span: Span) -> list[Word]:
    reached = list(accumulate(map(len, parts), initial=0))
    times = [round(span.start + span.duration * each / max(reached[-1], 1), 3) for each in reached]
    return [Word(start, end, part, 1.0) for (start, end), part in zip(pairwise(times), parts, strict=True)]


def _as_listed(text: str, words: Sequence[Word]) -> list[Word] | None:
    spaced, position = [], 0
    for word in words:
        start = len(text) - len(text[position:].lstrip())
        if not text.startswith(word.text, start):
            return None
        spaced.append(Word(word.start, word.end, text[position : start + len(word.text)], word.probability))
        position = start + len(word.text)
    return spaced if position == len(text) else None
