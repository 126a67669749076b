"""Tells where a number is being spoken, so that no utterance ends inside it."""

import re
from collections.abc import Collection, Sequence
from functools import cache

from unicode_rbnf import RbnfEngine

from earmark.timeline import Word, ends_sentence

# Every other number is spelled with the words for these.
_SPELLED = (*range(101), *range(200, 1000, 100), *(n * 1000**power for n in (1, 2, 5) for power in (1, 2, 3)))
_DIGITS_BY_OTHER_NAMES = {"en": ("oh", "o", "double", "triple")}


class Numbers:
    """Knows numbers in digits, and in the words of some languages."""

    def __init__(self, languages: Collection[str]) -> None:
        self._spellings = [_spelling(language) for language in languages]

    def is_number(self, word: Word) -> bool:
        letters = re.sub(r"[\s\-.,;:!?…\"'。、，！？।]", "", word.text).casefold()
        return any(map(str.isdigit, letters)) or any(each.fullmatch(letters) for each in self._spellings)

    def may_go_on(self, words: Sequence[Word]) -> bool:
        """Tells whether `words` end in a number, or in what may be a link within one: "three hundred and"."""
        linked = len(words) > 1 and not ends_sentence(words[-1].text)
        return any(map(self.is_number, words[-2 if linked else -1 :]))

    def runs_across(self, before: Sequence[Word], after: Sequence[Word]) -> bool:
        """Tells whether numbers stand on both sides of a gap, with at most one other word between them."""
        if not before or not after:
            return False
        if self.is_number(before[-1]):
            return any(map(self.is_number, after[:2]))
        return self.may_go_on(before) and self.is_number(after[0])


@cache
def _spelling(language: str) -> re.Pattern[str]:
    """Matches a language's number words, by the Unicode CLDR's rules, and any compound of them."""
    words = set(_DIGITS_BY_OTHER_NAMES.get(language, ()))
    if language in RbnfEngine.get_supported_languages():
        engine = RbnfEngine.for_language(language)
        forms = (form for number in _SPELLED for form in engine.format_number(number).text_by_ruleset.values())
        words |= {word for form in forms for word in re.findall(r"[^\s\-\xad]+", form.casefold())}
    # The longest word is tried first, and never given back, so that matching takes no longer than reading.
    return re.compile(f"(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True))) or '(?!)'})++")
