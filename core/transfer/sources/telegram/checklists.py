"""Follow a chat's checklists: what is on each, what was added later, and what is ticked."""

from collections import OrderedDict
from dataclasses import dataclass, field

from core.model.records import Checkbox
from core.transfer.sources.telegram.payloads import Payload, listed, plain

_ADDED, _TICKED = "todo_append_tasks", "todo_completions"
_REMEMBERED_LISTS = 1_000


@dataclass(frozen=True, slots=True)
class Change:
    # The number of the list's message, and the entry's on that list.
    list_number: int | None
    entry: int
    # Empty when the list is not in the export.
    words: str
    state: Checkbox
    is_new: bool


def is_checklist_update(payload: Payload) -> bool:
    return payload.get("action") in (_ADDED, _TICKED)


@dataclass(slots=True)
class Checklists:
    """An export shows a list as it ended up, so a first pass must find what was added to it."""

    # By list and words.
    added_later: set[tuple[int | None, str]] = field(default_factory=set)
    _lists: OrderedDict[int, dict[int, str]] = field(default_factory=OrderedDict)

    def again(self) -> "Checklists":
        return Checklists(set(self.added_later))

    def changes(self, payload: Payload) -> list[Change]:
        number = payload.get("id")
        if isinstance(number, int) and "todo_list" in payload:
            entries = self._lists[number] = _entries(payload["todo_list"], "answers", after=0)
            if len(self._lists) > _REMEMBERED_LISTS:
                self._lists.popitem(last=False)
            return [
                Change(number, entry, words, Checkbox.OPEN, is_new=True)
                for entry, words in entries.items()
                if (number, words) not in self.added_later
            ]
        if payload.get("action") == _ADDED:
            return self._add(payload)
        if payload.get("action") != _TICKED:
            return []
        target = self._target(payload, set())
        entries = self._lists.get(target or 0, {})
        return [
            Change(target, entry, entries.get(entry, ""), state, is_new=False)
            for key, state in (("completed", Checkbox.TICKED), ("incompleted", Checkbox.OPEN))
            for entry in listed(payload, key)
            if isinstance(entry, int)
        ]

    def _add(self, payload: Payload) -> list[Change]:
        target = self._target(payload, set(_entries(payload, "items", after=0).values()))
        entries, changes = self._lists.get(target or 0, {}), []
        places = {words: entry for entry, words in entries.items()}
        for entry, words in _entries(payload, "items", after=max(entries, default=0)).items():
            entries[places.get(words, entry)] = words
            self.added_later.add((target, words))
            change = Change(target, places.get(words, entry), words, Checkbox.OPEN, is_new=True)
            changes.append(change)
        return changes

    def _target(self, payload: Payload, words: set[str]) -> int | None:
        """The list that is meant. Some exports don't say, and the latest that fits is likeliest."""
        if isinstance(parent := payload.get("reply_to_message_id"), int):
            return parent
        latest_first = list(reversed(self._lists))
        fitting = (number for number in latest_first if words <= set(self._lists[number].values()))
        return next(fitting, latest_first[0] if latest_first else None)


def _entries(holder: object, key: str, after: int) -> dict[int, str]:
    """By their own numbers, or else counting on from `after`."""
    return {
        item["id"] if isinstance(item.get("id"), int) else place: plain(
            item.get("text"), {}
        ).strip()
        for place, item in enumerate(listed(holder, key), after + 1)
        if isinstance(item, dict)
    }
