"""Replies as Block Kit, within Slack's limits.

Text goes in `rich_text` blocks, where Slack reads no markup: mrkdwn has no way to escape `*` or
`_`. So whatever a person or a model wrote can ping nobody and disguise no link.
"""

import json
import re
from collections.abc import Iterator, Sequence

from bots.slack.api import Json
from core.conversation.command_marks import marked
from core.model.replies import Line, Reply, Span
from core.model.text import shorten, storable
from core.transfer.slack_markup import escaped

# Slack refuses 4,000 characters of `text`, and about 13,000 of blocks.
TEXT_CHARACTERS = 3_900
BLOCK_CHARACTERS = 12_000
_RUN_CHARACTERS = 350
_URL_CHARACTERS = 2_000
_LABEL_CHARACTERS = 75
_BUTTONS = 25
_VIEW_BLOCKS = 100
_TITLE_CHARACTERS = 150
_FIELD = "field"
_ACTION = "cairn:"
_LINK = re.compile(r"https?://[!-~]+")
_BREAK: Json = {"type": "text", "text": "\n"}
_CUT: Json = {"type": "text", "text": "\n…"}


def messages(reply: Reply, notify: str | None = None) -> list[Json]:
    """The `text` and `blocks` of as many messages as it takes. The last has the buttons.

    `notify` is a user to mention first, on purpose.
    """
    pages = _pages(reply, notify)
    last = len(pages) - 1
    return [_message(page, _actions(reply) * (n == last)) for n, page in enumerate(pages)]


def one_message(reply: Reply, notify: str | None = None) -> Json:
    """For a card, which must stay one message: its text is cut short, and its buttons never."""
    first, *rest = _pages(reply, notify)
    return _message([*first, _CUT] if rest else first, _actions(reply))


def home_view(replies: Sequence[Reply]) -> Json:
    blocks: list[Json] = []
    for reply in replies:
        drawn = [{"type": "divider"}] * bool(blocks) + one_message(reply)["blocks"]
        if len(blocks) + len(drawn) > _VIEW_BLOCKS:
            break
        blocks += drawn
    return {"type": "home", "blocks": blocks}


def task_form(words: str, user: str) -> Json:
    title: Json = {"type": "plain_text_input", "max_length": _TITLE_CHARACTERS}
    # Slack may count an emoji as two.
    limit = _TITLE_CHARACTERS
    while _length(start := shorten(storable(words), limit)) > _TITLE_CHARACTERS:
        limit -= 1
    inputs = {
        "Task": title | ({"initial_value": start} if start else {}),
        "Who": {"type": "users_select", "initial_user": user},
        "Due": {"type": "datepicker"},
    }
    blocks = [
        {"type": "input", "block_id": name, "label": _plain(name), "optional": name != "Task"}
        | {"element": element | {"action_id": _FIELD}}
        for name, element in inputs.items()
    ]
    form = {"type": "modal", "title": _plain("Make it a task"), "submit": _plain("Add")}
    return form | {"blocks": blocks}


def read_task_form(values: Json) -> tuple[str, str | None, str | None]:
    """The title, and the user and the day if they were chosen."""
    task, who, due = (values[name][_FIELD] for name in ("Task", "Who", "Due"))
    return task.get("value") or "", who.get("selected_user"), due.get("selected_date")


def _plain(text: str) -> Json:
    return {"type": "plain_text", "text": text, "emoji": False}


def option_of(action_id: str) -> str | None:
    """None for a control that Cairn did not draw."""
    return action_id.removeprefix(_ACTION) if action_id.startswith(_ACTION) else None


def _message(elements: list[Json], actions: list[Json]) -> Json:
    elements = elements or [{"type": "text", "text": "…"}]
    section = {"type": "rich_text_section", "elements": elements}
    return {
        "text": "".join(map(_fallback, elements)),
        "blocks": [{"type": "rich_text", "elements": [section]}, *actions],
    }


def _actions(reply: Reply) -> list[Json]:
    buttons = [
        {
            "type": "button",
            "action_id": _ACTION + button.option,
            "value": reply.prompt_id,
            "text": _plain(_label(button.label)),
        }
        for button in reply.buttons[:_BUTTONS]
    ]
    return [{"type": "actions", "elements": buttons}] if buttons and reply.prompt_id else []


def _label(text: str) -> str:
    # Slack may count a label after escaping it, and an emoji as two.
    limit = _LABEL_CHARACTERS
    while _length(escaped(label := shorten(storable(text), limit))) > _LABEL_CHARACTERS:
        limit -= 1
    return label or "…"


def _pages(reply: Reply, notify: str | None) -> list[list[Json]]:
    """Each page ends at the end of a line, unless one line is too long for a page."""
    room = BLOCK_CHARACTERS - _size(_actions(reply))
    pages: list[list[Json]] = [[]]
    lines = [list(_elements(spans)) for spans in reply.lines]
    if notify and lines:
        lines[0][:0] = [{"type": "user", "user_id": notify}, {"type": "text", "text": " "}]
    for elements in lines:
        if pages[-1] and _fits([*pages[-1], _BREAK, *elements], room):
            pages[-1] += [_BREAK, *elements]
            continue
        for position, element in enumerate(elements):
            if pages[-1] and (position == 0 or not _fits([*pages[-1], element], room)):
                pages.append([])
            pages[-1].append(element)
    return pages


def _fits(elements: list[Json], room: int) -> bool:
    text = "".join(map(_fallback, elements))
    return _length(text) <= TEXT_CHARACTERS and _size(elements) <= room


def _elements(spans: Line) -> Iterator[Json]:
    for span in marked(spans):
        text = storable(span.text)
        for start in range(0, len(text), _RUN_CHARACTERS):
            yield _element(span, text[start : start + _RUN_CHARACTERS])


def _element(span: Span, text: str) -> Json:
    element: Json = {"type": "text", "text": text}
    if span.url and len(span.url) <= _URL_CHARACTERS and _LINK.fullmatch(span.url):
        element |= {"type": "link", "url": span.url}
    if style := {name: True for name, on in (("bold", span.bold), ("code", span.code)) if on}:
        element["style"] = style
    return element


def _fallback(element: Json) -> str:
    """What notifications and screen readers get."""
    return f"<@{element['user_id']}>" if element["type"] == "user" else escaped(element["text"])


def _length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _size(blocks: list[Json]) -> int:
    return _length(json.dumps(blocks, ensure_ascii=False))
