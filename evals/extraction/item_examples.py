"""Make sentences with their clauses marked, from corpus/items/ and corpus/chats/.

    python -m evals.extraction.item_examples 40    # print a sample

    = done 11
    [c 88] closed, >task now <doing> (today|)

A section names the act of its lines' first clause, and its weight. ">task" starts another clause.
Brackets give a part its role, <doing> is one of `_SLOTS`, and the rest is as in grammar.py.
A conversation's lines are written out. They state nothing unless they start with an act or ">fact".
"""

import random
import re
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from core.reasoners.local.extraction.reading import Act, Role
from evals.extraction.grammar import CORPUS, Grammar, read_blocks, read_lists

_SLOTS = {
    "do": "[t $do]", "doing": "[t $doing]", "did": "$did", "havedone": "$havedid",
    "job": "[t $job]", "bit": "[t $bit]", "jobdone": "$jobdone", "p": "[p $who]",
    "code": "(||$ticketword )[c $ticket]", "due": "[w $due]", "date": "[w $date]",
    "hour": "[w $hour]", "at": "[w $moment]", "new": "[w ($moment|$date)]",
    "old": "[o ($date|on $date|$weekday|tomorrow)]", "stretch": "[w $stretch]",
    "turn": "[w $turn]", "repeat": "[w $repeat]", "lately": "[w $lately]",
    "ev": "[t $appointment]", "big": "[t $gathering]", "habit": "[t $habit]", "spot": "[l $spot]",
    "absent": "[t $absence]", "leave": "[t $leave]", "duty": "[t $duty]", "meet": "[g $meeting]",
    "point": "[t $point]", "awaited": "[r $awaited]", "until": "[r $until]",
    "trouble": "[r $trouble]", "because": "[r $because]", "opt": "[t $option]",
    "alt": "[o $option]", "matter": "[g $matter]", "good": "[t $good]", "errand": "[t $errand]",
    "goods": "[t $good](, [t $good]|)(, [t $good]|)(, [t $good]||)(,|,|,| and|, and| +) [t $good]",
    "errands": "[t $errand](, [t $errand]|)(, [t $errand]|)(,|,|,| and) [t $errand]",
    "list": "[g $listname]", "head": "[g $listhead]", "cash": "[a $cash]", "cost": "[t $expense]",
    "cat": "[g $category]", "quantity": "[a $quantity]", "n": "[a ($number|$digit|$day)]",
    "bucket": "[g $bucket]", "crew": "[g $crew]", "nick": "[t $nickname]",
    "people": "[p ($first|$first|me)](, [p $who]|)(, [p $who]|)(,| and| +| &) [p $who]",
    "setting": "[t $setting]", "figure": "[a $figure]",
}  # fmt: skip
_JOINTS = (", ", ", ", ", ", ", ", " - ", " and ", ", and ", " so ", " but ", "; ", " 🙂 ", " ")
_SHORTHAND = {
    "you": "u", "are": "r", "with": "w", "please": "pls", "and": "n", "tomorrow": "tmrw",
    "week": "wk", "because": "bc", "about": "abt", "going": "goin", "the": "teh", "thanks": "thx",
}  # fmt: skip
# Where a part starts is a matter of convention, so the corpus need not be careful about it.
_LEADS = re.compile(r"\[([tgol]) ((?:the|a|an|my|our|some) )|\[(w) ((?:on|by|at|for) )", re.I)
_MARK = re.compile(r"\[([a-z]) ([^\]]+)\]")
_NEXT_CLAUSE = re.compile(r"(?<![^\s,;])>([a-z]+) ")
_CONJUNCTION = re.compile(r"(?:[\s,+&-]|(?:and|so|but)\b)*")
# These start their sentence.
_WHOLE_SENTENCES = frozenset({Act.ACCEPT, Act.AGREE, Act.DECLINE, Act.LIST, Act.OPTIONS, Act.ROTA})
_SAY_NOTHING_OF_WORTH = frozenset({"accept", "agree", "decline", "why", "idea", "options"})
_HELD_OUT_ONE_IN = 16
_LEAST_CHANCE = 0.2
_WRITTEN_SHARE = 0.5
_SWAPPED_SHARE = 0.4
_ACT_OR_MARK = re.compile(r">([a-z]+) |\[([a-z]) ([^\]]+)\]")


@dataclass(frozen=True)
class Stretch:
    text: str
    act: Act
    role: Role | None = None
    starts_clause: bool = False


