"""Days that are worked out from others: "the end of May", "the Monday after", "in 3 weeks"."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from core.model.errors import TimeError
from core.model.precision import Precision
from core.reasoners.english.times.days import (
    WORKING_WEEK,
    day_of_month,
    needs_a_repeat,
    on_weekday,
    one_day,
    read_named_day,
    unit_of,
)
from core.reasoners.english.times.lengths import UNIT, of_unit, read_length
from core.reasoners.english.times.pieces import (
    Day,
    Delay,
    Lean,
    Length,
    Piece,
    Setting,
    Stretch,
    Unread,
)
from core.reasoners.english.times.words import ORDINAL, WEEKDAY, WEEKDAYS, WORKDAY, Words

_DEEPEST = 3
_PLACE = rf"(?:{ORDINAL}(?: to)? last|last|final|penultimate|{ORDINAL})"
_KIND = rf"(?P<kind>{WEEKDAY}|{WORKDAY}|weekend|day|week|half)"


def read_day(words: Words, at: int, depth: int = 0) -> Piece | None:
    if depth > _DEEPEST:
        return None
    for read in (_placed, _edge, _beside, _week_of, _with_weekday, _from_now, _rolling):
        if piece := read(words, at, depth):
            return piece
    return read_named_day(words, at)


def _inner(words: Words, at: int, depth: int) -> tuple[Day, int] | None:
    piece = read_day(words, at, depth + 1)
    return (piece.value, piece.end) if piece and isinstance(piece.value, Day) else None


def _whole(words: Words, at: int, depth: int) -> tuple[Day, int] | None:
    """What something is a part of. "The month" is this one."""
    if found := _inner(words, at, depth):
        return found
    if match := words.match("(?:the )?(week|month|quarter|year)", at):
        precision = Precision(match[1])
        return Day(lambda setting: unit_of(setting.today, precision), floats=True), match.end()
    return None


def _part_of(whole: Day, part: Callable[[Stretch], Stretch]) -> Callable[[Setting], Stretch]:
    """ "The end of the week", said on Saturday, is the end of the next."""

    def resolve(setting: Setting) -> Stretch:
        around = whole.resolve(setting)
        found = part(around)
        is_short = (around.last - around.first).days < 31 and not whole.months
        moves_on = setting.lean is Lean.FUTURE or (setting.lean is Lean.NEAR and is_short)
        if whole.floats and moves_on and found.last < setting.today <= around.last:
            return part(whole.resolve(setting.seen_from(around.last + timedelta(1), Lean.FUTURE)))
        return found

    return resolve


def _placed(words: Words, at: int, depth: int) -> Piece | None:
    """ "The last Friday of March", "the first and third Monday of every month"."""
    match = words.match(
        rf"(?:the )?(?P<one>{_PLACE})(?: and (?:the )?(?P<two>{_PLACE}))? {_KIND}", at
    )
    if match is None:
        return None
    places = tuple(_place(match[name]) for name in ("one", "two") if match[name])
    kind, end = match["kind"], match.end()
    whole = _whole(words, words.after(end), depth) if words.word(end) in ("of", "in") else None
    if whole and len(places) == 1:
        resolve = _part_of(whole[0], lambda around: _nth(around, kind, places[0]))
        day, end = Day(resolve, whole[0].floats, months=whole[0].months), whole[1]
    elif (
        whole or words.word(at, -1) == "every" or words.match("(?:of |in )?(?:every|monthly)", end)
    ):
        day, end = Day(needs_a_repeat), whole[1] if whole else end
    elif match["one"] != "last" or (match[0].startswith("the ") and words.word(end) == "of"):
        # "The second Monday", or "the last day of term".
        is_day = kind in WEEKDAYS or (match["one"] == "last" and kind == "week")
        return Piece(Unread(), at, end) if is_day and words.word(at, -1) != "on" else None
    else:
        return None
    if kind in WEEKDAYS:
        day = replace(day, weekdays=tuple((WEEKDAYS.index(kind), place) for place in places))
    elif kind == "day":
        day = replace(day, month_days=places)
    elif kind not in ("week", "weekend", "half"):
        day = replace(day, weekdays=WORKING_WEEK, positions=places)
    return Piece(day, at, end)


def _place(words: str) -> int:
    number = int(words.split()[0][:-2]) if words[0].isdigit() else 1 + (words == "penultimate")
    return number if words[-2:] in ("st", "nd", "rd", "th") and "last" not in words else -number


def _nth(around: Stretch, kind: str, place: int) -> Stretch:
    days = [around.first + timedelta(n) for n in range((around.last - around.first).days + 1)]
    if kind in ("week", "half"):
        size = 7 if kind == "week" else (len(days) + 1) // 2
        ordered = days if place > 0 else days[::-1]
        found = [sorted(ordered[n : n + size]) for n in range(0, len(days), size)]
        found = found if place > 0 else found[::-1]
    elif kind == "weekend":
        found = [[day, day + timedelta(1)] for day in days if day.weekday() == 5]
    else:
        wanted = [WEEKDAYS.index(kind)] if kind in WEEKDAYS else range(7 if kind == "day" else 5)
        found = [[day] for day in days if day.weekday() in wanted]
    if not 0 < abs(place) <= len(found):
        raise TimeError("There is no such day in the calendar.")
    chosen = found[place - (place > 0)]
    return Stretch(chosen[0], chosen[-1])


def _edge(words: Words, at: int, depth: int) -> Piece | None:
    if match := words.match("(?:the )?(month|quarter|year) (?:- )?(end)", at):
        edge, whole = "end", _whole(words, at, depth)
        whole = whole and (whole[0], match.end())
    elif match := words.match(
        "(?:the )?(start|middle|end|rest|early|earlier|late|later)(?: of| in| -)?", at
    ):
        edge, whole = match[1], _whole(words, match.end(), depth)
        if edge in ("start", "middle", "end") and words.match(
            "every (?:other )?[mq]\\w+", match.end()
        ):
            number = {"start": 1, "middle": 15, "end": -1}[edge]
            return Piece(Day(needs_a_repeat, month_days=(number,)), at, match.end())
        # "Start Monday" and "end Friday" are verbs, and "late Friday" is a time of day.
        if whole and (
            whole[0].weekdays or whole[0].month_days or words.match("to\\w+", match.end())
        ):
            is_of_day = edge == "end" and words.word(match.end(), -1) == "of"
            return Piece(whole[0], at, whole[1]) if is_of_day else None
    if not (match and whole):
        return None
    inner = whole[0]
    if edge in ("rest", "later", "earlier"):

        def resolve(setting: Setting) -> Stretch:
            around, today = inner.resolve(setting), setting.today
            if not around.first <= today <= around.last:
                return _at_edge(around, "early" if edge == "earlier" else "late")
            return (
                Stretch(around.first, today) if edge == "earlier" else Stretch(today, around.last)
            )

        return Piece(Day(resolve), at, whole[1])
    numbers = {"start": (1,), "middle": (15,), "end": (-1,)}.get(edge, ())
    is_month = bool(inner.months) or words.word(whole[1], -1) in ("month", "end")
    resolve_edge = _part_of(inner, lambda around: _at_edge(around, edge))
    day = Day(
        resolve_edge, inner.floats, month_days=numbers if is_month else (), months=inner.months
    )
    return Piece(day, at, whole[1])


def _at_edge(around: Stretch, edge: str) -> Stretch:
    first = around.first
    # A working week ends on Friday.
    last = first + timedelta(4) if around.precision is Precision.WEEK else around.last
    third = timedelta((last - first).days // 3)
    middle = first + (timedelta(14) if around.precision is Precision.MONTH else (last - first) / 2)
    edges = {"early": Stretch(first, first + third), "late": Stretch(last - third, last)}
    return edges.get(edge) or one_day({"start": first, "middle": middle}.get(edge, last))


def _beside(words: Words, at: int, depth: int) -> Piece | None:
    """ "The Monday after 3 May", "the week before Easter"."""
    match = words.match(
        rf"(?:the |(?<=on ))(?:1st |last )?({WEEKDAY}|weekend|week|month) (before|after|following)"
        r"(?! (?:next|last) (?!(?:week|weekend|month|year|\w+day) ))",
        at,
    )
    if match is None:
        if far := words.match(rf"(?:the )?({WEEKDAY}|weekend) (after next|before last)", at):
            near = Words(f"{far[2].split()[1]} {far[1]}")
            step = timedelta(7 if far[2] == "after next" else -7)
            if found := _inner(near, 0, depth):
                return Piece(_moved(found[0], step), at, far.end())
        return None
    inner = _inner(words, match.end(), depth)
    if inner is None:
        return Piece(Unread(), at, match.end()) if match[0].startswith("the ") else None
    kind, way = match[1], -1 if match[2] == "before" else 1

    def resolve(setting: Setting) -> Stretch:
        around = inner[0].resolve(setting)
        edge = around.first if way < 0 else around.last
        if kind == "month":
            return unit_of(of_unit("month", way).added_to(edge), Precision.MONTH)
        first, last = sorted((edge + timedelta(way), edge + timedelta(7 * way)))
        if kind == "weekend" and way < 0:
            first, last = first - timedelta(1), last - timedelta(1)
        return Stretch(first, last) if kind == "week" else _nth(Stretch(first, last), kind, 1)

    return Piece(Day(resolve), at, inner[1])


def _moved(day: Day, step: timedelta) -> Day:
    def resolve(setting: Setting) -> Stretch:
        found = day.resolve(setting)
        return Stretch(found.first + step, found.last + step)

    return Day(resolve)


def _week_of(words: Words, at: int, depth: int) -> Piece | None:
    match = words.match("(?:the )?(week|weekend) (?:of|commencing|start|starting|ending)", at)
    inner = match and _inner(words, match.end(), depth)
    if not (match and inner):
        return None

    def resolve(setting: Setting) -> Stretch:
        week = unit_of(inner[0].resolve(setting).first, Precision.WEEK)
        return week if match[1] == "week" else Stretch(week.last - timedelta(1), week.last)

    return Piece(Day(resolve, inner[0].floats), at, inner[1])


def _with_weekday(words: Words, at: int, depth: int) -> Piece | None:
    """ "Friday 13 March", "tues 8th", "Fri 13", "Tuesday week"."""
    match = words.match(rf"(?:this |next |last )?({WEEKDAY})(?: ,| \.)?", at)
    if match is None or words.word(at, -1) == "every":
        return None
    weekday, end = WEEKDAYS.index(match[1]), match.end()
    inner = _inner(words, end, depth)
    if (
        inner
        and (inner[0].month_days or words.match(r"\d\d?[/.]\d\S*", end))
        and not inner[0].weekdays
    ):
        return Piece(on_weekday(inner[0], weekday), at, inner[1])
    number = words.match(rf"(1[3-9]|2\d|3[01])(?! (?:{UNIT}|am|pm|oclock|times) )", end)
    if number and not words.has_noun(number.end()) and words.word(end, -1) == match[1]:
        return Piece(on_weekday(day_of_month(int(number[1])), weekday), at, number.end())
    week = words.match("week(?! (?:of|after|before|commencing|\\d+) )", end)
    if week and (named := read_named_day(words, at)) and isinstance(named.value, Day):
        return Piece(_moved(named.value, timedelta(7)), at, week.end())
    return None


def _from_now(words: Words, at: int, _: int) -> Piece | None:
    lead = words.match("in(?: about| around| exactly)?", at)
    found = read_length(words, lead.end() if lead else at)
    if found is None:
        return None
    length, end = found
    if tail := words.match("ago|back", end):
        return counted_from_now(-length, at, tail.end())
    tail = words.match("from now|(?:'s |' )?time", end)
    weekday = words.match(rf"(?:on )?({WEEKDAY})", tail.end() if tail else end)
    if lead and weekday and words.word(end, -1) == "week":
        number = WEEKDAYS.index(weekday[1])

        def resolve(setting: Setting) -> Stretch:
            then = length.added_to(setting.today)
            return one_day(then + timedelta(number - then.weekday()))

        return Piece(Day(resolve), at, weekday.end())
    if lead or (tail and tail[0] == "from now "):
        return counted_from_now(length, at, tail.end() if tail else end)
    return None


def counted_from_now(length: Length, start: int, end: int) -> Piece:
    if length.rest and not (length.days.months or length.days.years or length.working_days):
        return Piece(Delay(timedelta(length.days.days) + length.rest), start, end)
    if length.rest:
        return Piece(Unread(), start, end)
    return Piece(Day(lambda setting: one_day(length.added_to(setting.today))), start, end)


def _rolling(words: Words, at: int, _: int) -> Piece | None:
    """ "The last 3 days" and "the next week" count from today. "Next week" is the calendar's."""
    match = words.match("(?:(?:within )?the )?(last|past|previous|next|coming)|within", at)
    if match is None:
        return None
    found = read_length(words, match.end())
    unit = words.match(UNIT, match.end())
    if not found and unit and ("the " in match[0] or match[1] == "past"):
        found = of_unit(unit[0].strip(), 1), unit.end()
    if unit and match[1] == "next" and (unit[0].startswith("weekday") or " day" in unit[0]):
        return counted_from_now(of_unit("weekday", 1), at, unit.end())
    if found is None or words.word(found[1]) == "of" or words.match("the next day", at):
        return None
    length = -found[0] if match[1] in ("last", "past", "previous") else found[0]
    if length.rest:
        delay = timedelta(length.days.days) + length.rest
        return Piece(Delay(delay, spans=True), at, found[1])

    def resolve(setting: Setting) -> Stretch:
        first, last = sorted((setting.today, length.added_to(setting.today)))
        return Stretch(first, last)

    return Piece(Day(resolve), at, found[1])
