"""Events, leave and rotas, and the calendar file. The clock starts on Mon 2 Mar 2026."""

import base64
from datetime import UTC, date, datetime

import pytest
from icalendar import Calendar

from core.model.clock import DAY_S
from core.model.errors import InputError
from core.transfer.exporting import Format, export
from tests.fakes.reasoner import epoch
from tests.plans import call, day, pressed, values


async def week(team):
    await team.say(
        "Ana", "+event swimming | people=Leo | when=2026-03-07T09:20 FREQ=WEEKLY", "@Ana"
    )
    await team.say("Ana", "+event dentist | people=Nell | when=2026-03-03T15:45", "@Ana")
    await team.say("Ana", "+event dentist | people=Leo | when=2026-03-26T16:10", "@Ana")
    await team.say("Ana", "+task pay the nursery | when=2026-03-03", "@Ana")


async def test_a_day_holds_its_events_and_what_is_due(team):
    await week(team)
    assert (await team.ask("Ana", "what's on tomorrow?", "@Ana")).text.splitlines() == [
        "Tomorrow",
        "• Pay the nursery is due — Ana, 2 Mar 2026",
        "• At 15:45: dentist (Nell) — Ana, 2 Mar 2026",
    ]
    assert (await team.ask("Ana", "agenda 14 March", "@Ana")).data["values"] == ["swimming"]
    morning = await team.ask("Ana", "agenda Thursday 9 to 11am", "@Ana")
    assert morning.text.startswith("I have nothing noted on Thu 5 Mar from 09:00 to 11:00.")
    backwards = await call(team, "agenda", period={"first": "2026-03-04", "last": "2026-03-03"})
    assert backwards.text == "That period ends before it starts."
    assert (await team.ask("Ana", "agenda Thursday", "@Ana")).data["known"] is False


async def test_an_event_is_asked_for_by_its_words_and_its_person(team):
    await week(team)
    assert values(await call(team, "agenda", where="@Ana", about="dentist")) == ["2026-03-03T15:45"]
    assert values(await call(team, "agenda", where="@Ana", about="leos dentist")) == [
        "2026-03-26T16:10"
    ]
    assert values(await call(team, "agenda", where="@Ana", about="dentist", detail="where")) == []
    assert values(await call(team, "agenda", where="@Ana", about="optician")) == []
    team.now += 3 * DAY_S
    assert values(await call(team, "agenda", where="@Ana", about="dentist")) == ["2026-03-26T16:10"]


async def test_a_time_clashes_with_what_is_going_on_and_not_with_other_peoples_plans(team):
    await week(team)
    await team.say("Bo", "+event physio | people=I | when=2026-03-07T10:00")
    clash = await team.ask("Ana", "does Saturday 10am to 11am clash?", "@Ana")
    assert clash.data["values"] == ["swimming"]
    assert (await team.ask("Ana", "clashes Saturday afternoon", "@Ana")).data["values"] == ["free"]
    assert (await team.ask("Ana", "is Bo free Saturday morning?", "@Ana")).data["values"] == [
        "physio"
    ]
    added = await team.ask("Ana", "add event party on Saturday at 9am", "@Ana")
    assert "It clashes with\n• Every Saturday at 09:20" in added.text


async def test_an_event_is_moved_cancelled_and_brought_back(team):
    await week(team)
    [question] = await team.tell("Ana", "move the dentist to 5pm", "@Ana")
    moved = await pressed(team, "Ana", question, "dentist (Leo")
    assert "Thu 26 Mar at 17:00" in moved.text and "It was Thu 26 Mar at 16:10" in moved.text
    [cancelled] = await team.tell("Ana", "cancel tomorrow's dentist", "@Ana")
    assert "dentist" not in (await team.ask("Ana", "agenda tomorrow", "@Ana")).text
    await pressed(team, "Ana", cancelled, "Undo")
    assert "15:45" in (await team.ask("Ana", "agenda tomorrow", "@Ana")).text


async def test_a_change_finds_a_task_that_was_taken_for_an_event_and_the_reverse(team):
    await week(team)
    moved = await team.ask("Ana", "move the nursery to Friday", "@Ana")
    assert moved.text.startswith("“pay the nursery”") and "due Fri 6 Mar" in moved.text
    assert "haven't changed" in (await team.ask("Ana", "cancel the nursery", "@Ana")).text
    due = {"start": "2026-03-27"}
    moved = await call(team, "update_task", where="@Ana", task="leo's dentist", due=due)
    assert moved.text.startswith("Moved: dentist, Fri 27 Mar at 16:10")


