"""Show that the bot is working, when an answer takes long enough to notice."""

import asyncio
import warnings
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

from bots.slack.directory import SlackDirectory, raw_id
from core.attachments.uploads import Upload
from core.model.errors import CairnError
from core.model.records import ChannelKind
from core.transfer.slack_markup import is_ts

NOTICEABLE_S = 0.7
_Call = Callable[[], Awaitable[object]]

# Its successor is only for apps that are declared as agents, which guests can't use.
warnings.filterwarnings("ignore", "assistant.threads.setStatus is deprecated")


@asynccontextmanager
async def working(directory: SlackDirectory, channel: str, message_id: str) -> AsyncIterator[None]:
    done = asyncio.Event()
    showing = asyncio.create_task(_show_until(done, directory, channel, message_id))
    try:
        yield
        done.set()
        await showing
    finally:
        showing.cancel()


async def _show_until(
    done: asyncio.Event, directory: SlackDirectory, channel: str, message_id: str
) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(done.wait(), NOTICEABLE_S)
        return
    # The answer comes all the same.
    with suppress(CairnError):
        if calls := await _sign(directory, channel, message_id):
            await calls[0]()
            await done.wait()
            await calls[1]()


async def _sign(
    directory: SlackDirectory, channel: str, message_id: str
) -> tuple[_Call, _Call] | None:
    """The calls that show it and take it away."""
    workspace, post, known = directory.workspace, directory.api.post, directory.known(channel)
    upload = await workspace.documents.get(Upload, message_id)
    stored = upload or (await workspace.messages.stored([message_id])).get(message_id)
    # Words that didn't mention the bot may get no answer.
    if not (stored and stored.message.addressed and known):
        return None
    thread, granted = stored.message.thread, directory.identity.scopes or ()
    if not is_ts(ts := raw_id(thread or message_id)):
        return None
    # A status shows inside a thread, and a direct chat's answer comes outside one.
    if not thread and known.kind is ChannelKind.DIRECT and "reactions:write" in granted:
        eyes = {"channel": channel, "timestamp": ts, "name": "eyes"}
        return partial(post, "reactions.add", **eyes), partial(post, "reactions.remove", **eyes)
    method, on, off = "assistant.threads.setStatus", "is reading…" if upload else "is thinking…", ""
    if "assistant:write" in granted:
        method, on, off = "agents.sessions.setStatus", "processing", "active"
    status = partial(post, method, channel_id=channel, thread_ts=ts)
    return partial(status, status=on), partial(status, status=off)
