"""Questions that Cairn raises by itself: "still true?", and links that seem to be missing."""

import asyncio
import calendar
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import itemgetter

from core.cards import questions
from core.cards.drawing import is_open
from core.consistency.confidence import confidence
from core.consistency.facts import Fact
from core.consistency.ontology import RESPONSIBILITY
from core.memory.exchanges import Exchange, exchange_id
from core.model.audience import Audience, is_confirmed
from core.model.clock import DAY_S, HOUR_S, local_time
from core.model.records import Claim, Decision, DecisionKind, Document, Person, derived_id
from core.store.changes import Changes
from core.store.subscriptions import each_morning, muted_people
from core.tools.digest_text import CHECK_INS
from core.tools.folding import fold_ahead
from core.tools.gaps import Patterns
from core.tools.projects import STATUS, Projects, day_of
from core.workspace import Workspace

_WORKING_HOURS = range(9, 18)
_IMPORTANT = frozenset({RESPONSIBILITY, "schedule", "money"})
# The conversation has this long to mend a doubt or fill a gap by itself.
_GRACE_S = DAY_S
# A gap is worth a question only while people still speak of the thing.
_LIVELY_S = 30 * DAY_S
# After a question that got no answer, the next waits this long.
_PATIENCE_S = 7 * DAY_S
_REPLY_WAIT_S = 3 * DAY_S
# Just under a day, since rounds don't start on the second.
_PASS_ON_S = 23 * HOUR_S


@dataclass(frozen=True, kw_only=True)
class Round(Document):
    """When the people of one time zone, its id, are next considered."""

    KIND = "check-in-round"


async def ask_due(workspace: Workspace, now: float) -> None:
    """Once each working day, a person may be asked one thing."""
    if not workspace.ledger.index.claimed("relation"):
        return
    rounds = {each.id: each.due_at or 0 for each in await workspace.documents.find(Round)}
    for zone in sorted(set(map(workspace.zone_of, workspace.directory.people))):
        if rounds.get(zone, 0) <= now and is_working_time(now, zone):
            changes = Changes()
            changes.put(Round(id=zone, due_at=next_working_morning(now, zone)))
            await workspace.commit(changes)
            await _go_round(workspace, zone, now)


def next_working_morning(now: float, zone: str) -> float:
    mornings = each_morning(now, "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR").in_zone(zone)
    return next(mornings.occurrences(now + 1)).starts_at


def is_working_time(now: float, zone: str) -> bool:
    local = local_time(now, zone)
    return local.weekday() < calendar.SATURDAY and local.hour in _WORKING_HOURS


async def _go_round(workspace: Workspace, zone: str, now: float) -> None:
    muted = await muted_people(workspace)
    patterns: dict[frozenset[str], Patterns] = {}
    folded: set[Audience] = set()
    for person in list(workspace.directory.people.values()):
        if workspace.zone_of(person.id) != zone or person.id in muted:
            continue
        if _has_had_enough(workspace, person, now):
            continue
        lately = {claim.channel for claim in _lately(_said_by(workspace, person), now)}
        for audience in set(map(workspace.directory.of_channel, lately)) - folded:
            await fold_ahead(workspace, audience)
            folded.add(audience)
        said = _said_by(workspace, person)
        weakest = min(_still_true(workspace, person, said, now), key=itemgetter(0), default=None)
        gaps = _missing(workspace, person, said, patterns, now)
        question = _passed_on(workspace, person, now) or (
            weakest[1] if weakest else next(gaps, None)
        )
        if question:
            await _ask(workspace, question, person, now)
        # Replies go on while a large team is gone through.
        await asyncio.sleep(0)


def _has_had_enough(workspace: Workspace, person: Person, now: float) -> bool:
    for account in workspace.directory.accounts(person.id):
        for decision in workspace.ledger.index.decisions("askee", account.id):
            waited_s = now - dict(decision.carded)[account.id]
            if decision.kind in CHECK_INS and waited_s < _PATIENCE_S:
                ignored = is_open(workspace.view_from(decision.channel), decision)
                if ignored or waited_s < DAY_S / 2:
                    return True
    return False


def _passed_on(workspace: Workspace, person: Person, now: float) -> Decision | None:
    """A "still true?" about something of theirs, which whoever said it has left unanswered."""
    waiting = (
        decision
        for decision in workspace.ledger.index.decisions("open", DecisionKind.CONFIRM)
        if person.id in decision.askees and now - decision.asked_at >= _PASS_ON_S
        if questions.next_askee(workspace, decision) == person.id
    )
    return min(waiting, key=lambda decision: (decision.asked_at, decision.id), default=None)


def _said_by(workspace: Workspace, person: Person) -> list[Claim]:
    """Imports are left out, or years of old chat would each raise their questions."""
    claims = workspace.ledger.index.claims("author", person.id)
    claims = [claim for claim in claims if not claim.imported]
    open_to = {
        id_
        for id_ in {claim.channel for claim in claims}
        if (channel := workspace.directory.channels.get(id_)) and not channel.opted_out
        if questions.can_be_asked(workspace, id_, person.id)
    }
    return sorted((c for c in claims if c.channel in open_to), key=lambda claim: claim.order)


