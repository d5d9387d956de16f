"""One note: its lines, its title, and the days that it gives for itself."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from core.model.errors import InputError
from core.model.text import name_key
from core.transfer.loading.history import Skipped
from core.transfer.options import DateOrder
from core.transfer.reading.files import InputFile
from core.transfer.sources.notes import databases
from core.transfer.sources.notes.dates import find_day, without_date
from core.transfer.sources.notes.front_matter import split_front_matter
from core.transfer.sources.notes.html import to_markdown
from core.transfer.sources.notes.lines import Field, Kind, Line, plain_lines
from core.transfer.sources.notes.markdown import markdown_lines
from core.transfer.sources.notes.titles import names_something

_MARKDOWN_SUFFIXES = (".md", ".markdown")
_NOTE_SUFFIXES = (".txt", ".text", *_MARKDOWN_SUFFIXES)
_NOTION_PAGE = re.compile(r"(.+) ([0-9a-f]{32})(?:_all)?")
# Notion follows a linked page's name with its file or address, and puts @ before a mention.
_NOTION_MARKUP = re.compile(r" \([^()\s]{0,400}[0-9a-f]{32}[^()\s]{0,40}\)|(?<!\S)@(?=\w)")
# These speak for their folder.
_FRONT_PAGES = ("index", "readme", "overview", "about", "summary")
_LAYOUT_KEYS = (
    "cssclass",
    "cssclasses",
    "layout",
    "publish",
    "permalink",
    "kanban plugin",
    "excalidraw plugin",
)
_CHANGED_KEYS = ("updated", "modified", "date modified", "last edited time", "last updated")
_CREATED_KEYS = ("created", "date created", "created time", "created at", "creation date")
_PLACEHOLDER = re.compile(r"\{\{[^{}]{0,100}\}\}|<%[^%]{0,200}%>")
# A line that is only a date serves as a heading, below every other.
_DAY_LEVEL = 8
# A plain "Date:" is the note's own only this near its top.
_HEAD_LINES = 4


def is_note(file: InputFile) -> bool:
    return file.suffix in _NOTE_SUFFIXES or (file.suffix == ".html" and bool(notion_id(file)))


def notion_id(file: InputFile) -> str | None:
    """A page keeps it through every export, however it is renamed or moved."""
    page = _NOTION_PAGE.fullmatch(file.path.stem)
    return page[2] if page else None


def without_notion_id(name: str) -> str:
    page = _NOTION_PAGE.fullmatch(name)
    return page[1] if page else name


class Note:
    def __init__(
        self, file: InputFile, folder: str, order: DateOrder | None, pages: set[str]
    ) -> None:
        """`folder` is the name of the one that the file is in. `pages` are a database's own."""
        self.file, self._order, self._pages = file, order, pages
        self.skipped: Counter[str] = Counter()
        self.notices: list[str] = []
        self.lines = list(self._kept(self._read()))
        self.title = self._title(folder)
        # "2026/03/02.md" has its date in its folders.
        stem = without_notion_id(file.path.stem)
        name = "/".join([*file.path.parent.parts[-2:], stem]) if stem.isdigit() else stem
        self.day = self.day_in(name, None) or self._day_of(("date",))
        self.changed_on = self._day_of(_CHANGED_KEYS)
        self.created_on = self._day_of(_CREATED_KEYS)

    def day_in(self, text: str, line: Line | None) -> date | None:
        try:
            return find_day(text, self._order)
        except InputError as error:
            self.notice(line, error)
            return None

    def notice(self, line: Line | None, error: InputError) -> None:
        place = f"line {line.number}" if line else "its name"
        self.notices.append(f"{self.file.name}, {place}, is kept as words only: {error}.")

    def _read(self) -> list[Line | Skipped]:
        if databases.is_database(self.file):
            return list(databases.rows_without_pages(self.file, self._pages))
        text = self.file.read_text()
        if self.file.suffix == ".html":
            return list(markdown_lines(to_markdown(text), html=False))
        properties, body = split_front_matter(text)
        is_markdown = self.file.suffix in _MARKDOWN_SUFFIXES
        return [*properties, *(markdown_lines(body) if is_markdown else plain_lines(body))]

    def _kept(self, found: list[Line | Skipped]) -> Iterator[Line]:
        self.skipped.update(line.reason for line in found if isinstance(line, Skipped))
        # A Notion page lists its properties in one paragraph below its title.
        in_head = bool(notion_id(self.file))
        for position, line in enumerate(line for line in found if isinstance(line, Line)):
            is_field = line.kind is not Kind.ROW and bool(line.fields) and not line.depth
            in_head &= (position == 0 and line.kind is Kind.HEADING) or (
                is_field and (position == 1 or line.follows)
            )
            if in_head and line.fields:
                line = _notion_property(line)
            if line.kind is not Kind.CODE and _is_placeholder(line):
                self.skipped["template"] += 1
            elif line.kind is Kind.PROPERTY and name_key(line.fields[0].key) in _LAYOUT_KEYS:
                self.skipped["layout"] += 1
            elif line.text:
                yield replace(line, kind=Kind.HEADING, depth=_DAY_LEVEL) if _is_day(line) else line

    def _title(self, folder: str) -> str:
        for line in self.lines:
            if line.kind is Kind.PROPERTY and name_key(line.fields[0].key) == "title":
                return line.fields[0].values[0]
        name = " ".join(without_notion_id(self.file.path.stem).replace("_", " ").split())
        # Notion cuts long names short, and a name such as "billing-migration" lost its spaces.
        if (top := self.top_heading()) and (
            notion_id(self.file)
            or name_key(top.text) == name_key(name)
            or not names_something(name)
        ):
            return top.text
        return without_notion_id(folder) if name.casefold() in _FRONT_PAGES else name

    def top_heading(self) -> Line | None:
        """The heading of the whole note, if it has one."""
        tops = [line for line in self.lines if line.kind is Kind.HEADING and line.depth == 1]
        first = next((line for line in self.lines if line.kind is not Kind.PROPERTY), None)
        return first if first in tops and (len(tops) == 1 or notion_id(self.file)) else None

    def _day_of(self, keys: tuple[str, ...]) -> date | None:
        for position, line in enumerate(self.lines):
            is_own = line.kind is Kind.PROPERTY or (
                line.kind is Kind.PROSE and position < _HEAD_LINES
            )
            if is_own and line.fields and name_key(line.fields[0].key) in keys:
                return self.day_in(line.fields[0].values[0], line)
        return None


def _notion_property(line: Line) -> Line:
    (field,) = line.fields
    value = _NOTION_MARKUP.sub("", field.values[0])
    fields = (Field(field.key, (value,)),)
    return replace(line, kind=Kind.PROPERTY, text=f"{field.key}: {value}", fields=fields)


def _is_day(line: Line) -> bool:
    if line.kind is not Kind.PROSE or line.depth or line.follows or line.checkbox:
        return False
    return len(line.text) < 40 and not any(map(str.isalnum, without_date(line.text)))


def _is_placeholder(line: Line) -> bool:
    """Whether it is a template's blank, such as "date: {{date}}"."""
    value = (
        " ".join(line.fields[0].values) if line.kind is not Kind.ROW and line.fields else line.text
    )
    rest, blanks = _PLACEHOLDER.subn("", value)
    return bool(blanks) and not any(map(str.isalnum, rest))
