"""`When` over random rules, with dateutil's own iteration as the judge."""

from datetime import datetime, timedelta
from itertools import islice

from dateutil.rrule import rrulestr
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from core.model.errors import TimeError
from core.model.precision import Precision
from core.model.when import When
from core.model.when_wording import describe

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
ZONES = st.sampled_from(
    ["UTC", "Europe/London", "America/New_York", "Australia/Lord_Howe", "UTC+5:45"]
)
WALLS = st.integers(0, 4 * 365 * 96).map(
    lambda n: datetime.fromisoformat("2024-01-01") + timedelta(minutes=15 * n)
)
DAYS = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"]


def some(name, values):
    lists = st.lists(st.sampled_from(list(values)), min_size=1, max_size=3, unique=True)
    return st.just("") | lists.map(lambda each: f"{name}={','.join(map(str, each))}")


def rules(frequency, *parts):
    interval = st.sampled_from([5, 45, 100] if frequency == "MINUTELY" else [1, 1, 2, 3, 5])
    ending = st.sampled_from(["", "", "COUNT=7", "UNTIL=20280601T120000"])
    return st.tuples(interval.map(f"FREQ={frequency};INTERVAL={{}}".format), ending, *parts).map(
        lambda each: ";".join(filter(None, each))
    )


CLOCKS = (some("BYHOUR", range(24)), some("BYMINUTE", [0, 15, 30]))
PLACES = some("BYSETPOS", [1, -1])
NUMBERED = some("BYDAY", [f"{n}{day}" for n in (1, 2, 5, -1) for day in DAYS])
IN_A_MONTH = some("BYDAY", DAYS) | NUMBERED | some("BYMONTHDAY", [1, 15, 28, 29, -1, -3])
RULES = st.one_of(
    rules("MINUTELY", some("BYDAY", DAYS)),
    rules("HOURLY", some("BYDAY", DAYS), some("BYMINUTE", [0, 15, 30])),
    rules("DAILY", some("BYDAY", DAYS), some("BYMONTH", range(1, 13)), *CLOCKS, PLACES),
    rules("WEEKLY", some("BYDAY", DAYS), st.sampled_from(["", "WKST=SU"]), *CLOCKS),
    rules("MONTHLY", IN_A_MONTH, *CLOCKS, PLACES),
    rules("YEARLY", IN_A_MONTH, some("BYMONTH", range(1, 13)), PLACES),
)


def made(start, rule, zone="UTC"):
    try:
        return When.from_iso(start.isoformat(), zone=zone, rule=rule)
    except TimeError:
        assume(False)


def first(when, count=12):
    return list(islice(when.occurrences(when.starts_at), count))


@st.composite
def whens(draw):
    start, zone, precision = draw(WALLS), draw(ZONES), draw(st.sampled_from(Precision))
    if draw(st.booleans()):
        return made(start, draw(RULES), zone).without(draw(WALLS).date())
    return When(start, zone, precision, draw(st.none() | WALLS.map(lambda end: max(start, end))))


@seeded
@given(WALLS, RULES)
def test_a_rule_gives_the_times_that_dateutil_does(start, rule):
    found = [each.start for each in first(made(start, rule), 8)]
    assert found == list(islice(rrulestr(rule, dtstart=start), 8))


@seeded
@given(WALLS, RULES, ZONES)
def test_stepping_from_one_time_to_the_next_misses_none(start, rule, zone):
    when = made(start, rule, zone)
    times = first(when, 6)
    assert [when.next_after(each.starts_at) for each in times[:-1]] == times[1:]


@seeded
@given(whens(), whens())
def test_the_text_comes_back_and_sorts_by_start(one, other):
    assert When.parse(str(one)) == one
    assert describe(one, other.starts_at, other.zone)
    if one.starts_at != other.starts_at:
        assert (str(one) < str(other)) == (one.starts_at < other.starts_at)


@seeded
@given(WALLS, RULES, st.integers(-300, 300))
def test_a_shift_moves_every_time_alike_or_is_refused(start, rule, quarters):
    when, offset = made(start, rule), timedelta(minutes=15 * quarters)
    try:
        moved = when.shifted(offset)
    except TimeError:
        return
    assert [each.start for each in first(moved)] == [each.start + offset for each in first(when)]


@seeded
@given(st.text(max_size=40) | RULES.map(lambda rule: rule[::-1]), st.integers(0, 4))
def test_any_argument_is_taken_or_refused_in_words(text, place):
    arguments = ["2026-06-15T09:00", None, "UTC", "FREQ=DAILY", ()]
    arguments[place] = [text] if place == 4 else text
    try:
        when = When.from_iso(*arguments)
    except TimeError:
        return
    assert When.parse(str(when)) == when
