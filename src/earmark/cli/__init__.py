"""The command line. It parses, calls the library, and prints."""

import os
import sys


def main() -> None:
    # Work is spread over earmark's own threads; a BLAS pool would only add more than --threads allows.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[variable] = "1"
    from earmark.cli.commands import app
    from earmark.errors import EarmarkError, OptionError
    from earmark.memory import keep_freed_memory

    keep_freed_memory()
    try:
        app(prog_name="earmark")
    except (EarmarkError, OSError) as error:
        from earmark.cli.terminal import say

        say(f"error: {error}")
        sys.exit(2 if isinstance(error, OptionError) else 1)
