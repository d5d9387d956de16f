"""Draw replies in a terminal. Nothing that a person wrote is read as markup or a control code."""

import re

from rich.console import Console
from rich.padding import Padding
from rich.style import Style
from rich.text import Text

from bots.console.attachments import save_attachment
from core.model.replies import Line, Reply

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    return _CONTROL.sub("", text)


class Screen:
    def __init__(self, console: Console | None = None) -> None:
        # Resolved at each write, so that output goes above the prompt while one is showing.
        self._console = console or Console(highlight=False)

    def show(self, reply: Reply, heading: str | None = None) -> None:
        """Under a heading it is part of a chat, and its buttons are numbered choices."""
        lines = [_styled(line) for line in reply.lines]
        if saved := save_attachment(reply):
            lines.append(Text(printable(saved)))
        for number, button in enumerate(reply.buttons, 1):
            marker = "•" if heading is None else f"[{number}]"
            lines.append(Text.assemble((marker, "bold cyan"), " ", printable(button.label)))
        if heading is None:
            self._console.print(Text("\n").join(lines), soft_wrap=True)
            return
        self._console.print(Text(printable(heading), "bold green"))
        for line in lines:
            # A link that is wrapped over two lines can't be clicked.
            if "://" in line.plain or not self._console.is_terminal:
                self._console.print(Text("  ") + line, soft_wrap=True)
            else:
                self._console.print(Padding(line, (0, 0, 0, 2), expand=False))

    def speech(self, name: str, text: str) -> None:
        """What someone else said."""
        said = Text.assemble((printable(f"{name}:"), "bold"), " ", printable(text))
        self._console.print(said, soft_wrap=True)

    def note(self, text: str, *, problem: bool = False) -> None:
        """Words of the console itself, not of the bot."""
        self._console.print(Text(printable(text), "yellow" if problem else "dim"), soft_wrap=True)


def _styled(line: Line) -> Text:
    text = Text()
    for span in line:
        text.append(printable(span.text), Style(bold=span.bold or None))
        if span.url and span.url != span.text:
            text.append(f" <{printable(span.url)}>", "dim")
    return text
