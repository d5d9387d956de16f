"""Amounts as people type them: "€48.500", "1.234,56", "2.5k", "3 hundred thousand euros"."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from text_to_num import text2num

from core.model.amount import CURRENCY_SIGNS, Amount
from core.model.errors import InputError
from core.model.text import in_context, shorten

_CODES = (
    "usd gbp eur jpy inr chf cad aud nzd sek nok dkk pln zar brl cny hkd sgd mxn krw aed czk huf "
    "ils ngn"
)
_CURRENCIES = {
    **{sign: code for code, sign in CURRENCY_SIGNS.items()},
    **{code: code.upper() for code in _CODES.split()},
    **{"us$": "USD", "c$": "CAD", "ca$": "CAD", "a$": "AUD", "au$": "AUD", "nz$": "NZD"},
    **{"hk$": "HKD", "s$": "SGD", "r$": "BRL", "₩": "KRW", "₪": "ILS", "₦": "NGN", "zł": "PLN"},
}
_CURRENCY_WORDS = {
    **{"dollar": "USD", "buck": "USD", "us dollar": "USD", "pound": "GBP", "quid": "GBP"},
    **{"canadian dollar": "CAD", "australian dollar": "AUD", "swiss franc": "CHF", "euro": "EUR"},
    **{"yen": "JPY", "rupee": "INR", "yuan": "CNY"},
}
_MEASURES = (
    "%|percent|per cent|mcg|mg|kg|g|ml|l|km|cm|mm|kb|mb|gb|tb|ms|kwh|kw|mah|hz|ft|sqm|lbs?|h|hrs?"
)
_SCALES = {"dozen": 12, "hundred": 10**2, "lakh": 10**5, "crore": 10**7, "trillion": 10**12}
_SCALES |= dict.fromkeys(("k", "thousand", "grand"), 10**3)
_SCALES |= dict.fromkeys(("m", "mm", "mn", "mil", "million"), 10**6)
_SCALES |= dict.fromkeys(("b", "bn", "billion"), 10**9)
_FRACTIONS = {"half": "0.5", "quarter": "0.25", "quarters": "0.75"}

_SMALL = (
    r"(?:(?:twen|thir|fou?r|fif|six|seven|eigh|nine)ty(?:[- ](?:one|two|three|four|five|six|seven"
    r"|eight|nine)\b)?|(?:thir|four|fif|six|seven|eigh|nine)teen|zero|one|two|three|four|five|six"
    r"|seven|eight|nine|ten|eleven|twelve)\b"
)
_SCALE = rf"(?:{'|'.join(name for name in _SCALES if len(name) > 2)}|mn|bn)\b"
_DIGITS = (
    r"\d{1,3}(?:['’\u00a0\u202f]\d{3}){1,5}(?:[.,]\d{1,9})?|\d{1,18}(?:[.,]\d{1,9}){0,6}"
    r"|(?<=[$£€])\.\d\d"
)
_MONEY = "|".join(map(re.escape, sorted(_CURRENCIES, key=len, reverse=True)))
_UNIT = rf"{_MONEY}|(?:{'|'.join(_CURRENCY_WORDS)})s?|{_MEASURES}"
# A plain space parts thousands only in a sum of money: "in week 12 300 people came".
_SPACED = (
    rf"(?(before)|(?=[\d .,]{{5,24}}(?:{_MONEY}|euro)))"
    r"[1-9]\d{0,2}(?: \d{3}){1,5}(?:[.,]\d\d?)?(?!\d)"
)
_FIRST_NUMBER = (
    rf"(?P<digits>{_SPACED}|{_DIGITS})"
    r"(?P<suffix>(?:(?(before)(?:mm|b| m)|(?!))| ?k|m)\b)?"
    rf"|{_SMALL}(?: point(?: {_SMALL}){{1,4}})?"
    rf"|(?:(?:half|(?:a )?quarter|three quarters)(?: of)? )?a(?= {_SCALE})"
)
_AMOUNT = (
    rf"(?i)(?<![\w.])(?<!\d,)(?P<minus>(?<!\S)[-−]|minus )?(?P<before>(?:{_MONEY}) ?(?P<owed>-)?)?"
    rf"(?P<first>{_FIRST_NUMBER})"
    rf"(?P<rest>(?: and a half)?(?: ?{_SCALE}(?:(?: and)? {_SMALL}| and a half)?){{0,6}})"
    rf"(?: ?(?P<after>{_UNIT})(?!\w|[.,]\d))?(?!\w|[.,]\d)"
    rf"(?:(?: and)? (?P<cents>\d\d?|{_SMALL}) (?:cents?|pence)\b)?"
)


@dataclass(frozen=True, slots=True)
class AmountPhrase:
    start: int
    end: int
    amount: Amount


def find_amounts(text: str, *, known: bool = False) -> list[AmountPhrase]:
    """Every amount, each whole. A small number in words needs a unit, unless one is `known` of."""
    found = []
    for match in _pattern().finditer(text):
        is_plain = not (match["digits"] or match["rest"] or match["before"] or match["after"])
        if (known or not is_plain) and (amount := _read(match)):
            found.append(AmountPhrase(*match.span(), amount))
    return found


def amount_in(words: str, *, context: str = "") -> Amount | None:
    """The amount in words that are known to give one, such as "about twelve people".

    If they were picked out of a `context`, the whole of their amount there is read.
    """
    text, known = in_context(words, context)
    found = [
        phrase
        for is_known in (False, True)
        for phrase in find_amounts(text, known=is_known)
        if phrase.start < known.stop and known.start < phrase.end
    ]
    return found[0].amount if found else None


def read_amount(text: str) -> Amount:
    """An amount and nothing more, or `InputError`."""
    text = text.strip()
    match = _pattern().fullmatch(text)
    if amount := match and _read(match):
        return amount
    raise InputError(f"I can't read “{shorten(text, 60)}” as an amount. Write it like €1,250.50.")


@cache
def _pattern() -> re.Pattern[str]:
    return re.compile(_AMOUNT)


def _read(match: re.Match[str]) -> Amount | None:
    before, after = ((match[side] or "").casefold().strip(" -") for side in ("before", "after"))
    named = _CURRENCIES.get(after) or _CURRENCY_WORDS.get(after.removesuffix("s"))
    # In "$40 CAD", the code says which dollar.
    currency = (before in ("", "$") and named) or _CURRENCIES.get(before)
    words = f"{match['suffix'] or ''} {match['rest']}".casefold().replace("and a half", "half")
    try:
        if match["digits"]:
            # "€1.859" and "1.500" have thousands, where "$3.459" and "1.500 kg" have thousandths.
            is_round = match["digits"].endswith("00") and bool(currency or not after)
            dots_part = not words.strip() and (is_round or currency not in (None, "USD", "GBP"))
            first = _in_digits(match["digits"], dots_part=dots_part)
        else:
            first = _in_words(match["first"].casefold())
        number = _scaled(first, re.findall(rf"{_SCALE}|{_SMALL}|half|\b[kmb]+\b", words))
        if cents := match["cents"]:
            number += (Decimal(cents) if cents.isdigit() else _in_words(cents.casefold())) / 100
        unit = currency or ("%" if after.startswith("per") else after)
        return Amount(-number if match["minus"] or match["owed"] else number, unit)
    except (ValueError, KeyError):
        return None


def _in_digits(text: str, *, dots_part: bool) -> Decimal:
    """The last mark is the decimal one, unless it parts thousands."""
    groups, marks = re.split(r"\D", text), re.findall(r"\D", text)
    could_part = len(groups[-1]) == 3 and 0 < len(groups[0]) <= 3 and groups[0][0] != "0"
    parts_thousands = len(set(marks)) == 1 and could_part and (marks != ["."] or dots_part)
    fraction = groups.pop() if marks and not parts_thousands else ""
    # Lakhs are grouped in twos: 12,34,567.
    is_grouped = len(groups) == 1 or (
        len(groups[0]) <= 3 and len(groups[-1]) == 3 and {len(g) for g in groups[1:]} <= {2, 3}
    )
    if not is_grouped or (fraction and (marks[-1] not in ".," or marks[-1] in marks[:-1])):
        raise ValueError("a version, a date or a list")
    return Decimal(f"{''.join(groups) or 0}.{fraction}")


def _in_words(text: str) -> Decimal:
    if text.split()[-1] == "a":
        return Decimal(next((n for name, n in _FRACTIONS.items() if f"{name} " in text), 1))
    whole, _, digits = text.partition(" point ")
    fraction = "".join(str(text2num(digit, "en")) for digit in digits.split())
    return Decimal(f"{text2num(whole, 'en')}.{fraction}")


def _scaled(first: Decimal, words: list[str]) -> Decimal:
    """A scale multiplies all before it that is smaller: "two million three hundred thousand"."""
    terms, scale = [first], 1
    for word in words:
        if word == "half":
            terms.append(Decimal(scale) / 2)
        elif word in _SCALES:
            scale, smaller = _SCALES[word], terms.pop()
            while terms and terms[-1] < scale:
                smaller += terms.pop()
            terms.append(smaller * scale)
        else:
            terms.append(_in_words(word))
    return sum(terms, Decimal())
