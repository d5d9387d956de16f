"""Taking facts back: "that's wrong", `forget` and `delete that`."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from core.consistency.facts import Fact
from core.consistency.item_wording import label, whole
from core.consistency.view import View
from core.consistency.wording import bulleted, sentence
from core.learning.corrections import aim
from core.memory.exchanges import Exchange, last_exchange
from core.memory.recent_turns import turns_before
from core.model.arguments import Arguments
from core.model.errors import InputError, NotUnderstoodError
from core.model.items import Item
from core.model.records import Message, Role, derived_id
from core.model.replies import Button, Reply, say
from core.model.text import listed, name_words, shorten
from core.privacy.deletion import stage_deletion, stage_files_deletion
from core.privacy.suppression import tombstones_of
from core.reasoners.english.corrections import content_words, is_about_oneself
from core.store.messages import Lane, Progress
from core.store.unhandled import Unhandled
from core.tools.arguments import find_entity
from core.tools.definition import Effect, Group, tool
from core.tools.item_corrections import correct_item
from core.tools.referents import find_referent, last_own_statement
from core.tools.request import Request
from core.tools.undo import undoable
from core.tools.verdicts import items_in_words, scope_note, take_back, view_after

_MOST_CHOICES = 8
_UNSURE = "I can't tell what you mean by “that”. Reply to the message, or say `forget NAME`."


class Forget(Arguments):
    what: str = Field("", description="A name, or a fact's words. Empty for the last thing said.")


class Correction(Arguments):
    value: str = Field(min_length=1, description="The right value alone, as the asker wrote it.")


class StatedFact(Arguments):
    message: str
    fact: str


class Deletion(Arguments):
    # Set by the button that confirms it.
    message: str = ""


@tool(Group.CORRECTING, "wrong", effect=Effect.WRITES, role=Role.MEMBER)
async def wrong(request: Request, _: Arguments) -> list[Reply]:
    """Take back my last answer's fact, and tell me what is right."""
    referent = await find_referent(request)
    if referent is None:
        raise InputError(_UNSURE)
    if referent.items and not referent.facts:
        if referent.message is None:
            return [say(f"What is right for “{label(referent.items[0])}”? Say “no, it's …”.")]
        lines = _retract(request, [], referent.message, referent.items)
        return [undoable(request, *lines, "If you know what is right, tell me.")]
    if not referent.facts:
        return [say("I hold no fact from that to take back. Tell me what is right.")]
    if len(referent.facts) > 1:
        return [_choices(request.view, referent.facts)]
    return [_drop_wrong(request, referent.facts[0], referent.message)]


@tool(Group.CORRECTING, effect=Effect.WRITES, role=Role.MEMBER)
async def correct(request: Request, arguments: Correction) -> list[Reply]:
    """The asker gives only the right value for the last answer: "no, Tom does".

    A correction that says what it is about is simply a statement to remember.
    """
    if request.channel.opted_out or request.person.opted_out:
        raise InputError("I haven't remembered that: I'm paused here, or you opted out.")
    message = replace(request.message, correction=arguments.value)
    exchange = await last_exchange(request.workspace, message.channel, message.sender)
    if exchange and exchange.awaits_reply_at(message.at):
        message = exchange.answered_by(message)
        request.changes.put(replace(exchange, topic=None, topic_relation=None))
    elif referent := await find_referent(request):
        if len(referent.items) == 1 and not referent.facts:
            answered = exchange.values if exchange and not referent.message else ()
            if reply := await correct_item(request, referent.items[0], arguments.value, answered):
                return [reply]
        backwards = referent.asked_backwards
        message = aim(request.view, message, referent.facts, request.zone, backwards=backwards)
        if not message.topic and exchange and exchange.cites and not referent.message:
            # The answer was a quotation, which this now follows as a reply would.
            message = replace(message, reply_to=exchange.cites[0])
    request.changes.messages[message.id] = message
    request.changes.progress[message.id] = Progress.unread(message, Lane.LIVE)
    # Reading it gives the echo.
    return []


