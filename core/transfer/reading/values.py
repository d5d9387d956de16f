"""Read dates and amounts as people and spreadsheets type them, and refuse to guess."""

import re
from datetime import datetime
from functools import partial

from dateutil import parser

from core.model import limits
from core.model.clock import zone_info
from core.model.errors import InputError
from core.model.records import Term, TermKind
from core.reasoners.english.amounts import read_amount
from core.transfer.options import DateOrder

_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d(?:[T ].+)?")
_YEARLESS = re.compile(r"(?:--)?(\d\d-\d\d)")
# How a spreadsheet shows April 2026, and also how some people write 26 April.
_MONTH_AND_NUMBER = re.compile(r"[^\W\d]{3,9}\.? ?[-/'’] ?\d\d")
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?")
_NUMBER = re.compile(r"\d(?:[\d.,]|[\s'’](?=\d{3}))*(?<=\d)")
_ADDRESS = re.compile(r"([^\s@]{1,64})@[\w.-]+")
_LONGEST_NAME_WORDS = 6
# Two unlike defaults show which parts of a date the text left out.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001


def read_value(
    text: str, kind: TermKind | None, *, decimal_comma: bool = False, order: DateOrder | None = None
) -> Term:
    """A value of the kind given or, with none, the kind that it looks like.

    `decimal_comma` says that the file comes from where 1.234 may be a thousand and more.
    """
    if kind is None:
        kind = _apparent_kind(text)
    if kind is TermKind.DATE and (day := _date(text, order)):
        return Term(day, kind)
    if kind is TermKind.AMOUNT and (amount := _amount(text, decimal_comma)):
        return amount
    return Term(text, TermKind.ENTITY if kind is TermKind.ENTITY else TermKind.TEXT)


def read_time(text: str, zone: str, order: DateOrder | None = None) -> float | None:
    if not text:
        return None
    moments = _readings(text, order)
    if not moments or moments[0].date() != moments[1].date() or not 1 < moments[0].year < 9999:
        raise InputError(f"{text!r} is not a date; write it like 2026-03-31")
    return moments[0].replace(tzinfo=moments[0].tzinfo or zone_info(zone)).timestamp()


def plain_name(text: str) -> str:
    """Tomas Reyl, from "Reyl, Tomas" or tomas.reyl@example.com."""
    if address := _ADDRESS.fullmatch(text):
        return " ".join(re.split(r"[._]+", address[1])).title()
    return " ".join(reversed(text.lstrip("@").split(", ", 1)))


def _apparent_kind(text: str) -> TermKind:
    if _ISO_DAY.fullmatch(text):
        return TermKind.DATE
    if _PLAIN_NUMBER.fullmatch(text):
        return TermKind.AMOUNT
    short = len(text) <= limits.NAME_CHARACTERS and len(text.split()) <= _LONGEST_NAME_WORDS
    return TermKind.ENTITY if short and any(map(str.isalpha, text)) else TermKind.TEXT


def _date(text: str, order: DateOrder | None) -> str | None:
    if yearless := _YEARLESS.fullmatch(text):
        return yearless[1]
    if re.fullmatch(r"\d{5}", text):
        raise InputError(f"{text} is a spreadsheet's day number; write it like 2026-03-31")
    moments = _readings(text, order)
    if not moments or (moments[0].month, moments[0].day) != (moments[1].month, moments[1].day):
        return None
    if _MONTH_AND_NUMBER.fullmatch(text):
        raise InputError(
            f"{text!r} could be a month or a day; write it like April 2026 or 2026-04-26"
        )
    if moments[0].year != moments[1].year:
        return f"{moments[0]:%m-%d}"
    return moments[0].replace(tzinfo=None).isoformat(timespec="minutes").removesuffix("T00:00")


def _readings(text: str, order: DateOrder | None) -> list[datetime]:
    """The text read against each default. Empty if it is no date."""
    try:
        if _ISO_DAY.fullmatch(text[:10]):
            return [datetime.fromisoformat(text.removesuffix(" UTC"))] * 2
        if len(text) > 40:
            return []
        order = "ymd" if re.match(r"\d{4}", text) else order
        read = partial(parser.parse, text, ignoretz=True, yearfirst=order == "ymd")
        moments = [read(default=default, dayfirst=order == "dmy") for default in _DEFAULTS]
        day_first = read(default=_DEFAULTS[0], dayfirst=True)
    except (ValueError, ArithmeticError):
        return []
    if day_first != moments[0] and not order:
        raise InputError(
            f"{text!r} could be day or month first; write it like 2026-03-31, "
            "or give --date-order dmy or mdy"
        )
    return moments


def _amount(text: str, decimal_comma: bool) -> Term | None:
    number = _NUMBER.search(text)
    if number is None or len(text) > 60:
        return None
    digits = re.sub(r"[\s'’]", "", number[0])
    if decimal_comma and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
        raise InputError(f"{text!r} could be read two ways; write it with no thousands separator")
    if re.fullmatch(r"[\d.]+,(?:\d\d?|\d{4,})|[\d.]*\.\d{3}[.,]\d+|0,\d+", digits):
        digits = digits.replace(".", "").replace(",", ".")
    plain = text[: number.start()] + digits + text[number.end() :]
    negative = plain.startswith(("-", "−")) or (plain[0], plain[-1]) == ("(", ")")
    plain = plain.strip("+-−() ")
    if re.fullmatch(r"[\d,]+(?:\.\d+)?(?:[eE][+-]?\d\d?)?", plain):
        return Term("-" * negative + plain.replace(",", ""), TermKind.AMOUNT)
    try:
        amount = read_amount(plain)
    except InputError:
        return None
    return Term("-" * negative + amount.digits, TermKind.AMOUNT, amount.unit)
