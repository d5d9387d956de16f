"""Questions that Cairn raises by itself: "still true?", and links that seem to be missing."""

import calendar
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field, replace
from operator import itemgetter

from core.cards import questions
from core.cards.drawing import is_open
from core.consistency.confidence import confidence
from core.consistency.facts import Fact
from core.consistency.ontology import RESPONSIBILITY
from core.consistency.statuses import STATUS
from core.consistency.twins import twin_of
from core.memory.exchanges import Exchange, exchange_id
from core.memory.memory import Memory
from core.memory.stretches import message_ids
from core.model.audience import Audience, is_confirmed
from core.model.clock import DAY_S, HOUR_S, local_time
from core.model.records import Claim, Decision, DecisionKind, Document, Person, derived_id
from core.schedule.turns import take_turns
from core.store.changes import Changes
from core.store.stretches import Stretch
from core.store.subscriptions import each_morning, muted_people
from core.tools.digest_text import CHECK_INS
from core.tools.gaps import Patterns
from core.tools.projects import Projects, day_of
from core.workspace import Workspace

_WORKING_HOURS = range(9, 18)
_IMPORTANT = frozenset({RESPONSIBILITY, "schedule", "money"})
# The conversation has this long to mend a doubt or fill a gap by itself.
_GRACE_S = DAY_S
# A gap is worth a question only while people still speak of the thing.
_LIVELY_S = 30 * DAY_S
# After a question that got no answer, the next waits this long.
_PATIENCE_S = 7 * DAY_S
_LATEST, _HANDFUL = 50, 15
# Patterns are looked for among the things in this many messages, of the first period to have them.
_MOST_PEER_MESSAGES = 300
_PEER_DAYS = (6, 12, 24, 48, 96, 180)
_REPLY_WAIT_S = 3 * DAY_S
# Just under a day, since rounds don't start on the second.
_PASS_ON_S = 23 * HOUR_S


@dataclass(frozen=True, kw_only=True)
class Round(Document):
    """When the people of one time zone, its id, are next considered."""

    KIND = "check-in-round"


@dataclass(frozen=True)
class PatternCache:
    workspace: Workspace
    now: float
    zone: str
    _known: dict[Audience, Patterns] = field(default_factory=dict)

    async def seen_from(self, channel: str) -> Patterns:
        """Among the things that its audience last heard of."""
        memory = Memory(self.workspace, self.workspace.directory.of_channel(channel))
        if memory.audience not in self._known:
            for days in _PEER_DAYS:
                ids = await message_ids(memory, Stretch(self.now - days * DAY_S, stating=True))
                if len(ids) >= _MOST_PEER_MESSAGES:
                    break
            view = memory.view
            view.expect_messages(ids := ids[:_MOST_PEER_MESSAGES], folded=True)
            said = (claim for id_ in ids for claim in view.claims_from(id_))
            things = frozenset(view.entry(claim).slot.holder for claim in said)
            self._known[memory.audience] = Patterns(Projects(view, self.now, self.zone), things)
        return self._known[memory.audience]


async def ask_due(workspace: Workspace, now: float) -> None:
    """Once each working day, a person may be asked one thing."""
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
    muted, patterns = await muted_people(workspace), PatternCache(workspace, now, zone)
    people = [p for p in workspace.directory.people.values() if workspace.zone_of(p.id) == zone]

    async def turn(person: Person) -> None:
        if person.id not in muted and (
            asked := await question_for(workspace, person, patterns, now)
        ):
            await _ask(workspace, asked, person, now)

    # One at a time, so that two are not asked about one thing.
    await take_turns(people, turn, at_once=1)


async def question_for(
    workspace: Workspace, person: Person, patterns: PatternCache, now: float
) -> Decision | None:
    if _has_had_enough(workspace, person, now):
        return None
    said = await _said_by(workspace, person, now)
    weakest = min(_still_true(workspace, person, said, now), key=itemgetter(0), default=None)
    question = _passed_on(workspace, person, now) or (weakest[1] if weakest else None)
    return question or await anext(_missing(workspace, person, said, patterns, now), None)


def _decisions(workspace: Workspace, kind: str, name: str) -> list[Decision]:
    return workspace.view(workspace.directory.everything()).records.decisions(kind, name)


def _has_had_enough(workspace: Workspace, person: Person, now: float) -> bool:
    for account in workspace.directory.accounts(person.id):
        for decision in _decisions(workspace, "askee", account.id):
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
        for decision in _decisions(workspace, "open", DecisionKind.CONFIRM)
        if person.id in decision.askees and now - decision.asked_at >= _PASS_ON_S
        if questions.next_askee(workspace, decision) == person.id
    )
    return min(waiting, key=lambda decision: (decision.asked_at, decision.id), default=None)


async def _said_by(workspace: Workspace, person: Person, now: float) -> list[Claim]:
    """Their latest messages, and another handful of their older ones each day.

    Imports are left out, or years of old chat would each raise their questions.
    """
    memory = Memory(workspace, workspace.directory.everything())
    ids = await message_ids(memory, Stretch(authors=frozenset({person.id}), stating=True))
    older = ids[_LATEST:]
    handfuls = len(older) // _HANDFUL + 1
    view, chosen = memory.view, ids[:_LATEST] + older[_working_day(now) % handfuls :: handfuls]
    view.expect_messages(chosen, folded=True)
    claims = [claim for id_ in chosen for claim in view.claims_from(id_) if not claim.imported]
    open_to = {
        id_
        for id_ in {claim.channel for claim in claims}
        if (channel := workspace.directory.channels.get(id_)) and not channel.opted_out
        if questions.can_be_asked(workspace, id_, person.id)
    }
    return sorted((c for c in claims if c.channel in open_to), key=lambda claim: claim.order)


def _working_day(now: float) -> int:
    """Counted without weekends, so that no handful's turn always falls on one."""
    weeks, day = divmod(int(now // DAY_S) + calendar.THURSDAY, 7)
    return 5 * weeks + day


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
            if fact.sources[-1].id != claim.id or _is_over(projects, fact):
                continue
            trust = confidence(view, fact, now)
            if not (trust.doubtful or trust.stale) or twin_of(view, fact):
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


async def _missing(
    workspace: Workspace,
    person: Person,
    said: list[Claim],
    patterns: PatternCache,
    now: float,
) -> AsyncIterator[Decision]:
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
        # A task or an event is followed as an item, whatever fact its news also gave.
        if any(twin_of(view, fact) for fact in projects.held_by(thing)):
            continue
        asked = {
            decision.relations[0]
            for guid in view.entities.guids(thing)
            for decision in view.records.decisions("entity", guid)
            if decision.kind is DecisionKind.MISSING
        }
        for gap in (await patterns.seen_from(claim.channel)).gaps(thing):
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
        if question.carded and _decisions(workspace, "id", question.id) != [question]:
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
