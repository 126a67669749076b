"""Writes saved results in other formats, and keeps the exports beside a result in step with it."""

import hashlib
import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from earmark.archive.saved import OnError, Results, for_each, given_paths, result_files
from earmark.errors import OptionError, ResultError
from earmark.files import PathLike, places_below
from earmark.progress import Progress, reporting
from earmark.results.export_options import ExportOptions
from earmark.results.formats import WRITERS, writer_for
from earmark.results.outputs import Output, basis_of, sparing_edits
from earmark.results.result import Result


def export(
    results: Results,
    formats: str | Sequence[str],
    output: PathLike,
    *,
    overwrite: bool = False,
    on_error: OnError = None,
    progress: Progress | None = None,
    **options: Any,
) -> list[Path]:
    """Writes each result in each format into the folder `output`, and returns the files.

    The options are those of `Result.render`.
    """
    formats = [formats] if isinstance(formats, str) else list(formats)
    with reporting(progress):
        written = export_each(results, formats, Path(output), options_for(formats, options), overwrite, on_error)
        return [target for _, targets in written for target in targets]


def options_for(formats: Sequence[str], keywords: Mapping[str, Any]) -> ExportOptions:
    options, needing_times = ExportOptions.of(keywords), [each for each in formats if writer_for(each).needs_times]
    if not options.times and len(needing_times) == len(formats):
        raise OptionError(f"{' and '.join(formats)} cannot do without times; txt, md and docx can")
    return options


def export_each(
    results: Results, formats: Sequence[str], folder: Path, options: ExportOptions, overwrite: bool, on_error: OnError
) -> Iterator[tuple[Path, list[Path]]]:
    """Yields each result with the files that were written from it."""
    if folder.is_file():
        raise OptionError(f"{folder} is a file, and this call needs a folder")
    given = given_paths(results)
    files = result_files(given)
    place_of = places_below(folder, given)

    def write(path: Path) -> tuple[Path, list[Path]]:
        result, place = Result.load(path), place_of(path)
        if options.anonymize:  # the same in every run, and not to be guessed from the name alone
            known_by = place.relative_to(folder).parts, result.audio and result.audio.sha256, result.duration
            place = folder / f"recording-{hashlib.sha256(ascii(known_by).encode()).hexdigest()[:10]}"
        stem = place.stem if place.suffix.lower() == ".json" else place.name
        written = []
        for format in formats:
            with sparing_edits():
                export_one(result, path, format, target := place.with_name(f"{stem}.{format}"), options, overwrite)
                written.append(target)
        return path, written

    return for_each(files, write, on_error)


def export_one(result: Result, path: Path, format: str, target: Path, options: ExportOptions, overwrite: bool) -> None:
    """`result` was loaded from `path`."""
    asked = options.changed()
    if not (target.exists() and target.samefile(path)):
        recipe = _recipe(basis_of(path.read_bytes()), asked)
        Output.at(target, overwrite).write_bytes(recipe, result.encode(format, **asked))
    elif format != "json" or asked:
        raise OptionError(f"{path} is the input, and would be written over")


def _recipe(basis: str, options: Mapping[str, Any]) -> Any:
    return {"basis": basis, "export": options} if options else basis


def exports_beside(path: Path) -> Iterator[tuple[str, Output, dict[str, Any], bool]]:
    """Yields each one's format, file and options, and whether it is known to be this result's and unedited."""
    for format in (each for each in WRITERS if each != "json"):
        output = Output.at(path.with_suffix(f".{format}"))
        if not output.path.is_file() or output.path.samefile(path):
            continue
        made_from = output.last_recipe
        options = made_from.get("export", {}) if isinstance(made_from, dict) else {}
        follows = output.untouched and (output.root or made_from == _recipe(basis_of(path.read_bytes()), options))
        yield format, output, options, bool(follows)


def refresh_exports(path: Path, old: Result, new: Result, saved: bytes) -> None:
    """Rewrites the exports beside a result, such as show.srt beside show.json. `saved` is the new JSON.

    Each keeps the options that it was written with, so that one without names never gains them.
    """
    for format, output, options, follows in exports_beside(path):
        try:
            if follows or output.path.read_bytes() == old.encode(format, **options):
                output.write_bytes(_recipe(basis_of(saved), options), new.encode(format, **options), overwrite=True)
                continue
            output.check_replaceable()  # it is edited, or is another command's output
        except ResultError as error:
            logging.getLogger(__name__).warning("%s", error)
