"""What a reasoner is shown beside the messages: only what their own audience may read."""

from core.consistency.entities import Entity
from core.consistency.facts import State
from core.consistency.handles import named_terms
from core.consistency.view import View
from core.learning.open_items import open_items
from core.model.clock import DAY_S
from core.model.records import Message, TermKind
from core.model.text import name_words
from core.reasoners.interface import ExtractionRequest, KnownEntity, KnownFact
from core.reasoners.shown import known_fact
from core.workspace import Workspace

_RECENT_MESSAGES = 10
_THREAD_MESSAGES = 8
_MOST_ENTITIES = 40
_MOST_FACTS = 60
_MOST_AUTHOR_FACTS = 20
_LATELY_MESSAGES = 100
_LATELY_S = 365 * DAY_S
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
    view.entities.expect(e.id for e in entities if e.mention_count <= _HUB_MENTIONS)
    facts = [
        known_fact(view, fact, now)
        for entity in entities
        if entity.mention_count <= _HUB_MENTIONS
        for fact in view.facts_about(entity.id)
        if fact.state(now) is State.CURRENT
    ]
    facts = [*_about_authors(view, messages), *facts]
    speakers = {message.author: message.author_name for message in (*context, *messages)}
    known = {name: KnownEntity(name, "person") for name in speakers.values()}
    known |= {e.name: KnownEntity(e.name, e.type, e.aliases) for e in entities}
    lately = [e for e in await _named_lately(workspace, view, messages[0]) if e.name not in known]
    lately = lately[: _MOST_ENTITIES - len(entities)]
    wrote = {message.author: message.author_name for message in messages}
    authors = [e.id for id_, name in wrote.items() for e in _author_entities(view, id_, name)]
    return ExtractionRequest(
        workspace=workspace.name,
        messages=tuple(messages),
        context=tuple(context),
        context_statements=tuple(stated),
        entities=tuple(known.values()),
        lately_named=tuple(KnownEntity(e.name, e.type, e.aliases) for e in lately),
        facts=tuple(dict.fromkeys(facts))[:_MOST_FACTS],
        relations=tuple(view.relations.all()[:_MOST_RELATIONS]),
        timezones=tuple((author, workspace.zone_of(author)) for author in speakers),
        items=open_items(view, messages, context, authors),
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
    view.expect_messages(message.id for message in (*found, *messages))
    usable = {
        message.id: message
        for message in found
        if message.id not in batch
        and message.order < last.order
        and not view.is_withheld(message.id)
    }
    return sorted(usable.values(), key=lambda message: message.order)


def _about_authors(view: View, messages: list[Message]) -> list[KnownFact]:
    """Whom "my sister" or "the dentist" means, since an author's name is not in their text."""
    authors = {message.author: message.author_name for message in messages}
    now = messages[0].at
    facts = [
        fact
        for account, name in authors.items()
        for entity in _author_entities(view, account, name)
        for slot in view.slots_held(entity.id)
        for fact in view.timeline(slot).at(now)
        if fact.value.kind is TermKind.ENTITY
    ]
    return [known_fact(view, fact, now) for fact in facts[:_MOST_AUTHOR_FACTS]]


def _author_entities(view: View, account: str, name: str) -> list[Entity]:
    if entity := view.entities.of_account(account):
        return [entity]
    return [entity for entity in view.entities.named(name) if not entity.people]


async def _named_lately(workspace: Workspace, view: View, first: Message) -> list[Entity]:
    """What this channel last stated facts about, the latest first."""
    audience = workspace.directory.of_channel(first.channel)
    since = first.at - _LATELY_S
    said = await workspace.messages.between(
        audience, first.channel, since, first.at, _LATELY_MESSAGES
    )
    ids = (
        view.entities.resolve(term)
        for message in sorted(said, key=lambda message: message.order, reverse=True)
        for claim in view.claims_from(message.id)
        if message.order < first.order
        for term in named_terms(claim)
    )
    latest = list(dict.fromkeys(ids))[:_MOST_ENTITIES]
    return [entity for entity in map(view.entities.get, latest) if entity]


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
