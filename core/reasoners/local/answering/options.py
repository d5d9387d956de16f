"""The replies that could be given to a question: the facts' answer, a value, or a quotation."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from core.consistency.facts import State
from core.consistency.ontology import Policy
from core.consistency.wording import show_term
from core.model.clock import local_time
from core.model.records import Message
from core.model.text import listed, name_key
from core.reasoners.english.times import find_days
from core.reasoners.interface import AnswerRequest, Composition, Find, KnownFact
from core.reasoners.local.answering.clues import CORRECTS, Clues, Reading
from core.reasoners.local.answering.excerpt import excerpt_for
from core.reasoners.local.answering.findings import capitalised
from core.reasoners.local.answering.question_forms import Ask, Role, Wanted
from core.reasoners.local.answering.spans import SpanReader
from core.reasoners.local.answering.values import Offers, Value, keys_of, lists_in

# Facts that fit this well are the answer, unless a message corrects them.
SURE_COST = 0.25
_SPELL = re.compile(r"\b(?:today|tonight|tomorrow|(?:this|next) (?:week|weekend|month))\b", re.I)
_STANDING = (State.CURRENT, State.FUTURE)
_PRECISE = (Wanted.PERSON, Wanted.DATE, Wanted.AMOUNT, Wanted.COUNT)
_AGENTS = ("person", "organisation")
# A long message says much besides the one thing in it that no longer stands.
_LONG_MESSAGE = 200
# Another line is shown beside one if it brings this much more of the question.
_WORTH_SHOWING = 0.25
_LEADING = 6


@dataclass(frozen=True, slots=True)
class Option:
    reply: Composition
    clues: Clues
    # The position of the message that it rests on. None for facts whose message was not read.
    source: int | None


@dataclass(frozen=True, slots=True)
class Options:
    """Each line is one quotation, and is scored twice: for its bearing, and as a whole answer."""

    quotes: tuple[Option, ...] = ()
    answers: tuple[Option, ...] = ()
    # It asks who, when or how many, so that a quotation alone is not yet the answer.
    wants_a_value: bool = False
    wants_a_reason: bool = False


def options_for(
    request: AnswerRequest, ask: Ask, found: Composition | None, cost: float, reader: SpanReader
) -> Options:
    """`found` is what the facts give, by a chain of that `cost`."""
    positions = {message.id: n for n, message in enumerate(request.messages)}
    stated = [request.facts[n].message_ids for n in reversed(found.facts if found else ())]
    sources = [positions[ids[0]] for ids in stated[:2] if ids and ids[0] in positions]
    later = _said_since(request, ask)
    unsound = {} if later else _unsound(request, ask)
    hidden = later - set(sources)
    hidden |= {
        n
        for n, message in enumerate(request.messages)
        if message.id in unsound and len(message.text) <= _LONG_MESSAGE and n not in sources
    }
    hidden |= _about_others(request, ask) - set(sources)
    finds = [_without(find, hidden) for find in request.finds if find.position not in hidden]
    excerpt = excerpt_for(request, ask, finds, reader, sources)
    if not excerpt.lines:
        return Options(answers=(Option(found, _of_facts(found, cost), None),) if found else ())
    marks = reader.read(excerpt.question, [word for line in excerpt.lines for word in line.shown])
    reading = Reading(request, ask, excerpt, marks)
    asked = reading.of_question() | {"facts answer": found is not None}
    backed = keys_of(found.values) if found else frozenset()
    sorts = {keys_of([name]): sort for fact in request.facts for name, sort in _ends(fact)}
    passed = {
        keys_of([n]) for k in (found.facts if found else ()) for n, _ in _ends(request.facts[k])
    }
    read = {id_ for fact in request.facts for id_ in fact.message_ids}
    quotes, answers = [], []
    for n, line in enumerate(excerpt.lines):
        position, shown = line.find.position, _with_context(reading, n)
        own = asked | reading.of_line(n) | {"states the facts": position in sources[:1]}
        own |= {"gave facts": line.message.id in read}
        quotes.append(Option(Composition(True, messages=shown, quotes=True), own, position))
        offers = Offers(line, ask, excerpt.people, request.question.timezone)
        if found and cost > SURE_COST and position in sources[:1]:
            found = None if offers.is_a_fragment(found.values) else found
        is_idle = _has_lapsed(request, ask, line.message) or reading.is_off_topic(n)
        values = () if is_idle else offers.values(reading.spans(n))
        for value in (value for value in values if not reading.is_former(n, value)):
            texts = tuple(dict.fromkeys(term.text for term in value.terms))
            keys = keys_of(texts)
            if not any(old <= keys or keys <= old for old in unsound.get(line.message.id, ())):
                clues = own | reading.of_value(n, value)
                clues |= {"agrees with facts": keys == backed, "known": keys in sorts}
                clues |= {"on the facts' way": keys in passed and keys != backed}
                clues |= {"no person": ask.wanted is Wanted.PERSON and _is_a_thing(value, sorts)}
                clues |= {"part of a list": offers.is_in_a_list(value)}
                text = capitalised(f"{listed([show_term(term) for term in value.terms])}.")
                answers.append(Option(Composition(True, text, texts, (), shown), clues, position))
    votes = Counter(key for key, _ in {(keys_of(a.reply.values), a.source) for a in answers})
    for answer in answers:
        answer.clues["said again"] = votes[keys_of(answer.reply.values)] > 1
    if found:
        # It has the clues of its message, and of the same value there if the reader marked it.
        alike = [a for a in answers if backed & keys_of(a.reply.values)] + quotes
        twin = next((each for each in alike if each.source in sources[:1]), None)
        clues = (twin.clues if twin else asked) | _of_facts(found, cost)
        answers.append(Option(found, clues, twin.source if twin else None))
    wants_a_value = ask.wanted in _PRECISE or any(word.focus for word in ask.words)
    return Options(tuple(quotes), tuple(answers), wants_a_value, ask.wanted is Wanted.CAUSE)


def may_be_overtaken(request: AnswerRequest, ask: Ask, found: Composition) -> bool:
    """Whether the facts' own message lists more, or a later one may correct it."""
    if ask.past or not found.facts or ask.wanted in (Wanted.TRUTH, Wanted.COUNT):
        return False
    said_at = request.facts[found.facts[-1]].said_at
    cited = {id_ for n in found.facts for id_ in request.facts[n].message_ids}
    given = keys_of(found.values)
    listings = (each for m in request.messages if m.id in cited for each in lists_in(m.text))
    for listing in listings if _takes_many(request, found) else ():
        if given & keys_of(listing) and len(listing) > len(found.values):
            return True
    read = {id_ for fact in request.facts for id_ in fact.message_ids}
    return any(
        message.at > said_at and (message.id not in read or CORRECTS.search(message.text))
        for message in (request.messages[find.position] for find in request.finds[:3])
        if message.id not in cited and message.id not in request.superseded
    )


