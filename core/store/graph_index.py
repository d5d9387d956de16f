"""A workspace's claims, fetched from the graph when the rules first ask for them, and then kept.

The rules are plain functions, so a fetch blocks. Each is one indexed query for a batch of handles.
"""

import math
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass
from heapq import nlargest

from core.consistency.handles import Handle, Use, as_built_in, claim_handles, named_terms, uses_in
from core.consistency.index import Newest, RecordIndex, Span
from core.consistency.vocabulary import Vocabulary
from core.model.clock import DAY_S
from core.model.records import Claim
from core.model.text import name_key
from core.store.connection import PAGE, Graph, Rows, load
from core.store.filing import FAR, LISTED, bucket, group_of, mark, tag

# About 40 MB. Past this, all is dropped between two pieces of work.
MOST_KEPT = 25_000
_MOST_HUBS = 2000
_BATCH = 200
# An entity in so few messages is counted from its claims, if those are at hand.
_FEW = 16
_OF_AN_ENTITY = ("entity", "holder", "held", "join")
# The newest claims are looked for in these periods in turn.
_WINDOWS_S = (30 * DAY_S, 60 * DAY_S, 120 * DAY_S, 365 * DAY_S, math.inf)

_BY_TAG = "MATCH (c:Claim) WHERE tag IN c.tags"
# An entity's own claims hang on its edges. Those that were joined to it are tagged.
_MATCHES = {
    "message": ("MATCH (c:Claim {message: name})",),
    "entity": (
        "MATCH (:Entity {id: name})<-[:NAMES]-(c:Claim) WITH DISTINCT name, mark, c",
        _BY_TAG,
    ),
}
_EACH = "UNWIND $rows AS row WITH row[0] AS name, row[1] AS tag, row[2] AS mark"


@dataclass(slots=True)
class _Tally:
    # The graph's version when it was counted.
    version: int
    uses: dict[str, Use]

    @property
    def cost(self) -> int:
        return sum(use.times for use in self.uses.values())

    def add(self, group: str, use: Use) -> None:
        known = self.uses.get(group, use._replace(times=0))
        first = min(known, use, key=lambda each: each.claim.order)
        self.uses[group] = first._replace(times=known.times + use.times)


