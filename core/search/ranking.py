"""Scoring passages. Pure functions of what one audience may read.

A passage's score is a weighted sum of signals, each about 1 for a good match. The strongest
matches are the seeds; they and the turns around them are then scored in their context.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.model.clock import HOUR_S
from core.search.query import Query
from core.store.timeline import Places, times_of
from core.store.words import Keys, Postings

Scores = NDArray[np.float64]

NEAREST = 100
SEEDS = 60
# How many turns either side of a seed are read.
REACH = 4
# `python -m evals.retrieval.tuning` fits these. They lean from its fit in two ways: words weigh
# more than meaning, since vectors are noise for a ticket number or a language that the model
# lacks; and a named period weighs more, since the tuning sets seldom ask what happened in one.
WEIGHTS = {
    "meaning": 2.0,
    "meaning_of_question_before": 0.6,
    "meaning_nearby": 1.8,
    "words_in_context": 3.2,
    "words_of_question_before": 1.1,
    "rare_word": 0.8,
    "statement": 0.4,
    "speaker": 2.2,
    "in_period": 2.4,
    "after_period": 0.8,
    "before_period": 0.9,
    "date_for_when": 1.8,
    "length": 0.22,
}
# The share of a term's credit that a passage gets from the turn this many places before it.
_BORROWED = {1: 0.7, 2: 0.5, -1: 0.4, -2: 0.3}
# In a channel's own flow, a longer silence ends a conversation.
_LONGEST_PAUSE_S = 6 * HOUR_S
# Cosines that differ by less than this are not stretched over the whole scale.
_LEAST_SPREAD = 0.02
# BM25's k1 and b.
_SATURATION, _LENGTH_PENALTY = 1.2, 0.5


@dataclass(frozen=True, slots=True)
class Signal:
    """A number for some passages, and 0 for the rest."""

    # In ascending order.
    passages: Keys
    values: Scores

    @classmethod
    def of(cls, passages: Keys, values: Scores | None = None) -> "Signal":
        if values is None:
            return cls(np.sort(passages), np.ones(len(passages)))
        order = np.argsort(passages)
        return cls(passages[order], values[order])

    def times(self, factor: float) -> "Signal":
        return Signal(self.passages, self.values * factor)

    def at(self, passages: Keys) -> Scores:
        if not len(self.passages):
            return np.zeros(passages.shape)
        found = np.searchsorted(self.passages, passages).clip(max=len(self.passages) - 1)
        return np.where(self.passages[found] == passages, self.values[found], 0.0)


@dataclass(frozen=True, slots=True)
class Matches:
    """How passages match a query, each taken alone."""

    meaning: Signal
    # One for each term, scaled so that the best passage's sum is 1.
    terms: Sequence[Signal]
    words: Signal
    speaker: Signal
    days: Signal


def bm25(postings: Postings, passages: int, mean_length: float) -> Signal:
    """One term's score in each passage that has it, among so many passages."""
    rarity = math.log(1 + (max(passages - len(postings), 0) + 0.5) / (len(postings) + 0.5))
    counts = postings["count"].astype(np.float64)
    damping = 1 - _LENGTH_PENALTY + _LENGTH_PENALTY * postings["length"] / max(mean_length, 1)
    scores = rarity * counts * (_SATURATION + 1) / (counts + _SATURATION * damping)
    return Signal.of(postings["passage"], scores)


def summed(signals: Sequence[Signal]) -> Signal:
    passages = np.concatenate([np.empty(0, np.uint64), *(s.passages for s in signals)])
    values = np.concatenate([np.empty(0), *(s.values for s in signals)])
    # A stable sort merges runs that are already in order.
    order = np.argsort(passages, kind="stable")
    passages, values = passages[order], values[order]
    starts = np.flatnonzero(_is_first(passages))
    return Signal(passages[starts], np.add.reduceat(values, starts))


def closeness(cosines: Signal) -> Signal:
    """Cosines on a scale that suits any model: the best few average 1, the last found is 0."""
    if not len(cosines.values):
        return cosines
    best = np.sort(cosines.values)[::-1][:NEAREST]
    floor = best[-1]
    # Which of several equals made the cut is chance, so none of them does.
    kept = cosines.values > floor if len(best) == NEAREST else cosines.values >= floor
    spread = max(best[: math.ceil(len(best) / 15)].mean() - floor, _LEAST_SPREAD)
    scaled = (cosines.values[kept] - floor) / spread
    # Damped above 1, so that one stray vector can't outweigh an exact match of words.
    return Signal(cosines.passages[kept], np.minimum(scaled, np.cbrt(scaled)))


