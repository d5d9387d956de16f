"""`changes`: every fact that changed in a period."""

from functools import partial

from core.model.clock import DAY_S
from core.model.replies import Reply, bold, line, say
from core.tools import lines
from core.tools.definition import Group, tool
from core.tools.fact_events import events_in
from core.tools.paging import page
from core.tools.request import Request
from core.tools.scopes import Scope, Scoped
from core.tools.showing import projects_of, shown

_USUAL_S = 7 * DAY_S


@tool(Group.CATCHING_UP, "changes [since WHEN]")
async def changes(request: Request, arguments: Scoped) -> list[Reply]:
    """The facts that changed in the last week, or as in `changes since Monday`.

    It leaves out tasks, plans and decisions, which `recap` has.
    """
    scope = Scope.of(request, arguments, request.now - _USUAL_S)
    events = (await events_in(request.memory, scope.stretch))[::-1]
    projects = projects_of(request)
    show = partial(lines.event_line, projects, request.workspace.directory)
    listed = page(request, changes, arguments, events, show, most=25)
    heading = line(bold(f"Changes{scope.words(request)}, newest first"))
    reply = say(heading, *listed.lines, buttons=listed.buttons)
    if not events:
        reply = say(f"I know of no changes{scope.words(request)}.")
    facts = [event.fact for event in listed.rows]
    return shown(request, reply, facts, (projects.name(fact.slot.holder) for fact in facts))
