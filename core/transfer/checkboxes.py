"""How an entry of any imported checklist is stored."""

from dataclasses import replace

from core.model.records import Checkbox, Message

_LABELS = {Checkbox.OPEN: "To do: ", Checkbox.TICKED: "Done: ", Checkbox.DROPPED: "Dropped: "}


def as_checkbox(message: Message, state: Checkbox) -> Message:
    """Its text says its state."""
    text = _LABELS[state] + message.text
    return replace(message, text=text, checkbox=state, verbatim=False)
