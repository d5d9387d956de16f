"""Read from a channel's history what events never brought: messages, edits and deletions."""

import time
from dataclasses import dataclass
from operator import itemgetter

import structlog

from bots.slack import inbound
from bots.slack.api import Json, RefusedError
from bots.slack.directory import SlackDirectory, raw_id
from core.model.clock import DAY_S, HOUR_S
from core.model.errors import InputError, TransientError
from core.model.records import ChannelKind, Document, Message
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
_RECENT_S = 2 * HOUR_S
# A message this new may still be on its way.
IN_FLIGHT_S = 60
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


@dataclass(frozen=True, slots=True)
class Gap:
    """What one conversation's history holds that the store does not."""

    channel: str
    read_at: float
    # New and edited messages, each with the time at which that happened.
    missed: list[tuple[float, Json]]
    # Their `ts`.
    deleted: list[str]


async def shows_a_gap(directory: SlackDirectory, channel: str) -> bool:
    """A cheap look for a recent message that no event brought, as when a socket dies unnoticed."""
    workspace, known, now = directory.workspace, directory.known(channel), time.time()
    bookmark = await workspace.documents.get(Bookmark, slack_id(channel))
    direct = known is not None and known.kind is ChannelKind.DIRECT
    if bookmark is None or (direct and not await _stored(workspace, channel, now, now, 1)):
        return False
    span = {"oldest": max(bookmark.at, now - _RECENT_S), "latest": now - IN_FLIGHT_S}
    page = await directory.api.get(
        "conversations.history", channel=channel, **{k: f"{at:.6f}" for k, at in span.items()}
    )
    spoken = {
        slack_id(channel, payload["ts"])
        for payload in page["messages"]
        if payload.get("text") and not await inbound.reason_to_skip(directory, payload)
    }
    return bool(spoken - await workspace.messages.seen(spoken))


async def find_gap(directory: SlackDirectory, channel: str, *, every_thread: bool) -> Gap:
    workspace, started = directory.workspace, time.time()
    bookmark = await workspace.documents.get(Bookmark, slack_id(channel))
    since = bookmark.at if bookmark else started
    # Read first, so that everything in it should be in the history too.
    stored = await _stored(workspace, channel, since, started, _MOST_COMPARED)
    history = await directory.api.listed(
        "conversations.history", "messages", channel=channel, oldest=f"{since - LOOK_BACK_S:.6f}"
    )
    threads = _threads_to_read(history, stored, since, every_thread=every_thread)
    found = {payload["ts"]: payload for payload in history}
    for thread in sorted(threads):
        found |= {
            payload["ts"]: payload for payload in await replies_to(directory, channel, thread)
        }
    if (joined_at := _joined_at(history, directory.identity.bot_user)) > since:
        await note_joining(workspace, channel, joined_at)
        since = joined_at
    for payload in found.values():
        await inbound.take_file_deletions(directory, channel, payload)
    covered = {_ts(m) for m in stored if m.thread is None or raw_id(m.thread) in threads}
    absent = sorted(filter(None, covered - found.keys()))
    deleted = [ts for ts in absent if await _was_deleted(directory, channel, ts)]
    return Gap(channel, started, await _missed(workspace, channel, found, stored, since), deleted)


async def fill(directory: SlackDirectory, gaps: list[Gap]) -> None:
    """In the order said, across conversations, so that an `opt out` holds for what came after."""
    missed = [(at, gap.channel, payload) for gap in gaps for at, payload in gap.missed]
    unfinished = set()
    for _, channel, payload in sorted(missed, key=itemgetter(0)):
        try:
            taken = await inbound.take_message(directory, channel, payload)
            await inbound.finish(directory, channel, taken)
        except TransientError:
            raise
        except InputError:
            log.warning("message refused", message=slack_id(channel, payload["ts"]))
        except Exception as error:
            # It holds up no other, and the next round tries it again.
            log.error("message failed", message=slack_id(channel, payload["ts"]), exc_info=error)
            unfinished.add(channel)
    for gap in gaps:
        for ts in gap.deleted:
            taken = await inbound.take_deletion(directory, gap.channel, ts)
            await inbound.finish(directory, gap.channel, taken)
        if gap.channel not in unfinished:
            await _advance(directory.workspace, slack_id(gap.channel), gap.read_at - _OVERLAP_S)


async def _stored(
    workspace: Workspace, channel: str, since: float, until: float, limit: int
) -> list[Message]:
    """By id, which holds the time of posting. A forward's `at` is its original's."""
    low, high = (slack_id(channel, f"{at:.6f}") for at in (since - LOOK_BACK_S, until))
    return await workspace.messages.with_ids(slack_id(channel), low, high, limit)


def _threads_to_read(
    history: list[Json], stored: list[Message], since: float, *, every_thread: bool
) -> set[str]:
    active = since - ACTIVE_THREAD_S
    listed = {payload["ts"] for payload in history}
    threads = {p["ts"] for p in history if float(p.get("latest_reply") or 0) > active}
    for message in stored:
        is_active = every_thread or float(_ts(message) or 0) > active
        if message.thread and (is_active or raw_id(message.thread) not in listed):
            threads.add(raw_id(message.thread))
    return threads


async def replies_to(directory: SlackDirectory, channel: str, ts: str) -> list[Json]:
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
) -> list[tuple[float, Json]]:
    recent = [slack_id(channel, ts) for ts in found if float(ts) > since]
    unseen = map(raw_id, set(recent) - await workspace.messages.seen(recent))
    missed = {ts: float(ts) for ts in unseen}
    for message in stored:
        if payload := found.get(_ts(message) or ""):
            edited_at = float((payload.get("edited") or {}).get("ts") or 0)
            if edited_at > (message.edited_at or 0) or payload.get("subtype") == "tombstone":
                missed.setdefault(payload["ts"], edited_at)
    return [(at, found[ts]) for ts, at in missed.items()]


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
