"""In a thread where the bot has just answered someone, their next words may be for it too.

Whether they are is known only once a reasoner has read them. If not, they are simply overheard.
"""

from core.conversation.plan import Plan
from core.model.records import Message
from core.tools.definition import Effect, Group
from core.tools.request import Request

_LOOK_BACK = 50
# Said to a colleague, these are learned all the same, and in silence.
_ALSO_OVERHEARD = (Group.TASKS, Group.CALENDAR, Group.LISTS)


async def is_for_the_bot(request: Request, plan: Plan) -> bool:
    """Among other people it speaks only if it has something to give."""
    if not await _has_company(request, request.message):
        return bool(plan.answer or plan.trials or (plan.said and not plan.remembers))
    tools = [trial.tool for trial in plan.trials]
    if any(tool.group in _ALSO_OVERHEARD and tool.effect is not Effect.READS for tool in tools):
        return False
    found = (reply.data.get("known", True) for trial in plan.trials for reply in trial.replies)
    return any(found) or bool(plan.answer and plan.answer[1].known)


async def _has_company(request: Request, message: Message) -> bool:
    said = await request.memory.thread(message.thread or "", message.at, _LOOK_BACK)
    people = {each.sender for each in said if not each.is_from_app} | {*message.mentions.values()}
    return bool(people - {message.sender})
