"""Takes a person's name out of saved results, and out of the edits that lie under them."""

import json
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from earmark.archive.saved import OnError, Results, for_each, result_files
from earmark.archive.store import SavedResult
from earmark.results.edits import Edit, Name
from earmark.results.history import History
from earmark.timeline import Speaker
from earmark.voices.library import Person
from earmark.voices.names import name_key


def forget(results: Results, person: Person, *, set_by_hand: bool, on_error: OnError = None) -> None:
    """Names that were matched by voice always go. Where someone says the name, it stays."""
    traces = [each.encode() for each in (person.id, *person.former_ids)]
    traces += [json.dumps(person.name, ensure_ascii=only_ascii).encode() for only_ascii in (False, True)]

    def work(path: Path) -> None:
        content = path.read_bytes()
        if any(trace in content for trace in traces):  # a hundred times as quick as loading it
            SavedResult(path).update(lambda history: _without(history, person, set_by_hand))

    list(for_each(result_files(results), work, on_error))


def _without(history: History, person: Person, set_by_hand: bool) -> History:
    def is_them(name: str | None, id: str | None) -> bool:
        return id in (person.id, *person.former_ids) if id else name_key(name or "") == name_key(person.name)

    def unnamed(speaker: Speaker) -> Speaker:
        guesses = [each for each in (speaker, speaker.maybe) if each]
        return Speaker(speaker.id) if any(is_them(each.name, each.person) for each in guesses) else speaker

    speakers = history.machine.speakers and tuple(map(unnamed, history.machine.speakers))
    guessed = {each.id: each.person or each.name for each in speakers or ()}

    def blanked(edit: Edit) -> Edit:
        if isinstance(edit, Name) and is_them(edit.rejected, None):
            return structs.replace(edit, rejected=person.id)
        if isinstance(edit, Name) and set_by_hand and is_them(edit.name, edit.person):
            # The name that they had replaced is as wrong as it was.
            return Name(edit.speaker, None, rejected=guessed.get(edit.speaker.id) or person.id)
        return edit

    steps = tuple(tuple(map(blanked, step)) for step in history.steps)
    return history.replayed(replace(history.machine, speakers=speakers), steps)
