"""Read a page of Telegram's HTML export, and give its messages in the JSON export's shape."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from html.parser import HTMLParser

from core.transfer import limits
from core.transfer.reading.files import InputFile
from core.transfer.sources.telegram.payloads import Payload

_VOID_TAGS = frozenset({"br", "img", "meta", "link", "hr", "input", "source", "wbr"})
_PARTS = frozenset({"message", "page_header", "pagination"})
_TIME = re.compile(r"(\d\d)\.(\d\d)\.(\d{4}) (\d\d:\d\d(?::\d\d)?)(?: UTC([+-]\d\d:\d\d))?")
_NUMBER = re.compile(r"message(-?[0-9]{1,18})$")
_VIA_BOT = re.compile(r" via @\w+$")
_ADDED = re.compile(r'(.{1,200}?) added tasks: "(.*)"', re.DOTALL)
_TICKED = re.compile(
    r"(.{1,200}?) marked (?:([\d, and]{1,400}?) as done)?(?: and )?"
    r"(?:([\d, and]{1,400}?) as not done yet)? in this todo list\."
)


@dataclass(slots=True)
class Element:
    tag: str
    attributes: dict[str, str]
    children: list["Element | str"] = field(default_factory=list)

    @property
    def classes(self) -> list[str]:
        return self.attributes.get("class", "").split()

    def all(self, name: str) -> Iterator["Element"]:
        """Those inside it that have this class or tag, in order."""
        for child in self.children:
            if isinstance(child, Element):
                if name == child.tag or name in child.classes:
                    yield child
                yield from child.all(name)

    def first(self, name: str) -> "Element":
        """An empty element if there is none."""
        return next(self.all(name), Element("", {}))

    def own(self, name: str) -> "Element":
        """As `first`, but among its children alone."""
        found = (c for c in self.children if isinstance(c, Element) and name in c.classes)
        return next(found, Element("", {}))

    def words(self) -> str:
        """As the JSON export would give them: with links, and without what is struck out."""
        pieces = []
        for child in self.children:
            if isinstance(child, str):
                pieces.append(child.replace("\n", " "))
            elif child.tag == "br":
                pieces.append("\n")
            elif child.tag != "s" and "details" not in child.classes:
                words, link = child.words(), child.attributes.get("href", "")
                hidden = link.startswith("http") and not link.endswith(words.strip().lstrip("@"))
                words = f"{words} ({link})" if hidden else words
                pieces.append(f"\n{words}\n" if child.tag in ("blockquote", "div") else words)
        return "".join(pieces)

    @property
    def text(self) -> str:
        return self.words().strip()


class _PageParser(HTMLParser):
    """Builds one part of the page at a time."""

    def __init__(self, file: InputFile) -> None:
        super().__init__()
        self._file = file
        self._open: list[Element] = []
        self.finished: list[Element] = []
        self.is_whole = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        element = Element(tag, {name: value or "" for name, value in attrs})
        if self._open:
            self._open[-1].children.append(element)
        if tag not in _VOID_TAGS and (self._open or _PARTS.intersection(element.classes)):
            self._open.append(element)
        if len(self._open) > limits.JSON_DEPTH:
            raise self._file.fault(
                f"is nested over {limits.JSON_DEPTH} levels deep, as no export is"
            )

    def handle_endtag(self, tag: str) -> None:
        self.is_whole |= tag == "html" and not self._open
        if any(element.tag == tag for element in self._open):
            while (element := self._open.pop()).tag != tag:
                pass
            if not self._open:
                self.finished.append(element)

    def handle_data(self, data: str) -> None:
        if self._open:
            self._open[-1].children.append(data)


def parts_of(file: InputFile) -> Iterator[Element]:
    """A page's header, its messages and its links to other pages."""
    parser, pending = _PageParser(file), 0
    for piece in file.pieces():
        try:
            parser.feed(piece)
        except AssertionError:
            # How the parser meets a broken declaration.
            raise file.fault("is not valid HTML. Export it again, unedited") from None
        pending = 0 if parser.finished else pending + len(piece)
        if pending > limits.LINE_CHARACTERS:
            raise file.fault(f"holds a message of over {limits.LINE_CHARACTERS:,} characters")
        yield from parser.finished
        parser.finished.clear()
    if not parser.is_whole:
        raise file.fault("was cut short. Export it again")


