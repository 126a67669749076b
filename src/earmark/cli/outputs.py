"""Which formats a call asks for, and whether they go to a file or a folder."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from earmark.errors import OptionError
from earmark.files import PathLike


def destination(
    inputs: Sequence[PathLike], given: list[str] | None, output: str | None, known: Sequence[str]
) -> tuple[list[str], bool]:
    """Returns the formats, and whether they go to a folder. The first format that is `known` is the default."""
    asked = given or [_ending(output) if _ending(output) in known else known[0]]
    formats = [_checked(each, known) for each in dict.fromkeys(asked)]
    if _writes_a_folder(inputs, formats, output):
        return formats, True
    return [chosen_format(formats[0] if given else None, output, known)], False


def chosen_format(given: str | None, file: PathLike | None, known: Sequence[str]) -> str:
    """Returns the format for one file, or for standard output. A file's name never promises what it does not hold."""
    ending = _ending(file)
    if ending and ending not in known and not given:
        raise OptionError(f"cannot write a .{ending} file; end {file} in one of {', '.join(known)}, or give --format")
    if given and ending == "docx" != given:
        raise OptionError(f"{file} would not be a Word document, but {given}")
    if given == "docx" and file is None and sys.stdout.isatty():
        raise OptionError("docx is not text, so it needs -o FILE")
    return _checked(given or ending or known[0], known)


def _checked(format: str, known: Sequence[str]) -> str:
    if format not in known:
        raise OptionError(f"unknown format {format!r}; choose from {', '.join(known)}")
    return format


def _ending(output: PathLike | None) -> str:
    return Path(output or "").suffix[1:].lower()


def _writes_a_folder(inputs: Sequence[PathLike], formats: list[str], output: str | None) -> bool:
    from earmark.results.formats import WRITERS  # late, since `find` needs none of the writers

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
