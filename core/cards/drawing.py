"""Cards: a decision drawn from today's records, for the people who may read its sources."""

from dataclasses import dataclass, replace

from core.consistency.facts import Fact, State
from core.consistency.index import RecordIndex
from core.consistency.item_wording import said_of_items
from core.consistency.items import is_about_item
from core.consistency.ontology import Policy
from core.consistency.view import View
from core.consistency.wording import sentence, show_term, source, sourced, value_of
from core.model.audience import Directory
from core.model.items import ItemField
from core.model.records import Claim, Decision, DecisionKind, FactRef
from core.model.replies import Button, Line, Reply, bold, line
from core.model.text import shorten

# Buttons that stay on a settled cardinality card, each with the policy that it sets.
POLICY_OFFERS = {"always-both": Policy.MANY, "always-replace": Policy.CHANGEABLE}
POLICY_WORDS = {
    Policy.MANY: "can have several values",
    Policy.SINGLE: "has one value, and I ask about a second",
    Policy.CHANGEABLE: "has one value, and the newest wins",
    Policy.OPINION: "is a matter of opinion",
}
_LABEL = 60
_MOOT = "No longer needed: a later edit, deletion or change settled this."
_MISSING = {
    "owner": "Who owns {}?",
    "manager": "Who manages {}?",
    "assignee": "Who is assigned to {}?",
    "deadline": "When is {} due?",
    "date": "When is {}?",
    "location": "Where is {}?",
    "depends on": "What does {} depend on?",
}


@dataclass(frozen=True, slots=True)
class Card:
    question: str
    details: tuple[Line, ...]
    buttons: tuple[Button, ...]
    # What each answer means, for the card to show afterwards.
    outcomes: dict[str, str]
    # False once an edit, a delete or a later change has left nothing to ask.
    needed: bool = True
    # What it shows then.
    moot: str = _MOOT


def build_card(view: View, decision: Decision, zone: str = "UTC") -> Card | None:
    """None when what it names is gone."""
    return _BUILDERS[decision.kind](view, decision, zone)


def is_open(view: View, decision: Decision) -> bool:
    if decision.answer is not None:
        return False
    card = build_card(view, decision)
    return card is not None and card.needed


def render(view: View, directory: Directory, decision: Decision | None, zone: str) -> Reply:
    card = build_card(view, decision, zone) if decision else None
    if decision is None or card is None or (decision.answer is None and not card.needed):
        return Reply((line(card.moot if card else _MOOT),))
    if decision.answer is not None:
        outcome = card.outcomes.get(decision.answer, "Settled.")
        who = directory.name_of(decision.answered_by)
        lines = (line(bold(f"✓ {outcome}")), *card.details, line(f"Decided by {who}."))
        offers = policy_offers(view, decision)
        return Reply(lines, offers, decision.id if offers else None)
    reply = Reply((line(bold(card.question)), *card.details), card.buttons, decision.id)
    if decision.kind in (DecisionKind.CARDINALITY, DecisionKind.IDENTITY):
        return replace(reply, kind="decision", data={"kind": decision.kind.value})
    if decision.kind is DecisionKind.LOGICAL:
        return replace(reply, kind="conflict", data={"kind": decision.kind.value})
    return reply


def policy_offers(view: View, decision: Decision) -> tuple[Button, ...]:
    """After an answer about one slot, the offer to treat the whole relation that way."""
    if decision.kind is not DecisionKind.CARDINALITY:
        return ()
    relation = view.relations.get(decision.facts[0].relation)
    if relation.policy is Policy.SINGLE and decision.answer == "both":
        return (Button("always-both", _label(f"Always allow several for “{relation.name}”")),)
    learned = view.relations.is_learned(relation)
    if relation.policy is Policy.SINGLE and decision.answer == "replace" and learned:
        return (Button("always-replace", _label(f"Always take the newest “{relation.name}”")),)
    return ()


def _cardinality(view: View, decision: Decision, zone: str) -> Card | None:
    new = view.find(decision.facts[0])
    if new is None:
        return None
    waiting = new.standing is State.PENDING and new.ended_by is None
    named = [fact for fact in map(view.find, decision.facts[1:]) if fact]
    old = list(new.against) if waiting else named
    if not old:
        return None
    holder, relation = view.entities.name(new.slot.holder), new.slot.relation
    theirs = " and ".join(show_term(value_of(view, fact)) for fact in old)
    ours = show_term(value_of(view, new))
    return Card(
        f"Which is right for {holder} ({relation}): {theirs} or {ours}?",
        tuple(sourced(view, fact, zone) for fact in (*old, new)),
        (
            Button("keep", _label(f"Keep {theirs}")),
            Button("replace", _label(f"Replace with {ours}")),
            Button("both", "Both"),
        ),
        {
            "keep": f"Kept {theirs}.",
            "replace": f"Replaced {theirs} with {ours}.",
            "both": f"Kept both {theirs} and {ours}.",
        },
        waiting,
    )


