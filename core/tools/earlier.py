"""`read history`: ask for what a Slack channel said before the bot came. Its adapter fetches it."""

import time
from dataclasses import dataclass

from core.model.arguments import Arguments
from core.model.clock import DAY_S
from core.model.errors import InputError
from core.model.records import Channel, ChannelKind, Document, Role, platform_of
from core.model.replies import Reply, say
from core.tools.definition import Effect, Group, tool
from core.tools.request import Request

DAYS = 30


@dataclass(frozen=True, kw_only=True)
class HistoryWanted(Document):
    """Its id is its channel's, and its person the admin who asked."""

    KIND = "history-wanted"

    at: float

    @property
    def since(self) -> float:
        return self.at - DAYS * DAY_S


def has_history(channel: Channel) -> bool:
    return platform_of(channel.id) == "slack" and channel.kind is not ChannelKind.DIRECT


@tool(Group.SETTINGS, "read history", effect=Effect.WRITES, role=Role.ADMIN, offered=False)
async def read_history(request: Request, _: Arguments) -> list[Reply]:
    """Admins: read this Slack channel's last 30 days, and sum them up."""
    channel = request.channel
    if not has_history(channel):
        raise InputError("Say that in a Slack channel. Elsewhere, `cairn import` takes an export.")
    if channel.opted_out:
        raise InputError("I'm paused here. Say `resume` first.")
    if await request.workspace.documents.get(HistoryWanted, channel.id):
        return [say("I'm reading them already.")]
    request.changes.put(
        HistoryWanted(
            id=channel.id,
            channel=channel.id,
            person=request.person.id,
            expires_at=time.time() + DAY_S,
            at=request.now,
        )
    )
    request.changes.audit(request.person.id, "asked for history", channel.id)
    return [say(f"Reading the last {DAYS} days. A recap follows within a minute.")]
