"""The last question that a person asked in a channel, for follow-ups, `why` and corrections."""

import time
from dataclasses import dataclass, replace

from core.model.clock import DAY_S, HOUR_S
from core.model.records import Document, FactRef, Message
from core.store.workspace import WorkspaceStore

KEPT_S = 7 * DAY_S
# How long a reply still counts as following on.
FRESH_S = HOUR_S


@dataclass(frozen=True, kw_only=True)
class Exchange(Document):
    """Whatever is shown from it is read afresh by its id, under today's audience."""

    KIND = "exchange"

    at: float
    # The stored message that asked, and its thread. Empty when the bot asked first.
    question_id: str = ""
    thread: str | None = None
    # The full question that "and Reef?" asked again.
    repeated_id: str = ""
    # The entities that the question was about.
    subjects: tuple[str, ...] = ()
    # The path that supports the answer. The fact that gave the answer comes last.
    facts: tuple[FactRef, ...] = ()
    cites: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    # What the bot asked to be told: an entity's name, and perhaps a relation.
    topic: str | None = None
    topic_relation: str | None = None

    @classmethod
    def opened_by(cls, message: Message) -> "Exchange":
        """It takes the place of its sender's last one in that channel."""
        return cls(
            id=exchange_id(message.channel, message.sender),
            person=message.sender,
            channel=message.channel,
            expires_at=time.time() + KEPT_S,
            at=message.at,
            question_id=message.id,
            thread=message.thread,
        )

    def awaits_reply_at(self, at: float) -> bool:
        """A question that the bot raised by itself may be answered much later."""
        return bool(self.topic) and (at - self.at < FRESH_S or not self.question_id)

    def answered_by(self, message: Message) -> Message:
        return replace(message, topic=self.topic, topic_relation=self.topic_relation)


def exchange_id(channel: str, person: str) -> str:
    return f"{channel}|{person}"


async def last_exchange(workspace: WorkspaceStore, channel: str, person: str) -> Exchange | None:
    return await workspace.documents.get(Exchange, exchange_id(channel, person))
