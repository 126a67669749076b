"""Makes a copy of a result that names none of its speakers, in its labels or in its text."""

import re
from dataclasses import replace

from earmark.results.content import Content
from earmark.results.mentions import SOMEONE, Mentions
from earmark.results.rows import spelled_out
from earmark.results.words import spaced_words, timed
from earmark.timeline import Segment, Speaker, Turn


def anonymous(result: Content) -> Content:
    """Lists what is kept, and not what is dropped, so that a field added later cannot leak."""
    ids = _new_ids(result)
    called = [(each.name, each.id) for each in result.speakers or () if each.name]
    called += [(id, id) for id in ids if not re.fullmatch(r"S\d+", id)]
    guesses = [(each.maybe.name, SOMEONE) for each in result.speakers or () if each.maybe]
    stand_ins = [*((name, f"[{spelled_out(ids[id])}]") for name, id in called), *guesses]
    mentions = Mentions(stand_ins, " ".join(each.text for each in result.segments or ()))
    return Content(
        source=None,
        duration=result.duration,
        language=result.language,
        options={key: value for key, value in result.options.items() if key in ("task", "translate")},
        speech=result.speech,
        music=result.music,
        speakers=result.speakers and tuple(map(Speaker, dict.fromkeys(ids[each.id] for each in result.speakers))),
        turns=result.turns and tuple(replace(each, speaker=ids.get(each.speaker, "")) for each in result.turns),
        segments=result.segments
        and tuple(
            replace(_without_names(each, mentions), speaker=ids.get(each.speaker or "")) for each in result.segments
        ),
    )


def _new_ids(result: Content) -> dict[str, str]:
    """Returns the id that each speaker has in the copy. Speakers with the same name are one person, and share one."""
    spoken: list[Turn | Segment] = [*(result.turns or ()), *(result.segments or ())]
    used = dict.fromkeys([*(each.id for each in result.speakers or ()), *(each.speaker for each in spoken)])
    ids = {id: id for id in used if id}
    if not all(re.fullmatch(r"S\d+", id) for id in ids):  # someone has typed names in their place
        ids = {id: f"S{number}" for number, id in enumerate(ids, 1)}
    by_name: dict[str, str] = {}
    return ids | {s.id: by_name.setdefault(s.name, ids[s.id]) for s in result.speakers or () if s.name}


def _without_names(segment: Segment, mentions: Mentions) -> Segment:
    """The words are always made again from the text, since they may hold a name that the text has lost."""
    text, words = mentions.hidden_in(segment.text), spaced_words(segment)
    if text != segment.text:
        words = timed(f" {text.strip()}", words, segment)
    return replace(segment, text=text, words=tuple(replace(word, text=word.text.strip()) for word in words))
