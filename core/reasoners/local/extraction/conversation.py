"""Reading one batch of messages in order, each in the light of those before it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from core.clock import HOUR_S
from core.reasoners.interface import ExtractionRequest
from core.reasoners.local.extraction.memory import Memory
from core.reasoners.local.extraction.reading import (
    NAMED_KINDS,
    Kind,
    Link,
    Mention,
    Passage,
    Reading,
)
from core.reasoners.local.extraction.references import Referent, Scene
from core.reasoners.local.extraction.sentences import split_sentences
from core.reasoners.local.extraction.statements import StatementWriter
from core.records import Message, Modality, Statement, Term, TermKind
from core.text import name_key

Read = Callable[[Sequence[Passage]], list[Reading]]

# How far back a pronoun or a short answer may reach, outside a thread.
_MAX_TURNS_BACK = 4
_MAX_SILENCE_S = 6 * HOUR_S
_MAX_QUESTION_WORDS = 30
_MAX_BARE_ANSWER_WORDS = 5
_HELD_BY_PEOPLE = frozenset({"email", "phone", "role"})


class Conversation:
    def __init__(self, request: ExtractionRequest, read: Read) -> None:
        self._request = request
        self._read = read
        self._memory = Memory(request)
        self._said = list(request.context)
        self._stated: dict[str, list[Statement]] = {}
        for statement in request.context_statements:
            self._stated.setdefault(statement.message_id, []).append(statement)

    def statements(self) -> list[Statement]:
        messages = self._request.messages
        # One call for the whole batch is several times faster; later calls find these cached.
        self._read([Passage(s) for message in messages for s in split_sentences(message.text)])
        for message in messages:
            self._stated[message.id] = self._statements_of(message)
            for statement in self._stated[message.id]:
                self._memory.learn(statement)
            self._said.append(message)
        return [statement for message in messages for statement in self._stated[message.id]]

    def _statements_of(self, message: Message) -> list[Statement]:
        sentences = split_sentences(message.text)
        if not sentences:
            return []
        history = self._history(message)
        writer = StatementWriter(message, self._request.zone_of(message), self._memory)
        earlier = [referents for past in history if (referents := self._referents(past))]
        if message.topic:
            earlier.insert(0, [self._referent(Term(message.topic), "")])
        found = list(self._answers(message, sentences[0], history, writer))
        answered = {(s.subject.text, s.object.text) for s in found}
        for sentence, reading in self._readings(sentences):
            scene = Scene(message, sentence, reading, tuple(earlier), self._memory)
            stated = [s for link in reading.links if (s := self._state(link, scene, scene, writer))]
            found += [s for s in stated if (s.subject.text, s.object.text) not in answered]
            if referents := self._topics(stated, message) or scene.named():
                earlier = [referents, *earlier[:_MAX_TURNS_BACK]]
        if not found and message.topic and message.topic_relation:
            found = self._bare_answer(message, sentences, writer)
        unique = {(name_key(s.subject.text), s.relation, name_key(s.object.text)): s for s in found}
        return list(unique.values())

    def _readings(self, sentences: list[str]) -> list[tuple[str, Reading]]:
        return list(zip(sentences, self._read([Passage(s) for s in sentences]), strict=True))

    def _state(
        self, link: Link, scene: Scene, asked: Scene, writer: StatementWriter
    ) -> Statement | None:
        if scene.sentence.rstrip("!").endswith("?") and link.modality is not Modality.UNCERTAIN:
            return None
        relation, _ = self._memory.ontology.find(link.label) or (None, False)
        held_by_person = bool(relation and relation.holder_type == "person")
        if link.holder.kind is Kind.IMPLIED:
            held_by_person |= link.label in _HELD_BY_PEOPLE

        def resolve(mention: Mention, wants_person: bool) -> Referent | None:
            where = asked if mention.in_question else scene
            referent = where.resolve(mention, wants_person=wants_person)
            if referent and where is not scene and not referent.source:
                return replace(referent, source=where.message.id)
            return referent

        holder = resolve(link.holder, held_by_person)
        value = resolve(link.value, bool(relation and relation.family == "responsibility"))
        return holder and value and writer.write(link, holder, value, scene.reading.links)

    def _answers(
        self, message: Message, sentence: str, history: list[Message], writer: StatementWriter
    ) -> Iterator[Statement]:
        """What a reply such as "postgres" or "on it" states, together with its question."""
        for turns_back, asker in enumerate(history[:2], 1):
            if asker.author == message.author:
                return
            readings = self._readings(split_sentences(asker.text)[-2:])
            if not any(reading.asks or text.endswith("?") for text, reading in readings):
                continue
            words = " ".join(text for text, _ in readings).split()
            question = " ".join(words[-_MAX_QUESTION_WORDS:])
            (reading,) = self._read([Passage(sentence, question)])
            earlier = [found for past in history[turns_back:] if (found := self._referents(past))]
            in_question = tuple(m for m in reading.mentions if m.in_question)
            asked = Scene(asker, question, Reading(in_question), earlier, self._memory)
            own = replace(reading, mentions=tuple(m for m in reading.mentions if not m.in_question))
            scene = Scene(message, sentence, own, (), self._memory)
            for link in reading.links:
                answers = link.holder.in_question or link.value.in_question
                if answers and (statement := self._state(link, scene, asked, writer)):
                    sources = dict.fromkeys((asker.id, *statement.context_ids))
                    yield replace(statement, context_ids=tuple(sources))
            return

    def _bare_answer(
        self, message: Message, sentences: list[str], writer: StatementWriter
    ) -> list[Statement]:
        """The bot asked for one value, and got little more than that: "Tova", "it's me"."""
        assert message.topic and message.topic_relation
        question = f"what is the {message.topic_relation} of {message.topic}?"
        (reading,) = self._read([Passage(sentences[0], question)])
        values = [m for m in reading.mentions if not m.in_question and m.kind is not Kind.CUE]
        if not values or len(sentences[0].split()) > _MAX_BARE_ANSWER_WORDS or "?" in sentences[0]:
            return []
        value = Scene(message, sentences[0], Reading(), (), self._memory).resolve(values[-1])
        topic = self._referent(Term(message.topic), "")
        link = Link(Mention(topic.name, topic.kind), message.topic_relation, values[-1], 0.9)
        statement = value and writer.write(link, topic, value)
        return [statement] if statement else []

    def _history(self, message: Message) -> list[Message]:
        """The messages that this one may point back to, the latest first."""
        earlier = [said for said in self._said if said.order < message.order]
        thread = [said for said in earlier if message.thread in (said.id, said.thread or said.id)]
        recent = thread or [said for said in earlier if message.at - said.at <= _MAX_SILENCE_S]
        history = recent[: -_MAX_TURNS_BACK - 1 : -1]
        return history + [said for said in thread[:1] if said not in history]

    def _referents(self, message: Message) -> list[Referent]:
        if stated := self._stated.get(message.id):
            found = self._topics(stated, message)
        else:
            found = [
                referent
                for text, reading in reversed(self._readings(split_sentences(message.text)[-2:]))
                for referent in Scene(message, text, reading, (), self._memory).named()
            ]
        return [replace(referent, source=message.id) for referent in found]

    def _topics(self, statements: list[Statement], message: Message) -> list[Referent]:
        """The entities of some statements: the last one's holder first, and the author last."""
        latest_first = statements[::-1]
        terms = [s.subject for s in latest_first] + [s.object for s in latest_first]
        terms.sort(key=lambda term: term.text == message.author_name)
        sources = {t.text: s.context_ids for s in statements for t in (s.subject, s.object)}
        return [
            self._referent(term, next(iter(sources[term.text]), ""))
            for term in terms
            if term.kind is TermKind.ENTITY
        ]

    def _referent(self, term: Term, source: str) -> Referent:
        kind = Kind(term.type) if term.type in NAMED_KINDS else Kind.THING
        return Referent(
            term.text, Kind.PERSON if self._memory.is_person(term.text) else kind, source
        )