def _identity(view: View, decision: Decision, zone: str) -> Card | None:
    mentions = [_first_mention(view, guid) for guid in decision.entities]
    if None in mentions:
        return None
    (new, new_claim), (known, known_claim) = filter(None, mentions)
    one, other = decision.entities
    entities = view.entities
    return Card(
        f"Is “{new}” the same as “{known}”?",
        tuple(_as_said(view, claim, zone) for claim in (known_claim, new_claim)),
        (Button("same", "Same"), Button("different", "Different")),
        {"same": f"“{new}” is “{known}”.", "different": f"“{new}” and “{known}” are different."},
        entities.canonical(one) != entities.canonical(other)
        and not entities.kept_apart(one, other),
    )


def _logical(view: View, decision: Decision, zone: str) -> Card | None:
    found = [view.find(ref) for ref in decision.facts]
    links = {str(number): fact for number, fact in enumerate(found, 1) if fact}
    if decision.answer is not None:
        details = tuple(sourced(view, fact, zone) for fact in links.values())
        dropped = _retracted(view, decision.facts[int(decision.answer) - 1 :][:1])
        return Card("", details, (), {decision.answer: f"Dropped as wrong: {dropped}."})
    if len(links) < len(found):
        return None
    rejected, *chain = links.values()
    standing = all(fact.accepted and fact.ended_by is None for fact in chain)
    return Card(
        f"I haven't accepted that: {_flaw(view, rejected, chain)}. Which is wrong?",
        tuple(sourced(view, fact, zone, f"{number}. ") for number, fact in links.items()),
        tuple(Button(n, _label(sentence(view, fact))) for n, fact in links.items()),
        {},
        rejected.standing is State.REJECTED and standing,
    )


def _flaw(view: View, rejected: Fact, chain: list[Fact]) -> str:
    if not chain:
        return "it points at itself"
    if len(chain) > 1 and len({fact.slot.relation for fact in (rejected, *chain)}) > 1:
        return "the dates would be in the wrong order"
    if view.relations.get(rejected.slot.relation).acyclic:
        return "it would close a loop"
    if chain[0].slot == rejected.slot:
        return "the rules forbid that change"
    return "it would end before it starts"


def _forget(view: View, decision: Decision, zone: str) -> Card:
    outcomes = {"yes": f"Forgot that {_retracted(view, decision.facts)}.", "no": "Kept."}
    return Card("Forget this?", (), _YES_NO, outcomes)


def _retracted(view: View, refs: tuple[FactRef, ...]) -> str:
    """The first of some facts that were taken back, worded from the claim behind it."""
    more = f", and {len(refs) - 1} more" if len(refs) > 1 else ""
    if is_about_item(refs[0]):
        said = view.records.claims("item", refs[0].holder)
        titles = [claim.object.text for claim in said if claim.relation == ItemField.TITLE]
        return f"there was news of “{titles[0]}”{more}" if titles else f"an item was deleted{more}"
    for entry in (view.entry(c) for id_ in refs[0].message_ids for c in view.claims_from(id_)):
        if (entry.slot, entry.key) == view.locate(refs[0]):
            fact = Fact(entry.slot, entry.key, entry.value, State.DISMISSED, 0, 0, (entry.claim,))
            return sentence(view, fact) + more
    return "something that has since been deleted" + more


def _rename(view: View, decision: Decision, zone: str) -> Card:
    outcomes = {"yes": f"Renamed to “{decision.value}”.", "no": "Name kept."}
    return Card(f"Rename it “{decision.value}”?", (), _YES_NO, outcomes)


def _policy(view: View, decision: Decision, zone: str) -> Card:
    relation, policy = view.relations.get(decision.relations[0]), Policy(decision.value)
    rule = f"“{relation.name}” {POLICY_WORDS[policy]}"
    outcomes = {"yes": f"From now on {rule}.", "no": f"“{relation.name}” stays as it is."}
    return Card(f"Make it a rule that {rule}?", (), _YES_NO, outcomes, relation.policy != policy)


