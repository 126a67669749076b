"""Writes saved results in other formats, and keeps the exports beside a result in step with it."""

from collections.abc import Sequence
from pathlib import Path

from earmark.archive.saved import OnError, Results, for_each, given_paths, result_files
from earmark.errors import OptionError
from earmark.files import PathLike, places_below
from earmark.progress import Progress, reporting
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
        written = []
        for format in formats:
            with sparing_edits():
                export_one(result, path, format, target := place.with_name(f"{stem}.{format}"), overwrite=overwrite)
                written.append(target)
        return written

    with reporting(progress):
        return [target for targets in for_each(files, write, on_error) for target in targets]


def export_one(result: Result, path: Path, format: str, target: Path, *, overwrite: bool) -> None:
    """`result` was loaded from `path`."""
    if not (target.exists() and target.samefile(path)):
        Output.at(target, overwrite).write_bytes(basis_of(path.read_bytes()), result.encode(format))
    elif format != "json":
        raise OptionError(f"{path} is the input, and would be written over")


def refresh_exports(path: Path, old: Result, new: Result, saved: bytes) -> None:
    """Rewrites the exports beside a result, such as show.srt beside show.json. `saved` is the new JSON."""
    for format in (each for each in WRITERS if each != "json"):
        output = Output.at(path.with_suffix(f".{format}"))
        if not output.path.is_file() or output.path.samefile(path):
            continue
        follows = output.untouched and (output.root or output.last_recipe == basis_of(path.read_bytes()))
        if follows or output.path.read_bytes() == old.encode(format):
            output.write_bytes(basis_of(saved), new.encode(format), overwrite=True)
        else:  # it is edited, or is another command's output
            with sparing_edits():
                output.check_replaceable()
