"""Lists and fetches models ahead of use."""

import tempfile
from importlib import import_module
from pathlib import Path
from shutil import copyfile

from earmark.errors import OptionError
from earmark.files import atomic
from earmark.models.cache import built_folder
from earmark.models.catalog import MODELS, Model
from earmark.models.fetch import as_found, obtain, user_file
from earmark.progress import Progress

_PREPARED_BY = {
    "segmentation": "diarization.segmentation",
    "campplus": "embedding.campplus",
    "titanet": "embedding.titanet",
    "umxhq": "separation.umx",
}


def status_of(model: Model) -> str:
    if model.host == "bundled":
        return "bundled"
    if built_folder(as_found(model)).is_dir():
        return "ready"
    return "in EARMARK_MODELS" if all(user_file(model, file) for file in model.files) else "not fetched"


def fetch(name: str, progress: Progress) -> None:
    """Downloads and builds a model of the table, or any Whisper, so that using it needs no network."""
    role = MODELS[name].role if name in MODELS else "words"
    if role == "words":
        import_module("earmark.transcription.sources").prepare(name, progress)
    elif name in _PREPARED_BY:
        import_module(f"earmark.{_PREPARED_BY[name]}").prepare(progress)


def save_for_offline_use(name: str, folder: Path, progress: Progress) -> None:
    """Puts the publisher's files where they are found when `EARMARK_MODELS` names `folder`."""
    if name not in MODELS:
        raise OptionError(f"unknown model {name!r}; choose from {', '.join(MODELS)}")
    model = MODELS[name]
    folder.mkdir(parents=True, exist_ok=True)
    for file in model.files if model.host != "bundled" else ():
        target = folder / Path(model.repository).name / file.path
        with tempfile.TemporaryDirectory(dir=folder) as downloads, atomic(target) as scratch:
            copyfile(obtain(model, file, Path(downloads), progress), scratch)
