"""Show that the bot is working, when an answer takes long enough to notice."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from bots.slack.directory import SlackDirectory, raw_id
from core.attachments.uploads import Upload
from core.model.errors import CairnError
from core.transfer.slack_markup import is_ts

NOTICEABLE_S = 0.7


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
        workspace = directory.workspace
        upload = await workspace.documents.get(Upload, message_id)
        stored = upload or (await workspace.messages.stored([message_id])).get(message_id)
        ts = raw_id(stored.message.thread or message_id) if stored else ""
        if is_ts(ts):
            method, where = "assistant.threads.setStatus", {"channel_id": channel, "thread_ts": ts}
            await directory.api.post(
                method, **where, status=f"is {'reading' if upload else 'thinking'}…"
            )
            await done.wait()
            # Slack clears it only for a reply in the thread, and a direct chat's is in the flow.
            await directory.api.post(method, **where, status="")
