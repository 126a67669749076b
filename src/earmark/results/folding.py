"""Reduces text to its bare words, so that case, accents and punctuation do not matter when two texts are compared."""

import re
import unicodedata
from dataclasses import dataclass

# Thai, Lao, Tibetan, Burmese, Khmer, Chinese, Japanese and Korean put no space between words, or none before endings.
UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u2e80-\ud7ff\uf900-\ufaff\U00020000-\U0003ffff]")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u064b-\u065f\u0670\ufe00-\ufe0f]")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})


class _BareCharacters(dict[int, str]):
    """A table for `str.translate`, which works each character out when it first meets it."""

    def __missing__(self, code: int) -> str:
        plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", chr(code)).casefold()).translate(_STROKED)
        self[code] = "".join(map(_as_part_of_a_word, unicodedata.normalize("NFC", plain)))
        return self[code]


def _as_part_of_a_word(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf":  # invisible, such as a soft hyphen
        return ""
    if category[0] in "PZCS":
        return " "
    return f" {character} " if UNSPACED.match(character) else character


_BARE = _BareCharacters()


def bare_words(text: str) -> list[str]:
    """Returns the words in lower case, without accents. In an unspaced script, each character is a word."""
    return unicodedata.normalize("NFKC", text).translate(_BARE).split()


@dataclass(frozen=True, slots=True)
class Located:
    """A bare word, and the slice of the text that it came from."""

    word: str
    start: int
    end: int


def located_words(text: str) -> list[Located]:
    """Returns the bare words with their places. Accents in `text` must be joined to their letters (NFC)."""
    bare = [_BARE[ord(character)] for character in text]
    origins = [index for index, part in enumerate(bare) for _ in part]
    return [
        Located(match[0], origins[match.start()], origins[match.end() - 1] + 1)
        for match in re.finditer("[^ ]+", "".join(bare))
    ]