def corrects(request: AnswerRequest, chosen: Composition, found: Composition) -> bool:
    """Whether the chosen reply completes the facts' list, or has its value from a later message."""
    said_at = max((request.facts[n].said_at for n in found.facts[-1:]), default=0.0)
    is_later = any(request.messages[n].at > said_at for n in chosen.messages)
    is_fuller = len(chosen.values) > len(found.values) and keys_of(found.values) < keys_of(
        chosen.values
    )
    return (
        (is_later or (is_fuller and _takes_many(request, found)))
        and bool(chosen.values)
        and not chosen.quotes
    )


def _takes_many(request: AnswerRequest, found: Composition) -> bool:
    names = {request.facts[n].relation for n in found.facts[-1:]}
    return any(each.name in names and each.policy is Policy.MANY for each in request.relations)


def _ends(fact: KnownFact) -> tuple[tuple[str, str], ...]:
    return (fact.holder, fact.holder_type), (fact.value.text, fact.value.type)


def _is_a_thing(value: Value, sorts: dict[frozenset[str], str]) -> bool:
    name = value.terms[0].text
    sort = sorts.get(keys_of([name]))
    return value.sort != "person" and (name.islower() if not sort else sort not in _AGENTS)


def _of_facts(found: Composition, cost: float) -> Clues:
    return {
        "from facts": 1,
        "facts fit": 1 - cost,
        "facts fit well": cost <= 0.3,
        "facts used": min(len(found.facts), 4) / 4,
        "facts list": len(found.values) > 1,
    }


