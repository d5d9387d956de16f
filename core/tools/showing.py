"""What the commands that show things share."""

from collections.abc import Iterable
from dataclasses import replace

from core.consistency.facts import Fact
from core.memory.exchanges import Exchange
from core.model.records import Claim, Message
from core.model.replies import Reply
from core.tools.projects import Projects
from core.tools.request import Request

_MOST_CITES = 50


def projects_of(request: Request) -> Projects:
    return Projects(request.view, request.now, request.zone)


def shown(
    request: Request,
    reply: Reply,
    sources: Iterable[Fact | Claim | Message],
    values: Iterable[str],
    subjects: Iterable[str] = (),
) -> list[Reply]:
    """Let `why` and "it" follow on from a reply, and make it an answer."""
    message = request.message
    cites = list(dict.fromkeys(map(_message_id, sources)))[:_MOST_CITES]
    values = list(dict.fromkeys(values))
    if not (request.channel.opted_out or request.person.opted_out):
        # It names no facts, or "that's wrong" would take back whichever came last in a list.
        exchange = Exchange.opened_by(message)
        request.changes.put(replace(exchange, subjects=tuple(subjects), cites=tuple(cites)))
    data = {"known": bool(values), "values": values, "cites": cites, "evidence": cites}
    return [replace(reply, kind="answer", data=data)]


def _message_id(source: Fact | Claim | Message) -> str:
    if isinstance(source, Message):
        return source.id
    return source.message_ids[0] if isinstance(source, Fact) else source.message_id
