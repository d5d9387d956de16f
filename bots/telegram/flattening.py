"""Rich messages, checklists, places, contacts and polls have no `text`. Give them one."""

from dataclasses import dataclass, field
from typing import Any

from bots.telegram.render import units

Json = dict[str, Any]

# The marks of rich text that mean what an entity does.
_ENTITY_TYPES = {
    "strikethrough": "strikethrough",
    "mention": "mention",
    "text_mention": "text_mention",
    "bot_command": "bot_command",
    "url": "text_link",
}
CARDS = ("location", "venue", "contact", "poll")
CHECKLIST_CHANGES = ("checklist_tasks_added", "checklist_tasks_done")


@dataclass(slots=True)
class _Text:
    pieces: list[str] = field(default_factory=list)
    entities: list[Json] = field(default_factory=list)
    length: int = 0
    # What goes before the next words, if any come.
    gap: str = ""

    def write(self, words: str, entities: list[Json] | None = None) -> None:
        if words:
            gap, self.gap = self.gap if self.pieces else "", ""
            start = self.length + units(gap)
            self.entities += [e | {"offset": start + e["offset"]} for e in entities or ()]
            self.pieces += [gap, words]
            self.length = start + units(words)


def flattened(update: Json) -> Json:
    """A change to a checklist becomes an edit of the message that holds it."""
    message = update.get("message") or {}
    if change := next(filter(None, map(message.get, CHECKLIST_CHANGES)), None):
        update = update | {"message": None, "edited_message": _changed(change, message["date"])}
    # A live location is edited every few seconds. Where it began is kept, and not the trail.
    if "location" in (update.get("edited_message") or {}):
        update = update | {"edited_message": None}
    messages = (kind for kind in ("message", "edited_message") if update.get(kind))
    return update | {kind: _with_text(update[kind]) for kind in messages}


def _card_words(message: Json) -> str:
    if contact := message.get("contact"):
        name = f"{contact.get('first_name', '')} {contact.get('last_name', '')}".strip()
        return f"{name}'s phone number is {contact.get('phone_number')}."
    if poll := message.get("poll"):
        options = "; ".join(option["text"] for option in poll.get("options", ()))
        return f"Poll: {poll.get('question')} Options: {options}"
    venue = message.get("venue") or {}
    if spot := message.get("location") or venue.get("location"):
        named = ", ".join(filter(None, map(venue.get, ("title", "address")))) or "a pin"
        return f"Shared a place: {named} (https://maps.google.com/?q={spot['latitude']},{spot['longitude']})"
    return ""


def _changed(change: Json, at: int) -> Json | None:
    holder = change.get("checklist_message") or {}
    if "checklist" not in holder:
        return None
    tasks = {task["id"]: task for task in (*holder["checklist"]["tasks"], *change.get("tasks", ()))}
    for key, done_at in (("marked_as_done_task_ids", at), ("marked_as_not_done_task_ids", 0)):
        for number in tasks.keys() & change.get(key, ()):
            tasks[number] = tasks[number] | {"completion_date": done_at}
    return holder | {
        "edit_date": at,
        "checklist": holder["checklist"] | {"tasks": [*tasks.values()]},
    }


def _with_text(message: Json) -> Json:
    quoted = message.get("reply_to_message")
    message = (
        _without_cards(message)
        | {"reply_to_message": quoted and _without_cards(quoted)}
        | ({"text": words, "card": True} if (words := _card_words(message)) else {})
    )
    text = _Text()
    if checklist := message.get("checklist"):
        text.write(checklist["title"], checklist.get("title_entities"))
        for task in checklist["tasks"]:
            text.gap = "\n"
            text.write(_box(task.get("completion_date")))
            text.write(task["text"], task.get("text_entities"))
    _write_blocks(text, (message.get("rich_message") or {}).get("blocks"))
    if not text.pieces:
        return message
    rest = {key: value for key, value in message.items() if key != "checklist"}
    return rest | {"text": "".join(text.pieces), "entities": text.entities}


def _without_cards(message: Json) -> Json:
    return {key: value for key, value in message.items() if key not in CARDS}


def _box(ticked: object) -> str:
    return "Done: " if ticked else "To do: "


def _write_blocks(text: _Text, blocks: list[Json] | None, label: str = "") -> None:
    for block in blocks or ():
        text.gap = "\n"
        # A list's item has no words of its own, so its first block takes the label.
        text.write(label)
        label = ""
        _write_words(text, [block.get(key) for key in ("summary", "text", "expression")])
        for row in block.get("cells") or ():
            text.gap = "\n"
            for position, cell in enumerate(row):
                text.write(" | " if position else "")
                _write_words(text, cell)
        for item in block.get("items") or ():
            box = _box(item.get("is_checked")) if item.get("has_checkbox") else ""
            _write_blocks(text, item.get("blocks"), box)
        _write_blocks(text, block.get("blocks"))
        for key in ("caption", "credit"):
            text.gap = "\n"
            _write_words(text, block.get(key))


def _write_words(text: _Text, node: object) -> None:
    if isinstance(node, str):
        text.write(node)
    elif isinstance(node, list):
        for child in node:
            _write_words(text, child)
    elif isinstance(node, dict):
        start = text.length + (units(text.gap) if text.pieces else 0)
        _write_words(text, [node.get(key) for key in ("text", "alternative_text", "expression")])
        if (kind := _ENTITY_TYPES.get(node.get("type", ""))) and text.length > start:
            details = {key: node[key] for key in ("user", "url") if key in node}
            span = {"type": kind, "offset": start, "length": text.length - start}
            text.entities.append(span | details)
