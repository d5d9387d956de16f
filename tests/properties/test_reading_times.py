"""The readers of times and amounts, over random words."""

import subprocess
import sys
from contextlib import suppress
from datetime import datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.model.amount import Amount
from core.model.errors import TimeError
from core.model.when import When
from core.model.when_wording import describe
from core.reasoners.english import times
from core.reasoners.english.amounts import find_amounts, read_amount
from core.reasoners.english.times.words import Words
from tests.unit.test_time_phrases import table

seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)
PHRASES = [text for text, meant, _ in table("phrases.txt") if meant[0] != "!"]
WORDS = sorted(
    {word for row in table("requests.txt") for word in row[0].split()}
    | set(" ".join(PHRASES).split())
)
SOUP = st.lists(
    st.sampled_from(WORDS) | st.sampled_from(PHRASES) | st.text(max_size=3), max_size=7
).map(" ".join)
MOMENTS = st.integers(1_700_000_000, 1_900_000_000)
ZONES = st.sampled_from(["UTC", "Europe/London", "America/Santiago", "Pacific/Kiritimati"])
LEANS = st.sampled_from(times.Lean)


@seeded
@given(SOUP, MOMENTS, ZONES, LEANS)
def test_any_words_are_read_or_refused_and_what_is_found_can_be_stored(text, now, zone, lean):
    found = times.find_times(text, now, zone, lean)
    edges = [edge for phrase in found for edge in (phrase.start, phrase.end)]
    assert edges == sorted(edges)
    assert all(When.parse(str(phrase.when)) == phrase.when for phrase in found)
    find_amounts(text)
    for read in (
        times.read_when,
        times.read_appointment,
        times.take_appointment,
        times.read_repeat,
    ):
        with suppress(TimeError):
            read(text, now, zone)
    with suppress(TimeError):
        times.read_move(text, now, zone).applied_to(When.at(now, zone), zone)


@seeded
@given(st.sampled_from(PHRASES), st.data())
def test_a_word_that_is_not_understood_is_never_passed_over(phrase, data):
    words = phrase.split()
    words.insert(data.draw(st.integers(0, len(words))), "zorp")
    with pytest.raises(TimeError):
        times.read_when(" ".join(words), 1_772_616_600, "UTC")


@seeded
@given(MOMENTS, st.integers(1, 600_000), ZONES)
def test_a_confirmation_reads_back_as_the_same_time(now, minutes, zone):
    when = When.at((now // 60 + minutes) * 60, zone)
    assert times.read_when(describe(when, now), now, zone, times.Lean.FUTURE).start == when.start


@seeded
@given(MOMENTS, ZONES, st.integers(0, 6), st.integers(0, 23))
def test_a_reminder_for_a_weekday_comes_within_a_week(now, zone, weekday, hour):
    name = f"{datetime.fromisoformat(f'2024-01-0{weekday + 1}'):%a}"
    when = times.take_appointment(f"on {name} at {hour:02}:30 to rest", now, zone).when
    assert (when.start.weekday(), when.start.hour) == (weekday, hour)
    assert 0 < when.starts_at - now <= (7 * 24 + 1) * 3600


@seeded
@given(st.integers(-(10**12), 10**12), st.sampled_from(["USD", "EUR", "CHF"]))
def test_a_sum_reads_back_with_either_kind_of_separator(cents, unit):
    amount = Amount(Decimal(cents) / 100, unit)
    assert read_amount(str(amount)) == amount
    assert read_amount(str(amount).translate(str.maketrans(",.", ".,"))) == amount


@pytest.mark.parametrize(
    "filler", ["1 ", "end of ", "every ", "the day before ", "on ", "mon, ", "1."]
)
def test_twice_the_text_is_twice_the_work(filler, monkeypatch):
    tries, match = [], Words.match
    monkeypatch.setattr(Words, "match", lambda *args: tries.append(1) or match(*args))
    times.find_times(filler * 200, 0, "UTC")
    once = len(tries)
    times.find_times(filler * 400, 0, "UTC")
    assert len(tries) - once <= 2.1 * once


def test_importing_the_readers_loads_nothing_heavy():
    code = "import sys; from core.reasoners.english import amounts, times; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "spacy", "torch"} & set(loaded)
