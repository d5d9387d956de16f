"""Run the request network on a message, and decode its parts."""

import threading
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from core.model.embedder import Vectors
from core.reasoners.english.parts import Part, Reading
from core.reasoners.local.requests.network import SLOTS, WEIGHTS, TunedNetwork

# Both passes of a turn read its message, and a follow-up reads the one before.
_KEPT_MESSAGES = 32
_READINGS_A_PART = 3
_LEAST_CHANCE = 0.03
_LONGEST_GAP = 2
_BARRED = -1e9
_loading = threading.Lock()


class RequestReader:
    def __init__(self, network: TunedNetwork) -> None:
        self._network = network
        self._acts = list(network.shape.acts)
        self.read = lru_cache(_KEPT_MESSAGES)(self._read)

    def _read(self, text: str) -> tuple[Part, ...]:
        network = self._network
        encoding = network.encode(text)
        if not encoding.words:
            return ()
        words = network.words(encoding)
        cuts = (np.flatnonzero(network.start_scores(words)[1:] > 0) + 1).tolist()
        return tuple(
            self._part(text, encoding.words[first:stop], words[first:stop])
            for first, stop in pairwise([0, *cuts, len(words)])
        )

    def _part(self, text: str, places: list[tuple[int, int]], words: Vectors) -> Part:
        network = self._network
        scores = network.act_scores(words) / network.shape.temperature
        odds = np.exp(scores - scores.max())
        chances = odds / odds.sum()
        likeliest = np.argsort(-chances)[:_READINGS_A_PART].tolist()
        readings = []
        for number in [likeliest[0], *(n for n in likeliest[1:] if chances[n] >= _LEAST_CHANCE)]:
            act = self._acts[number]
            tags = _best_tags(network.tag_scores(words, number), network.shape.acts[act])
            tags = _bridged(tags)
            readings.append(Reading(act, float(chances[number]), *_slots(text, places, tags)))
        return Part(text[places[0][0] : places[-1][1]], tuple(readings))


def load_reader(weights: Path = WEIGHTS) -> RequestReader:
    """One for the process. It blocks."""
    with _loading:
        return _load(weights)


@cache
def _load(weights: Path) -> RequestReader:
    return RequestReader(TunedNetwork(weights))


def _best_tags(scores: Vectors, allowed: list[str]) -> list[int]:
    """The likeliest tags in which no slot goes on without having begun, or begins twice running."""
    count = scores.shape[1]
    steps = np.zeros((count, count))
    for number, slot in enumerate(SLOTS):
        begins, goes_on = 1 + 2 * number, 2 + 2 * number
        steps[:, begins : goes_on + 1] = _BARRED
        if slot in allowed:
            steps[:, begins] = steps[begins : goes_on + 1, goes_on] = 0
            steps[begins : goes_on + 1, begins] = _BARRED
    best, trail = steps[0] + scores[0], []
    for row in scores[1:]:
        reached = best[:, None] + steps + row
        best = reached.max(axis=0)
        trail.append(reached.argmax(axis=0).tolist())
    tags = [int(best.argmax())]
    for before in reversed(trail):
        tags.append(before[tags[-1]])
    return tags[::-1]


def _bridged(tags: list[int]) -> list[int]:
    """A word or two between pieces of one slot belong to it: "[post] the [forms]"."""
    marked = [(place, tag) for place, tag in enumerate(tags) if tag]
    bridged = list(tags)
    for (before, one), (after, other) in pairwise(marked):
        is_same = (one - 1) // 2 == (other - 1) // 2 and SLOTS[(one - 1) // 2] != "when"
        if is_same and after - before <= _LONGEST_GAP + 1:
            bridged[before + 1 : after + 1] = [one + one % 2] * (after - before)
    return bridged


def _slots(
    text: str, places: list[tuple[int, int]], tags: list[int]
) -> tuple[dict[str, tuple[str, ...]], str]:
    """Each slot's runs of words, and the words that are in none."""
    runs: dict[str, list[list[int]]] = {}
    for (start, end), tag in zip(places, tags, strict=True):
        if tag % 2:
            runs.setdefault(SLOTS[tag // 2], []).append([start, end])
        elif tag:
            runs[SLOTS[tag // 2 - 1]][-1][1] = end
    rest = " ".join(text[a:b] for (a, b), tag in zip(places, tags, strict=True) if not tag)
    return {slot: tuple(text[a:b] for a, b in found) for slot, found in runs.items()}, rest
