"""Make labelled training sentences from the templates in corpus/; clauses.py gives the notation.

python -m evals.extraction.generate 40    # print a sample
"""

import random
import re
import sys
from dataclasses import dataclass, field, replace
from itertools import pairwise

from core.reasoners.local.extraction.reading import Passage
from evals.extraction.clauses import SPEAKER, Clause, GoldLink, Piece, Shared
from evals.extraction.examples import read_examples
from evals.extraction.grammar import Grammar, Section

_MOODS = {
    "plain": 66, "change": 4, "negated": 6, "ended": 1.5, "uncertain": 5, "hedged": 3.5,
    "hypothetical": 5, "past": 1.5, "question": 4, "unasserted": 6, "wished": 3, "subordinate": 3,
}  # fmt: skip
_FIRST_PERSON = r"i|im|ill|ive|me|my|mine"
_PRONOUN = re.compile(rf"\b({_FIRST_PERSON}|it|its|he|she|him|her|his|they|them|their)\b", re.I)
_COMPATIBLE = {
    "person": {"person"},
    "work": {"work"},
    "system": {"system"},
    "event": {"event"},
    "item": {"item"},
    "org": {"org"},
}


@dataclass
class Example:
    pieces: list[Piece]
    links: list[GoldLink] = field(default_factory=list)
    asks: bool = False
    question: list[Piece] = field(default_factory=list)
    # Typed with care: capitals, a full stop and no slips.
    careful: bool = False

    @property
    def passage(self) -> Passage:
        return Passage(*("".join(p.text for p in side) for side in (self.pieces, self.question)))


