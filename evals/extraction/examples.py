"""Reading corpus/examples-*.txt: whole sentences with their mentions marked and their links.

    [p Asha] has the [w grant bid] from here on :: 2 owner 1 +change

A mention's first character gives its kind, and the slot (slots.txt) whose names may stand in for
it. Links count mentions from 1; 0 is the implied subject and I is the speaker. "1 verb:2 3" is a
link that mention 2 names.
"""

import re
from dataclasses import dataclass

from evals.extraction.clauses import IMPLIED, SPEAKER, GoldLink, Piece
from evals.extraction.grammar import CORPUS, Grammar

_SLOTS = {
    "p": "person", "w": "work", "s": "system", "e": "event", "i": "item", "t": "team", "u": "tool",
    "o": "org", "l": "place", "a": "artwork", "d": "day", "m": "money", "q": "quantity",
    "v": "release", "@": "address", "#": "telephone", "+": "good", "-": "bad",
}  # fmt: skip
_FIXED_KINDS = {"n": "thing", "x": "text", "c": "cue", "r": "pronoun"}
_MENTION = re.compile(r"\[(\S) ([^\]]+)\]")
_LINK = re.compile(r"(\d+|I) ([a-z ]+)(?::(\d+))? (\d+|I)((?: \+[a-z]+)*)")
_SWAP_SHARE = 0.7


@dataclass(frozen=True)
class Marked:
    text: str
    links: tuple[str, ...]

    def render(self, grammar: Grammar) -> tuple[list[Piece], list[GoldLink]]:
        """The sentence, with most of its names swapped for others of their kind."""
        parts = _MENTION.split(self.text)
        pieces = [Piece(parts[0])]
        ends = {"0": IMPLIED, "I": SPEAKER}
        for start in range(1, len(parts), 3):
            mark, text, following = parts[start : start + 3]
            if mark in _SLOTS and grammar.rng.random() < _SWAP_SHARE:
                form = grammar.expand(grammar.rng.choice(grammar.forms[_SLOTS[mark]]))
                text = re.split(r"[\[\]]", form)[1]
            mention = Piece(text, _FIXED_KINDS.get(mark) or grammar.kinds[_SLOTS[mark]])
            ends[str(start // 3 + 1)] = mention
            pieces += [mention, Piece(following)]
        return pieces, [_link(link, ends) for link in self.links]


def read_examples() -> list[Marked]:
    examples = []
    for path in sorted(CORPUS.glob("examples-*.txt")):
        for line in path.read_text("utf-8").splitlines():
            if line and not line.startswith("//"):
                text, _, links = line.partition(" :: ")
                examples.append(Marked(text, tuple(filter(None, links.split("; ")))))
    return examples


def _link(text: str, ends: dict[str, Piece]) -> GoldLink:
    match = _LINK.fullmatch(text)
    if match is None:
        raise ValueError(f"{text!r} is not a link such as '1 owner 2 +change'")
    holder, label, cue, value, flags = match.groups()
    raised = frozenset(flags.replace("+", "").split())
    return GoldLink(ends[holder], label, ends[value], ends[cue] if cue else None, raised)
