"""Reply to a stored message that was addressed to the bot. It never waits for a worker."""

import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

import structlog

from core.cards.verdicts import answer as answer_decision
from core.conversation.answers import answer_question
from core.conversation.intake import refusal
from core.conversation.presses import is_typed
from core.conversation.worded_presses import worded_answer
from core.learning.corrections import aim, corrected_value
from core.memory.exchanges import FRESH_S, last_exchange
from core.model import limits
from core.model.errors import CairnError, InputError, StoreError
from core.model.records import Message, Person
from core.model.replies import Reply, say
from core.model.text import is_chatter
from core.privacy import erasure
from core.privacy.sealing import notice_of
from core.privacy.suppression import tombstones_of
from core.reasoners.interface import Intent, Interpretation, Question
from core.runtime import metrics
from core.store.changes import Changes
from core.store.messages import Lane, Progress
from core.store.outbox import Destination
from core.store.sending import send
from core.tools.definition import Call, NotUnderstoodError
from core.tools.referents import find_referent
from core.tools.registry import hints, parse
from core.tools.request import Request
from core.workspace import Workspace

log = structlog.get_logger()

Handler = Callable[[Request], Awaitable[list[Reply]]]
_QUESTION = re.compile(r"[?？؟](?:[^\w?？؟]|_)*$")
_STATEMENT_THEN_QUESTION = re.compile(r"\w \w+ \w+[.!]\s+\w")
_GREETING = re.compile(r"\s*(hi|hello|hey)\b", re.IGNORECASE)
_REFUSALS = {
    "opted_out": "I haven't remembered that: I'm paused here, or you opted out. Say `resume`.",
    "read_only": "Your role is read-only, so I haven't remembered that.",
}


async def respond(workspace: Workspace, message_id: str) -> None:
    """Safe to call twice, from any process: the reply goes to the outbox once."""
    async with workspace.coordination.lease(f"reply:{message_id}") as granted:
        stored = (await workspace.messages.stored([message_id])).get(message_id)
        if not granted or stored is None or not stored.awaits_reply:
            return
        started = time.perf_counter()
        await workspace.sync()
        try:
            await _route(workspace, stored.message)
        except StoreError:
            raise
        except CairnError as error:
            await _run(workspace, stored.message, _saying(str(error)))
        except Exception as error:
            log.error("reply failed", message=message_id, exc_info=error)
            apology = "Something went wrong on my side, so I can't answer that. It is in the log."
            await _run(workspace, stored.message, _saying(apology))
        metrics.ANSWER_SECONDS.observe(time.perf_counter() - started)


async def _route(workspace: Workspace, message: Message) -> None:
    if message.forwarded_by:
        # Someone else's words are never the forwarder's command, question or answer.
        return await _run(workspace, message, _remember)
    await _check_rate(workspace, message)
    if worded_answer(workspace, message):
        return await _run(workspace, message, _press_in_words, writes=True)
    if await _run_command(workspace, message, message.text):
        return None
    if _QUESTION.search(message.text):
        return await _run(workspace, message, _answer)
    if corrected_value(message.text):
        return await _run(workspace, message, _remember)
    if is_chatter(message.text):
        greeting = "Hello. Tell me things or ask me about them; `help` has examples."
        return await _run(
            workspace, message, _saying(greeting * bool(_GREETING.match(message.text)))
        )
    reading = await _interpret(workspace, message)
    if reading.intent is Intent.COMMAND and await _run_command(
        workspace, message, reading.command, guessed=True
    ):
        return None
    asks = reading.intent in (Intent.QUESTION, Intent.COMMAND)
    return await _run(workspace, message, _answer if asks else _remember)


async def _run_command(
    workspace: Workspace, message: Message, text: str, *, guessed: bool = False
) -> bool:
    for call in parse(text):
        if guessed and call.command.exact_only:
            raise InputError(f"To do that, say `{call.command.usage}`.")
        try:
            await _run(workspace, message, _calling(call), writes=call.command.writes)
        except NotUnderstoodError:
            # "Merge freeze is on Friday" only starts like a command.
            if call.is_plainly_a_command:
                raise
        else:
            return True
    if text.startswith("/") and not guessed and re.match(r"/\w+(\s|$)", text):
        raise InputError("I don't know that command. `help` lists them.")
    return False