@dataclass(frozen=True)
class Marked:
    stretches: list[Stretch]
    # Whether its facts are worth keeping, where that is known.
    worth: bool | None = None
    # The lines of the corpus that it was made from.
    lines: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return "".join(stretch.text for stretch in self.stretches)


class ItemGenerator:
    def __init__(self, seed: int, vocabulary: list[str], *, held_out: bool = False) -> None:
        """A sixteenth of the phrasings are kept from training, and `held_out` uses those alone."""
        self._rng = random.Random(seed)
        self._grammar = Grammar(self._rng, vocabulary)
        self._grammar.add(read_lists("items/words"))
        self._grammar.add(_chore_forms(self._grammar))
        self._lines: list[tuple[str, str]] = []
        self._weights: list[float] = []
        for path in sorted({*CORPUS.glob("items/*.txt")} - {CORPUS / "items/words.txt"}):
            for header, lines in read_blocks(f"items/{path.stem}", "= "):
                act, weight = header.split()
                for line in lines:
                    if _is_held_out(line) == held_out:
                        self._lines.append((act, line))
                        self._weights.append(float(weight) / len(lines))
        self._written = [
            line if line.startswith(">") else f">none {line}"
            for path in sorted(CORPUS.glob("chats/*.txt"))
            for _, lines in read_blocks(f"chats/{path.stem}", "= ")
            for line in lines
            if _is_held_out(line) == held_out
        ]
        # How badly the network last did on each line. Those that it has learned come up less.
        self.difficulty: dict[str, float] = {}
        self._used: list[str] = []
        self._parts: dict[tuple[str, str], list[str]] = defaultdict(list)
        for line in self._written:
            for act, mark in _marks(line):
                self._parts[act, mark[2]].append(mark[3])

    def example(self) -> Marked:
        rng, expand = self._rng, self._grammar.expand
        self._used = []
        section, text = self._clauses()
        worth = None if section in _SAY_NOTHING_OF_WORTH else section != "none"
        if rng.random() < 0.15:
            text = re.sub(r"^>\w+ ", lambda start: start[0] + expand("$opener "), text)
        while len(text.split()) < 17 and not text.endswith("?") and rng.random() < 0.2:
            section, more = self._clauses() if rng.random() < 0.6 else ("", expand(">none $aside"))
            joint = rng.choice(_JOINTS)
            leads = section in _WHOLE_SENTENCES or (not section and rng.random() < 0.2)
            text = f"{more}{joint} {text}" if leads else f"{text}{joint} {more}"
            worth = worth or None
        if rng.random() < 0.12 and not text.endswith("?"):
            text += expand(" $closer")
        return Marked(self._typed(_stretches(text)), worth, tuple(self._used))

    def _clauses(self) -> tuple[str, str]:
        rng = self._rng
        while True:
            section, line = "", rng.choice(self._written)
            if rng.random() > _WRITTEN_SHARE:
                section, line = rng.choices(self._lines, self._weights)[0]
            if rng.random() < _LEAST_CHANCE + self.difficulty.get(line, 1):
                break
        self._used.append(line)
        if not section:
            return self._varied(line)
        text = self._grammar.expand(re.sub(r"<([a-z]+)>", lambda slot: _SLOTS[slot[1]], line))
        text = re.sub(r"(?<=\[p )[A-Z]\w+(?=\])", lambda _: self._grammar.expand("$who"), text)
        act = "none" if section == "fact" else section
        return section, text.strip() if text.startswith(">") else f">{act} {text.strip()}"

    def _varied(self, line: str) -> tuple[str, str]:
        """With other names, and some parts from other lines, so that none is learned by heart."""
        for act, mark in reversed(list(_marks(line))):
            words = mark[3]
            if mark[2] == "p" and words[0].isupper() and len(words) > 1:
                words = self._grammar.expand("$who")
            elif self._rng.random() < _SWAPPED_SHARE and mark[2] != "p":
                same = self._parts[act, mark[2]]
                # A task's title may or may not start with its verb, as the words before it require.
                if mark[2] == "t" and act in ("task", "ask", "need", "idea"):
                    lead, _, rest = words.partition(" ")
                    words = (
                        f"{lead} {self._grammar.expand('the $work')}"
                        if rest[:4] == "the "
                        else words
                    )
                else:
                    words = self._rng.choice(same)
            line = line[: mark.start(3)] + words + line[mark.end(3) :]
        return line[1:].split()[0], line.replace(">fact ", ">none ")

    def _typed(self, stretches: list[Stretch]) -> list[Stretch]:
        """As a careful, a lazy or a hurried person would type it."""
        rng, style = self._rng, self._rng.random()
        if style < 0.3:
            first, last = stretches[0], stretches[-1]
            stop = [Stretch(rng.choice("...!"), last.act)] if last.text[-1].isalnum() else []
            first = replace(first, text=first.text[0].upper() + first.text[1:])
            return [first, *stretches[1:], *stop * (rng.random() < 0.7)]
        if style < 0.6:
            stretches = [replace(s, text=s.text.lower()) for s in stretches]
        if 0.45 < style < 0.75:
            return [replace(s, text=re.sub(r"[a-z']+", self._slip, s.text)) for s in stretches]
        return stretches

    def _slip(self, match: re.Match[str]) -> str:
        word, rng = match[0].replace("'", "") or match[0], self._rng
        if word in _SHORTHAND and rng.random() < 0.25:
            return _SHORTHAND[word]
        if len(word) < 5 or rng.random() > 0.08:
            return word
        at = rng.randrange(1, len(word) - 1)
        return word[:at] + word[at + 1] + rng.choice(("", word[at])) + word[at + 2 :]


