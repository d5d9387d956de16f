from datetime import UTC, datetime

import pytest

from core.reasoners.english.literals import find_amounts, find_dates, parse_amount, parse_date

THURSDAY = datetime(2026, 3, 5, 11, tzinfo=UTC).timestamp()


def days(text, at=THURSDAY, zone="UTC", **options):
    return [found.day.isoformat() for found in find_dates(text, at, zone, **options)]


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("due 2026-04-10", "2026-04-10"),
        ("on March 27, sharp", "2026-03-27"),
        ("the 3rd of sept", "2026-09-03"),
        ("Friday 13 March", "2026-03-13"),
        ("4 July 1999", "1999-07-04"),
        ("feb 20", "2026-02-20"),
        ("feb 29", "2028-02-29"),
        ("next tues", "2026-03-10"),
        ("next friday", "2026-03-13"),
        ("friday next week", "2026-03-13"),
        ("EOD friday", "2026-03-06"),
        ("by monday", "2026-03-09"),
        ("on sat", "2026-03-07"),
        ("last thursday", "2026-02-26"),
        ("the 22nd", "2026-03-22"),
        ("the 2nd", "2026-04-02"),
        ("the 20th of next month", "2026-04-20"),
        ("tmrw", "2026-03-06"),
        ("the day after tomorrow", "2026-03-07"),
        ("in two weeks", "2026-03-19"),
        ("a week on friday", "2026-03-13"),
        ("3 days ago", "2026-03-02"),
        ("end of the month", "2026-03-31"),
        ("end of next week", "2026-03-13"),
        ("end of may", "2026-05-31"),
        ("mid-april", "2026-04-15"),
        ("end of Q2", "2026-06-30"),
        ("EOY", "2026-12-31"),
        ("due 25/3", "2026-03-25"),
    ],
)
def test_a_date_is_read_relative_to_the_message(text, day):
    assert days(text) == [day]


@pytest.mark.parametrize(
    "text",
    [
        "it may slip",
        "we sat in the sun",
        "ask jan",
        "version 2.3.1",
        "1/2 of them",
        "the 3rd floor",
        "31 February",
        "what a week",
        "",
    ],
)
def test_other_words_are_no_date(text):
    assert days(text) == []


def test_dates_come_in_order_with_their_places():
    text = "from monday until the 20th"
    assert [text[d.start : d.end] for d in find_dates(text, THURSDAY)] == ["monday", "the 20th"]


def test_questions_can_prefer_the_past():
    assert days("as of March 9, monday or the 22nd", prefer_past=True) == [
        "2025-03-09",
        "2026-03-02",
        "2026-02-22",
    ]


def test_the_authors_zone_decides_what_today_is_and_how_slashes_read():
    late = datetime(2024, 2, 28, 20, tzinfo=UTC).timestamp()
    assert days("tomorrow", late) == ["2024-02-29"]
    assert days("tomorrow", late, "Asia/Tokyo") == ["2024-03-01"]
    assert days("due 4/5", zone="Europe/London") == ["2026-05-04"]
    assert days("due 4/5", zone="America/Chicago") == ["2026-04-05"]


def test_a_month_is_a_period_and_a_birthday_has_no_year():
    may = parse_date("may", THURSDAY)
    assert (may.day.isoformat(), may.last_day.isoformat()) == ("2026-05-01", "2026-05-31")
    assert parse_date("12 august", THURSDAY).month_day == "08-12"


@pytest.mark.parametrize(
    ("text", "number", "unit"),
    [
        ("$340k", "340000", "USD"),
        ("£1,350.", "1350", "GBP"),
        ("1.2m", "1200000", ""),
        ("£46.5 million", "46500000", "GBP"),
        ("12 grand", "12000", ""),
        ("90 euros", "90", "EUR"),
        ("CHF 19.50", "19.5", "CHF"),
        ("500mg", "500", "mg"),
        ("18mm", "18", "mm"),
        ("15%", "15", "%"),
        ("-18", "-18", ""),
        ("40 patients", "40", ""),
        ("twenty-five", "25", ""),
    ],
)
def test_an_amount_is_a_plain_number_and_a_unit(text, number, unit):
    amount = parse_amount(text)
    assert (amount.number, amount.unit) == (number, unit)


def test_digits_inside_names_and_versions_are_no_amount():
    assert find_amounts("S3, v2, 2.3.1 and 4th") == []
