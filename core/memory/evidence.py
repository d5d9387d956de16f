"""Gather evidence for a question from the graph and from the messages, and fuse the two."""

import asyncio
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import TypeVar

from core.consistency.facts import Fact
from core.memory.asked import Asked
from core.memory.budget import most_rows
from core.memory.follow_ups import Background, background_of
from core.memory.graph_walk import Walk
from core.memory.memory import Memory
from core.memory.question_links import (
    LONGEST_QUESTION,
    described_facts,
    link_names,
    link_question,
)
from core.memory.strategy import HYBRID, Strategy
from core.model.audience import Audience
from core.model.cues import Cues
from core.model.records import Message, Review
from core.model.text import name_key
from core.search.retrieval import Turns, search_messages, turns_around

T = TypeVar("T")

MOST_EVIDENCE = 50
_SOURCED_FACTS = 40
_FOLLOWED_THREADS = 2
_THREAD_REPLIES = 4
# The best messages lead back into the graph: this is how a loose description finds its entity.
_LEADING_HITS = 10
_MOST_LOOK_UPS = 3
# The best messages come with the turns around them: a reply seldom repeats its question's words.
_HITS_IN_CONTEXT, _CONTEXT_REACH = 6, 3


@dataclass(frozen=True, slots=True)
class Gathered:
    """Best first throughout."""

    entities: tuple[str, ...]
    facts: tuple[Fact, ...]
    # Long ones are cut down to the part that was found.
    messages: tuple[Message, ...]
    # The same messages in the search's order, which is the surer guide when no fact answers.
    message_ids: tuple[str, ...]
    superseded: frozenset[str]
    # What the search itself found, in its order.
    found: dict[str, Turns] = field(default_factory=dict)


async def gather(request: Asked, strategy: Strategy = HYBRID) -> Gathered:
    """All the evidence within reach, with no answer composed."""
    gathering = await Gathering.begin(request, strategy)
    while gathering.widen():
        pass
    return await gathering.evidence()


