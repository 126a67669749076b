"""Writing that leaves the whole file or nothing."""

import hashlib
import os
import re
import secrets
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath

PathLike = str | os.PathLike[str]
_PROCESS = secrets.token_hex(4)  # marks this process's scratch files


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a scratch path whose content replaces `path` if the block ends without an error."""
    if path.exists() and not path.is_file():  # a pipe or device must be written to, not replaced
        yield path
        return
    path = path.resolve()
    scratch = scratch_beside(path)
    try:
        scratch.touch(mode=path.stat().st_mode if path.exists() else 0o666)  # a private file stays private
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(content)


def scratch_beside(path: Path) -> Path:
    """An unused hidden name on the same file system."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".earmark-{_PROCESS}-{secrets.token_hex(4)}.part")


@contextmanager
def locked(lock_file: Path) -> Iterator[None]:
    """Waits for any other thread or process that holds this lock."""
    from filelock import FileLock

    lock_file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(lock_file).acquire(poll_interval=0.01):
        yield


def cache_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("EARMARK_CACHE") or platformdirs.user_cache_dir("earmark")).expanduser()


def absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100  (links are kept, as the user sees them)


def places_below(root: Path, given: Sequence[Path]) -> Callable[[Path], Path]:
    """Maps each path in or among those `given` into `root`, keeping what lies below their common folder."""
    depth = common_depth([absolute(path if path.is_dir() else path.parent) for path in given])
    return lambda path: root.joinpath(*parts_below(absolute(path), depth))


def common_depth(folders: Sequence[PurePath]) -> int:
    """How many leading parts the absolute `folders` share. On two Windows drives they share none."""
    lines = ([*reversed(folder.parents), folder] for folder in folders)
    return sum(len(set(level)) == 1 for level in zip(*lines, strict=False))


def parts_below(path: PurePath, depth: int) -> tuple[str, ...]:
    """The parts after the first `depth`. A drive among them becomes plain names: C, or a server and its share."""
    return path.parts[depth:] if depth else (*re.findall(r"[^\\/:?]+", path.drive), *path.parts[1:])


def sha256_of(path: Path) -> str:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def remove_scratch(folder: Path) -> None:
    """Clears this process's scratch files from `folder`, and others that are too old to be in use."""
    for scratch in folder.glob(".earmark-*.part"):
        with suppress(OSError):
            if _PROCESS in scratch.name or scratch.stat().st_mtime < time.time() - 3600:
                shutil.rmtree(scratch) if scratch.is_dir() else scratch.unlink()


def walk(folder: Path, *, skip: Path | None = None, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """Every file below `folder` but hidden ones, in order of name. Links are followed, but never in a circle."""
    return (folder / name for name in names_below(folder, skip=skip, on_error=on_error))


def names_below(
    folder: Path, ending: str = "", *, skip: Path | None = None, on_error: Callable[[OSError], None]
) -> Iterator[str]:
    """`walk`, for the files with an `ending` in any case. It yields plain relative names, which is far quicker."""
    seen = {skip.resolve()} - {folder.resolve()} if skip else set()
    for parent, folders, files in os.walk(folder, onerror=on_error, followlinks=True):
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        below = "".join(part + os.sep for part in Path(parent).relative_to(folder).parts)
        for name in sorted(files):
            if name.lower().endswith(ending) and not name.startswith("."):
                path = parent + os.sep + name
                if os.path.isfile(path) or not os.path.exists(path):  # noqa: PTH110, PTH113
                    yield below + name
