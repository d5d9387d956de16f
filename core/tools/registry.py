"""Every chat command, and matching a message against them."""

import re
from functools import cache

from core.model.records import Role
from core.reasoners.interface import CommandHint
from core.tools import (
    account_links,
    admission,
    help,
    names,
    pending,
    privacy,
    retractions,
    settings,
    undo,
)
from core.tools import tracking as tracking
from core.tools import why as recall
from core.tools.definition import Call, Command

LONGEST_COMMAND = 1000
_SHORT_ARGUMENT_WORDS = 2
# "Alerts are broken" is a sentence, however short.
_VERB = re.compile(r"(?i)(?:is|are|was|were|has|have) ")


@cache
def all_commands() -> tuple[Command, ...]:
    listed = (
        *tracking.COMMANDS,
        *recall.COMMANDS,
        *pending.COMMANDS,
        *retractions.COMMANDS,
        *undo.COMMANDS,
        *names.COMMANDS,
        *privacy.COMMANDS,
        *account_links.COMMANDS,
        *settings.COMMANDS,
        *admission.COMMANDS,
    )
    return (*listed, help.help_command(listed))


def hints() -> tuple[CommandHint, ...]:
    return tuple(CommandHint(c.usage, c.summary) for c in all_commands() if not c.hidden)


def parse(text: str) -> list[Call]:
    """The commands that a message could be, the likeliest first."""
    if len(text) > LONGEST_COMMAND:
        return []
    slashed = text.startswith("/")
    words = " ".join(text.removeprefix("/").replace("’", "'").split())
    if slashed:
        # Telegram's menu allows no space in a command's name.
        words = re.sub(r"^\w+", lambda name: name[0].replace("_", " "), words)
    # "Could you review the plan?" is likelier a question than a slip in a command.
    words, asked = re.subn(r"(?i)^(?:can|could|would|will) you ", "", words)
    words = re.sub(r"(?i)^please,? |,? please(?=\W*$)", "", words).rstrip("?!. ")
    wonders = text.endswith("?") and not (asked or slashed)
    calls = []
    for command in sorted(all_commands(), key=lambda command: -len(command.name)):
        # "That's wrong?" changes no fact.
        for phrase in () if wonders and command.role is Role.MEMBER else command.phrases:
            if match := re.fullmatch(phrase, words, re.IGNORECASE):
                calls.append(Call(command, match.groupdict().get("argument") or "", slashed))
        named = re.fullmatch(rf"{re.escape(command.name)}(?: (.+))?", words, re.IGNORECASE)
        if named and (slashed or not command.hidden) and (command.takes_argument or not named[1]):
            argument = named[1] or ""
            short = len(argument.split()) <= _SHORT_ARGUMENT_WORDS and not _VERB.match(argument)
            calls.append(Call(command, argument, slashed or (short and not asked)))
    return calls
