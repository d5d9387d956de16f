"""Tune the request network on one CPU core.

python -m evals.requests.train    # rewrites the weights in the package
"""

import argparse
import random
import time
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from torch.nn.utils.rnn import pad_sequence

from core.reasoners.local.requests.network import SLOTS, WEIGHTS, Encoding, Shape
from core.search.pretrained import REVISIONS
from evals.requests.corpus import (
    HELD_OUT,
    Example,
    borrowed_statements,
    examples,
    lines_in,
    text_of,
    training_lines,
    written,
)
from evals.requests.network import RequestNetwork

_BASE_MODEL = "intfloat/e5-small-v2"
_BATCH_SIZE = 32
_MOST_PIECES = 48
_ENCODER_RATE = 3e-4
_HEAD_RATE = 1.5e-3
_WARMUP_SHARE = 0.05
_SMOOTHING = 0.05


@dataclass
class Sample:
    text: str
    encoding: Encoding
    # Each part's first word and act.
    parts: dict[int, str]
    tags: list[int]
    states: Tensor | None = None


def align(example: Example, network: RequestNetwork) -> Sample | None:
    """None if it is too long, or a part has no word."""
    text = text_of(example)
    encoding = network.encode(text)
    parts, tags, offset = {}, [0] * len(encoding.words), 0
    for piece in example:
        end = offset + len(piece.text)
        inside = [n for n, (start, _) in enumerate(encoding.words) if offset <= start < end]
        if piece.act and not inside:
            return None
        if piece.act:
            parts[inside[0]] = piece.act
        for number in inside if piece.slot else ():
            tags[number] = 1 + 2 * SLOTS.index(piece.slot) + (number != inside[0])
        offset = end
    return Sample(text, encoding, parts, tags) if len(encoding.pieces) <= _MOST_PIECES else None


def acts_of(messages: list[Example]) -> dict[str, list[str]]:
    slots: dict[str, set[str]] = {}
    for example in messages:
        act = ""
        for piece in example:
            act = piece.act or act
            slots.setdefault(act, set()).update(filter(None, [piece.slot]))
    return {act: sorted(slots[act]) for act in sorted(slots)}


def prepared(messages: list[Example], network: RequestNetwork, cache: Path | None) -> list[Sample]:
    """With the frozen layers' output, which is most of the work and never changes."""
    samples = list(filter(None, (align(example, network) for example in messages)))
    known = torch.load(cache) if cache and cache.exists() else {}
    new = list({sample.text: sample for sample in samples if sample.text not in known}.values())
    network.eval()
    with torch.no_grad():
        for batch in batches(new, random.Random(0)):
            for sample, states in zip(
                batch, network.lower([s.encoding for s in batch]), strict=True
            ):
                known[sample.text] = states[: len(sample.encoding.pieces)].half()
    if cache and new:
        torch.save(known, cache)
    return [replace(sample, states=known[sample.text]) for sample in samples]


def batches(samples: list[Sample], rng: random.Random) -> list[list[Sample]]:
    """Of roughly like length, so that little time goes on padding."""
    ordered = sorted(samples, key=lambda sample: len(sample.encoding.pieces) + 3 * rng.random())
    cut = [ordered[start : start + _BATCH_SIZE] for start in range(0, len(ordered), _BATCH_SIZE)]
    return rng.sample(cut, len(cut))


