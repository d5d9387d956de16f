"""Put an answer into words: the answer, then who said it and when, then any doubts."""

from collections.abc import Iterator

from core.consistency.confidence import confidence
from core.consistency.facts import Fact, Slot, State
from core.consistency.ontology import Policy
from core.consistency.wording import sentence, source, sourced
from core.conversation.item_evidence import source_line
from core.memory.follow_ups import with_name
from core.model.clock import DAY_S
from core.model.items import Item
from core.model.records import DecisionKind, Message
from core.model.replies import Button, Line, Reply, Span, line, say
from core.model.text import listed, name_key
from core.tools.arguments import near_names
from core.tools.request import Request
from core.tools.sources import dated, day_text, quoted, reported, standing_note

# For a quoted message. A fact has a confidence instead.
_OLD_AFTER_S = 90 * DAY_S
_MOST_SOURCES = 8
_MOST_DOUBTS = 4
_MOST_BUTTONS = 5


def answered(
    request: Request, text: str, facts: list[Fact], messages: list[Message], items: list[Item]
) -> Reply:
    told = {id_ for item in items for id_ in item.message_ids}
    messages = [message for message in messages if message.id not in told]
    lines = [*map(line, text.splitlines()), *_sources(request, text, facts, messages)]
    lines += (source_line(item, request.now, request.zone) for item in items)
    doubts = list(dict.fromkeys(_doubts(request, facts, messages)))
    return say(*lines, *doubts[:_MOST_DOUBTS])


def in_their_words(request: Request, remark: str, messages: list[Message]) -> Reply:
    """In the order said, so that a correction follows what it corrects."""
    said = sorted(messages, key=lambda message: message.order)
    return say(*(reported(request, message) for message in said), *map(line, remark.splitlines()))


def not_known(
    request: Request, unknown_name: str, closest: list[Message], *, will_learn: bool
) -> Reply:
    if closest and not unknown_name:
        those = "That is" if len(closest) == 1 else "Those are"
        doubt = f"{those} the closest I found, and may not answer it."
        return in_their_words(request, doubt, closest)
    if not unknown_name:
        return say("I don't know. I found nothing about that.")
    near = near_names(request.view, unknown_name)
    parts = [f"I don't know anything about “{unknown_name}”."]
    if near:
        parts.append(f"Did you mean {listed([entity.name for entity in near], 'or')}?")
    if will_learn:
        parts.append("If not, what is it?" if near else "What is it?")
        parts.append("Tell me and I'll remember.")
    return say(" ".join(parts), buttons=_choices(request, unknown_name, [e.name for e in near]))


def which_one(request: Request, words: str, names: list[str]) -> Reply:
    names = names[:_MOST_BUTTONS]
    return say(
        f"Which do you mean: {listed(names, 'or')}?", buttons=_choices(request, words, names)
    )


def _choices(request: Request, words: str, names: list[str]) -> tuple[Button, ...]:
    """Buttons that each ask the question again, with one name in full."""
    question = request.message.text.rstrip("?？ ")
    buttons = []
    for number, name in enumerate(names, 1):
        again = with_name(question, words, name) or f"{question} for {name}"
        buttons.append(Button(str(number), name, f"{again}?"))
    return tuple(buttons)


def _sources(request: Request, text: str, facts: list[Fact], messages: list[Message]) -> list[Line]:
    view, zone = request.view, request.zone
    said_it_all = len(facts) == 1 and name_key(sentence(view, facts[0])) in name_key(text)
    if said_it_all and not messages:
        return [(*line("— ", source(facts[0].sources[0], zone)), *standing_note(request, facts[0]))]
    lines = [dated(request, fact) for fact in facts]
    stated = {id_ for fact in facts for id_ in fact.message_ids}
    about = f"{text} {request.message.text}"
    lines += [quoted(message, zone, about) for message in messages if message.id not in stated]
    if len(lines) > _MOST_SOURCES:
        return [*lines[:_MOST_SOURCES], line(f"…and {len(lines) - _MOST_SOURCES} more: ask `why`.")]
    return lines


def _doubts(request: Request, facts: list[Fact], messages: list[Message]) -> Iterator[Line]:
    view, now = request.view, request.now
    current = [fact for fact in facts if fact.holds(now)]
    weighed = [confidence(view, fact, now) for fact in current]
    if any(fact.standing in (State.UNCERTAIN, State.HYPOTHETICAL) for fact in facts):
        yield line("This is uncertain: nobody has confirmed it.")
    elif any(each.doubtful for each in weighed):
        yield line("This is uncertain: I may have misread the message.")
    for slot in dict.fromkeys(fact.slot for fact in current):
        policy = view.relations.get(slot.relation).policy
        if policy is Policy.OPINION:
            yield from _split(request, slot, current)
        elif policy is not Policy.MANY:
            yield from _rivals(request, slot, facts)
    # A path is as old as its oldest link.
    said = [each.said_at for each in weighed if each.stale]
    said += [m.at for m in messages[:1] if not facts and now - m.at > _OLD_AFTER_S]
    if said:
        yield line(f"This may be out of date: it was last said on {day_text(request, min(said))}.")


def _rivals(request: Request, slot: Slot, cited: list[Fact]) -> Iterator[Line]:
    view = request.view
    for fact in view.timeline(slot).facts:
        state = fact.state(request.now)
        if state is State.PENDING:
            label = "Awaiting a decision" if _is_being_decided(request, fact) else "Disputed"
            yield (*_remark(request, label, fact), Span(". See `pending`."))
        elif state is State.UNCERTAIN and fact not in cited:
            yield _remark(request, "Not confirmed", fact)
        elif state is State.FUTURE and fact not in cited and fact.start < fact.end:
            yield _remark(request, f"From {day_text(request, fact.start)}", fact)


def _is_being_decided(request: Request, fact: Fact) -> bool:
    return any(
        decision.kind is DecisionKind.CARDINALITY and decision.answer is None
        for id_ in fact.message_ids
        for decision in request.view.records.decisions("message", id_)
    )


def _split(request: Request, slot: Slot, cited: list[Fact]) -> Iterator[Line]:
    """How the people who have a view divide, and a differing view that the answer left out."""
    views = request.view.timeline(slot).at(request.now)
    stances = {fact.sources[0].author: fact.sources[0].stance for fact in views}
    count = list(stances.values()).count
    if count(1) and count(-1):
        undecided = f", {count(0)} neither" if count(0) else ""
        yield line(f"Views differ: {count(1)} for, {count(-1)} against{undecided}.")
    elif len(stances) > 1 and count(0) and len({f.key for f in views if f in cited}) > 1:
        yield line("People see this differently.")


def _remark(request: Request, label: str, fact: Fact) -> Line:
    return sourced(request.view, fact, request.zone, f"{label}: ")
