"""Items that are read from messages, and items that tools write."""

import pytest

from core import upkeep
from core.conversation import intake
from core.model.errors import InputError
from core.model.items import ItemFields, ItemKind, ItemState
from core.model.when import When
from core.store.messages import Progress
from core.tools.item_writes import stage_items
from core.tools.maps.neighbourhood import neighbourhood
from core.tools.maps.page import map_page
from core.tools.projects import Projects
from core.tools.request import Request
from core.transfer.exporting import Format, export
from tests.exports import imported, read_all, write
from tests.team import Team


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
    await read_all(team.workspace)
    assert states(team, "entry") == {"milk": "ticked", "eggs": "open", "tea": "open"}
    assert "ticked off milk on the shopping list" in (await team.ask("Ana", "undo")).text
    assert states(team, "entry") == {"milk": "open", "eggs": "open"}


async def test_an_echo_says_what_was_stored_and_its_button_takes_all_of_it_back(team):
    await team.say("Ana", "+task print the menus | people=I")
    [noted] = await team.tell(
        "Ana", "Bo | owns | Kelp ;; +event dentist | when=2026-03-10T14:30 ;; ~menus | state=done"
    )
    assert noted.text.splitlines() == [
        "Noted:",
        "• Bo owns Kelp",
        "• dentist, Tue 10 Mar at 14:30",
        "• “print the menus” is done",
    ]
    await team.say("Ana", "+entry milk | list_name=shopping")
    await team.press("Ana", noted, "undo")
    await upkeep.reextract(team.workspace)
    await read_all(team.workspace)
    assert (team.values("Kelp", "owner"), items(team, "event")) == ([], [])
    assert states(team, "task") | states(team, "entry") == {
        "print the menus": "open",
        "milk": "open",
    }
    assert "Noted" not in (await team.ask("Ana", "lovely weather for it")).text


async def test_an_item_is_forgotten_by_that_or_by_its_words(team):
    await team.say("Ana", "+event dentist | when=2026-03-10 ;; +event dentist | when=2026-03-24")
    await team.say("Ana", "+task print the menus")
    assert "print the menus" in (await team.ask("Ana", "forget that")).text
    assert "Which do you mean" in (await team.ask("Ana", "forget the dentist")).text
    await team.ask("Ana", "forget the dentist on 24 Mar")
    assert ([item.when.day.day for item in items(team, "event")], items(team, "task")) == ([10], [])
    await team.ask("Ana", "undo")
    assert len(items(team, "event")) == 2


@pytest.mark.parametrize(
    ("told", "correction", "echo"),
    [
        ("+task print menus | people=Bo", "no, me", "“print menus” is now with Ana"),
        ("+event vet | when=2026-03-04T14:30", "no, Thursday", "is now Thu 5 Mar at 14:30"),
        ("+event vet | when=2026-03-04T14:30", "actually it's 4pm", "is now Wed 4 Mar at 16:00"),
        ("+measure petrol | amount=40 GBP", "no, 45", "“petrol” is now £45"),
    ],
)
async def test_a_bare_value_corrects_the_item_just_told(team, reasoner, told, correction, echo):
    await team.tell("Ana", told)
    value = correction.removeprefix("no, ").removeprefix("actually it's ")
    reasoner.turns[correction] = ("correct", {"value": value})
    assert echo in (await team.ask("Ana", correction)).text


async def test_an_item_keeps_what_others_did_to_it_through_an_edit(team):
    await team.say("Ana", "+task send the dekc | people=I ;; +task book a room")
    raised, [before, _] = team.last, items(team, "task")
    await team.say("Bo", "~dekc | state=done")
    await team.edit(raised, "+task order lunch ;; +task send Priya the deck | people=I")
    assert states(team, "task") == {"order lunch": "open", "send Priya the deck": "done"}
    assert items(team, "task")[1].id == before.id


async def test_a_deleted_item_leaves_no_trace_in_what_changed_it(team, reasoner):
    await team.say("Ana", "+event clinic | when=2026-03-10T09:00")
    raised = team.last
    await team.say("Ana", "~clinic | when=2026-03-11T09:00")
    await by_tool(team, "Ana", (ItemKind.TASK, ItemFields(title="pay the gas")))
    for message in (raised, team.last):
        await team.delete(message)
    assert team.workspace.ledger.index.claimed("message") == set()
    assert "nothing to undo" in (await team.ask("Ana", "undo")).text


async def test_what_is_done_in_private_is_done_there_alone(team, reasoner):
    await team.say("Ana", "+task send the deck | people=I")
    await team.tell("Ana", "~deck | state=done ;; +task look for a new job", "@Ana")
    await team.say("Ana", "the deck and the job")
    assert [item.fields.state for item in reasoner.requests[-1].items] == ["open"]
    assert states(team, "task") == {"send the deck": "open"}
    assert states(team, "task", "@Ana") == {"send the deck": "done", "look for a new job": "open"}


async def test_an_erasure_takes_what_items_tell_of_a_person_and_leaves_the_work(team, tmp_path):
    await team.say("Priya Nair", "+task fix the boiler | people=I")
    await team.say("Bo", "+event sick leave | sort=absence | people=Priya | when=2026-03-03")
    await team.say("Bo", "+event review | people=Priya Nair,I ;; +task get a card for Priya")
    await team.say("Bo", "+task print the menus | people=I")
    await team.say("Bo", "~menus | people=Priya Nair")
    await team.say("Bo", "Priya Nair:person | also called | Pree")
    await team.say("Bo", "+measure taxi | people=Pree | amount=9 EUR")
    before = write(tmp_path / "before.json", await exported(team.workspace))
    await team.tell("Priya Nair", "forget me for good", "@Priya Nair")
    for _ in range(2):
        left = [item for kind in ItemKind for item in items(team, kind)]
        assert {item.title: [party.name for party in item.people] for item in left} == {
            "print the menus": [],
            "review": ["Bo"],
        }
        await imported(team.workspace, before)
        await upkeep.reextract(team.workspace)
        await read_all(team.workspace)


