"""What a tool is: a typed function that reasoners, commands, buttons, `help` and MCP all share."""

import inspect
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Generic, TypeVar, get_type_hints

from pydantic import ValidationError

from core.model.arguments import Arguments
from core.model.errors import InputError, NotUnderstoodError
from core.model.records import Person, Role
from core.model.replies import CALL, Button, Reply
from core.model.text import shorten
from core.reasoners.interface import ToolSpec
from core.tools.request import Request

A = TypeVar("A", bound=Arguments)
Run = Callable[[Request, A], Awaitable[list[Reply]]]

_RANKS = list(Role)
_LONGEST_LABEL = 60


class Effect(StrEnum):
    READS = "reads"
    WRITES = "writes"
    # There is no undo, so a reasoner's call waits for a press.
    DESTROYS = "destroys"


class Group(StrEnum):
    """The headings of `help`, in order."""

    ASKING = "Ask"
    TASKS = "Tasks"
    CALENDAR = "Calendar"
    LISTS = "Lists and totals"
    REMINDERS = "Reminders and digests"
    CATCHING_UP = "Catch up"
    CORRECTING = "Correct"
    PRIVACY = "Privacy"
    SETTINGS = "Settings"


@dataclass(frozen=True, slots=True)
class Tool(Generic[A]):
    """`run` has no effect except through `request.changes`, since a write is tried before it is
    made. It raises `InputError` to refuse."""

    name: str
    # The docstring's first paragraph is for people. Models see all of it.
    description: str
    arguments: type[A]
    run: Run[A]
    group: Group
    effect: Effect
    role: Role
    # Its exact command, with arguments in capitals or brackets. With none, `help` leaves it out.
    usage: str
    # Shown in platform menus.
    featured: bool
    # Otherwise only its exact command or a button runs it.
    offered: bool
    # A reasoner's call waits for a press, though it destroys nothing.
    asks_first: bool

    @property
    def summary(self) -> str:
        return " ".join(self.description.partition("\n\n")[0].split())

    @property
    def command(self) -> str:
        """The words that its exact command starts with."""
        return re.split(r"(?:^| )(?![a-z-]+(?: |$))", self.usage, maxsplit=1)[0]

    @property
    def spec(self) -> ToolSpec:
        description = " ".join(self.description.split())
        return ToolSpec(self.name, description, self.arguments, self.effect is not Effect.READS)

    def parse(self, arguments: Mapping[str, object]) -> A:
        try:
            return self.arguments.model_validate(arguments)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:3])
            raise NotUnderstoodError(f"I can't use that ({'; '.join(faults)}).") from None

    def check_role(self, person: Person) -> None:
        if _RANKS.index(person.role) < _RANKS.index(self.role):
            what = f"`{self.command}`" if self.usage else "That"
            raise InputError(f"{what} needs the {self.role} role. Ask an admin.")

    def button(self, option: str, label: str, /, **arguments: object) -> Button:
        """A press runs the tool for the presser, with their role and audience."""
        written = self.parse(arguments).model_dump_json(exclude_defaults=True)
        return Button(option, shorten(label, _LONGEST_LABEL), f"{CALL} {self.name} {written}")


def tool(
    group: Group,
    usage: str = "",
    *,
    effect: Effect = Effect.READS,
    role: Role = Role.READ_ONLY,
    featured: bool = False,
    offered: bool = True,
    asks_first: bool = False,
) -> Callable[[Run[A]], Tool[A]]:
    """The function's name, docstring and second parameter's type describe the tool."""

    def define(run: Run[A]) -> Tool[A]:
        arguments: Any = get_type_hints(run)[list(inspect.signature(run).parameters)[1]]
        return Tool(
            run.__name__.rstrip("_"),
            inspect.getdoc(run) or "",
            arguments,
            run,
            group,
            effect,
            role,
            usage,
            featured,
            offered,
            asks_first,
        )

    return define
