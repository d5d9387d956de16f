"""A command that settles something records a decision, so that `undo` can reverse it."""

from collections.abc import Iterable

from core.cards.verdicts import record
from core.consistency.facts import Fact
from core.consistency.index import RecordIndex
from core.consistency.item_wording import said_of_items, whole
from core.consistency.items import reference_to
from core.consistency.view import View
from core.model.items import Item
from core.model.records import (
    ChannelKind,
    Claim,
    Decision,
    DecisionKind,
    FactRef,
    Message,
)
from core.tools.request import Request


def decide(
    request: Request,
    kind: DecisionKind,
    answer: str = "yes",
    *,
    facts: tuple[FactRef, ...] = (),
    entities: tuple[str, ...] = (),
    relations: tuple[str, ...] = (),
    value: str = "",
) -> None:
    decision = Decision(
        id=request.new_id(kind, *entities),
        kind=kind,
        channel=request.channel.id,
        asked_at=request.now,
        facts=facts,
        entities=entities,
        relations=relations,
        value=value,
        thread=request.message.thread,
        answer=answer,
        answered_by=request.person.id,
        answered_at=request.now,
    )
    record(request.workspace, request.changes, decision)


def take_back(
    request: Request, facts: list[Fact], message: Message | None, items: Iterable[Item] = ()
) -> list[Fact]:
    """Gives what was taken back. With a `message`, other messages' word for a fact stands."""
    if message:
        facts = [
            fact._replace(sources=tuple(c for c in fact.sources if c.message_id == message.id))
            for fact in facts
        ]
    of_items = (reference_to(item, [message.id] if message else ()) for item in items)
    decide(request, DecisionKind.FORGET, facts=(*(fact.ref for fact in facts), *of_items))
    return facts


def items_in_words(request: Request, items: list[Item], message: Message | None) -> list[str]:
    """What a message said of them, or else all that they are."""
    if message is None:
        return [whole(item, request.now, request.zone) for item in items]
    said = (claim for item in items for claim in item.claims if claim.message_id == message.id)
    return said_of_items(request.view, said, request.zone)


def view_after(request: Request) -> View:
    """The request's view once its decisions are committed."""
    draft = RecordIndex(request.workspace.ledger.index)
    for id_, decision in request.changes.decisions.items():
        draft.set_decision(id_, decision)
    return request.view.over(draft)


def scope_note(request: Request, claims: Iterable[Claim]) -> list[str]:
    """A decision made in private changes nothing for the people who can't read it."""
    here = request.channel
    if here.kind is ChannelKind.PUBLIC or all(claim.channel == here.id for claim in claims):
        return []
    readers = "you" if here.kind is ChannelKind.DIRECT else "the people here"
    return [f"That holds for {readers} alone. To change it for all, say so where it was said."]
