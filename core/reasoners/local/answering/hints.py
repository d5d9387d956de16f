"""Requests with no question in them: "the tablet has lost the office wifi"."""

from core.model.placeholders import has_stand_in
from core.model.records import TermKind
from core.model.text import name_words
from core.reasoners.interface import Composition
from core.reasoners.local.answering.findings import capitalised, citing, sentence_of
from core.reasoners.local.answering.meaning import is_attribute
from core.reasoners.local.answering.options import may_be_overtaken
from core.reasoners.local.answering.question_forms import WH_WORDS, Ask, Wanted
from core.reasoners.local.answering.web import Edge, Web

_FOR_A_SECRET = frozenset(name_words("number code password pin combination combo"))


def implied_by(web: Web, ask: Ask) -> Composition | None:
    """The one thing that is known of what it names."""
    if ask.wanted is Wanted.TRUTH or WH_WORDS.intersection(ask.tokens):
        return None
    said = set(name_words(ask.text))
    edges = [
        edge
        for node in web.nodes.values()
        if node.kind is TermKind.ENTITY and not node.is_agent
        for edge in web.around[node]
        if edge.holder is node and edge.fact and edge.fact.state == "current"
    ]
    named = [edge for edge in edges if said.issuperset(name_words(edge.holder.name) or [""])]
    # People say "the wifi" of the only one that they have told.
    secrets = [e for e in edges if _is_secret(e) and name_words(e.holder.name)[-1] in said]
    fitting = [edge for edge in secrets if edge in named] or secrets or named
    if len(fitting) != 1 or _asks_for_more(ask, fitting[0]):
        return None
    found = citing(fitting, capitalised(f"{sentence_of(fitting[0])}."), [fitting[0].value.name])
    return None if may_be_overtaken(web.request, ask, found) else found


def _is_secret(edge: Edge) -> bool:
    return has_stand_in(edge.value.name) and bool(name_words(edge.holder.name))


def _asks_for_more(ask: Ask, edge: Edge) -> bool:
    """As "Kelp's budget", "the wifi bill" and "the guest wifi" do."""
    own = set(name_words(f"{edge.holder.name} {edge.name}"))
    own |= _FOR_A_SECRET if _is_secret(edge) else set()
    last = name_words(edge.holder.name)[-1]
    heads = [word for word in ask.words if last in name_words(word.text)]
    return any(
        is_attribute(word.roots)
        or any(
            0 < word.start - head.end <= len("'s ") or word.end + 1 == head.start for head in heads
        )
        for word in ask.words
        if word.weight and not own.issuperset(name_words(word.text))
    )
