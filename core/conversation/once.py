"""A question from outside any chat. It is answered in this process, and nothing is stored."""

import time
import uuid
from dataclasses import replace

from core.conversation.answers import Enquiry
from core.conversation.plan import Plan
from core.conversation.planning import CHANGES_THINGS, IN_A_CHAT, plan_for, reasoned, turn_of
from core.memory.strategy import HYBRID, Strategy
from core.model import limits
from core.model.audience import Audience
from core.model.errors import InputError
from core.model.records import Channel, ChannelKind, Message, Person
from core.model.replies import Reply
from core.model.text import storable
from core.privacy.sealing import conceal, filled, notice_of
from core.reasoners.interface import Composition
from core.store.changes import Changes
from core.tools.definition import Effect
from core.tools.request import Request
from core.workspace import Workspace


async def answer_once(
    workspace: Workspace, question: str, person: Person, audience: Audience
) -> list[Reply]:
    text = storable(question).strip()
    if not 0 < len(text) <= limits.MESSAGE_CHARACTERS:
        raise InputError(f"A question must have 1 to {limits.MESSAGE_CHARACTERS:,} characters.")
    place = f"once:{uuid.uuid4().hex}"
    channel = Channel(place, person.name, ChannelKind.DIRECT, (person.id,), opted_out=True)
    message = Message(place, place, person.id, person.name, time.time(), text, addressed=True)
    message = await conceal(workspace, message)
    request = Request(workspace, message, person, channel, audience, Changes())
    *replies, last = await _replies(request) or [await answer_question(request)]
    if notice := notice_of(message):
        last = replace(last, lines=(*last.lines, *notice.lines))
    return [filled(reply, {}) for reply in (*replies, last)]


async def answer_question(request: Request, strategy: Strategy = HYBRID) -> Reply:
    """From the evidence alone, with no tools."""
    turn = replace(await turn_of(request), reading_tools=(), changing_tools=(), only_asks=True)
    plan = await reasoned(request, turn, strategy)
    answer = plan.answer or (Enquiry(request, strategy), Composition(False))
    return (await Plan(answer, note=plan.note).carry_out(request))[0]


async def _replies(request: Request) -> list[Reply]:
    plan = await plan_for(request, only_asks=True)
    if any(trial.tool.effect is not Effect.READS for trial in plan.trials):
        raise InputError(CHANGES_THINGS)
    replies = await replace(plan, remembers=False).carry_out(request)
    if any(reply.prompt_id for reply in replies):
        raise InputError(f"Those questions have buttons. {IN_A_CHAT}")
    if any(d and d.expires_at is None for d in request.changes.documents.values()):
        raise InputError(CHANGES_THINGS)
    return replies