async def test_items_expire_with_their_messages(team):
    await team.say("Ana", "+task print the menus")
    await by_tool(team, "Ana", (ItemKind.TASK, ItemFields(title="pay the gas")))
    team.workspace.services.settings = team.workspace.settings.model_copy(
        update={"retention_days": 30}
    )
    await team.tick("2026-03-20T09:00")
    assert len(items(team, "task")) == 2
    await team.tick("2026-04-20T09:00")
    assert items(team, "task") == []


async def exported(workspace):
    return "".join([piece async for piece in export(workspace, Format.JSON)])


async def test_items_come_whole_through_an_export(team, services, tmp_path):
    await team.say("Ana", "+task menus | people=I | when=2026-03-06 ;; +measure ink | amount=4 EUR")
    await team.say("Ana", "+event yoga | when=2026-03-03T18:00 FREQ=WEEKLY")
    await team.say("Bo", "~yoga | skip=2026-03-10 ;; ~menus | people=")
    await by_tool(team, "Ana", (items(team, "task")[0], ItemFields(state=ItemState.DONE)))
    text, copy = await exported(team.workspace), Team(await services.workspace("copy"))
    await imported(copy.workspace, write(tmp_path / "all.json", text))
    for kind in ItemKind:
        assert items(copy, kind) == items(team, kind)
    for good, bad in (('"done"', '"ticked"'), ("FREQ=WEEKLY;", "FREQ=ODD;"), ('"menus"', "4")):
        with pytest.raises(InputError, match="has a fault in messages"):
            await imported(copy.workspace, write(tmp_path / "bad.json", text.replace(good, bad)))


async def test_a_profile_and_the_maps_show_what_is_in_hand(team):
    await team.say("Ana", "Ana | owns | Kelp ;; +task fix the login | about=Kelp | people=Bo")
    await team.say("Ana", "+task retire Kelp | state=dropped ;; +task water the kelpie")
    await team.tell("Ana", "+task sell Kelp", "@Ana")
    about, view = (await team.ask("Ana", "about Kelp")).text, team.view()
    projects = Projects(view, team.now, "UTC")
    drawn = neighbourhood(projects, view.entities.named("Kelp")[0].id).others
    page = await map_page(team.workspace, team.workspace.directory.public(), team.now, "UTC")
    assert "a task for Bo: fix the login" in about
    assert not any(word in about for word in ("retire", "kelpie", "sell"))
    assert [(box.name, box.details) for box in drawn] == [("fix the login", ("Bo",))]
    assert "a task for Bo: fix the login" in page
    assert "sell" not in page


async def test_a_question_is_shown_how_items_stand_and_what_they_replaced(team, reasoner):
    await team.say("Ana", "+event dentist | when=2026-03-10T14:30")
    first = team.last
    await team.say("Ana", "~dentist | when=2026-03-12T09:00")
    moved = team.last
    await by_tool(team, "Ana", (ItemKind.TASK, ItemFields(title="pay the dentist")))
    await team.tell("Ana", "+task complain about the dentist", "@Ana")
    shown, compose = [], reasoner.compose
    reasoner.compose = lambda request: shown.append(request) or compose(request)
    answer = await team.ask("Bo", "dentist | event?")
    assert "• dentist, Thu 12 Mar at 09:00 — Ana, 2 Mar 2026" in answer.text
    assert answer.data["cites"] == [moved.id, first.id]
    assert {fact.holder for fact in shown[0].facts} == {"dentist", "pay the dentist"}
    assert shown[0].superseded == {first.id}


async def test_a_fact_that_repeats_a_task_is_not_echoed_and_yields_when_the_task_moves(team):
    told = "deck | deadline | 2026-03-06 ;; +task send the deck | people=I | when=2026-03-06"
    assert (
        await team.ask("Ana", told)
    ).text == "Noted: a task for Ana: send the deck, due Fri 6 Mar."
    assert (await team.ask("Bo", "deck | deadline?")).data["values"] == ["2026-03-06"]
    monday = ItemFields(when=When.from_iso("2026-03-09"))
    await by_tool(team, "Ana", (items(team, "task")[0], monday))
    assert (await team.ask("Bo", "deck | deadline?")).data["values"] == []
    assert (
        "As before: a task for Ana: send the deck, due Fri 6 Mar."
        in (await team.ask("Ana", "undo")).text
    )


async def test_a_bare_yes_is_read_when_it_answers_a_proposal(team, reasoner):
    reasoner.script["+1"] = "~Postgres | state=decided"
    await team.say("Ana", "lunch is here")
    await team.say("Bo", "+1")
    assert len(reasoner.requests) == 1
    await team.say("Ana", "+choice Postgres | state=proposed")
    await team.say("Bo", "+1")
    assert states(team, "choice") == {"Postgres": "decided"}


async def test_a_task_closed_in_private_can_be_passed_on(team):
    await team.say("Ana", "+task send the deck | people=I")
    [noted] = await team.tell("Ana", "~deck | state=done", "@Ana")
    await team.press("Ana", noted, "tell-1")
    assert states(team, "task") == {"send the deck": "done"}
