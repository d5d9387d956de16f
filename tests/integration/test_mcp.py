from contextlib import asynccontextmanager
from dataclasses import replace

import pytest
from mcp import Client

from bots.mcp.server import CairnServer
from core.conversation.assistant import Assistant
from core.conversation.program_tools import program_tools
from core.model import limits
from core.model.errors import RateLimitedError
from core.model.records import Role
from tests.team import Team


@pytest.fixture
async def kelp(team):
    await team.channel("#leads", ["Ana"])
    await team.say("Bo", "Dario | manages | Kelp")
    await team.say("Ana", "Kelp | budget | 150000 ;; Osprey | status | secret", "#leads")
    return team


@asynccontextmanager
async def acting_for(workspace, name):
    async with Client(CairnServer(Assistant(workspace, f"test:{name}"))) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            return result.content[0].text if result.is_error else result.structured_content

        yield call


async def test_it_offers_the_registrys_lists_and_marks_the_one_that_writes(workspace):
    async with Client(CairnServer(Assistant(workspace, "test:Ana"))) as client:
        tools = (await client.list_tools()).tools

    reads = {tool.name: tool.annotations.read_only_hint for tool in tools}
    assert [name for name in reads if not reads[name]] == ["remember"]
    assert {"ask", "look_up", "search", "tasks", "agenda", "show_list", "more"} <= set(reads)
    assert not {"forget_me", "my_data", "add_task", "calendar_file"} & set(reads)


async def test_every_list_can_be_called_bare(kelp):
    async with acting_for(kelp.workspace, "Bo") as bo:
        for name in program_tools():
            assert "went wrong" not in str(await bo(name)), name


async def test_search_and_lists_give_what_the_person_may_read(kelp):
    await kelp.say("Bo", "+entry milk | list_name=shopping")
    async with acting_for(kelp.workspace, "Bo") as bo, acting_for(kelp.workspace, "Ana") as ana:
        assert not (await bo("search", words="Osprey"))["known"]
        assert (await ana("search", words="Osprey"))["sources"][0]["author"] == "Ana"
        assert "milk" in (await ana("show_list", list_name="shopping"))["text"]
        assert "milk" in (await ana("ask", question="lists"))["text"]
        assert "no such tool" in await bo("clear_list", list_name="shopping")


async def test_a_cursor_gives_the_next_page_and_nothing_else(kelp):
    for six in (range(start, start + 6) for start in (0, 6, 12)):
        await kelp.say("Bo", " ;; ".join(f"+task job {n:02} | people=I" for n in six))
    async with acting_for(kelp.workspace, "Bo") as bo:
        first = await bo("tasks")
        second = await bo("more", cursor=first["cursor"])
        assert "no cursor" in await bo("more", cursor="/call opt_out {}")

    assert all(f"Job {n:02}" in first["text"] + second["text"] for n in range(18))
    assert second["cursor"] == ""


async def test_no_tool_gives_a_sealed_value(team):
    await team.say("Bo", "the wifi password is sunflower42", "@Bo")
    async with acting_for(team.workspace, "Bo") as bo:
        found = [
            await bo("search", words="wifi"),
            await bo("look_up", name="wifi"),
            await bo("ask", question="about wifi"),
        ]
    assert all("[sealed]" in str(each) and "sunflower42" not in str(each) for each in found)


async def test_it_answers_with_sources_from_what_the_person_may_read(kelp):
    async with acting_for(kelp.workspace, "Bo") as bo, acting_for(kelp.workspace, "Ana") as ana:
        answer = await bo("ask", question="Kelp | manager?")
        assert answer["known"] and "Dario" in answer["text"]
        assert [(s["author"], s["url"]) for s in answer["sources"]] == [
            ("Bo", "https://chat.example/m1")
        ]
        assert not (await bo("ask", question="Kelp | budget?"))["known"]
        assert (await ana("ask", question="Kelp | budget?"))["known"]
        assert len((await bo("look_up", name="kelp"))["facts"]) == 1
        assert len((await ana("look_up", name="kelp"))["facts"]) == 2
        assert (await bo("look_up", name="Ospray")).endswith("I don't know “Ospray”.")
        assert "Did you mean Osprey?" in await ana("look_up", name="Ospray")

        await kelp.channel("#leads", [])
        assert not (await ana("ask", question="Kelp | budget?"))["known"]


async def test_asking_runs_no_command_that_changes_things(kelp):
    async with acting_for(kelp.workspace, "Bo") as bo:
        assert "changes nothing" in await bo("ask", question="/opt out")

    assert not kelp.workspace.directory.people["test:Bo"].opted_out


async def test_a_note_is_private_unless_it_is_shared_and_pings_nobody(kelp):
    async with acting_for(kelp.workspace, "Bo") as bo, acting_for(kelp.workspace, "Ana") as ana:
        await bo("remember", text="Kelp | status | doomed")
        receipt = await bo("remember", text="Marta | manages | Kelp", share=True)

        assert [(fact["text"], fact["state"]) for fact in receipt["facts"]] == [
            ("Marta manages Kelp", "pending")
        ]
        assert (await bo("ask", question="Kelp | status?"))["known"]
        assert not (await ana("ask", question="Kelp | status?"))["known"]
        assert "Marta" in str(await ana("look_up", name="Kelp"))
    assert await kelp.workspace.outbox.counts() == {}


async def test_a_note_is_read_with_no_worker_running_or_else_kept(workspace, reasoner):
    await Team(workspace).person("Bo")
    async with acting_for(workspace, "Bo") as bo:
        assert len((await bo("remember", text="Kelp | status | done"))["facts"]) == 1
        reasoner.failures.append(RateLimitedError("The budget is spent.", 60))
        kept = await bo("remember", text="Reef | status | done")
        assert kept == {"read": False, "facts": [], "notice": ""}

    assert await workspace.messages.count() == 2


async def test_roles_and_guests_limit_what_is_remembered(kelp):
    workspace = kelp.workspace
    await kelp.person("Gus", outsider=True)
    async with acting_for(workspace, "Bo") as bo, acting_for(workspace, "Gus") as gus:
        async with workspace.writing() as changes:
            person = workspace.directory.people["test:Bo"]
            changes.people[person.id] = replace(person, granted_role=Role.READ_ONLY)

        assert "read-only" in await bo("remember", text="Kelp | status | done")
        assert "can't share" in await gus("remember", text="Kelp | status | done", share=True)
        assert not (await gus("ask", question="Kelp | manager?"))["known"]
    assert await workspace.messages.count() == 2


async def test_requests_past_the_limit_are_refused(kelp, monkeypatch):
    monkeypatch.setattr(limits, "REQUESTS_PER_MINUTE", 1)
    async with acting_for(kelp.workspace, "Bo") as bo:
        # Of three, two fall in one minute.
        results = [await bo("look_up", name="Kelp") for _ in range(3)]

    assert any("requests in a minute" in str(result) for result in results)
