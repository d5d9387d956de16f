"""Turn a message's statements into claims: resolve their names and settle their relations."""

import asyncio
import time
from dataclasses import dataclass, field, fields, replace

from core.consistency.entities import Entity
from core.consistency.index import RecordIndex
from core.consistency.ontology import NAMING
from core.consistency.view import View
from core.learning.entity_resolution import Linker
from core.learning.sealed_facts import is_sealed
from core.model.records import (
    Claim,
    DecisionKind,
    Message,
    Modality,
    Statement,
    Term,
    TermKind,
    entity_id,
)
from core.model.text import name_key
from core.privacy.review import needs_review
from core.workspace import Workspace

_VIEW_GROWTH = 1.25


@dataclass(frozen=True, slots=True)
class Reading:
    claims: list[Claim]
    # New names, each with the known entity that it may be.
    doubts: list[tuple[Term, Entity]]
    item_claims: list[Claim] = field(default_factory=list)


async def resolve(
    workspace: Workspace, draft: RecordIndex, message: Message, statements: list[Statement]
) -> Reading:
    """Make the claims and put them in the draft, where later statements can see their names."""
    services, base = workspace.services, workspace.view_from(message.channel)
    review = workspace.directory.channels[message.channel].review
    # Reading a message again neither frees what was held nor holds what was free.
    index = workspace.ledger.index
    was_held = {_gist(claim): claim.held for claim in index.claims("message", message.id)}
    reviewed = any(d.kind is DecisionKind.REVIEW for d in index.decisions("message", message.id))
    reading = Reading([], [])
    named = {name_key(t.text) for s in statements for t in (s.subject, s.object)}
    linked: dict[str, Term] = {}
    draft.set_claims(message.id, [])
    view, shown = base.over(draft), 0
    for position, statement in enumerate(statements):
        # Each new view takes in all the claims so far, so a long list gets one ever more seldom.
        if position > shown * _VIEW_GROWTH:
            draft.set_claims(message.id, reading.claims)
            view, shown = base.over(draft), position
        await asyncio.sleep(0)
        linker = Linker(view, workspace.directory, services.embedder, message)
        ends: list[Term] = []
        naming = _naming_relation(view, statement)
        for term in (statement.subject, statement.object):
            key, is_new_name = name_key(term.text), bool(naming and ends)
            if is_sealed(statement.object) and term.kind is TermKind.ENTITY and not term.type:
                # `sealed_facts` has chosen the name: the guest wifi is not the wifi.
                linked[key] = replace(term, entity=entity_id(view.namespace, term.text))
            elif term.kind is TermKind.ENTITY and key not in linked:
                link = await linker.link(term)
                linked[key] = link.term
                # Two names in one message are meant as two things.
                if link.doubt and not (is_new_name or _is_another(link.doubt, key, named)):
                    reading.doubts.append((link.term, link.doubt))
            ends.append(linked[key] if term.kind is TermKind.ENTITY else term)
        if naming:
            statement = replace(statement, relation=naming)
            ends[1] = linked[name_key(ends[1].text)] = linker.as_name_of(ends[1], ends[0])
        elif _collapsed(view, statement, ends):
            ends = [replace(end, joined="") for end in ends]
        claim = claim_of(message, replace(statement, subject=ends[0], object=ends[1]), position)
        claim = _aimed_at_filled_slot(view, claim)
        held = was_held.get(_gist(claim), reviewed or needs_review(review, claim, message))
        reading.claims.append(replace(claim, held=held))
    draft.set_claims(message.id, reading.claims)
    return reading


def _naming_relation(view: View, statement: Statement) -> str:
    """Empty unless it plainly says that two names are one thing."""
    name = view.relations.get(statement.relation).name
    is_plain = statement.modality is Modality.FACTUAL and not statement.negated
    return name if name in NAMING and is_plain and statement.object.kind is TermKind.ENTITY else ""


def _gist(claim: Claim) -> frozenset[str]:
    return frozenset(name_key(term.text) for term in (claim.subject, claim.object))


def _is_another(entity: Entity, key: str, named: set[str]) -> bool:
    return name_key(entity.name) != key and name_key(entity.name) in named


def _collapsed(view: View, statement: Statement, ends: list[Term]) -> bool:
    """Whether two different names were joined into a fact about one entity and itself."""
    return (
        statement.object.kind is TermKind.ENTITY
        and ends[0].entity != ends[1].entity
        and view.entities.resolve(ends[0]) == view.entities.resolve(ends[1])
        and not view.relations.get(statement.relation).acyclic
    )


def claim_of(message: Message, statement: Statement, position: int) -> Claim:
    return Claim(
        **{each.name: getattr(statement, each.name) for each in fields(Statement)},
        position=position,
        channel=message.channel,
        author=message.author,
        author_name=message.author_name,
        at=message.at,
        learned_at=time.time(),
        url=message.url,
        imported=message.imported,
    )


def _aimed_at_filled_slot(view: View, claim: Claim) -> Claim:
    """A takeover changes whichever of owner, manager and assignee is filled."""
    relation, inverted = view.relations.of_claim(claim)
    temporary = claim.valid_until is not None and not claim.past
    if not relation.family or not (claim.change or claim.negated or temporary):
        return claim
    entry = view.entry(claim)
    filled = {
        slot.relation: facts
        for slot in view.slots_held(entry.slot.holder)
        if view.relations.get(slot.relation).family == relation.family
        and (facts := view.timeline(slot).at(claim.at))
        and (not claim.negated or any(fact.key == entry.key for fact in facts))
    }
    # A start and an end are different things, however loosely one speaks.
    siblings = [n for n in filled if not (view.relations.get(n).not_after or relation.not_after)]
    if relation.name in filled or not siblings:
        return claim
    sibling = view.relations.get(max(siblings, key=lambda name: filled[name][-1].start))
    if not inverted:
        return replace(claim, relation=sibling.name)
    if sibling.inverses:
        return replace(claim, relation=sibling.inverses[0])
    return replace(claim, subject=claim.object, relation=sibling.name, object=claim.subject)
