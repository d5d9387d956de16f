"""One list of work, in which tasks and projects stand side by side."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from core.consistency.facts import Fact
from core.model.audience import Directory
from core.model.clock import midnight
from core.model.items import Item
from core.model.records import ChannelKind, Claim
from core.model.replies import Line
from core.tools import item_lines, lines
from core.tools.diary import expect_twins, is_an_item
from core.tools.projects import Dated, Projects
from core.tools.someone import Someone

_MOST_RISKS = 5


def is_unowned(directory: Directory, task: Item) -> bool:
    return not (task.people or _is_own_note(directory, task))


def has_task(directory: Directory, person: Someone, task: Item) -> bool:
    return person.takes_part(task) or (_is_own_note(directory, task) and person.raised(task))


def _is_own_note(directory: Directory, task: Item) -> bool:
    """What is noted in a direct chat, and given to nobody, is for whoever noted it."""
    channel = directory.channels.get(task.raised.channel)
    return not task.people and channel is not None and channel.kind is ChannelKind.DIRECT


def _due_at(task: Item, now: float) -> float:
    when = task.when and (task.when.coming(now) or task.when)
    return when.starts_at if when else math.inf


def plate(projects: Projects, person: str) -> list[Fact]:
    """The fact that gives a person each unfinished thing of theirs, the soonest due first."""
    owned = {fact.slot.holder: fact for fact in projects.in_hand(person)}
    dated = [each.thing for each in projects.dates(owned)]
    expect_twins(projects.view, owned.values())
    undated = sorted(owned.keys() - dated, key=projects.name)
    return [
        owned[thing] for thing in (*dated, *undated) if not is_an_item(projects.view, owned[thing])
    ]


def plate_line(projects: Projects, fact: Fact) -> Line:
    dated = projects.date_of(fact.slot.holder)
    said = dated.fact if dated else fact
    return lines.work_line(projects, fact.slot.holder, said, with_owner=False)


@dataclass(frozen=True, slots=True)
class Row:
    """A task, or a thing that facts give an owner, a date or a status."""

    key: str
    name: str
    due_at: float
    said: Claim
    # Worded only if it is shown.
    line: Callable[[], Line]
    task: Item | None = None


def task_rows(projects: Projects, tasks: Iterable[Item], *, with_people: bool = True) -> list[Row]:
    now, zone = projects.now, projects.zone
    return [
        Row(
            task.id,
            item_lines.title(task),
            _due_at(task, now) if task.is_open else math.inf,
            item_lines.last_word(task),
            partial(item_lines.task_line, task, now, zone, with_people=with_people),
            task,
        )
        for task in tasks
    ]


def fact_rows(
    projects: Projects, facts: Iterable[Fact], show: Callable[[Projects, Fact], Line]
) -> list[Row]:
    rows, facts = [], list(facts)
    expect_twins(projects.view, facts)
    for fact in (fact for fact in facts if not is_an_item(projects.view, fact)):
        thing, dated = fact.slot.holder, projects.date_of(fact.slot.holder)
        due_at = midnight(dated.day, projects.zone) if dated else math.inf
        words = partial(show, projects, fact)
        rows.append(Row(thing, projects.name(thing), due_at, fact.sources[0], words))
    return rows


def dated_rows(projects: Projects, dates: Iterable[Dated]) -> list[Row]:
    return fact_rows(projects, (dated.fact for dated in dates), _thing_line)


def _thing_line(projects: Projects, fact: Fact) -> Line:
    return lines.work_line(projects, fact.slot.holder, fact)


def project_rows(
    projects: Projects, state: str, person: Someone | None
) -> tuple[list[Row], list[Line]]:
    """Those in a state that facts can tell, and the sections that follow them."""
    owned = plate(projects, person.entity) if person and person.entity else []
    things = [fact.slot.holder for fact in owned]

    def theirs(facts: Iterable[Fact]) -> list[Fact]:
        return [fact for fact in facts if not person or fact.slot.holder in things]

    show = partial(lines.blocked_line, projects)
    if state == "open":
        needs = (link for thing in things for link in projects.needs(thing))
        held_up = [link for link in needs if projects.is_in_trouble(link.key)]
        risks = [lines.slip_lines(projects, s)[0] for s in projects.slips(things)[:_MOST_RISKS]]
        return fact_rows(projects, owned, plate_line), risks + lines.section(
            "Held up", held_up, show
        )
    if state == "overdue":
        return fact_rows(projects, theirs(d.fact for d in projects.overdue()), _thing_line), []
    if state == "blocked":
        waiting = theirs(f for f in projects.waiting() if not projects.is_in_trouble(f.key))
        blocked = fact_rows(projects, theirs(projects.blocked()), lines.blocked_line)
        return blocked, lines.section("Waiting on something unfinished", waiting, show)
    return [], []
