"""The reader that runs the tuned network and decodes its mentions and links."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path

import torch
from torch import Tensor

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
    Kind,
    Link,
    Mention,
    Passage,
    Reading,
)
from core.records import Modality

WEIGHTS = Path(__file__).with_name("weights.safetensors")
# Saying nothing is better than learning something false.
MIN_CONFIDENCE = 0.6
_BATCH_SIZE = 32
_MAX_MENTIONS = 16


class TunedReader:
    def __init__(self, weights: Path = WEIGHTS, min_confidence: float = MIN_CONFIDENCE) -> None:
        self._network = Network.load(weights)
        self._min_confidence = min_confidence

    def read(self, passages: Sequence[Passage]) -> list[Reading]:
        encodings = {passage: self._network.encode(passage) for passage in passages}
        by_length = sorted(encodings, key=lambda passage: len(encodings[passage].pieces))
        readings = {}
        with torch.inference_mode():
            for start in range(0, len(by_length), _BATCH_SIZE):
                batch = by_length[start : start + _BATCH_SIZE]
                vectors = self._network([encodings[passage] for passage in batch])
                for passage, words in zip(batch, vectors, strict=True):
                    readings[passage] = self._decode(passage, encodings[passage], words[None])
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
        kinds = network.kind(vectors).argmax(-1).tolist()
        mentions = [
            _mention(passage, encoding, span, KINDS[kind])
            for span, kind in zip(sureness, kinds, strict=True)
        ]
        links = self._links(words, spans, vectors, mentions, list(sureness.values()))
        return Reading(tuple(mentions[1:-1]), tuple(links), asks)

    def _links(
        self,
        words: Tensor,
        spans: list[tuple[int, Span]],
        vectors: Tensor,
        mentions: list[Mention],
        sureness: list[float],
    ) -> Iterator[Link]:
        network = self._network
        cues = [i for i, mention in enumerate(mentions) if mention.kind is Kind.CUE]
        pairs = list(permutations((i for i in range(len(mentions)) if i not in cues), 2))
        pair_vectors = network.pairs(words, spans, vectors, pairs)
        chances = network.label(pair_vectors).softmax(-1)
        for (holder, value), vector, chance in zip(pairs, pair_vectors, chances, strict=True):
            # Two labels that share the odds, such as owner and manager, still agree on the link.
            linked, best = 1 - float(chance[0]), int(chance[1:].argmax()) + 1
            confidence = (linked + float(chance[best])) / 2 * min(sureness[holder], sureness[value])
            label = network.shape.labels[best]
            if confidence < self._min_confidence or (label in CUED_LABELS and not cues):
                continue
            cue = ""
            if label in CUED_LABELS:
                cue = mentions[cues[int(network.cue_scores(vector, vectors[cues]).argmax())]].text
            raised = zip(FLAGS, network.flags(vector).tolist(), strict=True)
            flags = {flag for flag, score in raised if score > 0}
            yield Link(
                mentions[holder],
                label,
                mentions[value],
                confidence,
                cue,
                next((m for m in reversed(Modality) if m in flags), Modality.FACTUAL),
                negated="negated" in flags,
                change="change" in flags,
                past="past" in flags,
            )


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
