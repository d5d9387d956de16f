"""`search WORDS`: the messages themselves, by channel, person and period."""

from dataclasses import replace

from pydantic import Field

from core.memory.stretches import read_stretch
from core.model.audience import Audience
from core.model.errors import NotUnderstoodError
from core.model.records import Message
from core.model.replies import Line, Reply, bold, line, say
from core.model.text import shorten
from core.search.retrieval import search_messages
from core.search.terms import terms_of
from core.store.stretches import Stretch
from core.tools.definition import Group, tool
from core.tools.finding import Candidate, matches
from core.tools.paging import page
from core.tools.places import channel_label, people_named
from core.tools.request import Request
from core.tools.scopes import Scope, Scoped
from core.tools.showing import shown
from core.tools.sources import quoted

_MOST_FOUND = 200
_MOST_LISTED = 8
_MOST_NEAR = 3


class Search(Scoped):
    words: str = Field("", max_length=1000, description="What the messages would say.")
    person: str = Field("", description="Who wrote them. `me` is the asker.")


@tool(Group.CATCHING_UP, "search WORDS [in #CHANNEL] [from NAME] [WHEN]", featured=True)
async def search(request: Request, arguments: Search) -> list[Reply]:
    """Find the messages themselves, as in `search invoice from Ana last week`."""
    words, scope = arguments.words, Scope.of(request, arguments)
    if not (words or arguments.person or arguments.channel or arguments.period):
        raise NotUnderstoodError("Say what to look for, as in `search invoice from Ana last week`.")
    stretch = replace(scope.stretch, authors=_accounts(request, arguments.person))
    near = await _by_index(request, words, stretch)
    # The index ranks by these filters, and may pass over what they alone would leave.
    is_narrowed = arguments.person or arguments.period or not terms_of(words)
    rest = await _by_reading(request, words, stretch) if is_narrowed else []
    found = await _having(words, list({m.id: m for m in (*near, *rest)}.values()))
    what = f" with “{shorten(words, 60)}”" * bool(words)
    what += f" from {arguments.person}" * bool(arguments.person) + scope.words(request)

    def show(message: Message) -> Line:
        channel = request.workspace.directory.channels.get(message.channel)
        is_elsewhere = channel and channel.id != request.channel.id and not scope.channel
        place = f", in {channel_label(channel)}" if channel and is_elsewhere else ""
        return line(*quoted(message, request.zone, words), place)

    listed = page(request, search, arguments, found, show, key=lambda m: m.id, most=_MOST_LISTED)
    if not found:
        nearest = [line("The nearest in meaning:"), *map(show, near[:_MOST_NEAR])] if near else []
        return shown(request, say(f"I found no message{what}.", *nearest), near[:_MOST_NEAR], ())
    count = f"The best {_MOST_FOUND} messages" if len(found) == _MOST_FOUND else "Messages"
    reply = say(line(bold(f"{count}{what}")), *listed.lines, buttons=listed.buttons)
    return shown(request, reply, listed.rows, (shorten(m.text, 200) for m in listed.rows))


def _accounts(request: Request, name: str) -> frozenset[str]:
    people = [request.person] if name.casefold() == "me" else people_named(request, name)
    if name and not people:
        raise NotUnderstoodError(f"I know nobody here called “{shorten(name, 80)}”.")
    return frozenset(id_ for person in people for id_ in (person.id, *person.linked) if name)


async def _by_index(request: Request, words: str, stretch: Stretch) -> list[Message]:
    readable = request.audience.channels
    audience = Audience(readable & (stretch.channels or readable))
    hits = await search_messages(
        request.workspace, audience, words, now=request.now, zone=request.zone, limit=_MOST_FOUND
    )
    return [
        message
        for message in (hit.message for hit in hits)
        if stretch.start <= message.at < stretch.end and not request.view.is_withheld(message.id)
        if not stretch.authors or message.author in stretch.authors
    ]


async def _by_reading(request: Request, words: str, stretch: Stretch) -> list[Message]:
    found: list[Message] = []
    async for said in read_stretch(request.memory, stretch):
        found = await _having(words, [*found, *(s.message for s in said if s.is_evidence)])
        if len(found) == _MOST_FOUND and not terms_of(words):
            break
    return found


async def _having(words: str, messages: list[Message]) -> list[Message]:
    """Those with all the words, or else with the most of them, in the order given."""
    if not terms_of(words):
        return [m for m in messages if words.casefold() in m.text.casefold()][:_MOST_FOUND]
    found = await matches(words, [Candidate(message, message.text) for message in messages])
    most = max((len(match.terms) for match in found), default=0)
    is_enough = 2 * most >= len(set(terms_of(words)))
    return [match.thing for match in found if is_enough and len(match.terms) == most][:_MOST_FOUND]
