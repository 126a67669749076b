"""`earmark edit`: corrections in the terms that people type, with an account of what they changed."""

import logging
import os
import re
import time
from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import msgspec

from earmark.archive import editing
from earmark.archive.saved import OnError, Results, for_each, given_paths, result_files
from earmark.archive.search_index import results_holding
from earmark.errors import OptionError, ResultError
from earmark.files import PathLike
from earmark.progress import Progress, reporting
from earmark.results import edits
from earmark.results.content import Content
from earmark.results.edits import Assign, Command, Edit, Merge, Name, Redact, Retext
from earmark.results.folding import bare_words
from earmark.results.history import History, Maker
from earmark.results.replacing import Replacements, lines_of, rules_in
from earmark.results.rows import counted, short_clock
from earmark.results.words import spaced_words
from earmark.timeline import Span, Word
from earmark.voices.names import UNKNOWN

NAMELESS = ("new", UNKNOWN)  # in place of a speaker: someone who is not listed yet, and has no name


class _Asked(msgspec.Struct):
    replace: dict[str, str]
    assign: list[tuple[float, float, str]]
    merge: dict[str, str]
    redact: list[tuple[float, float]]


def edit(
    results: Results,
    *,
    replace: Mapping[str, str] | PathLike | None = None,
    assign: Sequence[tuple[float, float, str]] = (),
    merge: Mapping[str, str] | None = None,
    redact: Sequence[tuple[float, float]] = (),
    undo: bool = False,
    voices: PathLike | None = None,
    on_error: OnError = None,
    progress: Progress | None = None,
) -> dict[Path, list[str]]:
    """Corrects saved results, and returns a line for each change in each result that has changed.

    `replace` maps old words to new ones, or is a file of OLD=NEW lines. `assign` and `redact` take seconds.
    A speaker is an id or a name. The edits of one call are one step, which `undo` takes back.
    """
    if isinstance(replace, str | os.PathLike):
        replace = rules_in(lines_of(Path(replace)))
    try:
        keywords = {"replace": replace or {}, "assign": assign, "merge": merge or {}, "redact": redact}
        asked = msgspec.convert(msgspec.to_builtins(keywords, enc_hook=float), _Asked)  # the hook is for NumPy's times
    except (msgspec.ValidationError, TypeError) as error:
        raise OptionError(f"an edit is not in the form that it takes ({error})") from error
    rules, timed = Replacements(asked.replace), bool(asked.assign or asked.merge or asked.redact)
    given = given_paths(results)
    single = len(given) == 1 and not given[0].is_dir()
    if undo == bool(rules.rules or timed):
        raise OptionError("give --replace, --assign, --merge or --redact, or else --undo alone")
    if timed and not single:
        raise OptionError("times and speakers belong to one result, so --assign, --merge and --redact take one file")
    command, used = Command(time.time()), Counter[str]()

    def work(path: Path) -> tuple[Path, list[str]]:
        step = _Step(voices)
        makers: list[Maker] = [lambda _: [command]]
        makers += [partial(step.assigning, Span(start, end), who) for start, end, who in asked.assign]
        makers += [partial(step.merging, who, into) for who, into in asked.merge.items()]
        makers += [partial(step.replacing, rules, used)] * bool(rules.rules)
        makers += [partial(step.redacting, Span(start, end)) for start, end in asked.redact]
        editing.edit(path, *makers, voices=voices)
        return path, step.lines

    with reporting(progress):
        if undo:
            return _undone(given[0], voices) if single else _undone_in_all(result_files(given), voices, on_error)
        files = given if single else results_holding(given, map(bare_words, rules.rules), on_error)
        changes = {path: lines for path, lines in for_each(files, work, on_error) if lines}
    if unused := [f'"{old}"' for old in rules.rules if not used[old]]:
        more = f" and {len(unused) - 5:,} more" * (len(unused) > 5)
        logging.getLogger(__name__).warning("nothing to replace for %s%s", ", ".join(unused[:5]), more)
    return changes


