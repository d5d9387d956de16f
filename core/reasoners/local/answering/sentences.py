"""The sentences of the evidence, each with what it mentions and what came just before it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from core.model.records import Message
from core.reasoners.local.extraction.reading import Passage, Reading
from core.reasoners.local.extraction.sentences import split_sentences

Read = Callable[[Sequence[Passage]], list[Reading]]

_MOST_SENTENCES = 90
_PLAIN_WORDS = 22
# A remark may lean on one made this long before.
_TURN_S = 150.0
_UNASSERTED = re.compile(
    r"\b(?:might|maybe|perhaps|may be|could|would|if|whether|unless|not|no|never|nobody|wish|hope"
    r"|used to|cannot|(?:do|does|did|is|was|are|ca|wo|has|have)n['’]?t)\b|\?",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    message: Message
    # The message's position in the request.
    position: int
    reading: Reading
    previous: "Sentence | None"

    @property
    def is_plain(self) -> bool:
        """Short, and neither a question, a guess nor a denial."""
        is_plain = len(self.text.split()) <= _PLAIN_WORDS and not _UNASSERTED.search(self.text)
        return is_plain and not self.reading.asks


def read_sentences(messages: Sequence[Message], read: Read) -> list[Sentence]:
    """In the order said."""
    parts = [(s, m, n) for n, m in enumerate(messages) for s in split_sentences(m.text)]
    parts = sorted(parts[:_MOST_SENTENCES], key=lambda part: part[1].order)
    readings = read([Passage(text) for text, _, _ in parts])
    sentences = []
    latest: dict[tuple[str, str | None], Sentence] = {}
    for (text, message, position), reading in zip(parts, readings, strict=True):
        place = message.channel, message.thread
        previous = latest.get(place)
        if previous and message.at - previous.message.at > _TURN_S:
            previous = None
        latest[place] = Sentence(text, message, position, reading, previous)
        latest.setdefault((message.channel, message.id), latest[place])
        sentences.append(latest[place])
    return sentences
