"""A model's own words for tools' results, with what those results must not lose."""

from collections.abc import Sequence
from dataclasses import replace

from core.model.replies import Button, Line, Reply, Span, line, say
from core.reasoners.interface import Outcome
from core.search.terms import terms_of

_MOST_LINKS = 8
_IN_PART = "That covers only the first part. Say `more` to go on."

# A link in a tool's result, with the terms of its line.
_Row = tuple[Span, set[str]]


def worded(outcome: Outcome, results: Sequence[Reply]) -> Reply:
    """It keeps their sources and the last one's buttons, and says if pages were left unread."""
    lines = _linked(outcome.words, results)
    buttons = results[-1].buttons if results else ()
    if results and next_page(results[-1]):
        lines.append(line(_IN_PART))
    reply = say(*lines, buttons=buttons)
    if not outcome.answers:
        return reply
    cites = list(dict.fromkeys(id_ for each in results for id_ in each.data.get("cites", ())))
    data = {"known": True, "values": list(outcome.values), "cites": cites, "evidence": cites}
    return replace(reply, kind="answer", data=data)


def next_page(reply: Reply) -> Button | None:
    return next((button for button in reply.buttons if button.option == "more"), None)


def _linked(words: str, results: Sequence[Reply]) -> list[Line]:
    """Each point with the link of the row that it is most like, or else the links at the end."""
    rows = [
        (span, set(terms_of("".join(s.text for s in row if not s.url))))
        for reply in results
        for row in reply.lines
        for span in row
        if span.url
    ]
    texts = words.splitlines()
    own = {text: _most_like(text, rows) for text in texts if text.startswith("• ")}
    lines = [line(text, " — ", link) if (link := own.get(text)) else line(text) for text in texts]
    if own and all(own.values()):
        return lines
    return lines + _links(" ".join(text for text in texts if not own.get(text)), rows)


def _most_like(point: str, rows: Sequence[_Row]) -> Span | None:
    wanted = set(terms_of(point))
    link, terms = max(rows, key=lambda row: len(wanted & row[1]), default=(None, set[str]()))
    return link if len(wanted & terms) >= max(2, len(wanted) / 3) else None


def _links(words: str, rows: Sequence[_Row]) -> list[Line]:
    """The links of the rows that the words are most like."""
    wanted = set(terms_of(words))
    shared = {span: len(wanted & terms) for span, terms in rows}
    # In a translation no row need share a word.
    least = max(shared.values(), default=0) / 2
    best = sorted((s for s in shared if shared[s] >= least), key=lambda span: -shared[span])
    parts = [part for span in best[:_MOST_LINKS] for part in (Span(" · "), span)]
    return [line("— ", *parts[1:])] if parts else []