class Gathering:
    def __init__(
        self, request: Asked, strategy: Strategy, cues: Cues, background: Background
    ) -> None:
        self.background = background
        self._tier = min(1, strategy.tiers)
        self._request = request
        self._strategy = strategy
        self._text = request.message.text[:LONGEST_QUESTION]
        self._cues, self._now = cues, request.message.at
        self._memory, self._store = request.memory, request.memory.store
        self._within = _place_asked_about(request.memory, cues)
        most_facts = most_rows(self._store.settings.evidence_tokens)
        self._walk = Walk(self._memory, self._text, self._now, most_facts)
        self._links: dict[str, float] = {}
        self._hits: list[Message] = []
        self._fetched: dict[str, Message | None] = {}
        self._replies: dict[str, list[str]] = {}

    @classmethod
    async def begin(cls, request: Asked, strategy: Strategy) -> "Gathering":
        """Tier 1: the question's entities, the paths between them, and the best messages."""
        memory, message = request.memory, request.message
        cues = memory.store.language.cues(message.text[:LONGEST_QUESTION], message.at, request.zone)
        background = await background_of(memory, message, cues) if strategy.tiers else Background()
        gathering = cls(request, strategy, cues, background)
        await gathering._first_tier()
        return gathering

    @property
    def is_widest(self) -> bool:
        return self._tier >= self._strategy.tiers

    def widen(self) -> bool:
        if self.is_widest:
            return False
        if self._tier == 1:
            self._follow_hits()
        self._tier = self._tier + 1 if self._walk.widen() else self._strategy.tiers
        return True

    async def look_up(self, phrases: tuple[str, ...]) -> None:
        """Put first what a reasoner asked to see."""
        for phrase in phrases[:_MOST_LOOK_UPS]:
            phrase = phrase[:LONGEST_QUESTION]
            found = (await self._search(phrase))[:_LEADING_HITS]
            self._hits = _interleaved(found, self._hits)
            if self._strategy.tiers:
                self._walk.start(link_names(self._memory, phrase))
                self._walk.widen()

    async def evidence(self) -> Gathered:
        facts = self._walk.ranked()
        if self._cues.channels:
            facts = [f for f in facts if any(self._within.reads(c.channel) for c in f.sources)]
        recent = [message.id for message in self.background.messages]
        self._fetched |= {message.id: message for message in self.background.messages}
        self._fetched |= {message.id: message for message in self._hits}
        linked = await self._conversations(facts) if self._strategy.messages else []
        found = [message.id for message in self._hits]
        if not self._strategy.messages:
            sources = (id_ for fact in facts for id_ in fact.message_ids)
            ids = tuple(dict.fromkeys(sources))[:MOST_EVIDENCE]
            return Gathered(tuple(self._links), tuple(facts), (), ids, frozenset())
        fused = _interleaved(found, [*recent, *linked])
        best = found[:_HITS_IN_CONTEXT] if self.is_widest and not self._strategy.vector_only else []
        turns = await turns_around(self._store, best, _CONTEXT_REACH)
        beside = [id_ for each in turns.values() for id_ in (*each.after, *each.before[-2:])]
        fused = list(dict.fromkeys([*fused[: 2 * _LEADING_HITS], *beside, *fused]))
        replacements = self._replacements(fused) if self._strategy.tiers else {}
        fused = _after_replacements(fused, replacements)
        messages = await self._usable(fused)
        usable = {message.id for message in messages}
        searched = _after_replacements([*found, *fused], replacements)
        return Gathered(
            tuple(self._links),
            tuple(facts),
            tuple(messages),
            tuple(id_ for id_ in searched if id_ in usable)[:MOST_EVIDENCE],
            frozenset(replacements),
            {id_: turns.get(id_, Turns()) for id_ in found if id_ in usable},
        )

    async def _first_tier(self) -> None:
        request, text = self._request, self._text
        links = link_question(request, text, self._cues) if self._strategy.tiers else {}
        names_one = 1.0 in links.values()
        earlier = self.background.earlier
        leans_back = earlier is not None and not names_one
        query = (
            " ".join((text, *earlier.subjects[:2]))
            if earlier and _is_bare(text, self._cues, links)
            else text
        )
        # The graph is walked while the search waits for the store.
        search = asyncio.ensure_future(self._search(query))
        await asyncio.sleep(0)
        try:
            if self._strategy.tiers:
                strength = 0.95 if leans_back else 0.6
                self._links = links
                self._walk.start(dict.fromkeys(self.background.entities, strength) | links)
                described = described_facts(
                    self._memory, text, self._cues, self._now, by_value=not names_one
                )
                self._walk.add(described, 0.8)
        finally:
            self._hits = await search

    async def _search(self, text: str) -> list[Message]:
        if not self._strategy.messages:
            return []
        hits = await search_messages(
            self._store,
            self._within,
            text,
            now=self._now,
            zone=self._request.zone,
            limit=MOST_EVIDENCE,
            vector_only=self._strategy.vector_only,
        )
        return [
            hit.message
            if hit.excerpt == hit.message.text
            else replace(hit.message, text=hit.excerpt)
            for hit in hits
        ]

    def _follow_hits(self) -> None:
        view = self._memory.view
        view.expect_messages((message.id for message in self._hits), folded=True)
        for rank, message in enumerate(self._hits):
            score = (0.7 if rank < _LEADING_HITS else 0.3) * 0.97**rank
            self._walk.add(view.facts_from(message.id), score)

    async def _conversations(self, facts: list[Fact]) -> list[str]:
        """The messages behind the best facts, those that they lean on, and the replies to them."""
        claims = [fact.sources[-1] for fact in facts[:_SOURCED_FACTS]]
        threads = {claim.message_id for claim in claims[:_FOLLOWED_THREADS]} - self._replies.keys()
        await asyncio.gather(
            self._fetch(
                [id_ for claim in claims for id_ in (claim.message_id, *claim.context_ids)]
            ),
            *map(self._fetch_replies, threads),
        )
        return [
            id_
            for claim in claims
            for id_ in (
                claim.message_id,
                *claim.context_ids,
                *self._replies.get(claim.message_id, ()),
            )
        ]

    async def _fetch(self, ids: list[str]) -> None:
        if missing := [id_ for id_ in ids if id_ not in self._fetched]:
            found = await self._store.messages.get(self._memory.audience, missing)
            self._fetched |= dict.fromkeys(missing) | {message.id: message for message in found}

    async def _fetch_replies(self, thread: str) -> None:
        replies = await self._store.messages.in_thread(
            self._memory.audience, thread, self._now, _THREAD_REPLIES
        )
        self._replies[thread] = [reply.id for reply in replies]
        self._fetched = {reply.id: reply for reply in replies} | self._fetched

    def _replacements(self, ids: list[str]) -> dict[str, list[str]]:
        """Each superseded message, with the messages that stand in its place."""
        view, now = self._memory.view, self._now
        view.expect_messages(ids, folded=True)
        replaced = {
            id_: [
                standing
                for fact in view.facts_from(id_)
                for standing in (
                    *(f.sources[-1].message_id for f in view.timeline(fact.slot).at(now)[-3:]),
                    *(f.sources[-1].message_id for f in fact.against),
                    *([fact.ended_by.message_id] if fact.ended_by else []),
                )
                if standing != id_ and not fact.holds(now)
            ]
            for id_ in ids
            if view.is_superseded(id_, now)
        }
        for id_ in ids:
            if later := view.items.replacements(id_):
                replaced.setdefault(id_, []).extend(later)
        return replaced

    async def _usable(self, ids: list[str]) -> list[Message]:
        request, view = self._request, self._memory.view
        store, channels = self._store.messages, self._store.directory.channels
        await self._fetch(ids)
        messages = [m for m in map(self._fetched.get, ids) if m and m.id != request.message.id]
        messages = [message for message in messages if self._within.reads(message.channel)]
        # Under review, nobody knows yet whether an unread message will be held.
        reviewed = [m.id for m in messages if channels[m.channel].review is not Review.OFF]
        stored = await store.stored(reviewed) if reviewed else {}
        view.expect_messages(message.id for message in messages)
        unread = {id_ for id_, progress in stored.items() if progress.todo is not None}
        return [m for m in messages if m.id not in unread and not view.is_withheld(m.id)]


