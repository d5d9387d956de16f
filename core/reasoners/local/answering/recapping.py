"""Questions that ask for the talk itself: "what did Ana say about it?", "what happened today?"."""

from datetime import date

from core.model.clock import local_time
from core.model.records import Message
from core.model.text import listed, name_key
from core.model.when import Days
from core.reasoners.english.times import Reach
from core.reasoners.interface import AnswerRequest, Composition
from core.reasoners.local.answering.meaning import roots_of
from core.reasoners.local.answering.question_forms import Ask, Role, Wanted, Word
from core.reasoners.local.answering.quoting import covered

_TALKING = roots_of("say said write wrote post mention discuss discussed happen happened")
_MOST_QUOTED = 5


class Recap:
    def __init__(self, request: AnswerRequest, ask: Ask) -> None:
        self._request = request
        is_what = ask.wanted is Wanted.THING and ask.tokens[:1] == ("what",)
        talking = ask.having(_TALKING)[:1] if is_what else []
        authors = frozenset().union(*map(_name_roots, request.messages))
        self._speakers = [w for w in ask.having(authors) for verb in talking if w.end < verb.start]
        self._days = [_days_told(word) for word in ask.words if word.role is Role.DATE]
        self._topic = rest = ask.without([*talking, *self._speakers]).words
        is_plain = not any(word.role in (Role.PRONOUN, Role.SELF) or word.bound for word in rest)
        self._is_asked = bool(talking and is_plain and (self._speakers or self._days))
        self._has_topic = any(word.role in (Role.NOUN, Role.VERB) for word in rest)

    @property
    def is_open(self) -> bool:
        """Whether whatever was said is wanted, so that no one fact is the answer."""
        return self._is_asked and not self._has_topic

    def answer(self) -> Composition | None:
        """The best messages by the people, on the days and with all the words that are named."""
        messages = self._request.messages if self._is_asked else ()
        fitting = [n for n, message in enumerate(messages) if self._fits(message)]
        if not fitting:
            return None
        best = sorted(fitting[:_MOST_QUOTED], key=lambda n: messages[n].order)
        more = ", among other things" if len(fitting) > len(best) else ""
        names = listed(list(dict.fromkeys(messages[n].author_name for n in best)))
        texts = tuple(messages[n].text for n in best)
        return Composition(True, f"{names} said{more}:", texts, messages=tuple(best))

    def _fits(self, message: Message) -> bool:
        day = local_time(message.at, self._request.question.timezone).date()
        return (
            all(word.roots & _name_roots(message) for word in self._speakers)
            and (not self._days or any(first <= day <= last for first, last in self._days))
            and (not self._has_topic or covered(self._topic, message.text) == 1)
        )


def _days_told(word: Word) -> Days:
    first, last = word.days[0]
    return first, date.max if word.reach is Reach.SINCE else last


def _name_roots(message: Message) -> frozenset[str]:
    return roots_of(name_key(message.author_name))
