"""What Slack refuses in a message or a view, and what it would read as a ping."""

import json
import re

_PING = re.compile(r"<[@!#][^>]*>")
_BARE_PING = re.compile(r"[@#]\w")


class Refusal(Exception):
    def __init__(self, code, detail=""):
        super().__init__(f"{code} {detail}".strip())
        self.code = code


def length(text):
    return len(text.encode("utf-16-le")) // 2


def check_message(arguments):
    text, blocks = arguments.get("text") or "", arguments.get("blocks")
    if not text and not blocks:
        raise Refusal("no_text")
    if length(text) > 4000:
        raise Refusal("msg_too_long")
    if blocks is not None:
        check_blocks(blocks, 50)
        if length(json.dumps(blocks, ensure_ascii=False)) > 13_000:
            raise Refusal("msg_blocks_too_long")


def check_blocks(blocks, most):
    _require(isinstance(blocks, list) and len(blocks) <= most, "too many blocks")
    _unique([block["block_id"] for block in blocks if "block_id" in block], "block_id")
    for block in blocks:
        kind, elements = block.get("type"), block.get("elements", [])
        if kind == "section":
            _text(block["text"], 3000)
        elif kind == "actions":
            _require(0 < len(elements) <= 25, "actions need 1 to 25 elements")
            _unique([element["action_id"] for element in elements], "action_id")
            for button in elements:
                _require(button["type"] == "button", "only buttons are modelled")
                _require(button["text"]["type"] == "plain_text", "a label must be plain")
                _text(button["text"], 75)
                _require(0 < len(button["action_id"]) <= 255, "action_id")
                _require(0 < len(button.get("value", "x")) <= 2000, "value")
        elif kind == "rich_text":
            _require(elements and all(part["elements"] for part in elements), "empty rich text")
            for element in _rich_elements(block):
                key = {"text": "text", "link": "url", "user": "user_id"}.get(element["type"])
                _require(key and element.get(key) and element.get("text") != "", "empty element")
                _require(len(element.get("url", "")) <= 3000, "url")
        else:
            _require(kind == "divider", f"{kind} blocks are not modelled")


def check_form(view):
    _require(view["type"] == "modal" and len(view["private_metadata"]) <= 3000, "not a modal")
    _text(view["title"], 24)
    _text(view["submit"], 24)
    _unique([block["block_id"] for block in view["blocks"]], "block_id")
    for block in view["blocks"]:
        element = block["element"]
        _require(block["type"] == "input" and element["action_id"], "only inputs are modelled")
        _text(block["label"], 2000)
        initial = length(element.get("initial_value", "x"))
        _require(0 < initial <= element.get("max_length", 3000), "initial_value")


def shown_text(message):
    """The words that a person sees."""
    blocks = message.get("blocks")
    if not blocks:
        return message["text"]
    return "\n".join(
        "".join(e.get("text") or f"@{e['user_id']}" for e in _rich_elements(block))
        for block in blocks
        if block["type"] == "rich_text"
    )


def links(message):
    return [element["url"] for element in _elements(message) if element["type"] == "link"]


def buttons(message):
    blocks = message.get("blocks") or []
    return [
        button for block in blocks if block["type"] == "actions" for button in block["elements"]
    ]


def pings(message):
    """Everything in it that would notify somebody, or link a channel."""
    text = message.get("text") or ""
    found = _PING.findall(text)
    if message.get("link_names") or message.get("parse") in ("full", "client"):
        found += _BARE_PING.findall(text)
    found += [f"<@{e['user_id']}>" for e in _elements(message) if e["type"] == "user"]
    for block in message.get("blocks") or []:
        if block["type"] == "section" and block["text"]["type"] == "mrkdwn":
            found += _PING.findall(block["text"]["text"])
            if not block["text"].get("verbatim"):
                found += _BARE_PING.findall(block["text"]["text"])
    return set(found)


def _elements(message):
    blocks = message.get("blocks") or []
    return [e for block in blocks if block["type"] == "rich_text" for e in _rich_elements(block)]


def _rich_elements(block):
    return [element for section in block["elements"] for element in section["elements"]]


def _text(text_object, most):
    text = text_object["text"]
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    counted = escaped if text_object["type"] == "plain_text" else text
    _require(0 < length(counted) <= most, f"text must have 1 to {most} characters")


def _unique(values, name):
    _require(len(set(values)) == len(values), f"{name} repeats")


def _require(condition, detail):
    if not condition:
        raise Refusal("invalid_blocks", detail)
