"""Lists and fetches models ahead of use."""

import tempfile
from importlib import import_module
from pathlib import Path
from shutil import copyfile

from earmark.errors import OptionError
from earmark.files import atomic
from earmark.models.cache import built_folder
from earmark.models.catalog import MODELS, Model, implementation_of
from earmark.models.fetch import as_found, obtain, user_file


def status_of(model: Model) -> str:
    if model.host == "bundled":
        return "bundled"
    if built_folder(as_found(model)).is_dir():
        return "ready"
    return "in EARMARK_MODELS" if all(user_file(model, file) for file in model.files) else "not fetched"


def fetch(name: str) -> None:
    """Downloads and builds a model of the table, or any Whisper, so that using it needs no network."""
    module = import_module(implementation_of(name).partition(":")[0])
    if name not in MODELS or MODELS[name].role == "words":  # one class serves several such models
        module.prepare(name)
    elif MODELS[name].host != "bundled":
        module.prepare()


def save_for_offline_use(name: str, folder: Path) -> None:
    """Puts the publisher's files where they are found when `EARMARK_MODELS` names `folder`."""
    if name not in MODELS:
        raise OptionError(f"unknown model {name!r}; choose from {', '.join(MODELS)}")
    model = MODELS[name]
    folder.mkdir(parents=True, exist_ok=True)
    for file in model.files if model.host != "bundled" else ():
        target = folder / Path(model.repository).name / file.path
        with tempfile.TemporaryDirectory(dir=folder) as downloads, atomic(target) as scratch:
            copyfile(obtain(model, file, Path(downloads)), scratch)
