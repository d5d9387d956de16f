"""What a reasoner is shown beside the messages: only what their own audience may read."""

from core.clock import DAY_S
from core.consistency.entities import Entity
from core.consistency.facts import State
from core.consistency.view import View
from core.reasoners.interface import ExtractionRequest, KnownEntity
from core.records import Message
from core.text import name_words
from core.wording import known_fact
from core.workspace import Workspace

_RECENT_MESSAGES = 10
_THREAD_MESSAGES = 8
_MOST_ENTITIES = 40
_MOST_FACTS = 60
_MOST_RELATIONS = 120
# A word in more names than this, such as "project", points at none of them.
_COMMON_WORD_NAMES = 12
_HUB_MENTIONS = 200


async def build_request(workspace: Workspace, messages: list[Message]) -> ExtractionRequest:
    context = await _earlier_messages(workspace, messages)
    view = workspace.view_from(messages[0].channel)
    stated = [claim for message in context for claim in view.claims_from(message.id)]
    entities = _mentioned(view, [*messages, *reversed(context)])
    now = messages[0].at
    facts = [
        known_fact(view, fact, now)
        for entity in entities
        if entity.mention_count <= _HUB_MENTIONS
        for fact in view.facts_about(entity.id)
        if fact.state(now) is State.CURRENT
    ]
    speakers = {message.author: message.author_name for message in (*context, *messages)}
    known = {name: KnownEntity(name, "person") for name in speakers.values()}
    known |= {e.name: KnownEntity(e.name, e.type, e.aliases) for e in entities}
    return ExtractionRequest(
        workspace=workspace.name,
        messages=tuple(messages),
        context=tuple(context),
        context_statements=tuple(stated),
        entities=tuple(known.values()),
        facts=tuple(dict.fromkeys(facts))[:_MOST_FACTS],
        relations=tuple(view.relations.all()[:_MOST_RELATIONS]),
        timezones=tuple((author, workspace.zone_of(author)) for author in speakers),
    )


async def _earlier_messages(workspace: Workspace, messages: list[Message]) -> list[Message]:
    first, last = messages[0], messages[-1]
    audience = workspace.directory.of_channel(first.channel)
    store = workspace.messages
    wanted = _RECENT_MESSAGES + len(messages)
    found = await store.between(audience, first.channel, first.at - DAY_S, first.at, wanted)
    found = [message for message in found if message.order < first.order][-_RECENT_MESSAGES:]
    threads = {message.thread for message in messages if message.thread}
    for thread in sorted(threads):
        found += await store.in_thread(audience, thread, last.at, _THREAD_MESSAGES)
    if parents := threads | {message.reply_to for message in messages if message.reply_to}:
        found += await store.get(audience, sorted(parents))
    view = workspace.view(audience)
    batch = {message.id for message in messages}
    usable = {
        message.id: message
        for message in found
        if message.id not in batch
        and message.order < last.order
        and not view.is_withheld(message.id)
    }
    return sorted(usable.values(), key=lambda message: message.order)


def _mentioned(view: View, messages: list[Message]) -> list[Entity]:
    """The entities that share a word with these messages, those of the first messages first."""
    found: dict[str, Entity] = {}
    words = (word for m in messages for word in name_words(f"{m.text[:4000]} {m.topic or ''}"))
    for word in dict.fromkeys(words):
        if len(word) > 2 and word not in _FUNCTION_WORDS:
            entities = view.entities.with_word(word, unless_over=_COMMON_WORD_NAMES)
            found |= {entity.id: entity for entity in entities or view.entities.named(word)}
        if len(found) >= _MOST_ENTITIES:
            break
    return list(found.values())[:_MOST_ENTITIES]


_FUNCTION_WORDS = frozenset({"the", "and", "for", "with", "from", "our", "new"})
