"""The names and jargon that a recogniser should expect."""

import codecs
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from earmark.errors import OptionError

MOST_TERMS, LONGEST_TERM = 5000, 100  # the second in characters


def read_terms(path: Path) -> list[str]:
    """Reads a file with a term a line: UTF-8, UTF-16 with its mark, or else Windows' western encoding."""
    try:
        with path.open("rb") as file:
            content = file.read(4 * MOST_TERMS * LONGEST_TERM)  # a longer file is refused for what this holds
        try:
            text = content.decode("utf-16" if content[:2] in (codecs.BOM_LE, codecs.BOM_BE) else "utf-8-sig")
        except UnicodeDecodeError:
            text = content.decode("cp1252")
    except (OSError, UnicodeDecodeError) as error:
        raise OptionError(f"cannot read the vocabulary {path} ({error})") from error
    if "\0" in text:
        raise OptionError(f"the vocabulary {path} is not text; save it as UTF-8, with a term a line")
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
