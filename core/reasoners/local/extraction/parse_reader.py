"""A reader that takes clauses from a dependency parse and matches their relations by embedding."""

from collections.abc import Iterator, Sequence
from typing import Any

from core.consistency.ontology import default_relations
from core.embedding import Embedder
from core.literals import find_amounts, find_dates
from core.reasoners.local.extraction.reading import Kind, Label, Link, Mention, Passage, Reading
from core.reasoners.local.parser import load_english
from core.records import Modality

_MIN_SIMILARITY = 0.92
_NAME_PARTS = ("compound", "amod", "nmod", "nummod", "flat", "advmod")
_HEDGES = frozenset({"might", "may", "could", "probably", "maybe", "perhaps"})
_STATES = ("done", "blocked", "delayed", "approved", "pending", "live", "paused", "down", "failing")
_VIEWS = {"good": Label.PRAISE, "clear": Label.PRAISE, "bad": Label.CRITICISM}


class ParseReader:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._wordings = [
            (wording, relation.name, wording in relation.inverses)
            for relation in default_relations()
            for wording in (relation.name, *relation.synonyms, *relation.inverses)
        ]
        self._vectors: Any = None

    def load(self) -> None:
        load_english()
        if self._vectors is None:
            texts = [wording for wording, _, _ in self._wordings]
            self._vectors = self._embedder.encode(texts, queries=True)
            self._adjectives = self._embedder.encode([*_STATES, *_VIEWS], queries=True)

    def read(self, passages: Sequence[Passage]) -> list[Reading]:
        return [
            Reading(
                tuple(_mention(chunk.root) for chunk in doc.noun_chunks),
                tuple(link for token in doc for link in self._links(token)),
            )
            for doc in load_english().pipe(passage.text for passage in passages)
        ]

    def _links(self, verb: Any) -> Iterator[Link]:
        subjects = _children(verb, "nsubj", "nsubjpass")
        if not subjects and verb.dep_ == "conj":
            subjects = _children(verb.head, "nsubj", "nsubjpass")
        words = {child.lower_ for child in verb.children}
        for subject in (s for first in subjects for s in (first, *first.conjuncts)):
            for holder, cue, value in _arguments(verb, subject):
                label, inverted = self._match(cue, value, verb.lemma_ == "be")
                if inverted:
                    holder, value = value, holder
                is_speakers = holder.kind is Kind.PRONOUN or value.kind is Kind.PRONOUN
                if label and not (label == Label.VERB and is_speakers):
                    yield Link(
                        holder,
                        label,
                        value,
                        0.8,
                        cue,
                        Modality.UNCERTAIN if words & _HEDGES else Modality.FACTUAL,
                        negated=bool(_children(verb, "neg")),
                        change="now" in words or cue.endswith((" over", "ed to")),
                    )

    def _match(self, cue: str, value: Mention, is_copula: bool) -> tuple[str, bool]:
        if not cue:
            nearest = (
                self._adjectives @ self._embedder.encode([value.text], queries=True)[0]
            ).argmax()
            return _VIEWS.get((*_STATES, *_VIEWS)[nearest], "status"), False
        scores = self._vectors @ self._embedder.encode([cue], queries=True)[0]
        if scores.max() >= _MIN_SIMILARITY:
            return self._wordings[scores.argmax()][1:]
        if value.kind is Kind.DATE:
            return "date", False
        return Label.SINGLE_NOUN if is_copula else Label.VERB, False


def _arguments(verb: Any, subject: Any) -> Iterator[tuple[Mention, str, Mention]]:
    """Each (subject, words of the relation, object) of a clause; no words for an adjective."""
    is_copula = verb.lemma_ == "be"
    stem = "" if is_copula else " ".join(t.lower_ for t in (verb, *_children(verb, "prt")))
    owners = _children(subject, "poss") or [noun for _, noun in _prepositions(subject)]
    for noun in (n for first in _children(verb, "dobj", "attr") for n in (first, *first.conjuncts)):
        if not is_copula:
            yield _mention(subject), stem, _mention(noun)
        elif owners:
            yield _mention(owners[0]), _mention(subject).text, _mention(noun)
        for _, owner in _prepositions(noun) if is_copula else ():
            yield _mention(owner), _mention(noun).text, _mention(subject)
    for preposition, noun in _prepositions(verb):
        yield _mention(subject), f"{stem or 'located'} {preposition}", _mention(noun)
    adjectives = _children(verb, "acomp") if is_copula else []
    if _children(verb, "auxpass") and not any(_prepositions(verb)):
        adjectives = [verb]
    for adjective in adjectives:
        objects = list(_prepositions(adjective))
        for preposition, noun in objects:
            yield _mention(subject), f"{adjective.lower_} {preposition}", _mention(noun)
        if not objects:
            yield _mention(subject), "", Mention(adjective.text, Kind.TEXT, adjective.idx)


def _children(token: Any, *labels: str) -> list[Any]:
    return [child for child in token.children if child.dep_ in labels]


def _prepositions(token: Any) -> Iterator[tuple[str, Any]]:
    for preposition in _children(token, "prep", "agent"):
        for noun in _children(preposition, "pobj"):
            yield preposition.lower_, noun


def _mention(noun: Any) -> Mention:
    parts = [noun, *(t for child in _children(noun, *_NAME_PARTS) for t in child.subtree)]
    span = noun.doc[min(t.i for t in parts) : max(t.i for t in parts) + 1]
    if noun.pos_ == "PRON":
        kind = Kind.PRONOUN
    elif find_dates(f"on {span.text}", 0):
        kind = Kind.DATE
    elif noun.pos_ == "NUM" and find_amounts(span.text):
        kind = Kind.AMOUNT
    else:
        is_name = noun.pos_ == "PROPN" and not _children(noun, "det")
        kind = Kind.PERSON if is_name and noun.dep_ == "nsubj" else Kind.THING
    return Mention(span.text, kind, span.start_char)
