"""Imports read through Message Batches: the real SDK against the fake."""

from dataclasses import replace

import pytest

from core.conversation import intake
from core.learning import consolidation
from core.learning.read_ahead import SentReading
from core.store.messages import Lane
from tests.team import Team

CHANNEL = "test:#general"


@pytest.fixture
def team(workspace, use_model):
    """No worker runs, so a test decides when a batch is read."""
    use_model(import_batches=True)
    return Team(workspace)


async def store(team, count, **texts):
    """`m3="..."` replaces the fourth message's text."""
    messages = [
        await team.message("Ana", texts.get(f"m{n}", f"Kelp | uses | Tool {n}"))
        for n in range(count)
    ]
    await intake.receive_history(team.workspace, messages)
    return messages


async def work(team):
    """Read until nothing is left or the lane must wait. Gives whether it must."""
    workspace = team.workspace
    await workspace.coordination.resume(f"{Lane.IMPORT}:{CHANNEL}")
    while (delay_s := await consolidation.consolidate(workspace, Lane.IMPORT, CHANNEL)) == 0:
        pass
    await workspace.sync()
    return delay_s is not None


async def calls(services):
    return {task: used.calls for task, used in (await services.usage.today()).items()}


async def test_an_import_is_sent_once_and_collected_after_a_restart(
    fake, use_model, team, services
):
    await store(team, 45)
    assert await work(team) and await work(team)
    assert team.values("Kelp", "uses") == []

    use_model(import_batches=True)
    fake.batches.end()
    assert not await work(team)

    assert len(team.values("Kelp", "uses")) == 45
    assert await calls(services) == {"batch": 3}
    assert list(fake.batches.sent) == list(fake.batches.deleted) == ["msgbatch_0"]
    assert await team.workspace.documents.find(SentReading) == []


async def test_what_expired_failed_or_was_cut_off_is_read_at_once(fake, team, services):
    await store(team, 62)
    await work(team)
    fake.script.extend([500, "truncated"])
    fake.batches.end(expired=[0])
    await work(team)

    assert len(team.values("Kelp", "uses")) == 62
    assert await calls(services) == {"batch": 2, "extract": 3}


async def test_a_message_that_changed_meanwhile_is_not_read_from_the_old_reply(fake, team):
    messages = await store(team, 45)
    await work(team)
    await intake.delete(team.workspace, messages[44].id, CHANNEL)
    assert "Tool 44" not in repr(await team.workspace.documents.find(SentReading))
    await intake.edit(
        team.workspace, replace(messages[1], text="Kelp | uses | Slate", edited_at=team.now)
    )
    fake.batches.end()
    await work(team)
    await consolidation.consolidate(team.workspace, Lane.LIVE, CHANNEL)
    await team.workspace.sync()

    used = set(team.values("Kelp", "uses"))
    assert (len(used), "Slate" in used, used & {"Tool 1", "Tool 44"}) == (44, True, set())
    assert len(fake.batches.sent) == 1


async def test_a_batch_that_speaks_of_an_item_raised_in_its_own_lot_is_read_again(
    fake, team, services
):
    await store(team, 45, m0="I will renew the signing cert", m43="signing cert renewed")
    await work(team)
    raised = {"message": 1, "item": 1, "kind": "task", "title": "renew the signing cert"}
    fake.script.append({"facts": [], "items": [raised]})
    fake.batches.end()
    await work(team)

    assert await calls(services) == {"batch": 3, "extract": 1}
    assert "signing cert" in fake.prompts("open_items")[-1].partition("</open_items>")[0]


async def test_an_open_item_survives_being_stored_with_what_was_sent(fake, team, services):
    raised = {"message": 1, "item": 1, "kind": "task", "title": "renew the cert"}
    raised["when"] = {"start": "2026-03-06", "end": "", "repeat": "", "zone": ""}
    fake.script.append({"facts": [], "items": [raised]})
    await store(team, 1, m0="I will renew the cert by Friday")
    assert not await work(team) and not fake.batches.sent

    await store(team, 21)
    await work(team)
    [sent, _] = await team.workspace.documents.find(SentReading)
    assert str(sent.request.items[0].fields.when.day) == "2026-03-06"


async def test_a_batch_that_the_service_has_lost_holds_nothing_up(fake, team):
    await store(team, 21)
    await work(team)
    fake.batches.deleted.add("msgbatch_0")
    assert not await work(team)
    assert len(team.values("Kelp", "uses")) == 21


async def test_a_gateway_without_batches_pauses_reading_with_the_remedy(fake, team):
    fake.batches.is_served = False
    await store(team, 21)
    await work(team)
    assert "CAIRN_IMPORT_BATCHES" in await team.workspace.coordination.paused("extraction")
