"""One person's overview, as Slack's Home tab shows it."""

from core.audience import Audience
from core.decisions.cards import render
from core.decisions.waiting import waiting_for
from core.replies import Reply, bold, line, say
from core.workspace import Workspace

_MOST_CARDS = 10


async def home(workspace: Workspace, person_id: str, now: float) -> list[Reply]:
    await workspace.sync()
    directory = workspace.directory
    person, audience = directory.people.get(person_id), directory.of_person(person_id)
    waiting = waiting_for(workspace, audience, person) if person else []
    heading = line(bold("Your decisions"))
    if not waiting:
        return [say(heading, "Nothing is waiting for you.")]
    replies = [say(heading)]
    for decision in waiting[:_MOST_CARDS]:
        readable = audience.channels & directory.of_channel(decision.channel).channels
        view = workspace.view(Audience(readable))
        replies.append(render(view, directory, decision, workspace.zone_of(person_id)))
    return replies
