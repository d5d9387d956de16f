"""A correction ("actually, it's Marta") means the same to every reasoner, so the core reads it."""

import re
from dataclasses import replace

from core.consistency.facts import Fact
from core.consistency.ontology import Policy
from core.consistency.view import View
from core.consistency.wording import value_of
from core.model.records import Message, Statement, Term, TermKind
from core.reasoners.english.amounts import amount_in
from core.reasoners.english.corrections import bare_value, corrected_value, named_person
from core.reasoners.english.times import day_in


def aim(view: View, message: Message, facts: list[Fact], zone: str, *, backwards: bool) -> Message:
    """Give a correction the topic of the fact that its value can stand in for."""
    text = message.correction or ""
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
    text = message.correction or corrected_value(message.text) or bare_value(message.text)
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
        name = named_person(text, message.author_name)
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


def _literal(kind: TermKind, text: str, message: Message, zone: str) -> Term | None:
    if kind is TermKind.DATE:
        found = day_in(text, message.at, zone)
        return Term(found.when.day.isoformat(), kind) if found else None
    amount = amount_in(text)
    return amount.term if amount else None
