"""Reminders for others, on events and about threads, and changing one."""

import asyncio

import pytest

from core.model.records import Role
from core.privacy.erasure import remove_records
from core.schedule import digests, turns
from core.store.reminders import Reminder


@pytest.fixture
async def team(team):
    for name in ("Ana", "Ben"):
        await team.tell(name, "check-ins off")
        await team.tell(name, "timezone UTC", f"@{name}")
    return team


async def call(team, name, tool, where="#general", **arguments):
    """As a model would, for words of no fixed form."""
    text = f"see to it ({team.now})"
    team.workspace.reasoner.turns[text] = (tool, arguments)
    return await team.tell(name, text, where)


async def test_another_person_is_told_who_asked_and_can_decline(team):
    await team.tell("Ben", "timezone Tokyo", "@Ben")
    notice, echo = await team.tell("Ana", "remind Ben every Friday at 10am to file the report")
    assert echo.text.startswith("I will remind Ben every Friday at 10:00 (UTC); next Fri 6 Mar: ")
    assert (notice.to.person, notice.to.direct) == ("test:Ben", True)
    assert "Ana asked me to remind you" in notice.text and "Fri 6 Mar at 19:00" in notice.text
    [sent] = await team.tick("2026-03-06T10:00")
    assert (sent.to.person, sent.text) == ("test:Ben", "Reminder from Ana: file the report")
    assert "(from Ana)" in (await team.ask("Ben", "reminders", "@Ben")).text
    assert "Only whoever set" in (await team.ask("Ben", "move reminder 1 to 4pm", "@Ben")).text
    await team.press("Ben", notice, "stop")
    [told] = [post for post in team.courier.posts if "declined" in post.text]
    assert (told.to.person, told.to.direct) == ("test:Ana", True)
    assert await team.tick("2026-03-13T10:00") == []


async def test_a_channel_is_reminded_and_any_member_there_can_stop_it(team):
    await team.tell("Ana", "remind #general every day at 4pm that timesheets are due", "@Ana")
    [sent] = await team.tick("2026-03-02T16:00")
    assert (sent.to.channel, sent.text) == (
        "test:#general",
        "Reminder from Ana: timesheets are due",
    )
    await team.person("Ro", granted_role=Role.READ_ONLY)
    await team.press("Ro", sent, "stop")
    assert len(await team.tick("2026-03-03T16:00")) == 1
    await team.press("Ben", sent, "stop")
    assert await team.tick("2026-03-04T16:00") == []


async def test_nobody_reminds_those_they_cannot_reach_or_may_not(team):
    await team.channel("#leads", ["Ana"])
    await team.person("Ro", granted_role=Role.READ_ONLY)
    for name, text, refusal in (
        ("Ben", "remind #leads tomorrow to hire", "no channel #leads"),
        ("Ben", "remind Zed tomorrow to hire", "nobody here called"),
        ("Ro", "remind Ben tomorrow to hire", "read-only"),
        ("Ana", "remind Ben every 5 minutes to hire", "once an hour"),
    ):
        assert refusal in (await team.ask(name, text)).text
    assert await team.workspace.documents.find(Reminder) == []


async def test_about_this_links_the_thread_while_it_is_there(team):
    await team.say("Ana", "who signs the lease renewal")
    root = team.last
    await team.tell("Ben", "remind me about this every day at noon", thread=root.id)
    [sent] = await team.tick("2026-03-02T12:00")
    assert "“who signs the lease renewal”" in sent.text
    assert sent.reply.lines[1][-1].url == root.url
    await team.delete(root)
    [sent] = await team.tick("2026-03-03T12:00")
    assert "lease" not in sent.text


async def test_a_private_thread_is_not_passed_to_someone_outside_it(team):
    await team.channel("#leads", ["Ana"])
    await team.say("Ana", "the merger is on", "#leads")
    [refusal] = await team.tell("Ana", "remind Ben about this at 4", "#leads", thread=team.last.id)
    assert "can't read this chat" in refusal.text


async def test_make_that_4pm_moves_the_reminder_just_set_and_undo_moves_it_back(team):
    await team.tell("Ben", "remind me every Monday at 10 to call Bo", "@Ben")
    reply = await team.ask("Ben", "actually make that 4pm", "@Ben")
    assert reply.text == "I will remind you every Monday at 16:00 (UTC); next today: call Bo."
    await team.tell("Ben", "make it Thursday", "@Ben")
    await team.tell("Ben", "undo", "@Ben")
    assert "1. every Monday at 16:00" in (await team.ask("Ben", "reminders", "@Ben")).text
    await team.tell("Ben", "skip the call Bo reminder next week", "@Ben")
    for day, count in (("02", 1), ("09", 0), ("16", 1)):
        assert len(await team.tick(f"2026-03-{day}T16:00")) == count


