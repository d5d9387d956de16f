"""Marks that keep what was erased from coming back with a later import or catch-up."""

import re
import time
from dataclasses import dataclass

from core.model.clock import DAY_S
from core.model.records import Document, Message, derived_id, platform_of
from core.privacy.masking import mask_secrets, text_as_told
from core.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Erased(Document):
    """Its id is a hash of an account or a channel. It covers what was said up to `at`."""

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
