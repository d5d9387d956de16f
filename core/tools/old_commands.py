"""Commands that are not typed tools yet."""

import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

from core.model.records import Role
from core.model.replies import Reply
from core.tools.request import Request


@dataclass(frozen=True, slots=True)
class Command:
    usage: str
    summary: str
    run: Callable[[Request, str], Awaitable[list[Reply]]]
    phrases: tuple[str, ...] = ()
    role: Role = Role.READ_ONLY
    writes: bool = False
    exact_only: bool = False
    featured: bool = False
    hidden: bool = False

    @property
    def name(self) -> str:
        return re.match(r"[a-z -]*", self.usage)[0].strip()  # type: ignore[index]


def parse(commands: Iterable[Command], text: str) -> list[tuple[Command, str, bool]]:
    words = " ".join(text[:1001].removeprefix("/").replace("’", "'").split())
    words = re.sub(r"(?i)^(?:can|could|would|will) you ", "", words)
    words = re.sub(r"(?i)^please,? |,? please(?=\W*$)", "", words).rstrip("?!. ")
    found = []
    for command in sorted(commands, key=lambda command: -len(command.name)):
        for phrase in command.phrases:
            if match := re.fullmatch(phrase, words, re.IGNORECASE):
                found.append((command, match.groupdict().get("argument") or "", text[0] == "/"))
        named = re.fullmatch(rf"{re.escape(command.name)}(?: (.+))?", words, re.IGNORECASE)
        if named and (command.name != command.usage or not named[1]):
            argument = named[1] or ""
            short = len(argument.split()) <= 2 and not argument.startswith(("is ", "are "))
            found.append((command, argument, short or text[0] == "/"))
    return found
