"""Finds the words that an edit means, in a run whose words and times may differ from those that were edited."""

from collections.abc import Sequence

from earmark.results.edits import Redact, Retext, is_redacted_by
from earmark.results.words import split, word_key
from earmark.timeline import Span, Word

EDGE_WORD = 0.8  # seconds of mismatch that one matching word at an edit's edge makes up for
SAME_WORD = 10.0  # the same, for a word that also has the very time that the edit has
DRIFT = 0.4  # seconds by which two runs may differ about when a word is said


def located(edit: Retext, words: Sequence[Word]) -> tuple[int, int]:
    """Finds the range of `words` that an edit means, from its times and from the words at its edges."""
    keys = [None, *(word_key(word.text) for word in words), None]
    typed = [word_key(part) for part in split(edit.text, words)]

    def cost(cut: int, time: float, left: Sequence[str | None], right: Sequence[str | None]) -> float:
        opens = words[cut - 1].end if cut else float("-inf")
        closes = words[cut].start if cut < len(words) else float("inf")
        distance = 0 if opens <= time <= closes else min(abs(time - opens), abs(time - closes))
        matches = sum(key is not None and key in side for key, side in ((keys[cut], left), (keys[cut + 1], right)))
        return distance - EDGE_WORD * matches

    cuts = range(len(words) + 1)
    starts = [cost(cut, edit.span.start, [edit.before], [edit.first, *typed[:1]]) for cut in cuts]
    ends = [cost(cut, edit.span.end, [edit.last, *typed[-1:]], [edit.after]) for cut in cuts]
    for n, word in enumerate(words):  # in the run that was edited, the very words are still there
        starts[n] -= SAME_WORD * ((word.start, keys[n + 1]) == (edit.span.start, edit.first))
        ends[n + 1] -= SAME_WORD * ((word.end, keys[n + 1]) == (edit.span.end, edit.last))
    first, options = 0, []
    for last in cuts:
        first = min(first, last, key=starts.__getitem__)
        options.append((starts[first] + ends[last], first, last))
    return min(options)[1:]


def hidden_by(edit: Redact, words: Sequence[Word]) -> set[int]:
    """Finds the words that a redaction means: those in its time, and those between the words that stood beside it.

    Word times differ between runs, so those two neighbours may now reach into its time. They are spared if they are
    surely the same words.
    """
    in_its_time = {n for n, word in enumerate(words) if is_redacted_by(edit.span, word)}
    if not edit.hidden:
        return in_its_time
    keys = [word_key(word.text) for word in words]
    first, last = located(Retext(edit.span, "", edit.before, edit.hidden[0], edit.hidden[-1], edit.after), words)
    missing = set(edit.hidden) - set(keys[first:last])  # a run that times them very differently has them just outside
    while first and keys[first - 1] in missing:
        first -= 1
    while last < len(words) and keys[last] in missing:
        last += 1
    between = {n for n in range(first, last) if keys[n] in edit.hidden or words[n].shared_with(edit.span) > -DRIFT}

    def is_neighbour(n: int, key: str | None, edge: float) -> bool:
        is_same = 0 <= n < len(words) and keys[n] == key and key not in edit.hidden
        return is_same and words[n].shared_with(Span(edge, edge)) > -DRIFT

    sides = (first - 1, edit.before, edit.span.start), (last, edit.after, edit.span.end)
    return between | (in_its_time - {n for n, key, edge in sides if is_neighbour(n, key, edge)})
