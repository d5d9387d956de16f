"""What a follow-up such as "and its deadline?" leans on."""

import re
from dataclasses import dataclass

from core.consistency.view import View
from core.consistency.wording import value_of
from core.memory.exchanges import FRESH_S, Exchange, last_exchange
from core.memory.memory import Memory
from core.memory.question_links import LONGEST_QUESTION, link_names
from core.model.cues import Cues, EarlierExchange
from core.model.records import Message, Term, TermKind

_RECENT_MESSAGES = 5


@dataclass(frozen=True, slots=True)
class Background:
    earlier: EarlierExchange | None = None
    entities: tuple[str, ...] = ()
    # What was said just before, newest first.
    messages: tuple[Message, ...] = ()
    # The full question that this one asks again about another name, if that is all it does.
    repeated_id: str = ""


async def background_of(memory: Memory, message: Message, cues: Cues) -> Background:
    """The asker's last exchange or the conversation's last subject, whichever is later."""
    view = memory.view
    exchange = await last_exchange(memory.store, message.channel, message.sender)
    if exchange and not _follows(message, exchange):
        exchange = None
    recent = await _recent_messages(memory, message) if cues.refers_back else []
    # A thread has its own subject, whatever was asked elsewhere since.
    elsewhere = bool(message.thread and exchange and not _is_in_its_thread(message, exchange))
    for said in recent:
        claims = view.claims_from(said.id)
        is_nearer = elsewhere or said.id == message.reply_to
        if claims and (exchange is None or said.at > exchange.at or is_nearer):
            ends = [end for c in reversed(claims) for end in _named_ends(view, c.subject, c.object)]
            holders = [view.entry(claim).slot.holder for claim in reversed(claims)]
            entities = tuple(dict.fromkeys([*holders, *ends]))
            earlier = EarlierExchange("", tuple(map(view.entities.name, entities)))
            return Background(earlier, entities, tuple(recent))
    if exchange is None:
        return Background(messages=tuple(recent))
    return await _from_exchange(memory, message, exchange, tuple(recent))


def with_name(question: str, words: str, name: str) -> str | None:
    """The question with a name in place of some words of it, or None if it lacks them."""
    pattern = rf"(?<![a-z]){re.escape(words)}(?![a-z])"
    found = re.search(pattern, question, re.IGNORECASE) if words else None
    return f"{question[: found.start()]}{name}{question[found.end() :]}" if found else None


def _follows(message: Message, exchange: Exchange) -> bool:
    return _is_in_its_thread(message, exchange) or 0 <= message.at - exchange.at < FRESH_S


def _is_in_its_thread(message: Message, exchange: Exchange) -> bool:
    return message.thread is not None and message.thread in (exchange.thread, exchange.question_id)


async def _from_exchange(
    memory: Memory, message: Message, exchange: Exchange, recent: tuple[Message, ...]
) -> Background:
    """Everything is read afresh: it may have been deleted since, or be out of the asker's reach."""
    view = memory.view
    subjects = [entity for entity in map(view.entities.get, exchange.subjects) if entity]
    facts = [fact for fact in map(view.find, exchange.facts) if fact]
    ends = {view.entities.name(fact.slot.holder): fact.slot.holder for fact in facts}
    ends |= {value_of(view, fact).text: value_of(view, fact).entity for fact in facts}
    values = [value for value in exchange.values if value in ends]
    earlier = EarlierExchange(
        await _question_in_full(memory, exchange),
        tuple(entity.name for entity in subjects),
        tuple(values),
    )
    entities = [*(entity.id for entity in subjects), *(ends[value] for value in values)]
    repeats = _another_name(memory, message.text)
    return Background(
        earlier,
        tuple(id_ for id_ in entities if view.entities.get(id_)),
        recent,
        (exchange.repeated_id or exchange.question_id) if repeats else "",
    )


async def _question_in_full(memory: Memory, exchange: Exchange) -> str:
    """After "who owns Kelp?", "and Reef?" was "who owns Reef?"."""
    view, ids = memory.view, (exchange.question_id, exchange.repeated_id)
    stored = await memory.store.messages.stored(filter(None, ids))
    last, full = (stored[i].message.text[:LONGEST_QUESTION] if i in stored else "" for i in ids)
    if not (full and (name := _another_name(memory, last))):
        return last
    named = [id_ for id_, strength in link_names(memory, full).items() if strength == 1]
    if not named:
        return full
    # Of several names, there is no telling which one gave way.
    return (len(named) == 1 and with_name(full, view.entities.name(named[0]), name)) or last


def _another_name(memory: Memory, question: str) -> str:
    """The "Reef" of "and Reef?"."""
    name = memory.store.language.asked_again_about(question[:LONGEST_QUESTION])
    return next((entity.name for entity in memory.view.entities.named(name)), "") if name else ""


async def _recent_messages(memory: Memory, message: Message) -> list[Message]:
    if message.thread:
        said = await memory.thread(message.thread, message.at, _RECENT_MESSAGES)
    else:
        said = await memory.between(
            message.channel, message.at - FRESH_S, message.at, _RECENT_MESSAGES
        )
    if message.reply_to:
        said += await memory.messages([message.reply_to])
    return said[::-1]


def _named_ends(view: View, *terms: Term) -> list[str]:
    return [view.entities.resolve(term) for term in terms if term.kind is TermKind.ENTITY]
