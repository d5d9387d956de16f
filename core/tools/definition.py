"""What a chat command is."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from core.model.errors import InputError
from core.model.records import Person, Role
from core.model.replies import Reply
from core.tools.request import Request

_RANKS = list(Role)


class NotUnderstoodError(InputError):
    """The argument makes no sense, so the message may be a statement or a question after all."""


@dataclass(frozen=True, slots=True)
class Command:
    # As `help` shows it: the name's words in lower case, then arguments in capitals or brackets.
    usage: str
    summary: str
    # Takes the request and the argument's text. It raises `InputError` to refuse.
    run: Callable[[Request, str], Awaitable[list[Reply]]]
    # Plain-word forms: regular expressions for a whole message, with an `argument` group if any.
    phrases: tuple[str, ...] = ()
    role: Role = Role.READ_ONLY
    # It changes claims, decisions, people, channels or settings, so it runs under the write lease.
    writes: bool = False
    # A reasoner's reading of other words is not enough to run it.
    exact_only: bool = False
    # Shown in platform menus and the short `help`.
    featured: bool = False
    # Run by buttons or phrases alone, and left out of `help`.
    hidden: bool = False

    @property
    def name(self) -> str:
        words = []
        for word in self.usage.split():
            if not word.replace("-", "").isalpha() or not word.islower():
                break
            words.append(word)
        return " ".join(words)

    @property
    def takes_argument(self) -> bool:
        return self.name != self.usage

    def check_role(self, person: Person) -> None:
        if _RANKS.index(person.role) < _RANKS.index(self.role):
            raise InputError(f"`{self.name}` needs the {self.role} role. Ask an admin.")


@dataclass(frozen=True, slots=True)
class Call:
    command: Command
    argument: str
    # It came with a slash, or is too short to be a sentence.
    is_plainly_a_command: bool
