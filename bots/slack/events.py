"""What each event of the Events API means. When `take_event` returns, it may be acknowledged."""

import re
from collections.abc import Awaitable, Callable
from functools import partial

import structlog

from bots.slack import inbound, lifecycle
from bots.slack.api import Json
from bots.slack.catch_up import note_joining
from bots.slack.directory import SlackDirectory
from bots.slack.interactions import FollowUp, publish_home, suggest_prompts
from core.model.audience import is_confirmed
from core.model.errors import InputError
from core.model.records import ChannelKind
from core.store.directory import set_membership
from core.transfer.slack_markup import SYSTEM_USERS, app_markup, is_id, is_ts, markup_of, slack_id

log = structlog.get_logger()

_CHANNEL_NOTICES = ("channel_convert_to_public", "channel_name", "group_name")
_ARCHIVE_NOTICES = ("channel_archive", "group_archive")
_CHANNEL_LINK = re.compile(r"<#(\w+)")


async def take_event(directory: SlackDirectory, body: Json) -> FollowUp | None:
    """Store what an event brings. Gives the work that can wait until it is acknowledged."""
    event = body["event"]
    handler = HANDLERS.get(event["type"])
    # In a shared channel the wrapper may name the sender's team; this one is the installation's.
    team_id = (body.get("authorizations") or [{}])[0].get("team_id")
    if handler is None or team_id not in (None, directory.identity.team_id):
        return None
    await directory.workspace.sync()
    if event["type"] in ("message", "app_mention"):
        await _narrow(directory, event, shared=bool(body.get("is_ext_shared_channel")))
    return await handler(directory, event)


async def _narrow(directory: SlackDirectory, event: Json, *, shared: bool) -> None:
    """A message can be the first sign that its channel has turned private or been shared."""
    known = directory.known(_id(event, "channel"))
    private = event.get("channel_type") in ("group", "mpim") or (
        event.get("subtype") == "channel_convert_to_private"
    )
    if known is None or known.kind is ChannelKind.DIRECT:
        return
    if (private and known.kind is ChannelKind.PUBLIC) or (shared and not known.shared):
        await directory.doubt(event["channel"], private=private, shared=shared)


async def _message(directory: SlackDirectory, event: Json) -> FollowUp | None:
    channel, subtype = event["channel"], event.get("subtype")
    if subtype == "message_deleted":
        taken = await inbound.take_deletion(directory, channel, _ts(event, "deleted_ts"))
        return partial(inbound.finish, directory, channel, taken)
    if subtype in _CHANNEL_NOTICES:
        return partial(directory.refresh, channel)
    if subtype in _ARCHIVE_NOTICES:
        # Slack may tell the bot in a direct message instead.
        link = _CHANNEL_LINK.search(markup_of(event)) if event.get("user") in SYSTEM_USERS else None
        await lifecycle.note_archiving(directory, link[1] if link else channel)
        return None
    if subtype == "message_changed":
        event, before = event["message"], event.get("previous_message") or {}
        await inbound.take_file_deletions(directory, channel, event)
        # A link's preview, or a new reply, also counts as a change.
        words = app_markup if event.get("bot_id") else markup_of
        edited = event.get("edited") and words(event) != words(before)
        if not edited and event.get("subtype") != "tombstone":
            return None
    taken = await inbound.take_message(directory, channel, event)
    return partial(inbound.finish, directory, channel, taken)


async def _member_joined(directory: SlackDirectory, event: Json) -> FollowUp | None:
    channel, user = _id(event, "channel"), _id(event, "user")
    if user == directory.identity.bot_user:
        known = await directory.refresh(channel, hurried=True)
        if known:
            await note_joining(directory.workspace, channel, float(_ts(event, "event_ts")))
        return partial(directory.refresh, channel) if known and not is_confirmed(known) else None
    known, person = (
        directory.known(channel),
        directory.workspace.directory.people.get(slack_id(user)),
    )
    if person is None or person.outsider:
        await directory.doubt(channel)
    elif known and known.kind is ChannelKind.PUBLIC:
        return None
    return partial(directory.refresh, channel)


async def _member_left(directory: SlackDirectory, event: Json) -> FollowUp | None:
    channel, user = _id(event, "channel"), _id(event, "user")
    if user == directory.identity.bot_user:
        return await _channel_changed(directory, event)
    known = directory.known(channel)
    await set_membership(directory.workspace, slack_id(channel), slack_id(user), member=False)
    if known is None or (known.kind is ChannelKind.PUBLIC and slack_id(user) not in known.members):
        return None
    return partial(directory.refresh, channel)


async def _channel_changed(directory: SlackDirectory, event: Json) -> FollowUp | None:
    channel = _id(event, "channel")
    if directory.known(channel) is None:
        return None
    if event["type"] in ("channel_deleted", "group_deleted", "group_unarchive"):
        await lifecycle.note_archive_ended(directory, channel)
    await directory.doubt(channel, private=event["type"] in ("channel_deleted", "group_deleted"))
    return partial(directory.refresh, channel)


async def _archived(directory: SlackDirectory, event: Json) -> None:
    await lifecycle.note_archiving(directory, _id(event, "channel"))


async def _id_changed(directory: SlackDirectory, event: Json) -> FollowUp | None:
    old, new = _id(event, "old_channel_id"), _id(event, "new_channel_id")
    if directory.known(old) is None:
        return None
    await directory.doubt(old, private=True)
    await lifecycle.note_new_id(directory, old, new)
    return partial(directory.refresh, new)


async def _user_changed(directory: SlackDirectory, event: Json) -> FollowUp | None:
    user = _id(event["user"], "id")
    changed = await directory.user_changed(event["user"])
    return partial(directory.confirm_person, user) if changed else None


async def _home_opened(directory: SlackDirectory, event: Json) -> FollowUp | None:
    if event.get("tab") == "messages":
        return partial(suggest_prompts, directory, _id(event, "channel"))
    opened = event.get("tab") == "home"
    return partial(publish_home, directory, _id(event, "user")) if opened else None


async def _access_ended(_: SlackDirectory, event: Json) -> None:
    log.error("Slack ended the app's access; run cairn doctor", reason=event["type"])


def _id(payload: Json, key: str) -> str:
    if not is_id(payload.get(key)):
        raise InputError(f"The event's {key} is not a Slack id.")
    return str(payload[key])


def _ts(payload: Json, key: str) -> str:
    if not is_ts(payload.get(key)):
        raise InputError(f"The event's {key} is not a Slack timestamp.")
    return str(payload[key])


HANDLERS: dict[str, Callable[[SlackDirectory, Json], Awaitable[FollowUp | None]]] = {
    "message": _message,
    "app_mention": _message,
    "member_joined_channel": _member_joined,
    "member_left_channel": _member_left,
    "channel_left": _channel_changed,
    "group_left": _channel_changed,
    "channel_deleted": _channel_changed,
    "group_deleted": _channel_changed,
    "group_archive": _archived,
    "group_unarchive": _channel_changed,
    "channel_id_changed": _id_changed,
    "channel_shared": _channel_changed,
    "channel_unshared": _channel_changed,
    "user_change": _user_changed,
    "app_home_opened": _home_opened,
    "app_uninstalled": _access_ended,
    "tokens_revoked": _access_ended,
}
