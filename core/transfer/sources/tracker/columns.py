"""Tell from a header which column holds what, and from a status how a task stands."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

from core.model.items import ItemState
from core.model.text import listed, shorten

_DATA = tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))
_COLUMNS: dict[str, list[str]] = _DATA["columns"]
WORDS: dict[str, list[str]] = _DATA["words"]
_SHOWN_AS = {
    "title": "the title",
    "key": "its id",
    "assignee": "who does it",
    "reporter": "who asked",
    "due": "the due date",
    "project": "the project",
    "blocker": "what blocks it",
    "updated": "when it last changed",
    "url": "its link",
}
_STATE_ROLES = ("status", "category", "resolution", "done", "dropped", "archived")
_SIGNS = ({"assignee"}, {"status", "done"}, {"due"})
_DENIAL = re.compile(r"^ (?:not|never|no \w|to be (?!released))|n t ")
# These trackers give a task to one person, who may be written as "Reyl, Tomas".
_ONE_ASSIGNEE = ("issue key", "work item key", "task id")
_MOST_NAMED = 8
_TICKS = ("x", "y", "✓", "✔", "✅", "☑")


def plain(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text[:200].casefold()))


@dataclass(frozen=True, slots=True)
class Columns:
    header: tuple[str, ...]
    # Each role's place in a row.
    places: dict[str, int]

    @classmethod
    def of(cls, header: Sequence[str]) -> "Columns | None":
        """None unless the names show a table of tasks."""
        # "Due (dd/mm)" is "Due", and "Custom field (Rank)" no other custom field.
        names = [plain(cell) for cell in header]
        bare = [plain(re.sub(r"\(.*", "", cell[:200])) for cell in header]
        places: dict[str, int] = {}
        for role, known in _COLUMNS.items():
            found = (each.index(name) for name in known for each in (names, bare) if name in each)
            if (place := next((p for p in found if p not in places.values()), None)) is not None:
                places[role] = place
        strong = {
            role for role, place in places.items() if bare[place] not in WORDS["weak_columns"]
        }
        signs = sum(not strong.isdisjoint(roles) for roles in _SIGNS)
        # Beside a summary, an "Action" is something else.
        if "task" in places and not ("title" in places and names[places["title"]] == "summary"):
            is_plain = signs or ("task" in names[places["task"]] and "due" in places)
            places["title"] = places.pop("task")
            return cls(tuple(header), places) if is_plain else None
        places.pop("task", None)
        is_ticket = "key" in places and names[places["key"]].endswith(" key")
        return cls(tuple(header), places) if "title" in places and signs + is_ticket > 1 else None

    def cell(self, row: Sequence[str], role: str) -> str:
        place = self.places.get(role, len(row))
        return row[place] if place < len(row) else ""

    @property
    def has_one_assignee(self) -> bool:
        key, assignee = (plain(self.cell(self.header, role)) for role in ("key", "assignee"))
        return key in _ONE_ASSIGNEE and assignee == "assignee"

    def is_unread(self, place: int) -> bool:
        name = plain(self.header[place])
        is_id = name.endswith(" id") and place != self.places.get("key")
        return is_id or name in WORDS["unread_columns"]

    def describe(self) -> str:
        def named(places: Sequence[int]) -> str:
            names = list(dict.fromkeys(f"“{shorten(self.header[p], 40)}”" for p in places))
            rest = [f"{len(names) - _MOST_NAMED} more"] * (len(names) > _MOST_NAMED)
            return listed(names[:_MOST_NAMED] + rest)

        read = [
            f"{named([self.places[r]])} as {w}" for r, w in _SHOWN_AS.items() if r in self.places
        ]
        if states := [self.places[role] for role in _STATE_ROLES if role in self.places]:
            read.append(f"{named(states)} as the state")
        others = [p for p, name in enumerate(self.header) if name and p not in self.places.values()]
        sentences = [f"Read {'; '.join(read)}."]
        if kept := [place for place in others if not self.is_unread(place)]:
            sentences.append(f"Kept as words to search: {named(kept)}.")
        if unread := list(filter(self.is_unread, others)):
            sentences.append(f"Left out: {named(unread)}.")
        return " ".join(sentences)


def state_in(status: str) -> ItemState | None:
    """None if the words are unknown."""
    if percent := re.fullmatch(r"(\d{1,3}(?:[.,]\d+)?) ?%", status):
        done = float(percent[1].replace(",", "."))
        return ItemState.DONE if done >= 100 else ItemState.STARTED if done else ItemState.OPEN
    words = f" {plain(status)} "
    for state, phrases in _DATA["states"].items():
        if any(f" {phrase} " in words for phrase in phrases):
            is_denied = state in ("done", "started") and _DENIAL.search(words)
            return ItemState.OPEN if state == "new" or is_denied else ItemState(state)
    return ItemState.DONE if status.casefold().rstrip("\ufe0f") in _TICKS else None


def progress_in(cell: str) -> ItemState | None:
    """Of a column such as "Completed", which holds a date, a share, a tick or a word."""
    if number := re.fullmatch(r"\d{1,3}(?:[.,]\d+)?", cell):
        share = float(number[0].replace(",", "."))
        return state_in(f"{share * 100 if share <= 1 else share:.1f}%")
    return state_in(cell) or (ItemState.DONE if re.search(r"[1-9]", cell) else None)


def is_yes(cell: str) -> bool:
    return progress_in(cell) is ItemState.DONE
