"""Train the local reasoner's answer scorer on the chats in this repository.

    python -m evals.answers.train --grin-notes FOLDER

It plays each chat once and has the pretrained models read each question once. Both are kept in
`--cache`, so a second run takes seconds.
"""

import argparse
import asyncio
import json
import pickle
import shelve
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import save_file

from core.model.embedder import Vectors
from core.reasoners.interface import AnswerRequest, Composition
from core.reasoners.local.answering.composing import Composer
from core.reasoners.local.answering.options import Option, Options, corrects
from core.reasoners.local.answering.spans import Marks, SpanReader
from core.reasoners.local.answering.weighing import WEIGHTS, Scorer, table_of
from core.runtime.settings import Settings
from core.search.embedding import SentenceEmbedder
from evals import play
from evals.answers.chats import read_chats
from evals.answers.recording import Example, record

_DIALOGUES = Path(__file__).parents[1] / "dialogues"
_MEMBERS, _HIDDEN, _STEPS, _DECAY = 5, 16, 120, 0.02
_FOLDS = 4


class CachedReader(SpanReader):
    def __init__(self, cache: shelve.Shelf) -> None:
        super().__init__()
        self._cache = cache

    def load(self) -> bool:
        return True

    def rank(self, question: str, texts: Sequence[str]) -> Vectors:
        if new := [text for text in texts if f"{question}\n{text}" not in self._cache]:
            logits = super().rank(question, new)
            self._cache.update({f"{question}\n{t}": n for t, n in zip(new, logits, strict=True)})
        return np.array([self._cache[f"{question}\n{text}"] for text in texts])

    def read(self, question: Sequence[str], passage: Sequence[str]) -> Marks:
        if (key := json.dumps([question, passage])) not in self._cache:
            super().load()
            self._cache[key] = super().read(question, passage)
        return self._cache[key]


@dataclass(frozen=True, slots=True)
class Case:
    """A question, with the options for the scorer, and the reply if it chose none."""

    step: play.Step
    request: AnswerRequest
    options: Options | None
    settled: Composition

    def reply(self, scorer: Scorer) -> Composition:
        chosen = scorer.choose(self.options) if self.options else self.settled
        stands = self.settled.known and not corrects(self.request, chosen, self.settled)
        return self.settled if stands else chosen

    def shown(self, reply: Composition) -> list[dict]:
        """Near enough the console's lines for play.py to score."""
        facts = (self.request.facts[n] for n in reply.facts)
        messages = (self.request.messages[n] for n in reply.messages)
        rows = [reply.text, *(f"{f.holder} {f.relation} {f.value.text}" for f in facts)]
        rows += (f"{message.author_name} {message.text}" for message in messages)
        data = {"known": reply.known, "values": list(reply.values)}
        return [{"type": "answer", "text": "\n".join(rows), **data}]

    def is_right(self, option: Option) -> bool:
        """Where any reply with certain words will do, a value is right only if one is wanted."""
        if "says" in self.step.expect and not option.reply.facts:
            assert self.options
            return option.reply.quotes != self.options.wants_a_value and self.bears(option)
        source = "".join(self.step.values("source"))
        cited = [self.request.messages[n].id for n in option.reply.messages]
        if source and cited and not any(id_.endswith(source) for id_ in cited):
            # The right name in the wrong message is luck.
            return False
        return not play.score_request(self.step, self.shown(option.reply), set(), Counter())

    def bears(self, quote: Option) -> bool:
        assert quote.source is not None
        message, step = self.request.messages[quote.source], self.step
        source = "".join(step.values("source"))
        if source and message.id.endswith(source):
            return True
        if "says" in step.expect:
            return any(play.mentions(message.text, gold) for gold in step.values("says"))
        assert self.options
        own = (answer for answer in self.options.answers if answer.source == quote.source)
        return any(self.is_right(answer) for answer in own if answer.reply.facts or not source)


class Replay:
    """Puts recorded evidence to the composer, and notes what the scorer would choose from."""

    def __init__(self, embedder: Any, reader: SpanReader) -> None:
        self._offered: list[Options] = []
        self._composer = Composer(embedder, reader, self._note)

    def _note(self, options: Options) -> Composition:
        self._offered.append(options)
        return Composition(False)

    def case(self, example: Example) -> Case:
        self._offered.clear()
        for request in example.evidence:
            if (reply := self._composer.compose(request)).known:
                break
        return Case(example.step, request, self._offered[0] if self._offered else None, reply)


