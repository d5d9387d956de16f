from pathlib import Path

import pytest

from core.tools import tracking
from core.tools.registry import parse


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
