"""Turn the lines of corpus/ into labelled messages. corpus/tasks.txt explains the notation."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

CORPUS = Path(__file__).with_name("corpus")
# Never trained on: it sets the temperature, and gives the figures.
HELD_OUT = Path(__file__).with_name("held-out.txt")
_BORROWED = [
    CORPUS.parents[2] / name
    for name in (
        "evals/extraction/corpus/examples-life.txt",
        "evals/extraction/corpus/examples-work.txt",
        "core/reasoners/english/talk/news.txt",
    )
]

_CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)")
_SLOT = re.compile(r"\{(\w+)(?: ([^{}]*))?\}")
_ACT = re.compile(r"\[([\w.]+)\] ")
_LEAST_AN_ACT = 50
# These get no English preamble, and no other part.
_SOCIAL = ("chatter", "greeting", "foreign")
# These lean on the turn before, so they are not joined to other parts.
_LEANING = {"again", "move", "correct", "wrong", "why", "more", "never_mind", "cancel_that", "undo"}
_ASKS = re.compile(r"(?i)(?:wh|how|is |are |am |do |does |did |has |have |any|can |could |will )")
_SLANG = {
    "you": "u", "your": "ur", "are": "r", "please": "pls", "tomorrow": "tmrw", "about": "abt",
    "what": "wat", "with": "w", "what's": "whats", "who's": "whos", "and": "n", "the": "teh",
    "anything": "anythin", "week": "wk", "meeting": "mtg", "people": "ppl", "because": "cos",
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    slot: str = ""
    # The act of the part that starts here.
    act: str = ""


@dataclass(frozen=True, slots=True)
class Line:
    act: str
    pattern: str
    # The words that fill each slot.
    fillers: dict[str, str]

    @property
    def variety(self) -> int:
        return len(re.findall(r"[|$]|\{\w+\}", self.pattern))


Example = list[Piece]


def text_of(example: Example) -> str:
    return "".join(piece.text for piece in example)


def lines_in(*paths: Path) -> Iterator[Line]:
    for path in paths:
        act, fillers = "", {}
        for row in _rows(path):
            if row.startswith("= "):
                act, *pairs = row[2:].split()
                fillers = dict(pair.split("=") for pair in pairs)
            else:
                yield Line(act, row, fillers)


def training_lines() -> list[Line]:
    """An act's fillers are named once, and serve all its lines."""
    lines = list(lines_in(*(path for path in sorted(CORPUS.iterdir()) if path.stem != "words")))
    fillers = {line.act: line.fillers for line in lines if line.fillers}
    return [replace(line, fillers=fillers.get(line.act, {})) for line in lines]


def borrowed_statements() -> list[Example]:
    """Sentences that were written to train other models, and so are in other voices."""
    rows = (row.partition(" :: ")[0] for path in _BORROWED for row in _rows(path))
    plain = (re.sub(r"\[\w+ ([^\]]*)\]", r"\1", row) for row in rows)
    return [[Piece(text, act="tell")] for text in plain if not re.search(r"[?\[|]", text)]


def examples(lines: list[Line], scale: float, seed: int) -> list[Example]:
    """Each line draws on chance of its own, so that editing one leaves the others' messages."""
    made = []
    joinable = [line for line in lines if line.act not in (*_LEANING, *_SOCIAL, "several")]
    statements = [line for line in lines if line.act == "tell"]
    sizes = Counter(line.act for line in lines)
    for line in lines:
        rng = random.Random(f"{seed} {line.pattern}")
        count = (3.6 + min(line.variety, 14) * 0.5) * (2 if line.act == "several" else 1)
        least = (200 if line.act in ("again", "correct") else _LEAST_AN_ACT) / sizes[line.act]
        for _ in range(round(scale * max(count, least))):
            example = written(_swapped(line, rng), rng)
            if line.act not in (*_LEANING, *_SOCIAL, "several") and rng.random() < 0.08:
                other = rng.choice(statements if rng.random() < 0.5 else joinable)
                example = _joined(written(other, rng), example, rng)
            made.append(_untidy(example, rng))
    return made


def written(line: Line, rng: random.Random) -> Example:
    pattern = line.pattern if line.act == "several" else f"[{line.act}] {line.pattern}"
    pattern = _SLOT.sub(lambda m: m[0] if m[2] else f"{{{m[1]} ${line.fillers[m[1]]}}}", pattern)
    text = " ".join(_filled(pattern, rng).split()).replace("\\n", "\n")
    pieces = []
    _, *parts = _ACT.split(text)
    for act, part in zip(parts[::2], parts[1::2], strict=True):
        plain, *marked = _SLOT.split(part.lstrip(", "))
        found = [Piece(plain)]
        for slot, words, after in zip(marked[::3], marked[1::3], marked[2::3], strict=True):
            found += [Piece(words or "", slot), Piece(after)]
        first, *others = (piece for piece in found if piece.text)
        pieces += [replace(first, act=act), *others]
    return pieces


