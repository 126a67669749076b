"""Which formats a call asks for, and whether they go to a file or a folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from earmark.errors import OptionError
from earmark.files import PathLike
from earmark.results.formats import WRITERS


def chosen_formats(given: list[str] | None, output: str | None, known: Sequence[str]) -> list[str]:
    """The first that is `known` is the default."""
    suffix = Path(output or "").suffix[1:].lower()
    formats = list(dict.fromkeys(given or [suffix if suffix in known else known[0]]))
    for format in formats:
        if format not in known:
            raise OptionError(f"unknown format {format!r}; choose from {', '.join(known)}")
    return formats


def writes_a_folder(inputs: Sequence[PathLike], formats: list[str], output: str | None) -> bool:
    several = len(inputs) > 1 or len(formats) > 1 or Path(inputs[0]).is_dir() or formats == ["clips"]
    if output is None:
        if several:
            raise OptionError("this call writes files, so it needs -o FOLDER")
        return False
    if Path(output).is_dir() or output.endswith(("/", os.sep)):
        return True
    if several and Path(output).suffix[1:] in (*WRITERS, *formats):
        raise OptionError(f"this call writes several files, so -o must be a folder, not {output}")
    return several
