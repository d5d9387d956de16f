"""Digests, alerts and reminders: asked for, on local time, once only, and caught up."""

import asyncio

import pytest

from core.consistency.folding import Folder
from core.consistency.view import View
from core.model import limits
from core.model.clock import DAY_S
from core.model.records import Role
from core.schedule import digests, folding
from core.store.subscriptions import Digest
from tests.projects import plan, secret


@pytest.fixture
async def team(team):
    """Check-ins have tests of their own."""
    for name in ("Ana", "Ben"):
        await team.tell(name, "check-ins off")
    return team


async def test_nobody_is_told_anything_without_asking(team):
    await plan(team)
    await team.say("Ana", "migration | deadline | 2026-03-25 ;; Ben | birthday | 03-18")
    assert await team.tick("2026-03-17T10:00") == []


async def test_a_digest_comes_once_on_local_time_and_covers_downtime(team):
    await team.tell("Ben", "timezone Tokyo", "@Ben")
    assert "every day at 08:30 (Asia/Tokyo)" in (
        (await team.ask("Ben", "send me a daily digest at 8:30", "@Ben")).text
    )
    await plan(team)
    await secret(team, "merger | deadline | 2026-03-04")
    assert await team.tick("2026-03-02T23:29") == []
    [digest] = await team.tick("2026-03-02T23:30")
    assert (digest.to.channel, digest.text.splitlines()[0]) == ("test:@Ben", "Digest for Tue 3 Mar")
    assert "merger" not in digest.text
    assert await team.tick("2026-03-02T23:31") == []
    assert await team.tick("2026-03-03T23:30") == [], "there is nothing to say"

    await team.say("Ben", "checkout | status | blocked ;; Marta | manages | migration")
    late, _escalated_card = sorted(await team.tick("2026-03-13T12:00"), key=lambda p: p.options)
    headings = [spans[0].text for spans in late.reply.lines[1:] if spans[0].bold]
    assert headings == [
        "Changed",
        "Overdue",
        "In the next 7 days",
        "Blocked",
        "Awaiting a decision",
    ]
    assert "Dario manages" not in late.text
    await team.tell("Ben", "stop the digest", "@Ben")
    assert await team.tick("2026-03-15T12:00") == []


async def test_a_channels_weekly_digest_is_set_by_members_alone(team):
    await plan(team)
    await team.person("Ro", granted_role=Role.READ_ONLY)
    assert "read-only" in (await team.ask("Ro", "digest daily")).text
    assert "digest weekly on Friday" in (await team.ask("Ana", "digest hourly")).text
    await team.tell("Ana", "digest weekly on Friday at 4")
    assert await team.tick("2026-03-06T15:59") == []
    [digest] = await team.tick("2026-03-06T16:00")
    assert (digest.to.channel, digest.to.person) == ("test:#general", None)


async def test_a_digest_that_is_stopped_while_it_is_written_stays_stopped(team, monkeypatch):
    await plan(team)
    await team.tell("Ana", "digest daily")
    turn_of = digests.turn_of

    class Interrupted:
        def __init__(self, *arguments):
            self.turn = turn_of(*arguments)

        async def __aenter__(self):
            await team.tell("Ana", "digest off")
            return await self.turn.__aenter__()

        async def __aexit__(self, *fault):
            return await self.turn.__aexit__(*fault)

    monkeypatch.setattr(digests, "turn_of", Interrupted)
    assert await team.tick("2026-03-06T09:00") == []
    assert await team.workspace.documents.find(Digest) == []


async def test_deadlines_and_birthdays_are_told_the_working_day_before(team):
    await plan(team)
    await team.say("Ana", "Ana | birthday | 03-09 ;; Ben | birthday | 03-09")
    await team.tell("Ben", "alerts on", "@Ben")
    assert await team.tick("2026-03-05T09:00") == []
    assert await team.tick("2026-03-06T08:59") == []
    [birthday] = await team.tick("2026-03-06T09:00")
    assert birthday.text == "Birthdays\n• Ana's birthday is Mon 9 Mar — Ana, 2 Mar 2026"
    assert await team.tick("2026-03-09T09:00") == []
    assert await team.tick("2026-03-11T09:00") == [], "the migration is Dario's"
    [deadline] = await team.tick("2026-03-17T09:00")
    assert deadline.text == "Deadlines\n• checkout (Ben): due tomorrow — Ana, 2 Mar 2026"
    assert await team.tick("2026-03-18T09:00") == []


async def test_a_deadline_that_passed_during_downtime_is_told_late(team):
    await plan(team)
    await team.say("Ana", "checkout | status | done")
    await team.tell("Ana", "warn us about deadlines")
    await team.tick("2026-03-03T09:00")
    [late] = await team.tick("2026-03-19T15:00")
    assert [row.partition(" —")[0] for row in late.text.splitlines()[1:]] == [
        "• migration (Dario): was due Thu 12 Mar",
        "• launch (Ana): due tomorrow",
    ]


