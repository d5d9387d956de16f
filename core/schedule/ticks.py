"""The tracking work that the clock brings."""

import structlog

from core.model.errors import StoreError
from core.model.records import Channel
from core.schedule import alerts, check_ins, digests, ontology_review, reminders
from core.store.changes import Changes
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
    """Do what is due by `now`. A fault in one duty holds up none of the others."""
    for duty in _DUTIES:
        try:
            await duty(workspace, now)
        except StoreError:
            raise
        except Exception as error:
            log.error("scheduled work failed", duty=duty.__module__, exc_info=error)


async def stage_silence(workspace: Workspace, changes: Changes, chat: Channel) -> None:
    """Cancel a chat's digest, alerts and reminders, for when nobody there can turn them off."""
    for document in (
        *await workspace.documents.find(digests.Digest, channel=chat.id),
        *await workspace.documents.find(alerts.Alerts, channel=chat.id),
        *await reminders.tied_to(workspace, chat),
    ):
        changes.remove(document)


async def subscribed(workspace: Workspace) -> set[str]:
    """The chats that have a digest or alerts."""
    documents = workspace.documents
    found = (*await documents.find(digests.Digest), *await documents.find(alerts.Alerts))
    return {subscription.channel for subscription in found}


async def silence(workspace: Workspace, channel_id: str) -> None:
    """The bot has been removed from a channel."""
    async with workspace.writing() as changes:
        if chat := workspace.directory.channels.get(channel_id):
            await stage_silence(workspace, changes, chat)