async def test_make_that_4pm_leaves_a_reminder_alone_once_the_talk_has_moved_on(team):
    await team.tell("Ben", "remind me tomorrow at 10 to call Bo", "@Ben")
    await team.tell("Ben", "lunch | date | 2026-03-04", "@Ben")
    await team.tell("Ben", "make that 4pm", "@Ben")
    assert "tomorrow at 10:00" in (await team.ask("Ben", "reminders", "@Ben")).text


async def test_a_cancelled_reminder_comes_back_with_undo(team):
    await team.tell("Ana", "remind Ben on the 15th at 10am to return the shoes")
    [done] = await team.tell("Ana", "actually drop that reminder for Ben, the client keeps them")
    assert done.text == "Cancelled: return the shoes."
    await team.press("Ana", done, "undo")
    assert len(await team.tick("2026-03-15T10:00")) == 1


async def test_a_reminder_moves_and_goes_with_its_event(team):
    await call(
        team, "Ben", "add_event", "@Ben", title="dentist", when={"start": "2026-03-05T15:00"}
    )
    reply = await team.ask("Ben", "remind me an hour before the dentist to bring x-rays", "@Ben")
    assert "Thu 5 Mar at 14:00 (UTC), 1 hour before dentist: bring x-rays" in reply.text
    await call(team, "Ben", "change_event", "@Ben", event="dentist", move={"day": "2026-03-06"})
    assert await team.tick("2026-03-06T13:59") == []
    [sent] = await team.tick("2026-03-06T14:00")
    assert sent.text == "Reminder: bring x-rays\nFor dentist, today at 15:00."
    assert await team.tick("2026-03-06T14:01") == []
    await call(team, "Ben", "change_event", "@Ben", event="dentist", move={"day": "2026-03-09"})
    assert "Mon 9 Mar at 14:00" in (await team.ask("Ben", "reminders", "@Ben")).text
    await call(team, "Ben", "change_event", "@Ben", event="dentist", state="cancelled")
    assert "You have none" in (await team.ask("Ben", "reminders", "@Ben")).text
    assert await team.tick("2026-03-09T14:00") == []
    await team.tick("2026-05-01T09:00")
    assert await team.workspace.documents.find(Reminder) == []


async def test_a_reminder_comes_before_each_time_of_a_repeat_and_each_birthday(team):
    weekly = {"start": "2026-03-02T09:30", "rule": "FREQ=WEEKLY"}
    await call(team, "Ben", "add_event", "@Ben", title="choir", when=weekly)
    await team.tell("Ben", "Mum | birthday | 03-20", "@Ben")
    await team.tell("Ben", "remind me to warm up 2 hours before choir", "@Ben")
    await team.tell("Ben", "remind me the night before Mum's birthday to post a card", "@Ben")
    for at, words in (
        ("03-02T09:20", []),
        ("03-09T07:30", ["warm up"]),
        ("03-16T07:30", ["warm up"]),
        ("03-19T19:59", []),
        ("03-19T20:00", ["post a card"]),
    ):
        posts = await team.tick(f"2026-{at}")
        assert [post.text.splitlines()[0].removeprefix("Reminder: ") for post in posts] == words


async def test_a_private_event_is_unknown_to_a_reminder_for_others(team):
    await call(
        team, "Ben", "add_event", "@Ben", title="interview", when={"start": "2026-03-05T15:00"}
    )
    [refusal] = await team.tell("Ben", "remind Ana an hour before the interview to cover", "@Ben")
    assert "no time for “the interview”" in refusal.text


async def test_two_reminders_in_one_message_are_both_set(team):
    team.workspace.reasoner.turns["dos avisos"] = [
        ("remind", {"what": what, "when": {"start": "2026-03-03"}}) for what in ("pan", "leche")
    ]
    await team.tell("Ben", "dos avisos", "@Ben")
    assert len(await team.tick("2026-03-03T09:00")) == 2


async def test_a_failing_or_slow_digest_holds_up_nothing_else(team, monkeypatch):
    await team.say("Ana", "Kelp | deadline | 2026-03-05")
    for where in ("#broken", "#general", "#slow"):
        await team.tell("Ana", "digest daily", where)
    await team.tell("Ana", "remind me tomorrow at 9 to rest")
    compose, outbox = digests.compose, team.workspace.outbox

    async def troubled(workspace, reader, *rest):
        if reader.channel == "test:#broken":
            raise ZeroDivisionError
        if reader.channel == "test:#slow":
            # It ends only once the others are out, and a write can go ahead meanwhile.
            while len(await outbox.waiting("test")) < 2:
                async with team.workspace.writing():
                    await asyncio.sleep(0.01)
        return await compose(workspace, reader, *rest)

    monkeypatch.setattr(digests, "compose", troubled)
    monkeypatch.setattr(turns, "LONGEST_TURN_S", 20)
    sent = await team.tick("2026-03-03T09:00")
    assert sorted(post.to.place for post in sent) == ["test:#general", "test:#slow", "test:Ana"]
    monkeypatch.setattr(digests, "compose", compose)
    assert [post.to.place for post in await team.tick("2026-03-03T09:01")] == ["test:#broken"]


