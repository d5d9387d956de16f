"""Read a channel's waiting messages in order, and commit what they state."""

import structlog

from core.cards.questions import cards_touched_by
from core.consistency.index import RecordIndex
from core.consistency.item_ids import raises
from core.learning import read_ahead
from core.learning.batches import BATCH_MESSAGES, take_batch, to_be_read
from core.learning.checkboxes import add_checkboxes
from core.learning.claims import resolve
from core.learning.context import build_request
from core.learning.gathering import wait_for_more
from core.learning.item_claims import resolve_items
from core.learning.reactions import stage_reaction
from core.learning.reporting import report, report_left_out
from core.learning.sealed_facts import read_sealed
from core.learning.validation import Validated, is_provisional, validate
from core.model.errors import CairnError, RateLimitedError, SetupError, StoreError
from core.model.items import ItemReading
from core.model.placeholders import has_stand_in
from core.model.records import Message, Statement
from core.privacy.abridging import restated
from core.privacy.erased_names import erased_names
from core.store.changes import Changes
from core.store.messages import Lane, Progress, Stored
from core.workspace import Workspace

log = structlog.get_logger()

# The name of the pause that holds all extraction, as when the daily budget is spent.
EXTRACTION = "extraction"
# The waits before a failing message's further tries. After the last it is parked.
_BACKOFF_S = (0.5, 2.0, 8.0)
_SETUP_PAUSE_S = 60.0


async def consolidate(workspace: Workspace, lane: Lane, channel: str) -> float | None:
    """Work on one batch. Gives the delay after which to call again, or None if there is no need."""
    name = f"{lane}:{channel}"
    coordination = workspace.coordination
    async with coordination.lease(name) as granted:
        if not granted or await is_held_back(workspace, lane, channel):
            return None
        batch = take_batch(await workspace.messages.unread(lane, channel, BATCH_MESSAGES))
        has_room = lane is Lane.LIVE and 0 < len(batch) < BATCH_MESSAGES
        if wait_s := await wait_for_more(workspace, name, batch, has_room=has_room):
            return wait_s
        try:
            if batch:
                await _read(workspace, lane, batch)
        except read_ahead.NotReadyError:
            await coordination.pause(name, read_ahead.POLL_S)
            return read_ahead.POLL_S + 0.05
        except StoreError:
            raise
        except (RateLimitedError, SetupError) as error:
            # No message is at fault, so none is counted as failing.
            delay = error.retry_after_s if isinstance(error, RateLimitedError) else _SETUP_PAUSE_S
            await coordination.pause(EXTRACTION, delay, str(error))
            log.warning("extraction paused", error=type(error).__name__, seconds=delay)
            return min(delay, _SETUP_PAUSE_S) + 0.05
        except Exception as error:
            delay = await _count_failure(workspace, batch[0], error)
            await coordination.pause(name, delay)
            return delay + 0.05
    # Checked after the lease is free: a job that found it taken has left its message to us.
    return 0.0 if await workspace.messages.unread(lane, channel, 1) else None


async def is_held_back(workspace: Workspace, lane: Lane, channel: str) -> bool:
    pauses = [await workspace.coordination.paused(n) for n in (EXTRACTION, f"{lane}:{channel}")]
    return pauses != [None, None]


async def _read(workspace: Workspace, lane: Lane, batch: list[Stored]) -> None:
    await workspace.sync()
    sent = await read_ahead.sent_for(workspace, batch[0]) if lane is Lane.IMPORT else None
    batch = [stored for stored in batch if not sent or stored.message.id in sent.message_ids]
    messages = [stored.message.without_sealed() for stored in batch]
    answered = await read_ahead.answer_to(workspace, sent, messages) if sent else None
    request, replied = answered or (await build_request(workspace, messages), None)
    by_code, asked = to_be_read(workspace, request)
    if replied is None:
        replied = await workspace.reasoner.extract(asked) if asked.messages else ()
    read = [*by_code, *replied]
    view = workspace.view_from(messages[0].channel)
    # What a reasoner makes of a placeholder is a guess.
    statements = [
        s
        for s in read
        if isinstance(s, ItemReading)
        or not any(has_stand_in(t.text) for t in (s.subject, s.object))
    ]
    statements += read_sealed(view, [stored.message for stored in batch])
    sound = validate(statements, request, view)
    add_checkboxes(sound, request, view, workspace.directory)
    await commit_statements(workspace, batch, sound, request.context, quiet=lane is Lane.IMPORT)
    if sent:
        await read_ahead.strike_off(workspace, sent)
    log.info("consolidated", messages=len(batch), claims=sum(map(len, sound.statements.values())))


