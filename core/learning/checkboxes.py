"""A checkbox is a task in the state that it shows, whichever reasoner reads the rest."""

from collections.abc import Sequence

from core.consistency.item_ids import is_ticket, new_id
from core.consistency.view import View
from core.learning.item_statements import item_statements
from core.learning.validation import Validated
from core.model.audience import Directory
from core.model.items import ItemFields, ItemKind, ItemState
from core.model.records import Checkbox, Message, Statement, derived_id
from core.model.text import name_key, shorten
from core.reasoners.english.checklists import Entry, list_named, read_entry
from core.reasoners.interface import ExtractionRequest

_STATES = {
    Checkbox.OPEN: ItemState.OPEN,
    Checkbox.TICKED: ItemState.DONE,
    Checkbox.DROPPED: ItemState.DROPPED,
}
_LONGEST_TITLE = 300


def is_for_a_reasoner(message: Message) -> bool:
    """ "Kelp is launched" is not so until it is ticked."""
    return message.checkbox in (None, Checkbox.TICKED)


def add_checkboxes(
    sound: Validated, request: ExtractionRequest, view: View, directory: Directory
) -> None:
    """In place of any item that a reasoner read in them."""

    def is_person(name: str) -> bool:
        key, team = name_key(name), (p for p in directory.people.values() if not p.outsider)
        return any(entity.type == "person" for entity in view.entities.named(name)) or any(
            key in (own := name_key(person.name), own.partition(" ")[0]) for person in team
        )

    around = (*request.context, *request.messages)
    for message in request.messages:
        if message.checkbox:
            state, zone = _STATES[message.checkbox], request.zone_of(message)
            entry = read_entry(message.text.partition(": ")[2], message.at, zone, is_person)
            facts = [statement for statement in sound.statements[message.id] if not statement.item]
            sound.statements[message.id] = facts + _stated(view, message, around, entry, state)


def _stated(
    view: View, message: Message, around: Sequence[Message], entry: Entry, state: ItemState
) -> list[Statement]:
    parent = next((m for m in around if m.id == (message.reply_to or message.thread)), None)
    headings = (parent.text.partition("\n")[0] if parent else "", message.filed_under or "")
    list_name = next(filter(None, map(list_named, headings)), "")
    kind = ItemKind.ENTRY if list_name else ItemKind.TASK
    if parent and parent.checkbox:
        # A tick answers its entry.
        ticked = view.items.from_message(parent.id)
        key = parent.id
        kind = ticked[0].kind if ticked else _kind_of(parent, around)
    elif message.filed_under is None:
        key = message.id
    else:
        # In a note, ticking a box makes a new message, and the task must stay the same.
        key = derived_id(message.thread or "", name_key(entry.title), str(entry.due))
    fields = ItemFields(
        title=shorten(entry.title, _LONGEST_TITLE),
        code=entry.code,
        state=state,
        people=entry.people,
        when=entry.due,
        about="" if list_name else message.filed_under or "",
        list_name=list_name,
    )
    code = entry.code if is_ticket(kind, entry.code) else ""
    return item_statements(
        message.id, new_id(key, kind, "", code, set()), kind, fields, is_new=True
    )


def _kind_of(entry: Message, around: Sequence[Message]) -> ItemKind:
    titles = (m.text.partition("\n")[0] for m in around if m.id == entry.reply_to)
    return ItemKind.ENTRY if any(map(list_named, titles)) else ItemKind.TASK
