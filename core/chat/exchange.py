"""The last question that a person asked in a channel, for follow-ups, `why` and corrections."""

import time
from dataclasses import dataclass

from core.clock import DAY_S, HOUR_S
from core.records import Document, FactRef
from core.workspace import Workspace

KEPT_S = 7 * DAY_S
# How long a reply still counts as following on.
FRESH_S = HOUR_S


@dataclass(frozen=True, kw_only=True)
class Exchange(Document):
    """It holds ids, so whatever is shown from it is read afresh, under today's audience."""

    KIND = "exchange"

    at: float
    # The stored message that asked, and its thread. Empty when the bot asked first.
    question_id: str = ""
    thread: str | None = None
    # The entities that the question was about.
    subjects: tuple[str, ...] = ()
    # The path that supports the answer. The fact that gave the answer comes last.
    facts: tuple[FactRef, ...] = ()
    cites: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    tier: int = 0
    # What the bot asked to be told: an entity's name, and perhaps a relation.
    topic: str | None = None
    topic_relation: str | None = None


def exchange_id(channel: str, person: str) -> str:
    return f"{channel}|{person}"


def exchange_expiry() -> float:
    return time.time() + KEPT_S


async def last_exchange(workspace: Workspace, channel: str, person: str) -> Exchange | None:
    return await workspace.documents.get(Exchange, exchange_id(channel, person))
