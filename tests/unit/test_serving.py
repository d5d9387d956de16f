"""What is done with a model's reading of a message, however sure or unsure that is."""

import pytest

from core.reasoners.english.parts import Part, Reading
from core.reasoners.english.serving import serve
from core.reasoners.interface import AnswerRequest, Composition, Question, ToolResult, Turn
from core.tools.registry import offered

MONDAY = 1_772_442_000
KNOWN = Composition(True, "Friday.", ("Friday",), messages=(0,))


class Desk:
    def __init__(self, *, is_empty=False):
        self.calls, self._is_empty = [], is_empty

    async def evidence(self, look_up=(), *, tier=None):
        return AnswerRequest(None, (), (), ())

    async def call(self, calls):
        self.calls += calls
        return [ToolResult(len(self.calls) - 1, "", is_empty=self._is_empty) for _ in calls]

    def objections(self, outcome):
        return []


async def served(text, *readings, desk=None, answer=KNOWN, **fields):
    async def compose(_):
        return answer

    question = Question("team", text, "Ana", MONDAY, "UTC")
    turn = Turn(question, "", offered(changing=False), offered(changing=True), **fields)
    return await serve(turn, desk or Desk(), [Part(text, readings)], compose)


@pytest.mark.parametrize(
    ("chance", "other", "expected"),
    [(0.9, "tell", (True, False)), (0.55, "tell", (False, True)), (0.55, "undo", (False, False))],
)
async def test_a_write_is_made_only_when_sure(chance, other, expected):
    clear = Reading("clear_list", chance, {"list": ("party",)})
    outcome = await served("party list done", clear, Reading(other, 1 - chance))
    assert (outcome.change, outcome.remember) == expected
    assert ("can't tell" in outcome.words) == (not any(expected))


async def test_a_tool_that_finds_nothing_gives_way_to_the_messages():
    reading = Reading("event.when", 0.9, {"what": ("the quiz",)})
    found = await served("when's the quiz", reading)
    assert (found.answer, found.show) == (None, (0,))
    answered = await served("when's the quiz", reading, desk=Desk(is_empty=True))
    assert (answered.answer, answered.show) == (KNOWN, ())
    neither = await served(
        "when's the quiz", reading, desk=Desk(is_empty=True), answer=Composition(False)
    )
    assert (neither.answer, neither.show) == (None, (0,))


async def test_a_time_that_the_model_missed_is_not_left_out():
    desk, slots = Desk(), {"when": ("every day at 9",), "what": ("stretch",)}
    reading = Reading("remind", 0.9, slots, "nag me to , until Friday")
    await served(
        "nag me every day at 9 to stretch, until Friday", reading, desk=desk, may_change=True
    )
    assert "UNTIL=20260306" in desk.calls[0].arguments["when"]["rule"]


async def test_a_question_changes_no_fact_and_is_not_kept():
    for act in ("wrong", "tell"):
        outcome = await served("that's wrong?", Reading(act, 0.95))
        assert (outcome.change, outcome.remember) == (False, False)
