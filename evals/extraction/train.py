"""Tune the local reasoner's network on generated sentences, on one CPU core.

python -m evals.extraction.train    # rewrites the weights in the package
"""

import argparse
import random
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from transformers import AutoTokenizer

from core.reasoners.local.extraction.network import (
    BEGIN,
    FLAGS,
    INSIDE,
    KINDS,
    OUTSIDE,
    Encoding,
    Network,
    Shape,
    Span,
)
from core.reasoners.local.extraction.reading import Kind
from core.reasoners.local.extraction.tuned_reader import WEIGHTS
from evals.extraction.clauses import IMPLIED, SPEAKER, Piece
from evals.extraction.generate import Example, Generator

_BATCH_SIZE = 24
_MAX_PIECES = 56
_ENCODER_RATE = 1.6e-4
_HEAD_RATE = 1.2e-3
_WARMUP_SHARE = 0.04
_IGNORED = -100
_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


@dataclass
class Sample:
    encoding: Encoding
    asks: bool | None
    # In order. The implied subject, the speaker and decoys have no kind.
    mentions: dict[Span, Kind | None]
    links: dict[tuple[Span, Span], tuple[str, Span | None, frozenset[str]]]


def align(example: Example, network: Network, rng: random.Random) -> Sample | None:
    """Find an example's mentions among its words; None if one starts or ends inside a word."""
    encoding = network.encode(example.passage)
    last = len(encoding.words) - 1
    words = [(i, word) for i, word in enumerate(encoding.words) if word]
    starts = {(word.in_question, word.start): i for i, word in words}
    ends = {(word.in_question, word.end): i for i, word in words}
    spans: dict[Piece, Span] = {IMPLIED: (0, 0), SPEAKER: (last, last)}
    mentions: dict[Span, Kind | None] = dict.fromkeys(spans.values())
    try:
        for in_question, pieces in ((True, example.question), (False, example.pieces)):
            offset = 0
            for piece in pieces:
                end = offset + len(piece.text)
                if piece.kind:
                    spans[piece] = starts[in_question, offset], ends[in_question, end]
                    mentions[spans[piece]] = Kind(piece.kind)
                offset = end
        links = {
            (spans[link.holder], spans[link.value]): (
                link.label,
                link.cue and spans[link.cue],
                link.flags,
            )
            for link in example.links
        }
    except KeyError:
        return None
    if len(encoding.pieces) > _MAX_PIECES or not words:
        return None
    # The tagger will sometimes mark words that are no mention, and those must link to nothing.
    first = rng.choice(words)[0]
    decoy = first, min(first + rng.choice((0, 0, 1)), last - 1)
    if rng.random() < 0.4 and all(decoy[1] < start or stop < decoy[0] for start, stop in mentions):
        mentions[decoy] = None
    asks = None if example.question else example.asks
    return Sample(encoding, asks, dict(sorted(mentions.items())), links)


