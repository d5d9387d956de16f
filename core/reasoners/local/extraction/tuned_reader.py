"""The reader that runs the tuned network and decodes its mentions and links."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path

import torch
from torch import Tensor

from core.model.records import Modality
from core.reasoners.local.extraction.clause_network import ClauseNetwork, decode_clauses
from core.reasoners.local.extraction.network import (
    FLAGS,
    INSIDE,
    KINDS,
    OUTSIDE,
    Encoding,
    Network,
    Span,
)
from core.reasoners.local.extraction.reading import (
    CUED_LABELS,
    NAMED_KINDS,
    Kind,
    Link,
    Mention,
    Passage,
    Reading,
)

WEIGHTS = Path(__file__).with_name("weights.safetensors")
CLAUSE_WEIGHTS = Path(__file__).with_name("clause_weights.safetensors")
_BATCH_SIZE = 32
_MAX_MENTIONS = 16
_CLEAR_TYPE = 0.7
_INSTITUTIONS = (Kind.ORGANISATION, Kind.PLACE)
# Weaker links are of no use even for telling what a sentence is about.
_LEAST_CONFIDENCE = 0.3
# A sentence is more often misread the more words it has beyond those that its links explain.
_WORDS_FOR_FREE = 6
_WORDS_A_LINK = 8
_TRUST_A_SPARE_WORD = 0.99
# Labels that people use for one another: doubt between these is not doubt about the link.
_KINDRED = (
    frozenset({"owner", "manager", "assignee"}),
    frozenset({"deadline", "date"}),
    frozenset({"price", "amount", "budget"}),
    CUED_LABELS,
)


@dataclass(frozen=True, slots=True)
class _Tagged:
    """A passage's mentions in order, from the implied subject to the speaker."""

    mentions: list[Mention]
    sureness: list[float]
    spans: list[tuple[int, Span]]
    vectors: Tensor


class TunedReader:
    def __init__(self) -> None:
        self._network = Network.load(WEIGHTS)
        self._clauses = ClauseNetwork.load(CLAUSE_WEIGHTS, self._network)
        labels = self._network.shape.labels
        # How far the odds of each label count towards each other one.
        self._support = torch.tensor([[_kinship(a, b) for a in labels] for b in labels])

    def read(self, passages: Sequence[Passage]) -> list[Reading]:
        encodings = {passage: self._network.encode(passage) for passage in passages}
        by_length = sorted(encodings, key=lambda passage: len(encodings[passage].pieces))
        readings = {}
        with torch.inference_mode():
            for start in range(0, len(by_length), _BATCH_SIZE):
                batch = by_length[start : start + _BATCH_SIZE]
                trunk = self._network.trunk([encodings[passage] for passage in batch])
                vectors = trunk.through(self._network.top)
                for passage, words in zip(batch, vectors, strict=True):
                    readings[passage] = self._decode(passage, encodings[passage], words[None])
                if all(passage.question for passage in batch):
                    continue
                for passage, *scores, worth in zip(batch, *self._clauses(trunk), strict=True):
                    own = [word for word in encodings[passage].words if word]
                    if own and not passage.question:
                        of_words = (score[1 : len(own) + 1] for score in scores)
                        readings[passage] = replace(
                            readings[passage],
                            clauses=tuple(decode_clauses(passage.text, own, *of_words)),
                            worth=float(worth.sigmoid()),
                        )
        return [readings[passage] for passage in passages]

    def _decode(self, passage: Passage, encoding: Encoding, words: Tensor) -> Reading:
        network = self._network
        asks = bool(network.asking(words[0, 0]) > 0)
        sureness = dict(_spans(encoding, network.tagger(words[0]).softmax(-1)))
        if not 0 < len(sureness) <= _MAX_MENTIONS:
            return Reading(asks=asks)
        last = len(encoding.words) - 1
        sureness = {(0, 0): 1.0, **sureness, (last, last): 1.0}
        spans = [(0, span) for span in sureness]
        vectors = network.mentions(words, spans)
        kinds = [_kind(chances) for chances in network.kind(vectors).softmax(-1)]
        mentions = [
            _mention(passage, encoding, span, kind)
            for span, kind in zip(sureness, kinds, strict=True)
        ]
        links = list(self._links(words, _Tagged(mentions, [*sureness.values()], spans, vectors)))
        own_words = len(passage.text.split())
        spare = max(0, own_words - _WORDS_FOR_FREE - _WORDS_A_LINK * min(len(links), 2))
        trust = _TRUST_A_SPARE_WORD**spare
        links = [replace(link, confidence=link.confidence * trust) for link in links]
        return Reading(tuple(mentions[1:-1]), tuple(links), asks)

    def _links(self, words: Tensor, tagged: _Tagged) -> Iterator[Link]:
        network, mentions = self._network, tagged.mentions
        cues = [i for i, mention in enumerate(mentions) if mention.kind is Kind.CUE]
        pairs = list(permutations((i for i in range(len(mentions)) if i not in cues), 2))
        vectors = network.pairs(words, tagged.spans, tagged.vectors, pairs)
        chances = network.label(vectors).softmax(-1)
        best = chances[:, 1:].argmax(-1) + 1
        odds = (chances * self._support[best]).sum(-1)
        for number in (odds >= _LEAST_CONFIDENCE).nonzero()[:, 0].tolist():
            holder, value = pairs[number]
            label, cue = network.shape.labels[best[number]], ""
            confidence = float(odds[number]) * tagged.sureness[holder] * tagged.sureness[value]
            if label in CUED_LABELS:
                if not cues:
                    continue
                named = cues[network.cue_scores(vectors[number], tagged.vectors[cues]).argmax()]
                cue, confidence = mentions[named].text, confidence * tagged.sureness[named]
            flags = dict(zip(FLAGS, network.flags(vectors[number]).sigmoid().tolist(), strict=True))
            modality, clarity = _modality(flags)
            yield Link(
                mentions[holder],
                label,
                mentions[value],
                confidence * clarity * max(flags["negated"], 1 - flags["negated"]),
                cue,
                modality,
                negated=flags["negated"] > 0.5,
                change=flags["change"] > 0.5,
                past=flags["past"] > 0.5,
            )


