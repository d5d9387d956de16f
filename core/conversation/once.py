"""A question from outside any chat. It is answered in this process, and nothing is stored."""

import time
import uuid
from dataclasses import replace

from core.conversation.answers import answer_question
from core.model import limits
from core.model.audience import Audience
from core.model.errors import InputError
from core.model.records import Channel, ChannelKind, Message, Person
from core.model.replies import Reply
from core.model.text import storable
from core.privacy.sealing import conceal, filled, notice_of
from core.store.changes import Changes
from core.tools.definition import NotUnderstoodError
from core.tools.registry import parse
from core.tools.request import Request
from core.workspace import Workspace

_IN_A_CHAT = "Say that to the bot, in a chat or in `cairn chat`."
_CHANGES_THINGS = f"Asking changes nothing. {_IN_A_CHAT}"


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
    *replies, last = await _run_command(request) or [await answer_question(request)]
    if notice := notice_of(message):
        last = replace(last, lines=(*last.lines, *notice.lines))
    return [filled(reply, {}) for reply in (*replies, last)]


async def _run_command(request: Request) -> list[Reply]:
    """Questions such as "what's due this week?" are commands in a chat, and so they are here."""
    for call in parse(request.message.text):
        if call.command.writes:
            if call.is_plainly_a_command:
                raise InputError(_CHANGES_THINGS)
            continue
        try:
            call.command.check_role(request.person)
            replies = await call.command.run(request, call.argument)
        except NotUnderstoodError:
            if call.is_plainly_a_command:
                raise
            continue
        staged = request.changes.documents.values()
        if request.changes.logged or any(d is None or d.expires_at is None for d in staged):
            raise InputError(_CHANGES_THINGS)
        if any(reply.prompt_id and not reply.lines for reply in replies):
            raise InputError(f"Those questions have buttons. {_IN_A_CHAT}")
        return replies
    return []
