"""Tell from a header which column holds what, and from a status how a task stands."""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files

from core.model.items import ItemState
from core.model.text import listed, shorten

_DATA = tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))
_COLUMNS: dict[str, list[str]] = _DATA["columns"]
_PHRASES: dict[str, list[str]] = _DATA["phrases"]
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
_NAME_WORDS = 5
_TRACKER_COLUMNS = 12
_TICKS = ("x", "y", "✓", "✔", "✅", "☑")


def plain(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text[:200].casefold()))


@dataclass(frozen=True, slots=True)
class Columns:
    header: tuple[str, ...]
    # Each role's place in a row.
    places: dict[str, int]

    @classmethod
    def of(cls, header: Sequence[str], told: Mapping[str, str]) -> "Columns | None":
        """None unless the names show a table of tasks. `told` gives some roles their column."""
        # "Due (dd/mm)" is "Due", and "Custom field (Rank)" no other custom field.
        names = [plain(cell) for cell in header]
        bare = [plain(re.sub(r"\(.*", "", cell[:200])) for cell in header]
        if not all(plain(name) in names for name in told.values()):
            return None
        places = _placed(names, bare, {role: names.index(plain(n)) for role, n in told.items()})
        strong = {
            role for role, place in places.items() if bare[place] not in WORDS["weak_columns"]
        }
        signs = sum(not strong.isdisjoint(roles) for roles in _SIGNS) + len(told)
        task = places.pop("task", None)
        if "title" in told:
            return cls(tuple(header), places)
        # Beside a summary, an "Action" is something else.
        if task is not None and not ("title" in places and names[places["title"]] == "summary"):
            is_plain = signs or "priority" in bare or ("task" in names[task] and "due" in places)
            return cls(tuple(header), places | {"title": task}) if is_plain else None
        is_ticket = "key" in places and names[places["key"]].endswith(" key")
        is_other = not (is_ticket or told) and any(name in WORDS["not_tasks"] for name in bare)
        is_plain = "title" in places and signs + is_ticket > 1 and not is_other
        return cls(tuple(header), places) if is_plain else None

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


def _placed(names: list[str], bare: list[str], places: dict[str, int]) -> dict[str, int]:
    def take(role: str, found: Iterable[int]) -> None:
        if (place := next((p for p in found if p not in places.values()), None)) is not None:
            places.setdefault(role, place)

    for role, known in _COLUMNS.items():
        take(role, (each.index(name) for name in known for each in (names, bare) if name in each))
    # A tracker's export has its own names for these, and many that only resemble them.
    if "key" not in places or len(names) < _TRACKER_COLUMNS:
        loose = {
            place: f" {name} "
            for place, name in enumerate(bare)
            if len(words := name.split()) <= _NAME_WORDS
            and set(words).isdisjoint(WORDS["other_senses"])
        }
        # "Task status" is a status.
        for role, phrases in reversed(_PHRASES.items()):
            if role != "task" or "title" not in places:
                take(
                    role, (p for p, name in loose.items() if any(f" {w} " in name for w in phrases))
                )
    return places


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
