"""Gathering the passages that may answer a question, with the signals that rank them."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from core.model.audience import Audience
from core.model.cues import Language
from core.model.embedder import Vectors
from core.model.records import Message
from core.search import ranking
from core.search.embedding import embed, embed_question
from core.search.indexing import index_of, require_dimensions, require_match
from core.search.passages import passages_of
from core.search.query import Name, Query
from core.search.ranking import Matches, Scores, Signal
from core.search.terms import terms_of, words_of
from core.store import unindexed
from core.store.search_index import DROPPING, Passage, channel_keys, message_key, message_keys
from core.store.timeline import PLACE, Places, times_of
from core.store.words import POSTING, Keys, Postings
from core.store.workspace import WorkspaceStore

# Of the messages that no worker has indexed yet: how many are scored, and how many passages are
# embedded while the asker waits.
_MOST_WAITING = 40
_MOST_EMBEDDED = 6
_MOST_EMBEDDED_BYTES = 1000
# The wording of "what happened yesterday?" says little about what is wanted.
_OPEN_QUESTION_SHARE = 0.2


@dataclass(frozen=True, slots=True)
class Candidates:
    """Columns of equal length. A passage appears once for each context that it was read in."""

    passages: Keys
    times: Scores
    cosines: Scores
    signals: dict[str, Scores]
    # The ids of messages that are not in the index, by their keys.
    waiting: dict[int, str]


async def gather_candidates(
    workspace: WorkspaceStore, audience: Audience, query: Query
) -> Candidates:
    index, channels = index_of(workspace), channel_keys(audience.channels)
    # The graph first: a message that is indexed between the two reads is then in both.
    waiting = await unindexed.matching(workspace.graph, audience, _fragments(query), _MOST_WAITING)
    (header, totals), postings = await asyncio.gather(
        index.summary(), index.words.postings(query.lookups, channels)
    )
    if header is None or header == DROPPING:
        totals, postings = totals[:0], {term: found[:0] for term, found in postings.items()}
    else:
        require_match(workspace, header)
    fresh = await asyncio.to_thread(_passages, waiting, workspace.language) if waiting else []
    outdated = np.array([message_key(message.id) for message in waiting], np.uint64)
    if fresh:
        postings = {term: _updated(term, old, outdated, fresh) for term, old in postings.items()}
    speakers = query.speakers({term for term, found in postings.items() if len(found)})

    own = totals[np.isin(totals["channel"], channels)]
    count = int(own["passages"].sum()) + len(fresh)
    mean_length = (own["terms"].sum() + sum(passage.length for passage in fresh)) / max(count, 1)
    if not count:
        return Candidates(np.empty(0, np.uint64), np.empty(0), np.empty(0), {}, {})
    vector = await embed_question(workspace.embedder, query.without(speakers, workspace.language))
    if header and len(totals):
        require_dimensions(header, len(vector))
    nearest, (terms, words) = await asyncio.gather(
        index.vectors.nearest(vector, totals, channels, ranking.NEAREST),
        asyncio.to_thread(_word_scores, [postings[t] for t in query.terms], count, mean_length),
    )
    likeliest = _likeliest(fresh, words)
    cosines = await _with_fresh(workspace, vector, Signal.of(*nearest), outdated, likeliest)

    matches = _matches(query, speakers, postings, terms, words, cosines)
    windows = await index.timeline.around(ranking.seeds(matches), ranking.REACH)
    windows = ranking.conversations(np.concatenate([windows, _windows_of(fresh)], dtype=PLACE))
    real = windows["passage"] != 0
    passages = windows["passage"][real].astype(np.uint64)
    signals = ranking.signals_in(windows, query, matches)
    return Candidates(
        passages,
        times_of(windows)[real],
        cosines.at(passages),
        {name: values[real] for name, values in signals.items()},
        {message_key(message.id): message.id for message in waiting},
    )


def _fragments(query: Query) -> list[str]:
    """What a text with one of the query's terms is likely to contain, letter for letter."""
    fragments = []
    for _, start, end in words_of(query.text):
        written = query.text[start:end]
        for term in terms_of(written):
            shared = os.path.commonprefix([term, written.lower()])  # noqa: RUF071
            unspaced = term in written
            fragments.append(term if unspaced else shared if len(shared) > 3 else written.lower())
    return list(dict.fromkeys(fragments))[: len(query.terms)]


def _passages(messages: Sequence[Message], language: Language) -> list[Passage]:
    return [passage for message in messages for passage in passages_of(message, language)]


def _updated(term: str, stored: Postings, outdated: Keys, fresh: Sequence[Passage]) -> Postings:
    kept = stored[~np.isin(message_keys(stored["passage"]), outdated)]
    added = b"".join(passage.postings.get(term, b"") for passage in fresh)
    return np.frombuffer(kept.tobytes() + added, POSTING)


def _word_scores(
    postings: Sequence[Postings], passages: int, mean_length: float
) -> tuple[list[Signal], Signal]:
    terms = [ranking.bm25(found, passages, mean_length) for found in postings]
    return terms, ranking.summed(terms)


def _likeliest(fresh: Sequence[Passage], words: Signal) -> list[Passage]:
    scores = words.at(np.array([passage.key for passage in fresh], np.uint64))
    best = [fresh[at] for at in np.argsort(-scores, kind="stable")[:_MOST_EMBEDDED]]
    sizes = np.cumsum([len(passage.text.encode()) for passage in best])
    return best[: max(1, int((sizes <= _MOST_EMBEDDED_BYTES).sum()))]


async def _with_fresh(
    workspace: WorkspaceStore,
    vector: Vectors,
    cosines: Signal,
    outdated: Keys,
    fresh: Sequence[Passage],
) -> Signal:
    if not fresh:
        return cosines
    current = ~np.isin(message_keys(cosines.passages), outdated)
    vectors = await embed(workspace.embedder, [passage.text for passage in fresh])
    return Signal.of(
        np.append(cosines.passages[current], np.array([p.key for p in fresh], np.uint64)),
        np.append(cosines.values[current], vectors @ vector),
    )


def _matches(
    query: Query,
    speakers: list[Name],
    postings: Mapping[str, Postings],
    terms: Sequence[Signal],
    words: Signal,
    cosines: Signal,
) -> Matches:
    def having(found: Sequence[Postings]) -> Signal:
        return Signal.of(np.concatenate([np.empty(0, np.uint64), *(f["passage"] for f in found)]))

    share = _OPEN_QUESTION_SHARE if query.is_open(speakers) else 1.0
    scale = share / words.values.max(initial=1e-9)
    return Matches(
        meaning=ranking.closeness(cosines).times(share),
        terms=[term.times(scale) for term in terms],
        words=words.times(scale),
        speaker=having([postings[name.term] for name in speakers]),
        days=having([postings[term] for term in query.day_terms]),
    )


def _windows_of(fresh: Sequence[Passage]) -> Places:
    """Each waiting passage alone: it gets its context when it is indexed."""
    windows = np.zeros((len(fresh), 2 * ranking.REACH + 1), PLACE)
    firsts = b"".join(passage.places[: PLACE.itemsize] for passage in fresh)
    windows[:, ranking.REACH] = np.frombuffer(firsts, PLACE)
    return windows
