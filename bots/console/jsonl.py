"""The console for programs: JSON lines in, and for each of them JSON lines out and then `done`."""

import json
from collections.abc import AsyncIterable
from contextlib import suppress
from typing import Any, TextIO

import structlog

from bots.console import events
from bots.console.attachments import save_attachment
from bots.console.lines import LONGEST_LINE_BYTES
from bots.console.session import Post, Session, plain_id
from core import upkeep
from core.model.errors import CairnError, InputError
from core.model.records import derived_id
from core.search.indexing import require_usable
from core.services import Services
from core.workspace import Workspace

log = structlog.get_logger()

Output = dict[str, Any]
_STAND_IN = "jsonl-name-"


async def serve(services: Services, lines: AsyncIterable[bytes], out: TextIO) -> None:
    """Workers must be running, with no clock of their own."""
    console = JsonConsole(services)
    async for line in lines:
        for output in await console.handle(line):
            print(json.dumps(output), file=out)
        out.flush()


class JsonConsole:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._sessions: dict[str, Session] = {}
        # The posts that last showed an open question.
        self._open: set[str] = set()

    async def handle(self, line: bytes) -> list[Output]:
        try:
            if len(line) > LONGEST_LINE_BYTES:
                raise InputError(f"A line may hold {LONGEST_LINE_BYTES:,} bytes. Send less.")
            outputs = await self._play(events.parse_event(line)) if line.strip() else []
        except CairnError as error:
            outputs = [{"type": "error", "text": str(error)}]
        except Exception as error:
            log.error("line failed", exc_info=error)
            outputs = [{"type": "error", "text": "Something went wrong. It is in the log."}]
        return [*outputs, {"type": "done"}]

    async def _play(self, event: events.Event) -> list[Output]:
        workspace = await self._workspace(event.workspace)
        if workspace.name not in self._sessions:
            await require_usable(workspace)
            self._sessions[workspace.name] = Session(workspace, narrated=True)
        session = self._sessions[workspace.name]
        written = event.id if isinstance(event, events.MessageEvent | events.EditEvent) else None
        async with session.turn():
            notice = await self._apply(session, event)
            note = await session.settle(written)
            outputs = [self._output(session, post) for post in await session.collect()]
        # A press needs no notice when its card has been redrawn to say the same.
        if text := note or (not outputs and notice):
            outputs.append({"type": "reply", "text": text})
        return outputs

    async def _workspace(self, name: str | None) -> Workspace:
        """Any string names one. Where the store would refuse it, its hash stands in."""
        if name is None:
            return await self._services.workspace()
        # A name that looks like a stand-in gets its own, so that no two names meet.
        if not name.startswith(_STAND_IN):
            with suppress(InputError):
                return await self._services.workspace(name)
        return await self._services.workspace(_STAND_IN + derived_id(name))

    async def _apply(self, session: Session, event: events.Event) -> str:
        zone = self._services.settings.timezone
        match event:
            case events.MessageEvent():
                await session.say(
                    event.id,
                    event.channel,
                    event.user,
                    event.text,
                    events.epoch(event.at, zone),
                    to_bot=event.channel is None if event.to_bot is None else event.to_bot,
                    thread=event.thread,
                )
            case events.EditEvent():
                await session.edit(event.id, event.text, events.epoch(event.at, zone))
            case events.DeleteEvent():
                await session.delete(event.id)
            case events.MembersEvent():
                await session.set_members(
                    event.channel,
                    event.users,
                    private=event.private,
                    guests=event.guests,
                    admins=event.admins,
                )
            case events.TickEvent():
                await upkeep.tick(session.workspace, events.epoch(event.at, zone))
            case events.PressEvent():
                at = events.epoch(event.at, zone)
                pressed = await session.press(event.decision, event.option, event.user, at)
                if pressed.refused:
                    raise InputError(pressed.notice)
                return pressed.notice
        return ""

    def _output(self, session: Session, post: Post) -> Output:
        reply, person = post.reply, post.to.person
        if reply.kind == "extracted":
            return {"type": reply.kind, **reply.data}
        output: Output = {"type": reply.kind, **reply.data}
        if reply.kind not in ("decision", "conflict") or not reply.buttons:
            self._open.discard(post.key)
        elif post.key in self._open:
            # A card that was open and has only changed its wording is not a new question.
            output = {"type": "reply"}
        else:
            self._open.add(post.key)
        output["text"] = "\n".join(filter(None, [reply.text, save_attachment(reply)]))
        for name in output.keys() & {"cites", "evidence"}:
            output[name] = [plain_id(id_) for id_ in output[name]]
        if person and reply.kind != "answer":
            output["user"] = session.name_of(person)
        if reply.buttons:
            output |= {"id": reply.prompt_id, "options": [b.option for b in reply.buttons]}
        return output
