"""Relations, their policies, and the constraints that span slots."""

import re
import tomllib
from collections.abc import Iterable
from enum import StrEnum
from functools import cache, lru_cache
from importlib.resources import files

import tomli_w
from pydantic import BaseModel, ConfigDict, ValidationError

from core.model.errors import InputError
from core.model.records import TermKind
from core.model.text import name_key

ASSESSMENT = "assessment"
# A relation with no phrase reads as a verb if it looks like one, and otherwise as a noun.
_VERBAL = re.compile(
    r"^(?:\w*[^su\W]s|\w*[^e\W]ed|\w*(?:ught|orn|own|ilt|ept|ote)|is|was|are|were|ha[ds]|have"
    r"|can|cannot|cant|will|would|should|must|may|might|did|got|made|met|won|ran|led|left|lent"
    r"|sent|lost|paid|said|sold|told|held|took|gave|went|came|found|read|set|put|spent|spoke|drew"
    r"|flew|grew|sang|began|chose|not|never|also|still|often|always|usually)\b"
    r"|\b(?:to|for|of|in|on|at|by|with|from|as|under|about|than|into)$"
)
# Not as in "user", "euro" or "one".
_VOWEL_SOUND = re.compile(r"(?!eu|one\b|u[bnrst][aeio]|u[ix]\b)[aeiou]", re.IGNORECASE)
# A status or a view that starts with one of these brings its own verb: "needs work".
_VERBS = frozenset({"needs", "looks", "feels", "seems", "works", "lacks", "has", "is", "was"})
# The family of the relations that say who answers for a thing.
RESPONSIBILITY = "responsibility"
# A claim with one of these makes its two names one entity.
ALSO_CALLED, RENAMED_TO = NAMING = "also called", "renamed to"
_AUXILIARY = re.compile(r"\b(?:is|are|was|were|will|can|should|must)\b")
_PRESENT_TENSE = re.compile(r"(?<=\} )[a-z]{2,30}s\b")


class Policy(StrEnum):
    CHANGEABLE = "changeable"
    SINGLE = "single"
    MANY = "many"
    OPINION = "opinion"


class _Data(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Relation(_Data):
    """A relation points from a slot's holder to its value: a project's `manager`.

    `synonyms` read the same way ("managed by"); `inverses` read from the value ("manages").
    """

    name: str
    policy: Policy = Policy.MANY
    synonyms: tuple[str, ...] = ()
    inverses: tuple[str, ...] = ()
    # How a fact reads, with {holder} and {value}.
    phrase: str = ""
    value: TermKind | None = None
    holder_type: str = ""
    value_type: str = ""
    acyclic: bool = False
    # Relations that loose speech confuses: a change to one lands on whichever is filled.
    family: str = ""
    # Groups of text values that mean the same, such as "done" and "finished".
    same_values: tuple[tuple[str, ...], ...] = ()
    # The state machine: pairs of (from, to) that are never allowed.
    forbidden: tuple[tuple[str, str], ...] = ()
    # Date relations of the same holder that this one may not come after.
    not_after: tuple[str, ...] = ()
    # Date relations in which this one's holder may not come before its value.
    orders: tuple[str, ...] = ()

    def sentence(self, holder: str, value: str, denial: str = "") -> str:
        """`denial` is "not" or "no longer"."""
        plain = "{holder} %s {value}" if _VERBAL.search(self.name) else "{holder}'s %s is {value}"
        phrase = self.phrase or plain % self.name
        verb, _, rest = value.partition(" ")
        if verb in _VERBS and phrase == "{holder} is {value}":
            phrase, value = f"{{holder}} {verb}{' ' * bool(rest)}{{value}}", rest
        phrase = _denied(phrase, denial) if denial else phrase
        if _VOWEL_SOUND.match(value):
            phrase = phrase.replace(" a {value}", " an {value}")
        # Not str.format: a team writes the phrase, and names may hold braces.
        parts = [part.replace("{value}", value) for part in phrase.split("{holder}")]
        return holder.join(parts)

    def text_key(self, text: str) -> str:
        key = name_key(text)
        for group in self.same_values:
            if any(name_key(word) == key for word in group):
                return name_key(group[0])
        return key


def _denied(phrase: str, denial: str) -> str:
    if found := _AUXILIARY.search(phrase):
        words = f"{found[0]} {denial}"
    elif found := _PRESENT_TENSE.search(phrase):
        plain = re.sub(r"(?<=ss|sh|ch|.[xzo])es$|s$", "", re.sub(r"(?<=..)ies$", "y", found[0]))
        plain = "have" if found[0] == "has" else plain
        words = f"does not {plain}" if denial == "not" else f"{denial} {found[0]}"
    else:
        return f"{phrase} ({denial} true)"
    return phrase[: found.start()] + words + phrase[found.end() :]


class _RulesFile(_Data):
    relation: tuple[Relation, ...] = ()


def parse_relations(toml_text: str) -> tuple[Relation, ...]:
    try:
        return _RulesFile.model_validate(tomllib.loads(toml_text)).relation
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The rules are not valid TOML: {error}.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"]))
        raise InputError(f"The rules have a fault at {where}: {fault['msg']}.") from None


def write_relations(relations: Iterable[Relation]) -> str:
    tables = (relation.model_dump(mode="json", exclude_defaults=True) for relation in relations)
    return "\n".join(f"[[relation]]\n{tomli_w.dumps(table)}" for table in tables)


@cache
def default_relations() -> tuple[Relation, ...]:
    return parse_relations(files(__package__).joinpath("relations.toml").read_text("utf-8"))


class Ontology:
    """The defaults with a team's own relations laid over them."""

    def __init__(self, own: Iterable[Relation] = ()) -> None:
        own = tuple(own)
        self.relations = {name_key(r.name): r for r in (*default_relations(), *own)}
        ordered = [r for r in self.relations.values() if r.not_after or r.orders]
        # The relations that have a part in keeping dates in order.
        self.date_ordered = {name for r in ordered for name in (r.name, *r.not_after, *r.orders)}
        self._wordings: dict[str, tuple[Relation, bool]] = {}
        kept = [r for r in default_relations() if self.relations[name_key(r.name)] is r]
        for layer in (kept, own):
            for relation in layer:
                self._wordings |= {name_key(w): (relation, True) for w in relation.inverses}
                self._wordings |= {name_key(w): (relation, False) for w in relation.synonyms}
            self._wordings |= {name_key(r.name): (r, False) for r in layer}

    def find(self, wording: str) -> tuple[Relation, bool] | None:
        """The relation behind a wording, and whether the wording reads from value to holder."""
        return self._wordings.get(name_key(wording))


@cache
def _defaults() -> Ontology:
    return Ontology()


@lru_cache(maxsize=4096)
def built_in(wording: str) -> tuple[Relation, bool]:
    """As `Ontology.find`, by the defaults alone. Any other wording is a relation of its own."""
    return _defaults().find(wording) or (Relation(name=name_key(wording)), False)
