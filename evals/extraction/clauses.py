"""Rendering one template as a clause: its noun phrases, its verb, and the links that it states.

A section's header gives its weight, what may fill each slot, and the facts of its templates:

    == 34 S=work/system O=person : S owner O +change

| In a template | Meaning |
| --- | --- |
| `{S}` | A noun phrase: a name, a pronoun, two names, "my sister Ana", or nothing |
| `{S!}`, `{S-}`, `{S+}` | A name only; a name with no article; several names |
| `{S's}`, `{S'}` | "Ana's" or "my"; "Ana's" or "mine" |
| `[S:this|that]` | These very words fill the slot |
| `<be>`, `<own|run>` | A verb in the clause's mood; `<C>` draws from the slot's list of verbs |
| `<~lead>`, `<^move>`, `<=move>` | Perhaps continuous; an event; an event in the passive |
| `<-C>`, `<*C>`, `<_C>`, `<+C>` | The base, -ing, past and participle forms |

A slot that a template leaves out is the implied subject, or the speaker if its kind is `me`.
"""

import re
from dataclasses import dataclass, field

from evals.extraction.grammar import Grammar, Section

_PART = re.compile(r"(\{[A-Z][^}]*\}|\[[A-Z]:[^\]]*\]|<[^<>\s][^<>]*>)")
_FIXED_FORMS = {"-": "base", "*": "ing", "_": "past", "+": "participle"}
_PRONOUNS = {
    # As subject, as object, before a noun, and alone.
    "I": ("I", "me", "my", "mine"),
    "she": ("she", "her", "her", "hers"),
    "he": ("he", "him", "his", "his"),
    "they": ("they", "them", "their", "theirs"),
    "it": ("it", "it", "its", "its"),
    "that": ("that", "that", "its", "its"),
    "this": ("this", "this one", "its", "its"),
}
_VERB_KINDS = {"": "simple", "~": "continuous", "^": "event", "=": "passive"}
_AGREEMENT = {
    "one": {"'BE": "'s", "'HAVE": "'s", "BE": "is", "HAVE": "has", "DO": "does"},
    "many": {"'BE": "are", "'HAVE": "have", "BE": "are", "HAVE": "have", "DO": "do"},
    "I": {"BEn't": "'m not", "'BE": "'m", "'HAVE": "'ve", "BE": "am", "HAVE": "have", "DO": "do"},
}
_NEVER_PRONOUNS = {"interest", "allergy", "field", "substance"}
_NEVER_PRONOUNS |= {"anything", "reason", "jargon", "named"}
_MOOD_FLAGS = {"plain": set(), "question": set(), "ended": {"negated", "change"}}


@dataclass(eq=False)
class Piece:
    """Some words; a mention if it has a kind."""

    text: str
    kind: str = ""


IMPLIED = Piece("", "implied")
SPEAKER = Piece("", "speaker")


@dataclass
class GoldLink:
    holder: Piece
    label: str
    value: Piece
    cue: Piece | None = None
    flags: frozenset[str] = frozenset()


@dataclass
class Shared:
    """A slot that points back at a mention in the clause before: by "pronoun", "gap" or "which"."""

    slot: str
    mention: Piece
    manner: str


