"""A number with its unit, kept exact."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

from core.model.records import Term, TermKind

CURRENCY_SIGNS = {"USD": "$", "GBP": "£", "EUR": "€", "JPY": "¥", "INR": "₹"}
_CODES = {sign: code for code, sign in CURRENCY_SIGNS.items()}
# Measures are kept in lower case, so that "33MB" and "33 mb" are one amount.
_SYMBOLS = {unit.lower(): unit for unit in ("KB", "MB", "GB", "TB", "kWh", "kW", "mAh", "Hz")}
_MOST_DIGITS = 30


@dataclass(frozen=True, slots=True)
class Amount:
    number: Decimal
    # A currency's ISO code, "%", a measure such as "mg", or empty.
    unit: str = ""

    def __post_init__(self) -> None:
        if not self.number.is_finite() or abs(self.number.adjusted()) > _MOST_DIGITS:
            raise ValueError("not a usable number")
        code = _CODES.get(self.unit, self.unit.upper())
        if code in CURRENCY_SIGNS:
            object.__setattr__(self, "unit", code)

    @classmethod
    def of(cls, term: Term) -> "Amount":
        try:
            return cls(Decimal(term.text), term.type)
        except InvalidOperation:
            raise ValueError("not a number") from None

    @property
    def digits(self) -> str:
        """With no separator, exponent or trailing zero."""
        return f"{self.number.normalize():f}"

    @property
    def term(self) -> Term:
        return Term(self.digits, TermKind.AMOUNT, self.unit)

    def __str__(self) -> str:
        """As a person would write it: $340,000, €48.50, 15%, 500 mg."""
        minus, (whole, _, fraction) = (
            "-" * (self.number < 0),
            self.digits.lstrip("-").partition("."),
        )
        sign = CURRENCY_SIGNS.get(self.unit, "")
        # Four digits alone may be a year or a code.
        number = f"{int(whole):,}" if sign or len(whole) > 4 else whole
        if fraction:
            number += f".{fraction.ljust(2 if sign else 0, '0')}"
        unit = _SYMBOLS.get(self.unit, self.unit)
        after = "" if sign else unit if unit == "%" else f" {unit}"
        return f"{minus}{sign}{number}{after}".rstrip()


def totals(amounts: Iterable[Amount]) -> list[Amount]:
    """One sum for each unit, in the order first met. Euros are never added to dollars."""
    sums: dict[str, Decimal] = {}
    for amount in amounts:
        sums[amount.unit] = sums.get(amount.unit, Decimal()) + amount.number
    return [Amount(number, unit) for unit, number in sums.items()]