def forward(network: RequestNetwork, batch: list[Sample]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """All the batch's words and each one's act, then each part's scores and act."""
    states = pad_sequence([sample.states for sample in batch], batch_first=True).float()
    rows = network.upper([sample.encoding for sample in batch], states)
    counts = torch.tensor([len(sample.tags) for sample in batch])
    words = rows[torch.arange(rows.shape[1]) < counts[:, None]]
    names = list(network.shape.acts)
    acts = torch.tensor([names.index(act) for sample in batch for act in sample.parts.values()])
    lengths = [b - a for s in batch for a, b in pairwise([*s.parts, len(s.tags)])]
    scores = network.act_scores(words.split(lengths))
    return words, acts.repeat_interleave(torch.tensor(lengths)), scores, acts


def losses(network: RequestNetwork, batch: list[Sample]) -> dict[str, Tensor]:
    words, word_acts, scores, acts = forward(network, batch)
    tags = torch.tensor([tag for sample in batch for tag in sample.tags])
    starts = torch.tensor([float(0 < n in s.parts) for s in batch for n in range(len(s.tags))])
    slotted = torch.tensor(list(map(bool, network.shape.acts.values())))[word_acts]
    tag_scores = network.tag_scores(words[slotted], word_acts[slotted])
    cuts = network.starts(words)[:, 0]
    return {
        "acts": cross_entropy(scores, acts, reduction="sum", label_smoothing=_SMOOTHING),
        "tags": 0.8 * cross_entropy(tag_scores, tags[slotted], reduction="sum"),
        "starts": binary_cross_entropy_with_logits(cuts, starts, reduction="sum"),
    }


def train(
    network: RequestNetwork, samples: list[Sample], epochs: int, seconds: float, seed: int
) -> None:
    """If time runs short, the rate winds down sooner."""
    network.train()
    rng = random.Random(seed)
    steps = [batch for _ in range(epochs) for batch in batches(samples, rng)]
    tuned = list(network.tuned.parameters())
    heads = [w for name, w in network.named_parameters() if w.requires_grad and "tuned" not in name]
    groups = [{"params": tuned, "lr": _ENCODER_RATE}, {"params": heads, "lr": _HEAD_RATE}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0, fused=True)
    started = time.monotonic()
    recent: dict[str, float] = {}
    for step, batch in enumerate(steps, 1):
        done = max((step - 0.5) / len(steps), (time.monotonic() - started) / seconds)
        if done >= 1:
            break
        for group, rate in zip(optimiser.param_groups, (_ENCODER_RATE, _HEAD_RATE), strict=True):
            group["lr"] = rate * min(done / _WARMUP_SHARE, 1.3 * (1 - done), 1)
        parts = losses(network, batch)
        (sum(parts.values()) / _BATCH_SIZE).backward()
        torch.nn.utils.clip_grad_norm_([*tuned, *heads], 5.0)
        optimiser.step()
        optimiser.zero_grad()
        recent = {name: recent.get(name, 0) + loss.item() for name, loss in parts.items()}
        if step % 100 == 0:
            means = " ".join(f"{n} {total / 100 / _BATCH_SIZE:.3f}" for n, total in recent.items())
            print(f"step {step}/{len(steps)}, {time.process_time():.0f} s: {means}", flush=True)
            recent = {}


def resume(network: RequestNetwork, earlier: RequestNetwork) -> None:
    """An act that is new starts from nothing."""
    weights, names = earlier.state_dict(), list(earlier.shape.acts)
    for name in ("acts.weight", "acts.bias", "act_hint.weight"):
        rows = zip(network.shape.acts, network.state_dict()[name], strict=True)
        weights[name] = torch.stack(
            [weights[name][names.index(act)] if act in names else row for act, row in rows]
        )
    network.load_state_dict(weights)


def temperature(network: RequestNetwork) -> float:
    """The one under which the held-out messages' acts are likeliest.

    It is at least 1, since those messages have the corpus's author and real ones don't.
    """
    messages = [written(line, random.Random(0)) for line in lines_in(HELD_OUT)]
    with torch.no_grad():
        _, _, scores, acts = forward(network, prepared(messages, network, None))
    return min((n / 20 for n in range(20, 50)), key=lambda t: cross_entropy(scores / t, acts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--layers", type=int, default=12, help="how many of the base's to keep")
    parser.add_argument("--frozen-layers", type=int, default=8)
    parser.add_argument("--scale", type=float, default=1, help="of the messages made of each line")
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--minutes", type=float, default=60, help="the most that it may take")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cache", type=Path, help="keeps the frozen layers' output between runs")
    parser.add_argument("--resume", type=Path, help="weights to go on from")
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    args = parser.parse_args()
    deadline = time.monotonic() + 60 * args.minutes
    torch.set_num_threads(1)
    torch.manual_seed(args.seed)
    messages = examples(training_lines(), args.scale, args.seed) + borrowed_statements()
    base = _BASE_MODEL, REVISIONS[_BASE_MODEL]
    network = RequestNetwork(Shape(*base, args.layers, args.frozen_layers, acts_of(messages)))
    torch.nn.init.constant_(network.starts.bias, -4)
    if args.resume:
        resume(network, RequestNetwork.load(args.resume))
    samples = prepared(messages, network, args.cache)
    print(f"{len(samples)} messages, {time.process_time():.0f} s", flush=True)
    train(network, samples, args.epochs, deadline - time.monotonic(), args.seed)
    network.shape = replace(network.shape, temperature=temperature(network))
    network.save(args.output)


if __name__ == "__main__":
    main()
