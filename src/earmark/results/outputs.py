"""Writes output files whole or not at all, and knows its own work from a person's edits.

Each output has a stamp: the hashes that earmark gave it, and the recipe behind the newest. The stamp is
written before the output takes its place and also lists the hash that it replaces, so that a crash at
any point leaves a file that is still known as ours.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from earmark.errors import ResultError
from earmark.files import absolute, atomic, cache_folder, scratch_beside, sha256_of, write_atomically

STAMPS = ".earmark"
_EMPTY = hashlib.sha256().hexdigest()  # such as mktemp leaves


@dataclass
class Output:
    path: Path
    root: Path | None  # of a folder run, whose stamps lie within it; those of single files lie in the cache
    overwrite: bool = False
    audio: Path | None = None  # what it is made from; the stamp keeps this path, so that the output need not

    @classmethod
    def at(cls, path: Path, overwrite: bool = False) -> "Output":
        """With the stamp that a folder run gave it, if one did."""
        path = absolute(path)
        runs = (cls(path, folder, overwrite) for folder in path.parents if (folder / STAMPS).is_dir())
        return next((each for each in runs if each.stamped), cls(path, None, overwrite))

    @cached_property
    def _stamp_path(self) -> Path:
        folder = self.root / STAMPS if self.root else cache_folder() / "stamps"
        key = self.path.relative_to(self.root) if self.root else self.path.resolve()
        return folder / hashlib.sha256(os.fsencode(key.as_posix())).hexdigest()[:32]

    @cached_property
    def _stamp(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._stamp_path.read_bytes()))
        except (OSError, ValueError):
            return {"new": None, "old": None, "recipe": None}

    @property
    def stamped(self) -> bool:
        return self._stamp["new"] is not None

    @property
    def untouched(self) -> bool:
        """Whether it is there, just as earmark wrote it."""
        return _digest(self.path) in {self._stamp["new"], self._stamp["old"]} - {None}

    @property
    def remembered_audio(self) -> Path | None:
        return Path(self._stamp["audio"]) if self._stamp.get("audio") else None

    @property
    def recipe(self) -> Any:
        """What the file now there was made from. An edited file keeps its recipe, unless it may be overwritten."""
        digest = _digest(self.path)
        if digest is None:
            return None
        kept_edit = digest != self._stamp["old"] and not self.overwrite
        return self._stamp["recipe"] if digest == self._stamp["new"] or kept_edit else None

    def check_replaceable(self, *also_ours: str | None) -> None:
        ours = (None, _EMPTY, self._stamp["new"], self._stamp["old"], *also_ours)
        if not self.overwrite and _digest(self.path) not in ours:
            raise ResultError(f"{self.path} was edited, or is not earmark's; --overwrite replaces it")

    def write(self, recipe: Any, make: Callable[[Path], object], *, folder: bool = False) -> None:
        """`make` fills the path that it is given."""
        with self._replacing_folder(recipe) if folder else self.replacing(recipe) as scratch:
            make(scratch)

    @contextmanager
    def replacing(self, recipe: Any) -> Iterator[Path]:
        """Yields a path to fill."""
        with self._failing_clearly(), atomic(self.path) as scratch:
            yield scratch
            if scratch != self.path:  # a pipe or device is written to directly
                self._claim(scratch, recipe)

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
        new = _digest(scratch)
        self.check_replaceable(new)
        audio = str(absolute(self.audio)) if self.audio else self._stamp.get("audio")
        self._stamp = {"new": new, "old": _digest(self.path), "recipe": recipe, "audio": audio}
        write_atomically(self._stamp_path, json.dumps(self._stamp).encode())


def basis_of(saved: Output) -> str | None:
    """The recipe of the other formats that a folder run makes from a saved JSON result."""
    return sha256_of(saved.path) + saved.recipe["content"] if saved.recipe else None


def _digest(path: Path) -> str | None:
    """Of a file or a whole folder; None for anything else."""
    if path.is_dir():
        inside = [(each.name, _digest(each)) for each in sorted(path.iterdir())]
        return hashlib.sha256(ascii(inside).encode()).hexdigest()
    return sha256_of(path) if path.is_file() else None
