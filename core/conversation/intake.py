"""Messages, edits and deletions coming in. When a call returns, it is safe to acknowledge.

The author and the channel must be in the directory first: see `core.store.directory`.
"""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from core.consistency.item_ids import kept_through_edit
from core.conversation.worded_presses import worded_answer
from core.memory.exchanges import FRESH_S, last_exchange
from core.memory.recent_turns import turns_before
from core.model import limits
from core.model.audience import Audience
from core.model.clock import is_showable
from core.model.errors import InputError
from core.model.records import DecisionKind, Message, Role
from core.model.text import storable
from core.privacy.abridging import abridged, still_named
from core.privacy.deletion import stage_deletion, stage_files_deletion, withdraw_claims
from core.privacy.sealing import conceal, notice_of
from core.privacy.secrets.labels import may_be_bare_reply
from core.privacy.suppression import erased_until, is_erased, is_past_retention, tombstones_of
from core.reasoners.english.corrections import is_correction
from core.store.changes import Changes
from core.store.directory import check_id, clean_name
from core.store.messages import Lane, Progress, Stored
from core.store.outbox import Destination
from core.store.sending import send
from core.workspace import Workspace

# How long after an answer the asker's next words in its thread may be for the bot.
_FOLLOW_ON_S = 15 * 60


async def receive(workspace: Workspace, message: Message, *, may_follow_on: bool = False) -> bool:
    """Store a live message. True if it awaits a reply: acknowledge, then call `respond`.

    A redelivery changes nothing. `may_follow_on` is for platforms that answer in threads.
    """
    await workspace.sync()
    message = await cleaned(workspace, message)
    if not message.addressed and await _answers_the_bot(workspace, message):
        message = replace(message, addressed=True)
    if not message.text or is_erased(await erased_until(workspace), message):
        return False
    if not message.addressed and refusal(workspace, message):
        if not await workspace.messages.seen([message.id]):
            # A catch-up or an import must not bring it in after the pause has ended.
            await workspace.commit(Changes(deleted_messages=tombstones_of(message)))
        return False
    awaits_reply = message.addressed or (may_follow_on and await _follows_on(workspace, message))
    progress = Progress.awaiting_reply() if awaits_reply else Progress.unread(message, Lane.LIVE)
    if await workspace.messages.add([(message, progress)]):
        await workspace.wake_workers([progress])
    return awaits_reply


async def receive_history(workspace: Workspace, messages: Sequence[Message]) -> Counter[str]:
    """Store a batch for the import lane. Counts `imported`, and the rest by why it was skipped."""
    await workspace.sync()
    marks = await erased_until(workspace)
    counts: Counter[str] = Counter()
    rows = []
    previous: dict[str, Message] = {}
    for raw in messages:
        if len(raw.text) > limits.MESSAGE_CHARACTERS:
            counts["too_long"] += 1
            continue
        message = _checked(workspace, replace(raw, addressed=False, imported=True))
        earlier = previous.get(message.thread or message.channel)
        message = await conceal(workspace, message, [earlier] if earlier else [])
        previous[message.id] = previous[message.thread or message.channel] = message
        reason = "erased" if is_erased(marks, message) else refusal(workspace, message)
        if is_past_retention(workspace, message):
            reason = "past_retention"
        if reason or not message.text:
            counts[reason or "empty"] += 1
        else:
            rows.append((message, Progress.unread(message, Lane.IMPORT)))
    added = await workspace.messages.add(rows) if rows else set()
    await workspace.wake_workers([progress for message, progress in rows if message.id in added])
    return counts + Counter(imported=len(added), already_stored=len(rows) - len(added))


async def edit(workspace: Workspace, edited: Message) -> None:
    """Apply a message's new text. It keeps its time; `edited_at` orders competing edits."""
    await workspace.sync()
    edited = await cleaned(workspace, edited)
    if not await workspace.messages.seen([edited.id]):
        # The edit overtook its message, or the message was sent while the bot was away.
        await receive(workspace, edited)
    async with workspace.writing() as changes:
        stored = (await workspace.messages.stored([edited.id])).get(edited.id)
        if stored is None or (edited.edited_at or 0) < (stored.message.edited_at or 0):
            return
        old = stored.message
        if edited.text and refusal(workspace, old):
            await _abridge(workspace, changes, stored, edited)
        # An edit from a pause may be delivered again after it.
        elif not (old.abridged and edited.edited_at == old.edited_at):
            _reword(workspace, changes, stored, edited)


def _reword(workspace: Workspace, changes: Changes, stored: Stored, edited: Message) -> None:
    old = stored.message
    if not edited.text:
        _drop(workspace, changes, old)
        return
    message = replace(
        old,
        text=edited.text,
        mentions=edited.mentions,
        edited_at=edited.edited_at,
        sealed=edited.sealed,
        masked=edited.masked,
        abridged=False,
        correction=old.correction if (old.correction or "") in edited.text else None,
    )
    if message != old:
        changes.messages[old.id] = message
    if old.addressed and (notice := notice_of(message, since=old)):
        to = Destination(old.channel, old.thread, old.id, old.sender)
        send(changes, f"concealed:{old.id}:{stored.revision}", to, notice)
    if stored.learnable and message.text != old.text:
        withdraw_claims(workspace, changes, old.id)
        if claims := workspace.ledger.index.claims("message", old.id):
            changes.claims[old.id] = kept_through_edit(claims, message.text)
        changes.progress[old.id] = Progress.unread(message, Lane.LIVE)
        # An approval was for the old words.
        for decision in workspace.ledger.index.decisions("message", old.id):
            if decision.kind is DecisionKind.REVIEW:
                changes.decisions[decision.id] = None


