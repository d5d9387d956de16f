"""Replay connected slots together, rejecting claims that would break a constraint across them."""

from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import groupby
from typing import TypeVar

from core.consistency.facts import Entry, Fact, Slot
from core.consistency.fold import SlotFold, starts_at
from core.model.records import TermKind

T = TypeVar("T")
Folds = dict[Slot, SlotFold]
Chain = tuple[Fact, ...]
Step = Callable[[T], Iterable[T]]


def replay(folds: Folds, entries: Iterable[Entry]) -> None:
    for _, together in groupby(entries, key=lambda entry: entry.claim.message_id):
        message = list(together)
        # A message that moves both a start and an end is judged by where it leaves them.
        if len(message) > 1 and _try(folds, message) is None:
            continue
        for entry in message:
            if (chain := _try(folds, [entry])) is not None:
                folds[entry.slot].reject(entry, chain)


def _try(folds: Folds, entries: Sequence[Entry]) -> Chain | None:
    """Apply the entries, or leave the folds as they were and return the chain in their way."""
    before = {entry.slot: folds[entry.slot] for entry in entries}
    folds.update({slot: folded.copy() for slot, folded in before.items()})
    for entry in entries:
        folds[entry.slot].apply(entry)
    since = min(starts_at(entry.claim) for entry in entries)
    for slot, old in before.items():
        for fact in _grown(old.accepted_after(since), folds[slot].accepted_after(since)):
            fact = fact._replace(start=max(fact.start, since))
            own = _cycle if folds[slot].relation.acyclic else _misordered_date
            for check in (own, _misordered_events):
                if (chain := check(folds, fact)) is not None:
                    folds.update(before)
                    return chain
    return None


def _grown(old: list[Fact], new: list[Fact]) -> Iterator[Fact]:
    """The facts that now hold at some moment when they did not before."""
    for fact in new:
        if not any(f.key == fact.key and f.start <= fact.start and fact.end <= f.end for f in old):
            yield fact


def _cycle(folds: Folds, link: Fact) -> Chain | None:
    """The shortest way back from a link's value to its holder, at any moment that it holds."""
    overlapping: dict[str, list[Fact]] = {}

    def ahead(node: str) -> list[str]:
        folded = folds.get(Slot(link.slot.relation, node))
        held = folded.accepted_after(link.start) if folded else []
        overlapping[node] = [fact for fact in held if fact.start < link.end]
        return [fact.key for fact in overlapping[node]]

    if link.slot.holder not in reach(link.key, ahead):
        return None
    # Stretches that share any moment share the one at which the last of them starts.
    moments = {max(f.start, link.start) for facts in overlapping.values() for f in facts}
    for moment in sorted(moments):
        paths: dict[str, Chain] = {link.key: ()}
        queue = deque([link.key])
        while queue:
            node = queue.popleft()
            if node == link.slot.holder:
                return paths[node]
            for fact in overlapping.get(node, ()):
                if fact.holds(moment) and fact.key not in paths:
                    paths[fact.key] = (*paths[node], fact)
                    queue.append(fact.key)
    return None


def _misordered_date(folds: Folds, fact: Fact) -> Chain | None:
    relation = folds[fact.slot].relation
    for slot, folded in folds.items():
        for other in folded.accepted_after(fact.start) if slot.holder == fact.slot.holder else ():
            if other.start < fact.end and (
                (slot.relation in relation.not_after and _is_after(fact, other))
                or (relation.name in folded.relation.not_after and _is_after(other, fact))
            ):
                return (other,)
    return None


def _misordered_events(folds: Folds, fact: Fact) -> Chain | None:
    """The other two of a link and its ends' dates, if those go against it while `fact` holds."""
    relation = folds[fact.slot].relation
    if relation.acyclic and not relation.orders:
        return None

    def held(slot: Slot) -> list[Fact]:
        return folds[slot].accepted_after(fact.start) if slot in folds else []

    trios = (
        (link, early, late)
        for slot, folded in folds.items()
        for name in folded.relation.orders
        for link in held(slot)
        for early in held(Slot(name, link.key))
        for late in held(Slot(name, slot.holder))
        if _is_after(early, late)
    )
    for trio in trios:
        others = tuple(f for f in trio if (f.slot, f.key) != (fact.slot, fact.key))
        together = (fact, *others)
        if len(others) == 2 and max(f.start for f in together) < min(f.end for f in together):
            return others
    return None


def _is_after(one: Fact, other: Fact) -> bool:
    if not (one.value.kind is other.value.kind is TermKind.DATE):
        return False
    first, second = one.value.text[:10], other.value.text[:10]
    return len(first) == len(second) == len("2026-01-01") and first > second


def cycle_groups(start: T, ahead: Step[T], behind: Step[T], grouped: Container[T]) -> list[set[T]]:
    """Strongly connected components: that of `start`, and the others found on the way.

    It walks both ways in step and stops with the shorter walk, so a leaf of a large graph is cheap.
    It never enters what is `grouped` already, so all of a graph costs no more than a few walks.
    """
    forwards, backwards = _depth_first(start, ahead, grouped), _depth_first(start, behind, grouped)
    while True:
        if finished := next(forwards):
            return _components(finished, behind)
        if finished := next(backwards):
            return _components(finished, ahead)


def _depth_first(start: T, step: Step[T], skipped: Container[T]) -> Iterator[list[T]]:
    """Nothing at each step, and at last the nodes in the order that they were finished."""
    seen, finished, path = {start}, [], [(start, iter(step(start)))]
    while path:
        yield []
        fresh = next((n for n in path[-1][1] if n not in seen and n not in skipped), None)
        if fresh is None:
            finished.append(path.pop()[0])
        else:
            seen.add(fresh)
            path.append((fresh, iter(step(fresh))))
    yield finished


def _components(finished: list[T], back: Step[T]) -> list[set[T]]:
    """The second pass of Kosaraju's algorithm."""
    left, components = set(finished), []
    for node in reversed(finished):
        if node in left:
            components.append(reach(node, back, within=left))
            left -= components[-1]
    return components


def reach(start: T, step: Step[T], within: set[T] | None = None) -> set[T]:
    seen, frontier = {start}, [start]
    while frontier:
        fresh = {node for node in step(frontier.pop()) if within is None or node in within} - seen
        seen |= fresh
        frontier += fresh
    return seen