def _kind(chances: Tensor) -> Kind:
    """A name is a plain thing unless its type is clear: a wrong type would split its entity."""
    kind: Kind = KINDS[int(chances.argmax())]
    # Taking a school for a place, or a town for an organisation, does no harm.
    alike = _INSTITUTIONS if kind in _INSTITUTIONS else (kind,)
    clarity = sum(float(chances[KINDS.index(other)]) for other in alike)
    return Kind.THING if kind in NAMED_KINDS and clarity < _CLEAR_TYPE else kind


def _kinship(one: str, other: str) -> float:
    if not (one and other):
        return 0.0
    # Any other label still agrees that the two are linked.
    return 1.0 if one == other or any({one, other} <= group for group in _KINDRED) else 0.5


def _modality(flags: dict[str, float]) -> tuple[Modality, float]:
    """The modality, and how clearly the link is or is not a plain fact."""
    doubt = min(1.0, flags["uncertain"] + flags["hypothetical"])
    if doubt < 0.5:
        return Modality.FACTUAL, 1 - doubt
    is_guess = flags["uncertain"] >= flags["hypothetical"]
    return Modality.UNCERTAIN if is_guess else Modality.HYPOTHETICAL, doubt


def _spans(encoding: Encoding, tags: Tensor) -> Iterator[tuple[Span, float]]:
    """Each mention, with how sure the tagger is that its words belong to one."""
    best, outside = tags.argmax(-1).tolist(), tags[:, OUTSIDE].tolist()
    first = None
    for position, word in enumerate(encoding.words):
        tag = best[position] if word else OUTSIDE
        if first is not None and tag != INSIDE:
            yield (first, position - 1), 1 - sum(outside[first:position]) / (position - first)
            first = None
        if first is None and tag != OUTSIDE:
            first = position


def _mention(passage: Passage, encoding: Encoding, span: Span, kind: Kind) -> Mention:
    first, last = encoding.words[span[0]], encoding.words[span[1]]
    if first is None or last is None:
        return Mention("", Kind.SPEAKER if span[0] else Kind.IMPLIED)
    text = passage.question if first.in_question else passage.text
    return Mention(text[first.start : last.end], kind, first.start, first.in_question)
