"""The console for people. Every line is said to the bot, but for a few commands of its own."""

import asyncio
import sys
import time
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from datetime import timedelta

import tzlocal
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.patch_stdout import patch_stdout

from bots.console.lines import read_lines
from bots.console.one_question import operator_name
from bots.console.render import Screen, printable
from bots.console.session import PLATFORM, Post, Session, channel_id, person_id
from core.model.clock import check_zone, fixed_zone
from core.model.errors import CairnError, InputError, SetupError, StoreError
from core.model.records import ChannelKind
from core.runtime.settings import Settings
from core.runtime.tasks import stop
from core.store.coordination import LEASE_S
from core.workspace import Workspace

COMMANDS = {
    "/as NAME": "Speak as someone else.",
    "/in CHANNEL": "Move to a channel. A new one is public.",
    "/private CHANNEL [NAME, ...]": "Move to a private channel, with these people in it.",
    "/dm": "Move to your direct chat with the bot.",
    "/quit": "Leave. So do Ctrl-C and Ctrl-D.",
}
_WELCOME = """\
Cairn remembers what you tell it. Try these, one at a time:
  Dario manages the delayed billing migration.
  Who manages the migration?
  /as Ben
  Marta manages the billing migration.
/help lists the commands, and /quit leaves."""
_WELCOME_BACK = "Tell Cairn things, or ask about them. /help lists the commands, and /quit leaves."
_POLL_S = 1.0


async def chat(workspace: Workspace, loaded: asyncio.Event) -> None:
    """Talk until the input ends. `loaded` is set once the models are, and workers then run."""
    # Of two chats, a reminder would show in whichever looked first.
    async with workspace.coordination.lease(PLATFORM, wait_s=LEASE_S + 1) as granted:
        if not granted:
            raise SetupError(
                "This workspace's chat is open in another terminal. Use that one, where `/as NAME` "
                "changes the speaker."
            )
        session = Session(workspace, zone=starting_zone(workspace.settings))
        talk = Conversation(session, Screen(), operator_name(), loaded)
        await talk.begin()
        if sys.stdin.isatty() and sys.stdout.isatty():
            with patch_stdout(raw=True):
                await talk.follow(_typed_lines(talk.prompt))
        else:
            await talk.follow(_piped_lines(talk.prompt))


def starting_zone(settings: Settings) -> str:
    """The machine's, unless CAIRN_TIMEZONE is set."""
    if "timezone" in settings.model_fields_set:
        return settings.timezone
    try:
        return check_zone(tzlocal.get_localzone_name() or "")
    except (LookupError, ValueError):
        # It has no name that the tz database knows, as with TZ=CET-1CEST.
        return fixed_zone(timedelta(seconds=time.localtime().tm_gmtoff))