def _unsound(request: AnswerRequest, ask: Ask) -> dict[str, list[frozenset[str]]]:
    """The messages that no longer stand, or never did, with the values that they gave."""
    if ask.wanted is Wanted.CAUSE and ask.past:
        # The reason for a change stands, though the value has changed again.
        return {}
    looks_back = ask.past and any(word.role is Role.DATE for word in ask.words)
    unsound: dict[str, list[frozenset[str]]] = {id_: [] for id_ in request.superseded}
    for fact in request.facts:
        for id_ in fact.message_ids:
            if fact.state == State.PAST and looks_back:
                unsound.pop(id_, None)
            elif fact.state not in _STANDING and (id_ in unsound or fact.state == State.PENDING):
                unsound.setdefault(id_, []).append(keys_of([fact.value.text]))
    return unsound


def _said_since(request: AnswerRequest, ask: Ask) -> set[int]:
    """For a question about a past day whose answer has changed: the messages after that day."""
    days = [word.days[0][1] for word in ask.words if word.role is Role.DATE]
    if not (ask.past and days) or ask.wanted is Wanted.CAUSE:
        return set()
    zone, messages = request.question.timezone, request.messages
    later = {n for n, said in enumerate(messages) if local_time(said.at, zone).date() > days[-1]}
    earlier = (messages[f.position] for f in request.finds[:_LEADING] if f.position not in later)
    return later if any(message.id in request.superseded for message in earlier) else set()


def _about_others(request: AnswerRequest, ask: Ask) -> set[int]:
    """The messages whose facts are all about other people than the one who is asked about."""
    if any(word.after in ("'s", "my") or word.described for word in ask.words):
        return set()
    ends = {name for fact in request.facts for name, sort in _ends(fact) if sort == "person"}
    meant = set(name_key(f"- {ask.text}").split()) & {w for n in ends for w in name_key(n).split()}
    is_self = "i" in ask.tokens and not meant and sum(bool(w.weight) for w in ask.words) <= 2
    own = name_key(request.question.asker_name)
    holders: dict[str, set[str]] = defaultdict(set)
    for fact in request.facts:
        for id_ in fact.message_ids:
            holders[id_].add(name_key(fact.holder) if fact.holder_type == "person" else own)

    def is_elsewhere(message: Message) -> bool:
        said = name_key(f"- {message.author_name} {message.text}").split()
        is_about_others = message.id in holders and own not in holders[message.id]
        return is_about_others and (is_self or (bool(meant) and meant.isdisjoint(said)))

    return {n for n, message in enumerate(request.messages) if is_elsewhere(message)}


def _has_lapsed(request: AnswerRequest, ask: Ask, message: Message) -> bool:
    """Who was on call "this week", a month ago, is not who is on call."""
    if ask.past or ask.wanted not in (Wanted.PERSON, Wanted.PLACE):
        return False
    now, zone = request.question.now, request.question.timezone
    spells = find_days(" , ".join(_SPELL.findall(message.text)), message.at, zone)
    return bool(spells) and all(spell.when.ends_at < now for spell in spells)


def _without(find: Find, hidden: set[int]) -> Find:
    before, after = (tuple(n for n in run if n not in hidden) for run in (find.before, find.after))
    return Find(find.position, before, after)


def _with_context(reading: Reading, n: int) -> tuple[int, ...]:
    """A line, after what it answers or leans on, and before its reply or its correction."""
    lines, after = reading.lines, reading.after(n)
    shown = {n}
    for other in (reading.before(n), reading.bridge(n)):
        if (
            other is not None
            and reading.cover(*shown, other) > reading.cover(*shown) + _WORTH_SHOWING
        ):
            shown.add(other)
            break
    if after is not None:
        is_same_author = lines[after].message.author == lines[n].message.author
        corrects = is_same_author and CORRECTS.match(lines[after].message.text)
        if corrects or (reading.asks(n) and not is_same_author):
            shown.add(after)
    return tuple(lines[k].find.position for k in sorted(shown))