def _place_asked_about(memory: Memory, cues: Cues) -> Audience:
    """The channels that the question names, or else all that may be read."""
    wanted, known = set(map(name_key, cues.channels)), memory.store.directory.channels
    readable = memory.audience.channels if wanted else ()
    named = {id_ for id_ in readable if id_ in known and name_key(known[id_].name) in wanted}
    return Audience(frozenset(named)) if named else memory.audience


def _is_bare(text: str, cues: Cues, links: dict[str, float]) -> bool:
    """Whether a question would find little by its own words."""
    return not links and (cues.refers_back or len(text.split()) <= 3)


def _interleaved(first: list[T], second: list[T]) -> list[T]:
    pairs = zip_longest(first, second)
    merged: list[T] = []
    for item in (item for pair in pairs for item in pair if item is not None):
        if item not in merged:
            merged.append(item)
    return merged


def _after_replacements(ids: list[str], replacements: dict[str, list[str]]) -> list[str]:
    """The same order, except that what replaced a message is moved ahead of it."""
    ordered: dict[str, None] = {}
    seen: set[str] = set()

    def place(id_: str) -> None:
        if id_ not in seen:
            seen.add(id_)
            for newer in replacements.get(id_, ()):
                place(newer)
            ordered[id_] = None

    for id_ in ids:
        place(id_)
    return list(ordered)
