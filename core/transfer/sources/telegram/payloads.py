"""The fields of one exported message, as the JSON export has them. Any may be of any type."""

import re
from collections.abc import Iterator
from typing import Any

from core.transfer import telegram_ids as ids

Payload = dict[str, Any]

NAMELESS = "Deleted Account"
_PEER = re.compile(r"(user|chat|channel)?([0-9]{1,18})")


def string(payload: Payload, key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def listed(payload: object, key: str) -> list[Any]:
    value = payload.get(key) if isinstance(payload, dict) else None
    return value if isinstance(value, list) else []


def peer(value: object) -> int | None:
    """The Bot API id behind `user1`, `chat1`, `channel1` or, in old exports, a bare number."""
    match = _PEER.fullmatch(str(value)) if isinstance(value, str | int) else None
    if match is None:
        return None
    bare = int(match[2])
    return {"chat": -bare, "channel": ids.supergroup(bare)}.get(match[1], bare)


def text_of(payload: Payload, mentions: dict[str, str]) -> str:
    """All its words but a checklist's entries, which are messages of their own."""
    todo = payload.get("todo_list")
    lines = [
        plain(payload.get("text") or payload.get("text_entities"), mentions),
        ", ".join(filter(None, (string(payload, key) for key in ("place_name", "address")))),
        plain(todo.get("title"), mentions) if isinstance(todo, dict) else "",
        *_block_lines([payload.get("rich_message"), payload.get("poll")], mentions),
    ]
    return "\n".join(filter(None, lines))


def plain(text: object, mentions: dict[str, str]) -> str:
    """`text` is a string, or a list of strings and marked spans."""
    if isinstance(text, list):
        return "".join(plain(part, mentions) for part in text)
    if not isinstance(text, dict):
        return text if isinstance(text, str) else ""
    if text.get("type") == "strikethrough":
        return ""
    words, link = plain(text.get("text"), mentions), string(text, "href")
    if user := peer(text.get("user_id")):
        mentions[words] = ids.id_of(user)
    return f"{words} ({link})" if link and link != words else words


def _block_lines(node: object, mentions: dict[str, str]) -> Iterator[str]:
    """The words of a rich message or a poll, a line for each block."""
    if isinstance(node, dict):
        for key in ("title", "question", "text"):
            yield plain(node.get(key), mentions)
        node = [value for key, value in node.items() if key not in ("title", "question", "text")]
    if isinstance(node, list):
        for child in node:
            yield from _block_lines(child, mentions)
