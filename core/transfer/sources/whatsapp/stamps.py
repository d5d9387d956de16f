"""The date and time that start each of WhatsApp's messages, as the phone's locale writes them.

3/16/26, 9:05 AM - Ines: …          [16.03.26, 09:05:12] Ines: …
26. 3. 16. 오전 9:05 - Ines: …       09:05, 16/03/2026 - Ines: …
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby

from core.transfer.options import DateOrder

_WORDS = r"[^\d\[\]:,،–-]{0,16}?"
_DATE = (
    r"(?P<a>\d{1,4})(?P<mark>[./-]\s?)(?P<b>\d\d?)(?P=mark)(?P<c>\d{1,4})"
    r"(?P<tail>\.|\s?(?:г|ж|р|gada|BE)\.?)?"
)
_TIME = (
    rf"(?P<before>{_WORDS})(?P<hour>\d\d?)(?:[:.]|\sh\s)(?P<minute>\d\d)"
    rf"(?:[:.](?P<second>\d\d))?(?P<after>{_WORDS})"
)
# An iPhone's brackets, Android's dash, and the colon of old iPhones.
_STAMPS = [
    re.compile(rf"{start}{first}[,،]?\s{last}{end}(?:\s|$)")
    for start, end in ((r"\[", r"\]"), ("", r"\s[-–]"), ("", ":"))
    for first, last in ((_DATE, _TIME), (_TIME, _DATE))
]
# The hour from which each part of the day runs, for twelve hours at most.
_DAY_PARTS = {
    word.replace("_", ""): hour
    for hour, words in {
        0: "am vorm morgens fm ap dop de öö πμ ص قظ pg sa дп pd vm 오전 午前 上午 早上 清晨 凌晨 "
        "सुबह in_the_morning de_la_mañana de_la_madrugada da_manhã da_madrugada du_matin",
        11: "mittags 中午 noon del_mediodía",
        12: "pm nachm abends em ip odp du ös μμ م بظ ptg ch пп md nm 오후 午後 下午 傍晚 दोपहर शाम "
        "in_the_afternoon in_the_evening de_la_tarde da_tarde du_soir",
        18: "nachts 晚上 半夜 午夜 रात at_night midnight de_la_noche da_noite",
    }.items()
    for word in words.split()
}
# "At" and "o'clock".
_FILLERS = frozenset({"", "at", "kl", "klo", "à", "às", "um", "uhr", "h", "ч", "น", "pukul"})
_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
_BUDDHIST_ERA = 543
# WhatsApp began in 2009, which was 2552 in Thailand.
_FIRST_YEAR = 2009
_SLACK = timedelta(days=2)


@dataclass(frozen=True, slots=True)
class Stamp:
    line: int
    match: re.Match[str]

    @property
    def is_from_iphone(self) -> bool:
        return not self.match[0].rstrip().endswith(("-", "–"))

    @property
    def date(self) -> str:
        return self.match.string[self.match.start("a") : self.match.end("c")]

    def local_time(self, order: DateOrder) -> datetime | None:
        """With UTC standing in for the phone's zone. None if there is no such date."""
        parts = dict(zip(order, (self.match[name] for name in "abc"), strict=True))
        if len(parts["y"]) not in (2, 4) or len(parts["d"]) > 2 or len(parts["m"]) > 2:
            return None
        year = int(parts["y"])
        if year < 100:
            year += 2500 if year >= (_FIRST_YEAR + _BUDDHIST_ERA) % 100 else 2000
        year -= _BUDDHIST_ERA if year >= _FIRST_YEAR + _BUDDHIST_ERA else 0
        clock = self._hour(), int(self.match["minute"]), int(self.match["second"] or 0)
        try:
            moment = datetime(year, int(parts["m"]), int(parts["d"]), *clock, tzinfo=UTC)
        except ValueError:
            return None
        return moment if _FIRST_YEAR <= year < 2100 else None

    def usual_orders(self) -> tuple[DateOrder, ...]:
        """Those in which some locale writes a date with this punctuation."""
        match = self.match
        # As in Korea's "26. 3. 16. 오후 9:05".
        is_far_eastern = _key(match["before"]) in _DAY_PARTS or (
            (match["mark"], match["tail"]) == (". ", ".")
        )
        if len(match["a"]) > 2 or (is_far_eastern and len(match["c"]) <= 2):
            return ("ymd",)
        return ("dmy", "mdy") if match["mark"] == "/" else ("dmy",)

    def _hour(self) -> int:
        hour = int(self.match["hour"])
        for word in {_key(self.match["before"]), _key(self.match["after"])} - _FILLERS:
            if word not in _DAY_PARTS:
                raise ValueError(
                    f"has a time that Cairn can't read in line {self.line}. Set the phone to "
                    "24-hour time, and export the chat again"
                )
            if hour <= 12:
                start = _DAY_PARTS[word]
                hour = (start + (hour - start) % 12) % 24
        return hour


def read_stamp(text: str, line: int, like: Stamp | None = None) -> Stamp | None:
    """An export keeps to the form of its first, so a line in another is something pasted."""
    matches = (pattern.match(text) for pattern in ([like.match.re] if like else _STAMPS))
    match = next(filter(None, matches), None)
    if match is None or (like and match["mark"] != like.match["mark"]):
        return None
    return Stamp(line, match)


@dataclass(slots=True)
class _Trial:
    """How the file reads in one order."""

    # The first date that does not exist.
    impossible: Stamp | None = None
    # How many dates come before the one above them, or after today.
    oddities: int = 0
    latest: datetime | None = None

    def read(self, stamp: Stamp, moment: datetime | None, today: datetime) -> None:
        if moment is None:
            self.impossible = self.impossible or stamp
        else:
            self.oddities += not (self.latest or moment) - _SLACK <= moment <= today + _SLACK
            self.latest = moment


def date_order(first: Stamp, stamps: Iterable[Stamp], told: DateOrder | None) -> DateOrder:
    """The one order in which the dates exist, follow one another and are not yet to come."""
    trials = {order: _Trial() for order in _ORDERS}
    today, doubt = datetime.now(UTC), None
    for _, of_one_day in groupby(stamps, key=lambda stamp: stamp.date):
        stamp = next(of_one_day)
        readings = {order: stamp.local_time(order) for order in _ORDERS}
        doubt = doubt or (stamp if readings["dmy"] != readings["mdy"] else None)
        for order, trial in trials.items():
            trial.read(stamp, readings[order], today)
    usual = (told,) if told else first.usual_orders()
    possible = [order for order in usual if not trials[order].impossible]
    if not possible and not told:
        possible = [order for order in _ORDERS[:2] if not trials[order].impossible]
    if not possible:
        # The order that lasts longest is likeliest to be the file's.
        stamp = max((trials[order].impossible or first for order in usual), key=lambda s: s.line)
        rule = f"--date-order {told}" if told else "the others, or the Western calendar"
        raise ValueError(f"has a date in line {stamp.line}, {stamp.date}, that doesn't fit {rule}")
    best, *rest = sorted(possible, key=lambda order: trials[order].oddities)
    if rest and doubt and trials[best].oddities == trials[rest[0]].oddities:
        raise ValueError(
            f"has dates that could be day or month first, such as {doubt.date} in line "
            f"{doubt.line}. Say which with --date-order dmy or --date-order mdy"
        )
    return best


def _key(words: str) -> str:
    return re.sub(r"[\s.]", "", words.casefold())
