"""What "that" means in "forget that": the bot's last answer, or a message just sent."""

from dataclasses import dataclass

from core.chat.exchange import FRESH_S, Exchange, last_exchange
from core.chat.request import Request
from core.consistency.facts import Fact
from core.consistency.view import View
from core.records import Message

_LOOK_BACK = 30


@dataclass(frozen=True, slots=True)
class Referent:
    facts: list[Fact]
    # None when it is an answer.
    message: Message | None = None
    # The question was about the facts' value, and their holder answered it.
    asked_backwards: bool = False


async def find_referent(request: Request) -> Referent | None:
    """The message replied to; else the person's own last turn; else the last fact stated here."""
    view, message, store = request.view, request.message, request.workspace.messages
    for target in await store.get(request.audience, filter(None, [message.reply_to])):
        if target.id != message.thread:
            return Referent(view.facts_from(target.id), target)
    own = await last_own_statement(request)
    exchange = await last_exchange(request.workspace, message.channel, message.sender)
    answered = exchange and exchange.question_id and request.now - exchange.at < FRESH_S
    if exchange and answered and (own is None or own.at <= exchange.at):
        return _answer(view, exchange)
    if own and (own.addressed or view.facts_from(own.id)):
        return Referent(view.facts_from(own.id), own)
    stated = (m for m in reversed(await _recent(request)) if view.facts_from(m.id))
    last = next(stated, own)
    return last and Referent(view.facts_from(last.id), last)


async def last_own_statement(request: Request) -> Message | None:
    recent = reversed(await _recent(request))
    return next((message for message in recent if message.sender == request.person.id), None)


async def _recent(request: Request) -> list[Message]:
    """The evidence just before the request, oldest first: its thread's, if it is in one."""
    message, store, audience = request.message, request.workspace.messages, request.audience
    found = []
    if message.thread:
        found = await store.get(audience, [message.thread])
        found += await store.in_thread(audience, message.thread, request.now, _LOOK_BACK)
    found = found or await store.between(
        audience, message.channel, request.now - FRESH_S, request.now, _LOOK_BACK
    )
    return [earlier for earlier in found if earlier.order < message.order]


def _answer(view: View, exchange: Exchange) -> Referent:
    """Of an answer's path, the last step."""
    path = [fact for fact in map(view.find, exchange.facts) if fact]
    if not path:
        return Referent([])
    last = path[-1]
    backwards = view.entities.name(last.slot.holder) in exchange.values
    step = [
        fact
        for fact in path
        if fact.slot.relation == last.slot.relation
        and (fact.key == last.key if backwards else fact.slot == last.slot)
    ]
    standing = [fact for fact in step if fact.holds(exchange.at)]
    return Referent(standing or step, asked_backwards=backwards)
