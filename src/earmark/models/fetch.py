"""Finds a publisher's file, in `EARMARK_MODELS` or by a checked download."""

import os
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

from earmark.errors import ModelUnavailableError
from earmark.files import sha256_of
from earmark.models.cache import built
from earmark.models.catalog import MODELS, File, Model
from earmark.progress import report

CONNECT_SECONDS = 4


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
    """The path of `file`, with its hash checked. A download goes into the folder `downloads`."""
    if own := user_file(model, file):
        if not model.any_weights and file.sha256 not in (None, sha256_of(own)):
            raise ModelUnavailableError(
                f"{own} is not the publisher's file (its SHA-256 differs). Get it from {url_of(model, file)}"
            )
        return own
    return _download(model, file, downloads / file.path)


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


def url_of(model: Model, file: File) -> str:
    if model.host == "zenodo":
        return f"https://zenodo.org/records/{model.revision}/files/{file.path}"
    if model.host == "modelscope":
        return f"https://modelscope.cn/models/{model.repository}/resolve/{model.revision}/{file.path}"
    from huggingface_hub import hf_hub_url

    return hf_hub_url(model.repository, file.path, revision=model.revision)


@dataclass
class _Bar:
    """Reports progress in place of the bar that pooch expects."""

    stage: str
    total: int = 0
    done: int = 0

    def update(self, count: int) -> None:
        self.done += count
        report(self.stage, min(self.done, self.total or self.done), self.total or None)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass


def _download(model: Model, file: File, target: Path) -> Path:
    # pooch rather than hf_hub_download, which retries for long and keeps partial files.
    import pooch
    from huggingface_hub import constants, get_token

    url = url_of(model, file)
    if constants.HF_HUB_OFFLINE:
        raise _unavailable(model, file, "HF_HUB_OFFLINE is set")
    token = get_token() if model.host == "huggingface" and model.name not in MODELS else None  # private fine-tunes
    downloader = pooch.HTTPDownloader(
        progressbar=_Bar(f"Downloading {model.name} ({target.name})"),
        chunk_size=1 << 20,
        timeout=(CONNECT_SECONDS, constants.HF_HUB_DOWNLOAD_TIMEOUT),
        headers={"Authorization": f"Bearer {token}"} if token else {},
    )
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, file.sha256, target.name, target.parent, downloader=downloader)
    except OSError as error:  # requests' errors are OSErrors too
        response = getattr(error, "response", None)
        cause = error.strerror or "no connection" if response is None else f"HTTP {response.status_code}"
        raise _unavailable(model, file, cause) from error
    except ValueError as error:
        raise _unavailable(model, file, "what arrived has the wrong SHA-256") from error
    return target


def _unavailable(model: Model, file: File, cause: str) -> ModelUnavailableError:
    place = Path(file.path).name if len(model.files) == 1 else f"{Path(model.repository).name}/{file.path}"
    folder = os.environ.get("EARMARK_MODELS", "a folder, and set EARMARK_MODELS to that folder")
    other_way = "`--preset lite` needs only small models from Hugging Face."
    if model.role == "stem":
        other_way = f"`--separator builtin` needs no download, and {other_way}"
    return ModelUnavailableError(
        f"cannot download the model {model.name} ({cause}). Get {url_of(model, file)} and save it as "
        f"{place} in {folder}. {other_way}"
    )
