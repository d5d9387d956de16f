"""Each row of a table of tasks, as a record."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from core.consistency.item_ids import is_ticket
from core.model.errors import InputError
from core.model.items import ItemFields, ItemKind, ItemState
from core.model.text import name_key, shorten
from core.model.when import When
from core.transfer.loading.history import Skipped
from core.transfer.loading.item_files import Record, as_sentences
from core.transfer.notices import Notices
from core.transfer.options import DateOrder, Options
from core.transfer.reading.csv_rows import Header, csv_rows
from core.transfer.reading.files import InputFile
from core.transfer.reading.values import plain_name
from core.transfer.sources.tracker.columns import (
    WORDS,
    Columns,
    is_yes,
    plain,
    progress_in,
    state_in,
)
from core.transfer.sources.tracker.dates import order_shown_by, read_date

# Asana's and Trello's ids are longer. A shorter one may be no more than a row's number.
_UNIQUE_ID = re.compile(r"[\da-f-]{12,40}")
# A spreadsheet rounds one to 1.20988E+15.
_LONG_ID = re.compile(rf"{_UNIQUE_ID.pattern}|[\d.,]+E\+\d+")


class Sheet:
    platform = "tracker"
    description = "a table of tasks"

    def __init__(self, file: InputFile, header: Header, columns: Columns, options: Options) -> None:
        self.file, self._header, self._columns, self._options = file, header, columns, options
        self._notices = Notices(file.name)
        # A tracker's export is often one page or one filter of many.
        self.lists_all = True

    def notices(self) -> list[str]:
        return [f"{self.file.name}: each row is a task. {self._columns.describe()}", *self._notices]

    def records(self) -> Iterator[Record | Skipped]:
        self._notices, repeats, order = Notices(self.file.name), Counter[int](), self._order
        for line, row in self._rows():
            try:
                if any(row[len(self._columns.header) :]):
                    raise InputError("it has more cells than the header; quote those with commas")
                yield self._record(line, row, order, repeats)
            except InputError as error:
                raise self.file.fault(f"has a fault in line {line}: {error}") from None

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        header = list(self._columns.header)
        rows = csv_rows(self.file, self._header)
        return ((line, row) for line, row in rows if any(row) and row != header)

    @cached_property
    def _order(self) -> DateOrder | None:
        cell, rows = self._columns.cell, self._rows()
        cells = ((line, cell(row, role)) for line, row in rows for role in ("due", "updated"))
        return self._options.date_order or order_shown_by(cells, self.file)

    def _record(
        self, line: int, row: list[str], order: DateOrder | None, repeats: Counter[int]
    ) -> Record | Skipped:
        def cell(role: str) -> str:
            return self._columns.cell(row, role)

        if not any(map(str.isalnum, cell("title"))):
            return Skipped("no_title")
        state, key = self._state(line, row), cell("key")
        is_unique = is_ticket(ItemKind.TASK, key) or bool(_UNIQUE_ID.fullmatch(key))
        self.lists_all &= not is_unique
        if not is_unique:
            words = f"{name_key(cell('title'))}|{name_key(cell('project'))}"
            repeats[hash(words)] += 1
            key = f"{words}|{repeats[hash(words)]}"
        is_code = re.search(r"\d", cell("key")) and not _LONG_ID.fullmatch(cell("key"))
        fields = ItemFields(
            title=cell("title"),
            code=cell("key") if is_code and len(cell("key")) <= 30 else "",
            state=state,
            people=_people(cell("assignee"), is_one=self._columns.has_one_assignee),
            asked_by="".join(_people(cell("reporter"), is_one=True)),
            when=self._due(line, cell("due"), order),
            about=cell("project"),
            blocker=cell("blocker") if state is ItemState.BLOCKED else "",
        )
        changed_at = self._changed_at(cell("updated"), order)
        return Record(
            key, ItemKind.TASK, fields, self._text(row), is_unique, changed_at, cell("url")
        )

    def _state(self, line: int, row: list[str]) -> ItemState:
        def cell(role: str) -> str:
            return self._columns.cell(row, role)

        if is_yes(cell("dropped")) or state_in(cell("resolution")) is ItemState.DROPPED:
            return ItemState.DROPPED
        said = state_in(cell("status")) or state_in(cell("category"))
        if said is ItemState.DROPPED:
            return said
        if is_yes(cell("done")) or ItemState.DONE in (said, state_in(cell("category"))):
            return ItemState.DONE
        if state_in(cell("resolution")) is ItemState.DONE:
            return ItemState.DONE
        if is_yes(cell("archived")):
            return ItemState.DROPPED
        if plain(cell("status")) and not said:
            words = f"the status “{shorten(cell('status'), 40)}” is unknown, so it counts as open"
            self._notices.add(line, words)
        is_blocked = plain(cell("blocker")) not in ("", *WORDS["no"]) and not cell("status")
        said = said or progress_in(cell("done"))
        return ItemState.BLOCKED if is_blocked else said or ItemState.OPEN

    def _due(self, line: int, text: str, order: DateOrder | None) -> When | None:
        if plain(text) in ("", *WORDS["no"]):
            return None
        due = read_date(text, self._options.zone, order, self.file.modified_at)
        if due is None:
            self._notices.add(line, f"“{shorten(text, 40)}” is no date, so it is kept as words")
        elif f"{due.day:%y}" not in text:
            self._notices.add(line, "a date with no year is taken to be the nearest to the file's")
        return due

    def _changed_at(self, text: str, order: DateOrder | None) -> float | None:
        # It only orders this row among messages, so a doubt is no reason to refuse the file.
        with suppress(InputError):
            if text and (when := read_date(text, self._options.zone, order, self.file.modified_at)):
                return when.starts_at
        return None

    def _text(self, row: Sequence[str]) -> str:
        columns, cells = self._columns, dict[str, list[str]]()
        placed = (columns.places.get(role) for role in ("title", "updated", "url"))
        for place in sorted(set(range(min(len(row), len(columns.header)))).difference(placed)):
            if row[place] and not columns.is_unread(place):
                cells.setdefault(columns.header[place], []).append(row[place])
        details = (f"{name}: " * bool(name) + ", ".join(values) for name, values in cells.items())
        return as_sentences([columns.cell(row, "title"), *details])


def _people(cell: str, *, is_one: bool) -> tuple[str, ...]:
    """Where a tracker allows one, "Reyl, Tomas" is one."""
    if plain(cell) in WORDS["nobody"] or not any(map(str.isalpha, cell)):
        return ()
    cell = re.sub(r" ?[<(][^<>()]{0,200}[>)]", "", cell[:2000]) or cell
    if is_one:
        return (plain_name(cell),)
    parts = (part.strip(" ?") for part in re.split(r"[,;/&+|]| and ", cell))
    return tuple(plain_name(part) for part in parts if plain(part) not in ("", *WORDS["nobody"]))
