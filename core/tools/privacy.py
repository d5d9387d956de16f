"""`opt out`, `pause`, `my data`, `forget me` and `erase person`."""

import base64
import json
from dataclasses import replace

from core.model import limits
from core.model.arguments import Arguments
from core.model.errors import InputError
from core.model.records import ChannelKind, Person, Role
from core.model.replies import Reply, say
from core.model.text import name_key
from core.privacy import erasure
from core.privacy.erasure_wording import what_goes, what_stays
from core.privacy.personal import Holdings, accounts_called, held_about, holdings_of
from core.privacy.suppression import tombstones_of
from core.store.outbox import Destination
from core.tools.arguments import Named
from core.tools.definition import Effect, Group, tool
from core.tools.request import Request

# Said whether or not there is any, so that it hints at nothing.
_UNCOUNTED = "Any such facts in places that you can't read go too, and are not counted."


class Erasing(Named):
    with_look_alikes: bool = False


@tool(Group.PRIVACY, "opt out", effect=Effect.WRITES)
async def opt_out(request: Request, _: Arguments) -> list[Reply]:
    """Stop remembering what you say, everywhere."""
    _set_opted_out(request, opted_out=True)
    done = "I won't remember anything that you say from now on, anywhere. You can still ask me."
    more = "`opt in` starts again, and `forget me` erases what I already hold."
    return [say(done, more, buttons=(opt_in.button("undo", "Undo"),))]


@tool(Group.PRIVACY, "opt in", effect=Effect.WRITES)
async def opt_in(request: Request, _: Arguments) -> list[Reply]:
    """Start remembering what you say again."""
    _set_opted_out(request, opted_out=False)
    return [
        say("I will remember what you say from now on.", buttons=(opt_out.button("undo", "Undo"),))
    ]


def _set_opted_out(request: Request, *, opted_out: bool) -> None:
    for account in request.workspace.directory.accounts(request.person.id):
        request.changes.people[account.id] = replace(account, opted_out=opted_out)
    action = "opted out" if opted_out else "opted in"
    request.changes.audit(request.person.id, action, request.person.id)


@tool(Group.PRIVACY, "pause", effect=Effect.WRITES, asks_first=True)
async def pause(request: Request, _: Arguments) -> list[Reply]:
    """Stop remembering what anyone says here."""
    _set_paused(request, paused=True)
    done = "Paused. I remember nothing said here until someone says `resume`."
    return [say(done, buttons=(resume.button("undo", "Resume"),))]


@tool(Group.PRIVACY, "resume", effect=Effect.WRITES, asks_first=True)
async def resume(request: Request, _: Arguments) -> list[Reply]:
    """Start remembering here again."""
    if request.channel.opted_out:
        _set_paused(request, paused=False)
        return [say("I am remembering what is said here again.")]
    if request.person.opted_out:
        return await opt_in.run(request, Arguments())
    return [say("I wasn't paused here.")]


def _set_paused(request: Request, *, paused: bool) -> None:
    channel = request.channel
    if request.person.role is Role.READ_ONLY and channel.kind is not ChannelKind.DIRECT:
        raise InputError("Your role is read-only. Ask a member, or `opt out` for yourself.")
    request.changes.channels[channel.id] = replace(channel, opted_out=paused)
    request.changes.audit(request.person.id, "paused" if paused else "resumed", channel.id)


@tool(Group.PRIVACY, "my data")
async def my_data(request: Request, _: Arguments) -> list[Reply]:
    """A file of what I hold about you, sent to you alone."""
    held = await held_about(request.workspace, request.person)
    request.changes.audit(request.person.id, "exported", request.person.id)
    counts = {name: len(records) for name, records in held.items() if isinstance(records, list)}
    reply = say(
        "Here is all that I hold about you, apart from what was said where you can't read.",
        f"Your messages: {counts['messages']}. Claims by you: {counts['claims_by_you']}. "
        f"Claims about you: {counts['claims_about_you']}. Your decisions: {counts['decisions']}.",
        "`forget me` erases it.",
        private=True,
    )
    data = json.dumps(held, ensure_ascii=False, indent=1).encode()
    return [replace(reply, attachment=base64.b64encode(data).decode(), filename="my-data.json")]


