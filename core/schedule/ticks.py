"""The tracking work that the clock brings."""

from collections.abc import Awaitable, Callable

import structlog

from core.model.errors import StoreError
from core.schedule import alerts, check_ins, digests, ontology_review, reminders
from core.schedule.turns import all_of
from core.store.subscriptions import Alerts, Digest, stage_silence
from core.workspace import Workspace

log = structlog.get_logger()

# The most pressing first.
_DUTIES = (
    reminders.send_due,
    alerts.send_due,
    digests.send_due,
    check_ins.ask_due,
    ontology_review.review_due,
)


async def tick(workspace: Workspace, now: float) -> None:
    """Do what is due by `now`. A slow or failing duty holds up none of the others."""

    async def do(duty: Callable[[Workspace, float], Awaitable[None]]) -> None:
        try:
            await duty(workspace, now)
        except StoreError:
            raise
        except Exception as error:
            log.error("scheduled work failed", duty=duty.__module__, exc_info=error)

    await all_of(map(do, _DUTIES))


async def subscribed(workspace: Workspace) -> set[str]:
    """The chats that have a digest or alerts."""
    documents = workspace.documents
    found = (*await documents.find(Digest), *await documents.find(Alerts))
    return {subscription.channel for subscription in found}


async def silence(workspace: Workspace, channel_id: str) -> None:
    """The bot has been removed from a channel."""
    async with workspace.writing() as changes:
        if chat := workspace.directory.channels.get(channel_id):
            await stage_silence(workspace, changes, chat)
