"""Every tool. A module of this package adds one just by defining it."""

import json
import pkgutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

import core.tools
from core.model.errors import InputError
from core.model.replies import CALL
from core.reasoners.english.phrasing import Phrased, commands_in
from core.reasoners.interface import ToolSpec
from core.tools.definition import Group, Tool


@cache
def all_tools() -> dict[str, Tool[Any]]:
    """By name, in the order that `help` shows them."""
    modules = pkgutil.iter_modules(core.tools.__path__, "core.tools.")
    values = (value for module in modules for value in vars(import_module(module.name)).values())
    tools = (value for value in values if isinstance(value, Tool))
    ranked = sorted(tools, key=lambda t: (list(Group).index(t.group), t.run.__module__))
    return {tool.name: tool for tool in ranked}


def commands() -> list[Tool[Any]]:
    """The tools that have an exact command."""
    return [tool for tool in all_tools().values() if tool.usage]


@cache
def offered(*, changing: bool) -> tuple[ToolSpec, ...]:
    specs = (tool.spec for tool in all_tools().values() if tool.offered)
    return tuple(spec for spec in specs if spec.changes == changing)


@dataclass(frozen=True, slots=True)
class Command:
    """A message that has the form of a tool's exact command, or is a button's."""

    tool: Tool[Any]
    given: Phrased | dict[str, object]

    @property
    def is_plain(self) -> bool:
        """It can't be a sentence that only starts like a command."""
        return not isinstance(self.given, Phrased) or self.given.is_plain

    def readings(self, now: float, zone: str) -> Iterator[dict[str, object]]:
        """The ways to read its arguments, the likeliest first."""
        if isinstance(self.given, Phrased):
            yield from self.given.readings(self.tool.arguments, now, zone)
        else:
            yield self.given


def parse(text: str) -> list[Command]:
    """The commands that a message could be, the likeliest first."""
    tools = all_tools()
    if not text.startswith(f"{CALL} "):
        return [Command(tools[found.tool], found) for found in commands_in(text)]
    name, _, written = text.removeprefix(f"{CALL} ").partition(" ")
    try:
        return [Command(tools[name], dict(json.loads(written)))]
    except (KeyError, TypeError, ValueError, RecursionError):
        raise InputError("That button no longer works. Ask again.") from None
