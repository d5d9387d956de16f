"""Tune the clause network on generated sentences, with real meeting talk as what not to keep.

python -m evals.extraction.train_items --meetings ../shared/data/grin_meetings/notes
"""

import argparse
import json
import random
import re
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from core.reasoners.local.extraction.clause_network import ACTS, ROLES, ClauseNetwork
from core.reasoners.local.extraction.network import Encoding, Network
from core.reasoners.local.extraction.reading import Act, Passage
from core.reasoners.local.extraction.sentences import split_sentences
from core.reasoners.local.extraction.tuned_reader import CLAUSE_WEIGHTS, WEIGHTS
from evals.extraction.generate import Generator
from evals.extraction.item_examples import ItemGenerator, Marked, Stretch
from evals.extraction.train import plain_words

_BATCH_SIZE = 20
_MAX_PIECES = 44
_LAYER_RATE = 2.2e-4
_HEAD_RATE = 2e-3
_IGNORED = -100
# About what label smoothing adds to a sentence that is read rightly.
_SMOOTHING_LOSS = 0.35
_QUOTE = re.compile(r"^\s*[-*] _[\w-]+:_ (.+)", re.MULTILINE)
# Real talk has no labels. With these words it may well make an item, so its acts go unscored.
_MAY_ACT = re.compile(
    r"(?i)\b(?:i.ll|i will|i can|will do|agreed?|done|merged|fixed|released|decided|sounds good"
    r"|(?:can|could) (?:you|someone)|working on|(?:mon|tues|wednes|thurs|fri)day|propose)\b"
    r"|^\W*(?:ok|okay|yes|yep|yeah|sure|no|nope|sounds good|\+1|👍)\W*$|^\W+$"
)
_SOUNDS_LIKE_NEWS = re.compile(r"\d|\b(?:needs?|ha(?:ve|s) to|is|uses?|about|[A-Z]\w+ [A-Z])\b")
# The fact generator's sentences with these links or words may make an item too.
_ITEM_LINKS = re.compile(r"assignee|date|deadline|status|amount|price|member|use|loc|from|until")

_ITEM_WORDS = re.compile(r"(?i)ing\b|block|stuck|wait|will|'ll|call|name|cho[os]|\d")


@dataclass
class Sample:
    encoding: Encoding
    # For each word: its act, its role, and whether it starts a clause and a part.
    targets: list[tuple[int, int, int, int]]
    worth: bool | None
    lines: tuple[str, ...]
    # Set once it has been scored.
    loss: float = 1.0


def align(marked: Marked, network: Network, *, has_acts: bool = True) -> Sample:
    text = marked.text
    encoding = network.encode(Passage(text))
    owners = [stretch for stretch in marked.stretches for _ in stretch.text]
    targets, previous = [], None
    for word in encoding.words:
        if word is None or not has_acts:
            targets.append((_IGNORED,) * 4)
            continue
        own = owners[word.start]
        is_new, previous = own is not previous, own
        starts = int(is_new and own.starts_clause), int(is_new) if own.role else _IGNORED
        targets.append((ACTS.index(own.act), ROLES.index(own.role), *starts))
    return Sample(encoding, targets, marked.worth, marked.lines)


def meeting_talk(folder: Path) -> list[str]:
    quotes = (q for path in sorted(folder.glob("*.md")) for q in _QUOTE.findall(path.read_text()))
    talk = [sentence for quote in quotes for sentence in split_sentences(quote)]
    return talk + 2 * [sentence for sentence in talk if _SOUNDS_LIKE_NEWS.search(sentence)]


def samples(network: Network, items: ItemGenerator, talk: list[str], seed: int) -> Iterator[Sample]:
    rng, facts = random.Random(seed), Generator(seed, plain_words(network.shape.base_model))

    def plain(text: str, *, worth: bool, has_acts: bool) -> Sample:
        marked = Marked([Stretch(text, Act.NONE, starts_clause=True)], worth)
        return align(marked, network, has_acts=has_acts)

    while True:
        draw = rng.random()
        if draw < 0.13:
            text = rng.choice(talk)
            text = text.lower().rstrip(".") if rng.random() < 0.5 else text
            yield plain(text, worth=False, has_acts=not _MAY_ACT.search(text))
        elif draw > 0.26:
            yield align(items.example(), network)
        elif (example := facts.example()).links and not example.question:
            may_act = any(_ITEM_LINKS.search(link.label) for link in example.links)
            may_act |= bool(_ITEM_WORDS.search(example.passage.text))
            yield plain(example.passage.text, worth=True, has_acts=not may_act)


def batches(source: Iterator[Sample], rng: random.Random) -> Iterator[list[Sample]]:
    """Batches of like length, so that little time goes on padding."""
    fitting = (sample for sample in source if 2 < len(sample.encoding.pieces) <= _MAX_PIECES)
    while True:
        pool = sorted(islice(fitting, _BATCH_SIZE * 16), key=lambda s: len(s.encoding.pieces))
        for start in rng.sample(range(0, len(pool), _BATCH_SIZE), 16):
            yield pool[start : start + _BATCH_SIZE]


