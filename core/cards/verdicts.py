"""Record a person's answer to a decision, or withdraw it."""

from dataclasses import replace

from core.cards import questions
from core.cards.drawing import POLICY_OFFERS, build_card, policy_offers
from core.consistency.index import RecordIndex
from core.consistency.view import View
from core.memory.exchanges import Exchange, exchange_id
from core.model.errors import InputError
from core.model.records import Decision, DecisionKind, Person, Role, derived_id
from core.store.changes import Changes
from core.workspace import Workspace


def may_answer(workspace: Workspace, decision: Decision, person: Person) -> bool:
    accounts = {account.id for account in workspace.directory.accounts(person.id)}
    invited = not accounts.isdisjoint([*decision.askees, decision.answered_by])
    return person.role is Role.ADMIN or (invited and person.role is not Role.READ_ONLY)


def answer(
    workspace: Workspace,
    changes: Changes,
    decision: Decision,
    option: str,
    person: Person,
    at: float,
) -> str:
    """Call it under the write lease, which makes simultaneous presses take turns."""
    if not may_answer(workspace, decision, person):
        names = [workspace.directory.name_of(askee) for askee in decision.askees[:3]]
        raise InputError(f"Only {', '.join(names) + ' or ' if names else ''}an admin can answer.")
    view = workspace.view_from(decision.channel)
    if decision.answer is not None:
        if any(offer.option == option for offer in policy_offers(view, decision)):
            return _accept_policy_offer(workspace, changes, decision, option, person, at)
        return f"Already decided by {workspace.directory.name_of(decision.answered_by)}."
    card = build_card(view, decision)
    changes.stale_cards.add(decision.id)
    if card is None or not card.needed:
        return "That question has been settled by a later change."
    options = [button.option for button in card.buttons]
    if option not in options:
        raise InputError(f"That is not an option. Choose one of: {', '.join(options)}.")
    # The answer covers the sources that were added while the question waited.
    facts = tuple((fact.ref if (fact := view.find(ref)) else ref) for ref in decision.facts)
    if decision.kind is DecisionKind.CARDINALITY and (pending := view.find(facts[0])):
        facts = (facts[0], *(incumbent.ref for incumbent in pending.against))
    decided = replace(decision, facts=facts, answer=option, answered_by=person.id, answered_at=at)
    record(workspace, changes, decided)
    if decision.kind is DecisionKind.MISSING:
        # What they say next is no longer an answer to it.
        changes.remove(Exchange(id=exchange_id(decision.channel, person.id), at=at))
    return card.outcomes.get(option, "Done.")


def record(workspace: Workspace, changes: Changes, decision: Decision) -> None:
    """Store an answered decision, and ask its author about any conflict that it brings out."""
    changes.decisions[decision.id] = decision
    changes.audit(decision.answered_by or "", "decided", decision.id)
    before = workspace.view_from(decision.channel)
    _redraw_neighbours(workspace, changes, before, decision)
    draft = RecordIndex(workspace.ledger.index)
    draft.set_decision(decision.id, decision)
    after = before.over(draft)
    if decision.kind is DecisionKind.IDENTITY and decision.answer == "same":
        facts = after.facts_about(decision.entities[0])
    elif decision.kind is DecisionKind.REVIEW:
        facts = after.facts_from(decision.message_id or "")
    else:
        facts = [fact for ref in decision.facts[:1] if (fact := after.find(ref))]
    person, at = decision.answered_by or "", decision.answered_at or decision.asked_at
    for fact in facts:
        if question := questions.question_about(after, fact, decision.channel, person, at):
            question = replace(question, thread=decision.thread, message_id=decision.message_id)
            draft.set_decision(question.id, questions.ask(workspace, changes, question, person, at))


def withdraw(workspace: Workspace, changes: Changes, decision: Decision, person: Person) -> None:
    """Undo. A question is open again; what a command decided is simply gone."""
    reopened = replace(decision, answer=None, answered_by=None, answered_at=None)
    changes.decisions[decision.id] = reopened if decision.askees or decision.carded else None
    if decision.kind is DecisionKind.ITEM and decision.message_id:
        claims = workspace.ledger.index.claims("message", decision.message_id)
        changes.claims[decision.message_id] = [claim for claim in claims if not claim.given]
    changes.audit(person.id, "undid", decision.id)
    _redraw_neighbours(workspace, changes, workspace.view_from(decision.channel), decision)


def _redraw_neighbours(
    workspace: Workspace, changes: Changes, view: View, decision: Decision
) -> None:
    changes.stale_cards.add(decision.id)
    for entity in (*decision.entities, *(ref.holder for ref in decision.facts)):
        for guid in view.entities.guids(entity):
            changes.stale_cards |= questions.cards_awaiting(workspace, guid)
    if decision.relations:
        waiting = workspace.ledger.index.decisions("open", DecisionKind.CARDINALITY)
        changes.stale_cards |= {other.id for other in waiting}


def _accept_policy_offer(
    workspace: Workspace, changes: Changes, card: Decision, option: str, person: Person, at: float
) -> str:
    view = workspace.view_from(card.channel)
    decision = Decision(
        id=derived_id(DecisionKind.POLICY, card.id),
        kind=DecisionKind.POLICY,
        channel=card.channel,
        asked_at=at,
        relations=(view.relations.get(card.facts[0].relation).name,),
        value=POLICY_OFFERS[option].value,
        answer="yes",
        answered_by=person.id,
        answered_at=at,
    )
    record(workspace, changes, decision)
    changes.stale_cards.add(card.id)
    return describe(view, decision)


def describe(view: View, decision: Decision) -> str:
    """What an answered decision says, in one sentence."""
    card = build_card(view, decision)
    return card.outcomes.get(decision.answer or "", "Settled.") if card else "Settled."
