"""One question from the command line. It is answered in this process, and nothing is stored."""

import getpass
import time
import uuid

from bots.console.session import console_id, person_id
from core import limits
from core.chat.request import Request
from core.commands.definition import NotUnderstoodError
from core.commands.registry import parse
from core.errors import InputError
from core.privacy.masking import mask_secrets
from core.recall.answering import answer_question
from core.records import Channel, ChannelKind, Message, Person
from core.replies import Reply
from core.store.changes import Changes
from core.text import storable
from core.workspace import Workspace

_CHANGES_THINGS = "`cairn ask` changes nothing. Say that in `cairn chat`."


def operator_name() -> str:
    try:
        return getpass.getuser().capitalize()
    except (KeyError, OSError):
        # A container's user may have no name.
        return "Operator"


async def ask_once(workspace: Workspace, question: str, person: Person | None) -> list[Reply]:
    """With no person it is the operator who asks, and they may read everything."""
    text = mask_secrets(storable(question)).strip()
    if not 0 < len(text) <= limits.MESSAGE_CHARACTERS:
        raise InputError(f"A question must have 1 to {limits.MESSAGE_CHARACTERS:,} characters.")
    directory = workspace.directory
    audience = directory.of_person(person.id) if person else directory.everything()
    person = person or Person(person_id(operator_name()), operator_name(), platform_admin=True)
    place = console_id(uuid.uuid4().hex)
    channel = Channel(place, person.name, ChannelKind.DIRECT, (person.id,), opted_out=True)
    message = Message(
        channel.id, channel.id, person.id, person.name, time.time(), text, addressed=True
    )
    request = Request(workspace, message, person, channel, audience, Changes())
    return await _run_command(request) or [await answer_question(request)]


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
            raise InputError("Those questions have buttons. Say that in `cairn chat`.")
        return replies
    return []
