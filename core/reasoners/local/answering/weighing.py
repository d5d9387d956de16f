"""Choose among a question's options by their chances, which two small trained networks give.

`python -m evals.answers.train` makes their weights.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import safe_open

from core.model.embedder import Vectors
from core.reasoners.interface import Composition
from core.reasoners.local.answering.options import Option, Options
from core.reasoners.local.answering.values import keys_of

WEIGHTS = Path(__file__).with_name("scorer.safetensors")
# The chance of being right that an answer needs, and that of bearing on it which quotations need.
_SURE, _WORTH_QUOTING = 0.66, 0.4
# A further message is quoted only with this much chance of its own.
_ALSO_LIKELY = 0.15
_MOST_QUOTED = 3


def table_of(options: Sequence[Option], clues: Sequence[str]) -> Vectors:
    rows = [[option.clues.get(name, 0) for name in clues] for option in options]
    return np.array(rows, np.float32).reshape(len(options), len(clues))


class Scorer:
    def __init__(self, weights: Mapping[str, Vectors], clues: Sequence[str]) -> None:
        self._weights, self._clues = weights, clues

    def chances(self, network: str, options: Sequence[Option]) -> Vectors:
        """That each is the right one. What they leave of 1 is the chance that none is."""
        inner, bias, outer, direct, offset = (
            self._weights[f"{network}.{part}"]
            for part in ("inner", "bias", "outer", "direct", "offset")
        )
        table = table_of(options, self._clues)
        # The first axis is that of the ensemble's members.
        scores = (np.tanh(table @ inner + bias) @ outer + table @ direct + offset)[..., 0]
        odds = np.exp(scores.clip(max=30))
        chances: Vectors = (odds / (1 + odds.sum(axis=1, keepdims=True))).mean(axis=0)
        return chances

    def choose(self, options: Options) -> Composition:
        quotes, answers = options.quotes, options.answers
        as_quotes, as_answers = np.split(self.chances("right", quotes + answers), [len(quotes)])
        by_value: dict[frozenset[str], float] = defaultdict(float)
        for answer, chance in zip(answers, as_answers, strict=True):
            by_value[keys_of(answer.reply.values)] += chance
        ranked = [answers[n] for n in np.argsort(-as_answers, kind="stable")]
        # Among equals, facts come first: they can be corrected, and say what is disputed.
        ranked.sort(key=lambda a: (-by_value[keys_of(a.reply.values)], not a.reply.facts))
        if ranked and by_value[keys_of(ranked[0].reply.values)] >= _SURE:
            return ranked[0].reply
        bearing = self.chances("bears", quotes)
        order = np.argsort(-bearing, kind="stable")[:_MOST_QUOTED]
        chosen = [n for k, n in enumerate(order) if not k or bearing[n] >= _ALSO_LIKELY]
        if bearing[chosen].sum() < _WORTH_QUOTING:
            return Composition(False)
        sources = [quotes[n].source for n in chosen]
        shown = [*sources[:2], *(p for n in chosen for p in quotes[n].reply.messages)]
        shown = list(dict.fromkeys(p for p in shown if p is not None))[:_MOST_QUOTED]
        quoted = Composition(False, messages=tuple(shown), quotes=True)
        if options.wants_a_value:
            return quoted
        marked = next((a.reply.values for a in ranked if a.source in shown), ())
        whole = sum(c for quote, c in zip(quotes, as_quotes, strict=True) if quote.source in shown)
        is_answer = whole > by_value[keys_of(marked)] and whole + by_value[keys_of(marked)] >= _SURE
        return replace(quoted, known=True, values=marked) if is_answer else quoted


@cache
def trained_scorer() -> Scorer:
    with safe_open(WEIGHTS, "numpy") as file:
        weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        return Scorer(weights, file.metadata()["clues"].split(","))
