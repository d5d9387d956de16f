"""Cairn's ids for Telegram's chats, people and messages, alike for the live bot and for exports."""

import re

from core.model.records import derived_id
from core.model.text import name_key

PLATFORM = "telegram"
# Supergroups and channels count down from here, basic groups from zero; people count up.
_SUPERGROUP_BASE = -(10**12)


def id_of(number: int) -> str:
    """A person's id is also that of their direct chat with the bot."""
    return f"{PLATFORM}:{number}"


def message_id(chat: int, number: int) -> str:
    return f"{PLATFORM}:{chat}:{number}"


def hidden_author(name: str) -> str:
    """Someone whose forwarded words carry their name and no account."""
    return f"{PLATFORM}:hidden:{derived_id(ascii(name_key(name)))}"


def supergroup(bare: int) -> int:
    """The Bot API's number for a supergroup or channel, from that of an export or a link."""
    return _SUPERGROUP_BASE - bare


def number_of(record_id: str | None) -> int | None:
    """The Telegram number of a chat or a person, if it has one."""
    match = re.fullmatch(rf"{PLATFORM}:(-?[0-9]+)", record_id or "")
    return int(match[1]) if match else None


def message_number(record_id: str | None, chat: int) -> int | None:
    """A message's number, if the bot can point at it in this chat."""
    match = re.fullmatch(rf"{PLATFORM}:{chat}:([0-9]+)", record_id or "")
    return int(match[1]) if match else None


def is_basic_group(chat: int) -> bool:
    return _SUPERGROUP_BASE < chat < 0


def permalink(chat: int, number: int, topic: int | None) -> str | None:
    """Only supergroups have links. This form opens for members alone, and outlasts a renaming."""
    if chat > _SUPERGROUP_BASE:
        return None
    return f"https://t.me/c/{_SUPERGROUP_BASE - chat}/{f'{topic}/' if topic else ''}{number}"
