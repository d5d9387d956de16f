"""What the bot says, free of any platform's markup. Adapters escape every span."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

# A button's command is this, a tool's name and its arguments in JSON.
CALL = "/call"


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    bold: bool = False
    url: str | None = None
    # A command to type. See `core.conversation.command_marks`.
    code: bool = False


Line = tuple[Span, ...]


def line(*parts: str | Span) -> Line:
    return tuple(Span(part) if isinstance(part, str) else part for part in parts if part)


def bold(text: str) -> Span:
    return Span(text, bold=True)


@dataclass(frozen=True, slots=True)
class Button:
    # At most 20 ASCII characters: it travels in callback data, beside the reply's `prompt_id`.
    option: str
    label: str
    # A chat command that a press runs for the presser. Buttons of decisions have none.
    command: str = ""


class Reaction(StrEnum):
    """What a message gave. Each platform has its own emoji for it."""

    TASK = "task"
    DECISION = "decision"


@dataclass(frozen=True, slots=True)
class Reply:
    lines: tuple[Line, ...]
    buttons: tuple[Button, ...] = ()
    # At most 32 ASCII characters. The core fills it in for buttons that run commands.
    prompt_id: str | None = None
    # A line type of the console protocol: reply, answer, decision, conflict or extracted.
    kind: str = "reply"
    # That line's other fields, such as an answer's `known`, `values`, `cites` and `evidence`.
    data: dict[str, Any] = field(default_factory=dict)
    # A PNG, or with `filename` any file, in base64.
    attachment: str | None = None
    filename: str = "map.png"
    # For the requester's eyes alone: it goes to their direct chat, wherever they asked.
    private: bool = False
    # Set on delivery: it is a decision's card, which will be redrawn.
    is_card: bool = False
    # In place of words, on the message that it answers.
    reaction: Reaction | None = None

    @property
    def text(self) -> str:
        return "\n".join("".join(span.text for span in spans) for spans in self.lines)


def say(*lines: str | Line, buttons: tuple[Button, ...] = (), private: bool = False) -> Reply:
    spans = tuple(line(text) if isinstance(text, str) else text for text in lines)
    return Reply(spans, buttons, private=private)
