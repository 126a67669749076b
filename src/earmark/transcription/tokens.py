"""From a recogniser's tokens to words."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from earmark.timeline import Word

UNSPACED = ("zh", "ja", "th", "lo", "my", "yue", "km", "bo")  # languages that are written without spaces


def timed_words(parts: Sequence[Word], *, spaced: bool) -> list[Word]:
    """Joins `parts`, which are tokens or the few tokens that make a character, into words.

    Punctuation joins its word, but not the word's time, since recognisers place it in the pause. Where a language
    is not `spaced`, each part is a word.
    """
    groups: list[list[Word]] = []
    for part in parts:
        first = unicodedata.category(part.text[0]) if part.text else ""
        opens = part.text[:1].isspace() or (not spaced and (first in ("Ps", "Pi") or first[:1] in ("L", "N")))
        if opens or not groups:
            groups.append([])
        groups[-1].append(part)

    joined: list[list[Word]] = []
    for before, group in pairwise([[], *groups]):
        if joined and (not _spoken(joined[-1]) or _opens(before) or not (_spoken(group) or _opens(group))):
            joined[-1] += group
        else:
            joined.append(list(group))
    words = []
    for group in joined:
        text = "".join(part.text for part in group)
        if spoken := _spoken(group):
            words.append(Word(spoken[0].start, spoken[-1].end, text, fmean(part.probability for part in spoken)))
        elif words:
            words[-1] = Word(words[-1].start, words[-1].end, words[-1].text + text, words[-1].probability)
    # A token's own guess at its length may reach past the next one's start.
    ends = [max(min(word.end, after.start), word.start) for word, after in pairwise(words)]
    return [Word(w.start, end, w.text, w.probability) for w, end in zip(words, ends, strict=False)] + words[-1:]


def _spoken(group: Sequence[Word]) -> list[Word]:
    return [part for part in group if any(unicodedata.category(character)[0] in "LNM" for character in part.text)]


def _opens(group: Sequence[Word]) -> bool:
    """Tells whether this is punctuation alone that belongs to the next word, as « does, and ! and » do not."""
    marks = "".join(part.text for part in group).strip()
    closes = marks[:1] in "!?.,:;%…؟،" or unicodedata.category(marks[:1] or " ") in ("Pe", "Pf")
    return bool(group) and not _spoken(group) and not closes