def seeds(matches: Matches) -> Keys:
    """The passages that are worth reading in context."""
    meaning = WEIGHTS["meaning"] + WEIGHTS["meaning_nearby"]
    words = WEIGHTS["words_in_context"] + WEIGHTS["rare_word"]
    found = summed(
        [
            matches.meaning.times(meaning),
            matches.words.times(words),
            matches.days.times(WEIGHTS["in_period"]),
        ]
    )
    # Half, since the answer is often the named person's reply to someone else's words.
    scores = found.values + WEIGHTS["speaker"] / 2 * matches.speaker.at(found.passages)
    # A common word matches thousands, and only the best are worth sorting.
    least = np.partition(scores, -SEEDS)[-SEEDS] if len(scores) > SEEDS else -math.inf
    best = np.flatnonzero(scores >= least)
    return found.passages[best[np.argsort(-scores[best], kind="stable")[:SEEDS]]]


def conversations(windows: Places) -> Places:
    """Blank whatever a long silence parts from each window's middle."""
    silent = (np.abs(np.diff(times_of(windows))) > _LONGEST_PAUSE_S) & ~windows["threaded"][:, 1:]
    stretch = np.pad(silent.cumsum(axis=1), ((0, 0), (1, 0)))
    windows = windows.copy()
    windows[stretch != stretch[:, [windows.shape[1] // 2]]] = np.zeros(1, windows.dtype)
    return windows


def signals_in(windows: Places, query: Query, matches: Matches) -> dict[str, Scores]:
    """Every signal for every place of these windows."""
    passages, times = windows["passage"].astype(np.uint64), times_of(windows)
    meaning, dated = matches.meaning.at(passages), windows["dated"].astype(np.float64)
    in_context, rare = np.zeros(passages.shape), np.zeros(passages.shape)
    for term in matches.terms:
        own = term.at(passages)
        rare = np.maximum(rare, (own > 0) / max(len(term.passages), 1))
        in_context += np.max([own, *(s * _shifted(own, by) for by, s in _BORROWED.items())], axis=0)
    return {
        "meaning": meaning,
        "meaning_of_question_before": _shifted(meaning * windows["asks"], 1),
        "meaning_nearby": np.max([_shifted(meaning, by) for by in range(-REACH, REACH + 1)], 0),
        "words_in_context": in_context,
        "words_of_question_before": _shifted(matches.words.at(passages) * windows["asks"], 1),
        "rare_word": rare,
        "statement": 1.0 - windows["asks"],
        "speaker": matches.speaker.at(passages),
        "in_period": _within(times, [(p.start, p.end) for p in query.periods]),
        "after_period": _within(times, [(p.end, p.told_by) for p in query.periods]),
        # What held on a day was mostly said before it.
        "before_period": _within(times, [(-math.inf, p.start) for p in query.periods]),
        "date_for_when": dated * query.asks_when,
        "length": np.log1p(windows["length"].astype(np.float64)),
    }


def fuse(signals: Mapping[str, Scores]) -> Scores:
    scores: Scores = np.sum([WEIGHTS[name] * values for name, values in signals.items()], axis=0)
    return scores


def best_first(groups: Keys, scores: Scores, times: Scores) -> NDArray[np.intp]:
    """The position of each group's highest score, from the best group down. Newer wins a tie."""
    order = np.lexsort((groups, -times, -scores.round(9)))
    firsts = np.unique(groups[order], return_index=True)[1]
    return order[np.sort(firsts)]


def _within(times: Scores, spans: Sequence[tuple[float, float]]) -> Scores:
    inside = np.zeros(times.shape)
    for start, end in spans:
        inside[(start <= times) & (times < end)] = 1
    return inside


def _is_first(ordered: Keys) -> NDArray[np.bool_]:
    first = np.ones(len(ordered), dtype=bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return first


def _shifted(values: Scores, by: int) -> Scores:
    """At each place, the value of the one `by` places before it."""
    moved = np.zeros_like(values)
    if by > 0:
        moved[:, by:] = values[:, :-by]
    else:
        moved[:, : values.shape[1] + by] = values[:, -by:]
    return moved
