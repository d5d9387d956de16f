"""Who gets to hear what, as people and channels change."""

import asyncio
import time

import pytest

from bots.slack import directory, rounds
from core import upkeep
from core.conversation import intake
from core.model.records import Channel, ChannelKind, Message
from core.privacy import erasure
from core.privacy.suppression import mark
from core.store.directory import update_directory
from core.store.messages import Lane
from tests.e2e.slack.office import ANA, BO, CY, DARIO, GENERAL, WHO
from tests.fakes.slack_api import BOT
from tests.fakes.slack_rules import links, shown_text
from tests.team import eventually


def knows(post):
    return "Dario" in shown_text(post)


@pytest.fixture
async def leads(office, slack):
    """A private channel that holds the one fact."""
    channel = slack.add_channel("leads", [ANA, BO], "private_channel")
    await office.start()
    await office.say(ANA, DARIO, channel)
    return channel


@pytest.fixture
async def public_fact(office):
    await office.start()
    await office.say(ANA, DARIO)


async def test_a_private_channel_is_read_there_and_by_its_members(office, leads):
    assert knows(await office.ask(BO, WHO, leads))
    assert knows(await office.dm(BO, WHO))
    assert not knows(await office.dm(CY, WHO))
    assert not knows(await office.ask(BO, WHO))


async def test_in_public_only_the_public_source_is_cited(office, slack):
    await office.start()
    await office.dm(ANA, "Kelp | status | paused")
    public = await office.say(ANA, "Kelp | status | paused")
    assert links(await office.ask(ANA, "Kelp | status?")) == [slack.permalink(public)]


async def test_joining_opens_a_private_channel_and_leaving_closes_it(office, slack, leads):
    slack.fail("users.conversations", *[500] * 9)
    await office.after(slack.join(CY, leads))
    assert knows(await office.dm(CY, WHO))
    slack.fail("conversations.info", *[500] * 9)
    await office.after(slack.leave(CY, leads))
    assert not knows(await office.dm(CY, WHO))


async def test_leaving_counts_even_when_its_event_is_lost(office, slack, leads):
    slack.conversations[leads].members.remove(BO)
    assert not knows(await office.dm(BO, WHO))


async def test_a_late_join_event_lets_nobody_back_in(office, slack, leads):
    await office.after(slack.leave(BO, leads))
    late = {"type": "member_joined_channel", "user": BO, "channel": leads}
    await office.after(slack.send_event(late))
    assert office.workspace.directory.channels[f"slack:{leads}"].members == (f"slack:{ANA}",)


async def test_a_deactivated_account_reads_nothing_and_is_no_outsider(office, slack, leads):
    await office.after(slack.change_user(BO, deleted=True))
    known = office.workspace.directory
    assert known.of_person(f"slack:{BO}").channels == set()
    assert known.of_channel(f"slack:{leads}").reads(f"slack:{GENERAL}")


async def test_once_the_bot_is_removed_nobody_reads_a_private_channel(office, slack, leads):
    await office.after(slack.leave(BOT, leads))
    assert not knows(await office.dm(BO, WHO))


@pytest.mark.parametrize("told", ["notice", "event", "direct"])
async def test_an_archived_private_channel_stays_open_to_its_members(office, slack, leads, told):
    await office.after(slack.archive(ANA, leads, told=told))
    await office.after(office.start())
    assert knows(await office.dm(BO, WHO))
    assert not knows(await office.dm(CY, WHO))

    await office.after(slack.change_user(BO, deleted=True))
    assert not office.workspace.directory.of_person(f"slack:{BO}").reads(f"slack:{leads}")
    await office.after(slack.send_event({"type": "group_unarchive", "channel": leads}))
    assert not knows(await office.dm(ANA, WHO))


async def test_a_channel_keeps_its_memory_under_a_new_id(office, slack, leads):
    said = office.result
    await office.after(slack.change_id(leads, "CNEW"))
    await office.after(office.start())
    assert len(links(await office.ask(BO, WHO, "CNEW"))) == 1
    assert knows(await office.dm(BO, WHO))
    await office.after(slack.leave(BO, "CNEW"))
    assert not knows(await office.dm(BO, WHO))
    await office.after(slack.delete(said))
    assert not knows(await office.dm(ANA, WHO))


