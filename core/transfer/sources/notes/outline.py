"""Follow a note's headings and lists, to tell what each line is about and which day it is of."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date

from core.model.errors import InputError
from core.model.records import Statement
from core.model.text import name_key
from core.privacy.masking import mask_secrets
from core.reasoners.english.checklists import without_marks
from core.transfer.sources.notes.dates import without_date
from core.transfer.sources.notes.lines import Field, Kind, Line
from core.transfer.sources.notes.note import Note
from core.transfer.sources.notes.properties import FieldReader
from core.transfer.sources.notes.titles import as_label, has_words, names_something

# "Project: Kelp" starts a record.
_NAMING_KEYS = ("project", "name", "task", "title")
# These are often written with no colon.
_BARE_KEYS = ("due", "deadline")


@dataclass(frozen=True, slots=True)
class Placed:
    line: Line
    # As it is stored.
    text: str
    # What it is about if it doesn't say. Empty when nothing names that.
    subject: str = ""
    day: date | None = None
    statements: tuple[Statement, ...] = ()
    # Whether a reasoner should read it.
    is_prose: bool = True


class Outline:
    def __init__(self, note: Note, reader: FieldReader) -> None:
        self._note, self._reader = note, reader
        self._uses = Counter(name_key(self._key(line)) for line in note.lines)

    def lines(self) -> Iterator[Placed]:
        note, top = self._note, self._note.top_heading()
        # The subject and the day below the last heading of each level.
        sections = {0: (note.title if names_something(note.title) else "", note.day)}
        # The label of the last line at each depth of list, and of the record that is open.
        labels: dict[int, str] = {}
        record = ""
        for line in note.lines:
            if line.kind is Kind.HEADING:
                sections = {level: pair for level, pair in sections.items() if level < line.depth}
                subject, day = sections[max(sections)]
                name, own_day = self._heading(line)
                sections[line.depth] = (subject if line is top else name or subject, own_day or day)
                labels, record = {}, ""
                yield Placed(line, line.text, *sections[line.depth])
                continue
            subject, day = sections[max(sections)]
            lead = labels.get(line.depth, "") if line.follows else ""
            labels = {depth: label for depth, label in labels.items() if depth < line.depth}
            # The line before a list is often an aside, so it yields to a title.
            parents = [label for depth, label in labels.items() if depth or not subject]
            subject = next(filter(None, reversed(parents)), record or subject)
            key = self._key(line)
            # One of several records, each under its name, rather than a field of the whole note.
            is_one_of_many = self._uses[name_key(key)] > 1 or not subject
            if line.kind is Kind.ROW:
                yield self._row(line, day)
            elif (
                line.kind is Kind.PROSE
                and line.fields
                and name_key(key) in _NAMING_KEYS
                and is_one_of_many
            ):
                record = as_label(line.fields[0].values[0])
                yield Placed(line, line.text, record, day)
            elif line.kind is Kind.PROPERTY or (key and self._reader.knows(key)):
                label = lead or ("" if any(parents) else labels.get(0, ""))
                subject = label if label and is_one_of_many else subject
                is_field = bool(line.fields)
                yield (
                    self._field(line, subject, day)
                    if is_field
                    else Placed(line, line.text, subject, day)
                )
                labels[line.depth] = lead
            else:
                yield Placed(line, line.text, subject, day, is_prose=line.kind is Kind.PROSE)
                labels[line.depth] = (
                    as_label(without_marks(line.text)) if line.kind is Kind.PROSE else ""
                )

    def _key(self, line: Line) -> str:
        """A field's name, or the "due" of "Due on 3 May"."""
        if line.fields:
            return line.fields[0].key
        first = line.text[:40].partition(" ")[0].casefold()
        is_plain = line.kind is Kind.PROSE and not line.checkbox
        return first if is_plain and first in _BARE_KEYS else ""

    def _heading(self, line: Line) -> tuple[str, date | None]:
        """Its name, or else its day: that of "2 March 2026, standup", not "Launch on 14 May"."""
        if without_date(line.text) == line.text:
            return as_label(line.text), None
        is_of_the_day = line.text[0].isdigit() or not names_something(line.text)
        return "", self._note.day_in(line.text, line) if is_of_the_day else None

    def _field(self, line: Line, subject: str, day: date | None) -> Placed:
        (field,), title = line.fields, self._note.title
        subject = subject or (title if has_words(title) else "")
        key = field.key if field.key[1:2].isupper() else field.key[:1].lower() + field.key[1:]
        words = f"{key}: {', '.join(field.values)}"
        if not subject or name_key(field.key) == "title":
            return Placed(line, line.text, subject, day, is_prose=line.kind is Kind.PROSE)
        return self._stated(Placed(line, f"{subject} {words}", subject, day), [field])

    def _row(self, line: Line, day: date | None) -> Placed:
        """A row is about its first cell, if that is a name and some column is a known relation."""
        first, *others = line.fields
        subject = "" if self._reader.knows(first.key) else as_label(first.values[0])
        fields = [field for field in others if field.key and field.values[0]]
        if not subject or not any(self._reader.knows(field.key) for field in fields):
            return Placed(line, line.text, "", day)
        return self._stated(Placed(line, line.text, subject, day), fields)

    def _stated(self, placed: Placed, fields: list[Field]) -> Placed:
        # A secret must not reach a claim by this short way.
        if mask_secrets(placed.text) != placed.text:
            return placed
        statements, is_ambiguous = list[Statement](), False
        for field in fields:
            try:
                statements += self._reader.statements(placed.subject, field, placed.line.links)
            except InputError as error:
                self._note.notice(placed.line, error)
                is_ambiguous = True
        is_prose = not (statements or is_ambiguous)
        return replace(placed, statements=tuple(statements), is_prose=is_prose)