class Generator:
    def __init__(self, seed: int, vocabulary: list[str]) -> None:
        self._rng = random.Random(seed)
        self._grammar = Grammar(self._rng, vocabulary)
        self._marked = read_examples()

    def labels(self) -> list[str]:
        sections = (*self._grammar.facts, *self._grammar.answers)
        return sorted({fact.label for section in sections for fact in section.facts})

    def example(self) -> Example:
        shares = {
            self._statement: 38,
            self._chatter: 25,
            self._exchange: 8,
            self._prose: 8,
            self._whole: 21,
        }
        example = self._rng.choices(list(shares), list(shares.values()))[0]()
        self._finish(example)
        return example

    def _words(self, template: str) -> Piece:
        return Piece(self._grammar.expand(template))

    def _clause(
        self, section: Section, mood: str = "plain", lines: list[str] | None = None
    ) -> Clause:
        return Clause(self._grammar, section, mood).render(self._rng.choice(lines or section.lines))

    def _statement(self) -> Example:
        example, clause = self._assertion()
        while (
            not example.asks
            and example.links
            and len(example.pieces) < 22
            and self._rng.random() < 0.33
        ):
            self._continue(example, clause)
        if not example.asks:
            self._frame(example)
        return example

    def _prose(self) -> Example:
        clause = self._clause(self._grammar.section(self._grammar.prose))
        return Example(clause.pieces, clause.links() + clause.asides, careful=True)

    def _whole(self) -> Example:
        marked = self._rng.choice(self._marked)
        # Facts have more to teach than chatter, of which there are more lines.
        marked = marked if marked.links else self._rng.choice(self._marked)
        example = Example(*marked.render(self._grammar), asks=marked.text.endswith("?"))
        if not marked.text.endswith(("?", ".")) and self._rng.random() < 0.6:
            self._frame(example)
        return example

    def _assertion(self, moods: dict[str, float] = _MOODS) -> tuple[Example, Clause]:
        section = self._grammar.section(self._grammar.facts)
        mood = self._rng.choices(list(moods), list(moods.values()))[0]
        if any("sure" in fact.flags for fact in section.facts) and mood != "negated":
            mood = "plain"
        # "now" and "any more" may trail the clause, with the verb in its usual form.
        trails = mood in ("change", "ended") and self._rng.random() < 0.5
        clause = self._clause(
            section, {"change": "plain", "ended": "negated"}[mood] if trails else mood
        )
        example = Example(clause.pieces, clause.links())
        before, after, flag = "", "", ""
        if mood == "question" or mood == "unasserted":
            if mood == "unasserted":
                example.asks = self._rng.random() < 0.6
                before, after = ("$wonder ", "(?|)") if example.asks else ("$pretend ", "")
            else:
                example.asks = True
                after = "(?|?|?|)" if clause.in_mood else "(?|, right?|, isn't it?|??)"
            example.links, clause.asides = [], []
        elif mood == "subordinate":
            main = self._aside()
            clause.pieces[:0] = [self._words("$provided ")]
            orders = ([*main, Piece(" "), *clause.pieces], [*clause.pieces, Piece(", "), *main])
            example.pieces, example.links = self._rng.choice(orders), []
        elif mood == "hedged":
            before, after = self._rng.choice((("$hedge ", ""), ("", " $doubt")))
            flag = "uncertain"
        elif mood == "uncertain" and clause.in_mood:
            after = "(|| $doubt)"
        elif mood == "hypothetical" and clause.in_mood:
            before, after = self._rng.choice((("$condition(,|) ", ""), ("", " $condition")))
        elif trails and mood == "change":
            before, after = self._rng.choice((("$afresh ", ""), ("", " now"), ("", " now")))
            flag = "change"
        elif trails and clause.in_mood:
            after, flag = " (any more|anymore|any longer)", "change"
        example.pieces = [self._words(before), *example.pieces, self._words(after)]
        example.links = [replace(k, flags=k.flags | {flag}) for k in example.links] + clause.asides
        return example, clause

    def _continue(self, example: Example, first: Clause) -> None:
        """Add a clause, usually about something that the first one named."""
        slots = [
            s
            for s, filler in first.fillers.items()
            if filler in _COMPATIBLE and len(first.filled.get(s, [])) == 1
        ]
        if not slots or self._rng.random() < 0.25:
            more, _ = self._assertion({"plain": 10, "negated": 1, "uncertain": 1})
            example.pieces += [self._words(" $join "), *more.pieces]
            example.links += more.links
            return
        slot = self._rng.choice(slots)
        mention, filler = first.filled[slot][0], first.fillers[slot]
        spoken = [piece for piece in example.pieces if piece.text.strip()]
        is_last = spoken[-1] is mention
        leads = next((piece for piece in spoken if piece.kind), None) is mention
        manners = ["pronoun"] * 2 * (mention.kind != "pronoun") + ["which"] * 2 * (
            is_last and mention.kind != "pronoun"
        )
        manners += ["gap"] * (3 if leads else 1 if filler != "person" else 0)
        if not manners:
            return
        manner = self._rng.choice(manners)
        section, own_slot, template = self._sequel(filler, manner)
        mood = self._rng.choices(("plain", "negated", "uncertain"), (14, 1, 1))[0]
        clause = Clause(self._grammar, section, mood, Shared(own_slot, mention, manner)).render(
            template
        )
        joint = {"which": "(,|,|) ", "gap": "(,|,| and|, and) " if leads else ", "}.get(
            manner, " $join "
        )
        example.pieces += [self._words(joint), *clause.pieces]
        example.links += clause.links() + clause.asides

    def _sequel(self, filler: str, manner: str) -> tuple[Section, str, str]:
        """A template with a slot that can point back at such a filler in such a manner."""
        while True:
            section = self._grammar.section(self._grammar.facts)
            template = self._rng.choice(section.lines)
            holder = section.facts[0].holder
            if manner == "gap" and holder not in section.slots and f"[{holder}:" not in template:
                is_personal = section.facts[0].label in ("phone", "email")
                # Templates with no subject are few, and are the commonest sequels.
                if is_personal == (filler == "person"):
                    return section, holder, template
            for slot in (
                s for s, fillers in section.slots.items() if filler in fillers and s != "P"
            ):
                if manner == "pronoun" and re.search(rf"\{{{slot}('s)?\}}", template):
                    return section, slot, template
                if (
                    manner != "pronoun"
                    and template.startswith(f"{{{slot}}} <")
                    and self._rng.random() < 0.6
                ):
                    return section, slot, template

    def _frame(self, example: Example) -> None:
        roll = self._rng.random
        if roll() < 0.24:
            example.pieces.insert(0, self._words("$opener "))
        elif roll() < 0.08:
            example.pieces[:0] = [
                *self._aside(),
                self._words("(,|, but|, anyway|, so| -|, also|.) "),
            ]
        if roll() < 0.22:
            example.pieces.append(self._words(" $closer"))
        elif roll() < 0.1:
            example.pieces += [self._words("(,|,|, so| -|, and|, but|.) "), *self._aside()]

    def _aside(self) -> list[Piece]:
        while True:
            section = self._grammar.section(self._grammar.chatter)
            if section.lines and len(pieces := self._clause(section).pieces) < 10:
                return pieces

    def _chatter(self) -> Example:
        if self._rng.random() < 0.07:
            section = self._grammar.section(self._grammar.answers)
            return Example(self._clause(section, lines=section.questions).pieces, asks=True)
        section = self._grammar.section(self._grammar.chatter)
        clause = self._clause(section, lines=section.lines or section.questions)
        example = Example(clause.pieces, clause.asides if section.lines else [], not section.lines)
        if section.lines and self._rng.random() < 0.6:
            self._frame(example)
        elif self._rng.random() < 0.2:
            example.pieces.insert(0, self._words("$opener "))
        return example

    def _exchange(self) -> Example:
        section = self._grammar.section(self._grammar.answers)
        clause = self._clause(section, lines=section.questions)
        question, clause.pieces = clause.pieces, []
        if self._rng.random() < 0.2:
            question.insert(0, self._words("$opener "))
        roll = self._rng.random()
        if roll < 0.62:
            clause.render(self._rng.choice(section.lines))
            example = Example(clause.pieces, clause.links())
            if self._rng.random() < 0.08 and section.slots.get("O") != ["me"]:
                example.pieces.append(self._words(" $doubt"))
                example.links = [replace(k, flags=k.flags | {"uncertain"}) for k in example.links]
            elif self._rng.random() < 0.12:
                more = Clause(self._grammar, *self._follow_up(section, clause))
                example.pieces += [
                    self._words(", "),
                    *more.render(self._rng.choice(more.section.lines)).pieces,
                ]
                example.links += more.links()
            else:
                self._frame(example)
        elif roll < 0.74:
            example = Example([self._words("$decline")])
        else:
            example = self._assertion({"plain": 1})[0] if roll < 0.84 else self._unrelated()
        example.question = question
        return example

    def _follow_up(self, section: Section, answer: Clause) -> tuple[Section, str, Shared | None]:
        """After "i'll take it" often comes "due friday"."""
        deadlines = next(
            s for s in self._grammar.facts if s.facts[0].label == "deadline" and "S" not in s.slots
        )
        if section.slots.get("O") == ["me"] and "S" in answer.filled:
            return deadlines, "plain", Shared("S", answer.filled["S"][0], "gap")
        return Section(0, {}, [], ["$closer"]), "plain", None

    def _unrelated(self) -> Example:
        """Chatter that could not be mistaken for an answer."""
        while True:
            example = self._chatter()
            text = example.passage.text
            if len(text.split()) > 3 and not any(
                a in text for a in self._grammar.lists["accept"] if len(a) > 4
            ):
                return example

    def _finish(self, example: Example) -> None:
        """Mark the loose pronouns, tidy the spaces, and type it as people do."""
        roll = self._rng.random
        lower, lazy, formal = roll() < 0.3, roll() < 0.2, example.careful or roll() < 0.35
        for side in (example.question, example.pieces):
            side[:] = [part for piece in side for part in _with_pronouns(piece)]
            _tidy(side)
            for piece in () if example.careful else side:
                if roll() < 0.015:
                    piece.text = self._typo(piece.text)
                if piece.kind in ("text", "thing") and roll() < 0.012:
                    piece.text = piece.text.upper()
                piece.text = piece.text.lower() if lower and not formal else piece.text
                piece.text = piece.text.replace("n't", "nt") if lazy else piece.text
            if lazy and not formal:
                _drop_apostrophes(side)
            if formal and side:
                if not example.careful:
                    side[0].text = side[0].text[:1].upper() + side[0].text[1:]
                if (
                    (example.careful or side[-1].text[-1:].isalnum())
                    and not example.asks
                    and side is example.pieces
                ):
                    side.append(Piece("." if roll() < 0.93 else "!"))
        speaker = next(
            (
                p
                for p in example.pieces
                if p.kind == "pronoun" and re.fullmatch(_FIRST_PERSON, p.text, re.I)
            ),
            SPEAKER,
        )
        for link in example.links:
            link.holder, link.value = (
                speaker if end is SPEAKER else end for end in (link.holder, link.value)
            )

    def _typo(self, text: str) -> str:
        spots = [match.start() for match in re.finditer(r"(?<=[a-z]{2})[a-z]{2}", text)]
        if not spots:
            return text
        i = self._rng.choice(spots)
        return (
            text[:i]
            + self._rng.choice((text[i + 1] + text[i], text[i + 1], text[i] * 2 + text[i + 1]))
            + text[i + 2 :]
        )


