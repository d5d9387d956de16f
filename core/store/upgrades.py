"""A Telegram group gets a new id when it becomes a supergroup. Its memory stays under the first."""

from dataclasses import dataclass

from core.model.records import Document
from core.store.changes import Changes
from core.store.workspace import WorkspaceStore


@dataclass(frozen=True, kw_only=True)
class Upgrade(Document):
    """Its id is the one that the platform uses now for `channel`."""

    KIND = "upgrade"


async def record_upgrade(workspace: WorkspaceStore, old_id: str, new_id: str) -> None:
    """Nothing is stored about a group that the workspace doesn't know."""
    await workspace.sync()
    if old_id in workspace.directory.channels:
        changes = Changes()
        changes.put(Upgrade(id=new_id, channel=old_id))
        await workspace.commit(changes)


async def home_channel(workspace: WorkspaceStore, platform_id: str) -> str:
    """The channel that holds the memory of the chat with this id."""
    upgrade = await workspace.documents.get(Upgrade, platform_id)
    return upgrade.channel if upgrade else platform_id


async def present_id(workspace: WorkspaceStore, channel_id: str) -> str:
    """The id that the platform uses now for a channel."""
    upgrades = await workspace.documents.find(Upgrade, channel=channel_id)
    return upgrades[0].id if upgrades else channel_id
