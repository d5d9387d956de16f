"""A team's memory of any size. The work in hand is always the same, and only its past grows."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from core.model.clock import DAY_S
from core.model.records import (
    Channel,
    ChannelKind,
    Claim,
    Decision,
    DecisionKind,
    FactRef,
    Message,
    Person,
    Term,
    TermKind,
    entity_id,
)
from core.model.when import When
from core.search.indexing import catch_up
from core.store.directory import update_directory
from core.store.messages import Lane, Progress
from core.workspace import Workspace
from evals.speed.retrieval import invented_name

NOW = datetime(2026, 3, 4, 10, tzinfo=UTC).timestamp()
# A direct chat for each person, and the private channels, are 500 audiences.
PEOPLE = [Person(f"eval:p{n}", invented_name(n), "UTC") for n in range(100)]
_PRIVATE, _PUBLIC, _MEMBERS = 400, 10, 5
_STORIES_IN_HAND, _IN_HAND_S, _PAST_S = 240, 12 * DAY_S, 730 * DAY_S
_VERBS = ("send", "review", "draft", "order", "test", "book", "sign", "update")
_NOUNS = ("deck", "invoice", "contract", "survey", "plan", "budget", "roster", "brief")
_SORTS = ("migration", "launch", "audit", "service", "report")

Said = tuple[Message, list[Claim]]


def channels() -> list[Channel]:
    chance = random.Random(0)
    ids = [person.id for person in PEOPLE]
    return [
        *(Channel(f"eval:open{n}", f"open{n}", ChannelKind.PUBLIC) for n in range(_PUBLIC)),
        *(
            Channel(f"eval:c{n}", f"c{n}", ChannelKind.PRIVATE, tuple(chance.sample(ids, _MEMBERS)))
            for n in range(_PRIVATE)
        ),
        *(Channel(f"{id_}-chat", "chat", ChannelKind.DIRECT, (id_,)) for id_ in ids),
    ]


@dataclass
class History:
    """Each story is a task, a project, a meeting or a remark. Half are told in public."""

    namespace: str
    questions: list[str] = field(default_factory=list)
    # The messages of the work in hand.
    editable: list[Said] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    claims: int = 0
    messages: int = 0

    def __post_init__(self) -> None:
        self._chance, self._channels = random.Random(1), channels()
        self._people = {person.id: person for person in PEOPLE}

    def told(self, claims: int) -> Iterator[Said]:
        number = 0
        while self.claims < claims:
            for message, stated in self._story(number):
                self.claims, self.messages = self.claims + len(stated), self.messages + 1
                self.editable += [(message, stated)] * (number < _STORIES_IN_HAND)
                yield message, stated
            number += 1

    def _story(self, number: int) -> Iterator[Said]:
        chance, is_past = self._chance, number >= _STORIES_IN_HAND
        at = NOW - (
            40 * DAY_S + chance.random() * _PAST_S if is_past else chance.random() * _IN_HAND_S
        )
        place = chance.choice(self._channels[:_PUBLIC] if chance.random() < 0.5 else self._channels)
        author, other = (
            self._people[chance.choice(place.members or [*self._people])] for _ in "ab"
        )
        day = datetime.fromtimestamp(at + chance.randrange(3, 25) * DAY_S, UTC).date().isoformat()
        first = Message(f"eval:m{number}", place.id, author.id, author.name, at, "")
        last = replace(first, id=f"eval:n{number}", at=min(NOW - 1, at + 9 * DAY_S))
        who = replace(self._name(other.name), type="person", person=other.id)
        project = self._project(number)
        title = f"{chance.choice(_VERBS)} the {invented_name(number // 4)} {chance.choice(_NOUNS)}"
        when = _text(str(When.from_iso(day, zone="UTC")))
        if number % 4 == 0:
            fields = [("title", _text(title)), ("people", who), ("when", when)]
            yield _item(first, f"{other.name} will {title} by {day}", "task", number, fields)
            if is_past or number % 40 == 0:
                state = "done" if is_past else "blocked"
                yield _item(last, f"{title}: {state}", "task", number, [("state", _text(state))])
            question = f"Who will {title}?"
        elif number % 4 == 1:
            facts = [("owner", who), ("deadline", Term(day, TermKind.DATE))]
            facts += [("depends on", self._project(number - 4))] * (number % 12 == 5)
            yield _facts(first, f"{other.name} owns the {project.text}, due {day}", project, facts)
            if is_past or number % 40 == 1:
                state = "done" if is_past else "blocked"
                yield _facts(
                    last, f"The {project.text} is {state}", project, [("status", _text(state))]
                )
            if is_past and number % 28 == 1:
                self._confirm(first, project, who)
            question = (
                f"Who owns the {project.text}?"
                if number % 8 == 1
                else f"What is {other.name} doing?"
            )
        elif number % 4 == 2:
            fields = [("title", _text(f"{project.text} meeting")), ("when", when)]
            yield _item(first, f"The {project.text} meeting is on {day}", "event", number, fields)
            question = f"When is the {project.text} meeting?"
        else:
            tool = self._name(f"{invented_name(200 + chance.randrange(200))} DB")
            yield _facts(first, f"The {project.text} uses {tool.text}", project, [("uses", tool)])
            question = f"What does the {project.text} use?"
        self.questions.append(question)

    def _confirm(self, message: Message, project: Term, owner: Term) -> None:
        fact = FactRef("owner", project.entity, owner.entity, (message.id,))
        asked = Decision(
            f"d-{message.id}", DecisionKind.CONFIRM, message.channel, message.at, (fact,)
        )
        answered = {"answer": "yes", "answered_by": message.author, "answered_at": message.at}
        self.decisions.append(replace(asked, carded=((message.author, message.at),), **answered))

    def _project(self, number: int) -> Term:
        return self._name(f"{invented_name(400 + number // 4)} {_SORTS[number // 4 % len(_SORTS)]}")

    def _name(self, name: str) -> Term:
        return Term(name, entity=entity_id(self.namespace, name))


async def fill(workspace: Workspace, claims: int) -> History:
    await update_directory(workspace, people=PEOPLE, channels=channels())
    history = History(workspace.ledger.namespace)
    told = history.told(claims)
    while page := [said for _, said in zip(range(400), told, strict=False)]:
        async with workspace.writing() as changes:
            for message, stated in page:
                changes.messages[message.id], changes.claims[message.id] = message, stated
                changes.progress[message.id] = Progress(None, index_lane=Lane.IMPORT.value)
    async with workspace.writing() as changes:
        changes.decisions |= {decision.id: decision for decision in history.decisions}
    await catch_up(workspace)
    return history


def _text(words: str) -> Term:
    return Term(words, TermKind.TEXT)


def _facts(message: Message, text: str, subject: Term, facts: list[tuple[str, Term]]) -> Said:
    said = {name: getattr(message, name) for name in ("channel", "author", "author_name", "at")}
    # As people say it: the owner comes first.
    worded = [(end, "owns", subject) if r == "owner" else (subject, r, end) for r, end in facts]
    return replace(message, text=text), [
        Claim(message.id, *fact, position=position, learned_at=message.at, **said)
        for position, fact in enumerate(worded)
    ]


def _item(
    message: Message, text: str, kind: str, number: int, fields: list[tuple[str, Term]]
) -> Said:
    message, claims = _facts(message, text, _text(kind), fields)
    is_update = fields[0][0] != "title"
    return message, [replace(claim, item=f"item{number}", change=is_update) for claim in claims]
