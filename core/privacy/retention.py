"""Delete messages, and with them their facts, once they are older than the setting allows."""

import time

from core.clock import DAY_S
from core.privacy.erasure import delete_in_pages
from core.records import Message
from core.workspace import Workspace


def is_past_retention(workspace: Workspace, message: Message) -> bool:
    days = workspace.services.settings.retention_days
    return days is not None and message.at < time.time() - days * DAY_S


async def expire(workspace: Workspace, now: float) -> None:
    days = workspace.services.settings.retention_days
    while days and (old := await workspace.messages.older_than(now - days * DAY_S)):
        await delete_in_pages(workspace, old)
