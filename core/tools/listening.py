"""What a channel has the bot take in or show, beyond people's words."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from core.model.arguments import Arguments
from core.model.errors import InputError, NotUnderstoodError
from core.model.records import ChannelKind, Role, platform_of
from core.model.replies import Reply, say
from core.model.text import listed, name_key
from core.store.listening import Listening, listening_in
from core.tools.definition import Effect, Group, tool
from core.tools.request import Request

_MOST_APPS = 20
_STATES = ("off", "on")


class Switch(Arguments):
    state: Literal["on", "off"]


class App(Arguments):
    name: str = Field(min_length=1, max_length=80)
    state: Literal["on", "off"] = "on"


@tool(Group.SETTINGS, "listening", offered=False)
async def listening(request: Request, _: Arguments) -> list[Reply]:
    """Whether I read this channel's files, react to its messages, and hear its apps."""
    now = await _here(request)
    apps = [_apps(now)] if platform_of(request.channel.id) == "slack" else []
    return [say(_files(now), _reactions(now), *apps)]


@tool(Group.SETTINGS, "files on|off", effect=Effect.WRITES, role=Role.ADMIN, offered=False)
async def set_files(request: Request, arguments: Switch) -> list[Reply]:
    """Admins: read every file and voice note that is shared in this channel."""
    before = await _here(request)
    after = _change(request, replace(before, files=arguments.state == "on"), "files")
    back = set_files.button("undo", "Undo", state=_STATES[before.files])
    return [say(_files(after), buttons=(back,))]


@tool(Group.SETTINGS, "reactions on|off", effect=Effect.WRITES, role=Role.MEMBER, offered=False)
async def set_reactions(request: Request, arguments: Switch) -> list[Reply]:
    """React to each message in this channel that gave a task or a decision."""
    before = await _here(request)
    after = _change(request, replace(before, reactions=arguments.state == "on"), "reactions")
    back = set_reactions.button("undo", "Undo", state=_STATES[before.reactions])
    return [say(_reactions(after), buttons=(back,))]


@tool(Group.SETTINGS, "hear app NAME", effect=Effect.WRITES, role=Role.ADMIN, offered=False)
async def hear_app(request: Request, arguments: App) -> list[Reply]:
    """Admins: remember a Slack app's posts in this channel. `ignore app NAME` ends it."""
    if platform_of(request.channel.id) != "slack":
        raise InputError("Only Slack shows me what other bots post.")
    before, name = await _here(request), arguments.name.strip("@\"“”' ")
    others = tuple(app for app in before.apps if name_key(app) != name_key(name))
    if not name_key(name):
        raise NotUnderstoodError("Give the name that its posts show, as in `hear app GitHub`.")
    if arguments.state == "off" and others == before.apps:
        raise InputError(f"I wasn't hearing {name}. {_apps(before)}")
    if len(others) >= _MOST_APPS:
        raise InputError(f"I hear at most {_MOST_APPS} apps in a channel. Say `ignore app NAME`.")
    apps = (*others, name) if arguments.state == "on" else others
    back = hear_app.button("undo", "Undo", name=name, state=_STATES[others != before.apps])
    return [say(_apps(_change(request, replace(before, apps=apps), "apps")), buttons=(back,))]


async def _here(request: Request) -> Listening:
    channel = request.channel
    if channel.kind is ChannelKind.DIRECT or platform_of(channel.id) not in ("slack", "telegram"):
        raise InputError("Say that in the Slack channel or Telegram group that it is for.")
    return await listening_in(request.workspace, channel.id)


def _change(request: Request, after: Listening, what: str) -> Listening:
    request.changes.put(after)
    request.changes.audit(request.person.id, f"changed listening to {what}", after.channel)
    return after


def _files(now: Listening) -> str:
    if now.files:
        return "I read the files and voice notes that are shared here. `files off` ends it."
    return "I read a file here only if it is sent to me. An admin can say `files on`."


def _reactions(now: Listening) -> str:
    if now.reactions:
        return "I mark a task here with ✍️ and a decision with 🤝. `reactions off` ends it."
    return "I add no reactions here. `reactions on` marks each task and decision."


def _apps(now: Listening) -> str:
    if now.apps:
        return f"I remember posts here by {listed(now.apps, 'and')}. I never answer an app."
    return "I hear no app here. An admin can name one, as in `hear app GitHub`."
