from contextlib import asynccontextmanager
from dataclasses import replace

import pytest
from mcp import Client

from bots.mcp.server import build_server
from core.conversation.assistant import Assistant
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
    async with Client(build_server(Assistant(workspace, f"test:{name}"))) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            return result.content[0].text if result.is_error else result.structured_content

        yield call


async def test_it_offers_three_tools_and_marks_the_one_that_writes(workspace):
    async with Client(build_server(Assistant(workspace, "test:Ana"))) as client:
        tools = (await client.list_tools()).tools

    reads = {tool.name: tool.annotations.read_only_hint for tool in tools}
    assert reads == {"ask": True, "look_up": True, "remember": False}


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
