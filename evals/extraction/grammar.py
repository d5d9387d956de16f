"""Reading the corpus folder's word lists, slot forms and templates, and expanding their choices."""

import random
import re
import string
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

CORPUS = Path(__file__).with_name("corpus")

_ENDINGS = ("ed", "ing", "ly", "s")
# Stand-ins for the characters that templates use themselves.
_ESCAPES = str.maketrans("¤⟨⟩", "$()")
_CHOICE = re.compile(r"\(([^()]*)\)")
_TOP_LEVEL_COMMA = re.compile(r",(?![^()]*\))")


@dataclass(frozen=True)
class Fact:
    holder: str
    label: str
    value: str
    cue: str
    flags: frozenset[str]


@dataclass
class Section:
    weight: float
    slots: dict[str, list[str]]
    facts: list[Fact]
    lines: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)


class Grammar:
    def __init__(self, rng: random.Random, vocabulary: list[str]) -> None:
        """`vocabulary` lends arbitrary words, so that no list can be learned by heart."""
        self.rng = rng
        past, continuous, adverbs, plurals = (
            [word for word in vocabulary if word.endswith(ending)] for ending in _ENDINGS
        )
        plain = [word for word in vocabulary if not word.endswith(_ENDINGS)]
        self.lists = read_lists("names", "framing", "shoptalk")
        self.kinds: dict[str, str] = {}
        self.forms: dict[str, list[str]] = {}
        for header, lines in read_blocks("slots", "= "):
            name, self.kinds[header.split()[0]] = header.split()
            counted = (re.fullmatch(r"(?:(\d+)\* )?(.*)", line) for line in lines)
            self.forms[name] = [m[2] for m in counted if m for _ in range(int(m[1] or 1))]
        self.verb_groups = {
            kind: dict(line.split(": ", 1) for line in lines)
            for kind, lines in read_blocks("verbs", "= ")
        }
        self.facts, self.prose = _sections("facts"), _sections("prose")
        self.answers, self.chatter = _sections("answers"), _sections("chatter")
        self._irregular = {forms.split()[0]: forms.split()[1:] for forms in self.lists["irregular"]}
        self._makers: dict[str, Callable[[], str]] = {
            "rare": lambda: rng.choice(plain),
            "rared": lambda: rng.choice(past),
            "raring": lambda: rng.choice(continuous),
            "rarely": lambda: rng.choice(adverbs),
            "capital": lambda: rng.choice(plain).title(),
            "capitals": lambda: rng.choice(plurals).title(),
            "Occasion": lambda: rng.choice(self.lists["occasion"]).title(),
            "invented": lambda: "".join(
                rng.choices(self.lists["syllable"], k=rng.choice((2, 2, 3)))
            ).title(),
            "acronym": lambda: "".join(
                rng.choices(string.ascii_uppercase, k=rng.choice((2, 3, 3, 4)))
            ),
            "letter": lambda: rng.choice(string.ascii_uppercase),
            "digit": lambda: str(rng.randint(1, 9)),
            "day": lambda: str(rng.randint(1, 28)),
            "number": lambda: str(rng.randint(1, rng.choice((20, 99, 400)))),
            "year": lambda: str(rng.randint(2019, 2031)),
            "currency": lambda: rng.choice("££€€¤¤¤"),
        }
        self.add({})

    def add(self, lists: dict[str, list[str]]) -> None:
        self.lists |= lists
        names = sorted([*self.lists, *self._makers], key=len, reverse=True)
        self._reference = re.compile(rf"\$({'|'.join(names)})")

    def expand(self, template: str) -> str:
        """Settle every (choice|of|words) and $list."""
        while True:
            before = template
            while (settled := _CHOICE.sub(self._choose, template)) != template:
                template = settled
            template = self._reference.sub(self._draw, template)
            if template == before:
                return template.translate(_ESCAPES)

    def section(self, sections: list[Section]) -> Section:
        return self.rng.choices(sections, [section.weight for section in sections])[0]

    def inflect(self, phrase: str, form: str) -> str:
        """A verb phrase in its "base", "s", "ing", "past" or "participle" form."""
        verb, *rest = phrase.split()
        past, participle = self._irregular.get(verb) or [_regular_past(verb)] * 2
        if form == "s":
            verb = re.sub(r"(?<=[^aeiou])y$", "ie", verb)
            verb = (
                "has"
                if verb == "have"
                else verb + ("es" if re.search("(s|sh|ch|x|o)$", verb) else "s")
            )
        elif form == "ing":
            doubles = past == f"{verb}{verb[-1]}ed" or verb in _DOUBLING
            verb = (verb + verb[-1] if doubles else re.sub(r"(?<=[^e])e$", "", verb)) + "ing"
        elif form != "base":
            verb = past if form == "past" else participle
        return " ".join([verb, *rest])

    def _choose(self, match: re.Match[str]) -> str:
        return self.rng.choice(match[1].split("|"))

    def _draw(self, match: re.Match[str]) -> str:
        maker = self._makers.get(match[1])
        return maker() if maker else self.rng.choice(self.lists[match[1]])


_DOUBLING = frozenset({"run", "get", "put", "cut", "set", "sit", "begin", "forget", "swim", "quit"})


def _regular_past(verb: str) -> str:
    return re.sub(r"(?<=[^aeiou])y$", "i", verb).removesuffix("e") + "ed"


def read_lists(*files: str) -> dict[str, list[str]]:
    return {
        name: [item.strip().replace(";", ",") for item in _TOP_LEVEL_COMMA.split(lines[0])]
        for file in files
        for name, lines in read_blocks(file, "= ")
    }


def read_blocks(file: str, marker: str) -> list[tuple[str, list[str]]]:
    blocks: list[tuple[str, list[str]]] = []
    for line in (CORPUS / f"{file}.txt").read_text("utf-8").splitlines():
        if line.startswith(marker):
            blocks.append((line.removeprefix(marker), []))
        elif line.strip() and not line.startswith("//"):
            blocks[-1][1].append(line)
    return blocks


def _sections(file: str) -> list[Section]:
    sections = []
    for header, lines in read_blocks(file, "== "):
        declared, _, stated = header.partition(" :")
        weight, *slots = declared.split()
        kinds = {slot[0]: slot[2:].split("/") for slot in slots}
        section = Section(float(weight), kinds, [_fact(f) for f in stated.split(",") if f.strip()])
        for line in lines:
            (section.questions if line[:2] == "? " else section.lines).append(
                line.removeprefix("? ")
            )
        sections.append(section)
    return sections


def _fact(text: str) -> Fact:
    triple, *flags = text.strip().split(" +")
    label, _, cue = triple[2:-2].partition(":")
    return Fact(triple[0], label, triple[-1], cue, frozenset(flags))
