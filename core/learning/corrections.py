"""A correction ("actually, it's Marta") means the same to every reasoner, so the core reads it."""

import re
from dataclasses import replace

from core.consistency.facts import Fact
from core.consistency.ontology import Policy
from core.consistency.view import View
from core.consistency.wording import value_of
from core.model.records import Message, Statement, Term, TermKind
from core.model.text import is_chatter
from core.reasoners.english.amounts import amount_in
from core.reasoners.english.times import day_in

_NO = r"(?:(?:no|nope|nah|sorry|oops|actually|hmm?)\W+){0,2}"
THATS_WRONG = (
    rf"{_NO}(?:(?:that|this|it)(?:'?s| is| was) "
    r"(?:wrong|incorrect|false|outdated|out of date|not (?:right|true|correct))"
    r"|(?:that|this|it) isn'?t (?:right|true|correct)|you'?re wrong|wrong|incorrect|not true)"
)
FORGET_THAT = (
    rf"{_NO}(?:(?:forget|scratch|ignore|disregard) (?:about )?(?:that|this|what i (?:just )?said))"
)
_CORRECTION = re.compile(
    rf"(?:{THATS_WRONG}\W+|(?:no|nope|sorry|actually|correction)\W+)(?:actually\W+)?"
    r"(?:it'?s|it is|that'?s|(?:it )?should be|make that|i meant)\s+(?:actually\s+)?"
    r"(?P<value>[^,;?\n]{1,80}?)(?:,? (?:actually|now))?(?:,? not [^,;?\n]{1,40}?)?[.! ]*",
    re.IGNORECASE,
)
_MOST_WORDS = 5
# "No, it's not", "no, that's fine" and "sorry, it's just that..." offer no value.
_NOT_VALUES = re.compile(
    r"(?i)(?:not|fine|ok|okay|all|just|because|that|what|how|why|my (?:bad|mistake|fault))\b"
    r"|(?:right|correct|true|it|good|great|perfect|enough|better|helpful|changed|complicated"
    r"|different|unclear|unknown|dunno|idk|tb[cd]|no(?:ne|body|thing| one| idea)|never ?mind"
    r"|sorry|skip|maybe|later)$"
)


def corrected_value(text: str) -> str | None:
    text = _plain(text)
    match = _CORRECTION.fullmatch(text)
    if not match or _NOT_VALUES.match(match["value"]) or re.fullmatch(THATS_WRONG, text, re.I):
        return None
    return match["value"] if len(match["value"].split()) <= _MOST_WORDS else None


def is_correction(text: str) -> bool:
    retracts = re.fullmatch(f"{THATS_WRONG}|{FORGET_THAT}", _plain(text), re.IGNORECASE)
    return bool(retracts or corrected_value(text))


def aim(view: View, message: Message, facts: list[Fact], zone: str, *, backwards: bool) -> Message:
    """Give a correction the topic of the fact that its value can stand in for."""
    text = corrected_value(message.text) or ""
    kinds = [TermKind.ENTITY, TermKind.TEXT] if view.entities.named(text) else []
    kinds += [k for k in (TermKind.DATE, TermKind.AMOUNT) if _literal(k, text, message, zone)]
    kinds += (
        [TermKind.TEXT, TermKind.ENTITY] if text.islower() else [TermKind.ENTITY, TermKind.TEXT]
    )
    fact = next((f for kind in kinds for f in facts if f.value.kind is kind), None)
    if fact is None:
        return message
    relation = view.relations.get(fact.slot.relation)
    if backwards and relation.inverses:
        return replace(
            message, topic=view.entities.name(fact.key), topic_relation=relation.inverses[0]
        )
    holder = view.entities.name(fact.slot.holder)
    return replace(message, topic=holder, topic_relation=relation.name)


def read_correction(view: View, message: Message, zone: str) -> list[Statement]:
    """What a correction states about the fact that it answers."""
    if not (message.topic and message.topic_relation):
        return []
    text = corrected_value(message.text) or _bare_value(message.text)
    if not text:
        return []
    relation, inverted = view.relations.resolve(message.topic_relation)
    held = [
        fact
        for entity in view.entities.named(message.topic)
        for fact in view.facts_about(entity.id)
        if fact.slot.relation == relation.name
        and (fact.key if inverted else fact.slot.holder) == entity.id
        # The moment before, so that reading the message again gives the same.
        and fact.holds(message.at - 1e-3)
    ]
    kind = relation.value or (held[0].value.kind if held else TermKind.ENTITY)
    if inverted or kind not in (TermKind.DATE, TermKind.AMOUNT):
        name = message.author_name if text.casefold() in ("me", "mine") else text
        value = Term(re.sub(r"(?i)^the ", "", name), TermKind.ENTITY if inverted else kind)
    elif literal := _literal(kind, text, message, zone):
        # A birthday has no year.
        yearless = kind is TermKind.DATE and relation.name == "birthday"
        value = replace(literal, text=literal.text[5:]) if yearless else literal
    else:
        return []
    topic = Term(message.topic)
    new = Statement(message.id, topic, message.topic_relation, value, change=True)
    if len(held) != 1 or not (inverted or relation.policy is Policy.MANY):
        return [new]
    # Nothing else would displace the old value.
    old = Term(view.entities.name(held[0].slot.holder)) if inverted else value_of(view, held[0])
    return [replace(new, object=old, negated=True), new]


def _bare_value(text: str) -> str | None:
    """A reply to the bot's question that is a name and no more, or "it's" and a value."""
    text = _plain(text)
    if re.fullmatch(r"(?i)(?:that'?s |that would be )?me|i do|i am|i will", text):
        return "me"
    words = text.split()
    if 0 < len(words) <= 3 and all(word[0].isupper() or word[0].isdigit() for word in words):
        return None if is_chatter(text) or _NOT_VALUES.match(text) else text
    return corrected_value(f"actually {text}")


def _literal(kind: TermKind, text: str, message: Message, zone: str) -> Term | None:
    if kind is TermKind.DATE:
        found = day_in(text, message.at, zone)
        return Term(found.when.day.isoformat(), kind) if found else None
    amount = amount_in(text)
    return amount.term if amount else None


def _plain(text: str) -> str:
    return text.replace("’", "'").strip().rstrip(".! ")
