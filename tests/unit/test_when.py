from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import islice

import pytest
from dateutil import rrule
from pydantic import ValidationError

from core.model.amount import Amount, totals
from core.model.clock import show_zone
from core.model.errors import TimeError
from core.model.records import Term, TermKind
from core.model.when import When
from core.model.when_wording import describe
from core.store.connection import dump, load

LONDON = "Europe/London"


def epoch(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


# A Friday.
NOW = epoch("2026-06-12T10:00")


def repeating(start, rule, end=None, exceptions=()):
    return When.from_iso(start, end, LONDON, rule, exceptions)


def starts(when, count=4):
    return [f"{each.start:%m-%d %H:%M}" for each in islice(when.occurrences(when.starts_at), count)]


@pytest.mark.parametrize(
    ("start", "end", "rule", "words"),
    [
        ("2026-06-13T15:00", None, None, "tomorrow at 15:00"),
        ("2026-06-13T14:00Z", None, None, "tomorrow at 15:00"),
        ("2026-06-15 09:00", "2026-06-15T11:00", None, "Mon 15 Jun from 09:00 to 11:00"),
        ("2026-06-15T22:00", "2026-06-16T02:00", None,
         "Mon 15 Jun from 22:00 to Tue 16 Jun at 02:00"),
        ("2026-06-12Tafternoon", None, None, "this afternoon"),
        ("2026-06-12Tnight", None, None, "tonight"),
        ("2026-12-27", "2027-01-05", None, "Sun 27 Dec to Tue 5 Jan 2027"),
        ("2026-W25", None, None, "Mon 15 Jun to Sun 21 Jun"),
        ("2026-07", "2026-09", None, "July 2026 to September 2026"),
        ("2026-Q3", None, None, "Q3 2026"),
        ("2027", None, None, "2027"),
        ("2026-06-15T16:30", None, "RRULE:FREQ=WEEKLY;INTERVAL=2;COUNT=5",
         "every 2 weeks on Monday at 16:30, 5 times; next Mon 15 Jun"),
        ("2026-06-12T09:00", None, "freq=weekly;byday=mo,tu,we,th,fr;until=20260630",
         "every weekday at 09:00, until Tue 30 Jun; next Mon 15 Jun"),
        ("2026-06-12", None, "FREQ=DAILY;BYHOUR=8,20;BYMINUTE=0;BYSECOND=0",
         "every day at 08:00 and 20:00; next today at 20:00"),
        ("2026-06-12T09:00", None, "FREQ=MONTHLY;BYDAY=-1FR",
         "every month on the last Friday at 09:00; next Fri 26 Jun"),
        ("2026-06-12T09:00", None, "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1",
         "every month on the last weekday at 09:00; next Tue 30 Jun"),
        ("2026-06-12", None, "FREQ=MONTHLY;BYMONTHDAY=28,29,30,31;BYSETPOS=-1",
         "every month on the 31st (or the last day); next Tue 30 Jun"),
        ("1990-05-02", None, "FREQ=YEARLY", "every year on the 2nd of May; next Sun 2 May 2027"),
        ("2026-06-12T09:00", None, "FREQ=HOURLY;INTERVAL=2;BYHOUR=9,10,11,12,13,14,15",
         "every 2 hours from 09:00 to 15:00; next today at 13:00"),
        ("2026-06-01T18:30", "2026-06-01T20:00", "FREQ=WEEKLY;COUNT=1",
         "every Monday from 18:30 to 20:00, once; now over"),
    ],
)  # fmt: skip
def test_a_tools_arguments_are_described_and_stored_as_they_were_meant(start, end, rule, words):
    when = repeating(start, rule, end)
    assert describe(when, NOW) == words
    assert When.parse(str(when)) == when


def test_a_time_in_another_zone_says_so():
    when = When.from_iso("2026-06-13T09:00", zone="+05:30")
    assert describe(when, NOW, LONDON) == "Sat 13 Jun at 09:00 (UTC+5:30)"
    assert when.starts_at == epoch("2026-06-13T03:30")
    assert show_zone("Etc/GMT+3") == "UTC-3"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"start": "next Friday"}, "is not a date"),
        ({"start": "2026-02-30"}, "is not a date"),
        ({"start": "2026-Q5"}, "is not a date"),
        ({"start": "9999-12-31"}, "between the years"),
        ({"start": "0001-01-01T00:00+14:00"}, "between the years"),
        ({"end": "2026-06-14"}, "ends before"),
        ({"end": "2026-06-15T08:00"}, "ends before"),
        ({"zone": "Mars/Olympus"}, "not a time zone"),
        ({"zone": "../zone"}, "not a time zone"),
        ({"rule": "every Monday"}, "can't use"),
        ({"rule": "BYDAY=MO"}, "needs a FREQ"),
        ({"rule": "FREQ=SECONDLY"}, "can't use “FREQ=SECONDLY”"),
        ({"rule": "FREQ=YEARLY;BYWEEKNO=20"}, "can't use “BYWEEKNO=20”"),
        ({"rule": "FREQ=DAILY;FREQ=WEEKLY"}, "once each"),
        ({"rule": "FREQ=MINUTELY"}, "every 5 minutes at most"),
        ({"rule": "FREQ=DAILY;INTERVAL=0"}, "interval"),
        ({"rule": "FREQ=DAILY;COUNT=99999999"}, "1,000 times"),
        ({"rule": "FREQ=DAILY;COUNT=2;UNTIL=20270101"}, "either"),
        ({"rule": "FREQ=DAILY;BYHOUR=24"}, "BYHOUR can't be 24"),
        ({"rule": "FREQ=WEEKLY;BYDAY=2MO"}, "BYDAY"),
        ({"rule": "FREQ=DAILY;UNTIL=20260101"}, "never comes round"),
        ({"rule": "FREQ=DAILY;BYMONTH=2;BYMONTHDAY=29;COUNT=1000"}, "that many times"),
        ({"rule": "FREQ=DAILY;" * 200}, "characters"),
        ({"exceptions": ["2026-06-16"]}, "Only a repeat"),
        ({"rule": "FREQ=DAILY", "exceptions": ["2026-06-16"] * 51}, "50 exceptions"),
    ],
)
def test_unsound_arguments_are_refused_with_their_cause(arguments, cause):
    with pytest.raises(TimeError, match=cause):
        When.from_iso(**{"start": "2026-06-15T09:00", **arguments})


