"""Send an import's next batches together to a reasoner that is cheaper when it can take its time.

What was sent is stored, so any process can collect the replies. They are committed in order, a
batch at a time. Whatever has no usable reply is read at once, like any other batch.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import structlog

from core.learning.batches import BATCH_MESSAGES, take_batch, to_be_read
from core.learning.context import build_request
from core.model.clock import DAY_S
from core.model.errors import PermanentError, SetupError
from core.model.items import ItemReading
from core.model.records import Document, Message, Statement, derived_id
from core.reasoners.interface import Deferring, ExtractionRequest, OpenItem
from core.search.terms import terms_of
from core.store.changes import Changes
from core.store.messages import Lane, Stored
from core.workspace import Workspace

log = structlog.get_logger()

POLL_S = 30.0
# No batch of a lot is shown what another taught, so a larger lot is quicker and reads worse.
LOT_MESSAGES = 25 * BATCH_MESSAGES
# As long as the service keeps results.
_KEPT_S = 29 * DAY_S
_TELLING_WORDS = 2


class NotReadyError(Exception):
    """The reply has not come yet."""


@dataclass(frozen=True, kw_only=True)
class SentReading(Document):
    """The store drops it when a message whose id it holds is edited or deleted."""

    KIND = "sent-reading"

    lot: str
    message_ids: tuple[str, ...]
    # The reply's numbers point into it.
    request: ExtractionRequest


async def sent_for(workspace: Workspace, first: Stored) -> SentReading | None:
    """What was sent for a channel's first waiting message. If nothing was, a lot may go now."""
    reasoner, channel = workspace.reasoner, first.message.channel
    if first.attempts or not isinstance(reasoner, Deferring):
        return None
    sent = await workspace.documents.find(SentReading, channel=channel)
    if own := next((each for each in sent if first.message.id in each.message_ids), None):
        return own
    waiting = await workspace.messages.unread(Lane.IMPORT, channel, LOT_MESSAGES)
    covered = {id_ for each in sent for id_ in each.message_ids}
    # A single batch, such as an assistant's note, is not worth the wait.
    if len(waiting) <= BATCH_MESSAGES or any(each.message.id in covered for each in waiting):
        return None
    if not await _send(workspace, reasoner, waiting):
        return None
    raise NotReadyError


async def answer_to(
    workspace: Workspace, sent: SentReading, messages: list[Message]
) -> tuple[ExtractionRequest, Sequence[Statement | ItemReading]] | None:
    """The request as it was sent and its reply, unless the messages must be read afresh."""
    reasoner, request = workspace.reasoner, sent.request
    if not isinstance(reasoner, Deferring):
        return None
    _, asked = to_be_read(workspace, request)
    try:
        replied = await reasoner.collect(sent.lot, sent.id, asked)
    except SetupError:
        raise
    except PermanentError as error:
        log.warning("reading a batch at full price", reason=str(error))
        return None
    if replied is None:
        raise NotReadyError
    if [(m.id, m.text) for m in messages] != [(m.id, m.text) for m in request.messages]:
        return None
    shown = {item.id for item in request.items}
    unseen = [i for i in (await build_request(workspace, messages)).items if i.id not in shown]
    return None if _speak_of(asked.messages, unseen) else (request, replied)


async def strike_off(workspace: Workspace, sent: SentReading) -> None:
    changes = Changes()
    changes.remove(sent)
    await workspace.commit(changes)
    left = await workspace.documents.find(SentReading, channel=sent.channel)
    if isinstance(workspace.reasoner, Deferring) and all(each.lot != sent.lot for each in left):
        await workspace.reasoner.discard(sent.lot)


async def _send(workspace: Workspace, reasoner: Deferring, waiting: list[Stored]) -> bool:
    whole, asked = {}, {}
    for messages in _batches(waiting):
        request = await build_request(workspace, messages)
        _, to_ask = to_be_read(workspace, request)
        if to_ask.messages:
            key = derived_id(messages[0].id)
            whole[key], asked[key] = request, to_ask
        elif not asked:
            # It costs nothing to read, and the lot starts after it.
            return False
    lot, changes = await reasoner.send(asked), Changes()
    for key, request in whole.items():
        sent = SentReading(
            id=key,
            channel=request.messages[0].channel,
            expires_at=time.time() + _KEPT_S,
            lot=lot,
            message_ids=tuple(message.id for message in request.messages),
            request=request,
        )
        changes.put(sent)
    await workspace.commit(changes)
    log.info("sent to be read", batches=len(asked))
    return True


def _batches(waiting: list[Stored]) -> Iterator[list[Message]]:
    while batch := take_batch(waiting):
        yield [stored.message.without_sealed() for stored in batch]
        waiting = waiting[len(batch) :]


def _speak_of(messages: Sequence[Message], items: Sequence[OpenItem]) -> bool:
    """Whether one may finish or change an item: it is in its thread, or has its code or words."""
    names = [(item, set(terms_of(item.fields.title))) for item in items]
    for message in messages:
        said = set(terms_of(message.text))
        for item, title in names:
            numbers = {term for term in terms_of(item.fields.code) if term.isdigit()}
            is_named = title and len(title & said) >= min(_TELLING_WORDS, len(title))
            if (
                is_named
                or numbers & said
                or {message.thread, message.reply_to} & {*item.message_ids}
            ):
                return True
    return False
