"""The read path: from a question to an answer with sources."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from core.consistency.facts import Fact
from core.conversation import answer_text
from core.conversation.citations import checked
from core.conversation.evidence_pack import Pack, pack
from core.conversation.intake import refusal
from core.memory.evidence import MOST_EVIDENCE, Gathered, Gathering
from core.memory.exchanges import Exchange
from core.memory.question_links import LONGEST_QUESTION
from core.memory.strategy import HYBRID, Strategy
from core.model.items import Item
from core.model.records import Message
from core.model.replies import Reply
from core.reasoners.interface import AnswerRequest, Composition, Question
from core.tools.request import Request

_CITES_A_FACT = 3


@dataclass(frozen=True, slots=True)
class _Attempt:
    gathered: Gathered
    pack: Pack
    composition: Composition

    @property
    def facts(self) -> list[Fact]:
        facts = self.pack.facts
        return [facts[position] for position in self.composition.facts if position < len(facts)]

    @property
    def items(self) -> list[Item]:
        first = len(self.pack.facts)
        return [self.pack.items[at - first] for at in self.composition.facts if at >= first]

    @property
    def messages(self) -> list[Message]:
        return [self.pack.request.messages[position] for position in self.composition.messages]

    @property
    def candidates(self) -> list[str]:
        names = [n for n in dict.fromkeys(self.composition.candidates) if n in self.pack.entities]
        return names if len(names) > 1 and not self.composition.known else []


class Enquiry:
    """The evidence for one message, gathered when it is first wanted, and the answer from it."""

    def __init__(self, request: Request, strategy: Strategy = HYBRID) -> None:
        self._request = request
        self._strategy = strategy
        self._gathering: Gathering | None = None
        self._tier = 1
        self._shown: tuple[Gathered, Pack] | None = None

    @property
    def shown(self) -> AnswerRequest | None:
        """The evidence that was last given."""
        return self._shown[1].request if self._shown else None

    async def evidence(self, look_up: Sequence[str] = (), tier: int | None = None) -> AnswerRequest:
        request = self._request
        self._gathering = gathering = self._gathering or await Gathering.begin(
            request, self._strategy
        )
        while (tier is None or self._tier < tier) and gathering.widen():
            self._tier += 1
        await gathering.look_up(tuple(look_up))
        question = replace(
            question_of(request),
            text=request.message.text[:LONGEST_QUESTION],
            earlier=gathering.background.earlier,
        )
        gathered, budget = await gathering.evidence(), request.workspace.settings.evidence_tokens
        packed = pack(request.view, question, gathered, budget, final=gathering.is_widest)
        self._shown = gathered, packed
        return packed.request

    async def reply(self, request: Request, proposed: Composition) -> Reply:
        """`request` is the one whose changes will be committed."""
        if self._shown is None:
            await self.evidence()
        assert self._shown and self._gathering
        gathered, packed = self._shown
        composition = checked(proposed, packed.request)
        attempt = _Attempt(gathered, packed, composition)
        topic = _topic(request, attempt)
        may_store = not (request.channel.opted_out or request.person.opted_out)
        will_learn = may_store and not refusal(request.workspace, request.message)
        if composition.known and composition.quotes:
            reply = answer_text.in_their_words(request, composition.text, attempt.messages)
        elif composition.known:
            reply = answer_text.answered(
                request, composition.text, attempt.facts, attempt.messages, attempt.items
            )
        elif attempt.candidates:
            reply = answer_text.which_one(request, composition.ambiguous_name, attempt.candidates)
        else:
            reply = answer_text.not_known(request, topic, attempt.messages, will_learn=will_learn)
        cites = _cites(attempt) if composition.known else []
        if may_store:
            exchange = _exchange(request, attempt, cites, topic if will_learn else "")
            repeated_id = self._gathering.background.repeated_id
            request.changes.put(replace(exchange, repeated_id=repeated_id))
        data = {
            "known": composition.known,
            "values": list(composition.values),
            "cites": cites,
            "evidence": _evidence(attempt, cites),
        }
        return replace(reply, kind="answer", data=data)


def question_of(request: Request) -> Question:
    own = request.own_entity()
    name = own.name if own else request.person.name
    return Question(request.workspace.name, request.message.text, name, request.now, request.zone)


def _topic(request: Request, attempt: _Attempt) -> str:
    """The name to ask about, if the audience really has never heard it."""
    name = attempt.composition.unknown_name
    if attempt.composition.known or attempt.candidates or request.view.entities.named(name):
        return ""
    return name


def _cites(attempt: _Attempt) -> list[str]:
    """The messages that give the answer come first."""
    stated = (id_ for fact in reversed(attempt.facts) for id_ in fact.message_ids[:_CITES_A_FACT])
    of_items = (id_ for item in attempt.items for id_ in item.message_ids[::-1][:_CITES_A_FACT])
    return list(dict.fromkeys([*stated, *of_items, *(message.id for message in attempt.messages)]))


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
