"""Replaces whole words in a result's text, by rules that a person gives."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path

from earmark.errors import OptionError
from earmark.results.content import Content
from earmark.results.edits import REDACTED
from earmark.results.folding import UNSPACED
from earmark.results.rows import one_line

_APOSTROPHES = "'’"
_CONTRACTIONS = re.compile(r"(?:s|t|d|m|ll|re|ve)\b", re.IGNORECASE)  # what follows the apostrophe in "don't"
_NO_RULE = re.compile(r"|# .*|#[^=]*")  # "#metoo=#MeToo" is a rule
_AFTER_A_FILLER = re.compile(r"[,.…]*[ ]*")
_SAME_SPEAKER, _OTHER_SPEAKER = "\n", "\0"  # between segments; only the first is a space to a phrase


def rules_in(lines: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Reads lines of OLD=NEW. Each comes after the words that say where it was given."""
    rules: dict[str, str] = {}
    for place, line in lines:
        old, equals, new = map(_tidy, line.partition("="))
        if not (old and equals) or new.startswith((">", "=")):
            raise OptionError(f"{place} must be OLD=NEW, not {line[:60]!r}")
        if rules.setdefault(old, new) != new:
            raise OptionError(f"{place} replaces {old!r} with {new!r}, but it is already replaced with {rules[old]!r}")
    return rules


def lines_of(path: Path) -> list[tuple[str, str]]:
    """Returns a file's lines for `rules_in`, without blank lines and comments."""
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except OSError as error:
        raise OptionError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise OptionError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    if any("\0" in line for line in lines):
        raise OptionError(f"{path} is not UTF-8 text; save it as UTF-8")
    kept = [(f"line {n} of {path}", line) for n, line in enumerate(lines, 1) if not _NO_RULE.fullmatch(_tidy(line))]
    if not kept:
        raise OptionError(f"{path} has no line of OLD=NEW")
    return kept


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", one_line(text)).split())


class Replacements:
    """All rules apply at once and the longest first, so that no rule acts on what another has written.

    Old words in lower case match any case. With a capital they match only as given, so "US" leaves "us" alone.
    """

    def __init__(self, rules: Mapping[str, str]) -> None:
        if not all(map(_tidy, rules)):
            raise OptionError("a replacement is some words, and the text to put in their place")
        self.rules = {_tidy(old): _tidy(new) for old, new in rules.items()}

    def applied_to(self, view: Content) -> tuple[dict[int, str], Counter[str]]:
        """Returns the new text of each segment that changes, by index, and how often each rule was used."""
        segments = view.segments or ()
        before = [_tidy(each.text) for each in segments]
        joints = [_SAME_SPEAKER if a.speaker == b.speaker else _OTHER_SPEAKER for a, b in pairwise(segments)]
        text = "".join(each + joint for each, joint in zip(before, [*joints, ""], strict=False))
        parts, openings, position, counts = list[str](), list[int](), 0, Counter[str]()
        for start, end, old in sorted(self._matches(text), key=lambda m: (m[0], -m[1], m[2] is not None, m[2] or "")):
            if start < position:
                continue
            found, kept = text[start:end], text[position:start]
            new = found if old is None else _cased_like(found, old, self.rules[old])
            if old is not None and _tidy(new) != _tidy(found):
                counts[old] += 1
                found = new + (_SAME_SPEAKER + new * (new == REDACTED)) * found.count(_SAME_SPEAKER)
            if not new:
                kept, end, opened = _without_its_comma(text, position, start, end)
                openings += [len(parts) + 2] * opened
            parts += [kept, found]
            position = end
        parts.append(text[position:])
        for first in openings:  # the next word opens the sentence now
            if (n := next((n for n in range(first, len(parts)) if parts[n]), None)) is not None:
                parts[n] = parts[n][0].upper() + parts[n][1:]
        after = map(_tidy, re.split(f"[{_SAME_SPEAKER}{_OTHER_SPEAKER}]", "".join(parts)))
        return {n: new for n, (old, new) in enumerate(zip(before, after, strict=False)) if new != old}, counts

    def _matches(self, text: str) -> Iterator[tuple[int, int, str | None]]:
        """Yields each place with the old words of its rule, or with None if it is to stay as it is."""
        yield from ((*match.span(), None) for match in re.finditer(re.escape(REDACTED), text))
        lowered = text.lower()
        for old, new in self.rules.items():
            if re.split(f"[ {_APOSTROPHES}]", old.lower())[0] in lowered:  # a pattern is slow to compile
                yield from ((start, end, old) for start, end in _places_of(old, text, any_case=old == old.lower()))
                if len(new) > len(old):  # with Lee=Ann Lee, "Ann Lee" is right already
                    yield from (
                        (start, end, None) for start, end in _places_of(new, text) if old.lower() in new.lower()
                    )


def _without_its_comma(text: str, position: int, start: int, end: int) -> tuple[str, int, bool]:
    """For a word that is removed, returns the text to keep since `position`, and where the text goes on.

    It also tells whether the word opened a sentence with a capital.
    """
    kept, before = text[position:start], text[max(start - 2, 0) : start]
    if not before or before[-1] in (_SAME_SPEAKER, _OTHER_SPEAKER) or before in (". ", "? ", "! "):
        marks = _AFTER_A_FILLER.match(text, end)
        return kept, marks.end() if marks else end, text[start].isupper()
    if text[end : end + 1] in (".", "?", "!"):
        return kept.rstrip(" ,"), end, False
    return kept.rstrip(" "), end + (text[end : end + 1] == ","), False


def _places_of(words: str, text: str, *, any_case: bool = False) -> Iterator[tuple[int, int]]:
    pattern = re.sub(f"[{_APOSTROPHES}]", f"[{_APOSTROPHES}]", r"\s+".join(map(re.escape, words.split())))
    search, position = re.compile(pattern, re.IGNORECASE * any_case).search, 0
    while match := search(text, position):
        position = match.start() + 1
        if _is_an_edge(text, match.start()) and _is_an_edge(text, match.end()):
            yield match.span()


def _is_an_edge(text: str, index: int) -> bool:
    """Tells whether a word may start or end here. One ends before the "'s" of a possessive, but not inside "don't"."""
    before, after = text[max(index - 1, 0) : index], text[index : index + 1]
    if not before or not after or UNSPACED.match(before) or UNSPACED.match(after):
        return True
    if after in _APOSTROPHES and _in_a_word(before):
        return text[index + 1 : index + 2].lower() != "t" or not _CONTRACTIONS.match(text, index + 1)
    if before in _APOSTROPHES and index > 1 and _in_a_word(text[index - 2]):
        return not _CONTRACTIONS.match(text, index)
    return not (_in_a_word(before) and _in_a_word(after))


def _in_a_word(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


def _cased_like(found: str, old: str, new: str) -> str:
    """A sentence keeps its capital, unless the rule is there to change the case."""
    opens = found[:1].isupper() and old[:1].islower() and new.islower() and new != old
    return new[0].upper() + new[1:] if opens else new
