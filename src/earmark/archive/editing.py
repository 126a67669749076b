"""People's corrections of a saved result. The command, Python and the page all make them here."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial

from earmark.archive.samples import follow_edits
from earmark.archive.store import SavedResult
from earmark.errors import OptionError, ResultError, VoicesError
from earmark.files import PathLike
from earmark.results.content import Content
from earmark.results.edits import Edit, assigning, naming, unnaming
from earmark.results.history import History, Maker
from earmark.results.overlay import applied
from earmark.results.result import Result
from earmark.timeline import Span
from earmark.voices.library import library_for
from earmark.voices.names import UNKNOWN, checked_name, name_key


def edit(result: PathLike, *makers: Maker, voices: PathLike | None = None) -> Result:
    """Makes one step of edits. Each maker is given the view as the makers before it have left it."""
    return _changed(result, lambda history: history.adding(*makers), voices)


def undo(result: PathLike, *, voices: PathLike | None = None, holding: Edit | None = None) -> Result:
    """Takes back the last step of edits, or the last that holds a certain edit."""

    def undone(history: History) -> History:
        last = max((n for n, step in enumerate(history.steps) if holding is None or holding in step), default=None)
        if last is None:
            raise ResultError(f"{result} has no edit to undo")
        return history.replayed(steps=history.steps[:last] + history.steps[last + 1 :])

    return _changed(result, undone, voices)


def _changed(result: PathLike, change: Callable[[History], History], voices: PathLike | None) -> Result:
    """Changes a saved result. The library's samples that were cut from its speakers follow."""

    def with_samples(old: History) -> History:
        new = change(old)
        moved = (old.view.speakers, old.view.turns) != (new.view.speakers, new.view.turns)
        if moved and (library := library_for(voices, must_exist=False)):
            follow_edits(library, old, new)
        return new

    return SavedResult(result).update(with_samples)[1]


def correct(
    result: PathLike, names: Mapping[str, str | None], *, withdraw: Iterable[str] = (), voices: PathLike | None = None
) -> Result:
    """Records who some speakers are, by id. None or "unknown" says that one has no name. It needs no audio.

    A speaker whose correction is withdrawn has the machine's name again.
    """
    makers = [partial(unnaming, id=id) for id in withdraw]
    makers += [partial(calling, id=id, name=name, voices=voices) for id, name in names.items()]
    return edit(result, *makers, voices=voices)


def introducing(view: Content, span: Span, name: str | None, voices: PathLike | None = None) -> list[Edit]:
    """Gives all that is said in `span` to a new speaker, who may have a name."""
    made, known = assigning(view, span, None), {each.id for each in view.speakers or ()}
    after = applied(view, made, view)
    new = [each.id for each in after.speakers or () if name and each.id not in known]
    return made + [edit for id in new for edit in calling(after, id, name, voices)]


def calling(view: Content, id: str, name: str | None, voices: PathLike | None = None) -> list[Edit]:
    """Names a speaker as someone typed it, but with the person's id and spelling if the library has them."""
    if name is None or name_key(name) == UNKNOWN:
        return naming(view, id, None)
    name = checked_name(name)
    if other := next((each.id for each in view.speakers or () if name_key(each.id) == name_key(name)), None):
        raise OptionError(f"{other} is a speaker's id, not a name; `earmark edit --merge {id}={other}` joins two")
    if library := library_for(voices):
        with suppress(VoicesError):
            person = library.person(name)
            return naming(view, id, person.name, person.id)
    return naming(view, id, name)