class Conversation:
    def __init__(
        self, session: Session, screen: Screen, speaker: str, loaded: asyncio.Event | None = None
    ) -> None:
        self._loaded = loaded
        self._session = session
        self._screen = screen
        self._speaker = speaker
        self._channel: str | None = "general"
        # The posts whose buttons still stand. A number answers the last.
        self._offers: dict[str, Post] = {}
        self._on_screen: str | None = None

    def prompt(self) -> str:
        place = "direct chat" if self._channel is None else f"#{self._channel}"
        return printable(f"{self._speaker} in {place}> ")

    async def begin(self) -> None:
        await self._session.make_admin(self._speaker)
        self._screen.note(
            _WELCOME_BACK if await self._session.workspace.messages.count() else _WELCOME
        )
        async with self._session.turn():
            await self._show_posts()

    async def follow(self, lines: AsyncIterator[str]) -> None:
        listener = asyncio.create_task(self._listen())
        try:
            async for line in lines:
                if line.strip().casefold() in ("/quit", "/exit"):
                    return
                await self.take(line.strip())
        finally:
            await stop([listener])

    async def take(self, line: str) -> None:
        try:
            async with self._session.turn():
                if line.isdecimal() and len(line) <= 2 and self._offers:
                    await self._wait_for_models()
                    await self._choose(int(line))
                elif line and not await self._command(line):
                    await self._say(line)
        except CairnError as error:
            self._screen.note(str(error), problem=True)

    async def _listen(self) -> None:
        """Show what the bot says unasked, such as a reminder."""
        while True:
            await asyncio.sleep(_POLL_S)
            with suppress(StoreError):
                if await self._session.workspace.outbox.waiting(PLATFORM, 1):
                    async with self._session.turn():
                        await self._show_posts()

    async def _command(self, line: str) -> bool:
        name, _, rest = line.partition(" ")
        match name.casefold(), rest.strip():
            case "/as", speaker:
                await self._speak_as(speaker.lstrip("@"))
            case "/in", channel:
                self._move(channel.lstrip("#"))
            case "/private", words:
                channel, _, names = words.partition(" ")
                await self._open_private(channel.strip("#:"), names)
            case "/dm", _:
                self._channel = None
            case "/help", "":
                await self._say("help")
                for usage, summary in COMMANDS.items():
                    self._screen.note(f"{usage:<30}{summary}")
                self._screen.note("Answer a numbered question by typing the number.")
            case _:
                return False
        return True

    async def _speak_as(self, speaker: str) -> None:
        if not speaker:
            raise InputError("Say who, as in `/as Marta`.")
        known = self._session.workspace.directory.people.values()
        names = {p.name.casefold(): p.name for p in known if p.id.startswith(PLATFORM)}
        self._speaker = (
            await self._session.enter(None, names.get(speaker.casefold(), speaker))
        ).name
        if not self._may_enter(self._channel):
            self._screen.note(f"{self._speaker} is not in #{self._channel}.")
            self._channel = None

    def _move(self, channel: str) -> None:
        if not channel:
            raise InputError("Say where, as in `/in general`.")
        if not self._may_enter(channel):
            raise InputError(f"#{channel} is private, and {self._speaker} is not in it.")
        self._channel = channel

    async def _open_private(self, channel: str, names: str) -> None:
        if not channel:
            raise InputError("Say which and with whom, as in `/private hiring Marta, Ben`.")
        known = self._session.workspace.directory.channels.get(channel_id(channel, self._speaker))
        if known and known.kind is ChannelKind.PUBLIC:
            raise InputError(f"#{channel} is a public channel. Choose another name.")
        self._move(channel)
        present = map(self._session.name_of, known.members if known else ())
        invited = filter(None, map(str.strip, names.split(",")))
        members = list(dict.fromkeys([self._speaker, *present, *invited]))
        await self._session.set_members(channel, members, private=True)
        self._screen.note(f"#{channel} is private to {', '.join(members)}.")

    def _may_enter(self, channel: str | None) -> bool:
        place = self._session.workspace.directory.channels.get(channel_id(channel, self._speaker))
        if place is None or place.kind is not ChannelKind.PRIVATE:
            return True
        return person_id(self._speaker) in place.members

    async def _wait_for_models(self) -> None:
        if self._loaded and not self._loaded.is_set():
            if sys.stdin.isatty():
                self._screen.note("Loading the models…")
            await self._loaded.wait()

    async def _say(self, text: str) -> None:
        await self._wait_for_models()
        id_ = uuid.uuid4().hex
        await self._session.say(id_, self._channel, self._speaker, text, time.time(), to_bot=True)
        await self._show_posts()
        note = await self._session.settle(id_)
        await self._show_posts()
        if note:
            self._screen.note(note, problem=True)

    async def _choose(self, number: int) -> None:
        post = next(reversed(self._offers.values()))
        buttons = post.reply.buttons
        if not 0 < number <= len(buttons):
            raise InputError(f"Choose a number from 1 to {len(buttons)}.")
        prompt_id, option = post.reply.prompt_id or "", buttons[number - 1].option
        pressed = await self._session.press(prompt_id, option, self._speaker, time.time())
        if pressed.refused:
            raise InputError(pressed.notice)
        del self._offers[post.key]
        await self._session.settle()
        if not await self._show_posts() and pressed.notice:
            self._screen.note(pressed.notice)

    async def _show_posts(self) -> bool:
        """True if there were any."""
        posts = [post for post in await self._session.collect() if post.reply.kind != "extracted"]
        for post in posts:
            self._screen.show(post.reply, self._heading(post))
            self._offers.pop(post.key, None)
            if post.reply.buttons:
                # A question comes back once later ones are answered. An Undo or a Done doesn't.
                self._offers = {key: p for key, p in self._offers.items() if p.reply.is_card}
                self._offers[post.key], self._on_screen = post, post.key
        latest = next(reversed(self._offers), None)
        if latest is not None and latest != self._on_screen:
            self._on_screen = latest
            self._screen.show(self._offers[latest].reply, "Cairn, still asking")
        return bool(posts)

    def _heading(self, post: Post) -> str:
        to = post.to
        person = self._session.name_of(to.person) if to.person else None
        place = self._session.workspace.directory.channels.get(to.channel)
        if to.direct or (place and place.kind is ChannelKind.DIRECT):
            return f"Cairn, privately to {person}"
        here = to.channel == channel_id(self._channel, self._speaker)
        where = f" in #{place.name}" if place and not here else ""
        return f"Cairn{where}" + (f", to {person}" if person not in (None, self._speaker) else "")


async def _typed_lines(prompt: Callable[[], str]) -> AsyncIterator[str]:
    names = [usage.split()[0] for usage in COMMANDS]
    completer = WordCompleter([*names, "/help"], sentence=True)
    # History stays in memory: a file of it would outlive an erasure.
    keyboard: PromptSession[str] = PromptSession(
        completer=completer, complete_while_typing=False, reserve_space_for_menu=0
    )
    while True:
        try:
            yield await keyboard.prompt_async([("bold", prompt())], handle_sigint=False)
        except (EOFError, KeyboardInterrupt):
            return


async def _piped_lines(prompt: Callable[[], str]) -> AsyncIterator[str]:
    async for raw in read_lines(sys.stdin.fileno()):
        line = raw.decode(errors="replace").strip()
        print(f"{prompt()}{printable(line)}", flush=True)
        yield line
