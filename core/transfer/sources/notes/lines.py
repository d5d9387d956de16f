"""A note as lines, whatever its markup, and the reader of plain text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from core.model.records import Checkbox

_BULLET = re.compile(r"(?:[-*+•◦]|\d{1,6}[.)])\s+")
# Markdown's boxes with Obsidian's other states, the signs that phones use, and Logseq's words.
_BOX = re.compile(r"(\[[ xX/>!?-]?\](?=\s|$)|[☐☑☒]\ufe0f?|(?:TODO|DOING|DONE)(?::|(?=\s)))\s*")
_TICKED = ("[x]", "[X]", "☑", "☒", "DONE")
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)]*$")
_FIELD = re.compile(r"([^\W\d_][^:\n]{0,59}?)\s?(::?)(?:\s+|(?<=::))(\S.*)")
# No editor wraps lines shorter than this, so they were ended on purpose.
_WRAPPED_CHARACTERS = 60


class Kind(Enum):
    PROSE = auto()
    HEADING = auto()
    CODE = auto()
    ROW = auto()
    # A field that is one beyond doubt, as in front matter.
    PROPERTY = auto()


@dataclass(frozen=True, slots=True)
class Field:
    key: str
    values: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Line:
    # Where it starts in the file.
    number: int
    text: str
    kind: Kind = Kind.PROSE
    # A heading's level, or how many lists it is inside.
    depth: int = 0
    # It goes on in the paragraph or list item of the line before.
    follows: bool = False
    checkbox: Checkbox | None = None
    # A row's cells, or the one "key: value" that the line may be.
    fields: tuple[Field, ...] = ()
    # The notes that it links to, as they are shown.
    links: tuple[str, ...] = ()


def plain_lines(text: str) -> Iterator[Line]:
    """A blank line or a bullet starts a paragraph, and indented bullets nest."""
    start, depth, block = 1, 0, list[str]()
    for number, raw in enumerate((*text.split("\n"), ""), 1):
        bullet = _BULLET.match(raw.lstrip())
        if bullet or not raw.strip() or (depth and raw[0].isupper()):
            yield from paragraph(block, start, depth)
            indent = len(raw.expandtabs(4)) - len(raw.expandtabs(4).lstrip())
            start, depth, block = number, (1 + indent if bullet else 0), []
        block.append(raw)


def paragraph(raw_lines: Iterable[str], start: int, depth: int) -> Iterator[Line]:
    """Its lines, with those of a sentence that an editor wrapped joined again."""
    line, parts, follows = Line(start, ""), list[str](), False
    for number, raw in enumerate((*raw_lines, ""), start):
        spaced = " ".join(raw.split())
        words = spaced[bullet.end() :] if (bullet := _BULLET.match(spaced)) else spaced
        box = _BOX.match(words)
        words = words[box.end() :] if box else words
        if parts and (words != spaced or not _continues(line, parts[-1], words)):
            yield _with_field(replace(line, text=" ".join(parts)))
            parts, follows = [], True
        if any(character.isalnum() for character in words):
            if not parts:
                state = _state(box[1]) if box else None
                line = Line(number, "", Kind.PROSE, depth, follows and not box, state)
            parts.append(words)


def table_row(number: int, headers: list[str], cells: list[str]) -> Line:
    pairs = list(zip(headers, cells, strict=False))
    text = "; ".join(f"{header}: {cell}" if header else cell for header, cell in pairs if cell)
    return Line(number, text, Kind.ROW, fields=tuple(Field(h, (cell,)) for h, cell in pairs))


def _state(box: str) -> Checkbox:
    if box.startswith(_TICKED):
        return Checkbox.TICKED
    return Checkbox.DROPPED if box == "[-]" else Checkbox.OPEN


def _continues(line: Line, before: str, words: str) -> bool:
    if not words or _SENTENCE_END.search(before[-10:]) or _FIELD.match(words):
        return False
    # The rest of an unticked box must not stand alone, as a thing that is so.
    if line.checkbox and line.depth:
        return True
    if before.endswith((" the", " a", " an", " and", " by", " of", " to", " is")):
        return True
    # A line that ends in a date is an entry of its own, which keeps that date.
    if before.rstrip(",")[-1:].isdigit():
        return False
    is_full, is_lower = len(before) >= _WRAPPED_CHARACTERS, words[0].islower()
    return is_full or is_lower if before.endswith(",") else is_full and is_lower


def _with_field(line: Line) -> Line:
    match = None if line.checkbox else _FIELD.fullmatch(line.text)
    if match is None:
        return line
    # Two colons are Dataview's way to write a property anywhere.
    kind = Kind.PROPERTY if match[2] == "::" and not re.search(r"[\[(]", match[1]) else Kind.PROSE
    return replace(line, kind=kind, fields=(Field(match[1], (match[3],)),))
