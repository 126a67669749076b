"""Finds the recording that a saved result was made from, and notices if it has changed."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path, PurePath

from earmark.errors import AudioError
from earmark.files import PathLike, sha256_of, walk
from earmark.results.content import Content
from earmark.results.outputs import Output


def original_audio(
    result: Content, saved_at: Path | None, moved_to: PathLike | None = None, *, force: bool = False
) -> Path:
    """Returns the path of a result's recording.

    `moved_to` is the file, or a folder to search. With `force`, changed content is taken on trust.
    """
    changed = None
    for candidate in _candidates(result, saved_at, None if moved_to is None else Path(moved_to)):
        if candidate.is_file():
            if result.audio is None or _sha256(candidate) == result.audio.sha256:
                return candidate
            changed = changed or candidate
    if changed and force:
        return changed
    if changed:
        raise AudioError(
            f"its audio, {changed}, has changed since the result was made; "
            "point --audio at the original, or give --trust-audio if the sound and its timing are the same"
        )
    place = f"is not in {moved_to}" if moved_to else "has moved"
    raise AudioError(
        f"its audio, {result.source or 'which had no file name'}, {place}; point --audio at the file or its folder"
    )


def _candidates(result: Content, saved_at: Path | None, moved_to: Path | None) -> Iterator[Path]:
    source = PurePath(result.source or "-")
    if moved_to is not None:
        if moved_to.is_dir():
            yield from (moved_to.joinpath(*source.parts[n:]) for n in range(bool(source.anchor), len(source.parts)))
            files = _files_in(moved_to.absolute(), moved_to.stat().st_mtime_ns)
            yield from (path for path in files if path.name == source.name)
        else:
            yield moved_to
        return
    if saved_at and (remembered := Output.at(saved_at).remembered_audio):
        yield remembered
    yield Path(source)
    if saved_at:
        yield saved_at.with_name(source.name)
        yield from (folder / source for folder in saved_at.absolute().parents)


def _sha256(path: Path) -> str:
    status = path.stat()
    return _remembered_sha256(path.absolute(), (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=20_000)
def _remembered_sha256(path: Path, _seen: tuple[int, ...]) -> str:
    """A server goes through all of its recordings after each change of the voices."""
    return sha256_of(path)


@lru_cache(maxsize=1)
def _files_in(folder: Path, _changed: int) -> list[Path]:
    """Lists a folder's files, once for all the results of an archive."""
    return list(walk(folder, on_error=lambda _: None))
