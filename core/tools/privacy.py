"""`opt out`, `pause`, `my data` and `forget me`."""

import base64
import json
from dataclasses import replace

from core.model.errors import InputError
from core.model.records import ChannelKind, Role
from core.model.replies import Button, Reply, say
from core.privacy import erasure
from core.privacy.personal import held_about
from core.store.outbox import Destination
from core.tools.definition import Command
from core.tools.request import Request


async def _opt_out(request: Request, _: str) -> list[Reply]:
    _set_opted_out(request, opted_out=True)
    done = "I won't remember anything that you say from now on, anywhere. You can still ask me."
    return [say(done, "`opt in` starts again, and `forget me` erases what I already hold.")]


async def _opt_in(request: Request, _: str) -> list[Reply]:
    _set_opted_out(request, opted_out=False)
    return [say("I will remember what you say from now on.")]


def _set_opted_out(request: Request, *, opted_out: bool) -> None:
    for account in request.workspace.directory.accounts(request.person.id):
        request.changes.people[account.id] = replace(account, opted_out=opted_out)
    action = "opted out" if opted_out else "opted in"
    request.changes.audit(request.person.id, action, request.person.id)


async def _pause(request: Request, _: str) -> list[Reply]:
    _set_paused(request, paused=True)
    return [say("Paused. I remember nothing said here until someone says `resume`.")]


async def _resume(request: Request, argument: str) -> list[Reply]:
    if request.channel.opted_out:
        _set_paused(request, paused=False)
        return [say("I am remembering what is said here again.")]
    if request.person.opted_out:
        return await _opt_in(request, argument)
    return [say("I wasn't paused here.")]


def _set_paused(request: Request, *, paused: bool) -> None:
    channel = request.channel
    if request.person.role is Role.READ_ONLY and channel.kind is not ChannelKind.DIRECT:
        raise InputError("Your role is read-only. Ask a member, or `opt out` for yourself.")
    request.changes.channels[channel.id] = replace(channel, opted_out=paused)
    request.changes.audit(request.person.id, "paused" if paused else "resumed", channel.id)


async def _my_data(request: Request, _: str) -> list[Reply]:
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


async def _forget_me(request: Request, _: str) -> list[Reply]:
    buttons = (
        Button("yes", "Erase my data", "/forget me for good"),
        Button("no", "Cancel", "/keep me"),
    )
    warning = "This erases all your messages, and every fact by you or about you. There is no undo."
    return [say(warning, "Press the button, or say `forget me for good`.", buttons=buttons)]


async def _erase_me(request: Request, _: str) -> list[Reply]:
    person = request.person
    tell = Destination(request.channel.id, request.message.thread, person=person.id)
    erasure.stage_person(
        request.workspace, request.changes, person, by=person.id, at=request.now, tell=tell
    )
    return []


async def _keep_me(_request: Request, _: str) -> list[Reply]:
    return [say("Nothing was erased.")]


COMMANDS = (
    Command(
        "opt out",
        "Stop remembering what you say, everywhere.",
        _opt_out,
        (r"opt(?:-| me )out", r"(?:stop|don'?t) remember(?:ing)? (?:me|my messages|what i say)"),
        writes=True,
    ),
    Command("opt in", "Start again.", _opt_in, (r"opt(?:-| me |(?: me)? back )in",), writes=True),
    Command(
        "pause",
        "Stop remembering what anyone says here.",
        _pause,
        (r"(?:pause|opt out|stop listening) (?:here|(?:in |of )?this (?:channel|chat|group))",),
        writes=True,
        exact_only=True,
    ),
    Command("resume", "Start again here.", _resume, (r"unpause",), writes=True, exact_only=True),
    Command(
        "my data",
        "A file of what I hold about you, sent to you alone.",
        _my_data,
        (r"(?:show|send|give|export)(?: me)? my data", r"what data do you (?:have|hold) \w+ me"),
    ),
    Command(
        "forget me",
        "Erase your messages, and the facts by you and about you. I ask first.",
        _forget_me,
        (r"(?:erase|delete) (?:me|(?:all )?my data)", r"forget (?:everything |all )?about me"),
    ),
    Command(
        "erase-me",
        "",
        _erase_me,
        (r"forget me for good",),
        writes=True,
        exact_only=True,
        hidden=True,
    ),
    Command("keep me", "", _keep_me, hidden=True),
)
