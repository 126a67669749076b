"""Makes a copy of a result that names none of its speakers, in its labels or in its text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches

from earmark.results.content import Content
from earmark.results.folding import UNSPACED, Located, bare_words, located_words
from earmark.results.rows import spelled_out
from earmark.results.words import spaced_words, timed
from earmark.timeline import Segment, Speaker

SOMEONE = "[name]"  # stands in for a name where it is not sure whose it is
ALIKE, SHORTEST_ALIKE = 0.8, 4  # difflib's ratio from which two spellings may be one name, and the letters it needs
# On their own, these parts of a name say nothing about who is meant.
_TITLES_AND_PARTICLES = "dr mr mrs ms miss prof sir jr sr the of and de del der den di da du la le el al van von bin"
# These names are everyday English words too, so on their own they count only with a capital.
_EVERYDAY = (
    "an art bill black brown can case chase cook day do don even faith field ford frank grace grant green guest guy "
    "hall he hill hope host house joy just king lane law little long love man mark may me min my no page park pat "
    "price ray rich rob rose so still stone sue summer sun to white will wood you young"
)
_EVERYDAY_WORDS = frozenset(_EVERYDAY.split())


def anonymous(result: Content) -> Content:
    """Lists what is kept, and not what is dropped, so that a field added later cannot leak."""
    spans = [*(result.turns or ()), *(result.segments or ())]
    used = dict.fromkeys([*(each.id for each in result.speakers or ()), *(each.speaker for each in spans)])  # type: ignore[attr-defined]
    ids = {id: id for id in used if id}
    if not all(re.fullmatch(r"S\d+", id) for id in ids):  # someone has typed names in their place
        ids = {id: f"S{number}" for number, id in enumerate(ids, 1)}
    called = [(each.name, each.id) for each in result.speakers or () if each.name]
    called += [(id, id) for id in ids if not re.fullmatch(r"S\d+", id)]
    guesses = [(each.maybe.name, SOMEONE) for each in result.speakers or () if each.maybe]
    names = _Names([*((name, f"[{spelled_out(ids[id])}]") for name, id in called), *guesses])
    return Content(
        source=None,
        duration=result.duration,
        language=result.language,
        options={key: value for key, value in result.options.items() if key in ("task", "translate")},
        speech=result.speech,
        music=result.music,
        speakers=result.speakers and tuple(Speaker(ids[each.id]) for each in result.speakers),
        turns=result.turns and tuple(replace(each, speaker=ids.get(each.speaker, "")) for each in result.turns),
        segments=result.segments
        and tuple(replace(names.hidden_in(each), speaker=ids.get(each.speaker or "")) for each in result.segments),
    )


class _Names:
    """Finds people's names, and every part of them, whatever their case and accents."""

    def __init__(self, stand_ins: Iterable[tuple[str, str]]) -> None:
        whole: dict[tuple[str, ...], set[str]] = {}
        parts: dict[tuple[str, ...], set[str]] = {}
        for name, stand_in in stand_ins:
            whole.setdefault(tuple(bare_words(name)), set()).add(stand_in)
            for part in _parts_of(name):
                parts.setdefault(part, set()).add(stand_in)
        # Where two people share a name, it must not be said which of them is meant.
        self._stand_ins = {
            form: min(own) if len(own) == 1 else SOMEONE for form, own in (parts | whole).items() if form
        }
        self._longest = max(map(len, self._stand_ins), default=1)
        self._sounds = {_sound(form[0]) for form in self._stand_ins if len(form) == 1 and len(form[0]) > 2}

    def hidden_in(self, segment: Segment) -> Segment:
        """The words are always made again from the text, since they may hold a name that the text has lost."""
        text = unicodedata.normalize("NFC", segment.text)
        words, pieces, kept_from, position = located_words(text), [], 0, 0
        while position < len(words):
            count, stand_in = self._name_at(words[position : position + self._longest], text)
            if count:
                pieces += [text[kept_from : words[position].start], stand_in]
                kept_from = words[position + count - 1].end
            position += max(count, 1)
        text = "".join([*pieces, text[kept_from:]])
        spaced = timed(f" {text.strip()}", spaced_words(segment), segment) if pieces else spaced_words(segment)
        return replace(segment, text=text, words=tuple(replace(word, text=word.text.strip()) for word in spaced))

    def _name_at(self, words: Sequence[Located], text: str) -> tuple[int, str]:
        """Returns how many of the first words are a name, and what stands in for it."""
        bare, written = tuple(each.word for each in words), text[words[0].start]
        for count in range(len(bare), 0, -1):
            last = bare[count - 1]
            for form in (bare[:count], (*bare[: count - 1], last.removesuffix("s") if len(last) > 4 else last)):
                if form in self._stand_ins and not (count == 1 and written.islower() and form[0] in _EVERYDAY_WORDS):
                    return count, self._stand_ins[form]
        misheard = written.isupper() and bare[0] not in _EVERYDAY_WORDS and self._sounds_like_a_name(_sound(bare[0]))
        return (1, SOMEONE) if misheard else (0, "")

    def _sounds_like_a_name(self, sound: str) -> bool:
        """A recogniser spells names by ear, and many languages give them endings."""
        longer = [each for each in self._sounds if len(each) >= SHORTEST_ALIKE and each[0] == sound[:1]]
        return sound in self._sounds or bool(get_close_matches(sound, longer, 1, ALIKE))


def _sound(word: str) -> str:
    """Is equal for common spellings of one name, such as Cori and Korey, or John and Jon."""
    for spelling, sound in (("ph", "f"), ("(?<=.)h", ""), ("ck?|q", "k"), ("z", "s"), ("(ey|ie|ee)$|y", "i")):
        word = re.sub(spelling, sound, word)
    return re.sub(r"(.)\1+", r"\1", re.sub("(?<=nn|ll|tt)e$", "", word))


def _parts_of(name: str) -> Iterator[tuple[str, ...]]:
    for part in name.split():
        words = tuple(bare_words(part))
        if UNSPACED.search(part):  # a family name and a given name, with nothing between them
            yield from (words, words[:2], words[-2:]) if len(words) <= 5 else [words]
        else:
            yield from [words] * (len(words) > 1)
            yield from ((word,) for word in words if len(word) > 1 and word not in _TITLES_AND_PARTICLES.split())