async def test_an_owner_hears_of_a_slip_once_with_its_chain(team):
    await plan(team)
    for name in ("Ana", "Ben"):
        await team.tell(name, "alerts on slips", f"@{name}")
    assert await team.tick(team.now + 60) == []
    await secret(team, "migration | deadline | 2026-03-23")
    [warning] = await team.tick(team.now + 60)
    assert warning.to.channel == "test:@Ana", "Ben can't read of it"
    assert [row.partition(" —")[0] for row in warning.text.splitlines()] == [
        "launch (Ana) is at risk: migration comes 3 days too late.",
        "• launch is due 20 Mar 2026",
        "• launch depends on checkout",
        "• checkout depends on migration",
        "• migration is due 23 Mar 2026",
    ]
    await team.say("Ana", "migration | deadline | 2026-03-23")
    [warning] = await team.tick(team.now + 60)
    assert (warning.to.channel, warning.text.split()[0]) == ("test:@Ben", "checkout")
    assert await team.tick("2026-03-03T09:00") == []


async def test_a_reminder_comes_in_private_and_can_be_snoozed(team):
    await team.tell("Ben", "timezone Berlin", "@Ben")
    reply = await team.ask("Ben", "remind me Friday at 3 to send the invoice")
    assert reply.text == "I will remind you Fri 6 Mar at 15:00 (Europe/Berlin): send the invoice."
    assert await team.tick("2026-03-06T13:59") == []
    [reminder] = await team.tick("2026-03-06T14:00")
    assert (reminder.to.direct, reminder.to.person) == (True, "test:Ben")
    assert reminder.text == "Reminder: send the invoice"
    assert (await team.press("Ana", reminder, "hour")).refused
    await team.press("Ben", reminder, "hour")
    assert "already" in (await team.press("Ben", reminder, "hour")).notice
    assert await team.tick("2026-03-06T14:59") == []
    assert len(await team.tick("2026-03-06T15:05")) == 1
    assert "invoice" not in (await team.ask("Ben", "snooze until Monday")).text
    [late] = await team.tick("2026-03-10T12:00")
    assert late.text.endswith("This is late: it was for yesterday at 09:00.")
    assert await team.tick("2026-03-20T12:00") == []


async def test_reminders_repeat_and_are_listed_and_cancelled_in_private(team):
    await team.tell("Ben", "remind me to water the plants every Monday at 8am", "@Ben")
    await team.tell("Ben", "remind me at 3 to prepare for Monday", "@Ben")
    await team.tell("Ben", "remind me tomorrow to call Bo at 4pm", "@Ben")
    [listed] = await team.tell("Ben", "what are my reminders?")
    assert listed.to.direct
    assert listed.text.splitlines()[1:] == [
        "1. today at 15:00: prepare for Monday",
        "2. tomorrow at 16:00: call Bo",
        "3. every Monday at 08:00; next Mon 9 Mar: water the plants",
    ]
    await team.press("Ben", listed, "1")
    assert "no such reminder" in (await team.ask("Ana", "cancel reminder 1")).text
    assert (await team.ask("Ben", "cancel the reminder to call")).text == "Cancelled."
    assert len(await team.tick("2026-03-25T12:00")) == 1, "missed repeats come as one"
    assert await team.tick("2026-03-30T07:59") == []
    assert len(await team.tick("2026-03-30T08:00")) == 1


async def test_a_reminder_that_cannot_be_kept_is_refused(team, monkeypatch):
    assert "Say when and what" in (await team.ask("Ben", "remind me tomorrow")).text
    assert "has passed" in (await team.ask("Ben", "remind me yesterday to call")).text
    assert (await team.ask("Ben", "remind me what is due on Friday?")).kind == "answer"
    monkeypatch.setattr(limits, "REMINDERS_PER_PERSON", 1)
    await team.tell("Ben", "remind me tomorrow to call")
    assert "already" in (await team.ask("Ben", "remind me tomorrow to write")).text


async def test_a_tick_with_nothing_due_folds_no_fact(team, monkeypatch):
    await plan(team)
    await team.person("Dee", platform_admin=True)
    for command in ("digest daily", "alerts on", "remind me Friday to rest", "check-ins on"):
        await team.tell("Ana", command)
    await team.tick("2026-03-03T09:00")
    await team.tick("2026-03-03T09:01")
    folded, timeline = [], View.timeline
    monkeypatch.setattr(View, "timeline", lambda *args: folded.append(args) or timeline(*args))
    await team.tick("2026-03-03T09:02")
    assert folded == []
    await team.tick("2026-03-04T09:00")
    assert folded


