"""Work out what a message to the bot asks for: an exact command, or else what the reasoner says."""

from dataclasses import asdict, replace

import structlog

from core.conversation.answers import Enquiry, question_of
from core.conversation.desk import Trial, TurnDesk
from core.conversation.plan import Plan
from core.memory.exchanges import last_exchange
from core.memory.recent_turns import KeptTurn
from core.memory.strategy import HYBRID, Strategy
from core.model.errors import CairnError, InputError, NotUnderstoodError, StoreError
from core.model.records import ChannelKind
from core.model.replies import say
from core.reasoners.interface import Call, PastTurn, Reasoner, Turn
from core.store.usage import Usage
from core.tools import registry
from core.tools.request import Request

log = structlog.get_logger()

IN_A_CHAT = "Say that to the bot, in a chat or in `cairn chat`."
CHANGES_THINGS = f"Asking changes nothing. {IN_A_CHAT}"
_THREAD_MESSAGES = 12
_FALLBACK_NOTE = "The language model is not available, so the local reasoner answered."


async def plan_for(
    request: Request, earlier: tuple[KeptTurn, ...] = (), *, only_asks: bool = False
) -> Plan:
    """Nothing is written, and no lease is held while a model thinks."""
    text, failure = request.message.text, ""
    for command in registry.parse(text):
        try:
            for arguments in command.readings(request.now, request.zone):
                trial = await Trial.run(request, command.tool, arguments)
                if trial.refusal is None:
                    return Plan(trials=[trial])
                if trial.is_understood:
                    return Plan(said=[say(str(trial.refusal))])
                # "Merge freeze is on Friday" only starts like a command.
                failure = failure or str(trial.refusal) * command.is_plain
        except InputError as error:
            is_sentence = isinstance(error, NotUnderstoodError) and not command.is_plain
            failure = failure or str(error) * (not is_sentence)
    if text.startswith("/") and text[1:].partition(" ")[0].replace("-", "_").isidentifier():
        raise InputError(failure or "I don't know that command. `help` lists them.")
    turn = replace(await turn_of(request, earlier), failed_command=failure, only_asks=only_asks)
    return await reasoned(request, turn)


async def reasoned(request: Request, turn: Turn, strategy: Strategy = HYBRID) -> Plan:
    services = request.workspace.services
    try:
        return await passes(services.reasoner, request, turn, strategy)
    except (StoreError, InputError):
        raise
    except CairnError as error:
        if services.fallback is services.reasoner:
            raise
        log.warning("answering locally", error=type(error).__name__)
    finally:
        if turn.spent:
            log.info("model turn", message=request.message.id, **asdict(sum(turn.spent, Usage())))
    plan = await passes(services.fallback, request, turn, strategy)
    plan.note = _FALLBACK_NOTE
    return plan


async def passes(
    reasoner: Reasoner, request: Request, turn: Turn, strategy: Strategy = HYBRID
) -> Plan:
    plan, enquiry = Plan(), Enquiry(request, strategy)
    desk = TurnDesk(request, turn, enquiry)
    outcome = await reasoner.take_turn(turn, desk)
    plan.take_reading(desk, outcome)
    if outcome.change and turn.only_asks:
        raise InputError(CHANGES_THINGS)
    if outcome.change:
        own_words = tuple(replace(past, replied="", calls=_writes(past)) for past in turn.history)
        turn = replace(turn, may_change=True, history=own_words, thread=(), awaited="")
        desk = TurnDesk(request, turn, enquiry)
        plan.take_changes(desk, await reasoner.take_turn(turn, desk))
    return plan


def _writes(past: PastTurn) -> tuple[Call, ...]:
    """Only their arguments were chosen without sight of other people's words."""
    changing = {spec.name for spec in registry.offered(changing=True)}
    return tuple(call for call in past.calls if call.tool in changing)


async def turn_of(request: Request, earlier: tuple[KeptTurn, ...] = ()) -> Turn:
    message, memory, channels = (
        request.message,
        request.memory,
        request.workspace.directory.channels,
    )
    said = await memory.messages(filter(None, [message.reply_to]))
    if message.thread:
        said += await memory.thread(message.thread, message.at, _THREAD_MESSAGES)
    exchange = await last_exchange(request.workspace, message.channel, message.sender)
    is_awaited = exchange and exchange.awaits_reply_at(message.at)
    readable = filter(None, map(channels.get, request.audience.channels))
    names = {c.id: c.name for c in readable if c.kind is not ChannelKind.DIRECT}
    return Turn(
        question_of(request),
        names.get(message.channel, ""),
        registry.offered(changing=False),
        registry.offered(changing=True),
        history=tuple(
            PastTurn(past.asked, past.replied, tuple(Call(*call) for call in past.calls))
            for past in earlier
        ),
        thread=tuple(sorted({m.id: m for m in said}.values(), key=lambda m: m.order)),
        is_in_thread=message.thread is not None,
        channel_names=names,
        awaited=(exchange.topic or "") if exchange and is_awaited else "",
    )
