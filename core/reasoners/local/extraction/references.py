"""Working out who or what a pronoun, a dropped subject or "my dad" stands for."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from core.model.records import Message
from core.model.text import name_key
from core.reasoners.local.extraction.memory import Memory
from core.reasoners.local.extraction.reading import NAMED_KINDS, Kind, Mention, Reading

FIRST_PERSON = frozenset({"i", "im", "ive", "ill", "id", "me", "my", "mine", "myself"})
# Without their apostrophes these are also names and states: "depends on ID", "is ill".
_ALSO_WORDS = frozenset({"im", "ill", "id"})
_SECOND_PERSON = frozenset({"you", "u", "your", "yours", "youre", "ur", "yourself"})
_PERSONAL = frozenset({"he", "hes", "him", "his", "she", "shes", "her", "hers"})
_PLURAL = frozenset({"they", "theyre", "theyve", "them", "their", "theirs"})
_DEMONSTRATIVE = frozenset({"that", "thats", "those"})
_NEUTER = frozenset({"it", "its", "itll", "this", "these", "there"}) | _DEMONSTRATIVE
_NOBODY = frozenset(
    {"we", "us", "our", "ours", "who", "what", "which", "someone", "somebody", "anyone", "anybody"}
    | {"everyone", "everybody", "nobody", "noone", "no one", "something", "anything", "nothing"}
    | {"everything", "all", "both", "one", "thing", "things", "stuff", "here", "people", "other"}
)
PRONOUNS = FIRST_PERSON | _SECOND_PERSON | _PERSONAL | _PLURAL | _NEUTER | _NOBODY
# What people call a relative in place of a name.
_RELATIVES = {"dad": "father", "mum": "mother", "mom": "mother", "mam": "mother"}
_RELATIVES |= dict.fromkeys(("gran", "granny", "grandma", "nan"), "grandmother")
_RELATIVES |= dict.fromkeys(("grandad", "granddad", "grandpa"), "grandfather")
_NOT_PEOPLE = NAMED_KINDS - {Kind.PERSON}
_SURENESS_OF_A_NAME = 0.9


@dataclass(frozen=True, slots=True)
class Referent:
    name: str
    kind: Kind
    # The other message that the name came from.
    source: str = ""
    # How sure it is that a word which points back means this one.
    sureness: float = 1.0
    # Something else was just said to depend on it, which makes it the "that" of the next turn.
    is_awaited: bool = False


@dataclass(frozen=True, slots=True)
class Scene:
    """A sentence, and everything said before it that it may point back to."""

    message: Message
    sentence: str
    reading: Reading
    # What each earlier sentence or message was about, the latest and the most salient first.
    earlier: Sequence[Sequence[Referent]]
    memory: Memory

    def resolve(self, mention: Mention, other: Mention, *, wants_person: bool) -> Referent | None:
        """Who or what one end of a link is. It is never the link's `other` end."""
        word = mention.text.casefold()
        if mention.kind is Kind.SPEAKER or (word in FIRST_PERSON and is_pronoun(mention)):
            return Referent(self.message.author_name, Kind.PERSON)
        if mention.kind is Kind.IMPLIED:
            kinds = {Kind.PERSON} if wants_person else _NOT_PEOPLE
            before = self._before(mention, turns=2)
            return _nearest((r for r in before if r.name != other.text), kinds)
        if not is_pronoun(mention):
            return self._named(mention)
        if word in _SECOND_PERSON:
            own = (r for r in self._before(mention, turns=1) if not r.source)
            return _nearest(own, {Kind.PERSON})
        ruled_out = (self.message.author_name, _addressee(self.message.text), other.text)
        keys = set(map(name_key, ruled_out))
        others = [r for r in self._before(mention) if name_key(r.name) not in keys]
        if word in _PERSONAL or (word in _PLURAL and wants_person):
            return _nearest(others, {Kind.PERSON})
        if word in _PLURAL or word == "there":
            return _nearest(others, _NOT_PEOPLE, lambda r: r.kind is Kind.ORGANISATION)
        if word not in _NEUTER or wants_person:
            return None
        if word in _DEMONSTRATIVE and any(r.is_awaited for r in others):
            return _nearest(others, _NOT_PEOPLE, lambda r: r.is_awaited)
        return _nearest(others, _NOT_PEOPLE)

    def named(self) -> list[Referent]:
        """The sentence's own names, holders first. Among several, none is sure to be meant."""
        names = [self._named(m) for m in _by_salience(self.reading, len(self.sentence))]
        things = sum(name.kind is not Kind.PERSON for name in names)
        sureness = _SURENESS_OF_A_NAME ** max(things, 1)
        return [replace(name, sureness=sureness) for name in names]

    def _before(self, mention: Mention, turns: int | None = None) -> Iterator[Referent]:
        # "That" and "she" take the nearest name; "it" takes what the sentence is about.
        candidates = _by_salience(self.reading, mention.start)
        if mention.text.casefold() in _PERSONAL | {"that", "thats"}:
            candidates.sort(key=lambda candidate: -candidate.start)
        yield from map(self._named, candidates)
        for referents in self.earlier[:turns]:
            yield from referents

    def _named(self, mention: Mention) -> Referent:
        name = re.sub(r"^@| https?://.*", "", mention.text)
        kind = Kind.PERSON if self.memory.is_person(name) else mention.kind
        key = name_key(name)
        relative = _RELATIVES.get(key) or _RELATIVES.get(key.removesuffix("s"))
        is_mine = re.search(r"\bmy $", self.sentence[: mention.start], re.IGNORECASE)
        if relative or (is_mine and kind is Kind.PERSON):
            author = self.message.author_name
            wordings = {key, relative or key} | {w for w, r in _RELATIVES.items() if r == relative}
            known = self.memory.only_value(author, wordings)
            called = key if key in _RELATIVES or not relative else key.removesuffix("s")
            return Referent(known or f"{author}'s {called}", Kind.PERSON)
        return Referent(name, kind)


def is_pronoun(mention: Mention) -> bool:
    word = mention.text.casefold()
    if word in _ALSO_WORDS and (mention.text.isupper() or mention.kind is Kind.TEXT):
        return False
    # "IT" and "US" are names.
    is_initials = len(word) == 2 and mention.text.isupper()
    return mention.kind is Kind.PRONOUN or (word in PRONOUNS and not is_initials)


def _by_salience(reading: Reading, before: int) -> list[Mention]:
    holders = {link.holder for link in reading.links}
    names = [
        mention
        for mention in reading.mentions
        if mention.kind in NAMED_KINDS and mention.start < before and not is_pronoun(mention)
    ]
    return sorted(names, key=lambda mention: (mention not in holders, -mention.start))


def _addressee(text: str) -> str:
    """The "Ana" of "Ana: he owns it", who is therefore not the "he"."""
    match = re.match(r"@?(\S+): ", text)
    return match[1] if match else ""


def _nearest(
    referents: Iterable[Referent],
    kinds: Collection[Kind],
    preferred: Callable[[Referent], bool] = lambda referent: referent.kind is Kind.THING,
) -> Referent | None:
    """The first of these kinds, or a preferred one from the same message."""
    fitting = [referent for referent in referents if referent.kind in kinds]
    beside_it = (r for r in fitting if r.source == fitting[0].source and preferred(r))
    return next(beside_it, fitting[0]) if fitting else None
