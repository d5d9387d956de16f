"""Cut a calendar of any size into its events, zones and tasks, for `icalendar` to read singly."""

from collections.abc import Iterator
from dataclasses import dataclass

from core.transfer import limits
from core.transfer.reading.files import InputFile

# A property of the calendar itself, such as its METHOD.
PROPERTY = ""
_CALENDAR = "VCALENDAR"


@dataclass(frozen=True, slots=True)
class Block:
    line: int
    name: str
    # With its lines unfolded. Empty if it is too long to read.
    lines: tuple[str, ...]

    def has(self, name: str) -> bool:
        return any(line[: len(name)].upper() == name for line in self.lines)


def is_calendar(file: InputFile) -> bool:
    return file.suffix in (".ics", ".ical", ".icalendar", ".ifb")


def blocks_of(file: InputFile) -> Iterator[Block]:
    """A file that stops early or is not a calendar is refused."""
    open_: list[str] = []
    start, size, kept, is_one = 0, 0, list[str](), False
    for number, line in _unfolded(file):
        word, _, name = (part.strip() for part in line[:80].upper().partition(":"))
        if not open_ and (word, name) != ("BEGIN", _CALENDAR):
            raise file.fault(f"is not a calendar: line {number} should be BEGIN:VCALENDAR")
        if word == "BEGIN":
            open_.append(name)
            if len(open_) > limits.CALENDAR_DEPTH or (name == _CALENDAR and len(open_) > 1):
                raise file.fault(f"has a BEGIN in line {number} where an END is due")
            if len(open_) == 2:
                start, size, kept = number, 0, []
        if len(open_) > 1 and not word.startswith(("ATTACH", "X-ALT-DESC")):
            size += len(line)
            kept += [line] * (size <= limits.LINE_CHARACTERS)
        elif len(open_) == 1 and word not in ("BEGIN", "END"):
            yield Block(number, PROPERTY, (line,))
        if word == "END":
            if (ended := open_.pop()) != name:
                raise file.fault(f"has an END in line {number} that matches no BEGIN")
            if len(open_) == 1:
                yield Block(start, ended, tuple(kept) * (size <= limits.LINE_CHARACTERS))
            is_one = True
    if open_ or not is_one:
        raise file.fault("is empty or ends before END:VCALENDAR. Export it again")


def _unfolded(file: InputFile) -> Iterator[tuple[int, str]]:
    start, size, parts = 0, 0, list[str]()
    for number, line in enumerate(file.lines(), 1):
        if parts and line[:1] in (" ", "\t"):
            size += len(line)
            # An attached file may run to many megabytes.
            parts += [line[1:]] * (size <= 2 * limits.LINE_CHARACTERS)
        elif line.strip():
            if parts:
                yield start, "".join(parts).rstrip()
            start, size, parts = number, len(line), [line.lstrip()]
    if parts:
        yield start, "".join(parts).rstrip()
