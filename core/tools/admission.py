"""`admit`, `unadmit` and `admitted`: an admin's say in who is heard on Telegram."""

import re
from dataclasses import replace

from core.model.arguments import Arguments
from core.model.errors import InputError, NotUnderstoodError
from core.model.records import ChannelKind, Role, platform_of
from core.model.replies import Reply, bold, line, say
from core.model.text import name_key, shorten
from core.privacy.admission import (
    CLOSED_PLATFORM,
    Admission,
    admitted_groups,
    admitted_people,
    is_admin,
    is_admitted,
    stage_admission,
)
from core.store.subscriptions import stage_silence
from core.tools.definition import Effect, Group, tool
from core.tools.help import introduction
from core.tools.request import Request

_NUMBER = re.compile(r"-?[1-9][0-9]{0,18}")


class Who(Arguments):
    # A name, a mention or a number. Empty for this group.
    who: str = ""


@tool(Group.SETTINGS, "admit [PERSON]", effect=Effect.WRITES, role=Role.ADMIN, offered=False)
async def admit(request: Request, arguments: Who) -> list[Reply]:
    """Let this Telegram group, or a person, talk to me."""
    admission = _named(request, arguments.who)
    if await is_admitted(request.workspace, admission.id):
        return [say(f"{_name(request, admission.id)} is admitted already.")]
    stage_admission(request.changes, admission, request.person.id)
    if admission.channel == request.channel.id:
        return [introduction(request.channel)]
    outcome = "They can write to me now." if admission.person else "Everyone in it is heard there."
    return [say(f"Admitted {_name(request, admission.id)}. {outcome}")]


@tool(
    Group.SETTINGS,
    "unadmit [PERSON or GROUP]",
    effect=Effect.WRITES,
    role=Role.ADMIN,
    offered=False,
)
async def unadmit(request: Request, arguments: Who) -> list[Reply]:
    """Stop listening to this Telegram group, another one, or a person."""
    workspace, admission = request.workspace, _named(request, arguments.who)
    name = _name(request, admission.id)
    if is_admin(workspace, admission.id):
        raise InputError(f"{name} is an admin. Give them another role first.")
    if not await is_admitted(workspace, admission.id):
        raise InputError(f"{name} is not admitted. `admitted` lists who is.")
    request.changes.remove(admission)
    request.changes.audit(request.person.id, "unadmitted", admission.id)
    # A person's direct chat has their id.
    if chat := workspace.directory.channels.get(admission.id):
        await stage_silence(workspace, request.changes, chat)
    if group := workspace.directory.channels.get(admission.channel):
        # Nobody will confirm its members from now on.
        request.changes.channels[group.id] = replace(group, members=())
        return [say(f"I no longer listen in {name}, or post there. What I learned there is kept.")]
    return [say(f"I no longer hear {name} in a direct chat. In admitted groups I still do.")]


@tool(Group.SETTINGS, "admitted", role=Role.ADMIN, offered=False)
async def admitted(request: Request, _: Arguments) -> list[Reply]:
    """Who may talk to me on Telegram."""

    def listed(ids: list[str]) -> str:
        known = request.workspace.directory.people | request.workspace.directory.channels
        names = (f"{_name(request, i)} ({_number(i)})" if i in known else _number(i) for i in ids)
        return ", ".join(names) or "none"

    people = await admitted_people(request.workspace)
    groups = [group.id for group in await admitted_groups(request.workspace)]
    lines = line(bold("People: "), listed(people)), line(bold("Groups: "), listed(groups))
    return [say(*lines, private=True)]


def _named(request: Request, argument: str) -> Admission:
    """This group, or a person or a group by number, mention or name."""
    directory = request.workspace.directory
    groups = {
        id_: channel
        for id_, channel in directory.channels.items()
        if platform_of(id_) == CLOSED_PLATFORM and channel.kind is ChannelKind.PRIVATE
    }
    people = {i: p for i, p in directory.people.items() if platform_of(i) == CLOSED_PLATFORM}
    key = name_key(argument)
    if not key:
        if request.channel.id not in groups:
            raise InputError("Say that in a Telegram group, or add a person's name or number.")
        found = [request.channel.id]
    elif _NUMBER.fullmatch(argument):
        id_ = f"{CLOSED_PLATFORM}:{argument}"
        found = [id_] if id_ in groups or int(argument) > 0 else []
    else:
        mentioned = [i for name, i in request.message.mentions.items() if name_key(name) == key]
        found = [id_ for id_ in mentioned if platform_of(id_) == CLOSED_PLATFORM] or [
            id_ for id_, known in (people | groups).items() if name_key(known.name) == key
        ]
    if not found:
        raise NotUnderstoodError(
            f"I don't know “{shorten(argument, 80)}” on Telegram. "
            "A person who writes to me is told a number for you to use."
        )
    if len(found) > 1:
        raise InputError("Several have that name. Use a mention or a number.")
    [id_] = found
    return Admission(id=id_, channel=id_) if id_ in groups else Admission(id=id_, person=id_)


def _name(request: Request, id_: str) -> str:
    directory = request.workspace.directory
    known = directory.people.get(id_) or directory.channels.get(id_)
    return known.name if known else _number(id_)


def _number(id_: str) -> str:
    return id_.partition(":")[2]
