"""Options travel as frozen dataclasses, which refuse a wrong keyword or type when they are made."""

import difflib
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cache
from types import UnionType
from typing import Any, Literal, Self, Union, get_args, get_origin, get_type_hints

from earmark.errors import OptionError

_hints: Callable[[type], dict[str, Any]] = cache(get_type_hints)


@dataclass(frozen=True, kw_only=True)
class Options:
    def __post_init__(self) -> None:
        for field in fields(self):
            value, hint = getattr(self, field.name), _hints(type(self))[field.name]
            if isinstance(value, os.PathLike):
                value = os.fspath(value)
            elif getattr(value, "shape", None) == ():  # a NumPy number
                value = value.item()
            if not _fits(value, hint):
                raise OptionError(f"{field.name} must be {_described(hint)}, not {value!r}")
            object.__setattr__(self, field.name, value)

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        """Makes the options from a caller's keywords."""
        known = cls.names()
        for name in keywords:
            if name not in known:
                alike = difflib.get_close_matches(name, known, 1)
                remedy = f"did you mean {alike[0]}?" if alike else f"choose from {', '.join(known)}"
                raise OptionError(f"unknown option {name!r}; {remedy}")
        return cls(**keywords)

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in fields(cls)]

    def changed(self) -> dict[str, Any]:
        """Returns the options that differ from their defaults."""
        return {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}


def _fits(value: Any, hint: Any) -> bool:
    origin, choices = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(_fits(value, choice) for choice in choices)
    if origin is Literal:
        return isinstance(value, str) and value in choices
    if isinstance(value, bool):  # which Python counts as a number
        return hint is bool
    return isinstance(value, int | float if hint is float else origin or hint)


def _described(hint: Any) -> str:
    if get_origin(hint) in (Union, UnionType, Literal):
        return " or ".join(_described(choice) for choice in get_args(hint))
    words = {int: "a whole number", float: "a number", str: "text", bool: "True or False", type(None): "None"}
    return hint if isinstance(hint, str) else words.get(hint) or f"a {hint.__name__}"
