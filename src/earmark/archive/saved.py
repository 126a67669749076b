"""Going through saved JSON results, and writing them and their exports again."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from earmark.errors import FATAL, EarmarkError, OptionError, ResultError
from earmark.files import PathLike, places_below, walk, write_atomically
from earmark.progress import Progress, reporting, tracked
from earmark.results.content import utf8
from earmark.results.formats import WRITERS, writer_for
from earmark.results.outputs import Output, basis_of
from earmark.results.result import Result
from earmark.workers import Workers

T = TypeVar("T")
Results = PathLike | Iterable[PathLike]
"""JSON files, or folders of them."""
OnError = Callable[[EarmarkError], None] | None
"""Is told of each result that fails, and the rest go on. Without it the first failure is raised."""


def given_paths(results: Results) -> list[Path]:
    return [Path(each) for each in ([results] if isinstance(results, str | os.PathLike) else results)]


def result_files(results: Results) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise ResultError(f"cannot read {error.filename}: {error.strerror}") from error

    files: dict[str, Path] = {}
    for top in given_paths(results):
        for path in (p for p in walk(top, on_error=refuse) if p.suffix.lower() == ".json") if top.is_dir() else [top]:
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
    """In order."""

    def attempt(path: Path) -> T | EarmarkError:
        try:
            return work(path)
        except FATAL:
            raise
        except EarmarkError as error:
            return error if str(path) in str(error) else type(error)(f"{path}: {error}")

    outcomes = Workers(threads).map(attempt, files) if threads > 1 else map(attempt, files)
    for outcome in tracked(outcomes, len(files), "All results"):
        if not isinstance(outcome, EarmarkError):
            yield outcome
        elif on_error:
            on_error(outcome)
        else:
            raise outcome


def update_speakers(path: Path, old: Result, new: Result, audio: Path | None = None) -> None:
    """Rewrites a saved result, and the exports beside it. Keys that users have added to the JSON stay."""
    if new == old:
        return
    content, fresh = json.loads(path.read_bytes()), new.to_dict()
    content["speakers"] = [before | now for before, now in zip(content["speakers"], fresh["speakers"], strict=True)]
    content["models"] = fresh["models"]
    encoded = utf8(json.dumps(content, ensure_ascii=False) + "\n")
    saved, edited = Output.at(path), []
    saved.audio = audio
    # The exports go first, so that a run that is killed midway does it all again.
    beside = {format: Output.at(path.with_suffix(f".{format}")) for format in WRITERS if format != "json"}
    for format, output in beside.items():
        if output.path.is_file() and output.path != saved.path:
            if (output.root and output.untouched) or output.path.read_bytes() == old.encode(format):
                output.overwrite = True
                _write(output, None, new.encode(format))
            elif not output.untouched:  # or it is another command's output
                edited.append(output.path.name)
    if saved.untouched:
        _write(saved, saved.recipe, encoded)  # so that repeating the run that made it does not undo this
    else:  # someone's edits are in it, so it must not pass for earmark's own work
        try:
            write_atomically(path, encoded)
        except OSError as error:
            raise ResultError(f"cannot write {path}: {error.strerror}") from error
    if edited:
        raise ResultError(
            f"{path} is updated, but not {', '.join(edited)}, which someone edited; "
            "`earmark export --overwrite` replaces it"
        )


def export(
    results: Results,
    formats: str | Sequence[str],
    output: PathLike,
    *,
    overwrite: bool = False,
    on_error: OnError = None,
    progress: Progress | None = None,
) -> list[Path]:
    """Writes each result in each format into the folder `output`, and returns the files."""
    formats = [formats] if isinstance(formats, str) else list(formats)
    for format in formats:
        writer_for(format)
    if Path(output).is_file():
        raise OptionError(f"{output} is a file, and this call needs a folder")
    given = given_paths(results)
    files = result_files(given)
    place_of = places_below(Path(output), given)

    def write(path: Path) -> list[Path]:
        result, place = Result.load(path), place_of(path)
        stem = place.stem if place.suffix.lower() == ".json" else place.name
        targets = {format: place.with_name(f"{stem}.{format}") for format in formats}
        for format, target in targets.items():
            export_one(result, path, format, target, overwrite=overwrite)
        return list(targets.values())

    with reporting(progress):
        return [target for targets in for_each(files, write, on_error) for target in targets]


def export_one(result: Result, path: Path, format: str, target: Path, *, overwrite: bool) -> None:
    """`result` was loaded from `path`."""
    if not (target.exists() and target.samefile(path)):
        _write(Output.at(target, overwrite), basis_of(Output.at(path)), result.encode(format))
    elif format != "json":
        raise OptionError(f"{path} is the input, and would be written over")


def _write(output: Output, recipe: object, content: bytes) -> None:
    output.write(recipe, lambda scratch: scratch.write_bytes(content))