def _with_pronouns(piece: Piece) -> list[Piece]:
    if piece.kind:
        return [piece]
    parts = _PRONOUN.split(piece.text)
    return [Piece(part, "pronoun" if i % 2 else "") for i, part in enumerate(parts) if part]


def _tidy(pieces: list[Piece]) -> None:
    """Join neighbouring plain pieces, and leave single spaces only where they belong."""
    joined: list[Piece] = []
    for piece in pieces:
        if joined and not piece.kind and not joined[-1].kind:
            joined[-1] = Piece(joined[-1].text + piece.text)
        else:
            joined.append(piece)
    for piece in joined:
        piece.text = re.sub(
            r" (?=[,?.]|'(?:s|m|re|ll|ve|d)\b)|(?<=,),", "", re.sub(" +", " ", piece.text)
        )
    if joined:
        joined[0].text = joined[0].text.lstrip(", ")
        joined[-1].text = joined[-1].text.rstrip()
    pieces[:] = [piece for piece in joined if piece.text]


def _drop_apostrophes(pieces: list[Piece]) -> None:
    """Turn "she's" into "shes", which is then the mention."""
    for piece, following in pairwise(pieces):
        if piece.kind in ("pronoun", "person") and (
            clitic := re.match(r"'(s|m|ve|ll)\b", following.text)
        ):
            piece.text += clitic[1]
            following.text = following.text[clitic.end() :]


def main() -> None:
    generator = Generator(
        random.randrange(1000), ["walnut", "meadow", "carved", "folding", "oddly", "foxes"]
    )
    for _ in range(int(sys.argv[1])):
        example = generator.example()
        passage = example.passage
        print(f"{passage.question} >> " * bool(passage.question) + passage.text)
        for link in example.links:
            holder, value = (end.text or end.kind for end in (link.holder, link.value))
            label = f"{link.label}: {link.cue.text}" if link.cue else link.label
            print(f"      {holder} | {label} | {value}", *sorted(link.flags - {"", "sure"}))


if __name__ == "__main__":
    main()