@dataclass
class _Step:
    """Makes the edits of one result, and notes in `lines` what each of them changes."""

    voices: PathLike | None
    lines: list[str] = field(default_factory=list)

    def assigning(self, span: Span, who: str, view: Content) -> list[Edit]:
        id = _speaker_meant(view, who)
        name = None if who.casefold() in NAMELESS else who
        made = edits.assigning(view, span, id) if id else editing.introducing(view, span, name, self.voices)
        staying = {id, *(each.speaker.id for edit in made if isinstance(edit, Assign) for each in edit.spared)} - {None}
        words = _words(view, lambda word: span.start <= (word.start + word.end) / 2 < span.end, but_for=staying)
        if id is None or words or any(t.speaker not in staying and t.shared_with(span) > 0 for t in view.turns or ()):
            label = _called(view, id) if id else "a new speaker" + f", {who}" * bool(name)
            self.lines.append(f"gave {_times(span, view)} to {label}" + f": {_quoted(words)}" * bool(words))
            return made
        return []

    def merging(self, who: str, into: str, view: Content) -> list[Edit]:
        gone, kept = (view.speaker(_speaker_meant(view, each) or each).id for each in (who, into))
        self.lines.append(f"merged {_called(view, gone)} into {_called(view, kept)}")
        return edits.merging(view, gone, kept)

    def replacing(self, rules: Replacements, used: Counter[str], view: Content) -> list[Edit]:
        texts, counts = rules.applied_to(view)
        used.update(counts)
        for old, count in counts.items():
            change = f'replaced "{old}" with "{new}"' if (new := rules.rules[old]) else f'removed "{old}"'
            self.lines.append(f"{change} in {counted(count, 'place')}")
        return list(edits.retexting_many(view, texts))

    def redacting(self, span: Span, view: Content) -> list[Edit]:
        made = edits.redacting(view, span)
        words = _words(view, lambda word: edits.is_redacted_by(span, word) and word.text.strip() != edits.REDACTED)
        hidden = _quoted(words) if words else "there are none now, but it holds for clips and for a new run"
        self.lines.append(f"redacted {counted(len(words), 'word')} in {_times(span, view)}: {hidden}")
        return made


def _speaker_meant(view: Content, who: str) -> str | None:
    """Finds a speaker by id, by name or by a part of a name. It returns None for someone new."""
    speakers, words = view.speakers or (), bare_words(who)
    if re.fullmatch(r"S\d+", who.upper()) or any(each.id == who for each in speakers):
        return view.speaker(who.upper() if all(each.id != who for each in speakers) else who).id
    if numbered := re.fullmatch(r"speaker (\d+)", who.casefold()):  # as the documents call them
        return view.speaker(f"S{numbered[1]}").id
    if who.casefold() in NAMELESS or not words:
        return None
    names = {each.id: bare_words(each.name or "") for each in speakers}
    meant = [id for id in names if names[id] == words] or [id for id in names if set(words) <= set(names[id])]
    if len(meant) > 1:
        raise OptionError(f"{who} could be {' or '.join(_called(view, id) for id in meant)}; give an id")
    return meant[0] if meant else None


def _called(view: Content, id: str) -> str:
    return f"{id} ({name})" if (name := view.speaker(id).name) else id


def _words(view: Content, wanted: Callable[[Word], bool], but_for: Container[str | None] = ()) -> list[Word]:
    segments = (each for each in view.segments or () if each.speaker not in but_for)
    return [word for each in segments for word in spaced_words(each) if wanted(word)]


def _quoted(words: Sequence[Word]) -> str:
    """Shows both ends, since those are what a person must check."""
    parts = [words] if len(words) <= 14 else [words[:7], words[-7:]]
    return '"' + " … ".join("".join(word.text for word in part).strip() for part in parts) + '"'


def _times(span: Span, view: Content) -> str:
    times = round(span.start, 3), round(min(span.end, view.duration), 3)
    return "-".join(short_clock(each) + f"{each % 1:.3f}".strip("0").rstrip(".") for each in times)


def _undone(path: Path, voices: PathLike | None, command: Command | None = None) -> dict[Path, list[str]]:
    steps = History.load(path).steps
    editing.undo(path, voices=voices, holding=command)
    step = next(each for each in reversed(steps) if command is None or command in each)
    nouns = {Name: "name", Merge: "merge", Assign: "assignment", Retext: "text change", Redact: "redaction"}
    counts = Counter(nouns[type(edit)] for edit in step if type(edit) in nouns)
    return {path: ["undid " + (", ".join(counted(count, noun) for noun, count in counts.items()) or "an empty step")]}


def _undone_in_all(files: Sequence[Path], voices: PathLike | None, on_error: OnError) -> dict[Path, list[str]]:
    """Takes back the latest `edit` alone. The results that it did not change keep their own last steps."""

    def commands_in(path: Path) -> tuple[Path, list[Command]]:
        return path, [edit for edit in History.load(path).edits if isinstance(edit, Command)]

    commands = dict(for_each(files, commands_in, on_error))
    latest = max((each for own in commands.values() for each in own), key=lambda each: each.time, default=None)
    if latest is None:
        raise ResultError("no `earmark edit` has changed these results; give one result to undo any other edit")
    changed = [path for path, own in commands.items() if latest in own]
    undone = for_each(changed, partial(_undone, voices=voices, command=latest), on_error)
    return {path: lines for each in undone for path, lines in each.items()}