def scores(facts: Network, network: ClauseNetwork, batch: list[Sample]) -> tuple[Tensor, ...]:
    """The network's four outputs, and the words' targets."""
    with torch.no_grad():
        trunk = facts.trunk([sample.encoding for sample in batch])
    length = max(len(sample.targets) for sample in batch)
    padded = [s.targets + [(_IGNORED,) * 4] * (length - len(s.targets)) for s in batch]
    return *network(trunk), torch.tensor(padded)


def losses(facts: Network, network: ClauseNetwork, batch: list[Sample]) -> dict[str, Tensor]:
    acts, roles, starts, worth, targets = scores(facts, network, batch)
    judged = [row for row, sample in enumerate(batch) if sample.worth is not None]
    kept = torch.tensor([float(bool(batch[row].worth)) for row in judged])
    known = targets[..., 2:] != _IGNORED
    act_losses = cross_entropy(acts.mT, targets[..., 0], reduction="none", label_smoothing=0.02)
    # A short clause counts for nearly as much as a long one.
    share = (targets[..., 0] != _IGNORED).sum(1, keepdim=True).clamp(min=1) ** -0.7
    role_losses = cross_entropy(roles.mT, targets[..., 1], reduction="none")
    each = (act_losses * share).sum(1) - _SMOOTHING_LOSS + 0.25 * role_losses.sum(1)
    for sample, loss in zip(batch, each.tolist(), strict=True):
        sample.loss = min(max(loss, 0), 1.5)
    binary = binary_cross_entropy_with_logits
    return {
        "acts": (act_losses * share).sum(),
        "roles": 0.35 * role_losses.sum(),
        "starts": 0.3 * binary(starts[known], targets[..., 2:][known].float(), reduction="sum"),
        "worth": 0.7 * binary(worth[judged], kept, reduction="sum"),
    }


def train(facts: Network, network: ClauseNetwork, args: argparse.Namespace) -> None:
    items = ItemGenerator(args.seed, plain_words(facts.shape.base_model))
    talk = meeting_talk(args.meetings)
    source = batches(samples(facts, items, talk, args.seed), random.Random(args.seed))
    heads = [w for name, w in network.named_parameters() if not name.startswith("layers.")]
    groups = [{"params": network.layers.parameters()}, {"params": heads}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0, fused=True)
    started, recent = time.monotonic(), Counter[str]()
    for step, batch in enumerate(source, 1):
        progress = max(step / args.steps, (time.monotonic() - started) / (60 * args.minutes))
        if progress >= 1:
            print(f"{step} steps")
            return
        for group, rate in zip(optimiser.param_groups, (_LAYER_RATE, _HEAD_RATE), strict=True):
            group["lr"] = rate * args.rate * min(step / 30, 2 * (1 - progress), 1)
        parts = losses(facts, network, batch)
        (sum(parts.values()) / _BATCH_SIZE).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        optimiser.step()
        optimiser.zero_grad()
        for line, loss in ((line, sample.loss) for sample in batch for line in sample.lines):
            items.difficulty[line] = 0.6 * items.difficulty.get(line, 0.6) + 0.4 * loss
        recent.update({name: part.item() / _BATCH_SIZE for name, part in parts.items()})
        if step % 100 == 0:
            means = " ".join(f"{name} {total / 100:.3f}" for name, total in recent.items())
            print(f"step {step}, {time.monotonic() - started:.0f} s: {means}", flush=True)
            recent.clear()


def held_out_accuracy(facts: Network, network: ClauseNetwork) -> dict[str, float]:
    """On lines that training never saw: clauses with the right act, words with the right role."""
    items = ItemGenerator(0, plain_words(facts.shape.base_model), held_out=True)
    source = (align(items.example(), facts) for _ in iter(int, 1))
    right: dict[str, list[bool]] = {"acts": [], "roles": []}
    with torch.no_grad():
        for batch in islice(batches(source, random.Random(0)), 32):
            acts, roles, _, _, targets = scores(facts, network, batch)
            right["acts"] += (acts.argmax(-1) == targets[..., 0])[targets[..., 2] == 1].tolist()
            right["roles"] += (roles.argmax(-1) == targets[..., 1])[targets[..., 1] > 0].tolist()
    return {name: round(sum(hits) / len(hits), 3) for name, hits in right.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--meetings", type=Path, help="Grin's notes; without, it only scores")
    parser.add_argument("--steps", type=int, default=3000)
    parser.add_argument("--minutes", type=float, default=600, help="end sooner if time runs out")
    parser.add_argument("--rate", type=float, default=1, help="scales the learning rates")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--resume", type=Path, help="weights or a checkpoint to go on from")
    parser.add_argument("--checkpoint", type=Path, help="where to keep the unrounded weights")
    parser.add_argument("--output", type=Path, default=CLAUSE_WEIGHTS)
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    facts = Network.load(WEIGHTS)
    if args.meetings:
        network = ClauseNetwork.load(args.resume, facts) if args.resume else ClauseNetwork(facts)
        train(facts, network, args)
        network.save(args.output, facts)
        if args.checkpoint:
            save_file(network.state_dict(), args.checkpoint)
    print(json.dumps(held_out_accuracy(facts, ClauseNetwork.load(args.output, facts))))


if __name__ == "__main__":
    main()
