"""A digest: a person's day, and what changed, is due, is blocked or awaits a decision."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import TypeVar

from core.cards.drawing import build_card
from core.cards.waiting import open_decisions, waiting_for
from core.memory.memory import Memory
from core.model.audience import Audience
from core.model.clock import local_time, midnight, short_day
from core.model.items import Item, ItemKind, ItemState
from core.model.records import Decision, DecisionKind, Message
from core.model.replies import Line, Reply, bold, line, say
from core.store.stretches import Stretch
from core.tools import diary, item_lines, lines
from core.tools.fact_events import answered_events
from core.tools.points import Gatherer, Point, Section, ranked
from core.tools.projects import Projects
from core.tools.request import entity_of
from core.tools.someone import Someone
from core.tools.work import has_task
from core.workspace import Workspace

T = TypeVar("T")

CHECK_INS = (DecisionKind.CONFIRM, DecisionKind.MISSING)
_MOST_IN_A_SECTION = 8
_DAYS_AHEAD = 7


@dataclass(frozen=True, slots=True)
class Reader:
    audience: Audience
    channel: str
    # Set when the channel is their direct chat.
    person: str
    zone: str
    with_day: bool = False


@dataclass(frozen=True, slots=True)
class _Row:
    is_near: bool
    # Worded only if it is shown.
    line: Callable[[], Line]


async def compose(
    workspace: Workspace,
    reader: Reader,
    since: float,
    now: float,
    also: tuple[float, Callable[[Message], bool]] | None = None,
) -> Reply | None:
    """None when there is nothing to say. `also` takes in some messages from an earlier moment."""
    memory = Memory(workspace, reader.audience)
    start, is_late = also or (since, lambda _: False)
    stretch = Stretch(start, now + 1e-3, stating=True)
    found = await Gatherer(memory, now, reader.zone).gather(
        stretch, lambda m: m.at > since or is_late(m)
    )
    digest = _Digest(workspace, reader, Projects(memory.view, now, reader.zone))
    body = [*digest.day(), *digest.news(found.points, since), *digest.work(), *digest.questions()]
    today = digest.projects.today
    return say(line(bold(f"Digest for {short_day(today, today)}")), *body) if body else None


def spoken_of_in(projects: Projects, channel: str, thing: str) -> bool:
    view = projects.view
    uses = (use for guid in view.entities.guids(thing) for use in view.records.uses("entity", guid))
    return any(use.claim.channel == channel for use in uses)


class _Digest:
    def __init__(self, workspace: Workspace, reader: Reader, projects: Projects) -> None:
        self.projects, self._workspace, self._reader = projects, workspace, reader
        self._directory = workspace.directory
        accounts = self._directory.accounts(reader.person)
        own = entity_of(projects.view, accounts)
        self._person = Someone.of(self._directory.name_of(reader.person), own, accounts)
        self._own = own.id if own else None

    def day(self) -> list[Line]:
        if not self._reader.with_day:
            return []
        now, zone = self.projects.now, self.projects.zone
        start, end = (midnight(self.projects.today + timedelta(n), zone) for n in (0, 1))
        plans = filter(self._is_own, diary.all_plans(self.projects, start))
        today = diary.during(plans, start, end)
        return lines.section("Your day", today, partial(diary.plan_line, now=now, zone=zone))

    def news(self, points: list[Point], since: float) -> list[Line]:
        def is_near(point: Point) -> bool:
            is_here = point.said.channel == self._reader.channel
            return is_here or any(map(self._is_near, point.things))

        self.projects.view.entities.expect(thing for point in points for thing in point.things)
        best = ranked(points, is_near)
        decided = [point.line for point in best if point.section is Section.DECISIONS]
        show = partial(lines.event_line, self.projects, self._directory)
        answered = answered_events(self.projects.view, since, self.projects.now)
        changed = [
            *map(show, answered),
            *(p.line for p in best if p.section is not Section.DECISIONS),
        ]
        first = local_time(since, self.projects.zone).date()
        rest = f"missed since {short_day(first, self.projects.today)}"
        return [
            *lines.section("Decided", decided, tuple, _MOST_IN_A_SECTION, rest),
            *lines.section("Changed", changed, tuple, _MOST_IN_A_SECTION, rest),
        ]

    def work(self) -> list[Line]:
        projects, today, now = self.projects, self.projects.today, self.projects.now
        last, view = today + timedelta(_DAYS_AHEAD), projects.view
        tasks = view.items.open(ItemKind.TASK)
        late = [task for task in reversed(tasks) if item_lines.is_overdue(task, now)]
        dates = projects.dates()
        diary.expect_twins(view, (dated.fact for dated in dates))
        dates = [dated for dated in dates if not diary.is_an_item(view, dated.fact)]
        end = midnight(last + timedelta(1), projects.zone)
        soon = [*tasks, *view.items.of_kind(ItemKind.EVENT, now)]
        dated_line = partial(lines.dated_line, projects)
        blocked_line = partial(lines.blocked_line, projects)
        return [
            *self._section(
                "Overdue",
                "overdue",
                self._of_tasks(late),
                (
                    self._row(d.thing, dated_line, d)
                    for d in dates[::-1]
                    if d.is_deadline and d.day < today
                ),
            ),
            *self._section(
                f"In the next {_DAYS_AHEAD} days",
                "due",
                self._of_plans(diary.during(map(diary.Plan.of, soon), now, end)),
                (self._row(d.thing, dated_line, d) for d in dates if today <= d.day <= last),
            ),
            *self._section(
                "Blocked",
                "blocked",
                self._of_tasks(task for task in tasks if task.state is ItemState.BLOCKED),
                (
                    self._row(f.slot.holder, blocked_line, f)
                    for f in projects.blocked()
                    if not diary.is_an_item(view, f)
                ),
            ),
        ]

    def questions(self) -> list[Line]:
        """A check-in is asked once, and not nagged about."""
        store, audience = self._workspace, self._reader.audience
        person = self._directory.people.get(self._reader.person)
        found = waiting_for(store, audience, person) if person else open_decisions(store, audience)
        waiting = [decision for decision in found if decision.kind not in CHECK_INS]
        listed = lines.section("Awaiting a decision", waiting, self._question, _MOST_IN_A_SECTION)
        return listed + [line("Say `pending` to decide.")] * bool(waiting)

    def _question(self, decision: Decision) -> Line:
        there = self._directory.of_channel(decision.channel)
        view = self._workspace.view(Audience(self._reader.audience.channels & there.channels))
        card = build_card(view, decision)
        return line("• ", card.question if card else "A question that has just been settled.")

    def _section(self, heading: str, command: str, *groups: Iterable[_Row]) -> list[Line]:
        rows = sorted((row for group in groups for row in group), key=lambda row: not row.is_near)
        return lines.section(heading, rows, lambda row: row.line(), _MOST_IN_A_SECTION, command)

    def _row(self, thing: str, show: Callable[[T], Line], shown: T) -> _Row:
        return _Row(self._is_near(thing), partial(show, shown))

    def _of_tasks(self, tasks: Iterable[Item]) -> Iterable[_Row]:
        show = partial(item_lines.task_line, now=self.projects.now, zone=self.projects.zone)
        return (_Row(self._is_own(diary.Plan.of(task)), partial(show, task)) for task in tasks)

    def _of_plans(self, plans: Iterable[diary.Plan]) -> Iterable[_Row]:
        show = partial(diary.plan_line, now=self.projects.now, zone=self.projects.zone)
        return (_Row(self._is_own(plan), partial(show, plan)) for plan in plans)

    def _is_near(self, thing: str) -> bool:
        owners = (fact.key for fact in self.projects.owners(thing))
        is_own = self._own is not None and (thing == self._own or self._own in owners)
        return is_own or spoken_of_in(self.projects, self._reader.channel, thing)

    def _is_own(self, plan: diary.Plan) -> bool:
        """Said in this chat; or for a person, theirs, or open to all and raised by them."""
        item, person = plan.item, self._person
        if plan.said.channel == self._reader.channel or not self._reader.person:
            return plan.said.channel == self._reader.channel
        if item is None:
            return person.name in plan.people
        is_for_all = item.kind is ItemKind.EVENT and not item.people
        return is_for_all or has_task(self._directory, person, item)
