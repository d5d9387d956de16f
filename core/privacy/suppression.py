"""Marks that keep what was erased from coming back with a later import or rereading."""

import re
import time
from dataclasses import dataclass

from core.model.clock import DAY_S
from core.model.records import Document, Message, Statement, Term, TermKind, derived_id, platform_of
from core.model.text import name_key
from core.privacy.masking import mask_secrets, text_as_told
from core.workspace import Workspace

_LONGEST_NAME_WORDS = 4


@dataclass(frozen=True, kw_only=True)
class Erased(Document):
    """Its id is a hash of an account, a channel or a name. It covers what was said up to `at`."""

    KIND = "erased"

    at: float


def mark(subject: str, at: float) -> Erased:
    return Erased(id=derived_id("erased", subject), at=at)


async def erased_until(workspace: Workspace) -> dict[str, float]:
    return {erased.id: erased.at for erased in await workspace.documents.find(Erased)}


def is_erased(marks: dict[str, float], message: Message) -> bool:
    sent_at = message.forwarded_at or message.at
    return _covers(marks, message.author, message.at) or any(
        _covers(marks, subject, sent_at) for subject in (message.sender, message.channel)
    )


def without_erased(
    marks: dict[str, float], message: Message, statements: list[Statement]
) -> list[Statement]:
    """Drop what another person's older message states about an erased one."""
    return [
        statement
        for statement in statements
        if not marks
        or not any(
            _covers(marks, name, message.at)
            for term in (statement.subject, statement.object)
            for name in names_in(term)
        )
    ]


def names_in(term: Term) -> set[str]:
    """The keys of the people's names that a term may hold.

    A single word counts only alone or as an owner, since Will and May are also plain words.
    """
    if term.kind not in (TermKind.ENTITY, TermKind.TEXT):
        return set()
    words = name_key(re.sub(r"['’]s\b", "", term.text)).split()
    runs = (
        " ".join(words[start : start + length])
        for length in range(2, _LONGEST_NAME_WORDS + 1)
        for start in range(len(words) - length + 1)
    )
    return {name_key(term.text), *runs, *map(name_key, re.findall(r"(\w+)['’]s\b", term.text))}


def is_past_retention(workspace: Workspace, message: Message) -> bool:
    days = workspace.settings.retention_days
    return days is not None and message.at < time.time() - days * DAY_S


def tombstones_of(message: Message) -> dict[str, str]:
    """What to put in `Changes.deleted_messages`, so that no export brings this message back."""
    # Outside Telegram's supergroups, the only chats with links, an export has other numbers.
    if platform_of(message.id) != "telegram" or message.url is not None:
        return {message.id: message.channel}
    live_forward = message.forwarded_by and not message.imported
    stand_in = forward_id(message) if live_forward else moment_id(message)
    return dict.fromkeys((message.id, stand_in), message.channel)


def moment_id(message: Message) -> str:
    """Stands for whatever its sender said in that chat in that second."""
    return f"{message.channel}:said:{derived_id(message.sender, f'{message.at:.0f}')}"


def forward_id(message: Message) -> str:
    """Stands for its sender's forwards of those words to that chat, as no time matches them.

    Mentions are left out: the bot is given a name where an export has an @username.
    """
    # Masked afresh, since an export's copy has no placeholders.
    words = mask_secrets(text_as_told(message))
    for name in sorted(message.mentions, key=len, reverse=True):
        words = re.sub(rf"(?<![\w@]){re.escape(name)}(?!\w)", "", words)
    words = re.sub(r"@\w+|[\s,:]", "", words)
    return f"{message.channel}:forwarded:{derived_id(message.sender, words)}"


def _covers(marks: dict[str, float], subject: str, at: float) -> bool:
    return bool(marks) and at <= marks.get(derived_id("erased", subject), float("-inf"))
