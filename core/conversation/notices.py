"""What the bot tells a person once, in their direct chat."""

from dataclasses import dataclass

from core.model.records import ChannelKind, Document, derived_id
from core.model.replies import Reply, say
from core.tools.request import Request


@dataclass(frozen=True, kw_only=True)
class GivenNotice(Document):
    KIND = "given-notice"


async def first_time(request: Request, notice: str) -> list[Reply]:
    channel, person = request.channel, request.person
    # Where nothing may be stored, it could only be said every time.
    if (
        not notice
        or channel.kind is not ChannelKind.DIRECT
        or channel.opted_out
        or person.opted_out
    ):
        return []
    given = GivenNotice(id=derived_id(channel.id, notice), person=person.id, channel=channel.id)
    if await request.workspace.documents.get(GivenNotice, given.id):
        return []
    request.changes.put(given)
    return [say(notice)]
