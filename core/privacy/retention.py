"""Delete messages, and with them their facts, once they are older than the setting allows."""

from core.model.clock import DAY_S
from core.privacy.erasure import delete_in_pages
from core.store import unhandled
from core.workspace import Workspace


async def expire(workspace: Workspace, now: float) -> None:
    days = workspace.settings.retention_days
    while days and (old := await workspace.messages.older_than(now - days * DAY_S)):
        await delete_in_pages(workspace, old)
    if days:
        await unhandled.discard(workspace, lambda kept: kept.at < now - days * DAY_S)
