"""What the bot says after reading a message: cards, and where wanted, what it learned."""

import time
from dataclasses import replace

from core.cards import questions
from core.cards.offers import ONLY_HERE, offers_to_tell
from core.consistency.facts import FOREVER, Conflict, ConflictKind, Fact, State
from core.consistency.index import RecordIndex
from core.consistency.item_wording import said_of_items
from core.consistency.ontology import NAMING
from core.consistency.twins import twin_of
from core.consistency.view import View
from core.consistency.wording import bulleted, sentence, show_term, sourced, value_of
from core.learning.claims import Reading
from core.model.audience import Directory
from core.model.clock import local_time, show_day
from core.model.records import Claim, Decision, DecisionKind, Message, Term, TermKind, derived_id
from core.model.replies import Button, Reply, Span, line, say
from core.model.text import shorten
from core.store.changes import Changes
from core.store.messages import Stored
from core.store.outbox import Destination, Outgoing
from core.store.sending import send
from core.workspace import Workspace

_MOST_ECHOED = 12


def report(
    workspace: Workspace,
    changes: Changes,
    draft: RecordIndex,
    stored: Stored,
    reading: Reading,
    *,
    quiet: bool,
) -> None:
    """With `quiet`, as for imports, questions are recorded and nobody is pinged."""
    message = stored.message
    view = workspace.view_from(message.channel).over(draft)
    conflicts = view.conflicts_from(message.id)
    speaks = not quiet and not stored.reread
    narrated = speaks and workspace.directory.channels[message.channel].narrated
    zone = workspace.zone_of(message.sender)
    to = Destination(message.channel, message.thread, message.id, message.sender)

    def tell(reply: Reply) -> None:
        key = f"report:{message.id}:{stored.revision}:{len(changes.outgoing)}"
        send(changes, key, to, reply)

    def raise_question(decision: Decision | None) -> None:
        if decision is None or not questions.is_new(view, decision):
            return
        if decision.channel == message.channel:
            decision = replace(decision, thread=message.thread)
        changes.decisions[decision.id] = decision
        if not quiet:
            # A forward keeps the time of the original.
            now = time.time() if message.forwarded_by else message.at
            decision = questions.ask(workspace, changes, decision, decision.askees[0], now)
        draft.set_decision(decision.id, decision)

    if narrated:
        facts = [_as_data(view, claim) for claim in reading.claims]
        items = _items_as_data(reading.item_claims)
        tell(Reply((), kind="extracted", data={"facts": facts, "items": items}))
    if (
        speaks
        and message.addressed
        and (confirmation := _confirmation(view, workspace.directory, message, reading, zone))
    ):
        tell(confirmation)
    if any(claim.held for claim in (*reading.claims, *reading.item_claims)):
        raise_question(_review_question(message))
    for kind in ConflictKind:
        met = [conflict for conflict in conflicts if conflict.kind is kind]
        if kind is ConflictKind.IDENTITY and not any(claim.held for claim in reading.claims):
            for term, known in reading.doubts:
                claim = reading.claims[0]
                raise_question(
                    questions.identity_question(view, term.entity, known.id, claim, message.sender)
                )
        for conflict in met:
            if kind in (ConflictKind.CARDINALITY, ConflictKind.LOGICAL):
                raise_question(_question(view, conflict, message))
            elif narrated:
                tell(_narrate(view, conflict, zone))
    # Only where both have the same readers, or the card could reveal this message.
    readers_of = workspace.directory.of_channel
    for conflict in view.displaced_by(message.id):
        claim, fact = conflict.claim, view.find(conflict.fact.ref)
        if fact and readers_of(claim.channel) == readers_of(message.channel):
            raise_question(
                questions.question_about(view, fact, claim.channel, claim.author, claim.at)
            )


def report_left_out(changes: Changes, message: Message, left_out: str) -> None:
    """Unless it was addressed, the bot says so to the sender alone."""
    to = Destination(
        message.channel, message.thread, message.id, message.sender, direct=not message.addressed
    )
    reply = say(
        line("From ", Span("your message", url=message.url), f" I left out {left_out}."),
        "I can still search all of its text. To have the rest kept as facts, send it in parts.",
    )
    changes.outgoing.append(Outgoing(f"left-out:{message.id}:{message.edited_at}", to, reply))