@tool(Group.CORRECTING, offered=False)
async def never_mind(request: Request, _: Arguments) -> list[Reply]:
    """Drop the question that the bot asked back."""
    message = request.message
    if exchange := await last_exchange(request.workspace, message.channel, message.sender):
        request.changes.put(replace(exchange, topic=None, topic_relation=None))
    return [say("All right. To take back a fact, say `forget that`.")]


@tool(Group.CORRECTING, effect=Effect.WRITES, role=Role.MEMBER, offered=False)
async def wrong_fact(request: Request, arguments: StatedFact) -> list[Reply]:
    """Take back one of the facts that a message stated."""
    for fact in request.view.facts_from(arguments.message):
        if _token(fact) == arguments.fact:
            return [_drop_wrong(request, fact, None)]
    raise InputError("I no longer hold that fact.")


def wrong_button(option: str, words: str, fact: Fact) -> Button:
    """A button that takes a fact back and asks what is right."""
    return wrong_fact.button(option, words, message=fact.message_ids[0], fact=_token(fact))


def _token(fact: Fact) -> str:
    return derived_id(*fact.slot, fact.key)[:12]


def _choices(view: View, facts: list[Fact]) -> Reply:
    buttons = tuple(
        wrong_button(str(number), sentence(view, fact), fact)
        for number, fact in enumerate(facts[:_MOST_CHOICES], 1)
    )
    return say("Which part is wrong?", buttons=buttons)


def _drop_wrong(request: Request, fact: Fact, message: Message | None) -> Reply:
    lines = _retract(request, [fact], message)
    holder = request.view.entities.name(fact.slot.holder)
    request.changes.put(
        replace(
            Exchange.opened_by(request.message),
            subjects=(fact.slot.holder,),
            topic=holder,
            topic_relation=fact.slot.relation,
        )
    )
    return undoable(request, *lines, f"If you know what is right for {holder}, tell me.")


@tool(Group.CORRECTING, "forget [WHAT]", effect=Effect.WRITES, role=Role.MEMBER, asks_first=True)
async def forget(request: Request, arguments: Forget) -> list[Reply]:
    """Take back the last thing said, one fact, or all facts about a name."""
    message = None
    if not arguments.what:
        referent = await find_referent(request)
        if referent is None:
            raise InputError(_UNSURE)
        facts, message, items = referent.facts, referent.message, referent.items
        if not (facts or items) and message and message.sender == request.person.id:
            return [await _delete(request, message)]
    else:
        facts, items = _named(request, arguments.what)
    if not (facts or items):
        return [say("I hold no fact from that, so there is nothing to forget.")]
    return [undoable(request, *_retract(request, facts, message, items), "`undo` brings it back.")]


def _retract(
    request: Request, facts: list[Fact], message: Message | None, items: Sequence[Item] = ()
) -> list[str]:
    view = request.view
    facts = take_back(request, facts, message, items)
    said = [sentence(view, fact) for fact in facts] + items_in_words(request, list(items), message)
    sources = [claim for fact in facts for claim in fact.sources]
    sources += (c for i in items for c in i.claims if not message or c.message_id == message.id)
    after = view_after(request)
    slots = dict.fromkeys(fact.slot for fact in facts)
    gone = {(fact.slot, fact.key) for fact in facts}
    standing = [
        sentence(after, fact)
        for slot in slots
        for held in [{f.key for f in view.timeline(slot).at(request.now)}]
        for fact in after.timeline(slot).at(request.now)
        if fact.key not in held or (slot, fact.key) in gone
    ]
    return [
        *bulleted("Forgotten", said),
        *bulleted("From earlier messages I have", standing),
        *scope_note(request, sources),
    ]


def _named(request: Request, text: str) -> tuple[list[Fact], list[Item]]:
    """Facts, or else the one item that has all the words."""
    wanted = set(content_words(text))
    items = [
        item
        for item in request.view.items.with_words(text)
        if wanted
        and wanted <= set(name_words(f"{whole(item, request.now, request.zone)} {item.kind}"))
    ]
    try:
        if (facts := _facts_named(request, text)) or not items:
            return facts, []
    except NotUnderstoodError:
        if not items:
            raise
    if len(items) > 1:
        told = (f"“{whole(item, request.now, request.zone)}”" for item in items[:_MOST_CHOICES])
        raise InputError(f"Which do you mean: {listed(told, 'or')}? I have forgotten nothing.")
    return [], items


