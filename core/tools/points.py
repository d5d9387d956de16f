"""What a stretch of talk comes to, as points that recaps and digests rank alike.

A point is an item, a change of fact, or a message in its own words. Nothing new is written.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

from core.consistency.item_wording import whole
from core.consistency.wording import source
from core.memory.memory import Memory
from core.memory.stretches import read_stretch
from core.model.items import Item, ItemField, ItemKind, ItemState
from core.model.records import Claim, Message
from core.model.replies import Line, line
from core.model.text import shorten
from core.model.when_wording import describe
from core.reasoners.english.chatter import is_chatter
from core.reasoners.english.talk import news_judge
from core.search.embedding import embed
from core.search.passages import passages_of
from core.search.stored_vectors import stored_vectors
from core.search.terms import terms_of
from core.store.stretches import Said, Stretch
from core.tools import item_lines, lines
from core.tools.fact_events import Event, events_from
from core.tools.projects import Projects

_LONGEST_QUOTE = 220
# A message with this many words beyond what was read from it is quoted.
_WORDS_BEYOND = 3
# On the judge's scale, from 0 to 1.
_UNSURE = 0.5
_NEWS_WEIGHT = 3.0
# A message that no worker has indexed yet is embedded while the asker waits, up to this many.
_MOST_EMBEDDED = 100


class Section(Enum):
    """In the order shown, each with its heading and its weight."""

    DECISIONS = "Decisions", 3.0
    CHANGES = "Changes", 2.5
    OPEN = "Open tasks", 1.5
    DONE = "Done", 1.25
    NEWS = "Also said", 0.75


@dataclass(frozen=True, slots=True)
class Point:
    key: str
    section: Section
    line: Line
    # What it is about, in a few words.
    value: str
    said: Message | Claim
    # The entities and the item that it concerns.
    things: frozenset[str] = frozenset()
    # How much its message sounds like news.
    news: float = _UNSURE
    # A later message of the stretch changed all that it told of.
    is_overtaken: bool = False

    @property
    def is_aside(self) -> bool:
        return self.is_overtaken or (self.section is Section.NEWS and self.news < _UNSURE)


@dataclass(slots=True)
class Gathered:
    points: list[Point] = field(default_factory=list)
    # How many messages were read, and how many of them were left out, for either reason.
    read: int = 0
    small_talk: int = 0
    overtaken: int = 0


def ranked(points: Sequence[Point], is_near: Callable[[Point], bool]) -> list[Point]:
    """By what each did and how much it sounds like news. Of equals, the later comes first."""

    def score(point: Point) -> float:
        return point.section.value[1] + _NEWS_WEIGHT * point.news + is_near(point)

    return sorted(points, key=lambda p: (p.is_aside, -score(p), -p.said.at, p.key))


class Gatherer:
    """It reads from the newest back, so that each item and slot is told once, as it ended up."""

    def __init__(self, memory: Memory, now: float, zone: str) -> None:
        self._memory, self._now, self._zone = memory, now, zone
        self._told: set[object] = set()
        self._embedded = 0

    async def gather(
        self, stretch: Stretch, wanted: Callable[[Message], bool], *, with_asides: bool = False
    ) -> Gathered:
        """Where only `stating` messages are read, nothing is judged to be small talk."""
        found = Gathered()
        async for whole_page in read_stretch(self._memory, stretch):
            page = [
                said for said in whole_page if wanted(said.message) and not said.message.is_passage
            ]
            projects = Projects(self._memory.view, self._now, self._zone)
            events: dict[str, list[Event]] = defaultdict(list)
            for event in events_from(projects.view, [said.message.id for said in page]):
                events[event.claim.message_id].append(event)
            news = {} if stretch.stating else await self._judged(page)
            for said in page:
                id_ = said.message.id
                made = self._points(projects, said, events[id_])
                points = [replace(point, news=news.get(id_, _UNSURE)) for point in made]
                if id_ == stretch.thread:
                    points = [replace(point, news=1.0, is_overtaken=False) for point in points]
                found.points += (point for point in points if with_asides or not point.is_aside)
                found.read += said.is_evidence
                if any(point.is_overtaken for point in points):
                    found.overtaken += 1
                elif points and all(point.is_aside for point in points):
                    found.small_talk += 1
                await asyncio.sleep(0)
        return found

    async def _judged(self, page: list[Said]) -> dict[str, float]:
        store = self._memory.store
        messages = [s.message for s in page if s.is_evidence and not is_chatter(s.message.text)]
        scores = {said.message.id: 0.0 for said in page if said.is_evidence}
        if not messages:
            return scores
        judge = await asyncio.to_thread(news_judge, store.embedder)
        vectors = dict(
            zip((m.id for m in messages), await stored_vectors(store, messages), strict=True)
        )
        fresh = [m for m in messages if vectors[m.id] is None][: _MOST_EMBEDDED - self._embedded]
        if fresh:
            self._embedded += len(fresh)
            made = await embed(
                store.embedder, [passages_of(m, store.language)[0].text for m in fresh]
            )
            vectors |= dict(zip((message.id for message in fresh), made, strict=True))
        return scores | {
            id_: _UNSURE if v is None else judge.score(v) for id_, v in vectors.items()
        }

    def _points(self, projects: Projects, said: Said, events: list[Event]) -> list[Point]:
        message, view = said.message, projects.view
        claims = view.records.claims("message", message.id)
        ids = list(
            dict.fromkeys(c.item for c in claims if c.item and not view.items.is_retracted(c))
        )
        found = filter(None, (view.items.get(id_) for id_ in ids if id_ not in self._told))
        items = [i for i in found if i.kind not in (ItemKind.ENTRY, ItemKind.MEASURE)]
        is_retold = not self._told.isdisjoint(ids) or any(map(self._is_overtaken, events))
        events = [e for e in events if not self._is_overtaken(e) and (e.replaced or not items)]
        self._told |= {*(item.id for item in items), *(event.fact.slot for event in events)}
        items = [item for item in items if not _is_passed_over(item, items)]
        points = [self._of_item(item, message) for item in items]
        points += self._of_events(projects, events, message)
        if not said.is_evidence:
            return points
        if is_retold and not points:
            return [replace(self._quoted(projects, message, [], [], []), is_overtaken=True)]
        read = {
            t for c in claims for t in terms_of(f"{c.subject.text} {c.relation} {c.object.text}")
        }
        says_more = len(set(terms_of(message.text)) - read) >= _WORDS_BEYOND
        is_present = all(item.changed_at <= message.at for item in items) and not is_retold
        if points and not (says_more and is_present and len(message.text) <= _LONGEST_QUOTE):
            return points
        return [self._quoted(projects, message, points, items, events)]

    def _is_overtaken(self, event: Event) -> bool:
        return event.fact.slot in self._told and not event.fact.holds(self._now)

    def _quoted(
        self,
        projects: Projects,
        message: Message,
        points: list[Point],
        items: list[Item],
        events: list[Event],
    ) -> Point:
        """In place of its points. It names an item that its words don't, and what it replaced."""
        terms, words = set(terms_of(message.text)), shorten(message.text, _LONGEST_QUOTE)
        unnamed = [item for item in items if not _is_named(item, terms)]
        about = f"{item_lines.capitalised(item_lines.title(unnamed[0]))}: " if unnamed else ""
        moved = filter(None, (item.moved_from for item in items if _is_moved_by(item, message)))
        was = [f"was {describe(when, self._now, self._zone)}" for when in moved]
        was = was or [
            f"was {lines.value_text(projects, old)}" for e in events for old in e.replaced
        ]
        if projects.view.is_superseded(message.id, self._now):
            was.append("since changed")
        note = item_lines.bracketed(*dict.fromkeys(was))
        first = max(points, key=lambda point: point.section.value[1], default=None)
        return Point(
            message.id,
            first.section if first else Section.NEWS,
            line(f"• {about}“{words}”{note} — ", source(message, self._zone)),
            first.value if first else words,
            message,
            frozenset().union(*(point.things for point in points)),
        )

    def _of_item(self, item: Item, message: Message) -> Point:
        if item.kind is ItemKind.TASK:
            section = Section.OPEN if item.is_open else Section.DONE
            shown = item_lines.task_line(item, self._now, self._zone)
        else:
            is_decided = item.kind is ItemKind.CHOICE and item.state is not ItemState.PROPOSED
            section = Section.DECISIONS if is_decided else Section.NEWS
            words = item_lines.capitalised(
                shorten(whole(item, self._now, self._zone), _LONGEST_QUOTE)
            )
            shown = item_lines.sourced(f"• {words}", item.claims[-1], self._zone)
        is_off = item.is_called_off and item.kind is not ItemKind.CHOICE
        if is_off or (item.is_open and _is_moved_by(item, message)):
            section = Section.CHANGES
        things = frozenset({item.id, *(party.entity for party in item.people)})
        return Point(item.id, section, shown, item_lines.title(item), message, things)

    def _of_events(
        self, projects: Projects, events: list[Event], message: Message
    ) -> Iterator[Point]:
        for number, event in enumerate(events):
            fact = event.fact
            is_change = event.replaced or event.ended or event.claim.change
            shown = lines.event_line(projects, self._memory.store.directory, event)
            if not (event.ended or event.claim.past or fact.ended_by is None):
                shown = line(*shown, " (since changed)")
            yield Point(
                f"{message.id}#{number}",
                Section.CHANGES if is_change else Section.NEWS,
                shown,
                projects.name(fact.slot.holder),
                message,
                frozenset({fact.slot.holder, fact.key}),
            )


def _is_named(item: Item, terms: set[str]) -> bool:
    title = set(terms_of(item.title))
    return 2 * len(title & terms) > len(title)


def _is_passed_over(item: Item, others: list[Item]) -> bool:
    """The choice that reversed it says so."""
    return item.state is ItemState.REVERSED and any(item.title in o.passed_over for o in others)


def _is_moved_by(item: Item, message: Message) -> bool:
    return item.source(ItemField.WHEN).message_id == message.id and item.moved_from is not None
