"""Tells which of Parakeet's languages a text is written in, since Parakeet does not say."""

from functools import cache

import numpy as np

from earmark.arrays import Floats
from earmark.models.cache import BUNDLED

LANGUAGES = (
    "bg", "cs", "da", "de", "el", "en", "es", "et", "fi", "fr", "hr", "hu", "it",
    "lt", "lv", "mt", "nl", "pl", "pt", "ro", "ru", "sk", "sl", "sv", "uk",
)  # fmt: skip
TABLE = BUNDLED / "text-languages.npz"  # made by training/fit_text_languages.py
STEPS_PER_NAT = 4
_LONGEST_RUN = 6  # bytes


def log_likelihoods(text: str) -> Floats:
    """For each of `LANGUAGES`, how well it explains the runs of bytes in `text`. The best one gets 0."""
    rows, penalties = _table()
    data = f" {text} ".encode()
    endings = (
        (data[max(end - size, 0) : end] for size in range(_LONGEST_RUN, 0, -1)) for end in range(1, len(data) + 1)
    )
    found = [next((rows[run] for run in runs if run in rows), None) for runs in endings]  # the longest at each place
    total: Floats = penalties[[row for row in found if row is not None]].sum(axis=0, dtype=np.float32)
    return np.asarray((total.min() - total) / STEPS_PER_NAT, np.float32)


@cache
def _table() -> tuple[dict[bytes, int], Floats]:
    with np.load(TABLE) as table:
        return {run: row for row, run in enumerate(table["runs"].tolist())}, table["penalties"]