async def test_erasing_a_channel_reaches_what_it_holds_under_a_former_id(office, slack, leads):
    said, workspace = dict(office.result), office.workspace
    await office.after(slack.change_id(leads, "CNEW"))
    async with workspace.writing() as changes:
        channel = workspace.directory.channels["slack:CNEW"]
        erasure.stage_channel(workspace, changes, channel, by="operator", at=time.time())
    await erasure.carry_out(workspace)
    assert await office.stored(said) is None


async def test_on_grid_a_command_may_come_from_a_sibling_workspace(office, slack):
    slack.enterprise_id = "E1"
    await office.start()
    await office.say(ANA, DARIO)
    await office.after(slack.command(BO, GENERAL, WHO, team_id="T2", enterprise_id="E1"))
    assert knows(slack.ephemerals[0])
    refusal = await slack.command(BO, GENERAL, WHO, team_id="T3", enterprise_id="E2")
    assert "another Slack workspace" in refusal["text"]


async def test_joining_a_large_channel_is_acknowledged_before_its_members_are_read(office, slack):
    await office.start()
    crowd = [slack.add_user("Pat", f"U{number}") for number in range(30)]
    channel = slack.add_channel("all", crowd, bot=False)
    slack.ack_timeout_s, slack.retry_delays_s = 10, ()
    slack.fail("users.list", "hang")
    await slack.join(BOT, channel)
    assert slack.unacknowledged == []
    await eventually(lambda: slack.posts)


async def test_members_that_can_not_be_confirmed_expire(office, slack, leads, monkeypatch):
    slack.fail("users.conversations", *[500] * 9)
    assert knows(await office.dm(BO, WHO))
    monkeypatch.setattr(directory, "CONFIRMED_S", -1)
    await office.after(slack.join(CY, leads))
    assert not knows(await office.dm(BO, WHO))


@pytest.mark.parametrize("how", ["event", "next message", "while away"])
async def test_a_channel_that_turns_private_stops_being_public(office, slack, how):
    channel = slack.add_channel("plans", [ANA])
    await office.start()
    await office.say(ANA, DARIO, channel)
    assert knows(await office.ask(BO, WHO))
    if how == "event":
        await office.after(slack.make_private(ANA, channel))
    elif how == "next message":
        slack.conversations[channel].kind = "private_channel"
        await office.say(ANA, "ok", channel)
    else:
        await office.stop()
        slack.conversations[channel].members.remove(BOT)
        slack.conversations[channel].kind = "private_channel"
        await office.start()
    assert not knows(await office.ask(BO, WHO))
    assert knows(await office.dm(ANA, WHO)) == (how != "while away")


async def test_a_guest_reads_only_their_own_channels(office, slack, public_fact):
    guest = slack.add_user("Gus", is_restricted=True)
    channel = slack.add_channel("vendors", [ANA])
    assert knows(await office.ask(ANA, WHO, channel))
    await office.after(slack.join(guest, channel))
    assert not knows(await office.ask(ANA, WHO, channel))
    assert not knows(await office.dm(guest, WHO))
    await office.say(ANA, "Tova | owns | Kelp", channel)
    assert "Tova" in shown_text(await office.dm(guest, "Kelp | owner?"))
    await office.after(slack.leave(guest, channel))
    assert knows(await office.ask(ANA, WHO, channel))


async def test_a_member_made_a_guest_closes_their_channels(office, slack, public_fact):
    channel = slack.add_channel("vendors", [ANA, CY])
    assert knows(await office.ask(ANA, WHO, channel))
    await office.after(slack.change_user(CY, is_restricted=True))
    assert not knows(await office.ask(ANA, WHO, channel))


async def test_another_bot_in_a_channel_is_no_outsider(office, slack, public_fact):
    channel = slack.add_channel("builds", [ANA, slack.add_user("Robot", is_bot=True)])
    assert knows(await office.ask(ANA, WHO, channel))