@pytest.mark.parametrize(
    "rule",
    [
        "FREQ=MINUTELY;INTERVAL=5;BYMONTH=2;BYMONTHDAY=30",
        "FREQ=MINUTELY;INTERVAL=10;BYMINUTE=5",
        "FREQ=HOURLY;INTERVAL=2;BYHOUR=10",
        "FREQ=DAILY;INTERVAL=7;BYDAY=TU",
        "FREQ=MONTHLY;BYDAY=MO;BYSETPOS=6",
        "FREQ=YEARLY;BYMONTH=4;BYMONTHDAY=31",
    ],
)
def test_a_rule_that_never_comes_is_given_up_after_50_years(rule, monkeypatch):
    periods, expand = [], rrule.rrule.__iter__
    monkeypatch.setattr(rrule.rrule, "__iter__", lambda r: periods.append(r) or expand(r))
    with pytest.raises(TimeError, match="never comes round"):
        repeating("2026-06-15T09:00", rule)
    assert len(periods) == (50 if "YEARLY" in rule else 600)


def test_a_far_future_and_a_long_exception_are_leapt_to():
    often = repeating("2026-06-15T09:00", "FREQ=MINUTELY;INTERVAL=5", exceptions=["2026/7999"])
    assert f"{often.next_after(NOW).start}" == "8000-01-01 00:00:00"
    assert often.next_after(1e18) is None


def test_a_repeat_keeps_its_hour_across_summer_time():
    daily = repeating("2026-03-28T01:30", "FREQ=DAILY")
    found = [each.starts_at for each in daily.occurrences(0, epoch("2026-03-31T00:00"))]
    assert found == [epoch(f"2026-03-{at}") for at in ("28T01:30", "29T01:30", "30T00:30")]
    hourly = repeating("2026-03-29T00:00", "FREQ=HOURLY;COUNT=4")
    assert len(list(hourly.occurrences(0))) == 3, "01:00 is skipped, and so is 02:00"


def test_the_two_half_past_ones_of_an_autumn_night_stay_apart():
    first, second = (When.at(epoch(f"2026-10-25T0{hour}:30"), LONDON) for hour in (0, 1))
    assert first != second == When.parse(str(second)) == first.shifted(timedelta(hours=1))


def test_an_exception_is_skipped_and_still_counts():
    when = repeating("2026-06-15T09:00", "FREQ=DAILY;COUNT=4", exceptions=["2026-06-16"])
    assert starts(when.without(date(2026, 6, 17))) == ["06-15 09:00", "06-18 09:00"]
    assert "4 times, except Tue 16 Jun" in describe(when, NOW)


