"""Rewards the search for spelling out the user's terms. They match by letter, so any split into tokens counts."""

import math
from collections.abc import Collection, Sequence
from functools import cache

import numpy as np

from earmark.arrays import Floats, Indices

PER_LETTER = 1.7  # nats
FREE_LETTERS = 2  # the space and the first letter earn nothing, or every word would open a match
MOST = 12.0  # nats for a whole term, however long
FEW_TERMS, DILUTION = 50, 0.2  # in a longer list each term is less likely to be said, and earns less


class Bias:
    """A match is the text of a term that has been spelled so far, with the space before it."""

    def __init__(self, terms: Collection[str], pieces: Sequence[str]) -> None:
        """`pieces` are the tokens' texts."""
        self._pieces = [*pieces, ""]  # the blank comes last
        self._terms = {f" {form}" for term in terms for form in (term, term[:1].upper() + term[1:])}
        self._share = 1 / (1 + DILUTION * math.log(max(len(terms) / FEW_TERMS, 1)))
        tokens = {piece: token for token, piece in enumerate(pieces)}
        self._next: dict[str, set[int]] = {"": set()}  # for each match, the tokens that carry it on
        for term in self._terms:
            for cut in range(len(term) + 1):
                onward = (tokens.get(term[cut:end]) for end in range(cut + 1, len(term) + 1))
                self._next.setdefault(term[:cut], set()).update(token for token in onward if token is not None)
        self._word_ends = {token for token, piece in enumerate(self._pieces) if not piece[:1].isalnum()}
        self.wanted = cache(self._wanted)

    def _wanted(self, match: str) -> tuple[Indices, Floats]:
        """The tokens that carry `match` on, complete it or begin another term, and what each would gain."""
        tokens = sorted(self._next[match] | self._next[""] | (self._word_ends if match in self._terms else set()))
        return np.array(tokens, np.intp), np.array([max(self.after(match, t)[1], 0) for t in tokens], np.float32)

    def after(self, match: str, token: int) -> tuple[str, float]:
        """The match after `token`, and the change in reward. A match that fails gives its reward back."""
        piece = self._pieces[token]
        if match and token in self._next[match]:
            return match + piece, self._reward(match + piece) - self._reward(match)
        fresh = piece if token in self._next[""] else ""
        return fresh, self._reward(fresh) - self.at_stake(match + piece[0] if piece[:1].isalnum() else match, match)

    def at_stake(self, text: str, match: str) -> float:
        """The part of `match`'s reward that is lost if `text` is all that gets spelled of it."""
        ends = [end for end in range(len(text), 0, -1) if not text[end : end + 1].isalnum()]
        return self._reward(match) - self._reward(next((text[:end] for end in ends if text[:end] in self._terms), ""))

    def _reward(self, match: str) -> float:
        return self._share * min(PER_LETTER * max(len(match) - FREE_LETTERS, 0), MOST)
