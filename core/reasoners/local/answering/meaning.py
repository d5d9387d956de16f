"""What words mean: their roots, the relations that they speak of, and their nearness."""

import re
import tomllib
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import numpy as np
import Stemmer

from core.consistency.ontology import Relation, default_relations
from core.model.embedder import Embedder, Vectors
from core.model.text import name_key

PREPOSITIONS = frozenset(
    {"of", "in", "on", "at", "to", "for", "by", "with", "from", "about", "under", "as", "behind"}
)
GRAMMAR_WORDS = PREPOSITIONS | {"the", "a", "an", "is", "are", "was", "were", "be", "and", "s"}
_TIME = re.compile(
    r"\b\d+(?:[ap]m|st|nd|rd|th|s|h)?\b|\b(?:q[1-4]|after|before|when|once|during|ago|next|last)\b"
    r"|day|week|month|year|hour|minute|morrow|morning|noon|lunch|evening|night"
    r"|spring|summer|autumn|fall|winter"
)
_CACHED_VECTORS = 20_000
_LINK = 0.6
# How surely a relation is meant by its everyday words, and by those of its family.
_EVERYDAY, _FAMILY, _KINDRED, _DISTANT_FAMILY = 0.92, 0.8, 0.75, 0.5


class Subject(Enum):
    """Which end of a relation is a verb's subject, in the active voice."""

    HOLDER = "holder"
    VALUE = "value"


@dataclass(frozen=True, slots=True)
class Cue:
    """A word that speaks of a relation."""

    text: str
    roots: frozenset[str]
    strength: float
    subject: Subject | None = None
    # It is a noun for the relation's value, as "owner" is.
    names_value: bool = False
    # Words near it in meaning count too.
    attracts: bool = True


@lru_cache(maxsize=50_000)
def roots(word: str, lemma: str = "") -> frozenset[str]:
    """Stems that the forms of one word share: "supplier" and "supplies", "dad" and "father"."""
    forms = {word, lemma or word}
    forms |= {form[:-2] for form in forms if len(form) > 5 and form.endswith(("er", "or"))}
    forms |= {form[:-4] for form in forms if len(form) > 8 and form.endswith("ship")}
    # A stemmer may not be shared between threads.
    stems = set(Stemmer.Stemmer("english").stemWords(sorted(forms)))
    return frozenset(stems | {f"={n}" for form in forms for n in _same_words().get(form, ())})


def roots_of(words: str) -> frozenset[str]:
    return frozenset().union(*map(roots, words.split()))


def tells_time(text: str) -> bool:
    """Whether words that give no date may still answer "when?"."""
    return bool(_TIME.search(text.lower()))


def says(word_roots: frozenset[str]) -> bool:
    """Whether a word is one by which a statement is put down to its author."""
    saying = "say said tell told mention think thought believe reckon claim call find feel"
    return bool(word_roots & roots_of(saying))


@lru_cache(maxsize=2000)
def cues_of(relation: Relation) -> tuple[Cue, ...]:
    cues = [*_worded(relation.name, Subject.HOLDER, 1.0), *_everyday(relation.name, _EVERYDAY)]
    cues += (cue for w in relation.synonyms for cue in _worded(w, Subject.HOLDER, 1.0))
    cues += (cue for w in relation.inverses for cue in _worded(w, Subject.VALUE, 1.0))
    for other in default_relations():
        if relation.family and other.family == relation.family and other.name != relation.name:
            # A start is not an end, however loosely one speaks.
            opposed = other.name in relation.not_after or relation.name in other.not_after
            cues += _everyday(other.name, _DISTANT_FAMILY if opposed else _FAMILY)
    if relation.name not in _lexicon()["relations"]:
        cues += [kindred for cue in cues if cue.attracts for kindred in kindred_cues(cue)]
    return tuple(cues)


@lru_cache(maxsize=5000)
def kindred_cues(cue: Cue) -> tuple[Cue, ...]:
    """The other everyday words of the relations that a word speaks of: "needs" for "waits"."""
    kindred: list[Cue] = []
    for name in sorted(relations_meant(cue.roots)):
        everyday = _everyday(name, _KINDRED)
        own = next(other for other in everyday if other.roots & cue.roots)
        turn = {Subject.HOLDER: Subject.VALUE, Subject.VALUE: Subject.HOLDER}
        for other in everyday:
            subject = other.subject if own.subject and cue.subject else None
            if subject and own.subject is not cue.subject:
                subject = turn[subject]
            kindred.append(Cue(other.text, other.roots, _KINDRED, subject, attracts=False))
    return tuple(kindred)


