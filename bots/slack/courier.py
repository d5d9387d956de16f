"""Carry the outbox's replies and cards to Slack."""

import base64
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import structlog

from bots.slack import render, scopes
from bots.slack.api import Json, MissingScopeError, RefusedError, slack_errors
from bots.slack.directory import SlackDirectory, raw_id
from bots.slack.interactions import is_slash_command
from core.model.clock import DAY_S
from core.model.errors import CairnError, RateLimitedError
from core.model.records import ChannelKind, derived_id
from core.model.replies import Reaction, Reply, line, say
from core.store.outbox import Destination
from core.transfer.slack_markup import is_ts

log = structlog.get_logger()

# Slack allows about one message a second in each channel.
SEND_INTERVAL_S = 1.0
# Only some people may post in the channel, the thread is locked, or the asker is only looking in.
_RESTRICTED = ("restricted_action", "cannot_reply_to_message", "user_not_in_channel")
_EMOJI = {Reaction.TASK: "writing_hand", Reaction.DECISION: "handshake"}


@dataclass(frozen=True, slots=True)
class _Place:
    channel: str
    thread: str | None = None
    # The one user who sees it, for the reply to a slash command.
    only_for: str | None = None
    notify: str | None = None


class SlackCourier:
    platform = "slack"

    def __init__(self, directory: SlackDirectory) -> None:
        self._directory = directory
        self._workspace = directory.workspace
        self._api = directory.api

    def interval_s(self, to: Destination) -> float:
        return SEND_INTERVAL_S

    async def post(self, to: Destination, reply: Reply) -> str:
        if reply.reaction:
            return await self._react(to, _EMOJI[reply.reaction])
        try:
            return await self._post(to, reply)
        except RefusedError as error:
            known = self._workspace.directory.channels.get(to.channel)
            in_a_channel = known is not None and known.kind is not ChannelKind.DIRECT
            if not (error.code.startswith(_RESTRICTED) and in_a_channel and _may_go_direct(to)):
                raise
        why = line("Slack doesn't let me post that where it belongs, so here it is.")
        return await self._post(replace(to, direct=True), replace(reply, lines=(why, *reply.lines)))

    async def _post(self, to: Destination, reply: Reply) -> str:
        await self._workspace.sync()
        place = await self._place(to, reply)
        if reply.is_card:
            contents = [render.one_message(reply, place.notify)]
        else:
            has_words = reply.text.strip() or reply.buttons
            contents = render.messages(reply, place.notify) if has_words else []
        steps = [partial(self._post_message, place, content) for content in contents]
        if reply.attachment:
            steps.append(partial(self._upload, place, reply))
        ts = await self._next_step(derived_id(repr(to), repr(reply)), steps) if steps else ""
        if to.reply_to and to.channel and place.channel != raw_id(to.channel):
            await self._point_to_direct_chat(to, reply)
        return f"{place.channel}:{ts}"

    async def update(self, posted: str, reply: Reply) -> None:
        channel, ts = posted.split(":")
        try:
            await self._api.post(
                "chat.update", channel=channel, ts=ts, parse="none", **render.one_message(reply)
            )
        except RefusedError as error:
            # Somebody deleted the card, so there is nothing left to redraw.
            if error.code != "message_not_found":
                raise

    async def _react(self, to: Destination, emoji: str) -> str:
        ts = raw_id((to.reply_to or "").removesuffix(":shared"))
        try:
            await self._api.post(
                "reactions.add", channel=raw_id(to.channel), timestamp=ts, name=emoji
            )
        except MissingScopeError:
            await scopes.say_missing(self._workspace, "reactions:write", to.person or "")
        except RefusedError as error:
            # The message may be gone, or have all the reactions that it can.
            log.info("reaction refused", error=error.code)
        return ""

    async def _place(self, to: Destination, reply: Reply) -> _Place:
        user = raw_id(to.person) if to.person and to.person.startswith("slack:") else None
        known = self._workspace.directory.channels.get(to.channel)
        in_direct_chat = known is not None and known.kind is ChannelKind.DIRECT
        slashed = is_slash_command(to.reply_to) and not in_direct_chat
        # A message that only one person sees can't hold a file, or be redrawn.
        if user and (
            to.direct or not to.channel or (slashed and (reply.is_card or reply.attachment))
        ):
            channel = await self._directory.direct_chat(user)
            return _Place(
                channel, _thread(to, in_flow=True) if channel == raw_id(to.channel) else None
            )
        if slashed:
            return _Place(raw_id(to.channel), _thread(to, in_flow=True), only_for=user)
        unasked = reply.is_card or to.reply_to is None
        notify = user if unasked and not in_direct_chat else None
        return _Place(raw_id(to.channel), _thread(to, in_flow=in_direct_chat), notify=notify)

    async def _next_step(self, key: str, steps: Sequence[Callable[[], Awaitable[str]]]) -> str:
        """Send one part of a reply. The outbox comes back for the next, from any adapter."""
        if len(steps) == 1:
            return await steps[0]()
        coordination, name = self._workspace.coordination, f"slack:parts:{key}"
        sent = int(await coordination.paused(name) or 0)
        ts = await steps[sent]()
        if sent + 1 < len(steps):
            await coordination.pause(name, DAY_S, str(sent + 1))
            raise RateLimitedError("The next part must wait its turn.", SEND_INTERVAL_S)
        await coordination.resume(name)
        return ts

    async def _post_message(self, place: _Place, content: Json) -> str:
        where = {"channel": place.channel, "thread_ts": place.thread}
        if place.only_for:
            await self._api.post("chat.postEphemeral", user=place.only_for, **where, **content)
            return ""
        plain = {"mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
        return str((await self._api.post("chat.postMessage", **where, **plain, **content))["ts"])

    async def _upload(self, place: _Place, reply: Reply) -> str:
        with slack_errors():
            await self._api.client.files_upload_v2(
                channel=place.channel,
                thread_ts=place.thread,
                filename=reply.filename,
                file=base64.b64decode(reply.attachment or ""),
            )
        return ""

    async def _point_to_direct_chat(self, to: Destination, reply: Reply) -> None:
        """Whoever asked in a channel learns, once, that the reply went elsewhere."""
        if not (reply.private or is_slash_command(to.reply_to)):
            return
        # The reply itself has gone, so a failure here must not have it sent again.
        with suppress(CairnError):
            if await self._workspace.coordination.count(f"slack:pointed:{to.reply_to}", 600) == 1:
                thread = raw_id(to.thread) if to.thread else None
                place = _Place(raw_id(to.channel), thread, only_for=raw_id(to.person or ""))
                note = render.one_message(say("I've replied in our direct chat."))
                await self._post_message(place, note)


def _may_go_direct(to: Destination) -> bool:
    return not to.direct and (to.person or "").startswith("slack:")


def _thread(to: Destination, *, in_flow: bool) -> str | None:
    """The thread that the message is in, or else, unless `in_flow`, the one that starts there."""
    parent = to.thread or (None if in_flow else to.reply_to)
    ts = raw_id((parent or "").removesuffix(":shared"))
    return ts if is_ts(ts) else None
