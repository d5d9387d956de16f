"""Find the channel or the colleague that an argument names, among those that the asker knows of."""

from collections.abc import Iterable

from rapidfuzz.distance import OSA

from core.model.errors import InputError, NotUnderstoodError
from core.model.records import Channel, ChannelKind, Person, platform_of
from core.model.text import listed, name_key, shorten
from core.tools.request import Request

HERE = "here"
_SHORTEST_WITH_A_SLIP = 5


def channels_named(request: Request, name: str) -> list[Channel]:
    """By a whole name, or else with one slip. Of namesakes, those on the asker's platform."""
    if name.casefold() == HERE:
        return [request.channel]
    known = request.workspace.directory.channels
    readable = [known[id_] for id_ in sorted(request.audience.channels) if id_ in known]
    keys = [(c, _squeezed(c.name)) for c in readable if c.kind is not ChannelKind.DIRECT]
    wanted = _squeezed(name)
    found = [channel for channel, key in keys if key == wanted]
    if not found and len(wanted) >= _SHORTEST_WITH_A_SLIP and wanted.isalpha():
        found = [channel for channel, key in keys if OSA.distance(key, wanted, score_cutoff=1) < 2]
    own = [c for c in found if platform_of(c.id) == platform_of(request.channel.id)]
    return own or found


def find_channel(request: Request, name: str) -> Channel:
    found = channels_named(request, name)
    shown = f"#{shorten(name.lstrip('#'), 80)}"
    if len(found) > 1:
        raise InputError(f"Several channels have a name like {shown}. Ask in the one you mean.")
    if not found:
        refusal = InputError if name.startswith("#") else NotUnderstoodError
        raise refusal(f"I know of no channel {shown} that can be read from here.")
    return found[0]


def people_named(request: Request, name: str) -> list[Person]:
    """By mention, by a whole name, by a nickname, or by one word of a name."""
    directory, key = request.workspace.directory, name_key(name)
    mentioned = [id_ for text, id_ in request.message.mentions.items() if name_key(text) == key]
    known = _colleagues(request)
    nicknamed = {id_ for entity in request.view.entities.named(name) for id_ in entity.people}
    return (
        [directory.people[id_] for id_ in mentioned if id_ in directory.people]
        or [person for person in known if name_key(person.name) == key]
        or [person for person in known if person.id in nicknamed]
        or [person for person in known if key in name_key(person.name).split()]
    )


def find_colleague(request: Request, name: str) -> Person:
    found = people_named(request, name)
    own = [p for p in found if platform_of(p.id) == platform_of(request.person.id)]
    if len(found := own or found) > 1:
        names = listed(dict.fromkeys(person.name for person in found[:5]), "or")
        raise InputError(f"Several people fit that name ({names}). Mention the one you mean.")
    if not found:
        raise InputError(f"I know nobody here called “{shorten(name, 80)}”.")
    return found[0]


def channel_label(channel: Channel) -> str:
    return "our direct chat" if channel.kind is ChannelKind.DIRECT else f"#{channel.name}"


def _colleagues(request: Request) -> list[Person]:
    """The members of what may be read here. A public channel stands for the whole team."""
    directory = request.workspace.directory
    readable: Iterable[Channel] = filter(
        None, map(directory.channels.get, request.audience.channels)
    )
    members = {request.person.id, *(id_ for channel in readable for id_ in channel.members)}
    is_team = not directory.has_outsiders(request.channel)
    return [p for p in directory.people.values() if p.id in members or (is_team and not p.outsider)]


def _squeezed(name: str) -> str:
    return name_key(name).replace(" ", "")
