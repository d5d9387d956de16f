"""The read path: from a question to an answer with sources."""

from dataclasses import dataclass, replace

import structlog

from core.consistency.facts import Fact
from core.conversation import answer_text
from core.conversation.citations import checked
from core.conversation.evidence_pack import Pack, pack
from core.conversation.intake import refusal
from core.memory.evidence import MOST_EVIDENCE, Gathered, Gathering
from core.memory.exchanges import Exchange
from core.memory.question_links import LONGEST_QUESTION
from core.memory.strategy import HYBRID, Strategy
from core.model.errors import CairnError, StoreError
from core.model.records import Message
from core.model.replies import Reply, line
from core.reasoners.interface import Composition, Question, Reasoner
from core.tools.request import Request

log = structlog.get_logger()

_FALLBACK_NOTE = "The language model is not available, so the local reasoner answered."
_CITES_A_FACT = 3


@dataclass(frozen=True, slots=True)
class _Attempt:
    gathered: Gathered
    pack: Pack
    composition: Composition

    @property
    def facts(self) -> list[Fact]:
        return [self.pack.facts[position] for position in self.composition.facts]

    @property
    def messages(self) -> list[Message]:
        return [self.pack.request.messages[position] for position in self.composition.messages]

    @property
    def candidates(self) -> list[str]:
        names = [n for n in dict.fromkeys(self.composition.candidates) if n in self.pack.entities]
        return names if len(names) > 1 and not self.composition.known else []


async def answer_question(request: Request, strategy: Strategy = HYBRID) -> Reply:
    """Answer `request.message` from what `request.audience` may read."""
    services = request.workspace.services
    gathering = await Gathering.begin(request, strategy)
    notes = []
    try:
        attempt = await _reason(request, gathering, services.reasoner)
    except StoreError:
        raise
    except CairnError as error:
        if services.fallback is services.reasoner:
            raise
        log.warning("answering locally", error=type(error).__name__)
        attempt = await _reason(request, gathering, services.fallback)
        notes.append(line(_FALLBACK_NOTE))

    composition, topic = attempt.composition, _topic(request, attempt)
    may_store = not (request.channel.opted_out or request.person.opted_out)
    will_learn = may_store and not refusal(request.workspace, request.message)
    if composition.known:
        reply = answer_text.answered(request, composition.text, attempt.facts, attempt.messages)
    elif attempt.candidates:
        reply = answer_text.which_one(request, composition.ambiguous_name, attempt.candidates)
    else:
        reply = answer_text.not_known(request, topic, attempt.messages, will_learn=will_learn)
    cites = _cites(attempt) if composition.known else []
    if may_store:
        exchange = _exchange(request, attempt, cites, topic if will_learn else "")
        request.changes.put(replace(exchange, repeated_id=gathering.background.repeated_id))
    data = {
        "known": composition.known,
        "values": list(composition.values),
        "cites": cites,
        "evidence": _evidence(attempt, cites),
    }
    return replace(reply, lines=(*reply.lines, *notes), kind="answer", data=data)


async def _reason(request: Request, gathering: Gathering, reasoner: Reasoner) -> _Attempt:
    """Widen while there is no answer. A model that costs money sees every tier at once."""
    if not reasoner.remote:
        attempt = await _attempt(request, gathering, reasoner, final=gathering.is_widest)
        while not attempt.composition.known and gathering.widen():
            attempt = await _attempt(request, gathering, reasoner, final=gathering.is_widest)
        return attempt
    while gathering.widen():
        pass
    attempt = await _attempt(request, gathering, reasoner, final=False)
    if attempt.composition.known or not attempt.composition.look_up:
        return attempt
    await gathering.look_up(attempt.composition.look_up)
    return await _attempt(request, gathering, reasoner, final=True, unless_same_as=attempt)


async def _attempt(
    request: Request,
    gathering: Gathering,
    reasoner: Reasoner,
    *,
    final: bool,
    unless_same_as: _Attempt | None = None,
) -> _Attempt:
    own = request.own_entity()
    question = Question(
        request.workspace.name,
        request.message.text[:LONGEST_QUESTION],
        own.name if own else request.person.name,
        request.now,
        request.zone,
        gathering.background.earlier,
    )
    gathered = await gathering.evidence()
    budget = request.workspace.settings.evidence_tokens
    packed = pack(request.view, question, gathered, budget, final=final)
    if unless_same_as and not _shows_more(packed, unless_same_as.pack):
        return unless_same_as
    composition = checked(await reasoner.compose(packed.request), packed.request)
    return _Attempt(gathered, packed, composition)


def _shows_more(new: Pack, old: Pack) -> bool:
    seen = {message.id for message in old.request.messages}
    return any(message.id not in seen for message in new.request.messages) or any(
        fact not in old.facts for fact in new.facts
    )


def _topic(request: Request, attempt: _Attempt) -> str:
    """The name to ask about, if the audience really has never heard it."""
    name = attempt.composition.unknown_name
    if attempt.composition.known or attempt.candidates or request.view.entities.named(name):
        return ""
    return name


def _cites(attempt: _Attempt) -> list[str]:
    """The messages that give the answer come first."""
    stated = (id_ for fact in reversed(attempt.facts) for id_ in fact.message_ids[:_CITES_A_FACT])
    return list(dict.fromkeys([*stated, *(message.id for message in attempt.messages)]))


def _evidence(attempt: _Attempt, cites: list[str]) -> list[str]:
    standing = [id_ for id_ in cites if id_ not in attempt.gathered.superseded]
    found = [id_ for id_ in attempt.gathered.message_ids if id_ not in standing]
    replaced = [id_ for id_ in cites if id_ not in standing and id_ not in found]
    return [*standing, *found[: max(0, MOST_EVIDENCE - len(standing) - len(replaced))], *replaced][
        :MOST_EVIDENCE
    ]


def _exchange(request: Request, attempt: _Attempt, cites: list[str], topic: str) -> Exchange:
    view, values = request.view, attempt.composition.values
    # "It" is most likely what the last step was about, and then whatever else was named.
    ends = [end for fact in reversed(attempt.facts) for end in (fact.slot.holder, fact.key)]
    entities = map(view.entities.get, dict.fromkeys(ends or attempt.gathered.entities[:2]))
    return replace(
        Exchange.opened_by(request.message),
        subjects=tuple(e.id for e in entities if e and e.name not in values and not topic),
        facts=tuple(fact.ref for fact in attempt.facts),
        cites=tuple(cites),
        values=values,
        topic=topic or None,
    )
