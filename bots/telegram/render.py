"""Turn a `Reply` into Telegram messages.

Formatting travels as entities beside plain text. No parse mode is set, so no text can be markup.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from telegram import InlineKeyboardButton, InlineKeyboardMarkup, MessageEntity, User

from core.conversation.command_marks import marked
from core.model.replies import Line, Reply, Span

TEXT_UNITS = 4096
CAPTION_UNITS = 1024
NOTICE_UNITS = 200
_MOST_ENTITIES = 100
_MOST_BUTTONS = 100
_BUTTONS_IN_A_ROW = 4
# What fits across a phone's screen.
_ROW_CHARACTERS = 28

# Telegram drops these, which could close the gap in a defused mention or shift the entities.
_DROPPED = re.compile("[\x00-\x08\x0b-\x1f\u030a\u0333\u033f\u2028-\u202e\ud800-\udfff]")
# Telegram finds @names in plain text too. An e-mail address is no mention, and must stay copyable.
_MENTION_SIGN = re.compile(r"(?<![A-Za-z0-9])@(?!\u2060)")
_WEB_ADDRESS = re.compile(r"https?://[!-~]{1,2000}")


@dataclass(slots=True)
class Part:
    """One message's worth of a reply."""

    text: str = ""
    entities: list[MessageEntity] = field(default_factory=list)

    def add(self, span: Span) -> None:
        place = units(self.text), units(span.text)
        if span.bold and span.text.strip():
            self.entities.append(MessageEntity(MessageEntity.BOLD, *place))
        if span.code and span.text.strip():
            self.entities.append(MessageEntity(MessageEntity.CODE, *place))
        if span.url and span.text.strip():
            self.entities.append(MessageEntity(MessageEntity.TEXT_LINK, *place, url=span.url))
        self.text += span.text

    def has_room_for(self, *spans: Span) -> bool:
        entities = len(self.entities) + sum(s.bold + s.code + bool(s.url) for s in spans)
        length = units(self.text) + sum(units(span.text) for span in spans)
        return length <= TEXT_UNITS and entities <= _MOST_ENTITIES


def units(text: str) -> int:
    """Telegram counts in UTF-16, where an emoji takes two."""
    return len(text.encode("utf-16-le")) // 2


def parts_of(reply: Reply, calling: User | None = None) -> list[Part]:
    """Split between lines where possible. Nobody is notified but the person it is `calling`."""
    parts = [Part()]
    if calling:
        name = _defused(calling.first_name)
        mention = MessageEntity(MessageEntity.TEXT_MENTION, 0, units(name), user=calling)
        parts = [Part(f"{name}, this one is for you.", [mention])]
    for spans in reply.lines:
        pieces = list(_pieces(spans))
        if parts[-1].text and parts[-1].has_room_for(Span("\n"), *pieces):
            parts[-1].text += "\n"
        elif parts[-1].text:
            parts.append(Part())
        for piece in pieces:
            if not parts[-1].has_room_for(piece):
                parts.append(Part())
            parts[-1].add(piece)
    return [part for part in parts if part.text.strip()]


def keyboard_of(reply: Reply) -> InlineKeyboardMarkup | None:
    rows: list[list[InlineKeyboardButton]] = []
    for button in reply.buttons[:_MOST_BUTTONS] if reply.prompt_id else ():
        label = _DROPPED.sub("", button.label).strip() or button.option
        key = InlineKeyboardButton(label, callback_data=f"{reply.prompt_id}:{button.option}")
        # Buttons share a row equally, so its widest label decides what fits.
        row = [*rows[-1], key] if rows else []
        width = len(row) * max((len(other.text) for other in row), default=0)
        if 0 < len(row) <= _BUTTONS_IN_A_ROW and width <= _ROW_CHARACTERS:
            rows[-1] = row
        else:
            rows.append([key])
    return InlineKeyboardMarkup(rows) if rows else None


def read_button(data: object) -> tuple[str, str]:
    """The prompt id and the option in a button's data, which a client can forge."""
    prompt_id, _, option = (data if isinstance(data, str) else "").partition(":")
    return prompt_id, option


def notice_of(text: str) -> str:
    """What fits in the pop-up that answers a press, which has no formatting."""
    spans = marked((Span(_DROPPED.sub("", text)),))
    text = "".join(f"“{span.text}”" if span.code else span.text for span in spans)
    return text if units(text) <= NOTICE_UNITS else f"{_head(text, NOTICE_UNITS - 1)}…"


def _pieces(spans: Line) -> Iterator[Span]:
    """The spans made harmless, and cut so that each fits a message."""
    for span in marked(spans):
        # Any other scheme could be `tg://user`, which notifies.
        url = span.url if span.url and _WEB_ADDRESS.fullmatch(span.url) else None
        rest = span.text
        # Defused after each cut, which may land just before the @ of an address.
        while rest := _defused(rest):
            head = _head(rest, TEXT_UNITS)
            if head != rest:
                head = head[: max(head.rfind("\n"), head.rfind(" ")) + 1] or head
            yield replace(span, text=head, url=url)
            rest = rest[len(head) :]


def _defused(text: str) -> str:
    return _MENTION_SIGN.sub("@\u2060", _DROPPED.sub("", text))


def _head(text: str, limit: int) -> str:
    return text[:limit].encode("utf-16-le")[: 2 * limit].decode("utf-16-le", errors="ignore")
