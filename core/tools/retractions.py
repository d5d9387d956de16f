"""Taking facts back: "that's wrong", `forget` and `delete that`."""

import re
from dataclasses import replace

from core.consistency.facts import Fact
from core.consistency.view import View
from core.consistency.wording import bulleted, sentence
from core.learning.corrections import FORGET_THAT, THATS_WRONG
from core.memory.exchanges import Exchange
from core.model.errors import InputError
from core.model.records import Message, Role, derived_id
from core.model.replies import Button, Reply, say
from core.model.text import name_words, shorten
from core.privacy.deletion import stage_deletion
from core.privacy.suppression import tombstones_of
from core.store.unhandled import Unhandled
from core.tools.arguments import find_entity
from core.tools.definition import Command, NotUnderstoodError
from core.tools.referents import find_referent, last_own_statement
from core.tools.request import Request
from core.tools.verdicts import scope_note, take_back, view_after

_MOST_CHOICES = 8
_FILLER = frozenset({"that", "about", "the", "a", "an", "is", "was", "of", "for", "fact", "my"})
_UNSURE = "I can't tell what you mean by “that”. Reply to the message, or say `forget NAME`."


async def _thats_wrong(request: Request, _: str) -> list[Reply]:
    referent = await find_referent(request)
    if referent is None:
        raise InputError(_UNSURE)
    if not referent.facts:
        return [say("I hold no fact from that to take back. Tell me what is right.")]
    if len(referent.facts) > 1:
        return [_choices(request.view, referent.facts)]
    return [_drop_wrong(request, referent.facts[0], referent.message)]


async def _wrong_fact(request: Request, argument: str) -> list[Reply]:
    """A button's command. It names a message and one of the facts that it stated."""
    message_id, _, token = argument.rpartition(" ")
    for fact in request.view.facts_from(message_id):
        if _token(fact) == token:
            return [_drop_wrong(request, fact, None)]
    raise NotUnderstoodError("I no longer hold that fact.")


def wrong_button(option: str, label: str, fact: Fact) -> Button:
    """A button that takes a fact back and asks what is right."""
    return Button(option, shorten(label, 60), f"/wrong-fact {fact.message_ids[0]} {_token(fact)}")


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
    return say(*lines, f"If you know what is right for {holder}, tell me. `undo` brings it back.")


async def _forget(request: Request, argument: str) -> list[Reply]:
    message = None
    if argument.casefold() in ("", "that", "this", "it"):
        referent = await find_referent(request)
        if referent is None:
            raise InputError(_UNSURE)
        facts, message = referent.facts, referent.message
        if not facts and message and message.sender == request.person.id:
            return [_delete(request, message)]
    else:
        facts = _facts_named(request, argument)
    if not facts:
        return [say("I hold no fact from that, so there is nothing to forget.")]
    return [say(*_retract(request, facts, message), "`undo` brings it back.")]


def _retract(request: Request, facts: list[Fact], message: Message | None) -> list[str]:
    view = request.view
    facts = take_back(request, facts, message)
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
        *bulleted("Forgotten", [sentence(view, fact) for fact in facts]),
        *bulleted("From earlier messages I have", standing),
        *scope_note(request, (claim for fact in facts for claim in fact.sources)),
    ]


def _facts_named(request: Request, text: str) -> list[Fact]:
    """All of an entity's facts, or those that the rest of the words pick out."""
    view = request.view
    text = re.sub(r"(?i)^(?:(?:everything|all|what you know) )?about ", "", text)
    try:
        return view.facts_about(find_entity(request, text).id)
    except NotUnderstoodError:
        wanted = set(name_words(text)) - _FILLER
        entities = [e for word in wanted for e in view.entities.with_word(word, unless_over=50)]
        if re.match(r"(?i)my\b", text) and (own := request.own_entity()):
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


async def _delete_that(request: Request, _: str) -> list[Reply]:
    """There is no undo, so another person's message goes only if it is replied to."""
    message, store = request.message, request.workspace.messages
    if kept := await request.workspace.documents.get(Unhandled, message.reply_to or ""):
        _check_may_delete(request, kept.person)
        request.changes.remove(kept)
        if not await store.stored([kept.id]):
            request.changes.deleted_messages[kept.id] = kept.channel
            return [say("I have deleted my copy of that message.")]
    parents = await store.get(request.audience, filter(None, [message.reply_to, message.thread]))
    own = await last_own_statement(request)
    quoted = [parent for parent in parents if parent.id != message.thread]
    target = next(filter(None, [*quoted, own, *parents]), None)
    if target is None:
        raise InputError("Reply to the message that I should delete.")
    _check_may_delete(request, target.sender)
    return [_delete(request, target)]


def _check_may_delete(request: Request, sender: str) -> None:
    if sender != request.person.id and request.person.role is not Role.ADMIN:
        raise InputError("Only its author or an admin can delete it. Try `forget that`.")


def _delete(request: Request, message: Message) -> Reply:
    stage_deletion(request.workspace, request.changes, message.id, message.channel)
    request.changes.deleted_messages |= tombstones_of(message)
    request.changes.audit(request.person.id, "deleted", message.id)
    return say("I have deleted my copy of that message, and all that I learned from it.")


COMMANDS = (
    Command(
        "forget [WHAT]",
        "Take back the last thing said, one fact, or all facts about a name.",
        _forget,
        (FORGET_THAT,),
        Role.MEMBER,
        writes=True,
        exact_only=True,
    ),
    Command(
        "wrong",
        "Take back my last answer's fact, and tell me what is right.",
        _thats_wrong,
        (THATS_WRONG,),
        Role.MEMBER,
        writes=True,
    ),
    Command("wrong-fact FACT", "", _wrong_fact, role=Role.MEMBER, writes=True, hidden=True),
    Command(
        "delete that",
        "Delete my copy of your last message, or the one that you reply to.",
        _delete_that,
        (r"delete (?:this|(?:that|this|my last) message)",),
        writes=True,
        exact_only=True,
    ),
)
