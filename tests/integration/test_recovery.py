"""What crashes and late deliveries leave behind."""

from dataclasses import replace

import pytest
from arq.constants import in_progress_key_prefix

from core import upkeep
from core.conversation import intake, revisions, turn
from core.conversation.plan import Plan
from core.store.messages import Lane
from core.store.queues import Job
from tests.team import Team, eventually
from workers.running import workers_running


@pytest.mark.parametrize("elsewhere", ["#general", "#ops"])
@pytest.mark.parametrize(
    ("first", "second", "options"),
    [
        ("Tova | owns | Kelp", "Ilan | owns | Kelp", ["keep", "replace", "both"]),
        ("Kelp | depends on | Moss", "Moss | depends on | Kelp", ["1", "2"]),
    ],
)
async def test_a_message_that_was_overtaken_raises_the_same_card(
    team, first, second, options, elsewhere
):
    late = await team.message("Ana", first)
    assert await team.say("Ben", second, elsewhere) == []
    await intake.receive(team.workspace, late)
    [card] = await team.settle()
    assert card.options == options
    assert (card.to.person, card.to.reply_to) == ("test:Ben", team.last.id)
    assert card.to.channel == team.last.channel


async def test_a_late_private_message_raises_no_card_in_public(team):
    await team.channel("#board", ["Ana"])
    late = await team.message("Ana", "Tova | owns | Kelp", "#board")
    await team.say("Ben", "Ilan | owns | Kelp")
    await intake.receive(team.workspace, late)
    assert await team.settle() == []
    assert team.values("Kelp", "owner") == ["Ilan"]


async def test_the_jobs_of_killed_workers_hide_no_later_ones(services, workspace):
    queues = services.queues
    for _ in range(150):
        await queues.enqueue(Lane.LIVE, Job.INDEX, workspace.name, Lane.LIVE)
    for job in await queues.pool.zrange(queues.name_of(Lane.LIVE), 0, -1):
        await queues.pool.set(in_progress_key_prefix + job.decode(), 1)
    team = Team(workspace)
    message = await team.message("Ana", "Tova | owns | Kelp")
    await intake.receive(workspace, message)

    async def learned():
        await workspace.sync()
        return team.values("Kelp", "owner")

    async with workers_running(services):
        assert await eventually(learned, timeout_s=30) == ["Tova"]


async def test_a_burst_of_messages_shares_its_jobs(services, workspace, monkeypatch):
    monkeypatch.setattr("core.store.queues._WAITING_MS", 600_000)
    team = Team(workspace)
    for number in range(5):
        await intake.receive(workspace, await team.message("Ana", f"Note {number}"))
    assert await services.queues.length(Lane.LIVE) == 2

    await services.queues.note_begun(Job.INDEX, workspace.name, Lane.LIVE)
    await intake.receive(workspace, await team.message("Ana", "One more"))
    assert await services.queues.length(Lane.LIVE) == 3


async def test_edits_and_deletions_are_noted_without_the_lease_and_outlive_a_crash(team):
    workspace = team.workspace
    await team.say("Ana", "Kelp | status | late")
    edited = replace(team.last, text="Kelp | status | paused", edited_at=team.now + 1)
    await team.say("Ana", "Tova | owns | Kelp")
    async with workspace.writing():
        await revisions.note_edit(workspace, edited)
        await revisions.note_deletion(workspace, [team.last.id], team.last.channel)
    await upkeep.sweep(workspace)
    await team.settle()
    assert (team.values("Kelp", "status"), team.values("Kelp", "owner")) == (["paused"], [])
    assert await workspace.documents.find(revisions.Revision) == []


async def test_a_process_that_stalled_does_not_have_a_message_read_again(team):
    await team.tell("Ana", "Kelp | owner | Dario")
    await turn._run(team.workspace, team.last, Plan(remembers=True).carry_out)
    assert not (await team.workspace.messages.backlog()).unread
