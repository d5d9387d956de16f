"""Import a scenario's conversation, then ask each question in both of its forms."""

from collections import Counter

from core import upkeep
from core.conversation.once import answer_question
from core.model.clock import DAY_S
from core.model.errors import SetupError
from core.model.replies import Reply
from core.services import Services
from core.store.messages import Lane
from evals import play
from evals.retrieval.store import message_of, request_for, store_turns
from evals.scenarios.texts import Scenario

FORMS = ("plain", "described")
_TOP = 5


async def measure(services: Services, scenario: Scenario, *, verbose: bool = False) -> dict:
    workspace = await services.workspace(f"scenario-{scenario.name}")
    turns = {turn.id: turn for turn in scenario.turns}
    await store_turns(workspace, scenario.turns)
    if reason := await upkeep.settle(workspace, tuple(Lane)):
        raise SetupError(f"Extraction was paused: {reason}")
    counts: dict[str, Counter[str]] = {form: Counter() for form in FORMS}
    for question in scenario.questions:
        for form in FORMS:
            text = getattr(question, form)
            request = await request_for(workspace, text, scenario.turns[-1].at + DAY_S)
            reply = await answer_question(request)
            marks = judge(reply, question.answer, message_of(turns[question.source]).id)
            counts[form].update(marks)
            if verbose and not marks["right"]:
                print(scenario.name, text, f"wanted {question.answer}", reply.text, sep="\n    ")
    return {
        "messages": len(turns),
        "words": sum(len(turn.text.split()) for turn in turns.values()),
        **{form: dict(count) for form, count in counts.items()},
    }


def judge(reply: Reply, answer: str, source: str) -> dict[str, int]:
    """A right reply gives the answer and no other value, as in the dialogue scripts."""
    known, values = reply.data["known"], reply.data["values"]
    right = known and bool(values) and all(play.same(answer, value) for value in values)
    marks = {
        "questions": True,
        "right": right,
        "wrong": known and not right,
        "source_retrieved": source in reply.data["evidence"][:_TOP],
    }
    return {name: int(mark) for name, mark in marks.items()}