@dataclass
class Clause:
    grammar: Grammar
    section: Section
    mood: str = "plain"
    shared: Shared | None = None
    pieces: list[Piece] = field(default_factory=list)
    filled: dict[str, list[Piece]] = field(default_factory=dict)
    fillers: dict[str, str] = field(default_factory=dict)
    asides: list[GoldLink] = field(default_factory=list)
    flags: set[str] = field(default_factory=set)
    # Whether a verb took the mood; if none did, the clause is plain.
    in_mood: bool = False
    _number: str = ""

    def render(self, template: str) -> "Clause":
        template, *flags = re.split(r" \+(?=[a-z]+(?: \+|$))", template)
        self.flags |= set(flags)
        template = re.sub(r"\[([A-Z]):([^\]]*)\]", r"[\1:(\2)]", template)
        parts = [part for part in _PART.split(self.grammar.expand(template).strip()) if part]
        for position, part in enumerate(parts):
            if not _PART.fullmatch(part):
                self.pieces.append(Piece(part))
            elif part[0] == "{":
                following = "".join(parts[position + 1 :]).lstrip()
                is_subject = following[:1] == "<" or (position == 0 and bool(following))
                self._noun_phrase(
                    part[1], part[2:-1], is_subject, position == 0 and following[:1] == "<"
                )
            elif part[0] == "[":
                self._literal(part[1], part[3:-1])
            else:
                self._verb(part[1:-1])
        return self

    def links(self) -> list[GoldLink]:
        if self.in_mood and self.mood == "wished":
            return []
        flags = self.flags | (_MOOD_FLAGS.get(self.mood, {self.mood}) if self.in_mood else set())
        return [
            GoldLink(
                holder, fact.label, value, self.filled.get(fact.cue, [None])[0], fact.flags | flags
            )
            for fact in self.section.facts
            for holder in self._ends(fact.holder)
            for value in self._ends(fact.value)
        ]

    def _ends(self, slot: str) -> list[Piece]:
        if slot in self.filled:
            return self.filled[slot]
        if self.shared and self.shared.slot == slot:
            return [self.shared.mention]
        return [SPEAKER if self.section.slots.get(slot) == ["me"] else IMPLIED]

    def _say(self, text: str) -> None:
        self.pieces.append(Piece(text))

    def _mention(self, slot: str, text: str, kind: str) -> Piece:
        piece = Piece(text, kind)
        self.pieces.append(piece)
        self.filled.setdefault(slot, []).append(piece)
        return piece

    def _literal(self, slot: str, text: str) -> None:
        is_pronoun = text in ("my", "it", "there", "you", "yours")
        kind = "cue" if slot == "C" else "person" if slot == "P" else "text"
        if any(f.label in ("location", "uses") for f in self.section.facts):
            kind = "thing"
        self._mention(slot, text, "pronoun" if is_pronoun else kind)

    def _noun_phrase(self, slot: str, style: str, is_subject: bool, may_drop: bool) -> None:
        rng = self.grammar.rng
        filler = self.fillers.setdefault(slot, rng.choice(self.section.slots[slot]))
        kind = self.grammar.kinds[filler]
        varies = kind in ("person", "thing", "organisation") and style in ("", "'s", "'")
        varies &= filler not in _NEVER_PRONOUNS
        roll = rng.random() if varies else 1.0
        if self.shared and self.shared.slot == slot:
            number = self._point_back(slot, style, is_subject, self.shared)
        elif roll < 0.035 and may_drop and kind == "thing" and self.mood != "question":
            number = "one"
        elif roll < (0.2 if kind == "person" else 0.09):
            choices = {"person": ["I", "I", "I", "she", "he"], "organisation": ["they"]}
            pronoun = rng.choice(choices.get(kind, ["it", "it", "it", "that", "this", "they"]))
            number = self._pronoun(slot, pronoun, style, is_subject)
        else:
            number = self._names(slot, filler, style, roll)
        if is_subject or not self._number:
            self._number = number if style in ("", "!") else "one"

    def _point_back(self, slot: str, style: str, is_subject: bool, shared: Shared) -> str:
        kind = shared.mention.kind
        if shared.manner == "pronoun":
            choices = {"person": ["she", "he"], "organisation": ["they"]}.get(
                kind, ["it", "it", "that"]
            )
            return self._pronoun(slot, self.grammar.rng.choice(choices), style, is_subject)
        if shared.manner == "which":
            self._say("who" if kind == "person" else "which")
        return "one"

    def _pronoun(self, slot: str, pronoun: str, style: str, is_subject: bool) -> str:
        case = {"'s": 2, "'": 3}.get(style, 0 if is_subject else 1)
        self._mention(slot, _PRONOUNS[pronoun][case], "pronoun")
        return {"I": "I", "they": "many"}.get(pronoun, "one")

    def _names(self, slot: str, filler: str, style: str, roll: float) -> str:
        rng = self.grammar.rng
        may_be_several = filler in ("interest", "allergy", "field") or (
            not style
            and roll < 1
            and not any(_is_single(f.label, f.value == slot) for f in self.section.facts)
        )
        if style == "+" or (may_be_several and rng.random() < 0.13):
            for _ in range(rng.choice((0, 0, 0, 1, 2))):
                self._name(slot, filler, style)
                self._say(", ")
            self._name(slot, filler, style)
            self._say(rng.choice((" and ", " and ", " and ", " and ", " & ", " + ", " and also ")))
            self._name(slot, filler, style)
            self._say(" both" if len(self.pieces) < 9 and rng.random() < 0.08 else "")
            return "many"
        if filler == "person" and 0.2 < roll < 0.28 and style != "'":
            self._introduced(slot, style)
            return "one"
        return self._name(slot, filler, style)

    def _name(self, slot: str, filler: str, style: str) -> str:
        rng = self.grammar.rng
        form = self.grammar.expand(rng.choice(self.grammar.forms[filler]))
        before, name, after = re.split(r"[\[\]]", form.removesuffix(" /plural"))
        self._say("" if style == "-" else before)
        state = None
        if (
            filler in ("work", "system")
            and before.strip() == "the"
            and not style
            and rng.random() < 0.03
        ):
            state = Piece(self.grammar.expand("$earlystate"), "text")
            self.pieces += [state, Piece(" ")]
        mention = self._mention(slot, name, self.grammar.kinds[filler])
        if state:
            self.asides.append(GoldLink(mention, "status", state))
        self._say("'s" if style[:1] == "'" else after)
        return "many" if form.endswith("/plural") else "one"

    def _introduced(self, slot: str, style: str) -> None:
        """Such as "my sister Ana", "our designer Ana", "Ana from Acme" or just "my sister"."""
        expand, roll = self.grammar.expand, self.grammar.rng.random()
        name = Piece(expand("($first|$first|$invented|$first $last)"), "person")
        if roll < 0.45:
            my, cue = Piece("my", "pronoun"), Piece(expand("($kin|$kin|$kin|$profession)"), "cue")
            self.pieces += [my, Piece(" "), cue, Piece(expand("( | | |, )")), name]
            self.asides.append(GoldLink(my, "noun", name, cue))
        elif roll < 0.65:
            job = Piece(expand("$profession"), "text")
            self.pieces += [
                Piece(expand("(our|our|our new) ")),
                job,
                Piece(expand("( | |, )")),
                name,
            ]
            self.asides.append(GoldLink(name, "role", job))
        elif roll < 0.75 and not style:
            firm = Piece(expand("($brand|$capital $firm|$invented)"), "organisation")
            self.pieces += [name, Piece(expand(" (from|at) ")), firm]
            self.asides.append(GoldLink(name, "works at", firm))
        else:
            name.text = expand("$kin")
            self.pieces += [Piece("my "), name]
        self.filled.setdefault(slot, []).append(name)
        self._say("'s" if style else "")

    def _verb(self, spec: str) -> None:
        rng = self.grammar.rng
        marker, verbs = (spec[0], spec[1:]) if spec[0] in "~^=-*_+" else ("", spec)
        is_cue = verbs == "C" and bool(self.section.facts)
        verb = rng.choice(
            self.grammar.lists[self.section.slots["C"][0][1:]] if verbs == "C" else verbs.split("|")
        )
        if marker in _FIXED_FORMS:
            group = f"V.{_FIXED_FORMS[marker]}"
        else:
            marker = "" if marker == "~" and rng.random() < 0.5 else marker
            group = self._verb_group("copula" if verb == "be" else _VERB_KINDS[marker])
        before, *rest = re.split(r"V\.(\w+)", group)
        self._say(before)
        if rest:
            form = "base" if rest[0] == "s" and self._number in ("many", "I") else rest[0]
            words = self.grammar.inflect(verb, form)
            if is_cue:
                self._mention("C", words, "cue")
            else:
                self._say(words)

    def _verb_group(self, kind: str) -> str:
        groups, is_copula = self.grammar.verb_groups[kind], kind == "copula"
        takes_mood = self.mood in groups and not self.in_mood
        self.in_mood |= takes_mood
        group = self.grammar.expand(groups[self.mood if takes_mood else "plain"])
        has_name = bool(self.pieces) and all(piece.kind != "pronoun" for piece in self.pieces)
        if is_copula and group == "BE" and has_name and self.grammar.rng.random() < 0.1:
            return ""
        if not self.pieces:
            group = re.sub(r"^'?BE (?=\w)|^'?BE$|^'?HAVE ", "", group).lstrip("'")
        for placeholder, word in _AGREEMENT[self._number or "one"].items():
            group = group.replace(placeholder, word)
        auxiliary, inverted, rest = group.partition("~")
        if inverted:
            self.pieces.insert(0, Piece(f"{auxiliary} "))
        return rest if inverted else group


def _is_single(label: str, is_value: bool) -> bool:
    """Whether two names in this place would be odd."""
    many_values = ("depends on", "uses", "member of", "verb", "noun", "contact")
    return (
        label not in many_values
        if is_value
        else label.startswith("single") or label in ("email", "phone", "birthday")
    )
