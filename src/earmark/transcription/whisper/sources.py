"""Turns a Whisper name, repository or folder into a folder that CTranslate2 can load."""

import hashlib
import json
from dataclasses import replace
from functools import partial
from pathlib import Path

from earmark.errors import ModelUnavailableError, OptionError
from earmark.models.cache import built
from earmark.models.catalog import MODELS, WHISPER, File, Model
from earmark.models.fetch import CONNECT_SECONDS, obtain, user_folder
from earmark.progress import report

_SETTINGS = ("config.json", "generation_config.json", "tokenizer.json")
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # in order of preference; either may come in shards
_OTHER_NAMES = ("tiny.en", "base.en", "small.en", "medium.en", "large-v2", "large-v3")
_TOKENIZER_BY_VOCABULARY = {51865: "base", 51866: "large-v3-turbo"}


def prepare(name: str) -> Path:
    pinned = {key: m for m in MODELS.values() if m.implementation == WHISPER for key in (m.name, m.repository)}
    if name in pinned:
        own = user_folder(pinned[name])
        if own and (own / "model.bin").is_file():
            return _from_folder(own)
        return built(pinned[name], partial(_fetch_and_convert, pinned[name]))
    if Path(name).is_dir():
        return _from_folder(Path(name))
    repository = f"openai/whisper-{name}" if name in _OTHER_NAMES else name
    if repository.count("/") != 1 or repository.startswith(("/", ".", "~")):
        names = ", ".join([*(m.name for m in MODELS.values() if m.role == "words"), *_OTHER_NAMES])
        raise OptionError(f"unknown recogniser {name!r}; give a folder, a repository, or one of {names}")
    model = Model(repository, "words", "", "huggingface", repository, "main", ())
    own = user_folder(model)
    if own and own.is_dir():
        return _from_folder(own)
    return built(model, lambda *folders: _fetch_and_convert(_listed(model), *folders))


def _from_folder(folder: Path) -> Path:
    if (folder / "model.bin").is_file():  # converted already
        return folder
    files = [folder / name for name in _needed([path.name for path in folder.iterdir()], str(folder))]
    stamp = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    model = Model(folder.name, "words", "", "folder", "folder", hashlib.sha256(repr(stamp).encode()).hexdigest(), ())
    return built(model, partial(_convert, {file.name: file for file in files}))


def _listed(model: Model) -> Model:
    """The model with its present revision and files, as the hub lists them."""
    from huggingface_hub import HfApi

    try:
        info = HfApi().model_info(model.repository, files_metadata=True, timeout=CONNECT_SECONDS)
    except Exception as error:  # the hub's errors and its HTTP client's share no base class
        raise ModelUnavailableError(
            f"cannot look up {model.repository} on Hugging Face ({type(error).__name__}). Check the name, "
            "or download it yourself and give its folder to --whisper."
        ) from error
    files = {s.rfilename: File(s.rfilename, s.size, s.lfs.sha256 if s.lfs else None) for s in info.siblings or []}
    needed = _needed(list(files), model.repository)
    return replace(model, revision=info.sha or "main", files=tuple(files[name] for name in needed))


def _needed(names: list[str], where: str) -> list[str]:
    for pattern in _WEIGHTS:
        weights = sorted(name for name in names if "/" not in name and Path(name).match(pattern))
        weights = [name for name in weights if name.count(".") == 1]  # not variants such as model.fp32-...
        if weights and "config.json" in names:
            return [name for name in _SETTINGS if name in names] + weights
    raise ModelUnavailableError(f"{where} is not a Whisper model: it needs config.json and model.safetensors")


def _fetch_and_convert(model: Model, target: Path, downloads: Path) -> None:
    files = {file.path: obtain(model, file, downloads) for file in model.files}
    _convert(files, target, downloads)


def _convert(files: dict[str, Path], target: Path, downloads: Path) -> None:
    from earmark.transcription.whisper.convert import convert

    try:
        config = json.loads(files["config.json"].read_bytes())
        if "generation_config.json" in files:
            config |= json.loads(files["generation_config.json"].read_bytes())
        tokenizer = files.get("tokenizer.json")
        if tokenizer is None:  # many fine-tunes leave it out, having not changed it
            stock = MODELS[_TOKENIZER_BY_VOCABULARY[config["vocab_size"]]]
            tokenizer = obtain(stock, next(f for f in stock.files if f.path == "tokenizer.json"), downloads)
        report("Converting Whisper", 0, None)
        convert([path for name, path in files.items() if name not in _SETTINGS], config, tokenizer, target)
        report("Converting Whisper", 1, 1)
    except (KeyError, ValueError) as error:
        raise ModelUnavailableError(f"this is not a Whisper model in Hugging Face's format ({error!r})") from error
