"""`why`: the path and the evidence behind the last answer."""

from core.memory.exchanges import last_exchange
from core.model.arguments import Arguments
from core.model.replies import Line, Reply, bold, line, say
from core.tools.definition import Group, tool
from core.tools.request import Request
from core.tools.sources import dated, quoted

_MOST_LINES = 20


@tool(Group.ASKING, "why", featured=True)
async def why(request: Request, _: Arguments) -> list[Reply]:
    """The path and the messages behind my last answer to you."""
    message, view = request.message, request.view
    exchange = await last_exchange(request.workspace, message.channel, message.sender)
    if exchange is None or not exchange.question_id:
        return [say("Ask me something first, and `why` will show what my answer rests on.")]
    if not exchange.cites:
        return [say("I gave no answer, because nothing that I may use here supports one.")]
    facts = [fact for fact in map(view.find, exchange.facts) if fact]
    said = await request.memory.messages(exchange.cites)
    lines: list[Line] = []
    if facts:
        lines.append(line(bold("The path")))
        lines += (dated(request, fact, f"{n}. ") for n, fact in enumerate(facts[:_MOST_LINES], 1))
        if len(facts) > _MOST_LINES:
            lines.append(line(f"…and {len(facts) - _MOST_LINES} more."))
    if said:
        lines.append(line(bold("What was said")))
        said.sort(key=lambda each: each.order)
        lines += (
            quoted(each, request.zone, " ".join(exchange.values)) for each in said[-_MOST_LINES:]
        )
    if len(said) < len(exchange.cites):
        lines.append(line("Some of what it rested on is no longer available here."))
    return [say(*lines)]