async def _abridge(workspace: Workspace, changes: Changes, stored: Stored, edited: Message) -> None:
    """Store none of the new words. What the edit removed goes, and what it left stays."""
    old = stored.message
    if edited.text == old.text:
        return
    claims = workspace.ledger.index.claims("message", old.id)
    message = await asyncio.to_thread(abridged, old, edited, claims)
    if not message.text:
        _drop(workspace, changes, old)
        return
    changes.messages[old.id] = message
    if stored.learnable and message.text != old.text:
        withdraw_claims(workspace, changes, old.id)
        changes.claims[old.id] = still_named(claims, old.text, message.text)
        was_read = stored.todo is None or stored.reread
        changes.progress[old.id] = replace(Progress.unread(message, Lane.LIVE), reread=was_read)


def _drop(workspace: Workspace, changes: Changes, message: Message) -> None:
    stage_deletion(workspace, changes, message.id, message.channel)
    changes.deleted_messages |= tombstones_of(message)


async def delete(workspace: Workspace, message_id: str, channel: str) -> None:
    """Remove a message and its claims. It works before the message has arrived, too."""
    check_id(message_id)
    async with workspace.writing() as changes:
        stage_deletion(workspace, changes, message_id, channel)
        await stage_files_deletion(workspace, changes, message_id, channel)


def refusal(workspace: Workspace, message: Message) -> str | None:
    """Why a message may not be remembered, if it may not."""
    people = [workspace.directory.people.get(id_) for id_ in (message.author, message.sender)]
    channel = workspace.directory.channels[message.channel]
    if channel.opted_out or any(person and person.opted_out for person in people):
        return "opted_out"
    return "read_only" if people[1] and people[1].role is Role.READ_ONLY else None


async def _answers_the_bot(workspace: Workspace, message: Message) -> bool:
    """Whether it replies to a card, or to the bot's own question, without mentioning the bot."""
    if message.is_from_app:
        return False
    if worded_answer(workspace, message):
        return True
    if message.thread is None:
        return False
    exchange = await last_exchange(workspace, message.channel, message.sender)
    return bool(
        exchange
        and (exchange.topic or is_correction(message.text))
        and message.thread in (exchange.thread, exchange.question_id)
        # A question that the bot raised by itself may be answered much later.
        and (message.at - exchange.at < FRESH_S or not exchange.question_id)
    )


async def _follows_on(workspace: Workspace, message: Message) -> bool:
    """Whether the bot has just answered its sender in this thread, with nobody else since."""
    calls_someone = any(map(message.text.startswith, message.mentions))
    if message.thread is None or message.forwarded_by or calls_someone:
        return False
    turns = await turns_before(workspace, message)
    if not turns or message.at - turns[-1].at > _FOLLOW_ON_S:
        return False
    asked = (await workspace.messages.stored([turns[-1].message_id])).get(turns[-1].message_id)
    if asked is None or message.thread not in (asked.message.id, asked.message.thread):
        return False
    here = Audience(frozenset({message.channel}))
    said = await workspace.messages.in_thread(here, message.thread, message.at, 10)
    since = [each for each in said if each.at > asked.message.at and not each.is_from_app]
    # Once they have turned to someone else, the talk is with that person.
    return all(each.sender == message.sender and not each.mentions for each in since)


async def cleaned(workspace: Workspace, message: Message) -> Message:
    """The message as it may be stored. Cleaning it twice changes nothing more."""
    message = _checked(workspace, message)
    earlier = await _said_before(workspace, message) if may_be_bare_reply(message.text) else []
    return await conceal(workspace, message, earlier)


async def _said_before(workspace: Workspace, message: Message) -> list[Message]:
    """What it may be a reply to: what it quotes, the last word here, and its sender's question."""
    store, audience = workspace.messages, Audience(frozenset({message.channel}))
    if message.thread:
        recent = await store.in_thread(audience, message.thread, message.at, 2)
    else:
        recent = await store.between(audience, message.channel, message.at - FRESH_S, message.at, 2)
    exchange = await last_exchange(workspace, message.channel, message.sender)
    ids = [message.reply_to, message.thread, exchange.question_id if exchange else None]
    pointed_at = await store.stored(filter(None, ids))
    said = [*recent, *(stored.message for stored in pointed_at.values())]
    said = [m for m in said if m.channel == message.channel and m.order < message.order]
    last = sorted(said, key=lambda m: m.order)[-1:]
    return [m for m in said if m.id in (message.reply_to, message.thread)] + last


def _checked(workspace: Workspace, message: Message) -> Message:
    for id_ in (message.id, message.author, message.thread, message.reply_to):
        if id_ is not None:
            check_id(id_)
    if message.channel not in workspace.directory.channels:
        raise InputError("The message's channel is not known yet.")
    if not is_showable(message.at):
        raise InputError("The message's time is not a date.")
    if len(message.text) > limits.MESSAGE_CHARACTERS:
        raise InputError(
            f"A message may hold {limits.MESSAGE_CHARACTERS:,} characters. Send it in parts."
        )
    return replace(
        message,
        text=storable(message.text).strip(),
        author_name=clean_name(message.author_name),
        mentions={clean_name(name): person for name, person in message.mentions.items()},
    )
