"""Choose among a question's options by their chances, which two small trained networks give.

`python -m evals.answers.train` makes their weights.
"""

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
_SURE, _WORTH_QUOTING = 0.66, 0.2
# A quotation that is given for a yes or a no is taken as one.
_SURE_OF_A_YES = 0.9
# A further message is quoted only with this much chance of its own.
_ALSO_LIKELY = 0.06
# The share of the question's words that no message has.
_ALL_BUT_UNHEARD = 0.85
_MOST_QUOTED = 3
_SPARE_WORDS = 2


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
        ranked = _pooled(answers, as_answers)
        whole = {quote.source: chance for quote, chance in zip(quotes, as_quotes, strict=True)}
        if ranked:
            chance, best = ranked[0]
            # A value is shown with its message, so it serves wherever the quotation would.
            besides = 0 if options.wants_a_value else whole.get(best.source, 0)
            if chance + besides >= _SURE and chance > besides:
                # A reason is best given in the words of whoever gave it.
                is_quoted = options.wants_a_reason and not best.reply.facts
                return replace(best.reply, text="", quotes=True) if is_quoted else best.reply
        shown = self._worth_quoting(quotes)
        quoted = Composition(False, messages=shown, quotes=bool(shown))
        chance, marked = next(
            ((c, a.reply.values) for c, a in ranked if a.source in shown), (0, ())
        )
        least = _SURE_OF_A_YES if quotes and quotes[0].clues["wants truth"] else _SURE
        is_answer = chance + sum(whole.get(position, 0) for position in shown) >= least
        settles = any(_settles(quote) for quote in quotes if quote.source in shown)
        # Where little has been said, the best of it can score well and be about something else.
        is_unheard = bool(quotes) and quotes[0].clues["unheard"] >= _ALL_BUT_UNHEARD
        if is_answer and settles and not (options.wants_a_value or is_unheard):
            return replace(quoted, known=True, values=marked)
        return quoted

    def _worth_quoting(self, quotes: Sequence[Option]) -> tuple[int, ...]:
        bearing = self.chances("bears", quotes)
        order = np.argsort(-bearing, kind="stable")[:_MOST_QUOTED]
        chosen = [n for k, n in enumerate(order) if not k or bearing[n] >= _ALSO_LIKELY]
        if bearing[chosen].sum() < _WORTH_QUOTING:
            return ()
        shown = [*(quotes[n].source for n in chosen), *quotes[chosen[0]].reply.messages]
        return tuple(dict.fromkeys(p for p in shown if p is not None))[:_MOST_QUOTED]


def _settles(quote: Option) -> bool:
    """A question answers nothing, and a suggestion is no yes."""
    clues = quote.clues
    return not (clues["asks"] or (clues["hedges"] and clues["wants truth"]))


def _pooled(answers: Sequence[Option], chances: Vectors) -> list[tuple[float, Option]]:
    """Best first. "7" and "7 minutes" are one answer, worded as the likelier of them."""
    pools: list[tuple[float, Option]] = []
    for n in np.argsort(-chances, kind="stable"):
        answer = answers[n]
        at = next(
            (k for k, (_, best) in enumerate(pools) if _agree(best.reply, answer.reply)), None
        )
        if at is None:
            pools.append((float(chances[n]), answer))
        else:
            # Facts are preferred: they can be corrected, and say what is disputed.
            chance, best = pools[at]
            pools[at] = chance + float(chances[n]), answer if answer.reply.facts else best
    return sorted(pools, key=lambda pool: -pool[0])


def _agree(one: Composition, other: Composition) -> bool:
    fewer, more = sorted((keys_of(one.values), keys_of(other.values)), key=len)
    is_whole = len(one.values) == len(other.values)
    return is_whole and fewer <= more and len(more - fewer) <= _SPARE_WORDS


@cache
def trained_scorer() -> Scorer:
    with safe_open(WEIGHTS, "numpy") as file:
        weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        return Scorer(weights, file.metadata()["clues"].split(","))
