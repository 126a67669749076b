"""The names and jargon that a recogniser should expect."""

import unicodedata
from collections.abc import Iterable
from pathlib import Path

from earmark.errors import OptionError

MOST_TERMS, LONGEST_TERM = 5000, 100  # the second in characters


def read_terms(path: Path) -> list[str]:
    """Reads a UTF-8 file with a term a line."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(2 * MOST_TERMS * LONGEST_TERM)  # a longer file is refused for what this holds
    except OSError as error:
        raise OptionError(f"cannot read the vocabulary {path} ({error})") from error
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise OptionError(f"the vocabulary {path} is not UTF-8 text; save it as that, with a term a line")
    return text.splitlines()


def tidied(terms: Iterable[str]) -> tuple[str, ...]:
    """Drops blank and repeated terms, and writes spaces and accents as the recognisers do."""
    tidy = dict.fromkeys(filter(None, (" ".join(unicodedata.normalize("NFC", term).split()) for term in terms)))
    if len(tidy) > MOST_TERMS or any(len(term) > LONGEST_TERM for term in tidy):
        raise OptionError(f"a vocabulary holds up to {MOST_TERMS} terms, each of up to {LONGEST_TERM} characters")
    return tuple(tidy)


def terms_in_names(names: Iterable[str]) -> list[str]:
    """People are called by any word of their name. Words that nobody says, as in guest_2, are left out."""
    words = (word for name in names for word in name.replace("_", " ").split())
    return [word for word in words if word.replace("-", "").replace("'", "").isalpha() and len(word) <= LONGEST_TERM]
