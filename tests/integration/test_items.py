"""Items that are read from messages, and items that tools write."""

from core import upkeep
from core.conversation import intake
from core.model.items import ItemFields, ItemKind, ItemState
from core.store.messages import Progress
from core.tools.item_writes import stage_items
from core.tools.request import Request


def items(team, kind, where="#general"):
    return team.view(where).items.of_kind(ItemKind(kind))


def states(team, kind, where="#general"):
    return {item.title: item.state.value for item in items(team, kind, where)}


async def by_tool(team, name, *writes, where="#general"):
    """As a tool does it, in answer to a message that is not read."""
    message, workspace = await team.message(name, "do it", where, addressed=True), team.workspace
    await intake.receive(workspace, message)
    async with workspace.writing() as changes:
        directory = workspace.directory
        person, channel = directory.people[message.author], directory.channels[message.channel]
        request = Request(
            workspace, message, person, channel, directory.of_channel(channel.id), changes
        )
        written = await stage_items(request, writes)
        changes.progress[message.id] = Progress.answered()
    return written


async def test_two_visits_are_two_events_and_raise_no_card(team):
    assert not await team.say("Wren", "+event dentist | people=I | when=2026-03-10")
    assert not await team.say("Wren", "+event dentist | people=I | when=2026-03-24")
    assert [item.when.day.day for item in items(team, "event")] == [10, 24]
    assert team.view().all_facts() == []


async def test_a_task_is_handed_over_blocked_and_finished_in_passing(team):
    await team.say("Ana", "+task resize the billboard | code=2291 | people=I | when=2026-03-06")
    await team.say("Ana", "~2291 | people=Bo | blocker=the sizes")
    view = team.view()
    [task] = view.items.of_person(view.entities.named("Bo")[0].id)
    assert (task.state, task.blocker, task.when.day.day) == ("blocked", "the sizes", 6)
    assert view.items.of_person(view.entities.named("Ana")[0].id) == []
    await team.say("Bo", "~2291 | state=done", "#print")
    [task] = team.view().items.with_code("#2291")
    assert (task.state, task.blocker, task.is_open) == ("done", "", False)
    assert team.view().items.with_code("2219") == []


async def test_what_a_tool_wrote_outlasts_rereading_until_it_is_undone(team):
    await team.say("Ana", "+entry milk | list_name=shopping ;; +entry eggs | list_name=shopping")
    ticked = ItemFields(state=ItemState.DONE)
    tea = ItemFields(title="tea", list_name="shopping")
    written = await by_tool(team, "Ana", (items(team, "entry")[0], ticked), (ItemKind.ENTRY, tea))
    assert [item.state for item in written] == ["ticked", "open"]
    await upkeep.reextract(team.workspace)
    await team.settle()
    assert states(team, "entry") == {"milk": "ticked", "eggs": "open", "tea": "open"}
    assert "ticked off milk on the shopping list" in (await team.ask("Ana", "undo")).text
    assert states(team, "entry") == {"milk": "open", "eggs": "open"}
