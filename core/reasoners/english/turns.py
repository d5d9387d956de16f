"""The steps of a turn for a reasoner that picks tools and marks slots, and writes nothing new."""

from collections.abc import Awaitable, Callable
from itertools import count

from core.model.errors import InputError, NotUnderstoodError
from core.reasoners.english.phrasing import Phrased
from core.reasoners.interface import (
    AnswerRequest,
    Call,
    Composition,
    Desk,
    Outcome,
    ToolResult,
    Turn,
)


async def call_with_slots(turn: Turn, desk: Desk, phrased: Phrased) -> ToolResult:
    """Try each reading of the slots until the tool understands one.

    If they can't be read at all, the result has no `number`, and its text is the refusal to give.
    """
    specs = (*turn.reading_tools, *turn.changing_tools)
    result = ToolResult(None, "I can't do that here.", is_refused=True, is_understood=False)
    try:
        for spec in (spec for spec in specs if spec.name == phrased.tool):
            question = turn.question
            for arguments in phrased.readings(spec.arguments, question.now, question.timezone):
                [result] = await desk.call([Call(spec.name, arguments)])
                if result.is_understood:
                    break
    except InputError as error:
        understood = not isinstance(error, NotUnderstoodError)
        return ToolResult(None, str(error), is_refused=True, is_understood=understood)
    return result


async def from_evidence(
    desk: Desk, compose: Callable[[AnswerRequest], Awaitable[Composition]]
) -> Outcome:
    """Widen the evidence a tier at a time, while it gives no answer that stands."""
    tiers = count(1)
    while True:
        evidence = await desk.evidence(tier=next(tiers))
        composition = await compose(evidence)
        outcome = Outcome(answer=composition)
        if evidence.final or (composition.known and not desk.objections(outcome)):
            return outcome