def _synonym(view: View, decision: Decision, zone: str) -> Card:
    dropped, kept = decision.relations
    rule = f"“{dropped}” {'is the inverse of' if decision.value else 'means'} “{kept}”"
    outcomes = {"yes": f"From now on {rule}.", "no": f"“{dropped}” and “{kept}” stay apart."}
    needed = view.relations.get(dropped).name != view.relations.get(kept).name
    return Card(f"Make it a rule that {rule}?", (), _YES_NO, outcomes, needed)


def _confirm(view: View, decision: Decision, zone: str) -> Card | None:
    fact = view.find(decision.facts[0])
    if fact is None:
        return None
    return Card(
        "Is this still true?",
        (sourced(view, fact, zone),),
        (Button("yes", "Still true"), Button("no", "No longer")),
        {"yes": "Still true.", "no": "No longer true."},
        fact.accepted and fact.ended_by is None and fact.sources[-1].at <= decision.asked_at,
    )


def _missing(view: View, decision: Decision, zone: str) -> Card | None:
    entity, relation = (
        view.entities.get(decision.entities[0]),
        view.relations.get(decision.relations[0]),
    )
    if entity is None:
        return None
    found = [
        fact
        for fact in view.facts_about(entity.id)
        for other in [view.relations.get(fact.slot.relation)]
        if fact.slot.holder == entity.id and fact.accepted and fact.end > decision.asked_at
        if (other.family or other.name) == (relation.family or relation.name)
    ]
    question = _MISSING.get(relation.name, "").format(entity.name)
    why = f"I know this for {decision.value} similar things. Reply here, and I'll remember."
    return Card(
        question or f"What is “{relation.name}” for {entity.name}?",
        () if decision.answer else (line(why),),
        (Button("skip", "I don't know"),),
        {"skip": f"Left “{relation.name}” open for {entity.name}."},
        not found,
        f"✓ {sentence(view, found[0])}." if found else _MOOT,
    )


def _review(view: View, decision: Decision, zone: str) -> Card | None:
    claims = view.records.index.claims("message", decision.message_id or "")
    held = [c for c in claims if c.held and c.channel in view.records.channels]
    if not held:
        return None
    details = [_as_said(view, claim, zone) for claim in held if not claim.item]
    details += [
        line(f"• {words} — ", source(held[0], zone))
        for words in said_of_items(
            _as_if_approved(view, held), filter(lambda c: c.item, held), zone
        )
    ]
    return Card(
        "Remember this?",
        () if decision.answer == "no" else tuple(details),
        (Button("yes", "Approve"), Button("no", "Reject")),
        {"yes": "Approved.", "no": "Rejected."},
    )


def _as_if_approved(view: View, held: list[Claim]) -> View:
    draft = RecordIndex(view.records.index)
    draft.set_claims(held[0].message_id, [replace(claim, held=False) for claim in held])
    return view.over(draft)


def _item(view: View, decision: Decision, zone: str) -> Card | None:
    claims = view.records.claims("message", decision.message_id or "")
    told = said_of_items(view, [claim for claim in claims if claim.given], zone)
    if not told:
        return None
    more = f", and {len(told) - 1} more" if len(told) > 1 else ""
    return Card("", (), (), {"yes": f"{told[0]}{more}."}, needed=False)


def _first_mention(view: View, guid: str) -> tuple[str, Claim] | None:
    claims = sorted(view.records.claims("entity", guid), key=lambda claim: claim.order)
    terms = [(t, claim) for claim in claims for t in (claim.subject, claim.object)]
    named = [(t.text, claim) for t, claim in terms if t.entity == guid]
    return next(iter(named or [(t.text, c) for t, c in terms if t.joined == guid]), None)


def _as_said(view: View, claim: Claim, zone: str) -> Line:
    """With its names as they were written."""
    relation, inverted = view.relations.of_claim(claim)
    holder, value = (claim.object, claim.subject) if inverted else (claim.subject, claim.object)
    words = relation.sentence(holder.text, show_term(value), "not" * claim.negated)
    return line(f"• {words} — ", source(claim, zone))


def _label(text: str) -> str:
    return shorten(text, _LABEL)


_YES_NO = (Button("yes", "Yes"), Button("no", "No"))
_BUILDERS = {
    DecisionKind.CARDINALITY: _cardinality,
    DecisionKind.IDENTITY: _identity,
    DecisionKind.LOGICAL: _logical,
    DecisionKind.FORGET: _forget,
    DecisionKind.RENAME: _rename,
    DecisionKind.POLICY: _policy,
    DecisionKind.SYNONYM: _synonym,
    DecisionKind.CONFIRM: _confirm,
    DecisionKind.MISSING: _missing,
    DecisionKind.REVIEW: _review,
    DecisionKind.ITEM: _item,
}
