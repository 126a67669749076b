"""People's names, in any script."""

import unicodedata

from earmark.errors import OptionError

LONGEST = 200  # characters
UNKNOWN = "unknown"


def tidy_name(name: str) -> str:
    """With single spaces, and with accents joined to their letters, which macOS stores apart."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def name_key(name: str) -> str:
    """Equal for names that differ only in case or spacing."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
    return "".join(c for c in folded if not c.isspace() and unicodedata.category(c) != "Cf")


def checked_name(name: str) -> str:
    """A name that someone typed."""
    name = tidy_name(name)
    if not name_key(name) or len(name) > LONGEST or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise OptionError(f"a name is 1 to {LONGEST} characters of text, not {name[:40]!r}")
    if name_key(name) == UNKNOWN:
        raise OptionError("nobody can be called unknown, which means that a speaker has no name")
    return name