def _is_held_out(line: str) -> bool:
    return zlib.crc32(line.encode()) % _HELD_OUT_ONE_IN == 0


def _marks(line: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Each marked part, with its clause's act."""
    act = ""
    for match in _ACT_OR_MARK.finditer(line):
        act = match[1] or act
        if match[2]:
            yield act, match


def _stretches(text: str) -> list[Stretch]:
    text = _LEADS.sub(lambda m: f"{m[2] or m[4]}[{m[1] or m[3]} ", text)
    _, *clauses = _NEXT_CLAUSE.split(re.sub(r" (?=[,:?])|(?<=\[\w ) ", "", " ".join(text.split())))
    found: list[Stretch] = []
    for name, clause in zip(clauses[::2], clauses[1::2], strict=True):
        joint = _CONJUNCTION.match(clause) if found else None
        if joint and 0 < joint.end() < len(clause):
            found.append(Stretch(joint[0], found[-1].act))
            clause = clause[joint.end() :]
        pieces = _MARK.split(clause.replace(" ]", "]"))
        roles = [None, *(role for letter in pieces[1::3] for role in (Role(letter), None))]
        texts = [piece for n, piece in enumerate(pieces) if n % 3 != 1]
        own = [Stretch(t, Act(name), role) for t, role in zip(texts, roles, strict=True) if t]
        found += [replace(stretch, starts_clause=n == 0) for n, stretch in enumerate(own)]
    return found


def _chore_forms(grammar: Grammar) -> dict[str, list[str]]:
    chores = [chore.split("/", 1) for chore in grammar.lists["chore"]]
    chores += [[verb, "the $work"] for verb in grammar.lists["workverb"] * 4]

    def forms(template: str, form: str = "base") -> list[str]:
        return [
            template.format(
                verb=grammar.inflect(verb, form),
                thing=thing,
                bare=re.sub(r"^(?:the|an?|my) ", "", thing),
            )
            for verb, thing in chores
        ]

    return {
        "do": forms("{verb} {thing}") * 4 + forms("{verb} {bare}"),
        "bare": forms("{verb} {bare}"),
        "doing": forms("{verb} {thing}", "ing"),
        "did": forms("{verb} [t {thing}]", "past"),
        "havedid": forms("{verb} [t {thing}]", "participle"),
        "havedone": forms("{verb} {thing}", "participle"),
        "jobdone": forms("[t {bare}] (|||is |has been |all ){verb}", "participle"),
        "participle": forms("{verb}", "participle"),
        "job": forms("{thing}") + ["the $work", "the $work", "$work"] * 80,
        "bit": forms("{bare}") + ["$work"] * 200,
    }


def main() -> None:
    generator = ItemGenerator(1, ["lantern", "quarry", "walked", "running", "softly", "boats"])
    for _ in range(int(sys.argv[1])):
        for s in generator.example().stretches:
            text = f"[{s.role} {s.text}]" if s.role else s.text
            print(f">{s.act} " * s.starts_clause + text, end="")
        print()


if __name__ == "__main__":
    main()
