from pathlib import Path

import pytest

from core.model.clock import local_time
from core.reasoners.english import times
from core.tools import tracking
from core.tools.registry import parse
from tests.fakes.reasoner import epoch

BERLIN = "Europe/Berlin"
# A Wednesday, at 10:30 in Berlin.
NOW = epoch("2026-03-04T09:30")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Friday at 3", "03-06 15:00"),
        ("at 3 on Friday", "03-06 15:00"),
        ("friday 3:30pm", "03-06 15:30"),
        ("on Friday", "03-06 09:00"),
        ("Wednesday", "03-11 09:00"),
        ("Wednesday at 4", "03-04 16:00"),
        ("tomorrow morning", "03-05 09:00"),
        ("tomorrow at 8", "03-05 08:00"),
        ("tomorrow at 8 in the evening", "03-05 20:00"),
        ("at 8", "03-04 20:00"),
        ("at 9am", "03-05 09:00"),
        ("at 06:15", "03-05 06:15"),
        ("at 12am", "03-05 00:00"),
        ("tonight", "03-04 20:00"),
        ("this afternoon", "03-04 14:00"),
        ("at noon", "03-04 12:00"),
        ("in 20 minutes", "03-04 10:50"),
        ("in half an hour", "03-04 11:00"),
        ("in two hours", "03-04 12:30"),
        ("in 3 days", "03-07 09:00"),
        ("in 1 hour 30 minutes", "03-04 12:00"),
        ("in an hour and a half", "03-04 12:00"),
        ("tonight at midnight", "03-05 00:00"),
        ("tonight at 12", "03-05 00:00"),
        ("tonight at 1", "03-05 01:00"),
        ("tonight at 11", "03-04 23:00"),
        ("every morning", "03-05 09:00"),
        ("every week on Friday", "03-06 09:00"),
        ("next week", "03-09 09:00"),
        ("on March 20 at 17:45", "03-20 17:45"),
        ("every Monday at 8am", "03-09 08:00"),
    ],
)
def test_times_are_read_in_the_persons_zone(text, expected):
    assert f"{local_time(times.read_when(text, NOW, BERLIN).at, BERLIN):%m-%d %H:%M}" == expected


@pytest.mark.parametrize(
    "text", ["", "at 25", "at 3:75", "31 February", "Friday to call", "every month", "for him", "7"]
)
def test_what_is_not_wholly_a_time_is_refused(text):
    assert times.read_when(text, NOW, BERLIN) is None


@pytest.mark.parametrize("text", ["every", "each", "every week", "every week at 9"])
def test_a_repeat_that_names_no_day_is_not_daily(text):
    assert times.read_when(text, NOW, BERLIN) is None


def test_a_repeat_keeps_its_hour_when_summer_time_begins():
    again = times.next_time(epoch("2026-03-28T08:00"), times.EVERY_DAY, times.MORNING, BERLIN)
    assert again == epoch("2026-03-29T07:00")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("What’s on my plate?", "mine"),
        ("what did I miss?", "missed"),
        ("anything overdue?", "overdue"),
        ("what is blocked right now?", "blocked"),
        ("what's due this week?", "due"),
        ("what changed since Monday?", "changes"),
        ("show me a map of Kelp", "map"),
        ("what's the history of Kelp?", "history"),
        ("send us a weekly digest on Friday", "digest"),
        ("turn off birthday alerts", "alerts"),
        ("remind me before deadlines", "alerts"),
        ("can you remind me tomorrow to call Bo?", "remind me"),
        ("stop asking me", "stop-asking"),
    ],
)
def test_plain_words_reach_their_command(text, name):
    assert name in [call.command.name for call in parse(text)]


def test_no_question_of_the_open_dialogues_is_taken_for_a_tracking_command():
    scripts = sorted(Path(__file__).parents[2].glob("evals/dialogues/open/*.chat"))
    rows = [row.split(" ", 2) for script in scripts for row in script.read_text().splitlines()]
    questions = [row[2] for row in rows if len(row) == 3 and row[1].endswith("?")]
    assert len(questions) > 100
    assert [q for q in questions if any(c.command in tracking.COMMANDS for c in parse(q))] == []
