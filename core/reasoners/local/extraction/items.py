"""What one message's clauses do to the items."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import partial

from core.model.items import EventSort, ItemField, ItemFields, ItemKind, ItemState
from core.model.records import Modality, Statement
from core.model.text import name_key, shorten
from core.model.when import When
from core.reasoners.english.times import mentions_a_day
from core.reasoners.interface import OpenItem
from core.reasoners.local.extraction.board import ALIKE, likeness, share, words_of
from core.reasoners.local.extraction.choices import MAX_QUOTED, agree, decide, idea, reason_for
from core.reasoners.local.extraction.layout import checklist
from core.reasoners.local.extraction.matching import Matcher, continues
from core.reasoners.local.extraction.measures import corrects_an_amount, measure, was_paid
from core.reasoners.local.extraction.reading import Act, Role
from core.reasoners.local.extraction.reconciling import SCHEDULE
from core.reasoners.local.extraction.said import Said
from core.reasoners.local.extraction.writer import Writer

TASK, EVENT, CHOICE, ENTRY, MEASURE = ItemKind
_STATES = {
    Act.DONE: (ItemState.DONE, (TASK, ENTRY)),
    Act.PROGRESS: (ItemState.STARTED, (TASK,)),
    Act.BLOCK: (ItemState.BLOCKED, (TASK,)),
    Act.DROP: (ItemState.DROPPED, (TASK, ENTRY, EVENT, CHOICE)),
}
# These may come as questions.
_ASKING = frozenset({Act.ASK, Act.NEED, Act.IDEA, Act.AGENDA})
_THIS_ONCE = re.compile(r"(?i)\b(?:this (?:week|time|once)|today|tomorrow|tonight)\b")
_TAKING_ON = re.compile(r"(?i)^(?:pick(?:ing)? up|tak(?:e|ing)(?: over| on)?|finish|handle|grab) ")
_WANTED = re.compile(r"(?i)\b(?:need|buy|get|grab|out of|list|pick up|bring|pack|low on)\b")
_ARRIVED = re.compile(
    r"(?i)\b(?:c[ao]me (?:through|in|back)|arrived|landed|turned up|signed(?: it)? off|approved"
    r"|granted|delivered|received|got (?:the|my|our)|(?:is|are) (?:in|here)$)"
)
_NOT_YET = re.compile(
    r"(?i)\b(?:not|no|still|once|when|until|if|waiting|yet|(?:has|have|is|are|did)n['’]?t)\b|\?"
)
_OWED = re.compile(r"\b[Ii] (?:still )?owe @?([A-Z]\w+)")
_MOST_FACTS = 20
_SAME_NAME = 1.6
_FINISHED = re.compile("done|completed?|finished|shipped|sent|delivered|live")
_OPEN_ENDED = re.compile(r"(?i)(?:from|starting) (?!.*\b(?:to|until|till?)\b)|now$")


class ItemWriter(Writer):
    def __init__(self, matcher: Matcher, clauses: Sequence[Said], facts: list[Statement]) -> None:
        super().__init__(matcher, clauses)
        self._facts = facts[:_MOST_FACTS]
        self._is_open_turn = False

    def write(self) -> None:
        handlers: dict[Act, Callable[[Said], object]] = {
            **dict.fromkeys((Act.TASK, Act.ACCEPT), self._promise),
            **dict.fromkeys((Act.ASK, Act.NEED), self._request),
            **dict.fromkeys(_STATES, self._change_state),
            **dict.fromkeys((Act.EVENT, Act.PENCIL), self._event),
            **dict.fromkeys((Act.MOVE, Act.DUE), self._move),
            **dict.fromkeys((Act.AWAY, Act.ROTA), self._turn),
            Act.AGENDA: self._agenda,
            Act.LIST: self._list,
            Act.SPEND: partial(measure, self),
            Act.IDEA: partial(idea, self),
            Act.AGREE: partial(agree, self),
            Act.DECIDE: partial(decide, self),
        }
        for said in self.clauses:
            is_asked = said.clause.text.rstrip(" 🙂").endswith("?") and said.act not in _ASKING
            if not (is_asked or corrects_an_amount(self, said)):
                if said.act in handlers:
                    handlers[said.act](said)
                if was_paid(said):
                    measure(self, said)
            self.find.so_far.append(said)
        self._follow_facts()
        self._unblock()
        message = self.find.message
        for name, title, is_ticked in checklist(message):
            said_of = ItemFields(state=ItemState.TICKED if is_ticked else ItemState.OPEN)
            if entry := self._entry(name, title):
                self.board.update(message, entry, said_of)
            else:
                self.board.add(message, ENTRY, replace(said_of, title=title, list_name=name))

    def _follow_facts(self) -> None:
        """A fact's new date or assignee is its item's too, and so is its end."""
        message = self.find.message
        for fact in self._facts:
            if (
                fact.modality is not Modality.FACTUAL
                or fact.negated
                or fact.past
                or fact.context_ids
            ):
                continue
            items = self.board.open(TASK, EVENT)
            items = [i for i in items if likeness(fact.subject.text, i.fields.title) >= _SAME_NAME]
            if len(items) != 1 or message.id in items[0].message_ids:
                continue
            if fact.relation == "deadline" or (fact.relation == "date" and fact.change):
                day, old = date.fromisoformat(fact.object.text), items[0].fields.when
                when = old.on_day(day) if old else When.days(day, day, self.clauses[0].zone)
                self.board.update(message, items[0], ItemFields(when=when))
            elif fact.relation in ("assignee", "owner") and fact.change and items[0].kind is TASK:
                self.board.update(message, items[0], ItemFields(people=(fact.object.text,)))
            elif fact.relation == "status" and _FINISHED.fullmatch(fact.object.text):
                self.board.update(message, items[0], ItemFields(state=ItemState.DONE))

    def _unblock(self) -> None:
        """ "The keys came through" names no task, and frees the one that waited for them."""
        for said in self.clauses[:_MOST_FACTS]:
            if not _ARRIVED.search(said.clause.text) or _NOT_YET.search(said.sentence):
                continue
            for task in self.board.open(TASK):
                is_awaited = share(words_of(task.fields.blocker), words_of(said.clause.text)) >= 0.5
                if is_awaited and said.message.id not in task.message_ids:
                    freed = ItemFields(state=ItemState.STARTED, cleared=(ItemField.BLOCKER,))
                    self.put(said, task, freed)

    def _is_a_fact(self, title: str, *relations: str) -> bool:
        facts = (fact for fact in self._facts if fact.relation in relations)
        return any(share(words_of(title), words_of(fact.subject.text)) >= 0.5 for fact in facts)

    def _task(self, title: str, code: str) -> OpenItem | None:
        """The open task that these very words or this code would raise again."""
        if code:
            return self.board.with_code(code)
        tasks, title = self.board.open(TASK), _TAKING_ON.sub("", title)
        return next((t for t in tasks if likeness(title, t.fields.title) >= ALIKE), None)

    def _promise(self, said: Said) -> None:
        fields = ItemFields(people=said.people or (said.speaker,), when=said.due())
        title, code, request = said.title, said.code, self._answered(said)
        if request and not code and fields.people == (said.speaker,):
            wanted = self._wanted(request)
            if not title or likeness(title, wanted.title):
                title, code, asker = wanted.title, wanted.code, request[0].speaker
                fields = replace(fields, when=fields.when or wanted.when, asked_by=asker)
        sources = request[:1] if fields.asked_by else ()
        if owed := _OWED.search(said.sentence):
            fields = replace(fields, people=(said.speaker,), asked_by=owed[1])
        if task := self._task(title, code):
            self.put(said, task, replace(fields, asked_by=""), *sources)
        elif title or code:
            self.put(said, TASK, replace(fields, title=title, code=code), *sources)
        elif said.act is Act.TASK and (task := self.find.in_hand(TASK)):
            is_taken = said.first(Role.TITLE) or said.people or not task.fields.people
            if is_taken or fields.when:
                self.put(said, task, fields if is_taken else ItemFields(when=fields.when))

    def _answered(self, said: Said) -> Sequence[Said]:
        """The clauses of the request that the speaker may be taking on."""
        for turns_back, clauses in enumerate(self.find.history):
            asks = [each for each in clauses if each.act in (Act.ASK, Act.NEED)]
            if not asks or asks[0].speaker == said.speaker:
                if clauses and clauses[0].speaker == said.speaker and not said.message.thread:
                    break
                continue
            named = [name for each in asks for name in each.people]
            # A nickname mostly starts as the name does.
            is_named = any(name_key(name)[:3] in name_key(said.speaker) for name in named)
            is_next = turns_back == 0 or continues(said.message, asks[0].message)
            if is_named or (is_next and not named) or (said.message.thread and turns_back == 0):
                return clauses
        return ()

    def _wanted(self, clauses: Sequence[Said]) -> ItemFields:
        """What a message asks for, which may be "fix that" after saying what is wrong."""
        ask = [each for each in clauses if each.act in (Act.ASK, Act.NEED)][-1]
        before = clauses[clauses.index(ask) :: -1][:3]
        title, code = next(((s.title, s.code) for s in before if s.title or s.code), ("", ""))
        if not (title or code) and before[1:] and len(words_of(before[1].clause.text)) > 2:
            title = shorten(before[1].clause.text.rstrip(".,!"), MAX_QUOTED)
        due = next(filter(None, (each.due() for each in (*before, *clauses[-2:]))), None)
        return ItemFields(title=title, code=code, when=due, people=ask.people)

    def _request(self, said: Said) -> None:
        """A request to someone is a task once it is accepted, or at once if it has a due date."""
        wanted = self._wanted([*self.before[-2:], said])
        is_task = said.act is Act.NEED or (wanted.people and wanted.when)
        if is_task and not self._task(wanted.title, wanted.code):
            self.put(said, TASK, replace(wanted, asked_by=said.speaker))

    def _change_state(self, said: Said) -> None:
        state, kinds = _STATES[said.act]
        items = self.find.meant(said, *kinds)
        is_bare = not (said.titles or said.code)
        if is_bare and said.act in (Act.DONE, Act.DROP) and self.last:
            # "Domain renewed, cross it off" is one piece of news.
            return
        for before in self.before[-1:] if is_bare else ():
            items = list(filter(None, [self.find.just_named(before, *kinds)])) or items
        if not items and is_bare and said.act is not Act.DROP:
            items = list(filter(None, [self.find.only_task(said)]))
        if not items and said.act is Act.DROP:
            items = list(filter(None, [self.find.on_the_old_day(said, EVENT)]))
        reason = said.first(Role.REASON) * bool(words_of(said.first(Role.REASON)))
        fields = ItemFields(state=state, blocker=reason * (said.act is Act.BLOCK))
        for item in items:
            day = said.when(role=Role.OTHER) or said.any_day
            if item.fields.when and item.fields.when.rule and day:
                self.put(said, item, ItemFields(skip=day))
            elif item.kind is CHOICE:
                why, _ = reason_for(self)
                self.put(said, item, replace(fields, reason=why, people=(said.speaker,)))
            else:
                unblocked = (ItemField.BLOCKER,) * bool(item.fields.blocker and not fields.blocker)
                self.put(said, item, replace(fields, cleared=unblocked))
        is_news = fields.blocker and not self._is_a_fact(said.title, "depends on")
        if not items and (is_news or "-" in said.code):
            self.put(said, TASK, replace(fields, title=said.title, code=said.code))

    def _event(self, said: Said) -> None:
        times = [part for part in said.clause.parts if part.role is Role.WHEN]
        if len(times) > 1 and all(mentions_a_day(part.text) for part in times) and not said.when():
            for part in times:
                parts = (*(p for p in said.clause.parts if p.role is not Role.WHEN), part)
                self._event_of(replace(said, clause=replace(said.clause, parts=parts)))
        else:
            self._event_of(said)

    def _event_of(self, said: Said) -> None:
        series = self.last if self.last and self.last.kind is EVENT else None
        title, when = " ".join(said.titles[:1]), said.when()
        words = " ".join(said.clause.all(Role.WHEN))
        if not (title or when):
            return
        if series and words_of(title) <= words_of(series.fields.title):
            # "And a second call on the 18th".
            title = series.fields.title
        title = title or self._title_before()
        if words and not mentions_a_day(words) and not (when and when.rule):
            day = series or ("same day" in said.sentence and self.find.in_hand(EVENT))
            when = said.changed(day.fields.when) if day else self._on_the_day_before(said, when)
        state = ItemState.PENCILLED if said.act is Act.PENCIL else ItemState.PLANNED
        fields = ItemFields(
            when=when, place=said.first(Role.PLACE), state=state, people=said.people
        )
        # "The launch is on 3 May" is of the one launch, but any visit may be one more.
        is_the_one = re.search(rf"(?i)\b(?:the|our) {re.escape(title)} (?:is|will)", said.sentence)
        for event in self.board.open(EVENT):
            old = event.fields.when
            is_then = not (when and old) or old.day == when.day
            if likeness(title, event.fields.title) >= ALIKE and (is_then or is_the_one):
                self.put(said, event, replace(fields, when=when and said.changed(old)))
                return
        is_ahead = when and (when.rule or when.ends_at > said.message.at)
        if is_ahead and not self._is_a_fact(title, "end date", "deadline"):
            self.put(said, EVENT, replace(fields, title=title))

    def _title_before(self) -> str:
        """For "the plumber is booked. He's coming on Monday"."""
        before = self.before[-3:]
        return next((each.title for each in reversed(before) if each.title), "")

    def _on_the_day_before(self, said: Said, when: When | None) -> When | None:
        """For "interviews on Monday: Ana at 10"."""
        before = self.before[-1:]
        day = next((each.when() for each in before if each.sentence == said.sentence), None)
        return said.changed(day) if day else when

    def _move(self, said: Said) -> None:
        if amount := said.amount:
            if last := self.find.in_hand(MEASURE):
                unit = amount.unit or (last.fields.amount or amount).unit
                self.put(said, last, ItemFields(amount=replace(amount, unit=unit)))
            return
        said, kinds = said.with_old_day(), (TASK,) if said.act is Act.DUE else (EVENT, TASK)
        item = next(iter(self.find.meant(said, *kinds)), None)
        item = item or self.find.on_the_old_day(said, *kinds)
        when, place = said.changed(item.fields.when if item else None), said.first(Role.PLACE)
        repeat = item.fields.when if item else None
        once = repeat.coming(said.message.at) if repeat and repeat.rule else None
        if item and once and _THIS_ONCE.search(said.clause.text):
            self.put(said, item, ItemFields(skip=When.days(once.day, once.day, once.zone)))
            self.put(said, EVENT, replace(item.fields, when=said.changed(once), agenda=()))
        elif item and (when or place):
            self.put(said, item, ItemFields(when=when, place=place * (item.kind is EVENT)))
        elif when and not (said.code or self._is_a_fact(said.title, *SCHEDULE)):
            kind = EVENT if said.act is Act.MOVE else TASK
            self.put(said, kind, ItemFields(title=said.title, when=when))

    def _turn(self, said: Said) -> None:
        """An absence, or a turn on a rota."""
        sort = EventSort.ABSENCE if said.act is Act.AWAY else EventSort.ROTA
        last = self.last if self.last and self.last.fields.sort is sort else None
        title = said.title or (last.fields.title if last else "away" * (said.act is Act.AWAY))
        people, when, words = said.people or (said.speaker,), said.when(), said.first(Role.WHEN)
        today = When.at(said.message.at, said.zone).day
        was_open, self._is_open_turn = self._is_open_turn, bool(_OPEN_ENDED.match(words))
        if self._is_open_turn and sort is EventSort.ROTA:
            first = when.day if when else today
            when = When.days(first, first + timedelta(6), said.zone)
        elif when and when.day > today and re.search(r"(?i)\bback\b", said.clause.text):
            when = When.days(today, when.day - timedelta(1), said.zone)
        if not when:
            return
        if was_open and last and last.fields.when and last.fields.when.day < when.day:
            until = When.days(last.fields.when.day, when.day - timedelta(1), said.zone)
            self.put(said, last, ItemFields(when=until))
        for turn in self.board.open(EVENT):
            has = turn.fields
            is_same = has.people == people if said.act is Act.AWAY else likeness(title, has.title)
            if has.sort is sort and is_same and has.when and has.when.day == when.day:
                self.put(said, turn, ItemFields(when=when, people=people))
                return
        self.put(said, EVENT, ItemFields(title=title, when=when, people=people, sort=sort))

    def _agenda(self, said: Said) -> None:
        name, when, points = said.first(Role.GROUP), said.when(), said.listed_titles
        meetings = [event for event in self.board.open(EVENT) if not event.fields.sort]
        named = (m for m in meetings if likeness(name, m.fields.title))
        then = (m for m in meetings if when and m.fields.when and m.fields.when.overlaps(when))
        lately = {
            clauses[0].message.id for clauses in (self.clauses, *self.find.history) if clauses
        }
        in_hand = (m for m in meetings if lately & set(m.message_ids))
        meeting = next(named, None) if name else next(in_hand, None) or next(then, None)
        if not meeting and when:
            meeting = next((m for m in then if lately & set(m.message_ids)), None)
            points = (name, *points) if meeting else points
        if meeting and points:
            self.put(said, meeting, ItemFields(agenda=points))
        elif points:
            self.put(said, EVENT, ItemFields(title=name, when=when, agenda=points))

    def _list(self, said: Said) -> None:
        name, in_hand = said.first(Role.GROUP), self.last or self.find.in_hand(ENTRY)
        # After "for the sauce:", what follows is no shopping.
        if not name and ":" in said.sentence[: said.clause.start]:
            return
        is_wanted = said.titles[1:] and _WANTED.search(said.sentence)
        if not (name or in_hand or is_wanted or said.message.addressed or self.board.open(ENTRY)):
            return
        if not words_of(name) - {"list"}:
            is_unnamed = any(not entry.fields.list_name for entry in self.board.open(ENTRY))
            name = (in_hand and in_hand.fields.list_name) or "shopping" * (not is_unnamed)
        lists = (entry.fields.list_name for entry in self.board.open(ENTRY, closed_too=True))
        name = re.sub(r"(?i) list$", "", name)
        name = next((known for known in lists if likeness(name, known) >= ALIKE), name)
        for title in said.titles:
            if not self._entry(name, title):
                self.put(said, ENTRY, ItemFields(title=title, list_name=name))

    def _entry(self, name: str, title: str) -> OpenItem | None:
        entries = (e for e in self.board.open(ENTRY) if e.fields.list_name == name)
        return next((e for e in entries if name_key(e.fields.title) == name_key(title)), None)
