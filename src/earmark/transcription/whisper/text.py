"""Whisper's tokens: the prompt that it is given, and the mending and reading of its answer."""

import re
from collections.abc import Iterator
from pathlib import Path

import tokenizers

from earmark.errors import ModelError
from earmark.transcription.base import Decoding

CONTEXT = 448  # tokens, of the prompt and the answer together
MOST_PROMPT_TOKENS = 200
STUCK_ROUNDS = 3  # of a repeat that goes on until the context is full
LOOP_ROUNDS, LOOP_TOKENS = 10, 24  # of a repeat from which the decoder got out, but which nobody would say


class Text:
    def __init__(self, path: Path, multilingual: bool) -> None:
        self._tokenizer, self._multilingual = tokenizers.Tokenizer.from_file(path).compile(), multilingual
        self.end = self._id("endoftext")  # all the tokens of text come before it
        marks = (token.content for token in self._tokenizer.added_tokens.values())
        codes = [mark[2:-2] for mark in marks if re.fullmatch(r"<\|[a-z]{2,3}\|>", mark)]
        self.languages = codes if multilingual else ["en"]

    def start(self, language: str, translate: bool) -> list[int]:
        task = [language, "translate" if translate else "transcribe"] if self._multilingual else []
        return [self._id(name) for name in ("startoftranscript", *task)]

    def prompt(self, decoding: Decoding, language: str) -> list[int]:
        """Terms and the user's prompt pass for what was said before. If they are too long, their end is kept."""
        terms = f" {', '.join(reversed(decoding.vocabulary))}." if decoding.vocabulary else ""
        said = terms + (f" {decoding.prompt}" if decoding.prompt else "")
        tokens = [token for token in self._tokenizer.encode(said, add_special_tokens=False).ids if token < self.end]
        before = [self._id("startofprev"), *tokens[-MOST_PROMPT_TOKENS:]] if tokens else []
        return [*before, *self.start(language, decoding.translate), self._id("notimestamps")]

    def parts(self, tokens: list[int]) -> Iterator[tuple[str, range]]:
        """Yields the shortest runs of tokens that make whole characters, with their text. Broken ones are left out."""
        first = 0
        for end in range(1, len(tokens) + 1):
            text = self._tokenizer.decode(tokens[first:end])
            if not text.endswith("\ufffd") or end == len(tokens):
                yield text.replace("\ufffd", ""), range(first, end)
                first = end

    def _id(self, name: str) -> int:
        token = self._tokenizer.token_to_id(f"<|{name}|>")
        if token is None:
            raise ModelError(f"this Whisper model has no token <|{name}|>")
        return token


def without_loop(tokens: list[int], *, full: bool) -> list[int]:
    """Cuts off a decoder that got stuck, keeping the first round of what it repeats.

    Tokens say little about length, since some scripts take ten for a word. So a repeat counts as a loop only if it
    has very many rounds, or if it goes on to the end of an answer that is `full`.
    """
    end = len(tokens)
    for period in range(1, len(tokens) // STUCK_ROUNDS + 1):
        run = 0
        for index in range(period, len(tokens)):
            run = run + 1 if tokens[index] == tokens[index - period] else 0
            rounds = STUCK_ROUNDS if full and index == len(tokens) - 1 else LOOP_ROUNDS
            if run + period >= max(rounds * period, LOOP_TOKENS):
                end = min(end, index + 1 - run)
                break
    return tokens[:end]
