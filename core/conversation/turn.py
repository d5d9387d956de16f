"""Reply to a stored message that was addressed to the bot. It never waits for a worker."""

import time
from collections.abc import Awaitable, Callable
from functools import partial

import structlog

from core.cards.verdicts import answer as answer_decision
from core.conversation.following_on import is_for_the_bot
from core.conversation.intake import refusal
from core.conversation.plan import Plan
from core.conversation.planning import passes, plan_for, turn_of
from core.conversation.presses import is_typed
from core.conversation.worded_presses import worded_answer
from core.memory.recent_turns import KeptTurn, turns_before, with_turn
from core.model import limits
from core.model.errors import CairnError, InputError, StoreError
from core.model.records import Message, Person
from core.model.replies import Reply, say
from core.privacy import erasure
from core.privacy.sealing import notice_of
from core.privacy.suppression import tombstones_of
from core.runtime import metrics
from core.store.changes import Changes
from core.store.messages import Progress
from core.store.outbox import Destination
from core.store.sending import send
from core.tools import registry
from core.tools.request import Request
from core.workspace import Workspace

log = structlog.get_logger()

Handler = Callable[[Request], Awaitable[list[Reply]]]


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
    request = _request(workspace, message, Changes())
    if request is None or message.forwarded_by:
        # Someone else's words are never the forwarder's command, question or answer.
        return await _run(workspace, message, Plan(remembers=True).carry_out)
    if not message.addressed:
        return await _follow_on(request)
    if worded_answer(workspace, message):
        return await _run(workspace, message, _press_in_words, writes=True)
    if await _is_over_the_limit(request):
        return await _run(workspace, message, (await _only_remembering(request)).carry_out)
    earlier = await turns_before(workspace, message)
    plan = await plan_for(request, earlier)
    handler = partial(_carry_out, plan, earlier)
    return await _run(workspace, message, handler, writes=plan.needs_lease)


async def _follow_on(request: Request) -> None:
    workspace, message = request.workspace, request.message
    earlier, plan = await turns_before(workspace, message), None
    try:
        plan = None if await _is_over_the_limit(request) else await plan_for(request, earlier)
    except StoreError:
        raise
    except CairnError as error:
        log.info("follow-up only overheard", message=message.id, error=type(error).__name__)
    if plan is None or not await is_for_the_bot(request, plan):
        return await _run(workspace, message, Plan(remembers=True).carry_out)
    handler = partial(_carry_out, plan, earlier)
    return await _run(workspace, message, handler, writes=plan.needs_lease)


async def _carry_out(plan: Plan, earlier: tuple[KeptTurn, ...], request: Request) -> list[Reply]:
    replies = await plan.carry_out(request)
    message = request.message
    if is_typed(message) and refusal(request.workspace, message) != "opted_out":
        public = [reply for reply in replies if not reply.private]
        calls = tuple(
            (trial.tool.name, trial.arguments.model_dump(mode="json", exclude_defaults=True))
            for trial in (*plan.behind, *plan.trials)
            if trial.tool.offered
        )
        cites = tuple(id_ for reply in public for id_ in reply.data.get("evidence", ()))
        replied = "\n".join(reply.text for reply in public)
        request.changes.put(with_turn(earlier, message, replied, calls, cites))
    return replies


async def _run(
    workspace: Workspace, message: Message, handler: Handler, *, writes: bool = False
) -> None:
    """Commit a handler's changes, its replies and the message's progress together."""
    if writes:
        async with workspace.writing() as changes:
            if await _awaits_reply(workspace, message):
                await _handle(workspace, message, handler, changes)
    else:
        changes = Changes()
        await _handle(workspace, message, handler, changes)
        if await _awaits_reply(workspace, message):
            await workspace.commit(changes)
    if any(isinstance(document, erasure.Erasure) for document in changes.documents.values()):
        await erasure.carry_out(workspace)


async def _awaits_reply(workspace: Workspace, message: Message) -> bool:
    """A process that stalled may have lost the message to another."""
    stored = await workspace.messages.stored([message.id])
    return any(each.awaits_reply for each in stored.values())


async def _handle(
    workspace: Workspace, message: Message, handler: Handler, changes: Changes
) -> None:
    changes.progress[message.id] = Progress.answered()
    request = _request(workspace, message, changes)
    if request is None:
        return
    replies = await handler(request)
    is_dropped = refusal(workspace, message) == "opted_out"
    if not is_dropped and (notice := notice_of(message)):
        replies = [*replies, notice]
    asked = message.id if is_typed(message) else message.reply_to
    to = Destination(message.channel, message.thread, asked, message.sender)
    for position, reply in enumerate(replies):
        send(changes, f"reply:{message.id}:{position}", to, reply)
    if is_dropped:
        changes.deleted_messages |= tombstones_of(message)


def _saying(text: str) -> Handler:
    async def handler(_: Request) -> list[Reply]:
        return [say(text)] if text else []

    return handler


def _request(workspace: Workspace, message: Message, changes: Changes) -> Request | None:
    """None if its channel has been erased."""
    directory = workspace.directory
    channel = directory.channels.get(message.channel)
    person = directory.people.get(message.sender) or Person(message.sender, message.author_name)
    audience = directory.of_channel(message.channel)
    return Request(workspace, message, person, channel, audience, changes) if channel else None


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


async def _is_over_the_limit(request: Request) -> bool:
    # A program on the console is the operator's own, and may ask as fast as it likes.
    if request.channel.narrated:
        return False
    minute = f"{request.person.id}:{int(request.now // 60)}"
    return await request.workspace.coordination.count(minute, 600) > limits.REQUESTS_PER_MINUTE


async def _only_remembering(request: Request) -> Plan:
    """Past the limit a statement is still kept, and nothing is paid to tell whether it is one."""
    if not registry.parse(request.message.text):
        plan = await passes(request.workspace.services.fallback, request, await turn_of(request))
        if not (plan.answer or plan.trials):
            return plan
    raise InputError(
        f"That is over {limits.REQUESTS_PER_MINUTE} requests in a minute. Ask again shortly."
    )
