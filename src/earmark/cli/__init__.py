"""The command line. It parses, calls the library, and prints."""

import logging
import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from earmark.errors import EarmarkError, OptionError
from earmark.memory import keep_freed_memory


def main() -> None:
    """Sets up the process, and runs the command that it was started with."""
    # Work is spread over earmark's own threads; a BLAS pool would only add more than --threads allows.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[variable] = "1"
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")  # a download that fails says why in one line of ours
    keep_freed_memory()
    execute(sys.argv[1:])


def execute(arguments: Sequence[str]) -> None:
    """Runs one command, and ends by raising `SystemExit`. Whatever goes wrong is told in one line."""
    from earmark.cli.commands import app

    # --verbose may stand anywhere among the options, so it is taken out before any command sees it.
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    verbose = "--verbose" in options
    with _printing_the_log(logging.DEBUG if verbose else logging.WARNING) as log:
        try:
            app([each for each in options if each != "--verbose"] + [*arguments[len(options) :]], prog_name="earmark")
        except (EarmarkError, OSError) as error:
            log.exception("%s", error)
            sys.exit(2 if isinstance(error, OptionError) else 1)
        except Exception as error:
            hint = "" if verbose else " (--verbose shows where)"
            log.exception("unexpected %s: %s%s", type(error).__name__, error, hint)
            sys.exit(1)


class _Printer(logging.Handler):
    """Prints a record as one line, such as "warning: ...". Its traceback is for the debug level alone."""

    def emit(self, record: logging.LogRecord) -> None:
        from earmark.cli.terminal import say

        if record.exc_info and self.level <= logging.DEBUG:
            for line in "".join(traceback.format_exception(*record.exc_info)).splitlines():
                say(line)
        say(f"{record.levelname.lower()}: {record.getMessage()}")


@contextmanager
def _printing_the_log(level: int) -> Iterator[logging.Logger]:
    log, printer = logging.getLogger("earmark"), _Printer(level)
    before = log.level
    log.setLevel(level)
    log.addHandler(printer)
    try:
        yield log
    finally:
        log.removeHandler(printer)
        log.setLevel(before)
