"""What a follow-up such as "and its deadline?" leans on."""

from dataclasses import dataclass

from core.chat.exchange import FRESH_S, Exchange, last_exchange
from core.chat.request import Request
from core.consistency.view import View
from core.reasoners.interface import EarlierExchange
from core.recall.linking import refers_back
from core.records import Message, Term, TermKind
from core.wording import value_of

_RECENT_MESSAGES = 5


@dataclass(frozen=True, slots=True)
class Background:
    earlier: EarlierExchange | None = None
    entities: tuple[str, ...] = ()
    # What was said just before, newest first.
    messages: tuple[Message, ...] = ()


async def background_of(request: Request) -> Background:
    """The asker's last exchange or the conversation's last subject, whichever is later."""
    message, view = request.message, request.view
    exchange = await last_exchange(request.workspace, message.channel, message.sender)
    if exchange and not _follows(message, exchange):
        exchange = None
    recent = await _recent_messages(request) if refers_back(message.text) else []
    for said in recent:
        claims = view.claims_from(said.id)
        replied_to = said.id == message.reply_to
        if claims and (exchange is None or said.at > exchange.at or replied_to):
            ends = [end for c in reversed(claims) for end in _named_ends(view, c.subject, c.object)]
            holders = [view.entry(claim).slot.holder for claim in reversed(claims)]
            entities = tuple(dict.fromkeys([*holders, *ends]))
            earlier = EarlierExchange("", tuple(map(view.entities.name, entities)))
            return Background(earlier, entities, tuple(recent))
    if exchange is None:
        return Background(messages=tuple(recent))
    return await _from_exchange(request, exchange, tuple(recent))


def _follows(message: Message, exchange: Exchange) -> bool:
    threads = (exchange.thread, exchange.question_id)
    in_its_thread = message.thread is not None and message.thread in threads
    return in_its_thread or 0 <= message.at - exchange.at < FRESH_S


async def _from_exchange(
    request: Request, exchange: Exchange, recent: tuple[Message, ...]
) -> Background:
    """Everything is read afresh: it may have been deleted since, or be out of the asker's reach."""
    view = request.view
    asked = (await request.workspace.messages.stored([exchange.question_id])).values()
    subjects = [entity for entity in map(view.entities.get, exchange.subjects) if entity]
    facts = [fact for fact in map(view.find, exchange.facts) if fact]
    ends = {view.entities.name(fact.slot.holder): fact.slot.holder for fact in facts}
    ends |= {value_of(view, fact).text: value_of(view, fact).entity for fact in facts}
    values = [value for value in exchange.values if value in ends]
    earlier = EarlierExchange(
        next((stored.message.text for stored in asked), ""),
        tuple(entity.name for entity in subjects),
        tuple(values),
    )
    entities = [*(entity.id for entity in subjects), *(ends[value] for value in values)]
    return Background(earlier, tuple(id_ for id_ in entities if view.entities.get(id_)), recent)


async def _recent_messages(request: Request) -> list[Message]:
    message, store, audience = request.message, request.workspace.messages, request.audience
    if message.thread:
        said = await store.get(audience, [message.thread])
        said += await store.in_thread(audience, message.thread, message.at, _RECENT_MESSAGES)
    else:
        since = message.at - FRESH_S
        said = await store.between(audience, message.channel, since, message.at, _RECENT_MESSAGES)
    if message.reply_to:
        said += await store.get(audience, [message.reply_to])
    return [m for m in reversed(said) if not request.view.is_withheld(m.id)]


def _named_ends(view: View, *terms: Term) -> list[str]:
    return [view.entities.resolve(term) for term in terms if term.kind is TermKind.ENTITY]
