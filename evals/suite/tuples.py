"""Match extracted facts to gold ones on both ends, the relation and its direction."""

import tomllib
from collections import Counter
from functools import cache
from pathlib import Path

import Stemmer

from evals import play

_IGNORED = {"a", "an", "the", "is", "are", "am", "was", "were", "be", "been", "being"}
_stem = Stemmer.Stemmer("english").stemWords


def score_tuples(golds: list[str], facts: list[dict]) -> Counter[str]:
    """Each extracted fact can match one gold fact."""
    unmatched = list(facts)
    for gold in golds:
        if match := next((fact for fact in unmatched if same_tuple(gold, fact)), None):
            unmatched.remove(match)
    return Counter({"tuples right": len(facts) - len(unmatched)})


def same_tuple(gold: str, fact: dict) -> bool:
    if not play.same_fact(gold, fact):
        return False
    subject, relation, object_ = (part.strip() for part in gold.split("|")[:3])
    ends = (fact["subject"], fact["object"])
    return any(
        all(map(play.same, (subject, object_), ends[::-1] if inverse else ends))
        for inverse in _directions(relation, fact["relation"])
    )


def _directions(one: str, other: str) -> set[bool]:
    """For each way in which two wordings mean the same: whether one is the other's inverse."""
    one, other = _plain(one), _plain(other)
    found = {group[one] != group[other] for group in _groups() if one in group and other in group}
    # Stems would join "manager" to "manages", so they count only where the table is silent.
    return found or ({False} if _stem(one.split()) == _stem(other.split()) else set())


@cache
def _groups() -> list[dict[str, bool]]:
    table = tomllib.loads((Path(__file__).parent / "synonyms.toml").read_text("utf-8"))
    return [
        {_plain(wording): side == "inverse" for side in group for wording in group[side]}
        for group in table["group"]
    ]


def _plain(wording: str) -> str:
    words = wording.casefold().replace("_", " ").split()
    return " ".join([word for word in words if word not in _IGNORED] or words)