def _question(view: View, conflict: Conflict, message: Message) -> Decision | None:
    fact = view.find(conflict.fact.ref)
    return fact and questions.question_about(
        view, fact, message.channel, message.sender, message.at
    )


def _review_question(message: Message) -> Decision:
    return Decision(
        id=derived_id(DecisionKind.REVIEW, message.id, str(message.edited_at)),
        kind=DecisionKind.REVIEW,
        channel=message.channel,
        asked_at=message.edited_at or message.at,
        message_id=message.id,
        askees=(message.sender,),
    )


def _confirmation(
    view: View, directory: Directory, message: Message, reading: Reading, zone: str
) -> Reply | None:
    if not reading.claims and not reading.item_claims:
        return say("Kept as a plain note. Ask, and I'll find it.")
    replaced = {
        (conflict.fact.slot, conflict.fact.key): conflict.against
        for conflict in view.conflicts_from(message.id)
        if conflict.kind is ConflictKind.TEMPORAL and conflict.fact.accepted
    }
    learned = []
    for fact in view.facts_from(message.id):
        is_taken = fact.standing not in (State.PENDING, State.REJECTED, State.DISMISSED)
        if is_taken and not twin_of(view, fact):
            old = [show_term(value_of(view, f)) for f in replaced.get((fact.slot, fact.key), ())]
            was = f" (was {', '.join(old)})" if old else ""
            now = message.forwarded_at or message.at
            past = "in the past, " if fact.state(now) is State.PAST else ""
            when = _stretch(fact, now, zone)
            learned.append(shorten(f"{past}{sentence(view, fact)}{when}{was}", 200))
    told = said_of_items(view, reading.item_claims, zone)
    learned += [shorten(words, 400) for words in told]
    undo = Button("undo", "Undo", f"/undo {message.id}")
    changed = view.items.from_message(message.id)
    offers = offers_to_tell(directory, directory.channels[message.channel], changed)
    note = [ONLY_HERE] * bool(offers)
    lines = bulleted("Noted", learned, _MOST_ECHOED)
    return say(*lines, *note, buttons=(undo, *offers)) if learned else None


def _stretch(fact: Fact, now: float, zone: str) -> str:
    """The start and the last day that are still to come, so that a misread date shows."""
    start = f" from {show_day(local_time(fact.start, zone).date())}" if now < fact.start else ""
    if now < fact.end < FOREVER:
        return f"{start} until {show_day(local_time(fact.end - 1, zone).date())}"
    return start


def _narrate(view: View, conflict: Conflict, zone: str) -> Reply:
    if conflict.kind is ConflictKind.TEMPORAL:
        old = "; ".join(sentence(view, fact) for fact in conflict.against)
        lines = [line(f"Updated: {sentence(view, conflict.fact)}. Before: {old}.")]
    else:
        views = (*conflict.against, conflict.fact)
        lines = [line("Views differ:"), *(sourced(view, fact, zone) for fact in views)]
    return Reply(tuple(lines), kind="conflict", data={"kind": conflict.kind.value})


def _items_as_data(claims: list[Claim]) -> list[dict[str, object]]:
    by_item: dict[str, dict[str, list[str]]] = {}
    for claim in claims:
        values = by_item.setdefault(claim.item, {}).setdefault(claim.relation, [])
        values += [] if claim.negated else [show_term(claim.object)]
    said = {claim.item: claim for claim in claims}
    return [
        {"id": id_, "kind": said[id_].subject.text, "new": not said[id_].change, "fields": fields}
        for id_, fields in by_item.items()
    ]


def _as_data(view: View, claim: Claim) -> dict[str, object]:
    def resolved(term: Term) -> str:
        named = term.kind is TermKind.ENTITY and view.entities.get(view.entities.resolve(term))
        # Both ends of a second name are the one thing.
        return named.name if named and claim.relation not in NAMING else term.text

    return {
        "subject": resolved(claim.subject),
        "relation": claim.relation,
        "object": resolved(claim.object),
        "modality": claim.modality.value,
        "negated": claim.negated,
        "confidence": round(claim.confidence, 2),
    }