def relations_meant(word_roots: frozenset[str]) -> frozenset[str]:
    """The default relations that have a word among their everyday ones."""
    return frozenset().union(*(_relations_by_root().get(root, ()) for root in word_roots))


def is_state(word: str) -> bool:
    return word in _lexicon()["states"].split()


def same_states(state: str) -> tuple[str, ...]:
    """The wordings of a status: "finished" is "done"."""
    groups = (group for relation in default_relations() for group in relation.same_values)
    return next((group for group in groups if state.lower() in group), ())


def is_attribute(word_roots: frozenset[str]) -> bool:
    """Whether a word names a default relation's value, as "budget" and "owner" do."""
    return any(
        cue.names_value and cue.roots & word_roots
        for name in relations_meant(word_roots)
        for cue in _everyday(name, _EVERYDAY)
    )


def is_participle(word: str) -> bool:
    return word.endswith(("ed", "en", "wn", "ilt", "ught", "orn")) or word in _PARTICIPLES


_PARTICIPLES = frozenset({"led", "run", "made", "kept", "held", "sold", "sent", "paid", "lent"})


class Nearness:
    """Similarity of words and names, measured from the mean of everyday words.

    Models differ widely in their raw cosines, and much less once that mean is taken away.
    """

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._vectors: OrderedDict[str, Vectors] = OrderedDict()
        self._mean: Vectors | None = None

    def learn(self, texts: Iterable[str]) -> None:
        """Embed in one batch whatever `between` is about to be asked."""
        if self._mean is None:
            nouns = sorted(
                {w for entry in _lexicon()["relations"].values() for w in _words(entry, "nouns")}
            )
            self._mean = self._embedder.encode(nouns, queries=True).mean(axis=0)
        if new := sorted(set(texts) - self._vectors.keys()):
            vectors = self._embedder.encode(new, queries=True) - self._mean
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
            self._vectors.update(zip(new, vectors, strict=True))

    def between(self, one: str, other: str) -> float:
        if one not in self._vectors or other not in self._vectors:
            self.learn((one, other))
        return float(self._vectors[one] @ self._vectors[other])

    def trim(self) -> None:
        while len(self._vectors) > _CACHED_VECTORS:
            self._vectors.popitem(last=False)


def _worded(wording: str, subject: Subject, strength: float) -> list[Cue]:
    words = name_key(wording).split()
    content = [word for word in words if word not in GRAMMAR_WORDS]
    links = [
        Cue(word, roots(word), _LINK, attracts=False) for word in words if word in PREPOSITIONS
    ]
    if not content:
        return [Cue(cue.text, cue.roots, strength, attracts=False) for cue in links]
    first, has_preposition = content[0], words[-1] in PREPOSITIONS
    is_verb = first.endswith(("s", "ing")) and not first.endswith(("ss", "us"))
    is_noun = not (has_preposition or is_verb or is_participle(first))
    if is_participle(first) and words[-1] == "by":
        subject = Subject.VALUE if subject is Subject.HOLDER else Subject.HOLDER
    elif is_participle(first) and has_preposition:
        # "Trained on" and "applied to" look alike, and only one of them is passive.
        return [*(Cue(word, roots(word), strength) for word in content), *links]
    cues = [Cue(w, roots(w), strength, None if is_noun else subject, is_noun) for w in content]
    return [*cues, *links]


def _everyday(relation: str, strength: float) -> list[Cue]:
    entry = _lexicon()["relations"].get(relation, {})
    roles = {"nouns": None, "kinds": None, "verbs": Subject.HOLDER, "inverses": Subject.VALUE}
    return [
        Cue(word, roots(word), strength, subject, key == "nouns", attracts=strength >= _EVERYDAY)
        for key, subject in roles.items()
        for word in _words(entry, key)
    ]


def _words(entry: dict[str, str], key: str) -> list[str]:
    return entry.get(key, "").split()


@cache
def _lexicon() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("lexicon.toml").read_text("utf-8"))


@cache
def _same_words() -> dict[str, list[int]]:
    groups: dict[str, list[int]] = {}
    for number, group in enumerate(_lexicon()["same"]["groups"]):
        for word in group.split():
            groups.setdefault(word, []).append(number)
    return groups


@cache
def _relations_by_root() -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for relation in _lexicon()["relations"]:
        for cue in _everyday(relation, _EVERYDAY):
            for root in cue.roots:
                found.setdefault(root, set()).add(relation)
    return found


CHANGING = roots_of(
    "change move slip shift push postpone delay evolve update switch reschedule raise cut "
    "increase become replace extend"
)