async def test_slack_connect_gets_nothing_public(office, slack, public_fact):
    channel = slack.add_channel("partner", [ANA])
    assert knows(await office.ask(ANA, WHO, channel))
    await office.after(slack.share(channel))
    assert not knows(await office.ask(ANA, WHO, channel))
    stranger = slack.add_user("Sol", team_id="T2", is_admin=True)
    await office.after(slack.join(stranger, channel))
    assert not knows(await office.ask(stranger, WHO, channel))
    assert not knows(await office.dm(stranger, WHO))
    assert office.workspace.directory.people[f"slack:{stranger}"].role == "member"


async def test_a_group_chat_is_private_and_not_addressed_to_the_bot(office, slack):
    await office.start()
    group = slack.add_channel("mpdm", [ANA, BO], "mpim")
    assert await office.after(slack.say(ANA, group, DARIO)) == []
    assert knows(await office.dm(BO, WHO))
    assert not knows(await office.dm(CY, WHO))


async def test_a_large_channel_is_read_from_one_list_of_users(office, slack, public_fact):
    slack.page_size = 100
    crowd = [slack.add_user("Pat", f"U{number}") for number in range(250)]
    channel = slack.add_channel("all", [ANA, *crowd, slack.add_user("Gus", is_restricted=True)])
    slack.calls.clear()
    assert not knows(await office.ask(ANA, WHO, channel))
    asked_about = {arguments["user"] for method, arguments in slack.calls if method == "users.info"}
    assert asked_about.isdisjoint(crowd)


async def import_channels(office, *channels):
    """Gives a function that tells which of them Ana may read."""
    await update_directory(office.workspace, channels=channels)

    async def readable():
        await office.workspace.sync()
        audience = office.workspace.directory.of_person(f"slack:{ANA}")
        return {channel.name for channel in channels if audience.reads(channel.id)}

    return readable


async def test_an_imported_channel_is_open_only_while_slack_shows_it(office, slack, monkeypatch):
    slack.add_channel("lobby", [BO], bot=False)
    slack.add_channel("plans", [BO], "private_channel", bot=False)
    readable = await import_channels(
        office,
        *(Channel(f"slack:C{n.upper()}", n, ChannelKind.PUBLIC) for n in ("lobby", "plans", "old")),
        Channel("slack:CLOCKED", "locked", ChannelKind.PRIVATE, (f"slack:{ANA}",)),
        Channel("slack:DPAIR", "pair", ChannelKind.PRIVATE, (f"slack:{ANA}", f"slack:{BO}")),
    )
    await office.start()
    assert await readable() == {"lobby", "pair"}

    await office.stop()
    slack.conversations["CPLANS"].kind = "public_channel"
    monkeypatch.setenv("SLACK_PUBLIC_IMPORTS", "COLD")
    await office.start()
    assert await readable() == {"lobby", "pair", "plans", "old"}


@pytest.mark.parametrize("listing", [[], [500] * 99], ids=["listed", "Slack is failing"])
async def test_an_import_is_checked_before_the_next_answer(office, slack, monkeypatch, listing):
    monkeypatch.setattr(rounds.Rounds, "run_imports", lambda _: asyncio.Event().wait())
    await office.start()
    slack.fail("conversations.list", *listing)
    await import_channels(office, Channel("slack:COLD", "old", ChannelKind.PUBLIC))
    said = Message("slack:COLD:1.0", "slack:COLD", f"slack:{BO}", "Bo", 1.0, DARIO)
    await intake.receive_history(office.workspace, [said])
    await upkeep.settle(office.workspace, tuple(Lane))
    assert not knows(await office.ask(ANA, WHO))


async def test_an_import_is_checked_though_nobody_asks_in_slack(office):
    await office.start()
    readable = await import_channels(office, Channel("slack:COLD", "old", ChannelKind.PUBLIC))

    async def closed():
        return not await readable()

    await eventually(closed)


async def test_an_erased_name_returns_only_when_its_owner_speaks(office):
    async with office.workspace.writing() as changes:
        changes.put(mark(f"slack:{ANA}", time.time()))
    await office.start()
    await office.say(BO, f"ask <@{ANA}>")
    assert office.workspace.directory.name_of(f"slack:{ANA}") == "someone"
    await office.say(ANA, "I'm back")
    assert office.workspace.directory.name_of(f"slack:{ANA}") == "Ana"
