"""An iCalendar file becomes events."""

from itertools import islice

import pytest

from core.model.clock import local_time
from core.model.errors import InputError
from core.model.items import ItemKind
from core.transfer.exporting import Format, export
from tests.exports import imported, notices_of, stored_messages, write, write_zip

OUTLOOK_ZONE = """\
BEGIN:VTIMEZONE
TZID:Customized Time Zone
BEGIN:STANDARD
DTSTART:16010101T000000
TZOFFSETFROM:+0530
TZOFFSETTO:+0530
END:STANDARD
END:VTIMEZONE"""


def event(uid, *lines, kind="VEVENT"):
    return "\n".join([f"BEGIN:{kind}", f"UID:{uid}@example.com", *lines, f"END:{kind}"])


def calendar(*parts):
    return "\n".join(["BEGIN:VCALENDAR", "VERSION:2.0", *parts, "END:VCALENDAR", ""]).replace(
        "\n", "\r\n"
    )


def meeting(uid, day="20900306"):
    return event(uid, f"SUMMARY:{uid}", f"DTSTART:{day}T090000Z")


async def events(workspace, kind=ItemKind.EVENT):
    await workspace.sync()
    return workspace.view(workspace.directory.public()).items.of_kind(kind)


def times(item, most=4):
    """In UTC."""
    return [
        "/".join(f"{local_time(at, 'UTC'):%m-%d %H:%M}" for at in (each.starts_at, each.ends_at))
        for each in islice(item.when.occurrences(0), most)
    ]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("DTSTART:20260306T090000Z DURATION:PT90M", ["03-06 09:00/03-06 10:30"]),
        ("DTSTART:20260306T090000", ["03-06 00:00/03-06 00:00"]),
        ("DTSTART;VALUE=DATE:20260306 DTEND;VALUE=DATE:20260308", ["03-05 15:00/03-07 15:00"]),
        ("DTSTART;VALUE=DATE:20260306", ["03-05 15:00/03-06 15:00"]),
        (
            "DTSTART;TZID=Europe/Lisbon:20260306T090000 DTEND;TZID=America/Lima:20260306T120000",
            ["03-06 09:00/03-06 17:00"],
        ),
        ('DTSTART;TZID="Pacific_Standard_Time":20260706T090000', ["07-06 16:00/07-06 16:00"]),
        ("DTSTART;TZID=Customized_Time_Zone:20260306T090000", ["03-06 03:30/03-06 03:30"]),
        (
            "DTSTART;TZID=Europe/London:20260317T090000 RRULE:FREQ=WEEKLY;UNTIL=20260407T080000Z "
            "EXDATE;TZID=Europe/London:20260324T090000",
            ["03-17 09:00/03-17 09:00", "03-31 08:00/03-31 08:00", "04-07 08:00/04-07 08:00"],
        ),
    ],
)
async def test_an_event_keeps_its_times(workspace, tmp_path, lines, expected):
    lines = [
        line.replace("_Standard_", " Standard ").replace("_Time_", " Time ")
        for line in lines.split()
    ]
    path = write(tmp_path / "a.ics", calendar(event("a", "SUMMARY:A", *lines), OUTLOOK_ZONE))
    assert await imported(workspace, path, zone="Asia/Tokyo") == {"imported": 1}
    assert [times(item) for item in await events(workspace)] == [expected]


