"""Decides which recordings a run covers, and where each one's outputs go."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from earmark.audio.media_files import is_media
from earmark.errors import OptionError
from earmark.files import absolute, places_below, remove_scratch, walk
from earmark.results.outputs import STAMPS, Output

STANDARD_INPUT = "-"


@dataclass(frozen=True)
class Item:
    """One recording."""

    path: Path
    source: str  # as results and messages name it
    targets: dict[str, Path]  # by format
    root: Path | None = None  # the output folder, in a folder run
    found_by_walking: bool = False  # so it is passed over if it is not media
    stream: BinaryIO | None = None  # stands in for `path` when that is standard input


def plan_file(source: str, stream: BinaryIO | None, targets: dict[str, Path]) -> Item:
    path = Path(source)
    if path.exists() and any(target.exists() and target.samefile(path) for target in targets.values()):
        raise OptionError(f"{source} is the input, and would be written over")
    return Item(path, source, targets, stream=stream)


def plan_folder(
    inputs: Sequence[str], formats: Sequence[str], root: Path, on_error: Callable[[OSError], None]
) -> list[Item]:
    """Outputs keep each input's path below the inputs' common folder, so no two collide."""
    if STANDARD_INPUT in inputs:
        raise OptionError("standard input has no name to use in a folder; give it alone, with one format")
    if root.exists() and not root.is_dir():
        raise OptionError(f"{root} is a file, and this call needs -o FOLDER")
    given = [Path(each) for each in inputs]
    place_of = places_below(root, given)
    items: dict[Path, Item] = {}
    for top in given:
        for path in walk(top, skip=root, on_error=on_error) if top.is_dir() else [top]:
            if path != top and _is_output(path, root):
                continue
            place = place_of(path)
            targets = {each: place.with_name(f"{place.name}.{each}") for each in formats}
            items.setdefault(place, Item(path, str(path), targets, root, path != top))
    written = {target.resolve() for item in items.values() for target in item.targets.values()}
    for item in items.values():
        if item.path.resolve() in written and (not item.found_by_walking or is_media(item.path)):
            raise OptionError(f"{item.path} is an input, and would be written over; choose another folder")
    return list(items.values())


def _is_output(path: Path, root: Path) -> bool:
    """Tells whether an earlier run wrote a file, for when outputs lie among the inputs."""
    path, root = absolute(path), absolute(root)
    return path.is_relative_to(root) and any(Output(each, root).stamped for each in (path, path.parent) if each != root)


def tidy(items: Sequence[Item]) -> None:
    """Removes what interrupted writes left where these items' outputs go."""
    stamps = {item.root / STAMPS for item in items if item.root}
    for folder in stamps | {target.parent for item in items for target in item.targets.values()}:
        remove_scratch(folder)
