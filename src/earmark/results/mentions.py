"""Finds where a text mentions some people, as recognisers and languages really write names."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches

from earmark.results.folding import UNSPACED, Located, bare_words, located_words
from earmark.timeline import ends_sentence

SOMEONE = "[name]"  # stands in for a name where it is not sure whose it is
ALIKE, SHORTEST_ALIKE = 0.8, 4  # difflib's ratio from which two spellings may be one name, and the letters it needs
SHORTEST_STEM, LONGEST_AFFIX = 3, 2  # letters of a name, and of what a language may join to it


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# On its own, a title says nothing about who is meant.
_TITLES = _words("dr mr mrs ms miss prof sir jr sr the of and")
# Names that are everyday words too, or particles in other names. On their own they count only with a capital.
_EVERYDAY = _words(
    "an art bill black brown can case chase cook day do don even faith field ford frank grace grant green guest guy "
    "hall he hill hope host house joy just king lane law little long love man mark may me min my no page park pat "
    "price ray rich rob rose so still stone sue summer sun to white will wood you young "
    "al bin da de del den der di du el la le van von"
)
# Words that often open a sentence, and sound like some name: "And" like Andy, or "There" like Theresa.
_OPENERS = _words("and any but here how now that the then there these they this well what when why yes")
# In Chinese, Japanese and Korean, a family name of one character is known by the title that follows it.
_ONE_SYLLABLE_A_CHARACTER = re.compile("[\u2e80-\ud7ff\uf900-\ufaff]+")
_EASTERN_TITLES = _words("先生 女士 小姐 老师 老師 教授 博士 医生 醫生 总 總 さん 様 氏 君 선생 교수 박사 대표 씨")

Form = tuple[str, ...]  # bare words


class Mentions:
    """Finds people's names, and every part of them, whatever their case and accents."""

    def __init__(self, stand_ins: Iterable[tuple[str, str]], transcript: str) -> None:
        """Takes each name with what stands in for it. The whole transcript shows which words are ordinary ones."""
        whole: dict[Form, set[str]] = {}
        parts: dict[Form, set[str]] = {}
        for name, stand_in in stand_ins:
            whole.setdefault(tuple(bare_words(name)), set()).add(stand_in)
            for part in _parts_of(name):
                parts.setdefault(part, set()).add(stand_in)
        # Where two people share a name, it must not be said which of them is meant.
        self._stand_ins = {
            form: min(own) if len(own) == 1 else SOMEONE for form, own in (parts | whole).items() if form
        }
        self._longest = max(map(len, self._stand_ins), default=1)
        self._stems = {form[0] for form in self._stand_ins if len(form) == 1 and len(form[0]) >= SHORTEST_STEM}
        self._sounds = set(map(_sound, self._stems))
        self._ordinary = _OPENERS.union(*(bare_words(word) for word in set(transcript.split()) if word.islower()))

    def hidden_in(self, text: str) -> str:
        """Returns the text with a stand-in for each mention."""
        text = unicodedata.normalize("NFC", text)
        words, pieces, kept_from, position = located_words(text), [], 0, 0
        while position < len(words):
            count, stand_in = self._mention_at(words[position : position + self._longest], text)
            if count:
                pieces += [text[kept_from : words[position].start], stand_in]
                kept_from = words[position + count - 1].end
            position += max(count, 1)
        return "".join([*pieces, text[kept_from:]])

    def _mention_at(self, words: Sequence[Located], text: str) -> tuple[int, str]:
        """Returns how many of the first words are a name, and what stands in for it."""
        bare, initial = tuple(each.word for each in words), text[words[0].start]
        for count in range(len(bare), 0, -1):
            last = bare[count - 1]
            for form in (bare[:count], (*bare[: count - 1], last.removesuffix("s") if len(last) > 4 else last)):
                if form in self._stand_ins and not (count == 1 and initial.islower() and form[0] in _EVERYDAY):
                    return count, self._stand_ins[form]
        if initial.islower() or bare[0] in _EVERYDAY:
            return 0, ""
        if not initial.isupper():  # the script has no capitals
            return self._has_a_stem(bare[0]), SOMEONE
        before = text[: words[0].start].strip(" \"'“‘«¿¡(-")
        if bare[0] in self._ordinary and (not before or ends_sentence(before)):  # its capital is the sentence's
            return 0, ""
        return self._has_a_stem(bare[0]) or self._sounds_like_a_name(_sound(bare[0])), SOMEONE

    def _has_a_stem(self, word: str) -> bool:
        """Arabic and Hebrew join small words to the front of a name. Other languages give it endings."""
        in_front = unicodedata.bidirectional(word[0]) in ("R", "AL")
        return any((word[n:] if in_front else word[:-n]) in self._stems for n in range(1, LONGEST_AFFIX + 1))

    def _sounds_like_a_name(self, sound: str) -> bool:
        """A recogniser spells names by ear."""
        longer = [each for each in self._sounds if len(each) >= SHORTEST_ALIKE and each[0] == sound[:1]]
        return sound in self._sounds or bool(get_close_matches(sound, longer, 1, ALIKE))


def _sound(word: str) -> str:
    """Is equal for common spellings of one name, such as Cori and Korey, or John and Jon."""
    for spelling, sound in (("ph", "f"), ("(?<=.)h", ""), ("ck?|q", "k"), ("z", "s"), ("(ey|ie|ee)$|y", "i")):
        word = re.sub(spelling, sound, word)
    return re.sub(r"(.)\1+", r"\1", re.sub("(?<=nn|ll|tt)e$", "", word))


def _parts_of(name: str) -> Iterator[Form]:
    """Yields the ways to write a part of a name, and the ways to write all of it as one word, as an address does."""
    if not UNSPACED.search(name):
        yield ("".join(bare_words(name)),)
    if _ONE_SYLLABLE_A_CHARACTER.match(name):
        yield from (tuple(bare_words(name[0] + title)) for title in _EASTERN_TITLES)
    for part in name.split():
        words = tuple(bare_words(part))
        if not UNSPACED.search(part):
            yield from [words] * (len(words) > 1)
            singles = (word for word in (*words, "".join(words)) if len(word) > 1 and not word.isdigit())
            yield from ((word,) for word in singles if word not in _TITLES)
        elif _ONE_SYLLABLE_A_CHARACTER.fullmatch(part) and len(words) <= 5:  # a family name, then a given name
            yield from (words, words[:2], words[-2:])
        else:
            yield words
