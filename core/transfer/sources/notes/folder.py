"""Read plain text and Markdown notes: a message for each line, list item or table row."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.token import Token

from core.model.records import Channel, ChannelKind, Message, Person, derived_id
from core.transfer.loading.history import Entry
from core.transfer.reading.files import InputFile

MARKDOWN_SUFFIXES = (".md", ".markdown")
NOTE_SUFFIXES = (".txt", ".text", *MARKDOWN_SUFFIXES)
_LINE_STEP_S = 0.001
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(?:[\w-]+:.*\n|[ \t-].*\n)+?---[ \t]*\n")
_MARKER = re.compile(r"(?:(?:[-*+•]|\d{1,6}[.)])\s+)?(?:\[[ xX]\]\s+)?")
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)]*$")
# No editor wraps lines shorter than this, so they were ended on purpose.
_WRAPPED_CHARACTERS = 60


@dataclass(frozen=True, slots=True)
class _Line:
    text: str
    is_heading: bool = False


def public_channel(platform: str, name: str) -> Channel:
    return Channel(f"{platform}:{derived_id(name)[:12]}", name, ChannelKind.PUBLIC)


def note_entries(name: str, files: list[InputFile]) -> Iterator[Entry]:
    """One public channel holds them all. A heading starts a thread, and a file is an author."""
    channel = public_channel("notes", name)
    yield channel
    yield Person(channel.id, name, outsider=True)
    for file in files:
        text = file.read_text()
        lines = list(_markdown(text) if file.suffix in MARKDOWN_SUFFIXES else _plain(text))
        heading: str | None = None
        repeats: Counter[str] = Counter()
        for number, line in enumerate(lines):
            # Ids follow the words, not their place, so an edited file adds only what is new.
            words = derived_id(file.path.name, "" if line.is_heading else heading or "", line.text)
            repeats[words] += 1
            message_id = f"notes:{words[:20]}-{repeats[words]}"
            yield Message(
                id=message_id,
                channel=channel.id,
                author=channel.id,
                author_name=file.path.name,
                at=file.modified_at - (len(lines) - number) * _LINE_STEP_S,
                text=line.text,
                thread=None if line.is_heading else heading,
            )
            if line.is_heading:
                heading = message_id


def _plain(text: str) -> Iterator[_Line]:
    return _unwrapped(text.split("\n"))


def _unwrapped(raw_lines: Iterable[str]) -> Iterator[_Line]:
    """Join the lines of a sentence that an editor wrapped."""
    parts: list[str] = []
    for raw in (*raw_lines, ""):
        line = " ".join(raw.split())
        words = _MARKER.sub("", line, count=1)
        if parts and (words != line or not _continues(parts[-1], line)):
            yield _Line(" ".join(parts))
            parts = []
        if any(character.isalnum() for character in words):
            parts.append(words)


def _continues(before: str, line: str) -> bool:
    if not line or _SENTENCE_END.search(before[-10:]):
        return False
    dangling = before.endswith((",", " the", " a", " an", " and", " by", " of", " to", " is"))
    return dangling or (len(before) >= _WRAPPED_CHARACTERS and line[0].islower())


def _markdown(text: str) -> Iterator[_Line]:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = parser.parse(_FRONT_MATTER.sub("", text))
    headers: list[str] = []
    cells: list[str] = []
    for position, token in enumerate(tokens):
        opener = tokens[position - 1].type
        if token.type == "table_open":
            headers = []
        elif token.type == "tr_close" and cells:
            pairs = zip(headers, cells, strict=False)
            yield _Line("; ".join(f"{h}: {cell}" if h else cell for h, cell in pairs if cell))
            cells = []
        elif token.type in ("fence", "code_block"):
            yield _Line(token.content.strip())
        elif token.type == "inline" and opener in ("th_open", "td_open"):
            (headers if opener == "th_open" else cells).append(_words(token).strip())
        elif token.type == "inline" and opener == "heading_open":
            yield _Line(" ".join(_words(token).split()), is_heading=True)
        elif token.type == "inline":
            yield from _unwrapped(_words(token).split("\n"))


def _words(inline: Token) -> str:
    """The text without its markup, and without what is struck out."""
    pieces, struck, link = [], 0, ""
    for token in inline.children or ():
        struck += (token.type == "s_open") - (token.type == "s_close")
        if token.type == "link_open":
            link = "" if token.markup == "autolink" else str(token.attrGet("href"))
        elif struck:
            continue
        elif token.type == "link_close" and link.startswith("http"):
            pieces.append(f" ({link})")
        elif token.type in ("softbreak", "hardbreak"):
            pieces.append("\n")
        elif token.type in ("text", "code_inline", "image"):
            pieces.append(token.content)
    return "".join(pieces)