class PayloadReader:
    """A run of messages names its sender once, and a notice has no time, so both carry over."""

    def __init__(self, zone: tzinfo) -> None:
        self._zone = zone
        self._sender = ""
        self._origin: Payload = {}
        self._time: datetime | None = None

    def read(self, message: Element) -> Payload | None:
        """None for the line that starts a new day."""
        number = _NUMBER.match(message.attributes.get("id", ""))
        body = message.own("body")
        fields = self._notice(body) if "service" in message.classes else self._said(body)
        return None if fields is None else {"id": int(number[1]) if number else None} | fields

    def _said(self, body: Element) -> Payload:
        self._sender = _name(body) or self._sender
        time = self._time_of(body.own("date"))
        self._time = time or self._time
        payload: Payload = {"type": "message", "from": self._sender, "date": _iso(time)}
        if (forwarded := body.own("forwarded")).tag:
            body = next((e for e in body.all("forwarded") if "body" in e.classes), forwarded)
            if name := _name(body):
                written = self._time_of(body.own("from_name").first("date"))
                self._origin = {"forwarded_from": name, "forwarded_date": _iso(written)}
            payload |= self._origin
        venue, poll = body.first("media_venue"), body.first("media_poll")
        question = poll.own("question").text
        answers = [{"text": answer.text.removeprefix("- ")} for answer in poll.all("answer")]
        if poll.own("details").text == "To-do List":
            payload["todo_list"] = {"title": question, "answers": answers}
        return payload | {
            "text": body.own("text").text,
            "author": body.own("signature").text,
            "reply_to_message_id": _linked_number(body.own("reply_to")),
            "place_name": venue.first("title").text,
            "address": venue.first("description").text,
            "poll": None if "todo_list" in payload else {"question": question, "answers": answers},
        }

    def _notice(self, body: Element) -> Payload | None:
        text = body.text
        with suppress(ValueError):
            zone = self._time.tzinfo if self._time else self._zone
            self._time = datetime.strptime(text, "%d %B %Y").replace(tzinfo=zone)
            return None
        payload: Payload = {"type": "service", "date": _iso(self._time)}
        if added := _ADDED.fullmatch(text):
            items = [{"text": words} for words in added[2].split('", "')]
            return payload | {"action": "todo_append_tasks", "actor": added[1], "items": items}
        if ticked := _TICKED.fullmatch(text):
            done, undone = (re.findall(r"\d{1,9}", part or "") for part in ticked.groups()[1:])
            return payload | {
                "action": "todo_completions",
                "actor": ticked[1],
                "completed": list(map(int, done)),
                "incompleted": list(map(int, undone)),
                "reply_to_message_id": _linked_number(body),
            }
        return payload | {"action": "topic_created" if " created topic «" in text else ""}

    def _time_of(self, date: Element) -> datetime | None:
        if match := _TIME.search(date.attributes.get("title") or date.text):
            day, month, year, clock, offset = match.groups("")
            with suppress(ValueError):
                moment = datetime.fromisoformat(f"{year}-{month}-{day}T{clock}{offset}")
                return moment.replace(tzinfo=moment.tzinfo or self._zone)
        return None


def _name(body: Element) -> str:
    return _VIA_BOT.sub("", " ".join(body.own("from_name").text.split()))


def _iso(moment: datetime | None) -> str:
    return moment.isoformat() if moment else ""


def _linked_number(holder: Element) -> int | None:
    match = _NUMBER.search(holder.first("a").attributes.get("href", ""))
    return int(match[1]) if match else None