def _swapped(line: Line, rng: random.Random) -> Line:
    """Now and then a slot that is written out gets other words, so that its place is learned."""

    def swap(found: re.Match[str]) -> str:
        is_name = found[1] in ("what", "list", "who") and len(found[2] or "") > 2
        may_swap = is_name and found[1] in line.fillers and not set(found[2]) & set("$|")
        return (
            f"{{{found[1]}}}"
            if may_swap and line.act != "several" and rng.random() < 0.4
            else found[0]
        )

    return replace(line, pattern=_SLOT.sub(swap, line.pattern))


def _filled(pattern: str, rng: random.Random) -> str:
    while True:
        chosen = _CHOICE.sub(lambda found: rng.choice(found[1].split("|")), pattern)
        if chosen == pattern:
            chosen = re.sub(r"\$([a-z]+)", lambda found: rng.choice(_words()[found[1]]), pattern)
        if chosen == pattern:
            return pattern
        pattern = chosen


def _joined(first: Example, second: Example, rng: random.Random) -> Example:
    if first[0].act == second[0].act == "tell":
        return [
            *first,
            Piece(rng.choice([". ", ", ", ". also "])),
            replace(second[0], act=""),
            *second[1:],
        ]
    if rng.random() < 0.25:
        first, second = second, first
    stop = "? " if _ASKS.match(text_of(first)) else rng.choice([". ", ". ", ", "])
    lead = rng.choice(["", "", "", "also ", "and ", "oh and "])
    head = [Piece(lead, act=second[0].act), replace(second[0], act="")] if lead else second[:1]
    return [*first, Piece(" " if text_of(first).endswith("?") else stop), *head, *second[1:]]


def _untidy(example: Example, rng: random.Random) -> Example:
    """As people type: with a preamble, a please, a slip, and any or no capitals and stops."""
    act, last_act = example[0].act, [piece.act for piece in example if piece.act][-1]
    text, roll, before, after = text_of(example), rng.random(), "", ""
    if act not in _SOCIAL and roll < 0.12:
        before = _filled("$opener(, | | )", rng)
    elif act not in (*_SOCIAL, *_LEANING, "tell") and roll < 0.2:
        before = _filled("$aside(, |. |, | - )", rng)
    if text[-1].isalnum():
        if last_act not in (*_SOCIAL, "tell") and rng.random() < 0.1:
            after = _filled("( |, )$closer" if rng.random() < 0.75 else ", $aside", rng)
        if last_act != "tell" and _ASKS.match(text) and rng.random() < 0.45:
            after += rng.choice(["?", "?", "?", "??"])
        elif rng.random() < 0.15:
            after += rng.choice([".", ".", "!"])
    if before:
        example = [Piece(before, act=act), replace(example[0], act=""), *example[1:]]
    if last_act in ("again", "show_list", "total", "more") and rng.random() < 0.3:
        example = [*example[:-1], replace(example[-1], text=example[-1].text.rstrip("?") or " ")]
    example = [*example, Piece(after)]
    style = rng.random()
    if style < 0.3:
        example = [replace(piece, text=piece.text.lower()) for piece in example]
    elif style < 0.55:
        example = [replace(p, text=re.sub(r"\bi\b", "I", p.text)) for p in example]
        example[0] = replace(example[0], text=example[0].text[0].upper() + example[0].text[1:])
    if style < 0.2:
        example = _without_apostrophes(example)
    if rng.random() < 0.15:
        example = [replace(piece, text=_slipped(piece.text, rng)) for piece in example]
    return example


def _without_apostrophes(example: Example) -> Example:
    """A slot then takes in its "s", as in "toms tasks"."""
    pieces: Example = []
    for piece in example:
        text = piece.text
        if text.startswith("'s") and pieces:
            pieces[-1], text = replace(pieces[-1], text=f"{pieces[-1].text}s"), text[2:]
        pieces.append(replace(piece, text=text.replace("'", "")))
    return pieces


def _slipped(text: str, rng: random.Random) -> str:
    def slip(found: re.Match[str]) -> str:
        word = found[0]
        if word in _SLANG and rng.random() < 0.5:
            return _SLANG[word]
        if len(word) < 4 or rng.random() > 0.2:
            return word
        at = rng.randrange(1, len(word) - 1)
        middles = (word[at + 1] + word[at], word[at + 1], word[at] * 2 + word[at + 1])
        return word[:at] + rng.choice(middles) + word[at + 2 :]

    return re.sub(r"[A-Za-z]+(?:'s)?", slip, text)


@cache
def _words() -> dict[str, list[str]]:
    words: dict[str, list[str]] = {}
    for line in lines_in(CORPUS / "words.txt"):
        words.setdefault(line.act, []).extend(line.pattern.split(" ; "))
    return words


def _rows(path: Path) -> Iterator[str]:
    rows = path.read_text("utf-8").splitlines()
    return (row for row in rows if row.strip() and not row.startswith("//"))
