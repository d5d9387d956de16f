from datetime import date, timedelta
from pathlib import Path

import pytest

from core.model.errors import TimeError
from core.model.when import When
from core.model.when_wording import describe
from core.reasoners.english import times
from core.reasoners.english.times import Lean, Reach
from core.reasoners.english.zones import read_zone
from tests.fakes.reasoner import epoch

BERLIN = "Europe/Berlin"
# A Wednesday, at 10:30 in Berlin.
NOW = epoch("2026-03-04T09:30")


def table(name):
    lean = Lean.NEAR
    for row in (Path(__file__).parents[1] / "fixtures/times" / name).read_text().splitlines():
        if row.startswith("["):
            lean = Lean[row.strip("[]").upper()]
        elif row and not row.startswith("#"):
            yield *row.split(" | "), lean


def outcome(read):
    try:
        return read()
    except TimeError as error:
        return f"! {error}"


def agrees(found, meant):
    return found.startswith("!") and meant[2:] in found if meant[0] == "!" else found == meant


def meaning(text, lean):
    return outcome(lambda: describe(times.read_when(text, NOW, BERLIN, lean), NOW, BERLIN))


def appointment(text, _):
    def read():
        found = times.take_appointment(text, NOW, BERLIN)
        return f"{describe(found.when, NOW, BERLIN)}: {found.subject}" if found else "-"

    return outcome(read)


@pytest.mark.parametrize(("text", "meant", "lean"), list(table("phrases.txt")))
def test_a_phrase_is_read_whole_or_refused(text, meant, lean):
    assert agrees(found := meaning(text, lean), meant), found


@pytest.mark.parametrize(
    ("text", "meant", "lean"), [*table("requests.txt"), *table("later-requests.txt")]
)
def test_a_request_is_parted_into_when_and_what(text, meant, lean):
    assert agrees(found := appointment(text, lean), meant), found


def found_in(text, **options):
    return [
        text[phrase.start : phrase.end] for phrase in times.find_times(text, NOW, BERLIN, **options)
    ]


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("Kelp is due on the last Friday of March, ok?", ["the last Friday of March"]),
        ("dentist 11 march 3.45, and leos the 26th at 4.10", ["11 march 3.45", "the 26th at 4.10"]),
        ("pto heads up, i'm gone apr 21-23. skiing", ["apr 21-23"]),
        ("blocked since Tuesday; fix by wed", ["since Tuesday", "by wed"]),
        ("Monday or Thursday, not Friday", ["Monday", "Thursday", "Friday"]),
        ("crit meets wednesdays at 6.30pm, every week", ["wednesdays at 6.30pm, every week"]),
        ("what's on tomorrow's list", ["tomorrow"]),
        ("tomorrow 3 people are coming", ["tomorrow"]),
        ("ask Jan tomorrow", ["tomorrow"]),
        ("paid 12.50 today", ["today"]),
        ("tomorrow at 9 may be too late", ["tomorrow at 9"]),
        ("the 17th is fine", ["the 17th"]),
        ("Friday am I free?", ["Friday"]),
        ("the morning standup on Friday", ["Friday"]),
    ],
)  # fmt: skip
def test_phrases_are_found_with_their_places(text, phrases):
    assert found_in(text) == phrases


@pytest.mark.parametrize(
    "text",
    [
        *("", "it may slip", "this may take time", "we sat in the sun", "ask jan", "what a week"),
        *("version 2.3.1", "1/2 of them", "PAY-423", "materials 16.85", "at 5 Elm Street"),
        *("on the 3rd floor", "after the 3rd party review", "the first time", "he came 2nd"),
        *("the weekly report", "good morning", "the Christmas party", "in 2000 words"),
        *("https://example.com/2026-01-15", "may@example.com", "#friday"),
        # Each has a part that could be read, and would be wrong.
        *("31 February", "a few days before 20 March", "the Friday after launch"),
        *("tomorrow 9am Narnia time", "Tuesday 13 March", "Black Friday", "the second Monday"),
    ],
)  # fmt: skip
def test_other_words_and_half_phrases_give_nothing(text):
    assert found_in(text) == []


def test_a_phrase_says_how_far_it_reaches():
    text = "as of March 9; before April; after Friday"
    assert [(found.reach, found.days) for found in times.find_days(text, NOW, BERLIN)] == [
        (Reach.AS_OF, (date.min, date(2026, 3, 9))),
        (Reach.BEFORE, (date.min, date(2026, 3, 31))),
        (Reach.AFTER, (date(2026, 3, 7), date.max)),
    ]


