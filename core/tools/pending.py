"""`pending`: the cards that wait for an answer."""

from core.cards.verdicts import may_answer
from core.cards.waiting import open_decisions, unasked_disputes
from core.model.arguments import Arguments
from core.model.replies import Reply, say
from core.store.sending import card_of
from core.tools.definition import Group, tool
from core.tools.request import Request

_CARDS_AT_ONCE = 5


@tool(Group.CORRECTING, "pending", featured=True)
async def pending(request: Request, _: Arguments) -> list[Reply]:
    """The questions that wait for your decision."""
    workspace, person = request.workspace, request.person
    disputes = unasked_disputes(workspace, request.channel, person, request.now)
    waiting = [*disputes, *open_decisions(workspace, request.audience)]
    own = [decision for decision in waiting if may_answer(workspace, decision, person)]
    shown = own[:_CARDS_AT_ONCE]
    request.changes.decisions |= {d.id: d for d in disputes if d in shown}
    lines = [f"{_count(len(own))} for you." if own else "Nothing is waiting for you."]
    if len(shown) < len(own):
        lines.append(f"Answer the newest {len(shown)}, then say `pending` for the next ones.")
    if len(own) < len(waiting):
        lines.append(f"{_count(len(waiting) - len(own))} for other people.")
    return [say(" ".join(lines)), *(card_of(decision.id) for decision in shown)]


def _count(number: int) -> str:
    return "1 question waits" if number == 1 else f"{number} questions wait"
