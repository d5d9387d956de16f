"""What claims and decisions are looked up by.

The graph keeps each claim's handles. A change to them, or to the built-in relations' wordings,
needs a migration step that files the claims afresh.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from core.consistency.ontology import ASSESSMENT, Policy, built_in
from core.model.items import WORDED_FIELDS, ItemField
from core.model.records import Claim, Decision, DecisionKind, Term, TermKind
from core.model.text import name_key, name_words

# A kind of thing and its id, such as ("entity", GUID) or ("item_word", "dentist").
Handle = tuple[str, str]

# A text value is filed under this many letters of each of its first words, which any stem keeps.
VALUE_LETTERS = 3
_VALUE_WORDS = 8


class Use(NamedTuple):
    """A term, or a relation, as `times` claims use it. `claim` is the first of them."""

    claim: Claim
    term: Term
    times: int = 1


def named_terms(claim: Claim) -> Iterator[Term]:
    return (term for term in (claim.subject, claim.object) if term.kind is TermKind.ENTITY)


def as_built_in(claim: Claim) -> tuple[str, Term, Term]:
    """A fact's relation, holder and value, where no team's rules or decisions say otherwise."""
    relation, inverted = built_in(claim.relation)
    if claim.opinion and relation.policy is not Policy.OPINION:
        return ASSESSMENT, claim.subject, claim.object
    if inverted and claim.object.kind is TermKind.ENTITY:
        return relation.name, claim.object, claim.subject
    return relation.name, claim.subject, claim.object


def uses_in(claim: Claim) -> Iterator[tuple[Use, set[Handle]]]:
    """Each with the handles that it is counted under."""
    for term in named_terms(claim):
        handles = {("entity", term.entity), ("name", name_key(term.text))}
        if term.joined:
            handles |= {("entity", term.joined), ("join", term.entity), ("join", term.joined)}
        if term.person:
            handles.add(("person", term.person))
        yield Use(claim, term), handles
    if not claim.item:
        yield Use(claim, Term("", TermKind.TEXT)), {("relation", name_key(claim.relation))}


def claim_handles(claim: Claim) -> set[Handle]:
    return {
        ("message", claim.message_id),
        ("channel", claim.channel),
        *(("context", message_id) for message_id in claim.context_ids),
        *(_item_handles(claim) if claim.item else _fact_handles(claim)),
        *(handle for _, handles in uses_in(claim) for handle in handles),
    }


def _fact_handles(claim: Claim) -> Iterator[Handle]:
    _, holder, value = as_built_in(claim)
    for role, term in (("holder", holder), ("held", value)):
        yield from ((role, guid) for guid in (term.entity, term.joined) if guid)
    if claim.proposed_policy:
        yield "proposal", name_key(claim.relation)
    if value.kind is TermKind.DATE:
        yield "day", value.text[:10]
    if value.kind is TermKind.TEXT and not claim.opinion:
        words = name_words(value.text)[:_VALUE_WORDS]
        yield from (("value", word[:VALUE_LETTERS]) for word in words)


def _item_handles(claim: Claim) -> Iterator[Handle]:
    yield "item", claim.item
    if claim.relation == ItemField.TITLE and not claim.change:
        yield "item_kind", claim.subject.text
        yield "item_channel", claim.channel
        yield "item_author", claim.author
    if claim.relation == ItemField.CODE:
        yield "item_code", "-".join(re.findall(r"\d+", claim.object.text))
    if claim.relation in WORDED_FIELDS:
        yield from (("item_word", word) for word in name_words(claim.object.text))


def decision_messages(decision: Decision) -> set[str]:
    named = {message_id for ref in decision.facts for message_id in ref.message_ids}
    return named | {decision.message_id} if decision.message_id else named


def decision_handles(decision: Decision) -> set[Handle]:
    handles = {
        ("id", decision.id),
        ("kind", decision.kind.value),
        *(("entity", entity) for entity in decision.entities),
        *(("relation", name_key(relation)) for relation in decision.relations),
        *(("message", message_id) for message_id in decision_messages(decision)),
        *(("askee", person) for person, _ in decision.carded),
    }
    if decision.answer is None:
        handles.add(("open", decision.kind.value))
        handles |= {("awaiting", ref.holder) for ref in decision.facts}
    if decision.answered_by:
        handles.add(("answerer", decision.answered_by))
    if decision.kind is DecisionKind.RENAME:
        handles.add(("name", name_key(decision.value)))
    return handles
