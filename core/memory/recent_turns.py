"""A person's last turns in one chat, so that a reasoner can follow on from them."""

import time
from dataclasses import dataclass
from typing import Any

from core.memory.exchanges import FRESH_S, exchange_id
from core.model.records import Document, Message
from core.store.workspace import WorkspaceStore

_MOST_TURNS = 4
_LONGEST_TEXT = 1200


@dataclass(frozen=True, slots=True)
class KeptTurn:
    message_id: str
    at: float
    asked: str
    replied: str
    # Each tool that was called, with its arguments.
    calls: tuple[tuple[str, dict[str, Any]], ...]
    cites: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class RecentTurns(Document):
    """The store drops it when a message whose id it holds is edited or deleted."""

    KIND = "recent-turns"

    turns: tuple[KeptTurn, ...]


async def turns_before(workspace: WorkspaceStore, message: Message) -> tuple[KeptTurn, ...]:
    kept = await workspace.documents.get(RecentTurns, exchange_id(message.channel, message.sender))
    return tuple(t for t in (kept.turns if kept else ()) if 0 <= message.at - t.at < FRESH_S)


def with_turn(
    earlier: tuple[KeptTurn, ...],
    message: Message,
    replied: str,
    calls: tuple[tuple[str, dict[str, Any]], ...],
    cites: tuple[str, ...],
) -> RecentTurns:
    asked = message.text[:_LONGEST_TEXT]
    turn = KeptTurn(message.id, message.at, asked, replied[:_LONGEST_TEXT], calls, cites)
    return RecentTurns(
        id=exchange_id(message.channel, message.sender),
        person=message.sender,
        channel=message.channel,
        expires_at=time.time() + FRESH_S,
        turns=(*earlier, turn)[-_MOST_TURNS:],
    )
