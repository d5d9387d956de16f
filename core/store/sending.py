"""Put replies in the outbox, remembering what their buttons do."""

import time
from dataclasses import dataclass, replace

from core.model.clock import DAY_S
from core.model.records import Document, derived_id
from core.model.replies import Reply, say
from core.store.changes import Changes
from core.store.outbox import Destination, Outgoing

_MENU_LIFETIME_S = 30 * DAY_S


@dataclass(frozen=True, kw_only=True)
class Menu(Document):
    """The commands behind a reply's buttons. With a `person`, only they may press."""

    KIND = "menu"

    commands: dict[str, str]
    thread: str | None = None
    reply_to: str | None = None


def send(changes: Changes, key: str, to: Destination, reply: Reply) -> None:
    """Queue a reply. One `key` is only ever sent once, however often it is queued."""
    if reply.private:
        to = replace(to, direct=True)
    if reply.prompt_id is not None:
        # A decision's card, which is drawn afresh whenever the decision changes.
        changes.outgoing.append(Outgoing(key, to, decision=reply.prompt_id))
        return
    changes.outgoing.append(Outgoing(key, to, with_menu(changes, key, to, reply)))


def with_menu(
    changes: Changes, key: str, to: Destination, reply: Reply, lifetime_s: float = _MENU_LIFETIME_S
) -> Reply:
    """Stage what its buttons do, and have them point to that."""
    commands = {button.option: button.command for button in reply.buttons}
    if reply.prompt_id or not commands:
        return reply
    menu = Menu(
        id=menu_id(key),
        person=to.person or "",
        channel="" if to.direct else to.channel,
        expires_at=time.time() + lifetime_s,
        commands=commands,
        thread=to.thread,
        reply_to=to.reply_to,
    )
    changes.put(menu)
    return replace(reply, prompt_id=menu.id)


def menu_id(key: str) -> str:
    return derived_id("menu", key)


def card_of(decision_id: str) -> Reply:
    """Stands for a decision's card among a command's replies."""
    return replace(say(), prompt_id=decision_id)
