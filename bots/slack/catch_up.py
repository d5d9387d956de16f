"""Read from a channel's history what events never brought: messages, edits and deletions."""

import time
from dataclasses import dataclass

import structlog

from bots.slack import inbound
from bots.slack.api import Json, RefusedError
from bots.slack.directory import SlackDirectory, raw_id
from core.model.clock import DAY_S, HOUR_S
from core.model.errors import InputError
from core.model.records import Document, Message
from core.store.changes import Changes
from core.tools.help import introduce
from core.transfer.slack_markup import is_ts, slack_id
from core.workspace import Workspace

log = structlog.get_logger()

# History lists a thread under its first message, and shows an edit in the edited message's place,
# so it is read from well before the gap.
LOOK_BACK_S = 14 * DAY_S
# A thread that was active this long before the gap is read again, for its edits and deletions.
ACTIVE_THREAD_S = DAY_S
# Slack's clock is not ours.
_OVERLAP_S = 300
_MOST_COMPARED = 5_000
_ALL_CHANNELS = "slack"


@dataclass(frozen=True, kw_only=True)
class Bookmark(Document):
    """Whatever Slack had before `at` has been read, or was said before the bot joined."""

    KIND = "slack-bookmark"

    at: float


async def note_joining(workspace: Workspace, channel: str, at: float) -> None:
    """The bot joined: it says hello, and never reads what was said before."""
    await _advance(workspace, slack_id(channel), at)
    # The event and the history's notice of one joining differ by a moment.
    await introduce(workspace, slack_id(channel), str(int(at // HOUR_S)))


async def note_start(workspace: Workspace, channels: list[str], listed_at: float) -> None:
    """Bookmark the channels that are new since the last listing. The first listing is now."""
    last = await workspace.documents.get(Bookmark, _ALL_CHANNELS)
    marked = {bookmark.id for bookmark in await workspace.documents.find(Bookmark)}
    changes = Changes()
    for channel_id in set(map(slack_id, channels)) - marked:
        changes.put(Bookmark(id=channel_id, at=last.at if last else listed_at))
    changes.put(Bookmark(id=_ALL_CHANNELS, at=listed_at))
    await workspace.commit(changes)


async def catch_up(directory: SlackDirectory, channel: str) -> None:
    workspace, channel_id, started = directory.workspace, slack_id(channel), time.time()
    bookmark = await workspace.documents.get(Bookmark, channel_id)
    since = bookmark.at if bookmark else started
    oldest = f"{since - LOOK_BACK_S:.6f}"
    # Read first, so that everything in it should be in the history too. An id holds the time of
    # posting, which for a forward is not its `at`.
    span = slack_id(channel, oldest), slack_id(channel, f"{started:.6f}")
    stored = await workspace.messages.with_ids(channel_id, *span, _MOST_COMPARED)
    history = await directory.api.listed(
        "conversations.history", "messages", channel=channel, oldest=oldest
    )
    threads = _threads_to_read(history, stored, since)
    found = {payload["ts"]: payload for payload in history}
    for thread in sorted(threads):
        found |= {payload["ts"]: payload for payload in await _replies(directory, channel, thread)}
    if (joined_at := _joined_at(history, directory.identity.bot_user)) > since:
        await note_joining(workspace, channel, joined_at)
        since = joined_at
    # In the order said, so that a `pause` holds for what came after it.
    for payload in await _missed(workspace, channel, found, stored, since):
        try:
            taken = await inbound.take_message(directory, channel, payload)
        except InputError:
            log.warning("message refused", message=slack_id(channel, payload["ts"]))
        else:
            await inbound.finish(directory, channel, taken)
    for message in stored:
        ts = _ts(message)
        covered = message.thread is None or raw_id(message.thread) in threads
        if ts and covered and ts not in found and await _was_deleted(directory, channel, ts):
            taken = await inbound.take_deletion(directory, channel, ts)
            await inbound.finish(directory, channel, taken)
    await _advance(workspace, channel_id, started - _OVERLAP_S)


def _threads_to_read(history: list[Json], stored: list[Message], since: float) -> set[str]:
    active = since - ACTIVE_THREAD_S
    listed = {payload["ts"] for payload in history}
    threads = {p["ts"] for p in history if float(p.get("latest_reply") or 0) > active}
    for message in stored:
        if message.thread and (
            float(_ts(message) or 0) > active or raw_id(message.thread) not in listed
        ):
            threads.add(raw_id(message.thread))
    return threads


async def _replies(directory: SlackDirectory, channel: str, ts: str) -> list[Json]:
    try:
        return await directory.api.listed(
            "conversations.replies", "messages", channel=channel, ts=ts
        )
    except RefusedError as error:
        if error.code != "thread_not_found":
            raise
        return []


def _joined_at(history: list[Json], bot_user: str) -> float:
    joins = (p for p in history if p.get("subtype") in ("channel_join", "group_join"))
    return max((float(p["ts"]) for p in joins if p.get("user") == bot_user), default=0.0)


async def _missed(
    workspace: Workspace, channel: str, found: dict[str, Json], stored: list[Message], since: float
) -> list[Json]:
    held = set(map(_ts, stored))
    recent = [slack_id(channel, ts) for ts in found if float(ts) > since]
    unseen = set(map(raw_id, set(recent) - await workspace.messages.seen(recent)))

    def changed(payload: Json) -> bool:
        edited_at = float((payload.get("edited") or {}).get("ts") or 0)
        return edited_at > since or payload.get("subtype") == "tombstone"

    missed = [
        ts for ts, payload in found.items() if ts in unseen or (ts in held and changed(payload))
    ]
    return [found[ts] for ts in sorted(missed, key=float)]


async def _was_deleted(directory: SlackDirectory, channel: str, ts: str) -> bool:
    """A deletion can't be undone, so being absent from the history is not proof enough."""
    try:
        await directory.api.get("chat.getPermalink", channel=channel, message_ts=ts)
    except RefusedError as error:
        if error.code != "message_not_found":
            raise
        # With nothing older left either, it is Slack's retention that took it, not a person.
        older = await directory.api.get(
            "conversations.history", channel=channel, latest=ts, limit=1
        )
        return bool(older["messages"] or older["has_more"])
    return False


def _ts(message: Message) -> str | None:
    """None for a slash command or a press, which no history holds."""
    ts = raw_id(message.id.removesuffix(":shared"))
    return ts if is_ts(ts) else None


async def _advance(workspace: Workspace, channel_id: str, at: float) -> None:
    bookmark = await workspace.documents.get(Bookmark, channel_id)
    if bookmark is None or bookmark.at < at:
        changes = Changes()
        changes.put(Bookmark(id=channel_id, at=at))
        await workspace.commit(changes)
