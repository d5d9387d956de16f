"""Raise questions, send their cards to the right people, and keep within the daily limit."""

from collections.abc import Iterable
from dataclasses import replace

from core.cards.drawing import is_open
from core.consistency.facts import Fact, State
from core.consistency.handles import named_terms
from core.consistency.view import View
from core.model import limits
from core.model.clock import DAY_S
from core.model.records import Claim, Decision, DecisionKind, Role, derived_id
from core.store.changes import Changes
from core.store.outbox import Destination, Outgoing
from core.workspace import Workspace

_KINDS = {State.PENDING: DecisionKind.CARDINALITY, State.REJECTED: DecisionKind.LOGICAL}


def question_about(view: View, fact: Fact, channel: str, askee: str, at: float) -> Decision | None:
    """The question that a pending or rejected fact raises, unless it has been raised already."""
    kind = _KINDS.get(fact.standing)
    if kind is None:
        return None
    for message_id in fact.message_ids:
        for decision in view.records.decisions("message", message_id):
            if decision.kind is not kind or view.locate(decision.facts[0]) != (fact.slot, fact.key):
                continue
            if is_open(view, decision):
                return None
    refs = tuple(link.ref for link in (fact, *fact.against))
    others = [claim.author for link in fact.against for claim in link.sources[:1]]
    values = (part for ref in refs for part in (ref.holder, ref.value, ref.message_ids[0]))
    decision = Decision(
        id=derived_id(kind, channel, *values),
        kind=kind,
        channel=channel,
        asked_at=at,
        facts=refs,
        message_id=fact.message_ids[0],
        askees=_distinct([askee, *others, *owners_of(view, fact.slot.holder, at)]),
    )
    return decision if is_open(view, decision) and is_new(view, decision) else None


def identity_question(
    view: View, new: str, known: str, claim: Claim, askee: str
) -> Decision | None:
    """Never asked twice, in any channel that this audience reads."""
    for decision in view.records.decisions("entity", new):
        if {view.entities.canonical(guid) for guid in decision.entities} >= {known}:
            return None
    namers = [earlier.author for earlier in view.entities.claims(known)[:1]]
    return Decision(
        id=derived_id(DecisionKind.IDENTITY, claim.channel, new, known),
        kind=DecisionKind.IDENTITY,
        channel=claim.channel,
        asked_at=claim.at,
        entities=(new, known),
        message_id=claim.message_id,
        askees=_distinct([askee, *namers, *owners_of(view, known, claim.at)]),
    )


def is_new(view: View, decision: Decision) -> bool:
    return not view.records.index.decisions("id", decision.id)


def owners_of(view: View, entity: str, at: float) -> list[str]:
    """The accounts of whoever answers for an entity."""
    owners = [view.entities.get(fact.key) for fact in view.owners(entity, at)]
    return [person for owner in owners if owner for person in sorted(owner.people)]


def can_be_asked(workspace: Workspace, channel_id: str, person_id: str) -> bool:
    """Whether a person may answer, and may read all that a card raised there could draw on."""
    directory = workspace.directory
    person = directory.people.get(person_id)
    return (
        person is not None
        and person.role is not Role.READ_ONLY
        and not person.opted_out
        and directory.of_channel(channel_id).channels <= directory.of_person(person_id).channels
    )


def cards_left(workspace: Workspace, changes: Changes, person_id: str, now: float) -> int:
    accounts = {account.id for account in workspace.directory.accounts(person_id)} | {person_id}
    decisions = {
        d.id: d for id_ in accounts for d in workspace.ledger.index.decisions("askee", id_)
    }
    decisions |= {id_: decision for id_, decision in changes.decisions.items() if decision}
    sent = [at for d in decisions.values() for person, at in d.carded if person in accounts]
    return limits.CARDS_PER_DAY - sum(abs(now - at) < DAY_S for at in sent)


def ask(
    workspace: Workspace,
    changes: Changes,
    decision: Decision,
    person_id: str,
    now: float,
    *,
    direct: bool = False,
) -> Decision:
    """Record a question and send its card. Past the daily limit it waits in `pending`."""
    if cards_left(workspace, changes, person_id, now) > 0:
        decision = replace(decision, carded=(*decision.carded, (person_id, now)))
        to = Destination(decision.channel, decision.thread, decision.message_id, person_id, direct)
        card_id = f"card:{decision.id}:{len(decision.carded)}"
        changes.outgoing.append(Outgoing(card_id, to, decision=decision.id))
    changes.decisions[decision.id] = decision
    return decision


async def escalate(workspace: Workspace, now: float) -> None:
    """Pass each card that has waited a day to the other party, or to the entity's owner."""
    if not _overdue(workspace, now):
        return
    async with workspace.writing() as changes:
        for decision, person in _overdue(workspace, now):
            ask(workspace, changes, decision, person, now, direct=True)


def next_askee(workspace: Workspace, decision: Decision) -> str | None:
    """Who gets an open question's second card, if it has had just one."""
    if len(decision.carded) != 1:
        return None
    first = decision.carded[0][0]
    asked = {first, *(account.id for account in workspace.directory.accounts(first))}
    others = (person for person in decision.askees if person not in asked)
    other = next((p for p in others if can_be_asked(workspace, decision.channel, p)), None)
    return other if other and is_open(workspace.view_from(decision.channel), decision) else None


def _overdue(workspace: Workspace, now: float) -> list[tuple[Decision, str]]:
    return [
        (decision, person)
        for kind in DecisionKind
        # Check-ins pass theirs on themselves, in working hours and not to those who want none.
        if kind is not DecisionKind.CONFIRM
        for decision in workspace.ledger.index.decisions("open", kind)
        if decision.carded and now - decision.carded[0][1] >= DAY_S
        if (person := next_askee(workspace, decision))
        if cards_left(workspace, Changes(), person, now) > 0
    ]


def cards_touched_by(workspace: Workspace, claims: Iterable[Claim]) -> set[str]:
    """The decisions whose cards may read differently once these claims come or go."""
    index, touched = workspace.ledger.index, set()
    for claim in claims:
        entities = workspace.view_from(claim.channel).entities
        touched |= {decision.id for decision in index.decisions("message", claim.message_id)}
        for term in named_terms(claim):
            for guid in entities.guids(entities.resolve(term)) | {term.entity}:
                touched |= cards_awaiting(workspace, guid)
    return touched


def cards_awaiting(workspace: Workspace, guid: str) -> set[str]:
    index = workspace.ledger.index
    return {d.id for d in (*index.decisions("awaiting", guid), *index.decisions("entity", guid))}


def _distinct(people: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(people))
