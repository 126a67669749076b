"""Downloads a publisher's file, and checks its hash. A file from Hugging Face goes through the user's hub cache."""

import time
from collections.abc import Callable
from contextvars import copy_context
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from tqdm import tqdm

from earmark.files import sha256_of
from earmark.models.catalog import File, Model
from earmark.progress import report

RETRY_PAUSES = (0.5, 1.5)  # seconds before the second and third attempts
LONGEST_TIMEOUT = 86400  # seconds; people set huge ones to mean never, and a socket refuses any over 24 days
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)


class DownloadError(Exception):
    """Its message is the cause, in a few words."""


def url_of(model: Model, file: File) -> str:
    if model.host == "zenodo":
        return f"https://zenodo.org/records/{model.revision}/files/{file.path}"
    if model.host == "modelscope":
        return f"https://modelscope.cn/models/{model.repository}/resolve/{model.revision}/{file.path}"
    return hf_hub_url(model.repository, file.path, revision=model.revision)


def download(model: Model, file: File, downloads: Path) -> Path:
    """The path of the file, which the caller may only read. The folder `downloads` is for hosts other than the hub."""
    stage = f"Downloading {model.name} ({Path(file.path).name})"
    cached = model.host == "huggingface" and try_to_load_from_cache(model.repository, file.path, None, model.revision)
    if isinstance(cached, str) and _kept_if_whole(file, Path(cached)):
        return Path(cached)
    if constants.HF_HUB_OFFLINE:
        raise DownloadError("HF_HUB_OFFLINE is set")
    for setting in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):  # the hub's client prefers them to arguments
        setattr(constants, setting, min(getattr(constants, setting), LONGEST_TIMEOUT))
    try:
        if model.host == "huggingface":
            path = _from_hub(model, file, stage)
        else:
            path = downloads / file.path
            _with_retries(lambda: _save(url_of(model, file), path, stage, file.size))
    except Exception as error:  # the hub's errors, its HTTP client's and its transfer library's share no base class
        raise DownloadError(_cause_of(error)) from error
    if not _kept_if_whole(file, path):
        raise DownloadError("what arrived has the wrong SHA-256")
    return path


def _kept_if_whole(file: File, path: Path) -> bool:
    """Whether the hash is right. If not, the file is removed, since the hub's cache would go on serving it."""
    if file.sha256 is None or file.sha256 == sha256_of(path):
        return True
    for each in (path.resolve(), path):
        each.unlink(missing_ok=True)
    return False


def _from_hub(model: Model, file: File, stage: str) -> Path:
    # With no network the hub's client keeps trying for half a minute, so one question of our own comes first.
    _with_retries(lambda: get_hf_file_metadata(url_of(model, file), timeout=constants.HF_HUB_ETAG_TIMEOUT))
    bar = _reporting_bar(stage, file.size)
    return Path(hf_hub_download(model.repository, file.path, revision=model.revision, tqdm_class=bar))


def _reporting_bar(stage: str, size: int | None) -> Any:
    """A class of progress bar that reports and draws nothing. The hub may update two of them, from its own threads."""
    context, furthest = copy_context(), 0

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *, total: int | None = None, initial: int = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)
            self.update(0)

        def update(self, count: int = 1) -> None:
            nonlocal furthest
            self.n += count
            furthest = max(furthest, self.n)
            context.copy().run(report, stage, min(furthest, size or furthest), size)

    return Bar


def _save(url: str, path: Path, stage: str, size: int | None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with httpx2.stream("GET", url, follow_redirects=True, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT) as response:
        response.raise_for_status()
        with path.open("wb") as saved:
            for chunk in response.iter_bytes(1 << 20):
                saved.write(chunk)
                report(stage, saved.tell(), size)


def _with_retries(action: Callable[[], object]) -> None:
    for pause in RETRY_PAUSES:
        try:
            action()
            return
        except httpx2.HTTPError as error:
            if _status_of(error) not in (None, *_PASSING_STATUSES):
                raise
        time.sleep(pause)
    action()


def _status_of(error: BaseException) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _cause_of(error: BaseException) -> str:
    if status := _status_of(error):
        return f"HTTP {status}"
    return f"no connection: {error}" if isinstance(error, httpx2.TransportError) else str(error)
