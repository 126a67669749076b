"""Writes saved results in other formats, and keeps the exports beside a result in step with it."""

import hashlib
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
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
    """Makes the options of an export, and refuses those that none of the formats can follow."""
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
    files = result_files(given, skip=folder)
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
    """Writes one format of `result`, which was loaded from `path`."""
    asked = options.changed()
    if not (target.exists() and target.samefile(path)):
        output = Output.at(target, overwrite)
        output.write_bytes(_recipe(output, path, path.read_bytes(), asked), result.encode(format, **asked))
    elif format != "json" or asked:
        raise OptionError(f"{path} is the input, and would be written over")


def _recipe(export: Output, path: Path, saved: bytes, options: Mapping[str, Any]) -> Any:
    """Says what an export is made from. A folder run knows its own by the hash of the result, which is `saved`."""
    return basis_of(saved) if export.root and not options else {"of": str(path.resolve()), "export": options}


@dataclass(frozen=True)
class Export:
    """A file beside a result that has its name, such as show.srt beside show.json."""

    format: str
    output: Output
    options: dict[str, Any]  # that it was written with
    follows: bool  # it is known to be made from this result, and nobody has edited it


def exports_beside(path: Path) -> Iterator[Export]:
    for format in (each for each in WRITERS if each != "json"):
        output = Output.at(path.with_suffix(f".{format}"))
        if output.path.is_file() and not output.path.samefile(path):
            recipe = output.last_recipe if isinstance(output.last_recipe, dict) else {}
            is_ours = bool(output.root) or recipe.get("of") == str(path.resolve())
            yield Export(format, output, recipe.get("export", {}), is_ours and output.untouched)


def refresh_exports(path: Path, old: Result, new: Result, saved: bytes) -> None:
    """Rewrites the exports beside a result, and warns of those that it cannot. `saved` is the new JSON.

    Each keeps the options that it was written with, so that one without names never gains them.
    """
    for export in exports_beside(path):
        output, options = export.output, export.options
        try:
            if export.follows or output.path.read_bytes() == old.encode(export.format, **options):
                content = new.encode(export.format, **options)
                output.write_bytes(_recipe(output, path, saved, options), content, overwrite=True)
            else:
                cause = "was made by another command" if output.untouched else "was edited, or is not earmark's"
                raise ResultError(f"{output.path} {cause}, so it does not follow this change")
        except ResultError as error:
            logging.getLogger(__name__).warning("%s", error)
