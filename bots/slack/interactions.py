"""Buttons, `/cairn` and the Home tab."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from bots.slack import inbound, render
from bots.slack.api import Json
from bots.slack.directory import SlackDirectory, is_joined
from core.conversation import intake
from core.conversation.presses import Pressed, press
from core.conversation.turn import respond
from core.model.errors import CairnError
from core.model.records import Message, derived_id
from core.model.replies import bold, line, say
from core.tools.help import STARTERS
from core.tools.home import home
from core.transfer.slack_markup import is_id, slack_id, to_plain

# Work that can wait until its request has been acknowledged.
FollowUp = Callable[[], Awaitable[object]]

_ELSEWHERE = "I'm not in this conversation, so I'll take that up in our direct chat."


def is_slash_command(message_id: str | None) -> bool:
    return ":command:" in (message_id or "")


async def take_command(directory: SlackDirectory, body: Json) -> tuple[str, FollowUp | None]:
    """Store `/cairn …` as a message to the bot. Gives words for the acknowledgement, too."""
    user, channel, markup = body.get("user_id", ""), body.get("channel_id", ""), body.get("text")
    identity = directory.identity
    # On Enterprise Grid, `team_id` is that of the workspace that the person has open.
    sibling = identity.enterprise_id and body.get("enterprise_id") == identity.enterprise_id
    if not (
        (sibling or body.get("team_id") == identity.team_id) and is_id(user) and is_id(channel)
    ):
        return "This Cairn serves another Slack workspace.", None
    await directory.workspace.sync()
    now = time.time()
    site = await directory.site({"user": user, "text": markup}, now)
    info = await directory.describe(channel)
    here = info is not None and is_joined(info) and await directory.channel(channel) is not None
    if not here:
        channel = await directory.direct_chat(user)
    plain = to_plain(markup or "", site)
    message = Message(
        id=slack_id(channel, "command", derived_id(body["trigger_id"])),
        channel=slack_id(channel),
        author=slack_id(user),
        author_name=site.people[user],
        at=now,
        text=plain.text or "help",
        mentions=plain.mentions,
        addressed=True,
    )
    waiting = [message.id] if await intake.receive(directory.workspace, message) else []
    return "" if here else _ELSEWHERE, partial(inbound.reply, directory, channel, waiting)


async def take_press(directory: SlackDirectory, body: Json) -> FollowUp | None:
    action, user = body["actions"][0], body["user"]["id"]
    option = render.option_of(action.get("action_id", ""))
    if option is None or not is_id(user):
        return None
    channel = (body.get("channel") or {}).get("id")
    await directory.workspace.sync()
    now = time.time()
    await directory.site({"user": user}, now)
    where = slack_id(channel) if channel else None
    prompt_id = action.get("value", "")
    workspace, press_id = directory.workspace, action.get("action_ts")
    pressed = await press(workspace, prompt_id, option, slack_id(user), now, where, press_id)
    return None if channel and pressed.decided else partial(_after_press, directory, body, pressed)


async def _after_press(directory: SlackDirectory, body: Json, pressed: Pressed) -> None:
    user, channel = body["user"]["id"], (body.get("channel") or {}).get("id")
    if pressed.respond_to and channel:
        await inbound.reply(directory, channel, [pressed.respond_to])
    elif pressed.respond_to:
        await respond(directory.workspace, pressed.respond_to)
    if channel is None:
        notice = "I've replied under Messages." if pressed.respond_to else pressed.notice
        await publish_home(directory, user, notice)
    elif pressed.notice:
        thread = body.get("container", {}).get("thread_ts")
        await whisper(directory, channel, user, pressed.notice, thread)


async def whisper(
    directory: SlackDirectory, channel: str, user: str, text: str, thread: str | None
) -> None:
    """A few words that only one person sees, and that Slack does not keep."""
    content = render.one_message(say(text))
    await directory.api.patient().post(
        "chat.postEphemeral", channel=channel, user=user, thread_ts=thread, **content
    )


async def suggest_prompts(directory: SlackDirectory, channel: str) -> None:
    """Only an app that is declared as an agent has the scope, and a place to show them."""
    if "assistant:write" in (directory.identity.scopes or ()):
        prompts = [{"title": words, "message": words} for words in STARTERS]
        await directory.api.patient().post(
            "assistant.threads.setSuggestedPrompts", channel_id=channel, prompts=prompts
        )


async def publish_home(directory: SlackDirectory, user: str, notice: str = "") -> None:
    now = time.time()
    await directory.site({"user": user}, now)
    with suppress(CairnError):
        # The replies to its buttons go to the direct chat.
        await directory.direct_chat(user)
        await directory.confirm_person(user)
    replies = await home(directory.workspace, slack_id(user), now)
    view = render.home_view([say(line(bold(notice))), *replies] if notice else replies)
    await directory.api.patient().post("views.publish", user_id=user, view=view)
