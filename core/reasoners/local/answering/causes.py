"""Answer "why" from the reason that a message gives."""

import re

from core.model.text import name_words
from core.reasoners.interface import Composition
from core.reasoners.local.answering import history
from core.reasoners.local.answering.findings import capitalised
from core.reasoners.local.answering.meaning import CHANGING
from core.reasoners.local.answering.question_forms import Ask, Role
from core.reasoners.local.answering.quoting import covered
from core.reasoners.local.answering.sentences import Sentence
from core.reasoners.local.answering.solving import Solver

_BECAUSE = re.compile(
    r"\b(?:because(?: of)?|cos|coz|bc|due to|owing to|thanks to|caused by|on account of|since"
    r"|as(?= (?:the|we|they|it|he|she|i)\b)|the reason (?:is|was)(?: that)?)\b,? "
    r"(?P<cause>[^.;!?]+)",
    re.IGNORECASE,
)
_THEREFORE = re.compile(
    r"(?<![^.;!?])(?P<cause>[^.;!?]+?),? (?:so|which is why|that's why|hence)\b", re.I
)
_ASIDE = re.compile(r"(?:,|:| -| —|;) (?P<cause>\w+ \w+ [^.;!?]+)")
_ENOUGH = 0.75


def cause(solver: Solver, ask: Ask, sentences: list[Sentence]) -> Composition | None:
    """The reason that was given with a change, or in any sentence that has the question's words."""
    request = solver.web.request
    stating: dict[str, int] = {}
    if found := history.changed_slot(solver, ask, ask.having(CHANGING)):
        # A slip may be any change of date, but "why is it blocked?" is about the present state.
        steps = found[1][1:] if ask.having(CHANGING) else found[1][-1:]
        stating = {id_: s.position for s in steps if s.fact for id_ in s.fact.message_ids}
    earlier = request.question.earlier
    is_bare = any(word.role is Role.PRONOUN for word in ask.words)
    subject = earlier.subjects[:1] if earlier and is_bare else ()
    about = [
        sentence
        for sentence in sentences
        if sentence.message.id in stating
        or (
            covered(ask.words, f"{sentence.message.author_name} {sentence.text}") >= _ENOUGH
            and all(set(name_words(n)) & set(name_words(sentence.message.text)) for n in subject)
            and sentence.message.id not in request.superseded
        )
    ]
    about.sort(key=lambda sentence: (sentence.message.id not in stating, -sentence.message.at))
    for pattern in (_BECAUSE, _THEREFORE, _ASIDE):
        # What merely follows a comma is a reason only beside the change itself.
        for sentence in (s for s in about if pattern is not _ASIDE or s.message.id in stating):
            match = None if sentence.text.endswith("?") else pattern.search(sentence.text)
            if match and covered(ask.words, match["cause"]) < _ENOUGH:
                facts = (stating[sentence.message.id],) if sentence.message.id in stating else ()
                reason = match["cause"].strip()
                text = capitalised(f"{reason}.")
                return Composition(True, text, (reason,), facts, (sentence.position,))
    return None
