"""What reading some messages will cost, worked out before any is sent."""

from dataclasses import dataclass, field

from core.learning.consolidation import BATCH_CHARACTERS, BATCH_MESSAGES
from core.model.records import Message
from core.model.text import is_chatter
from core.reasoners.remote.prompts import extract

# Bytes rather than characters, since other scripts take more tokens for each.
_BYTES_PER_TOKEN = 3.5
# A message's number, time and author.
_MESSAGE_FRAME_TOKENS = 20
# Earlier messages, known names and facts, and the schema.
_CONTEXT_TOKENS = 1500
_OUTPUT_TOKENS_PER_MESSAGE = 50
_THINKING_TOKENS_PER_CALL = 500


@dataclass(slots=True)
class _Batch:
    messages: int = 0
    characters: int = 0
    called: bool = False


@dataclass(slots=True)
class Estimate:
    """Add messages in order; it batches them by channel as the workers will."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    _batches: dict[str, _Batch] = field(default_factory=dict)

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
        if is_chatter(message.text):
            return
        if not batch.called:
            batch.called = True
            self.calls += 1
            self.input_tokens += _tokens(extract.instructions()) + _CONTEXT_TOKENS
            self.output_tokens += _THINKING_TOKENS_PER_CALL
        tokens = _tokens(message.text)
        self.input_tokens += tokens + _MESSAGE_FRAME_TOKENS
        self.output_tokens += max(_OUTPUT_TOKENS_PER_MESSAGE, tokens)

    def describe(self) -> str:
        return (
            f"Reading these messages will take about {self.calls:,} model "
            f"call{'' if self.calls == 1 else 's'}, with roughly {_rounded(self.input_tokens):,} "
            f"input and {_rounded(self.output_tokens):,} output tokens."
        )


def _tokens(text: str) -> int:
    return round(len(text.encode(errors="replace")) / _BYTES_PER_TOKEN)


def _rounded(count: int) -> int:
    return round(count, 2 - len(str(count)))
