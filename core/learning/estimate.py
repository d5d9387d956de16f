"""What reading some messages will cost, worked out before any is sent."""

from collections.abc import Iterable
from dataclasses import dataclass

from core.learning.batches import BATCH_CHARACTERS, BATCH_MESSAGES
from core.learning.checkboxes import is_for_a_reasoner
from core.model.records import Message
from core.reasoners.english.chatter import is_chatter
from core.reasoners.interface import Cost, Reasoner


@dataclass(slots=True)
class _Batch:
    messages: int = 0
    characters: int = 0
    called: bool = False


class Estimate:
    """Add messages in order; it batches them by channel as the workers will."""

    def __init__(self, reasoner: Reasoner) -> None:
        self.cost = Cost()
        self._reasoner = reasoner
        self._batches: dict[str, _Batch] = {}

    def is_free(self, messages: Iterable[Message]) -> bool:
        """If so, nobody need find out which of them are new."""
        return not any(self._reasoner.cost_of(m, opens_call=False) for m in messages)

    def add(self, message: Message) -> None:
        batch = self._batches.get(message.channel)
        if (
            batch is None
            or batch.messages == BATCH_MESSAGES
            or batch.characters + len(message.text) > BATCH_CHARACTERS
        ):
            batch = self._batches[message.channel] = _Batch()
        batch.messages += 1
        batch.characters += len(message.text)
        if is_for_a_reasoner(message) and not is_chatter(message.text):
            self.cost += self._reasoner.cost_of(message, opens_call=not batch.called)
            batch.called = True


def describe_cost(cost: Cost) -> str:
    return (
        f"Reading these messages will take about {cost.calls:,} model "
        f"call{'' if cost.calls == 1 else 's'}, with roughly {_rounded(cost.input_tokens):,} "
        f"input and {_rounded(cost.output_tokens):,} output tokens."
    )


def _rounded(count: int) -> int:
    return round(count, 2 - len(str(count)))
