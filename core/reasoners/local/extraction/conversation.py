"""Reading one batch of messages in order, each in the light of those before it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from core.model.clock import HOUR_S
from core.model.items import ItemReading
from core.model.records import Message, Statement, Term, TermKind
from core.model.text import name_key
from core.reasoners.interface import ExtractionRequest
from core.reasoners.local.extraction.board import Board
from core.reasoners.local.extraction.items import ItemWriter
from core.reasoners.local.extraction.layout import voiced_sentences
from core.reasoners.local.extraction.matching import Matcher, continues
from core.reasoners.local.extraction.memory import Memory
from core.reasoners.local.extraction.note_lines import subject_of_line
from core.reasoners.local.extraction.reading import (
    MIN_CONFIDENCE,
    NAMED_KINDS,
    Kind,
    Link,
    Mention,
    Passage,
    Reading,
)
from core.reasoners.local.extraction.reconciling import (
    is_news,
    links_of,
    reconciled,
    side_by_side,
    stated_of_known,
)
from core.reasoners.local.extraction.references import Referent, Scene
from core.reasoners.local.extraction.said import Said
from core.reasoners.local.extraction.sentences import (
    MAX_SENTENCE_WORDS,
    split_sentences,
    split_words,
)
from core.reasoners.local.extraction.statements import StatementWriter

Read = Callable[[Sequence[Passage]], list[Reading]]

# How far back a pronoun or a short answer may reach, outside a thread.
_MAX_TURNS_BACK = 4
_MAX_ITEM_TURNS_BACK = 6
_MAX_SILENCE_S = 6 * HOUR_S
_MAX_CLAUSES_OF_NEWS = 20
_FLOOD_MESSAGES, _FLOOD_SENTENCES, _FLOOD_NEWS = 8, 20, 0.25
_OWN_REPORT = re.compile(r"(?i)(?:\w+,? )?(?:blocked|stuck|waiting|done|finished|parked)\b")
_MAX_RECALLED_CHARACTERS = 2000
_MAX_QUESTION_WORDS = 30
_HELD_BY_PEOPLE = frozenset({"email", "phone", "role", "likes", "dislikes", "allergic to"})
# The more that was said in between, the likelier that the talk has moved on.
_TRUST_A_WORD_BETWEEN = 0.985


def passages_in(messages: Sequence[Message]) -> list[Passage]:
    return [Passage(sentence) for message in messages for _, sentence in voiced_sentences(message)]


class Conversation:
    def __init__(self, request: ExtractionRequest, read: Read) -> None:
        self._request = request
        self._read = read
        self._memory = Memory(request)
        self._board = Board(request.items)
        self._said = list(request.context)
        self._clauses: dict[str, list[Said]] = {}
        self._stated: dict[str, list[Statement]] = {}
        for statement in request.context_statements:
            if not statement.item:
                self._stated.setdefault(statement.message_id, []).append(statement)

    def extract(self) -> list[Statement | ItemReading]:
        # One call for the whole batch is several times faster; later calls find these cached.
        self._read(passages_in(self._request.messages))
        found: list[Statement | ItemReading] = []
        for message in self._request.messages:
            stated = self._statements_of(message)
            items = self._items_of(message, stated)
            for said in self._clauses_of(message)[:_MAX_CLAUSES_OF_NEWS]:
                stated += stated_of_known(said, stated, self._memory)
            self._stated[message.id] = stated = reconciled(stated, items, self._board, self._memory)
            for statement in stated:
                self._memory.learn(statement)
            self._said.append(message)
            found += [*stated, *items]
        return found

    def _items_of(self, message: Message, stated: list[Statement]) -> list[ItemReading]:
        if not message.checkbox:
            history = self._history(message, _MAX_ITEM_TURNS_BACK)
            matcher = Matcher(
                self._board, message, [self._clauses_of(_end_of(each)) for each in history]
            )
            ItemWriter(matcher, self._clauses_of(message), stated).write()
        return self._board.take_readings()

    def _clauses_of(self, message: Message) -> list[Said]:
        if message.id not in self._clauses:
            zone, in_flood = self._request.zone_of(message), self._is_in_flood(message)
            self._clauses[message.id] = [
                Said(voiced, zone, sentence, clause, in_flood)
                for voiced, sentence, reading in self._voices(message)
                for clause in reading.clauses
            ]
        return self._clauses[message.id]

    def _is_in_flood(self, message: Message) -> bool:
        """Whether it is one more line of a quick discussion that says little of lasting worth."""
        before = [said for said in self._said if said.order < message.order][-_FLOOD_MESSAGES:]
        if message.addressed or len(before) < _FLOOD_MESSAGES or message.at - before[0].at > HOUR_S:
            return False
        # People put a name in front when several talk at once.
        names = tuple(f"{said.author_name}: " for said in self._said[-_FLOOD_SENTENCES:])
        if any(said.text.startswith(names) for said in (*before, message)):
            return True
        passages = passages_in([said for said in before if not said.is_long])[-_FLOOD_SENTENCES:]
        news = [is_news(reading) for reading in self._read(passages)]
        return len({said.author for said in before}) > 1 and sum(news) < _FLOOD_NEWS * len(news)

    def _voices(self, message: Message) -> list[tuple[Message, str, Reading]]:
        """Each sentence, with the message as if whoever spoke it were its author."""
        voiced = list(voiced_sentences(message, self._memory.is_person))
        readings = self._read([Passage(sentence) for _, sentence in voiced])
        return [
            (replace(message, author_name=speaker), sentence, reading)
            for (speaker, sentence), reading in zip(voiced, readings, strict=True)
        ]

    def _statements_of(self, message: Message) -> list[Statement]:
        voices = self._voices(message)
        if not voices:
            return []
        history = self._history(message)
        writer = StatementWriter(message, self._request.zone_of(message), self._memory)
        earlier = self._earlier(history)
        if message.topic:
            earlier.insert(0, [self._referent(Term(message.topic), "")])
        if message.filed_under:
            earlier.append([self._referent(Term(message.filed_under), "")])
        in_flood = self._is_in_flood(message)
        found = [] if in_flood else list(self._answers(*voices[0][:2], history, writer))
        # What a reply is about is what its question was about.
        earlier = [self._topics(found, message), *earlier] if found else earlier
        answered = {(s.subject.text, s.object.text) for s in found}
        for voiced, sentence, reading in (part for voice in voices for part in self._apart(*voice)):
            scene = Scene(voiced, sentence, reading, tuple(earlier), self._memory)
            links = links_of(reading, in_flood=in_flood)
            stated = [s for link in links if (s := self._state(link, scene, scene, writer))]
            found += [s for s in stated if (s.subject.text, s.object.text) not in answered]
            if referents := self._topics(stated, message) or scene.named():
                earlier = [referents, *earlier[:_MAX_TURNS_BACK]]
        unique = {(name_key(s.subject.text), s.relation, name_key(s.object.text)): s for s in found}
        return list(unique.values())

    def _apart(
        self, message: Message, sentence: str, reading: Reading
    ) -> list[tuple[Message, str, Reading]]:
        """Read in one, "Ana's coach is Bo, Bo's mum is Cy" gets its links crossed."""
        pieces = side_by_side(sentence, reading)
        if pieces and all(each.links for _, each in self._readings(pieces)):
            return [(message, *read) for read in self._readings(pieces)]
        return [(message, sentence, reading)]

    def _readings(self, sentences: list[str]) -> list[tuple[str, Reading]]:
        return list(zip(sentences, self._read([Passage(s) for s in sentences]), strict=True))

    def _state(
        self, link: Link, scene: Scene, asked: Scene, writer: StatementWriter
    ) -> Statement | None:
        if link.confidence < MIN_CONFIDENCE or _is_question(scene.sentence):
            return None
        relation, _ = self._memory.ontology.find(link.label) or (None, False)
        held_by_person = bool(relation and relation.holder_type == "person")
        if link.holder.kind is Kind.IMPLIED:
            held_by_person |= link.label in _HELD_BY_PEOPLE

        def resolve(mention: Mention, other: Mention, wants_person: bool) -> Referent | None:
            if mention.kind is Kind.IMPLIED and scene.message.filed_under is not None:
                return subject_of_line(scene, link, mention, relation)
            where = asked if mention.in_question else scene
            referent = where.resolve(mention, other, wants_person=wants_person)
            if referent and where is not scene and not referent.source:
                return replace(referent, source=where.message.id)
            return referent

        holder = resolve(link.holder, link.value, held_by_person)
        is_duty = bool(relation and relation.family == "responsibility")
        value = resolve(link.value, link.holder, is_duty)
        if not (holder and value) or self._is_borrowed(link, holder, scene):
            return None
        link = replace(link, confidence=link.confidence * holder.sureness * value.sureness)
        if link.confidence < MIN_CONFIDENCE:
            return None
        return writer.write(link, holder, value, scene.reading.links)

    def _is_borrowed(self, link: Link, holder: Referent, scene: Scene) -> bool:
        """ "Still blocked on the keys" is of the speaker's own work, whatever others just said."""
        source = next((said for said in self._said if said.id == holder.source), None)
        is_report = link.holder.kind is Kind.IMPLIED and _OWN_REPORT.match(scene.sentence)
        return bool(is_report and source and not continues(scene.message, source))

    def _answers(
        self, message: Message, sentence: str, history: list[Message], writer: StatementWriter
    ) -> Iterator[Statement]:
        """What a reply such as "postgres" or "on it" states, together with its question."""
        asked = self._question(message, history)
        if asked is None:
            return
        (reading,) = self._read([Passage(sentence, asked.sentence)])
        asked = replace(asked, reading=Reading(tuple(m for m in reading.mentions if m.in_question)))
        own = replace(reading, mentions=tuple(m for m in reading.mentions if not m.in_question))
        scene = Scene(message, sentence, own, (), self._memory)
        for link in reading.links:
            # A link that lies wholly in either is that message's own.
            answers = link.holder.in_question != link.value.in_question
            if answers and (statement := self._state(link, scene, asked, writer)):
                sources = dict.fromkeys((asked.message.id, *statement.context_ids))
                yield replace(statement, context_ids=tuple(s for s in sources if s != message.id))

    def _question(self, message: Message, history: list[Message]) -> Scene | None:
        """The open question that a message may answer: the bot's, or someone else's just before."""
        if message.topic:
            about = f"the {message.topic_relation} of " if message.topic_relation else ""
            return Scene(message, f"what is {about}{message.topic}?", Reading(), (), self._memory)
        for turns_back, asker in enumerate(history[:2], 1):
            if asker.author == message.author:
                return None
            readings = self._readings(split_sentences(asker.text)[-2:])
            if any(reading.asks or _is_question(text) for text, reading in readings):
                question = _last_words(" ".join(text for text, _ in readings))
                earlier = self._earlier(history[turns_back:])
                return Scene(asker, question, Reading(), earlier, self._memory)
        return None

    def _history(self, message: Message, turns: int = _MAX_TURNS_BACK) -> list[Message]:
        """The messages that this one may point back to, the likeliest first."""
        earlier = [said for said in self._said if said.order < message.order]
        thread = [
            said for said in earlier if message.thread and message.thread in (said.id, said.thread)
        ]
        # The lines of other notes may share a time with this one, and nothing else.
        nearby = earlier if message.filed_under is None else []
        recent = thread or [said for said in nearby if message.at - said.at <= _MAX_SILENCE_S]
        if answered := [said for said in earlier if said.id == message.reply_to]:
            recent = [said for said in recent if said.order < answered[0].order] + answered
        history = recent[: -turns - 1 : -1]
        return history + [said for said in thread[:1] if said not in history]

    def _earlier(self, history: list[Message]) -> list[list[Referent]]:
        """What each of these messages was about, less surely the further back it lies."""
        turns, trust = [], 1.0
        for message in history:
            if referents := self._referents(message):
                turns.append([replace(r, sureness=r.sureness * trust) for r in referents])
            trust *= _TRUST_A_WORD_BETWEEN ** len(message.text.split())
        return turns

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
        """The entities of some statements, the likeliest to be spoken of next first."""
        latest_first = statements[::-1]
        # After "Dad's carer is Ama", "she" is Ama.
        terms = [s.object for s in latest_first if s.object.type == Kind.PERSON]
        terms += [s.subject for s in latest_first] + [s.object for s in latest_first]
        terms.sort(key=lambda term: term.text == message.author_name)
        sources = {t.text: s.context_ids for s in statements for t in (s.subject, s.object)}
        awaited = {s.object.text for s in statements[-1:] if s.relation == "depends on"}
        return [
            replace(
                self._referent(term, next(iter(sources[term.text]), "")),
                is_awaited=term.text in awaited,
            )
            for term in terms
            if term.kind is TermKind.ENTITY
        ]

    def _referent(self, term: Term, source: str) -> Referent:
        kind = Kind(term.type) if term.type in NAMED_KINDS else Kind.THING
        return Referent(
            term.text, Kind.PERSON if self._memory.is_person(term.text) else kind, source
        )


def _end_of(message: Message) -> Message:
    """What follows a long paste can only be about its end, so the rest isn't read again."""
    if len(message.text) <= _MAX_RECALLED_CHARACTERS:
        return message
    # Code and quotations are taken out first, since a cut would hide where they start.
    return replace(message, text="\n".join(split_sentences(message.text)[-_MAX_TURNS_BACK:]))


def _last_words(question: str) -> str:
    """As much of a question as the network can read beside a whole sentence."""
    text = " ".join(question.split()[-_MAX_QUESTION_WORDS:])
    words = split_words(text)
    return text[words[-MAX_SENTENCE_WORDS][0] :] if len(words) > MAX_SENTENCE_WORDS else text


def _is_question(sentence: str) -> bool:
    """Whether it ends in a question mark, but for any emoji or other punctuation."""
    return bool(re.search(r"\?[^\w?]*$", sentence[-20:]))
