"""Tidies, compares and checks people's names, in any script."""

import unicodedata

from earmark.errors import OptionError

LONGEST = 200  # characters
UNKNOWN = "unknown"


def tidy_name(name: str) -> str:
    """Returns the name with single spaces, and with accents joined to their letters, which macOS stores apart."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def name_key(name: str) -> str:
    """Returns a key that is equal for names that differ only in case or spacing."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
    return "".join(c for c in folded if not c.isspace() and unicodedata.category(c) != "Cf")


def checked_name(name: str) -> str:
    """Tidies a name that someone typed, and refuses one that nobody can have."""
    name = tidy_name(name)
    if not name_key(name) or len(name) > LONGEST or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise OptionError(f"a name is 1 to {LONGEST} characters of text, not {name[:40]!r}")
    if name_key(name) == UNKNOWN:
        raise OptionError("nobody can be called unknown, which means that a speaker has no name")
    return name