async def test_its_details_are_kept_and_a_moved_repeat_is_not_on_twice(workspace, tmp_path):
    text = calendar(
        event(
            "s", "SUMMARY:Stand-up", "RECURRENCE-ID:20260303T090000Z", "DTSTART:20260303T140000Z"
        ),
        event(
            "s",
            "SUMMARY:Stand-\n up",
            "DTSTART:20260302T090000Z\nRRULE:FREQ=DAILY;COUNT=3\nSTATUS:TENTATIVE",
            "LOCATION:Room 2\\, upstairs\nDESCRIPTION:Bring <b>numbers</b>",
            "ORGANIZER;CN=Ana Reis:mailto:ana@example.com\nATTENDEE:mailto:bo.lind@example.com",
            "ATTENDEE;PARTSTAT=DECLINED;CN=Cy:mailto:cy@example.com",
            "BEGIN:VALARM\nDESCRIPTION:Ping\nTRIGGER:-PT5M\nEND:VALARM",
        ),
        event("t", "SUMMARY:File taxes\nDUE;VALUE=DATE:20260430\nSTATUS:COMPLETED", kind="VTODO"),
        event("p", "SUMMARY:Therapy\nDTSTART:20260302T170000Z\nCLASS:PRIVATE"),
        event("j", kind="VJOURNAL"),
        event("x", "SUMMARY:Broken\nDTSTART:soon"),
    )
    path = write_zip(tmp_path / "takeout.zip", {"Calendar/work.ics": text})
    assert "work.ics, line 41: an entry is left out" in await notices_of(workspace, path)
    counts = await imported(workspace, path)
    assert counts == {"imported": 3, "private": 1, "not_an_event": 1, "malformed": 1}
    moved, series = await events(workspace)
    assert [time[:11] for time in times(moved) + times(series)] == [
        "03-03 14:00",
        "03-02 09:00",
        "03-04 09:00",
    ]
    assert (series.title, series.place, series.state) == (
        "Stand-up",
        "Room 2, upstairs",
        "pencilled",
    )
    assert [party.name for party in series.people] == ["Ana Reis", "Bo Lind"]
    [task] = await events(workspace, ItemKind.TASK)
    assert (task.state, str(task.when.day)) == ("done", "2026-04-30")
    assert "numbers" in (await stored_messages(workspace))[1].text


async def test_a_later_copy_moves_and_removes_what_is_to_come(workspace, tmp_path):
    path = tmp_path / "calendar.ics"
    await imported(workspace, write(path, calendar(*map(meeting, "abc"), meeting("d", "20200101"))))
    first = (await events(workspace))[0]
    await imported(workspace, write(path, calendar(meeting("another"))))
    await imported(workspace, write(path, calendar("METHOD:CANCEL", meeting("b"))))
    assert [item.title for item in await events(workspace) if item.is_called_off] == ["b"]
    later = calendar(meeting("a", "20900401"), meeting("b"), meeting("c"))
    await imported(workspace, write(path, later))
    counts = await imported(
        workspace, write(path, calendar(meeting("a", "20900401"), meeting("b")))
    )
    found = {item.title: item for item in await events(workspace) if item.is_open}
    assert (counts["removed"], sorted(found)) == (1, ["a", "another", "b", "d"])
    assert (found["a"].id, found["a"].when.day.month) == (first.id, 4)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "is empty"),
        ("<html>Sign in</html>", "is not a calendar: line 1"),
        (calendar(meeting("a"))[:-20], "matches no BEGIN|ends before"),
        (calendar(meeting("a"), meeting("b").removesuffix("END:VEVENT")), "matches no BEGIN"),
    ],
)
async def test_a_damaged_calendar_is_refused_whole(workspace, tmp_path, text, fault):
    with pytest.raises(InputError, match=fault):
        await imported(workspace, write(tmp_path / "a.ics", text))
    assert await stored_messages(workspace) == []


async def test_cairns_own_calendar_file_comes_back_the_same(team, services, tmp_path):
    await team.say(
        "Ana", "+event yoga, gentle | when=2090-03-07T18:00/2090-03-07T19:00 FREQ=WEEKLY"
    )
    await team.say("Ana", "~yoga | skip=2090-03-14 ;; +event fair | when=2090-05-01/2090-05-03")
    text = "".join([piece async for piece in export(team.workspace, Format.ICS)])
    copy = await services.workspace("copy")
    await imported(copy, write(tmp_path / "cairn.ics", text))
    ours, theirs = [{i.title: times(i) for i in await events(w)} for w in (team.workspace, copy)]
    assert ours == theirs
