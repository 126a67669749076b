"""Finds a publisher's file, in `EARMARK_MODELS` or by a checked download."""

import os
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from earmark.errors import ModelUnavailableError
from earmark.files import sha256_of
from earmark.models.cache import built
from earmark.models.catalog import MODELS, File, Model

CONNECT_SECONDS = 10


def user_folder(model: Model) -> Path | None:
    """The folder in `EARMARK_MODELS` that is named after the model's repository."""
    root = os.environ.get("EARMARK_MODELS")
    return Path(root).expanduser() / Path(model.repository).name if root else None


def user_file(model: Model, file: File) -> Path | None:
    """The user's own copy. A model of one file may also lie directly in `EARMARK_MODELS`."""
    folder = user_folder(model)
    if folder is None:
        return None
    places = [folder / file.path]
    if len(model.files) == 1:
        places.append(folder.parent / Path(file.path).name)
    if model.any_weights:
        places += [place.with_suffix(".safetensors") for place in places]
    return next((place for place in places if place.is_file()), None)


def obtain(model: Model, file: File, downloads: Path) -> Path:
    """The path of `file`, with its hash checked, to be read only. A download may use the folder `downloads`."""
    from earmark.models.download import DownloadError, download, url_of  # late, since the hub's client is slow to load

    url = url_of(model, file)
    if own := user_file(model, file):
        if not model.any_weights and file.sha256 not in (None, sha256_of(own)):
            raise ModelUnavailableError(f"{own} is not the publisher's file (its SHA-256 differs). Get it from {url}")
        return own
    try:
        return download(model, file, downloads)
    except DownloadError as error:
        raise _unavailable(model, file, url, str(error)) from error


def as_found(model: Model) -> Model:
    """Other weights than the publisher's get a revision of their own, so the two are never confused."""
    own = user_file(model, model.files[0]) if model.any_weights else None
    digest = own and sha256_of(own)
    return replace(model, revision=digest) if digest and digest != model.files[0].sha256 else model


def built_from_checkpoint(name: str, builder: str) -> Path:
    """The folder of a model of one file. The module `builder` fills it, and is imported only to do so."""
    model = as_found(MODELS[name])

    def build(folder: Path, downloads: Path) -> None:
        from earmark.models.checkpoint import read_checkpoint

        path = obtain(model, model.files[0], downloads)
        try:
            import_module(builder).build(read_checkpoint(path), folder)
        except (KeyError, ValueError) as error:
            raise ModelUnavailableError(f"{path} does not hold the weights of {name} ({error!r})") from error

    return built(model, build)


def _unavailable(model: Model, file: File, url: str, cause: str) -> ModelUnavailableError:
    place = Path(file.path).name if len(model.files) == 1 else f"{Path(model.repository).name}/{file.path}"
    folder = os.environ.get("EARMARK_MODELS", "a folder, and set EARMARK_MODELS to that folder")
    other_way = "`--preset lite` needs only small models from Hugging Face."
    if model.role == "stem":
        other_way = f"`--separator builtin` needs no download, and {other_way}"
    return ModelUnavailableError(
        f"cannot download the model {model.name} ({cause}). Get {url} and save it as {place} in {folder}. {other_way}"
    )