async def _run(
    workspace: Workspace, message: Message, handler: Handler, *, writes: bool = False
) -> None:
    """Commit a handler's changes, its replies and the message's progress together."""
    if writes:
        async with workspace.writing() as changes:
            # A process that stalled may have lost the message to another.
            stored = await workspace.messages.stored([message.id])
            if any(each.awaits_reply for each in stored.values()):
                await _handle(workspace, message, handler, changes)
    else:
        changes = Changes()
        await _handle(workspace, message, handler, changes)
        await workspace.commit(changes)
    if any(isinstance(document, erasure.Erasure) for document in changes.documents.values()):
        await erasure.carry_out(workspace)


async def _handle(
    workspace: Workspace, message: Message, handler: Handler, changes: Changes
) -> None:
    directory = workspace.directory
    channel = directory.channels.get(message.channel)
    changes.progress[message.id] = Progress.answered()
    if channel is None:
        return
    person = directory.people.get(message.sender) or Person(message.sender, message.author_name)
    audience = directory.of_channel(channel.id)
    replies = await handler(Request(workspace, message, person, channel, audience, changes))
    is_dropped = refusal(workspace, message) == "opted_out"
    if not is_dropped and (notice := notice_of(message)):
        replies = [*replies, notice]
    asked = message.id if is_typed(message) else message.reply_to
    to = Destination(channel.id, message.thread, asked, person.id)
    for position, reply in enumerate(replies):
        send(changes, f"reply:{message.id}:{position}", to, reply)
    if is_dropped:
        changes.deleted_messages |= tombstones_of(message)


def _saying(text: str) -> Handler:
    async def handler(_: Request) -> list[Reply]:
        return [say(text)] if text else []

    return handler


def _calling(call: Call) -> Handler:
    async def handler(request: Request) -> list[Reply]:
        call.command.check_role(request.person)
        return await call.command.run(request, call.argument)

    return handler


async def _press_in_words(request: Request) -> list[Reply]:
    found = worded_answer(request.workspace, request.message)
    if found is None:
        return []
    decision, option = found
    outcome = answer_decision(
        request.workspace, request.changes, decision, option, request.person, request.now
    )
    # A card changes to show the outcome, which is reply enough where it is in sight.
    in_sight = decision.channel == request.channel.id and decision.carded
    return [] if in_sight else [say(outcome)]


async def _answer(request: Request) -> list[Reply]:
    message = request.message
    if _STATEMENT_THEN_QUESTION.search(message.text) and not refusal(request.workspace, message):
        request.changes.progress[message.id] = replace(
            Progress.unread(message, Lane.LIVE), reread=True
        )
    return [await answer_question(request)]


async def _remember(request: Request) -> list[Reply]:
    message, changes = request.message, request.changes
    if reason := refusal(request.workspace, message):
        return [say(_REFUSALS[reason])]
    exchange = await last_exchange(request.workspace, message.channel, message.sender)
    if exchange and exchange.topic:
        changes.put(replace(exchange, topic=None, topic_relation=None))
        # A question that the bot raised by itself may be answered much later.
        if message.at - exchange.at < FRESH_S or not exchange.question_id:
            changes.messages[message.id] = replace(
                message, topic=exchange.topic, topic_relation=exchange.topic_relation
            )
    correcting = corrected_value(message.text) and message.id not in changes.messages
    if correcting and (referent := await find_referent(request)):
        changes.messages[message.id] = aim(
            request.view, message, referent.facts, request.zone, backwards=referent.asked_backwards
        )
    changes.progress[message.id] = Progress.unread(message, Lane.LIVE)
    return []


async def _interpret(workspace: Workspace, message: Message) -> Interpretation:
    zone = workspace.zone_of(message.sender)
    question = Question(workspace.name, message.text, message.author_name, message.at, zone)
    try:
        return await workspace.reasoner.interpret(question, hints())
    except StoreError:
        raise
    except CairnError as error:
        log.warning("interpreting locally", error=type(error).__name__)
        return await workspace.services.fallback.interpret(question, hints())


async def _check_rate(workspace: Workspace, message: Message) -> None:
    channel = workspace.directory.channels.get(message.channel)
    # A program on the console is the operator's own, and may ask as fast as it likes.
    if channel is None or channel.narrated:
        return
    minute = f"{message.sender}:{int(message.at // 60)}"
    if await workspace.coordination.count(minute, 600) <= limits.REQUESTS_PER_MINUTE:
        return
    if _QUESTION.search(message.text) or parse(message.text):
        raise InputError(
            f"That is over {limits.REQUESTS_PER_MINUTE} requests in a minute. Ask again shortly."
        )