def _facts_named(request: Request, text: str) -> list[Fact]:
    """All of an entity's facts, or those that the rest of the words pick out."""
    view = request.view
    try:
        return view.facts_about(find_entity(request, text).id)
    except NotUnderstoodError:
        wanted = set(content_words(text))
        entities = [e for word in wanted for e in view.entities.with_word(word, unless_over=50)]
        if is_about_oneself(text) and (own := request.own_entity()):
            entities = [own]
        facts = [
            fact
            for entity in entities
            for fact in view.facts_about(entity.id)
            if wanted and wanted <= _words_for(view, fact)
        ]
        if not facts:
            raise
    return list({(fact.slot, fact.key, fact.start): fact for fact in facts}.values())


def _words_for(view: View, fact: Fact) -> set[str]:
    relation = view.relations.get(fact.slot.relation)
    wordings = (sentence(view, fact), relation.name, *relation.synonyms, *relation.inverses)
    return {word for wording in wordings for word in name_words(wording)}


@tool(Group.CORRECTING, "delete that", effect=Effect.DESTROYS, offered=False)
async def delete_that(request: Request, arguments: Deletion) -> list[Reply]:
    """Delete my copy of your last message, or the one that you reply to."""
    named = arguments.message or request.message.reply_to or ""
    if kept := await request.workspace.documents.get(Unhandled, named):
        _check_may_delete(request, kept.person)
        request.changes.remove(kept)
        if not await request.workspace.messages.stored([kept.id]):
            request.changes.deleted_messages[kept.id] = kept.channel
            return [say("I have deleted my copy of that message.")]
    return [await _delete(request, await _to_delete(request, arguments.message))]


@tool(Group.CORRECTING)
async def offer_deletion(request: Request, _: Arguments) -> list[Reply]:
    """Offer to delete the bot's copy of the asker's last message, or the one they reply to."""
    target = await _to_delete(request, "")
    button = delete_that.button("yes", "Delete", message=target.id)
    question = f"Delete my copy of “{shorten(target.text, 120)}”? There is no undo."
    return [say(question, buttons=(button,))]


async def _to_delete(request: Request, message_id: str) -> Message:
    """There is no undo, so another person's message goes only if it is replied to."""
    message, store = request.message, request.workspace.messages
    parents = await store.get(request.audience, filter(None, [message.reply_to, message.thread]))
    quoted = [parent for parent in parents if parent.id != message.thread]
    quoted += await _sent_with_files(request, [message.reply_to or ""])
    turns = await turns_before(request.workspace, message)
    own = await _sent_with_files(request, [turn.message_id for turn in turns])
    own += filter(None, [await last_own_statement(request)])
    found = [*quoted, *sorted(own, key=lambda each: each.order, reverse=True), *parents]
    if message_id:
        found = await store.get(request.audience, [message_id])
        found += await _sent_with_files(request, [message_id])
    target = next(filter(None, found), None)
    if target is None:
        raise InputError("Reply to the message that I should delete.")
    _check_may_delete(request, target.sender)
    return target


async def _sent_with_files(request: Request, ids: list[str]) -> list[Message]:
    """Their files are evidence, even where the words beside them were a question."""
    store = request.workspace.messages
    said = [stored.message for stored in (await store.stored(ids)).values()]
    return [m for m in said if request.audience.reads(m.channel) and await store.passages_of(m.id)]


def _check_may_delete(request: Request, sender: str) -> None:
    if sender != request.person.id and request.person.role is not Role.ADMIN:
        raise InputError("Only its author or an admin can delete it. Try `forget that`.")


async def _delete(request: Request, message: Message) -> Reply:
    stage_deletion(request.workspace, request.changes, message.id, message.channel)
    await stage_files_deletion(request.workspace, request.changes, message.id, message.channel)
    request.changes.deleted_messages |= tombstones_of(message)
    request.changes.audit(request.person.id, "deleted", message.id)
    return say("I have deleted my copy of that message, and all that I learned from it.")