@tool(Group.PRIVACY, "forget me")
async def forget_me(request: Request, _: Arguments) -> list[Reply]:
    """Erase your messages, and the facts by you and about you. I ask first."""
    holdings = await _holdings(request, request.person)
    listed = f": {stays}" if (stays := what_stays(holdings)) else ""
    return [
        say(
            f"This erases {what_goes(holdings, 'you')}. There is no undo.",
            _UNCOUNTED,
            f"Whatever only resembles you stays, unless an admin erases it{listed}.",
            "Press the button, or say `forget me for good`.",
            buttons=(erase_me.button("yes", "Erase my data"), keep.button("no", "Cancel")),
            private=True,
        )
    ]


@tool(Group.PRIVACY, effect=Effect.DESTROYS, offered=False)
async def erase_me(request: Request, _: Arguments) -> list[Reply]:
    """Erase the asker, who has confirmed it."""
    return await _erase(request, request.person)


@tool(Group.PRIVACY, "erase person NAME", role=Role.ADMIN, offered=False)
async def erase_person(request: Request, arguments: Named) -> list[Reply]:
    """Erase someone else, or what only resembles them. I ask first."""
    who = _named(request, arguments.name)
    holdings = await _holdings(request, who)
    shown, handle = (who, who) if isinstance(who, str) else (who.name, who.id)
    stays = what_stays(holdings)
    if holdings.is_empty and not stays:
        return [say(f"I hold nothing about {shown} where you can read.", private=True)]
    lines, buttons = [f"I hold nothing that is plainly about a person called {shown}."], []
    if not holdings.is_empty:
        lines = [f"Erasing {shown} takes {what_goes(holdings, 'them')}.", _UNCOUNTED]
        buttons.append(erase_named.button("yes", "Erase", name=handle))
    if stays:
        wider = await _holdings(request, who, with_look_alikes=True)
        lines.append(f"Look-alikes: {stays}. With those it takes {what_goes(wider, 'them')}.")
        buttons.append(
            erase_named.button("all", "Erase with look-alikes", name=handle, with_look_alikes=True)
        )
    return [
        say(
            *lines,
            "There is no undo.",
            buttons=(*buttons, keep.button("no", "Cancel")),
            private=True,
        )
    ]


@tool(Group.PRIVACY, effect=Effect.DESTROYS, role=Role.ADMIN, offered=False)
async def erase_named(request: Request, arguments: Erasing) -> list[Reply]:
    """Erase someone, once an admin has confirmed it."""
    who = _named(request, arguments.name)
    return await _erase(request, who, with_look_alikes=arguments.with_look_alikes)


async def _erase(
    request: Request, who: Person | str, *, with_look_alikes: bool = False
) -> list[Reply]:
    by = request.person.id
    await erasure.stage_person(
        request.workspace,
        request.changes,
        who,
        by=by,
        at=request.now,
        tell=Destination(request.channel.id, request.message.thread, person=by),
        with_look_alikes=with_look_alikes,
    )
    # The request itself may spell the name.
    request.changes.deleted_messages |= tombstones_of(request.message)
    return []


async def _holdings(
    request: Request, who: Person | str, *, with_look_alikes: bool = False
) -> Holdings:
    reader = request.workspace.directory.of_person(request.person.id)
    return await holdings_of(request.workspace, who, reader, with_look_alikes=with_look_alikes)


def _named(request: Request, name: str) -> Person | str:
    """An account by id, mention or whole name, or else the name of someone who has none."""
    people, name = request.workspace.directory.people, name.strip("\"'“”`@ ")
    if not name or len(name) > limits.NAME_CHARACTERS:
        raise InputError("Say `erase person NAME`, with a name or a mention.")
    mentioned = {name_key(text): id_ for text, id_ in request.message.mentions.items()}
    if person := people.get(name) or people.get(mentioned.get(name_key(name), "")):
        return person
    found = accounts_called(request.workspace, name)
    if any(other.id not in found[0].linked for other in found[1:]):
        raise InputError(f"Several people are called {name}. Mention the one you mean.")
    return found[0] if found else name


@tool(Group.PRIVACY, offered=False)
async def keep(request: Request, _: Arguments) -> list[Reply]:
    """Call an erasure off."""
    return [say("Nothing was erased.")]
