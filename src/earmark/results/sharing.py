"""What is left of a result to hand on: a part of it, or a copy that names nobody."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from earmark.errors import ResultError
from earmark.results.content import Content
from earmark.results.export_options import ExportOptions
from earmark.results.folding import UNSPACED, Located, bare_words, located_words
from earmark.results.rows import spelled_out
from earmark.results.words import spaced_words, timed, with_words
from earmark.timeline import Segment, Span, Speaker

S = TypeVar("S", bound=Span)

# On their own, these parts of a name say nothing about who is meant.
_TITLES_AND_PARTICLES = "dr mr mrs ms miss prof sir jr sr the of and de del der den di da du la le el al van von bin"
# These names are everyday English words too, so on their own they count only with a capital.
_EVERYDAY_WORDS = (
    "an art bill black brown can case chase cook day do don even faith field ford frank grace grant green guest guy "
    "hall he hill hope host house joy just king lane law little long love man mark may me min my no page park pat "
    "price ray rich rob rose so still stone sue summer sun to white will wood you young"
)


def shared(result: Content, options: ExportOptions) -> Content:
    if options.anonymize:  # first, since a quote may mention someone who does not speak in it
        result = _anonymous(result)
    if options.start is not None or options.end is not None:
        result = _part(result, Span(options.start or 0.0, result.duration if options.end is None else options.end))
    if not options.labels and result.speakers:
        result = replace(result, speakers=tuple(Speaker(each.id) for each in result.speakers))
    return result


def _part(result: Content, part: Span) -> Content:
    """A word belongs to the part if its middle does."""
    if part.start >= result.duration:
        raise ResultError(f"it ends at {result.duration:g} s, before {part.start:g} s")

    def cut(spans: Sequence[S] | None) -> tuple[S, ...] | None:
        inside = (each for each in spans or () if each.shared_with(part) > 0)
        kept = (replace(each, start=max(each.start, part.start), end=min(each.end, part.end)) for each in inside)
        return None if spans is None else tuple(kept)

    segments = []
    for segment in result.segments or ():
        words = spaced_words(segment) if segment.shared_with(part) >= 0 else []
        if kept := [word for word in words if part.start <= (word.start + word.end) / 2 <= part.end]:
            segments.append(with_words(segment, kept))
    turns = cut(result.turns)
    heard = {each.speaker for each in turns or ()} | {each.speaker for each in segments}
    return replace(
        result,
        duration=min(part.end, result.duration),
        speech=cut(result.speech),
        music=cut(result.music),
        speakers=result.speakers if turns is None else tuple(s for s in result.speakers or () if s.id in heard),
        turns=turns,
        segments=None if result.segments is None else tuple(segments),
    )


def _anonymous(result: Content) -> Content:
    """Lists what is kept, and not what is dropped, so that a field added later cannot leak."""
    spans = [*(result.turns or ()), *(result.segments or ())]
    used = dict.fromkeys([*(each.id for each in result.speakers or ()), *(each.speaker for each in spans)])  # type: ignore[attr-defined]
    ids = {id: id for id in used if id}
    if not all(re.fullmatch(r"S\d+", id) for id in ids):  # someone has typed names in their place
        ids = {id: f"S{number}" for number, id in enumerate(ids, 1)}
    called = [(name, each.id) for each in result.speakers or () for name in (each.name, each.maybe and each.maybe.name)]
    called += [(id, id) for id in ids if not re.fullmatch(r"S\d+", id)]
    names = _Names((name, f"[{spelled_out(ids[id])}]") for name, id in called if name)
    return Content(
        source=None,
        duration=result.duration,
        language=result.language,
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
            form: min(own) if len(own) == 1 else "[name]" for form, own in (parts | whole).items() if form
        }
        self._longest = max(map(len, self._stand_ins), default=0)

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
        bare = tuple(each.word for each in words)
        for count in range(len(bare), 0, -1):
            last = bare[count - 1]
            for form in (bare[:count], (*bare[: count - 1], last.removesuffix("s") if len(last) > 4 else last)):
                everyday = count == 1 and form[0] in _EVERYDAY_WORDS.split() and text[words[0].start].islower()
                if form in self._stand_ins and not everyday:
                    return count, self._stand_ins[form]
        return 0, ""


def _parts_of(name: str) -> Iterator[tuple[str, ...]]:
    for part in name.split():
        words = tuple(bare_words(part))
        if UNSPACED.search(part):  # a family name and a given name, with nothing between them
            yield from (words, words[:2], words[-2:]) if len(words) <= 5 else [words]
        else:
            yield from [words] * (len(words) > 1)
            yield from ((word,) for word in words if len(word) > 1 and word not in _TITLES_AND_PARTICLES.split())
