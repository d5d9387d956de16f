"""What the scorer is told of a question, of each line that was read, and of each value in it."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from core.model.clock import local_time
from core.reasoners.interface import AnswerRequest
from core.reasoners.local.answering.excerpt import URL, Excerpt, Line, is_first_person, roots_in
from core.reasoners.local.answering.meaning import GRAMMAR_WORDS, says
from core.reasoners.local.answering.question_forms import Ask, Role, Wanted
from core.reasoners.local.answering.spans import UNREAD, Marks
from core.reasoners.local.answering.values import Value, keys_of

Clues = dict[str, float]

CORRECTS = re.compile(
    r"\b(?:actually|instead|no wait|scratch|correction|now|moved|moving|changed|changing|pushed"
    r"|slipped|switch\w*|after all|any ?more|no longer|make that|sorry|update|new|took over"
    r"|taking over|replac\w+|moves|up to|down to|raised|bumped|cancell?ed|rebooked|left|then$)\b",
    re.IGNORECASE,
)
_WORDINGS = {
    name: re.compile(pattern, re.IGNORECASE)
    for name, pattern in {
        "asks": r"\?|^(?:who|what|when|where|why|how|should we|anyone|does|do we)\b",
        "denies": r"\b(?:not|no|never|nobody|\w+n['’]t|cant|wont|dont|isnt)\b",
        "hedges": r"\b(?:maybe|might|perhaps|if|should|could|what about|suggest|propose)\b",
        "explains": r"\b(?:because|since|so|cos|due to|too|otherwise|as)\b",
        "promises": r"\b(?:i['’]?ll|i will|i can|i could|i['’]?m \w+ing|let me|on it)\b",
        "settles": r"\b(?:agreed|decided|it is|going with|settled|then|works|ok|yes|sure)\b",
        "digits": r"\d",
    }.items()
}
_FORMERLY = re.compile(r"(?i)\b(?:was (?:on|at|in|with)|used to \w+|instead of|no longer \w+)$")
_UNRELATED = 0.2
_LONGEST_SPAN = 12
_SPANS = 4
# A word in no more messages than this links them.
_RARE = 4
_OLD_VALUE_AFTER = frozenset({"not", "from", "was", "of", "than", "replaced", "replaces"})


class Reading:
    """An excerpt, as the reader marked it."""

    def __init__(self, request: AnswerRequest, ask: Ask, excerpt: Excerpt, marks: Marks) -> None:
        self._request, self._ask, self._marks = request, ask, marks
        self.lines = lines = excerpt.lines
        self._edges = np.cumsum([0, *(len(line.words) for line in lines)])
        self._at = {line.find.position: n for n, line in enumerate(lines)}
        typed = [roots_in(word) for word in excerpt.question]
        content = (w for w in ask.words if w.role in (Role.NOUN, Role.VERB))
        places = ((w, next((n for n, r in enumerate(typed) if r & w.roots), 0)) for w in content)
        asked = dict(places)
        self._words = words = list(asked)
        heard = [roots_in(f"{m.author_name} {m.text}") for m in request.messages]
        counts = Counter(root for each in heard for root in each)
        common = GRAMMAR_WORDS.union(*(word.roots for word in words))
        said = [roots_in(line.message.text) - common for line in lines]
        rare = [{root for root in own if counts[root] <= _RARE and len(root) > 2} for own in said]
        self._linked = [[k for k, other in enumerate(rare) if own & other] for own in rare]
        self._corrects = [bool(CORRECTS.search(line.message.text)) for line in lines]
        self._heard = np.array([sum(bool(w.roots & each) for each in heard) for w in words])
        self._weights = np.log(2 + len(heard) / (self._heard + 2)) * [w.weight for w in words]
        # By word of the question, and then by line or by word of the excerpt.
        has = [[bool(word.roots & line.roots) for line in lines] for word in words]
        self._has = np.array(has, float).reshape(len(words), len(lines))
        self._cosines = marks.cosines[:, list(asked.values())]
        self._near = np.maximum.reduceat(self._cosines, self._edges[:-1], axis=2).clip(min=0)
        self._near = np.maximum(self._near, self._has)
        self._spans = [self._best_spans(n) for n in range(len(lines))]
        self._tops = np.array([spans[0][0] for spans in self._spans])

    def spans(self, n: int) -> list[tuple[int, int]]:
        """The reader's best in a line: several of the lines that it favours, and one of others."""
        least = self._tops.max() - 4
        return [span for k, (score, span) in enumerate(self._spans[n]) if k < 1 or score > least]

    def before(self, n: int) -> int | None:
        return next((self._at.get(p) for p in self.lines[n].find.before[-1:]), None)

    def after(self, n: int) -> int | None:
        return next((self._at.get(p) for p in self.lines[n].find.after[:1]), None)

    def cover(self, *lines: int | None) -> float:
        """The share of the question's words, by their rarity, that these lines have."""
        return self._share(self._has[:, [n for n in lines if n is not None]].max(1, initial=0))

    def bridge(self, n: int) -> int:
        """The line that shares a rare word with this one and adds most of the question's."""
        return max([n, *self._linked[n]], key=lambda k: self.cover(n, k))

    def updates(self, n: int) -> list[int]:
        """The later lines that speak of the same thing, and of a change."""
        return [
            k
            for k in range(n + 1, len(self.lines))
            if self._corrects[k]
            and (k in self._linked[n] or k == self.after(n) or self._has[:, n] @ self._has[:, k])
        ]

    def is_off_topic(self, n: int) -> bool:
        """Whether it and the turns before it have nothing of the question but its names."""
        topic = [k for k, word in enumerate(self._words) if word.weight > 0.5 and not word.is_name]
        near = [n, *(k for p in self.lines[n].find.before if (k := self._at.get(p)) is not None)]
        return bool(topic) and self._near[0][topic][:, near].max() < _UNRELATED

    def is_former(self, n: int, value: Value) -> bool:
        """Whether the line gives it as what no longer holds, and the question is about now."""
        before = " ".join(self.lines[n].words[: value.first])
        return not self._ask.past and bool(_FORMERLY.search(before[-40:]))

    def of_question(self) -> Clues:
        ask = self._ask
        return {
            **{f"wants {each.name.lower()}": ask.wanted is each for each in Wanted},
            "past": ask.past,
            "words asked": math.log1p(len(self._words)),
            "names its sort": any(word.focus for word in ask.words),
            "asks what was said": any(says(word.roots) for word in ask.words),
            "leans back": any(word.role is Role.PRONOUN for word in ask.words),
            "owned": any(word.after == "'s" for word in ask.words),
            "nested": any(w.described and w.role is Role.VAGUE for w in ask.words[1:]),
            "unheard": self._share(self._heard == 0),
            "unheard name": any(self._heard[self._where(name=True)] == 0),
            "no answer": self._marks.none / 10,
            "best span": (self._tops.max() - self._marks.none) / 10,
            "best logit": max(map(_logit, self.lines)),
        }

    def of_line(self, n: int) -> Clues:
        line, ask = self.lines[n], self._ask
        text, before, after = line.message.text, self.before(n), self.after(n)
        around = [k for p in line.find.before if (k := self._at.get(p)) is not None]
        in_context = self._near[0][:, [n, *around]].max(1)
        author = roots_in(line.message.author_name)
        is_named = any(word.roots & author for word in self._words)
        own = self.cover(n)
        rivals = [
            other
            for k, other in enumerate(self.lines[n + 1 :], n + 1)
            if self.cover(k) >= max(0.6 * own, 0.2) or k == after
        ]
        nouns, verbs = self._where(role=Role.NOUN), self._where(role=Role.VERB)
        day = local_time(line.message.at, self._request.question.timezone).date()
        days = [word.days[0] for word in ask.words if word.role is Role.DATE]
        return {
            **{name: bool(pattern.search(text)) for name, pattern in _WORDINGS.items()},
            "rank": 0 if line.rank is None else 1 / math.sqrt(1 + line.rank),
            "logit": _logit(line),
            "logit gap": _logit(line) - max(map(_logit, self.lines)),
            "span": (self._tops[n] - self._marks.none) / 10,
            "span gap": max(self._tops[n] - self._tops.max(), -10) / 10,
            "cover": own,
            "cover gap": own - max(map(self.cover, range(len(self.lines)))),
            "cover in context": self.cover(n, *around),
            "cover by bridge": self.cover(n, self.bridge(n)),
            "alike": self._share(self._near[0][:, n]),
            "alike in use": self._share(self._near[1][:, n]),
            "alike in context": self._share(in_context),
            "least noun": self._near[0][nouns, n].min(initial=1),
            "least noun in context": in_context[nouns].min(initial=1),
            "least noun in use": self._near[1][nouns, n].min(initial=1),
            "nouns missing": min((in_context[nouns] < 0.35).sum(), 2),
            "missing elsewhere": self._share((in_context < 0.5) & (self._heard > 0)),
            "least verb": self._near[1][verbs, n].min(initial=1),
            "last noun": self._near[0][nouns[-1:], n].min(initial=1),
            "has the names": self._has[self._where(name=True), n].min(initial=1),
            "names in context": in_context[self._where(name=True)].min(initial=1) == 1,
            "by whom it names": is_named,
            "by whom it quotes": is_named and any(says(word.roots) for word in ask.words),
            "length": math.log(len(line.words)) / 3,
            "first person": any(map(is_first_person, line.words)),
            "link": bool(URL.search(text)),
            "corrects": self._corrects[n],
            "restated later": bool(rivals),
            "corrected later": any(CORRECTS.search(other.message.text) for other in rivals),
            "updated": max((self._signal(k) for k in self.updates(n)), default=0),
            "updates": max((self._signal(k) for k in range(n) if n in self.updates(k)), default=0),
            "restates": any(self.cover(k) >= max(own, 0.3) for k in range(n)),
            "before cover": self.cover(before),
            "before logit": _logit(None if before is None else self.lines[before]),
            "replies": self.cover(before) if before is not None and self.asks(before) else 0,
            "after cover": self.cover(after),
            "on the day": any(first <= day <= last for first, last in days),
            "after the day": any(day > last for _, last in days),
        }

    def of_value(self, n: int, value: Value) -> Clues:
        line, start = self.lines[n], self._edges[n]
        first, last = start + value.first, start + value.last
        marks, words = self._marks, line.words[value.first : value.last + 1]
        outer = slice(max(first - 2, start), last + 1), slice(first, last + 3)
        loose = marks.starts[outer[0]].max() + marks.ends[outer[1]].max()
        exact = marks.starts[first] + marks.ends[last]
        keys = keys_of(term.text for term in value.terms)
        gaps = np.abs(np.arange(start, self._edges[n + 1]) - (first + last) / 2)
        beside = self._cosines[0][:, start : self._edges[n + 1]] / (1 + gaps / 4)
        focus = [k for k, word in enumerate(self._words) if word.focus]
        return {
            **{sort: value.sort == sort for sort in ("person", "time", "amount", "link", "words")},
            "marked": max(loose - marks.none, -20) / 10,
            "marked gap": max(loose - self._tops.max(), -10) / 10,
            "marked exactly": max(exact - self._tops[n], -10) / 10,
            "value length": math.log(len(words)),
            "long value": len(keys) > 4 * len(value.terms),
            "is a list": len(value.terms) > 1,
            "is the author": value.first == 0 or is_first_person(words[0]),
            "is spoken to": value.last == 1 and words[0][-1] in ":,",
            "capitalised": value.first > 1 and words[0][:1].isupper(),
            "has digits": any(character.isdigit() for character in "".join(words)),
            "repeats": len(keys & keys_of([self._ask.text])) / (len(keys) or 1),
            "beside": self._share(beside.max(1)),
            "of the sort": self._cosines[1][focus, first : last + 1].max(initial=0),
            "old value": line.words[value.first - 1].lower() in _OLD_VALUE_AFTER,
            "ends a phrase": value.last + 1 == len(line.words) or not words[-1][-1].isalnum(),
        }

    def asks(self, n: int) -> bool:
        return bool(_WORDINGS["asks"].search(self.lines[n].message.text))

    def _signal(self, n: int) -> float:
        """How much a line looks like the answer, from 0 to 1."""
        return (
            float(np.clip(0.5 + (self._tops[n] - self._marks.none) / 20, 0, 1) + self.cover(n)) / 2
        )

    def _share(self, found: Sequence[float] | np.ndarray) -> float:
        return float(self._weights @ np.asarray(found, float) / (self._weights.sum() or 1))

    def _where(self, *, role: Role | None = None, name: bool = False) -> list[int]:
        return [
            k
            for k, word in enumerate(self._words)
            if (word.is_name if name else word.role is role and word.weight > 0.5)
        ]

    def _best_spans(self, n: int) -> list[tuple[float, tuple[int, int]]]:
        part = slice(self._edges[n], self._edges[n + 1])
        sums = self._marks.starts[part, None] + self._marks.ends[None, part]
        sums[~np.tril(np.triu(np.ones(sums.shape, bool)), _LONGEST_SPAN)] = 3 * UNREAD
        best = np.argsort(-sums, axis=None, kind="stable")[:_SPANS].tolist()
        return [(float(sums.flat[at]), divmod(at, len(sums))) for at in best]


def _logit(line: Line | None) -> float:
    return -1.2 if line is None or line.logit is None else line.logit / 10