@pytest.mark.parametrize(
    ("words", "context", "day"),
    [
        ("may", "it launches may i think", "05-01"),
        ("20 March", "it is due two days before 20 March", "03-18"),
        ("Tuesday", "blocked since Tuesday", "03-03"),
        ("10 May", "moved from 3 May to 10 May", "05-10"),
        ("3rd", "due after the 3rd party review", None),
    ],
)
def test_words_picked_out_of_a_text_are_read_with_the_rest_of_their_phrase(words, context, day):
    found = times.day_in(words, NOW, BERLIN, context=context)
    assert (found and f"{found.when.day:%m-%d}") == day


def test_the_speakers_zone_decides_what_today_is_and_how_slashes_read():
    def day(text, zone):
        return f"{times.read_when(text, epoch('2024-02-28T20:00'), zone).day}"

    assert (day("tomorrow", "UTC"), day("tomorrow", "Asia/Tokyo")) == ("2024-02-29", "2024-03-01")
    assert day("4/5", "America/Chicago") == "2024-04-05"
    assert day("4/5", "Europe/London") == day("4/5", "America/Sao_Paulo") == "2024-05-04"


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("4pm", "Tue 10 Mar from 16:00 to 17:00"),
        ("8", "Tue 10 Mar from 20:00 to 21:00"),
        ("8am that day", "Tue 10 Mar from 08:00 to 09:00"),
        ("thursday 12th instead", "Thu 12 Mar from 17:30 to 18:30"),
        ("friday 2-2.30", "Fri 6 Mar from 14:00 to 14:30"),
        ("half an hour earlier", "Tue 10 Mar from 17:00 to 18:00"),
        ("in 10 minutes", "today at 10:40"),
        ("every Monday", "every Monday at 17:30; next Mon 9 Mar"),
    ],
)
def test_a_change_keeps_what_it_does_not_mention(text, meant):
    when = When.from_iso("2026-03-10T17:30", "2026-03-10T18:30", BERLIN)
    assert describe(times.read_move(text, NOW, BERLIN).applied_to(when, BERLIN), NOW) == meant


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("daily", "every day at 09:00"),
        ("week", "every Monday at 09:00"),
        ("weekday", "every weekday at 09:00"),
        ("Friday", "every Friday at 09:00"),
        ("tue and thu 8:30", "every Tuesday and Thursday at 08:30"),
        ("at 8", "every day at 08:00"),
        ("monthly until June", "every month on the 1st at 09:00, until Tue 30 Jun"),
        ("weekly from Friday", "every Friday at 09:00"),
        ("tomorrow", "! how often"),
    ],
)
def test_a_schedule_repeats_without_saying_so(text, meant):
    found = outcome(lambda: describe(times.read_repeat(text, NOW, BERLIN).when, NOW))
    assert agrees(found.partition(";")[0], meant), found


def test_a_duration_has_one_length():
    assert times.read_duration("2 days and 1.5 hours") == timedelta(2, hours=1.5)
    with pytest.raises(TimeError, match="a month"):
        times.read_duration("a month")


@pytest.mark.parametrize(
    ("text", "zone"),
    [
        *(("GMT+3", "UTC+3"), ("utc -03:30", "UTC-3:30"), ("+0545", "UTC+5:45"), ("GMT", "UTC")),
        *(("EST", "America/New_York"), ("Pacific Standard Time", "America/Los_Angeles")),
        *(("tokyo", "Asia/Tokyo"), ("São Paulo", "America/Sao_Paulo"), ("Mumbai", "Asia/Kolkata")),
        *(("Germany", "Europe/Berlin"), ("UK time", "Europe/London"), ("Etc/GMT+3", "Etc/GMT+3")),
        *(("europe/lisbon", "Europe/Lisbon"), ("IST", "Asia/Kolkata")),
    ],
)
def test_a_zone_means_what_people_mean(text, zone):
    assert read_zone(text, NOW) == zone


def test_a_zones_letters_are_first_the_speakers_own():
    assert read_zone("IST", NOW, "Europe/Dublin") == "Europe/Dublin"


@pytest.mark.parametrize("text", ["", "Australia", "GMT+15", "Narnia", "../../etc/passwd"])
def test_what_is_not_one_zone_is_refused(text):
    with pytest.raises(TimeError, match="as one time zone"):
        read_zone(text, NOW)