async def test_a_missing_time_is_asked_for_and_taken_from_the_next_message_alone(team):
    assert "When shall I" in (await team.ask("Ben", "remind me to call the bank", "@Ben")).text
    reply = await team.ask("Ben", "tomorrow at 10", "@Ben")
    assert reply.text == "I will remind you tomorrow at 10:00 (UTC): call the bank."
    await team.tell("Ben", "remind me later to call mum", "@Ben")
    await team.tell("Ben", "lunch | date | 2026-03-04", "@Ben")
    await team.tell("Ben", "tomorrow at 11", "@Ben")
    assert len(await team.workspace.documents.find(Reminder)) == 1


async def test_undo_takes_back_the_last_change_and_no_earlier_one(team):
    await team.tell("Ben", "remind me tomorrow to call Bo", "@Ben")
    await team.tell("Ben", "alerts on", "@Ben")
    assert (await team.ask("Ben", "undo", "@Ben")).text == "Alerts are off here."
    assert "nothing to undo" in (await team.ask("Ben", "undo", "@Ben")).text
    assert len(await team.workspace.documents.find(Reminder)) == 1


@pytest.mark.parametrize(
    ("text", "promised"),
    [
        ("20 minutes ahead of that call remind me to export", "Thu 19 Mar at 10:25"),
        ("remind me to export at 8pm the night before the call", "Wed 18 Mar at 20:00"),
        ("remind me to export after 5pm", "today at 17:00"),
        ("remind me two days before 20 March to export", "Wed 18 Mar at 09:00"),
        ("every second monday from today, 16.30, remind me to export", "every 2 weeks on Monday"),
        ("export is fortnightly, remind me 19.30 from Tuesday", "every 2 weeks on Tuesday"),
        ("remind me every mon wed fri at 7am to export", "every Monday, Wednesday and Friday"),
    ],
)
async def test_when_and_what_may_come_in_any_order(team, text, promised):
    await call(team, "Ben", "add_event", "@Ben", title="call", when={"start": "2026-03-19T10:45"})
    reply = await team.ask("Ben", text, "@Ben")
    assert reply.text.startswith(f"I will remind you {promised}") and ": export." in reply.text


async def test_erasing_a_person_takes_the_reminders_that_others_set_for_them(team):
    await team.tell("Ana", "remind Ben tomorrow to see his doctor")
    await team.tell("Ana", "remind me tomorrow to rest")
    await remove_records(team.workspace, ["test:Ben"], [])
    assert [r.text for r in await team.workspace.documents.find(Reminder)] == ["rest"]


async def test_an_argument_that_no_query_could_hold_is_refused_like_any_other(team):
    [refusal] = await call(team, "Ben", "cancel_reminder", which="a\x00\ud800")
    assert "no such reminder" in refusal.text


@pytest.mark.parametrize(
    "text", ["Bo will remind me tomorrow to pay", "add milk, remind me at 5 to go"]
)
async def test_words_before_remind_me_that_give_no_time_are_left_to_the_reasoner(team, text):
    await team.tell("Ben", text, "@Ben")
    assert await team.workspace.documents.find(Reminder) == []


async def test_a_reminder_hangs_on_an_event_and_not_on_the_bare_date_said_with_it(team):
    await team.say("Ben", "van MOT | date | 2026-03-05 ;; +event van MOT | when=2026-03-05T14:00")
    reply = await team.ask("Ben", "remind me 2 hours before the MOT to find the logbook", "@Ben")
    assert "Thu 5 Mar at 12:00" in reply.text


@pytest.mark.parametrize(
    ("first", "change", "wanted"),
    [("7am", "6.45", "06:45"), ("11am", "11.30", "11:30"), ("9am", "4", "16:00")],
)
async def test_a_bare_hour_moves_a_reminder_to_the_likelier_half_of_the_day(
    team, first, change, wanted
):
    await team.ask("Ben", f"remind me Friday at {first} to unlock the gate", "@Ben")
    assert f"at {wanted}" in (await team.ask("Ben", f"make that {change}", "@Ben")).text