def fit(cases: Sequence[Case]) -> tuple[dict[str, Vectors], list[str]]:
    offered = [(case, case.options) for case in cases if case.options and case.options.quotes]
    clues = sorted(
        {name for _, o in offered for each in o.quotes + o.answers for name in each.clues}
    )
    lists = {
        "right": [(o.quotes + o.answers, case.is_right) for case, o in offered],
        "bears": [(o.quotes, case.bears) for case, o in offered],
    }
    weights = {}
    for network, each in lists.items():
        tables = [table_of(options, clues) for options, _ in each]
        labels = [bool(is_good(option)) for options, is_good in each for option in options]
        weights |= {f"{network}.{k}": v for k, v in _trained(tables, labels).items()}
    return weights, clues


def _trained(tables: list[Vectors], labels: list[bool]) -> dict[str, Vectors]:
    """It maximises the summed chance of a question's right options, or that of none."""
    torch.manual_seed(0)
    table, right = torch.from_numpy(np.concatenate(tables)), torch.tensor(labels)
    owner = torch.repeat_interleave(torch.tensor([len(each) for each in tables]))
    mean, spread = table.mean(0), table.std(0).clamp(min=0.25)
    table, width = (table - mean) / spread, table.shape[1]
    shapes = {
        "inner": (width, _HIDDEN),
        "bias": (1, _HIDDEN),
        "outer": (_HIDDEN, 1),
        "direct": (width, 1),
        "offset": (1, 1),
    }
    w = {k: (0.05 * torch.randn(_MEMBERS, *shape)).requires_grad_() for k, shape in shapes.items()}
    optimiser = torch.optim.Adam(w.values(), lr=0.03)

    def by_question(odds: torch.Tensor) -> torch.Tensor:
        return torch.zeros(len(odds), len(tables)).index_add(1, owner, odds)

    has_none = by_question(right[None].float()) == 0
    for _ in range(_STEPS):
        hidden = torch.tanh(table @ w["inner"] + w["bias"])
        odds = (hidden @ w["outer"] + table @ w["direct"] + w["offset"] - 4)[..., 0].exp()
        chance = (by_question(odds * right) + has_none) / (1 + by_question(odds))
        penalty = sum(w[name].square().sum() for name in ("inner", "outer", "direct"))
        optimiser.zero_grad()
        (-chance.log().mean(1).sum() + _DECAY * penalty).backward()
        optimiser.step()
    # The scaling is folded into the weights.
    for weight, bias in (("inner", "bias"), ("direct", "offset")):
        w[weight] = w[weight] / spread[:, None]
        w[bias] = w[bias] - mean[None] @ w[weight]
    w["offset"] = w["offset"] - 4
    return {name: value.detach().numpy() for name, value in w.items()}


def tally(cases: Sequence[Case], scorer: Scorer, count: Counter) -> None:
    for case in cases:
        play.score_request(case.step, case.shown(case.reply(scorer)), set(), count)


def _scripts(grin_notes: Path) -> Iterator[tuple[str, list[play.Step]]]:
    yield from ((f"chat-{c.name.removesuffix('.md')}", c.steps) for c in read_chats(grin_notes))
    for folder in ("open", "own", "unanswerable"):
        yield from ((p.stem, play.parse(p)) for p in sorted((_DIALOGUES / folder).glob("*.chat")))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.answers.train", description=__doc__)
    parser.add_argument("--grin-notes", type=Path, required=True, help="grin-pm's meeting notes")
    parser.add_argument("--cache", type=Path, default=Path("build/answers"))
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    scripts = dict(_scripts(options.grin_notes))
    asyncio.run(record(scripts.items(), options.cache))
    with shelve.open(options.cache / "readings") as cache:
        replay = Replay(SentenceEmbedder(Settings().embedding_model), CachedReader(cache))
        recorded = ((options.cache / f"{name}.pickle").read_bytes() for name in scripts)
        chats = [list(map(replay.case, pickle.loads(each))) for each in recorded]
    count: Counter = Counter()
    for fold in range(_FOLDS):
        rest = [case for n, chat in enumerate(chats) if n % _FOLDS != fold for case in chat]
        tally([case for chat in chats[fold::_FOLDS] for case in chat], Scorer(*fit(rest)), count)
    scores = play.summary(count)
    print(
        "On chats left out in turn:", {name: scores[name] for name in ("served", "shown", "misled")}
    )
    weights, clues = fit([case for chat in chats for case in chat])
    save_file(weights, WEIGHTS, {"clues": ",".join(clues)})


if __name__ == "__main__":
    main()