async def test_a_digest_tells_what_was_said_before_the_last_one_and_read_after_it(team):
    await team.tell("Ana", "digest daily")
    said_at = team.now + 60
    assert await team.tick("2026-03-03T09:00") == []
    await team.say("Ben", "Dario | manages | Kelp", at=said_at)
    [digest] = await team.tick("2026-03-04T09:00")
    assert "Dario manages Kelp" in digest.text
    assert await team.tick("2026-03-05T09:00") == []


async def test_a_repeat_is_confirmed_with_its_rule_and_ends_by_itself(team):
    reply = await team.ask("Ben", "remind me on the 31st of every month, 2 times, to pay the rent")
    assert reply.text.startswith(
        "I will remind you every month on the 31st (or the last day) at 09:00 (UTC), 2 times; "
        "next Tue 31 Mar: pay the rent."
    )
    for at, count in (
        ("03-31T08:59", 0),
        ("03-31T09:00", 1),
        ("04-30T09:00", 1),
        ("05-31T09:00", 0),
    ):
        assert len(await team.tick(f"2026-{at}")) == count
    assert "You have none" in (await team.ask("Ben", "reminders", "@Ben")).text


async def test_a_request_that_is_half_understood_sets_nothing(team):
    reply = await team.ask("Ben", "remind me every day at 9 unless it rains to water the lawn")
    assert reply.text == "I can't read “unless it rains” as part of a time."
    assert "blue moon" in (await team.ask("Ben", "digest daily at 9 but once a blue moon")).text
    assert await team.tick("2026-03-03T09:00") == []


async def test_a_time_in_a_named_zone_stays_there(team):
    reply = await team.ask("Ben", "remind me tomorrow at 9am Tokyo time to ring them", "@Ben")
    assert "Tue 3 Mar at 09:00 (Asia/Tokyo), which for you is tomorrow at 00:00" in reply.text
    assert "is UTC+3, where it is 12:0" in (await team.ask("Ben", "timezone GMT+3", "@Ben")).text
    assert await team.tick("2026-03-02T23:59") == []
    assert len(await team.tick("2026-03-03T00:00")) == 1


async def test_a_digest_takes_any_repeat_and_goes_when_it_ends(team):
    await plan(team)
    reply = await team.ask("Ana", "digest every other Friday until 20 March")
    assert "every 2 weeks on Friday at 09:00 (UTC), until Fri 20 Mar; next Fri 6 Mar" in reply.text
    assert "on Friday at 16:00" in (await team.ask("Ana", "digest at 4")).text
    for at, count in (("06T15:00", 0), ("06T16:00", 1), ("13T16:00", 0), ("20T16:00", 1)):
        assert len(await team.tick(f"2026-03-{at}")) == count
    assert await team.workspace.documents.find(Digest) == []


async def test_a_reminders_time_of_day_follows_its_person_to_another_zone(team):
    for when in ("every day at 8am", "tomorrow at 3", "in 30 hours"):
        await team.tell("Ben", f"remind me {when} to rest", "@Ben")
    await team.tell("Ben", "timezone Tokyo", "@Ben")
    assert "2. tomorrow at 15:00" in (await team.ask("Ben", "reminders", "@Ben")).text
    for at, count in (("02T22:59", 0), ("02T23:00", 1), ("03T06:00", 1), ("03T15:00", 0)):
        assert len(await team.tick(f"2026-03-{at}")) == count
    assert len(await team.tick("2026-03-03T15:10")) == 1, "a delay stays as long as it was"


async def test_a_repeat_returns_to_its_hour_after_the_clocks_skip_it(team):
    await team.tell("Ben", "timezone Berlin", "@Ben")
    await team.tell("Ben", "remind me every day at 2:30am to rest", "@Ben")
    for at in ("28T01:30", "29T01:30", "30T00:30"):
        assert len(await team.tick(f"2026-03-{at}")) == 1


async def test_a_large_fold_for_a_digest_lets_other_work_go_on(team, monkeypatch):
    await plan(team)
    await team.tell("Ana", "digest daily")
    await team.say("Ana", "Kelp | status | slow")
    await team.delete(team.last)
    turn, folded_at, timelines = 0, [], Folder.timelines

    async def other_work():
        nonlocal turn
        while True:
            turn += 1
            await asyncio.sleep(0)

    def counted(*args, **options):
        folded_at.append(turn)
        return timelines(*args, **options)

    task = asyncio.create_task(other_work())
    monkeypatch.setattr(Folder, "timelines", counted)
    monkeypatch.setattr(folding, "_AT_ONCE", 1)
    await digests.send_due(team.workspace, team.now + DAY_S)
    task.cancel()
    assert len(set(folded_at)) >= 3
