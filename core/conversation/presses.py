"""Button presses. When `press` returns, it is safe to acknowledge."""

import time
from dataclasses import dataclass

from core.cards.verdicts import answer
from core.conversation.intake import receive
from core.model.clock import DAY_S
from core.model.errors import InputError
from core.model.records import Document, Message, Person, derived_id, platform_of
from core.model.replies import CALL
from core.store.directory import check_id
from core.store.sending import Menu
from core.tools import registry
from core.workspace import Workspace

_GONE = "That button has expired. Ask again, or see `pending`."
_COUNTED = "That press has been counted already."


@dataclass(frozen=True, slots=True)
class Pressed:
    # A few words for the presser alone. The card itself is redrawn through the outbox.
    notice: str = ""
    refused: bool = False
    # A stored command to pass to `respond` after acknowledging.
    respond_to: str | None = None
    # It settled a question, whose card is about to say so.
    decided: bool = False


@dataclass(frozen=True, kw_only=True)
class Receipt(Document):
    """Of a press. Delivered again after an `undo`, the press would otherwise decide once more."""

    KIND = "press"


async def press(
    workspace: Workspace,
    prompt_id: str,
    option: str,
    person_id: str,
    at: float,
    channel_id: str | None = None,
    press_id: str | None = None,
) -> Pressed:
    """Where it was pressed, and an id that a redelivery keeps, are given if the platform says."""
    await workspace.sync()
    try:
        check_id(prompt_id)
        person = workspace.directory.people.get(person_id)
        if person is None:
            raise InputError("That question is not yours to answer.")
        if not workspace.ledger.index.decisions("id", prompt_id):
            return await _press_menu(workspace, prompt_id, option, person, at, channel_id)
        async with workspace.writing() as changes:
            readable = workspace.directory.of_person(person_id)
            found = workspace.ledger.index.decisions("id", prompt_id)
            if not found or not (
                readable.reads(found[0].channel) or found[0].channel == channel_id
            ):
                raise InputError(_GONE)
            if press_id:
                receipt_id = derived_id(prompt_id, person_id, press_id)
                if await workspace.documents.get(Receipt, receipt_id):
                    return Pressed(_COUNTED)
                changes.put(Receipt(id=receipt_id, expires_at=time.time() + DAY_S))
            notice = answer(workspace, changes, found[0], option, person, at)
            after = changes.decisions.get(prompt_id)
            return Pressed(notice, decided=after is not None and after.answered_at == at)
    except InputError as error:
        return Pressed(str(error), refused=True)


async def _press_menu(
    workspace: Workspace, menu_id: str, option: str, person: Person, at: float, where: str | None
) -> Pressed:
    """Run the button's command as if the presser had typed it, once."""
    menu = await workspace.documents.get(Menu, menu_id)
    if menu is None or option not in menu.commands:
        raise InputError(_GONE)
    if menu.person and menu.person != person.id:
        raise InputError(f"Those buttons are for {workspace.directory.name_of(menu.person)}.")
    # Refused here, it is said to the presser alone, and leaves the button for later.
    if menu.commands[option].startswith(CALL):
        registry.parse(menu.commands[option])[0].tool.check_role(person)
    direct_chat = workspace.directory.direct_chat(person.id)
    channel = menu.channel or (direct_chat.id if direct_chat else where)
    readable = workspace.directory.of_person(person.id)
    if channel is None or not (readable.reads(channel) or channel == where):
        raise InputError(_GONE)
    message = Message(
        id=f"{platform_of(channel)}:press:{derived_id(menu.id, option, person.id)}",
        channel=channel,
        author=person.id,
        author_name=person.name,
        at=at,
        text=menu.commands[option],
        thread=menu.thread if menu.channel else None,
        reply_to=menu.reply_to if menu.channel else None,
        addressed=True,
    )
    # The stand-in's id is the receipt. The sweeper answers one that a crash has left.
    if await workspace.messages.seen([message.id]):
        return Pressed(_COUNTED)
    return Pressed(respond_to=message.id if await receive(workspace, message) else None)


def raised_by(workspace: Workspace, prompt_id: str, channel_id: str) -> str | None:
    """For a card that this channel's readers may see, the message that raised its question."""
    found = workspace.view_from(channel_id).records.decisions("id", prompt_id)
    return found[0].message_id if found else None


def is_typed(message: Message) -> bool:
    """False for the stand-in that a press stores, which no platform knows."""
    return ":press:" not in message.id
