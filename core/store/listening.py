"""What a channel has asked the bot to take in or show, beyond people's words. All start off."""

from dataclasses import dataclass

from core.model.records import Document
from core.store.workspace import WorkspaceStore


@dataclass(frozen=True, kw_only=True)
class Listening(Document):
    """Its id is its channel's."""

    KIND = "listening"

    # Files and voice notes are read though they weren't sent to the bot.
    files: bool = False
    # A message that gave a task or a decision gets a reaction.
    reactions: bool = False
    # The names of the apps whose posts are heard.
    apps: tuple[str, ...] = ()


async def listening_in(workspace: WorkspaceStore, channel: str) -> Listening:
    found = await workspace.documents.get(Listening, channel)
    return found or Listening(id=channel, channel=channel)
