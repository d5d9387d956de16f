"""The operator's commands, on a store that this process has filled."""

import asyncio
import json

import pytest

from core.learning import consolidation
from core.model.errors import PermanentError
from core.privacy.erasure import Erasure, stage_person
from tests.processes import RIVAL, STATEMENT, cairn
from tests.team import Team
from workers.running import workers_running


@pytest.fixture
def operate(workspace, store_url):
    async def run(*arguments):
        arguments += () if "--workspace" in arguments else ("--workspace", workspace.name)
        done = await asyncio.to_thread(cairn, *arguments, CAIRN_GRAPH_URL=store_url)
        await workspace.sync()
        return done

    return run


async def test_a_failed_job_is_shown_and_can_be_retried(workspace, reasoner, operate, monkeypatch):
    team = Team(workspace)
    monkeypatch.setattr(consolidation, "_BACKOFF_S", ())
    reasoner.failures = [PermanentError("The reply was cut off.")]
    async with workers_running(workspace.services):
        await team.say("Ana", STATEMENT)
    shown = (await operate("status")).stdout
    assert "test:m1: The reply was cut off." in shown and "Dario" not in shown
    assert (await operate("retry")).stdout == "Jobs tried again: 1.\n"
    assert team.values("billing migration", "manager") == ["Dario"]


async def test_reextract_learns_more_and_keeps_decisions(workspace, reasoner, operate):
    team = Team(workspace)
    reasoner.script[STATEMENT] = "Dario | manages | billing migration"
    async with workers_running(workspace.services):
        await team.say("Ana", STATEMENT)
        [card] = await team.say("Ben", RIVAL)
        await team.press("Ben", card, "replace")
    assert (await operate("reextract")).stdout == "Messages read again: 2.\n"
    assert team.values("billing migration", "status") == ["delayed"]
    assert team.values("billing migration", "manager") == ["Marta"]


async def test_roles_and_the_policy_are_set_and_audited(workspace, operate):
    await Team(workspace).person("Ana Lima")
    assert (await operate("role", "Ana")).stdout == "Ana Lima: member\n"
    await operate("role", "Ana", "admin")
    await operate("policy", "keep-all")
    assert workspace.directory.people["test:Ana Lima"].role == "admin"
    assert workspace.ledger.config.cardinality == "keep-all"
    trail = [json.loads(line) for line in (await operate("audit", "--json")).stdout.splitlines()]
    assert all(entry.pop("at").endswith("Z") for entry in trail)
    by = {"actor": "operator", "name": "operator"}
    assert trail == [
        by | {"action": "made admin", "target": "test:Ana Lima"},
        by | {"action": "set the policy", "target": "keep-all"},
    ]


async def test_erasing_names_whom_it_found_and_a_restore_undoes_it_only_on_purpose(
    workspace, operate
):
    team = Team(workspace)
    async with workers_running(workspace.services):
        await team.say("Ana Lima", STATEMENT)
    await operate("backup", "cairn.zip")
    assert "`cairn restore`" in (await operate("import", "cairn.zip")).stderr
    assert "Ana Lima (test:Ana Lima)" in (await operate("erase", "--person", "Ana")).stderr
    assert team.values("billing migration", "manager") == ["Dario"]
    await operate("erase", "--person", "Ana", "--yes")
    assert team.values("billing migration", "manager") == []
    assert "again: erasures 1," in (await operate("restore", "cairn.zip", "--yes")).stderr
    assert team.values("billing migration", "manager") == []
    await operate("restore", "cairn.zip", "--bring-back", "--yes")
    assert team.values("billing migration", "manager") == ["Dario"]


async def test_the_operator_sees_look_alikes_and_erases_them_only_on_purpose(workspace, operate):
    team = Team(workspace)
    async with workers_running(workspace.services):
        await team.say("Sam/1", "I | likes | tea")
        await team.say("Sam Ortiz", "I | likes | coffee")
        await team.tell("Tova", "Sam:person | allergic to | peanuts", "@Tova")
    told = (await operate("erase", "--person", "Sam", "--yes")).stderr
    assert "1 message, 1 fact from those" in told and "these stay: “Sam” (1 fact)" in told

    repeated = await operate("erase", "--person", "Sam", "--yes")
    assert repeated.returncode == 1 and "--look-alikes would erase “Sam”" in repeated.stderr
    assert team.values("Sam", "allergic to", "@Tova") == ["peanuts"]
    await operate("erase", "--person", "Sam", "--look-alikes", "--yes")
    assert team.values("Sam", "allergic to", "@Tova") == []
    assert team.values("Sam Ortiz", "likes") == ["coffee"]


async def test_repeating_an_erasure_that_was_cut_short_finishes_it(workspace, operate):
    team = Team(workspace)
    async with workers_running(workspace.services):
        await team.say("Ana Lima", STATEMENT)
    async with workspace.writing() as changes:
        await stage_person(workspace, changes, await team.person("Ana Lima"), by="x", at=team.now)
    assert "1 unfinished" in (await operate("status")).stdout
    repeated = await operate("erase", "--person", "Ana Lima", "--yes")
    assert (repeated.returncode, await workspace.messages.count()) == (0, 0)
    assert not await workspace.documents.find(Erasure)


async def test_a_mistyped_workspace_is_refused_and_not_created(workspace, operate):
    refused = await operate("status", "--workspace", "typo")
    assert refused.returncode == 1 and f"Workspaces: {workspace.name}." in refused.stderr
    assert await workspace.connections.workspaces() == [workspace.name]
