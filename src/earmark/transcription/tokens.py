"""From Whisper's tokens to words."""

import unicodedata
from collections.abc import Sequence
from statistics import fmean

from earmark.timeline import Word

UNSPACED = ("zh", "ja", "th", "lo", "my", "yue", "km", "bo")  # languages that are written without spaces
LOOP_REPEATS, LOOP_TOKENS = 3, 24  # a loop repeats at least this often, and over at least this many tokens


def without_loop(tokens: list[int]) -> list[int]:
    """Cuts off a decoder that got stuck, keeping the first round of what it repeats."""
    end = len(tokens)
    for period in range(1, len(tokens) // LOOP_REPEATS + 1):
        run, needed = 0, max(LOOP_REPEATS * period, LOOP_TOKENS) - period
        for index in range(period, len(tokens)):
            run = run + 1 if tokens[index] == tokens[index - period] else 0
            if run >= needed:
                end = min(end, index + 1 - run)
                break
    return tokens[:end]


def timed_words(
    parts: Sequence[str], sizes: Sequence[int], starts: Sequence[float], probabilities: Sequence[float], spaced: bool
) -> list[Word]:
    """Joins `parts`, each whole characters made of `sizes` tokens, into words.

    `starts` has each token's time and then the end. Punctuation joins its word, but not the word's
    time, since Whisper aligns it with the pause. Where a language is not `spaced`, each part is a word.
    """
    words: list[tuple[str, list[int]]] = []  # text, spoken tokens
    token = 0
    for part, size in zip(parts, sizes, strict=True):
        spoken = list(range(token, token + size)) if any(character.isalnum() for character in part) else []
        token += size
        first = unicodedata.category(part[0]) if part else ""
        opens = part[:1].isspace() or (not spaced and (first in ("Ps", "Pi") or (bool(spoken) and first[0] != "M")))
        if not words or (opens and words[-1][1]):
            words.append((part, spoken))
        else:
            words[-1] = words[-1][0] + part, words[-1][1] + spoken
    if len(words) > 1 and not words[-1][1]:
        trailing = words.pop()[0]
        words[-1] = words[-1][0] + trailing, words[-1][1]
    return [
        Word(starts[spoken[0]], starts[spoken[-1] + 1], text, fmean(probabilities[index] for index in spoken))
        for text, spoken in words
        if spoken
    ]
