"""Warnings that a channel or a person has asked for: deadlines, birthdays and knock-on slips."""

import re
import time
from dataclasses import replace
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from core.consistency.facts import Fact
from core.consistency.statuses import BIRTHDAY, DEPENDS_ON
from core.consistency.wording import source
from core.memory.memory import Memory
from core.memory.stretches import message_ids
from core.model.clock import DAY_S, HOUR_S, local_time, near_day
from core.model.records import Claim, derived_id
from core.model.replies import Line, line, say
from core.schedule.folding import fold_ahead
from core.schedule.turns import take_turns, turn_of
from core.store.sending import send
from core.store.stretches import Stretch
from core.store.subscriptions import Alerts
from core.tools import lines
from core.tools.digest_text import spoken_of_in
from core.tools.projects import DATED, Projects, Slip
from core.tools.request import entity_of
from core.workspace import Workspace

_MOST_SLIPS = 5
_READ_LATE_S = 3 * DAY_S


async def send_due(workspace: Workspace, now: float) -> None:
    """Each morning everything is looked at. In between, only slips that new facts cause."""
    subscriptions = await workspace.documents.find(Alerts)
    news = await _new_claims(workspace, now) if subscriptions else []

    async def turn(alerts: Alerts) -> None:
        if alerts.next_at(workspace) <= now or not alerts.begun:
            await _morning_round(workspace, alerts, now)
        elif news and "slips" in alerts.topics:
            await _follow_news(workspace, alerts, news, now)

    await take_turns((a for a in subscriptions if a.channel in workspace.directory.channels), turn)


async def _new_claims(workspace: Workspace, now: float) -> list[Claim]:
    """The last hour's dates and dependencies, unless nothing was written since the last look."""
    ledger = workspace.ledger
    if await workspace.coordination.count(f"slips:{ledger.epoch}:{ledger.version}", HOUR_S) > 1:
        return []
    memory = Memory(workspace, workspace.directory.everything())
    # What an edit does to an older message is told in the morning.
    ids = await message_ids(memory, Stretch(now - _READ_LATE_S, stating=True))
    view, since = memory.view, time.time() - HOUR_S
    view.expect_messages(ids)
    return [
        claim
        for id_ in ids
        for claim in view.claims_from(id_)
        if claim.learned_at > since and not claim.imported
        if view.relations.get(claim.relation).name in (*DATED, DEPENDS_ON)
    ]


async def _morning_round(workspace: Workspace, alerts: Alerts, now: float) -> None:
    await fold_ahead(workspace, workspace.directory.of_channel(alerts.channel), now)
    projects = Projects(workspace.view_from(alerts.channel), now, workspace.zone_of(alerts.set_by))
    today = projects.today
    # What fell due while Cairn was down is told late rather than never.
    first = min(today, local_time(alerts.last_at, projects.zone).date() + timedelta(1))
    last = today + timedelta({4: 3, 5: 2}.get(today.weekday(), 1))
    dates = [d for d in projects.dates() if _concerns(workspace, projects, alerts, d.thing)]
    deadlines = {
        derived_id(dated.thing, str(dated.day)): lines.dated_line(projects, dated)
        for dated in dates
        if "deadlines" in alerts.topics and dated.is_deadline and first <= dated.day <= last
    }
    birthdays = {
        derived_id("birthday", fact.slot.holder, str(day)): _birthday_line(projects, fact, day)
        for fact in (projects.in_play(BIRTHDAY) if "birthdays" in alerts.topics else ())
        if (day := _next_birthday(fact, first)) and day <= last
        if _wants_birthday(workspace, projects, alerts, fact.slot.holder)
    }
    slips = _slips(projects, {d.thing for d in dates}) if "slips" in alerts.topics else {}
    body = [
        *lines.section(
            "Deadlines", [v for k, v in deadlines.items() if k not in alerts.told], tuple
        ),
        *lines.section(
            "Birthdays", [v for k, v in birthdays.items() if k not in alerts.told], tuple
        ),
        *_untold_slips(projects, alerts, slips),
    ]
    updated = replace(alerts, last_at=now, begun=True, told=(*deadlines, *birthdays, *slips))
    await _tell(workspace, alerts, updated, body, now)


async def _follow_news(workspace: Workspace, alerts: Alerts, news: list[Claim], now: float) -> None:
    projects = Projects(workspace.view_from(alerts.channel), now, workspace.zone_of(alerts.set_by))
    view = projects.view
    moved = {view.entry(c).slot.holder for c in news if c.channel in view.records.channels}
    affected = projects.with_dependants(moved)
    slips = _slips(projects, {t for t in affected if _concerns(workspace, projects, alerts, t)})
    if body := _untold_slips(projects, alerts, slips):
        told = tuple(dict.fromkeys((*alerts.told, *slips)))
        await _tell(workspace, alerts, replace(alerts, told=told), body, now)


async def _tell(
    workspace: Workspace, alerts: Alerts, updated: Alerts, body: list[Line], now: float
) -> None:
    async with turn_of(workspace, alerts) as changes:
        changes.put(updated)
        if body:
            key = f"alerts:{alerts.id}:{now}:{derived_id(*updated.told)}"
            send(changes, key, alerts.destination, say(*body))


def _slips(projects: Projects, things: set[str]) -> dict[str, Slip]:
    return {
        derived_id(*(f"{d.thing}{d.day}" for d in (slip.threatened, slip.cause))): slip
        for slip in projects.slips(things)
    }


def _untold_slips(projects: Projects, alerts: Alerts, slips: dict[str, Slip]) -> list[Line]:
    told = set(alerts.told)
    untold = [slip for mark, slip in slips.items() if mark not in told]
    rest = [line(f"…and {len(untold) - _MOST_SLIPS} more at risk.")] * (len(untold) > _MOST_SLIPS)
    warnings = (lines.slip_lines(projects, slip) for slip in untold[:_MOST_SLIPS])
    return [*(each for warning in warnings for each in warning), *rest]


def _concerns(workspace: Workspace, projects: Projects, alerts: Alerts, thing: str) -> bool:
    """What was spoken of there; and for a person, what is theirs, or was dated by them alone."""
    if spoken_of_in(projects, alerts.channel, thing):
        return True
    accounts = workspace.directory.accounts(alerts.person)
    own = entity_of(projects.view, accounts)
    if owners := projects.owners(thing):
        return own is not None and any(fact.key == own.id for fact in owners)
    dated, ids = projects.date_of(thing), {account.id for account in accounts}
    return dated is not None and any(claim.author in ids for claim in dated.fact.sources)


def _wants_birthday(workspace: Workspace, projects: Projects, alerts: Alerts, whose: str) -> bool:
    if not alerts.person:
        return spoken_of_in(projects, alerts.channel, whose)
    own = entity_of(projects.view, workspace.directory.accounts(alerts.person))
    return own is None or own.id != whose


def _next_birthday(fact: Fact, first: date) -> date | None:
    """In a year with no 29 February, that birthday is on the 28th."""
    match = re.fullmatch(r"(?:\d{4}-)?(0[1-9]|1[0-2])-([0-3]\d)", fact.value.text)
    if match is None:
        return None
    days = (first + relativedelta(years=n, month=int(match[1]), day=int(match[2])) for n in (0, 1))
    return next(day for day in days if day >= first)


def _birthday_line(projects: Projects, fact: Fact, day: date) -> Line:
    when = f"{'was' if day < projects.today else 'is'} {near_day(day, projects.today)}"
    words = f"• {projects.name(fact.slot.holder)}'s birthday {when} — "
    return line(words, source(fact.sources[0], projects.zone))
