"""Writes output files whole or not at all, and knows its own work from a person's edits.

Each output has a stamp: the hashes that earmark gave it, and the recipes behind them. The stamp is
written before the output takes its place and also lists the hash that it replaces, so that a crash at
any point leaves a file that is still known as ours.
"""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from earmark.errors import ResultError
from earmark.files import absolute, atomic, cache_folder, locked, scratch_beside, sha256_of, write_atomically

STAMPS = ".earmark"
_EMPTY = hashlib.sha256().hexdigest()  # such as mktemp leaves


class EditedError(ResultError):
    """A file in the way holds work that earmark cannot make again."""


@dataclass
class Output:
    """A file or a folder that earmark writes, with the stamp that tells what it last wrote there."""

    path: Path
    root: Path | None  # of a folder run, whose stamps lie within it; those of single files lie in the cache
    overwrite: bool = False
    audio: Path | None = None  # what it is made from; the stamp keeps this path, so that the output need not
    is_result: bool = False  # a saved result, whose place no export or report may take

    @classmethod
    def at(cls, path: Path, overwrite: bool = False) -> "Output":
        """Returns the output at a path, with the stamp that a folder run gave it, if one did."""
        path = absolute(path)
        runs = (cls(path, folder, overwrite) for folder in path.parents if (folder / STAMPS).is_dir())
        return next((each for each in runs if each.stamped), cls(path, None, overwrite))

    @property
    def _stamp_path(self) -> Path:
        folder = self.root / STAMPS if self.root else cache_folder() / "stamps"
        key = self.path.relative_to(self.root) if self.root else self.path.resolve()
        return folder / hashlib.sha256(os.fsencode(key.as_posix())).hexdigest()[:32]

    @property
    def _stamp(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._stamp_path.read_bytes()))
        except (OSError, ValueError):
            return {"new": None, "old": None, "recipe": None}

    def lock(self) -> AbstractContextManager[None]:
        return locked(self._stamp_path.with_suffix(".lock"))

    @property
    def stamped(self) -> bool:
        return self._stamp["new"] is not None

    @property
    def untouched(self) -> bool:
        """Whether it is there, just as earmark wrote it."""
        stamp = self._stamp
        return _digest(self.path) in {stamp["new"], stamp["old"]} - {None}

    @property
    def remembered_audio(self) -> Path | None:
        audio = self._stamp.get("audio")
        return Path(audio) if audio else None

    @property
    def last_recipe(self) -> Any:
        """What the file now there was made from, before any edits."""
        digest, stamp = _digest(self.path), self._stamp
        if digest is None:
            return None
        return stamp.get("older") if digest == stamp["old"] != stamp["new"] else stamp["recipe"]

    def is_made_from(self, recipe: Any) -> bool:
        """Tells whether the file is up to date. An edited file counts, unless it may be overwritten."""
        return self.last_recipe == recipe and (not self.overwrite or self.untouched)

    def is_replaceable(self, *also_ours: str | None) -> bool:
        """Tells whether writing here would lose nothing. `also_ours` are further hashes that would not be missed."""
        stamp = self._stamp
        ours = () if self._holds_a_result else (stamp["new"], stamp["old"])
        return self.overwrite or _digest(self.path) in (None, _EMPTY, *ours, *also_ours)

    def check_replaceable(self, *also_ours: str | None) -> None:
        if not self.is_replaceable(*also_ours):
            cause = "is a saved result" if self._holds_a_result else "was edited, or is not earmark's"
            raise EditedError(f"{self.path} {cause}; --overwrite replaces it")

    @property
    def _holds_a_result(self) -> bool:
        """Whether a saved result was written here. An older stamp has no mark for that, but its recipe tells."""
        stamp = self._stamp
        return bool(stamp.get("result", self.path.suffix == ".json" and isinstance(stamp["recipe"], dict)))

    def write_bytes(self, recipe: Any, content: bytes, *, overwrite: bool = False) -> None:
        replace(self, overwrite=self.overwrite or overwrite).write(recipe, lambda scratch: scratch.write_bytes(content))

    def write(self, recipe: Any, make: Callable[[Path], object], *, folder: bool = False) -> None:
        """Writes the file or folder, by way of a scratch path that `make` fills."""
        with self._replacing_folder(recipe) if folder else self.replacing(recipe) as scratch:
            make(scratch)

    @contextmanager
    def replacing(self, recipe: Any) -> Iterator[Path]:
        """Yields a path to fill."""
        with self._failing_clearly(), atomic(self.path) as scratch:
            yield scratch
            if scratch != self.path:  # a pipe or device is written to directly
                self._claim(scratch, recipe)

    def delete(self) -> None:
        """Deletes the file, and its stamp too, since that names the recording."""
        with self._failing_clearly():
            stamp = self._stamp_path
            self.path.unlink(missing_ok=True)
            stamp.unlink(missing_ok=True)

    @contextmanager
    def _failing_clearly(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ResultError(f"cannot write {self.path}: {error.strerror}") from error

    @contextmanager
    def _replacing_folder(self, recipe: Any) -> Iterator[Path]:
        with self._failing_clearly():
            scratch, replaced = scratch_beside(self.path), scratch_beside(self.path)
            try:
                yield scratch
                self._claim(scratch, recipe)
                if self.path.exists():
                    self.path.rename(replaced)
                scratch.rename(self.path)
            finally:
                for leftover in (scratch, replaced):
                    shutil.rmtree(leftover, ignore_errors=True)

    def _claim(self, scratch: Path, recipe: Any) -> None:
        """Stamps the scratch file as the coming output, or raises an error if it may not take that place."""
        new = _digest(scratch)
        self.check_replaceable(new)
        audio = str(absolute(self.audio)) if self.audio else self._stamp.get("audio")
        stamp = {"new": new, "old": _digest(self.path), "recipe": recipe, "audio": audio, "older": self.last_recipe}
        write_atomically(self._stamp_path, json.dumps(stamp | {"result": self.is_result}).encode())


@contextmanager
def sparing_edits() -> Iterator[None]:
    """An export that someone has edited is left alone with a warning, and stops nothing else."""
    try:
        yield
    except EditedError as error:
        logging.getLogger(__name__).warning("%s", error)


def basis_of(saved: bytes) -> str:
    """Returns the hash of a saved result, which is the recipe of a folder run's exports of it."""
    return hashlib.sha256(saved).hexdigest()


def _digest(path: Path) -> str | None:
    """Returns the hash of a file or a whole folder, and None for anything else."""
    if path.is_dir():
        inside = [(each.name, _digest(each)) for each in sorted(path.iterdir())]
        return hashlib.sha256(ascii(inside).encode()).hexdigest()
    return sha256_of(path) if path.is_file() else None
