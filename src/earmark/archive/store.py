"""A saved result on disk. Whoever changes one takes its lock, reads it afresh, and keeps its exports in step."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

from earmark.archive import search_index
from earmark.archive.exporting import exports_beside, refresh_exports
from earmark.files import PathLike
from earmark.results.edits import Retext
from earmark.results.history import History
from earmark.results.outputs import Output
from earmark.results.result import Result


class SavedResult:
    def __init__(self, path: PathLike, root: Path | None = None, audio: Path | None = None) -> None:
        """`root` is the folder of a folder run, and is found if not given. `audio` is where the recording is now."""
        self.path = Path(path)
        self.output = replace(Output(self.path, root) if root else Output.at(self.path), audio=audio, is_result=True)

    def lock(self) -> AbstractContextManager[object]:
        return self.output.lock()

    def load(self) -> History:
        history = History.load(self.path)
        retyped = any(isinstance(each, Retext) for each in history.edits)
        if "seal" in history.read_from or retyped or not self.output.stamped or self.output.untouched:
            return history
        return replace(history, fragile=True)  # it was changed by hand, and there is no seal to tell how

    def write(self, history: History, recipe: Any, before: History | None) -> None:
        """Saves a history in place of the one `before`.

        The caller holds the lock. The exports go first, so that a run that is killed midway does it all again.
        """
        content = history.encode()
        if before:
            refresh_exports(self.path, Result.of(before.view), Result.of(history.view), content)
        self.output.write_bytes(recipe, content, overwrite=True)
        if before and before.view.segments != history.view.segments:
            search_index.follow(self.path)

    def update(self, change: Callable[[History], History]) -> tuple[Result, Result]:
        """Applies a change to the result as it is by then, and returns the view before and after."""
        with self.lock():
            old = self.load()
            new = change(old)
            if new != old:
                self.write(new, self.output.last_recipe, old)  # so that repeating the first run does not undo this
        return Result.of(old.view), Result.of(new.view)

    def delete(self) -> None:
        """Erases the result, its words in the search index, and its unedited exports. It never touches a recording."""
        with self.lock():
            for export in exports_beside(self.path) if self.path.is_file() else ():
                if export.follows:
                    export.output.delete()
            self.output.delete()
        search_index.follow(self.path)