def test_an_occurrence_that_is_under_way_is_within_a_period():
    leave = repeating("2026-06-08", "FREQ=MONTHLY", end="2026-06-12")
    assert [each.day for each in leave.occurrences(NOW, NOW + 1)] == [date(2026, 6, 8)]
    assert leave.next_after(NOW).last_day == date(2026, 7, 12)


@pytest.mark.parametrize(
    ("start", "end", "rule", "clashes"),
    [
        ("2026-06-20T09:00", "2026-06-20T11:00", None, True),
        ("2026-06-20T10:00", "2026-06-20T11:00", None, False),
        ("2026-06-20T09:20", None, None, True),
        ("2031-06-21", None, None, True),
        ("2026-06-20Tafternoon", None, None, False),
        ("2026-06-06", None, None, False),
        ("2026-01-01T09:30", None, "FREQ=MONTHLY", True),
        ("2026-01-01T09:30", None, "FREQ=WEEKLY", False),
    ],
)
def test_a_clash_is_found_either_way_round(start, end, rule, clashes):
    swimming = repeating("2026-06-13T09:20", "FREQ=WEEKLY", end="2026-06-13T10:00")
    other = repeating(start, rule, end)
    assert swimming.overlaps(other) == other.overlaps(swimming) == clashes


def test_a_shift_by_days_keeps_the_hour_and_one_by_hours_does_not():
    sunday = When.from_iso("2026-03-29T09:00", zone=LONDON)
    assert starts(sunday.shifted(timedelta(days=-1))) == ["03-28 09:00"]
    assert starts(sunday.shifted(timedelta(hours=-12))) == ["03-28 20:00"]
    assert starts(When.from_iso("2026-03-29").shifted(timedelta(hours=-1))) == ["03-29 08:00"]


def test_a_repeat_is_shifted_whole_or_refused():
    rent = repeating("2026-07-01T09:00", "FREQ=MONTHLY")
    assert starts(rent.shifted(timedelta(days=-1)), 2) == ["06-30 09:00", "07-31 09:00"]
    with pytest.raises(TimeError, match="can't be moved"):
        repeating("2026-07-01T09:00", "FREQ=MONTHLY;BYDAY=-1FR").shifted(timedelta(days=2))


def test_a_new_time_or_day_keeps_the_rest():
    class_ = repeating("2026-06-15T18:30", "FREQ=WEEKLY;INTERVAL=2;COUNT=3", "2026-06-15T20:00")
    assert describe(class_.at_time(time(16)).on_day(date(2026, 6, 18)), NOW) == (
        "every 2 weeks on Thursday from 16:00 to 17:30, 3 times; next Thu 18 Jun"
    )
    board = repeating("2026-06-01T10:00", "FREQ=MONTHLY;BYDAY=1MO").on_day(date(2026, 6, 16))
    assert "on the third Tuesday at 10:00" in describe(board, NOW)


def test_a_calendar_gets_until_in_utc():
    when = repeating("2026-06-15T09:00", "FREQ=DAILY;UNTIL=20260630")
    assert when.rrule == "FREQ=DAILY;UNTIL=20260630T225959Z"
    assert repeating("2026-06-15T09:00", when.rrule) == when


def test_a_record_keeps_it_as_text():
    @dataclass(frozen=True)
    class Plan:
        when: When

    plan = Plan(repeating("2026-06-15T16:30", "FREQ=DAILY", exceptions=["2026-06-29"]))
    text = "20260615T1530Z 2026-06-15T16:30 Europe/London FREQ=DAILY !2026-06-29"
    assert dump(plan) == f'{{"when":"{text}"}}'
    assert load(Plan, dump(plan)) == plan
    with pytest.raises(ValidationError, match="not a stored time"):
        load(Plan, '{"when":"soon"}')


@pytest.mark.parametrize(
    ("digits", "unit", "shown"),
    [
        ("340000", "USD", "$340,000"),
        ("48.5", "€", "€48.50"),
        ("-0.5", "gbp", "-£0.50"),
        ("4725", "", "4725"),
        ("15", "%", "15%"),
        ("12000.25", "mg", "12,000.25 mg"),
    ],
)
def test_an_amount_is_shown_as_people_write_it(digits, unit, shown):
    assert str(Amount.of(Term(digits, TermKind.AMOUNT, unit))) == shown


def test_totals_are_exact_and_never_cross_units():
    spent = [Amount(Decimal(n), unit) for n, unit in (("0.1", "£"), ("5", "EUR"), ("0.2", "GBP"))]
    assert list(map(str, totals(spent))) == ["£0.30", "€5"]
