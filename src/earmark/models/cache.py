"""Models as they run: built once from the publishers' files, and then opened without the network."""

import shutil
from collections.abc import Callable
from pathlib import Path

from earmark.errors import ModelUnavailableError
from earmark.files import cache_folder
from earmark.models.catalog import Model

BUNDLED = Path(__file__).parent / "bundled"


def built_folder(model: Model) -> Path:
    name = model.repository.replace("/", "--")
    return cache_folder() / f"{name}-{model.revision[:12]}-b{model.build}"


def built(model: Model, build: Callable[[Path, Path], None]) -> Path:
    """The model's folder, made if need be by `build(folder to fill, folder for downloads)`."""
    folder = built_folder(model)
    if folder.is_dir():
        return folder
    from filelock import FileLock

    scratch = folder.with_name(f".{folder.name}.part")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f".{folder.name}.lock")):
            if not folder.is_dir():  # another process may have built it while we waited
                shutil.rmtree(scratch, ignore_errors=True)  # left by a killed process
                try:
                    (scratch / "built").mkdir(parents=True)
                    build(scratch / "built", scratch / "downloads")
                    (scratch / "built").rename(folder)
                finally:
                    shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise ModelUnavailableError(
            f"cannot store the model {model.name} ({error}). Set EARMARK_CACHE to a folder with room."
        ) from error
    return folder
