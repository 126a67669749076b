"""Lets commands share groups of options, which Typer would have each command list again."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

Given = dict[str, Any]
"""The options of a group that the user gave, by their Python names. Defaults live in the library alone."""
Command = Callable[..., None]


def with_groups(**groups: Mapping[str, Any]) -> Callable[[Command], Command]:
    """Shows Typer each group's options, and passes them to the command as one `Given`, under the group's name."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def call(**arguments: Any) -> None:
            for name, group in groups.items():
                arguments[name] = {option: value for option in group if (value := arguments.pop(option)) is not None}
            command(**arguments)

        keyword = inspect.Parameter.KEYWORD_ONLY
        own = [each for each in inspect.signature(command).parameters.values() if each.kind != each.VAR_KEYWORD]
        shown = [each.replace(kind=keyword) for each in own if each.name not in groups] + [
            inspect.Parameter(option, keyword, default=None, annotation=hint)
            for group in groups.values()
            for option, hint in group.items()
        ]
        call.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]
        call.__annotations__ = {each.name: each.annotation for each in shown}
        return call

    return decorate