async def commit_statements(
    workspace: Workspace,
    batch: list[Stored],
    sound: Validated,
    context: tuple[Message, ...] = (),
    *,
    quiet: bool,
) -> None:
    """Resolve, check and store what was read, unless a message has changed since it was read."""
    async with workspace.writing() as changes:
        texts = {m.id: m.text for m in (*context, *(stored.message for stored in batch))}
        now = await workspace.messages.stored(texts)
        changed = {id_ for id_ in texts if id_ not in now or now[id_].message.text != texts[id_]}
        draft, erased = RecordIndex(workspace.ledger.index), await erased_names(workspace)
        item_ids: dict[str, str] = {}
        # The provisional ids of items whose messages must be read again.
        put_off: set[str] = set()
        for stored in batch:
            message = stored.message
            read = erased.kept(message, sound.statements.get(message.id, []))
            leaned_on = {id_ for statement in read for id_ in statement.context_ids}
            is_stale = message.id in changed or now[message.id].todo != stored.todo
            if is_stale or leaned_on & changed or any(s.item in put_off for s in read):
                put_off |= {s.item for s in read if raises(s) and is_provisional(s.item)}
                continue
            silent = quiet or message.is_from_app
            if message.channel in workspace.directory.channels:
                await _stage(
                    workspace, changes, draft, now[message.id], read, item_ids, quiet=silent
                )
            left_out = sound.left_out(message.id)
            if left_out and not silent:
                report_left_out(changes, message, left_out)
            changes.progress[message.id] = Progress.read(left_out)


async def _stage(
    workspace: Workspace,
    changes: Changes,
    draft: RecordIndex,
    stored: Stored,
    statements: list[Statement],
    item_ids: dict[str, str],
    *,
    quiet: bool,
) -> None:
    message = stored.message
    old = workspace.ledger.index.claims("message", message.id)
    if message.abridged and stored.reread:
        statements = restated(statements, old)
    reading = await resolve(workspace, draft, message, [s for s in statements if not s.item])
    of_items = [statement for statement in statements if statement.item]
    reading.item_claims.extend(await resolve_items(workspace, draft, message, of_items, item_ids))
    new = [*reading.claims, *reading.item_claims]
    if old or new:
        changes.claims[message.id] = [*new, *(claim for claim in old if claim.given)]
        changes.stale_cards |= cards_touched_by(workspace, [*old, *new])
    if new and not stored.reread:
        changes.audit(message.sender, "taught", message.id)
    if not (quiet or stored.reread):
        await stage_reaction(workspace, changes, message, reading.item_claims)
    report(workspace, changes, draft, stored, reading, quiet=quiet)


async def _count_failure(workspace: Workspace, stored: Stored, error: Exception) -> float:
    # Our own errors describe the cause. Any other may quote the message.
    failure = str(error) if isinstance(error, CairnError) else type(error).__name__
    log.warning("reading failed", message=stored.message.id, exc_info=error)
    changes = Changes()
    if stored.attempts >= len(_BACKOFF_S):
        changes.progress[stored.message.id] = Progress.parked(failure)
        await workspace.commit(changes)
        return 0.0
    again = Progress(stored.todo, reread=stored.reread, attempts=stored.attempts + 1)
    changes.progress[stored.message.id] = again
    await workspace.commit(changes)
    return _BACKOFF_S[stored.attempts]
