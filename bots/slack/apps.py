"""The posts of other apps, in the channels where an admin has named them."""

from dataclasses import replace

from bots.slack.api import Json
from bots.slack.directory import SlackDirectory
from core.model import limits
from core.model.records import APP_AUTHOR, Message, derived_id
from core.model.text import name_key
from core.store.listening import listening_in
from core.transfer.slack_markup import app_markup, is_ts, slack_id, to_messages

_POSTED = (None, "bot_message", "thread_broadcast", "file_share")


def names_of(payload: Json) -> list[str]:
    """The name that the post shows, which for a workflow is its own, and then its app's."""
    profile = payload.get("bot_profile")
    names = payload.get("username"), profile.get("name") if isinstance(profile, dict) else None
    return [name for name in names if isinstance(name, str) and name.strip()]


def is_own(directory: SlackDirectory, payload: Json) -> bool:
    identity = directory.identity
    return payload.get("user") == identity.bot_user or payload.get("bot_id") == identity.bot_id


async def heard(directory: SlackDirectory, channel: str, payload: Json) -> Message | None:
    names = set(map(name_key, names_of(payload)))
    wanted = (await listening_in(directory.workspace, slack_id(channel))).apps if names else ()
    is_wanted = not names.isdisjoint(map(name_key, wanted))
    return await message_of(directory, channel, payload) if is_wanted else None


async def message_of(directory: SlackDirectory, channel: str, payload: Json) -> Message | None:
    """Whatever it says, it is never addressed to the bot. None for the bot's own."""
    is_post = payload.get("subtype") in _POSTED and is_ts(payload.get("ts"))
    if not is_post or is_own(directory, payload):
        return None
    spoken = {key: payload.get(key) for key in ("ts", "thread_ts", "edited")}
    spoken |= {"user": directory.identity.bot_user, "text": app_markup(payload)}
    [message] = to_messages(spoken, channel, await directory.site(spoken, float(payload["ts"])))
    name = next(iter(names_of(payload)), "an app")
    return replace(
        message,
        author=f"{APP_AUTHOR}{derived_id(name_key(name))}",
        author_name=name,
        text=message.text[: limits.MESSAGE_CHARACTERS],
        addressed=False,
    )