class GraphIndex(RecordIndex):
    """Decisions are few, and it is given them all."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.start_afresh()

    def start_afresh(self) -> None:
        super().__init__()
        self._listed: dict[str, set[str]] = {}
        self._names: Vocabulary | None = None
        self._tallied: dict[Handle, _Tally] = {}
        self.trim()

    def trim(self) -> None:
        """Drop all but the tallies of the most used names, which cost most to count again."""
        costs = {handle: tally.cost for handle, tally in self._tallied.items()}
        hubs = [h for h in nlargest(_MOST_HUBS, costs, costs.__getitem__) if costs[h] > _FEW]
        self._tallied = {handle: self._tallied[handle] for handle in hubs}
        self._buckets: dict[str, list[Handle]] = {}
        for handle in hubs:
            self._buckets.setdefault(bucket(handle), []).append(handle)
        # Each message's claims that are kept, by the hash of their JSON.
        self._known: dict[str, dict[int, Claim]] = {}
        self._shelves: dict[Handle, dict[str, list[Claim]]] = {}
        self._spans: dict[str, tuple[float, list[Span]]] = {}
        self._crowded: set[Handle] = set()
        self._claim_count = 0
        self.expect_nothing()

    @property
    def is_full(self) -> bool:
        return self._claim_count + (len(self._shelves) + len(self._tallied)) / 4 > MOST_KEPT

    def claims(self, kind: str, name: str) -> list[Claim]:
        while (claims := self._at_hand(kind, name)) is None:
            self._fetch(kind, self._batch(kind, name, uses=False))
        return claims

    def uses(self, kind: str, name: str) -> list[Use]:
        if (kind, name) not in self._tallied:
            if self._is_at_hand(kind, name):
                said = (each for claim in self.claims(kind, name) for each in uses_in(claim))
                return [use for use, handles in said if (kind, name) in handles]
            self._count(kind, self._batch(kind, name, uses=True))
        return list(self._tallied[kind, name].uses.values())

    def newest(self, kind: str, names: list[str], wanted: Newest) -> dict[str, list[Claim]]:
        self._fetch_the_few(kind, [name for name in names if self._at_hand(kind, name) is None])
        found = {name: self._at_hand(kind, name) for name in names}
        short = {name: list[Claim]() for name in names if found[name] is None}
        found |= short
        end = min(math.nextafter(wanted.up_to, math.inf), FAR)
        # The index of times pays only for a word or a relation, which thousands of claims may have.
        windows, at = ((math.inf,), "c.at + 0") if kind == "held" else (_WINDOWS_S, "c.at")
        for start in (max(wanted.near - window_s, -FAR) for window_s in windows):
            if short and start < end:
                [[rows]] = self._graph.read_now(
                    f"{_EACH} CALL {{ WITH tag {_BY_TAG} AND {at} >= $start AND {at} < $end "
                    "WITH c WHERE c.channel IN $channels RETURN c ORDER BY c.at DESC, "
                    "size(c.message) DESC, c.message DESC, c.position DESC LIMIT $most } "
                    "RETURN collect([name, c.message, c.data])",
                    rows=[[name, tag((kind, name))] for name in short],
                    start=start,
                    end=end,
                    channels=list(wanted.channels),
                    most=wanted.most,
                )
                for name, message_id, data in rows:
                    short[name].append(self._claim(message_id, data))
                short = {
                    name: claims for name, claims in short.items() if len(claims) < wanted.most
                }
                end = start
        return {name: wanted.among(claims or ()) for name, claims in found.items()}

    def spans(self, sort: str, since: float) -> list[Span]:
        since = min(since, FAR)
        if sort not in self._spans or since < self._spans[sort][0]:
            start = max(since, -FAR) // DAY_S * DAY_S
            [[rows]] = self._graph.read_now(
                "MATCH (s:Span) WHERE s.kind = $sort AND s.until >= $start "
                "RETURN collect([s.id, s.channel, s.until])",
                sort=sort,
                start=start,
            )
            self._spans[sort] = start, [Span(id_, sort, *rest) for id_, *rest in rows]
        return [span for span in self._spans[sort][1] if span.until >= since]

    def expect(self, kind: str, names: Iterable[str], *, uses: bool = False) -> None:
        have = self._tallied if uses else self._shelves
        missing = [name for name in names if (kind, name) not in have]
        self._expected.setdefault((kind, uses), []).extend(reversed(missing))

    def expect_nothing(self) -> None:
        # For each kind, the names that are expected, with the soonest last.
        self._expected: dict[tuple[str, bool], list[str]] = {}

    def claimed(self, kind: str) -> set[str]:
        if kind not in LISTED:
            [[ids]] = self._graph.read_now("MATCH (c:Claim) RETURN collect(DISTINCT c.message)")
            self.expect("message", ids := set(ids))
            return ids
        if kind not in self._listed:
            query = "MATCH (l:Listed) WHERE l.kind = $kind RETURN collect(l.name)"
            self._listed[kind] = set(self._graph.read_now(query, kind=kind)[0][0])
        return set(self._listed[kind])

    def vocabularies(self) -> list[Vocabulary]:
        if self._names is None:
            [[names]] = self._graph.read_now("MATCH (e:Entity) RETURN collect(e.name)")
            self._names = Vocabulary(map(name_key, names))
        return [self._vocabulary, self._names]

    def drop_spans(self) -> None:
        self._spans = {}

    def drop_tallies(self, of_bucket: str) -> None:
        """Some claim was removed, and may have been the last of its relation or channel."""
        self._listed = {}
        for handle in self._buckets.pop(of_bucket, ()):
            del self._tallied[handle]

    def take_in(
        self, message_id: str, data: list[str], version: int
    ) -> tuple[list[Claim], list[Claim]]:
        """A message's claims, which tallies from before `version` lack. Gives the old and new."""
        old = list(self._known.pop(message_id, {}).values())
        self._claim_count -= len(old)
        for handle in set[Handle]().union(*map(claim_handles, old)):
            self._shelves.get(handle, {}).pop(message_id, None)
        new = sorted((self._claim(message_id, text) for text in data), key=lambda c: c.position)
        self._shelves["message", message_id] = {}
        for claim in new:
            for kind, name in claim_handles(claim):
                if (shelf := self._shelves.get((kind, name))) is not None:
                    shelf.setdefault(message_id, []).append(claim)
                if kind in self._listed:
                    self._listed[kind].add(name)
                elif kind == "name" and self._names:
                    self._names.add([name])
            for use, handles in uses_in(claim):
                for tally in filter(None, map(self._tallied.get, handles)):
                    if tally.version < version:
                        tally.add(group_of(use, handles), use)
        return old, new

    def _at_hand(self, kind: str, name: str) -> list[Claim] | None:
        if (shelf := self._shelves.get((kind, name))) is not None:
            return [claim for claims in shelf.values() for claim in claims]
        if self._is_at_hand(kind, name):
            named = self.claims("entity", name)
            return [claim for claim in named if kind == "entity" or _has(claim, kind, name)]
        return None

    def _is_at_hand(self, kind: str, name: str) -> bool:
        """Whether it is a part of an entity's few claims, which are here."""
        shelf = self._shelves.get(("entity", name)) if kind in _OF_AN_ENTITY else None
        return shelf is not None and len(shelf) <= _FEW

    def _batch(self, kind: str, name: str, *, uses: bool) -> list[str]:
        names, have = {name}, self._tallied if uses else self._shelves
        waiting = self._expected.get((kind, uses))
        while waiting and len(names) < _BATCH:
            if (kind, other := waiting.pop()) not in have and not self._is_at_hand(kind, other):
                names.add(other)
        return list(names)

    def _query(self, kind: str, names: list[str], tail: str) -> Rows:
        """One row for each way of matching."""
        parts = (f"{_EACH} {match} {tail}" for match in _MATCHES.get(kind, (_BY_TAG,)))
        rows = [[name, tag((kind, name)), mark((kind, name))] for name in names]
        return self._graph.read_now(" UNION ALL ".join(parts), rows=rows)

    def _fetch(self, kind: str, names: list[str]) -> None:
        rows = self._query(kind, names, "RETURN collect([name, c.message, c.data])")
        self._shelve(kind, names, (each for [listed] in rows for each in listed))

    def _fetch_the_few(self, kind: str, names: list[str]) -> None:
        """Whole, each that has few claims, which costs less than a search by time."""
        if names := [name for name in names if (kind, name) not in self._crowded]:
            [[rows]] = self._graph.read_now(
                f"{_EACH} CALL {{ WITH tag {_BY_TAG} RETURN c LIMIT {_FEW + 1} }} "
                "RETURN collect([name, c.message, c.data])",
                rows=[[name, tag((kind, name))] for name in names],
            )
            counts = Counter(name for name, _, _ in rows)
            self._crowded |= {(kind, name) for name in names if counts[name] > _FEW}
            few = [name for name in names if counts[name] <= _FEW]
            self._shelve(kind, few, (row for row in rows if counts[row[0]] <= _FEW))

    def _shelve(self, kind: str, names: list[str], rows: Iterable[list[str]]) -> None:
        found: dict[str, dict[str, Claim]] = {name: {} for name in names}
        for name, message_id, data in rows:
            claim = self._claim(message_id, data)
            found[name][claim.id] = claim
        for name, claims in found.items():
            shelf = self._shelves[kind, name] = {}
            for claim in sorted(claims.values(), key=lambda claim: claim.order):
                shelf.setdefault(claim.message_id, []).append(claim)

    def _count(self, kind: str, names: list[str]) -> None:
        """The server adds up, so that a hub's name costs no more than any other."""
        rows = self._query(
            kind,
            names,
            "UNWIND c.uses AS use WITH name, use, c WHERE use CONTAINS mark "
            "WITH name, use, count(c) AS times, "
            "min([c.at, size(c.message), c.message, c.position, ID(c)]) AS first "
            "WITH name, use, times, first[4] AS node MATCH (c) WHERE ID(c) = node "
            "WITH collect([name, use, times, c.message, c.data]) AS found "
            "MATCH (w:Workspace) RETURN w.version, found",
        )
        tallies = {name: _Tally(rows[0][0] if rows else 0, {}) for name in names}
        for name, group, times, *first in (each for _, found in rows for each in found):
            for use, handles in uses_in(self._claim(*first)):
                if (kind, name) in handles and group_of(use, handles) == group:
                    tallies[name].uses.setdefault(group, use._replace(times=times))
        for name, tally in tallies.items():
            self._tallied[kind, name] = tally
            self._buckets.setdefault(bucket((kind, name)), []).append((kind, name))

    def _claim(self, message_id: str, data: str) -> Claim:
        known, key = self._known.setdefault(message_id, {}), hash(data)
        if key not in known:
            known[key] = load(Claim, data)
            self._claim_count += 1
            # Whoever reads a claim goes on to ask what its names were joined to.
            ends = [guid for t in named_terms(known[key]) for guid in (t.entity, t.joined) if guid]
            self.expect("join", ends, uses=True)
        return known[key]


def _has(claim: Claim, kind: str, guid: str) -> bool:
    if kind == "join":
        return any(t.joined and guid in (t.entity, t.joined) for t in named_terms(claim))
    _, holder, value = as_built_in(claim)
    term = holder if kind == "holder" else value
    return not claim.item and guid in (term.entity, term.joined)


async def every_claim(graph: Graph) -> AsyncIterator[Claim]:
    """For a job that reads a workspace once through, and so would only flush the cache."""
    [[ids]] = await graph.read("MATCH (c:Claim) RETURN collect(DISTINCT c.message)")
    for start in range(0, len(ids), PAGE // 4):
        [[page]] = await graph.read(
            "UNWIND $ids AS id MATCH (c:Claim {message: id}) RETURN collect(c.data)",
            ids=ids[start : start + PAGE // 4],
        )
        for data in page:
            yield load(Claim, data)