def _by_channel(
    workspace: Workspace, claims: list[Claim], now: float, zone: str
) -> Iterator[tuple[Projects, Claim]]:
    channels = {claim.channel for claim in claims}
    seen_from = {id_: Projects(workspace.view_from(id_), now, zone) for id_ in channels}
    return ((seen_from[claim.channel], claim) for claim in claims)


def _still_true(
    workspace: Workspace, person: Person, said: list[Claim], now: float
) -> Iterator[tuple[float, Decision]]:
    """Each question with the confidence of its fact. Whoever said it last is asked."""
    settled = [claim for claim in said if now - claim.at >= _GRACE_S]
    for projects, claim in _by_channel(workspace, settled, now, workspace.zone_of(person.id)):
        view = projects.view
        relation = view.relations.of_claim(claim)[0]
        if relation.family not in _IMPORTANT and relation.name != STATUS:
            continue
        for fact in view.timeline(view.entry(claim).slot).at(now):
            if fact.sources[-1].id != claim.id:
                continue
            trust = confidence(view, fact, now)
            if not (trust.doubtful or trust.stale) or _is_over(projects, fact):
                continue
            question = Decision(
                id=derived_id(DecisionKind.CONFIRM, claim.id, fact.key, str(trust.said_at)),
                kind=DecisionKind.CONFIRM,
                channel=claim.channel,
                asked_at=now,
                facts=(fact.ref,),
                askees=tuple(
                    dict.fromkeys([person.id, *questions.owners_of(view, fact.slot.holder, now)])
                ),
            )
            if questions.is_new(view, question):
                yield trust.score, question


def _is_over(projects: Projects, fact: Fact) -> bool:
    """Finished work, a day that has gone, and all about an event that has been held."""
    day, dated = day_of(fact), projects.date_of(fact.slot.holder)
    held = dated is not None and not dated.is_deadline and dated.day < projects.today
    return held or projects.is_finished(fact.slot.holder) or bool(day and day < projects.today)


def _lately(said: list[Claim], now: float) -> list[Claim]:
    return [claim for claim in reversed(said) if _GRACE_S <= now - claim.at < _LIVELY_S]


def _missing(
    workspace: Workspace,
    person: Person,
    said: list[Claim],
    patterns: dict[frozenset[str], Patterns],
    now: float,
) -> Iterator[Decision]:
    """Whoever last spoke of the thing is asked, where they did."""
    lately = _lately(said, now)
    for projects, claim in _by_channel(workspace, lately, now, workspace.zone_of(person.id)):
        view = projects.view
        thing = view.entry(claim).slot.holder
        own = [c for c in view.entities.claims(thing) if view.entry(c).slot.holder == thing]
        # The bot may have left a channel whose members it can't confirm.
        channel = workspace.directory.channels[claim.channel]
        if not own or own[-1].id != claim.id or not is_confirmed(channel):
            continue
        asked = {
            decision.relations[0]
            for guid in view.entities.guids(thing)
            for decision in view.records.decisions("entity", guid)
            if decision.kind is DecisionKind.MISSING
        }
        for gap in patterns.setdefault(view.records.channels, Patterns(projects)).gaps(thing):
            question = Decision(
                id=derived_id(DecisionKind.MISSING, claim.channel, thing, gap.relation),
                kind=DecisionKind.MISSING,
                channel=claim.channel,
                asked_at=now,
                entities=(thing,),
                relations=(gap.relation,),
                value=f"{gap.having} of {gap.peers}",
                message_id=claim.message_id,
                askees=(person.id,),
            )
            if gap.relation not in asked and is_open(view, question):
                yield question


async def _ask(workspace: Workspace, question: Decision, person: Person, now: float) -> None:
    async with workspace.writing() as changes:
        view = workspace.view_from(question.channel)
        if question.carded and workspace.ledger.index.decisions("id", question.id) != [question]:
            # It was answered a moment ago.
            return
        if questions.cards_left(workspace, changes, person.id, now) < 1 or not is_open(
            view, question
        ):
            return
        if question.kind is DecisionKind.CONFIRM:
            questions.ask(workspace, changes, question, person.id, now, direct=True)
            return
        # It is asked where the thing was spoken of, so that the answer has the same readers.
        stored = await workspace.messages.stored([question.message_id or ""])
        thread = next((each.message.thread for each in stored.values()), None)
        questions.ask(workspace, changes, replace(question, thread=thread), person.id, now)
        changes.put(
            Exchange(
                id=exchange_id(question.channel, person.id),
                person=person.id,
                channel=question.channel,
                expires_at=time.time() + _REPLY_WAIT_S,
                at=now,
                thread=thread or question.message_id,
                subjects=question.entities,
                topic=view.entities.name(question.entities[0]),
                topic_relation=question.relations[0],
            )
        )