def batches(generator: Generator, network: Network, rng: random.Random) -> Iterator[list[Sample]]:
    """Batches of like length, so that little time goes on padding."""
    while True:
        pool = [align(generator.example(), network, rng) for _ in range(_BATCH_SIZE * 50)]
        samples = sorted(filter(None, pool), key=lambda sample: len(sample.encoding.pieces))
        starts = list(range(0, len(samples) - _BATCH_SIZE // 2, _BATCH_SIZE))
        rng.shuffle(starts)
        yield from (samples[start : start + _BATCH_SIZE] for start in starts)


def losses(network: Network, batch: list[Sample]) -> dict[str, Tensor]:
    with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
        words = network([sample.encoding for sample in batch]).float()
    tags = torch.full(words.shape[:2], _IGNORED)
    spans, kinds, pairs, labels, flags, cues = [], [], [], [], [], []
    for row, sample in enumerate(batch):
        tags[row, : len(sample.encoding.words)] = OUTSIDE
        number = {span: len(spans) + i for i, span in enumerate(sample.mentions)}
        for (first, last), kind in sample.mentions.items():
            spans.append((row, (first, last)))
            kinds.append(KINDS.index(kind) if kind else _IGNORED)
            if kind:
                tags[row, first], tags[row, first + 1 : last + 1] = BEGIN, INSIDE
        ends = [span for span, kind in sample.mentions.items() if kind is not Kind.CUE]
        for pair in permutations(ends, 2):
            label, cue, raised = sample.links.get(pair, ("", None, frozenset()))
            pairs.append((number[pair[0]], number[pair[1]]))
            labels.append(network.shape.labels.index(label))
            flags.append([float(flag in raised) for flag in FLAGS])
            cues.append(number[cue] if cue else _IGNORED)
    mentions = network.mentions(words, spans)
    vectors = network.pairs(words, spans, mentions, pairs)
    label_ids, cue_ids = torch.tensor(labels), torch.tensor(cues)
    linked, cued = label_ids > 0, cue_ids != _IGNORED
    rows = torch.tensor([row for row, _ in spans])
    elsewhere = rows[None, :] != rows[cue_ids[cued]][:, None]
    cue_scores = network.cue_scores(vectors[cued], mentions).masked_fill(elsewhere, -1e9)
    alone = [row for row, sample in enumerate(batch) if sample.asks is not None]
    asks = torch.tensor([float(bool(batch[row].asks)) for row in alone])
    chosen, binary = cross_entropy, binary_cross_entropy_with_logits
    return {
        "tags": 0.4 * chosen(network.tagger(words).transpose(1, 2), tags, reduction="sum"),
        "kinds": 0.25 * chosen(network.kind(mentions), torch.tensor(kinds), reduction="sum"),
        "labels": chosen(network.label(vectors), label_ids, reduction="sum"),
        "flags": binary(
            network.flags(vectors[linked]), torch.tensor(flags)[linked], reduction="sum"
        ),
        "cues": 0.3 * chosen(cue_scores, cue_ids[cued], reduction="sum"),
        "asks": 0.4 * binary(network.asking(words[alone, 0])[:, 0], asks, reduction="sum"),
    }


def plain_words(base_model: str) -> list[str]:
    """The base model's rarer whole words."""
    vocabulary = AutoTokenizer.from_pretrained(base_model).get_vocab()
    return [
        word
        for word in sorted(vocabulary, key=vocabulary.get)[3000:]
        if word.isascii() and word.isalpha() and len(word) > 2
    ]


def untrained(shape: Shape) -> Network:
    network = Network(shape)
    with torch.no_grad():
        # Most pairs have no link, and few links have a flag.
        network.label.bias[0] = 6
        network.flags.bias.fill_(-3)
    return network


def train(network: Network, generator: Generator, steps: int, seed: int) -> None:
    network.train()
    tuned = [(name, weight) for name, weight in network.named_parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(
        [
            {
                "params": [w for name, w in tuned if name.startswith("encoder.")],
                "lr": _ENCODER_RATE,
            },
            {
                "params": [w for name, w in tuned if not name.startswith("encoder.")],
                "lr": _HEAD_RATE,
            },
        ],
        betas=(0.9, 0.98),
        weight_decay=0,
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser,
        lambda step: min((step + 1) / (steps * _WARMUP_SHARE), 1.4 * (1 - step / steps), 1),
    )
    recent: dict[str, float] = {}
    for step, batch in zip(
        range(1, steps + 1), batches(generator, network, random.Random(seed)), strict=False
    ):
        parts = losses(network, batch)
        (sum(parts.values()) / _BATCH_SIZE).backward()
        torch.nn.utils.clip_grad_norm_([weight for _, weight in tuned], 5.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        recent = {
            name: recent.get(name, 0) + part.item() / _BATCH_SIZE for name, part in parts.items()
        }
        if step % 100 == 0:
            means = " ".join(f"{name} {total / 100:.3f}" for name, total in recent.items())
            print(f"step {step}/{steps}, {time.process_time():.0f} s of CPU: {means}", flush=True)
            recent = {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--base-model", default="intfloat/e5-small-v2")
    parser.add_argument("--base-revision", default="ffb93f3bd4047442299a41ebb6fa998a38507c52")
    parser.add_argument("--layers", type=int, default=12, help="how many of its layers to keep")
    parser.add_argument("--frozen-layers", type=int, default=2)
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--resume", type=Path, help="weights to go on from")
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    args = parser.parse_args()
    torch.set_num_threads(1)
    generator = Generator(args.seed, plain_words(args.base_model))
    labels = ("", *generator.labels())
    shape = Shape(args.base_model, args.layers, args.frozen_layers, labels, args.base_revision)
    torch.manual_seed(args.seed)
    network = untrained(shape)
    if args.resume:
        network.load_state_dict(Network.load(args.resume).state_dict())
    train(network, generator, args.steps, args.seed)
    network.save(args.output)


if __name__ == "__main__":
    main()
