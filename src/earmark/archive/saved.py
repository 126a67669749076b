"""Goes through saved JSON results, so that one bad result stops no other."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from earmark.errors import FATAL, EarmarkError, ResultError
from earmark.files import PathLike, names_below
from earmark.progress import tracked
from earmark.workers import Workers

T = TypeVar("T")
Results = PathLike | Iterable[PathLike]
"""JSON files, or folders of them."""
OnError = Callable[[EarmarkError], None] | None
"""Is told of each result that fails, and the rest go on. Without it the first failure is raised."""


def given_paths(results: Results) -> list[Path]:
    return [Path(each) for each in ([results] if isinstance(results, str | os.PathLike) else results)]


def names_in(folder: Path, skip: Path | None = None) -> Iterator[str]:
    """Yields the relative names of the JSON files below a folder, but not of those below `skip`."""

    def refuse(error: OSError) -> None:
        raise ResultError(f"cannot read {error.filename}: {error.strerror}") from error

    return names_below(folder, ".json", skip=skip, on_error=refuse)


def result_files(results: Results, *, skip: Path | None = None) -> list[Path]:
    """Lists the files that `results` stands for, each once. `skip` is a folder for outputs, which is not searched."""
    files: dict[str, Path] = {}
    for top in given_paths(results):
        for path in (top / name for name in names_in(top, skip)) if top.is_dir() else [top]:
            files.setdefault(os.path.realpath(path), path)
    if not files:
        raise ResultError("found no JSON result")
    return list(files.values())


def for_each(
    files: Sequence[Path],
    work: Callable[[Path], T],
    on_error: OnError,
    threads: int = 1,
) -> Iterator[T]:
    """Yields what `work` gives for each file, in their order. A failure goes to `on_error`, with the file's name."""

    def attempt(path: Path) -> T | EarmarkError:
        try:
            return work(path)
        except FATAL:
            raise
        except EarmarkError as error:
            return error if str(path) in str(error) else type(error)(f"{path}: {error}")
        except Exception as error:  # a fault of ours
            logging.getLogger(__name__).debug("failed on %s", path, exc_info=True)
            return ResultError(f"{path}: {type(error).__name__}: {error}")

    outcomes = Workers(threads).map(attempt, files) if threads > 1 else map(attempt, files)
    for outcome in tracked(outcomes, len(files), "All results"):
        if not isinstance(outcome, EarmarkError):
            yield outcome
        elif on_error:
            on_error(outcome)
        else:
            raise outcome