async def test_one_date_of_a_repeat_changes_alone(team):
    await week(team)
    await team.tell("Ana", "cancel swimming on 14 March", "@Ana")
    await team.tell("Ana", "move swimming on 21 March to 11am", "@Ana")
    days = [
        await call(team, "agenda", where="@Ana", period=day(f"2026-03-{n}")) for n in (14, 21, 28)
    ]
    assert list(map(values, days)) == [[], ["swimming"], ["swimming"]]
    assert "11:00" in days[1].text and "09:20" not in days[1].text and "09:20" in days[2].text


async def test_a_meeting_collects_its_agenda(team):
    await team.say("Ana", "+event sprint planning | when=2026-03-05 | agenda=flaky tests")
    await team.tell("Bo", "add alert fatigue to the planning agenda")
    for question in ("agenda for sprint planning", "what's on the sprint planning list?"):
        assert (await team.ask("Cy", question)).data["values"] == ["flaky tests", "alert fatigue"]


async def test_leave_and_turns_end_by_themselves(team):
    await team.say("Bo", "+event skiing | sort=absence | people=I | when=2026-03-09/2026-03-11")
    await team.say("Cy", "+event leave | sort=absence | people=I | when=2026-03-11/2026-03-20")
    await team.say("Ana", "+event oncall | sort=rota | people=Bo | when=2026-03-02")
    await team.say("Ana", "+event oncall | sort=rota | people=Cy | when=2026-03-09")
    assert (await team.ask("Ana", "who's out next week?")).data["values"] == ["Bo", "Cy"]
    assert values(await call(team, "who_is_out", person="Bo", period=day("2026-03-12"))) == []
    assert values(await call(team, "who_is_out", person="Ana")) == []
    turns = []
    for _ in range(4):
        team.now += 4 * DAY_S
        turns.append((await team.ask("Ana", "who is on call?")).data["values"])
    assert turns == [["Bo"], ["Cy"], ["Cy"], []]


@pytest.mark.parametrize(("zone", "summer_hour"), [("Lisbon", 8), ("GMT+5:30", 3)])
async def test_the_calendar_file_keeps_repeats_on_their_clock_and_text_as_text(
    team, zone, summer_hour
):
    odd = r"a, b; c\n END:VEVENT"
    await team.tell("Ana", f"timezone {zone}")
    await team.say("Ana", f"+event {odd} | when=2026-04-06T09:00 FREQ=WEEKLY | skip=2026-04-13")
    await team.say("Ana", "+event fair | when=2026-05-01/2026-05-03 | state=pencilled")
    await team.say("Ana", "Kelp | deadline | 2026-03-20")
    reply = await team.ask("Ana", "export my calendar")
    calendar = Calendar.from_ical(base64.b64decode(reply.attachment))
    repeat, fair, due = calendar.events
    assert (reply.filename, repeat["summary"], due["summary"]) == ("cairn.ics", odd, "Due: Kelp")
    assert repeat.start.astimezone(UTC).hour == summer_hour
    assert [each.dt - repeat.start for each in repeat["exdate"].dts] == [
        datetime(2026, 4, 13, tzinfo=UTC) - datetime(2026, 4, 6, tzinfo=UTC)
    ]
    assert (fair.start, fair.end, fair["status"]) == (
        date(2026, 5, 1),
        date(2026, 5, 4),
        "TENTATIVE",
    )
    assert calendar.get_missing_tzids() == set()


async def test_the_exported_calendar_is_the_public_one(team):
    await week(team)
    await team.say("Bo", "+event retro | when=2026-03-05T14:00")
    text = "".join([piece async for piece in export(team.workspace, Format.ICS)])
    assert [event["summary"] for event in Calendar.from_ical(text).events] == ["retro"]
    with pytest.raises(InputError, match="pseudonymised"):
        await anext(export(team.workspace, Format.ICS, pseudonymise=True))


async def test_an_event_is_given_as_it_stood_on_a_past_day(team):
    await team.say("Ana", "+event museum trip | when=2026-03-18")
    team.now = epoch("2026-03-10T09:00")
    await team.say("Ana", "~museum trip | when=2026-03-20")
    then = {"first": "2026-03-05", "last": "2026-03-05"}
    asked = await call(team, "agenda", about="trip", detail="when", period=then)
    assert values(asked) == ["2026-03-18"]
    untimed = await call(team, "agenda", about="trip", detail="time")
    assert "20 Mar" in untimed.text and values(untimed) == []
