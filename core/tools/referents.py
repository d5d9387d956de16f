"""What "that" means in "forget that": the bot's last answer, or a message just sent."""

from dataclasses import dataclass, field

from core.consistency.facts import Fact
from core.consistency.item_wording import label
from core.consistency.view import View
from core.memory.exchanges import FRESH_S, Exchange
from core.model.items import Item
from core.model.records import Message
from core.model.text import name_key
from core.tools.request import Request

_LOOK_BACK = 30
_PROMPT_S = 300


@dataclass(frozen=True, slots=True)
class Referent:
    facts: list[Fact]
    # None when it is an answer.
    message: Message | None = None
    # The question was about the facts' value, and their holder answered it.
    asked_backwards: bool = False
    # Those that the message raised or changed, or that the answer rested on.
    items: list[Item] = field(default_factory=list)


async def find_referent(request: Request) -> Referent | None:
    """The message replied to; else the person's own last turn; else the last answer or fact."""
    view, message, store = request.view, request.message, request.workspace.messages
    for target in await store.get(request.audience, filter(None, [message.reply_to])):
        if target.id != message.thread:
            return _said(view, target)
    own = await last_own_statement(request)
    recent = await _recent(request)
    stated = [m for m in recent if view.facts_from(m.id) or view.items.from_message(m.id)]
    turn = own if own and (own.addressed or own in stated) else None
    last = turn or (stated[-1] if stated else own)
    if exchange := await _last_answer(request):
        rival = own if exchange.person == request.person.id else last
        if rival is None or rival.at <= exchange.at:
            return _answer(view, exchange)
    return _said(view, last) if last else None


def _said(view: View, message: Message) -> Referent:
    return Referent(view.facts_from(message.id), message, items=view.items.from_message(message.id))


async def _last_answer(request: Request) -> Exchange | None:
    """Whoever it was given to, though one's own comes first for a while."""
    thread = request.message.thread
    answers = [
        exchange
        for exchange in await request.workspace.documents.find(Exchange, channel=request.channel.id)
        if exchange.question_id and request.now - exchange.at < FRESH_S
        if thread in (None, exchange.thread, exchange.question_id)
    ]
    own = [e for e in answers if e.person == request.person.id and request.now - e.at < _PROMPT_S]
    return max(own or answers, key=lambda exchange: exchange.at, default=None)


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
        return Referent([], items=_answered_with(view, exchange))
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


def _answered_with(view: View, exchange: Exchange) -> list[Item]:
    """The one item that an answer was about. A list has none, or its last would be taken."""
    cited = {item.id: item for id_ in exchange.cites for item in view.items.from_message(id_)}
    values = set(map(name_key, exchange.values))
    named = [
        item
        for item in cited.values()
        if values & {name_key(text) for text in (label(item), *(p.name for p in item.people))}
    ]
    found = named or list(cited.values())
    return found if len(found) == 1 else []
