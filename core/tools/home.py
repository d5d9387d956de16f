"""One person's overview, as Slack's Home tab shows it."""

from functools import partial

from core.cards.drawing import render
from core.cards.waiting import waiting_for
from core.memory.memory import Memory
from core.model.audience import Audience
from core.model.clock import DAY_S
from core.model.replies import Reply, bold, line, say
from core.store.stretches import Stretch
from core.tools import lines
from core.tools.fact_events import events_in
from core.tools.projects import Projects
from core.tools.request import entity_of
from core.tools.work import plate, plate_line
from core.workspace import Workspace

_MOST = 10
_RECENT_S = 7 * DAY_S
_FOOT = "Under Messages, try `mine`, `about NAME`, `digest daily`, `alerts on` or `help`."


async def home(workspace: Workspace, person_id: str, now: float) -> list[Reply]:
    await workspace.sync()
    directory = workspace.directory
    audience = directory.of_person(person_id)
    projects = Projects(workspace.view(audience), now, workspace.zone_of(person_id))
    own = entity_of(projects.view, directory.accounts(person_id))
    dated = [f for f in (plate(projects, own.id) if own else ()) if projects.date_of(f.slot.holder)]
    events = (await events_in(Memory(workspace, audience), Stretch(now - _RECENT_S, now + 1)))[::-1]
    event_line = partial(lines.event_line, projects, directory)
    deadlines = lines.section("Your deadlines", dated, partial(plate_line, projects), _MOST)
    changes = lines.section("Recent changes", events, event_line, _MOST)
    return [
        *_decisions(workspace, person_id, audience),
        say(*deadlines or (line(bold("Your deadlines")), "Nothing of yours has a date.")),
        say(*changes or (line(bold("Recent changes")), "Nothing has changed in the last week.")),
        say(_FOOT),
    ]


def _decisions(workspace: Workspace, person_id: str, audience: Audience) -> list[Reply]:
    directory = workspace.directory
    person = directory.people.get(person_id)
    waiting = waiting_for(workspace, audience, person) if person else []
    heading = line(bold("Your decisions"))
    if not waiting:
        return [say(heading, "Nothing is waiting for you.")]
    replies = [say(heading)]
    for decision in waiting[:_MOST]:
        readable = audience.channels & directory.of_channel(decision.channel).channels
        view = workspace.view(Audience(readable))
        replies.append(render(view, directory, decision, workspace.zone_of(person_id)))
    return replies
