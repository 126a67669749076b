"""Joins what was heard in neighbouring windows, whose margins share some audio, so that each word is there once."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from earmark.timeline import Word, merged, nearest
from earmark.transcription.reading import Reading

SAME_TIME = 0.4  # seconds by which two hearings of one word may differ


def joined(words: Sequence[tuple[Word, Reading]]) -> list[tuple[Word, Reading]]:
    """Each word once, in a transcript's order: where two people overlap, the first to speak ends first."""
    heard = [(word, each, _depth(word, each)) for word, each in words]
    by_time = sorted(heard, key=lambda entry: _middle(entry[0]))
    middles = [_middle(word) for word, _, _ in by_time]

    def is_echo(word: Word, reading: Reading, depth: float) -> bool:
        """Tells whether a window that has the better claim to this moment has a word for it."""
        near = by_time[bisect_left(middles, _middle(word) - 1) : bisect_right(middles, _middle(word) + 1)]
        rivals = [other for other, theirs, their_depth in near if theirs is not reading and their_depth > depth]
        if any(_bare(other) == _bare(word) and abs(_middle(other) - _middle(word)) < SAME_TIME for other in rivals):
            return True
        return depth < 0 and any(other.shared_with(word) > 0.3 * min(word.duration, other.duration) for other in rivals)

    kept = [(word, each) for word, each, depth in heard if not is_echo(word, each, depth)]
    return sorted(kept, key=lambda pair: nearest(merged(pair[1].window.phrases), pair[0]).start)


def _depth(word: Word, reading: Reading) -> float:
    """How far a word lies inside its window's own phrases. It is negative in their margins."""
    own = nearest(merged(reading.window.phrases), word)
    return min(_middle(word) - own.start, own.end - _middle(word))


def _middle(word: Word) -> float:
    return (word.start + word.end) / 2


def _bare(word: Word) -> str:
    return "".join(filter(str.isalnum, word.text.casefold()))
