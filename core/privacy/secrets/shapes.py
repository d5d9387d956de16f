"""Secrets that need no label: private keys, well-known tokens, logins in URLs and card numbers."""

import re
from collections.abc import Iterator

from core.privacy.secrets.found import Kind, Secret
from core.privacy.secrets.values import is_random, is_stand_in

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{1,50}-----|\Z)",
    re.DOTALL,
)
_TOKEN = re.compile(
    r"""(?<![\w-])(?:
    (?:xox[a-z]|xapp)-[\w.-]{10,}                   # Slack
    |\d{6,12}:[\w-]{30,}                            # Telegram
    |sk-(?:ant|proj)-[\w-]{16,}|[srp]k_(?:live|test)_\w{10,}  # Anthropic, OpenAI, Stripe
    |gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}
    |(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w-]{30,}|GOCSPX-[\w-]{20,}  # AWS, Google
    |SG\.[\w-]{16,}\.[\w-]{16,}|AGE-SECRET-KEY-\w{40,}
    |eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}             # JSON web tokens
    |https://(?:hooks\.slack\.com|discord(?:app)?\.com/api/webhooks)/\S+
    # Ordinary names start like these too.
    |(?P<if_random>(?:sk-|pypi-|xai-|hvs\.|(?:hf|npm|whsec|gsk|shpat|dop_v1|lin_api)_)[\w-]{20,})
    )""",
    re.VERBOSE,
)
_HEADER = re.compile(r"\b(?:Bearer|Authorization: Basic) {1,3}(?P<if_random>[\w.~+/=-]{16,})")
_LOGIN = re.compile(
    r"://[^\s/:@]{0,100}:(?P<url>[^\s/]{1,200})(?=@)"
    r"|\bcurl [^\n]{0,100}?(?:-u|--user) ['\"]?[^\s:]{1,100}:(?P<curl>[^\s'\"]{1,200})"
)
_NUMBER = re.compile(
    r"(?<![\w+/=#-])(?<!\d[.,])"
    r"(?:\d{13,19}|\d{4}([ .-]{1,3})(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}))(?![\w-]|[.,]\d{3})"
)
# Each network's first digits and lengths: Visa, Mastercard and Mir, Amex, Diners, and the rest.
_ISSUED = re.compile(
    r"4\d{15}(?:\d{3})?|(?:5[0-8]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|(?:35|6\d)\d{14}"
)
_OTHER_NUMBER = re.compile(
    r"(?i)(?:\b(?:order|tracking|parcel|shipment|invoice|receipt|booking|ref|reference|ticket|case"
    r"|serial|imei|id|iban|account|policy|transaction|barcode|sku|phone|tel|mobile|fax|call"
    r"|bestellung|pedido|commande)\b(?:\W{1,3}(?:number|no|nr|num|id|code|is|was|me|on|at)\b){0,3}"
    r"\W{0,4}|\b[A-Z]{2}\d\d (?:\w{4} ){0,3})$"
)
_LEAD_CHARACTERS = 40


def by_shape(text: str) -> Iterator[Secret]:
    for match in _PRIVATE_KEY.finditer(text):
        yield Secret(*match.span(), Kind.KEY)
    for match in (*_TOKEN.finditer(text), *_HEADER.finditer(text)):
        if not match["if_random"] or is_random(match["if_random"]):
            yield Secret(*match.span(match.lastgroup or 0), Kind.KEY)
    for match in _LOGIN.finditer(text):
        if not is_stand_in(match["url"] or match["curl"]):
            yield Secret(*match.span(match.lastgroup or 0), Kind.PASSWORD)
    for match in _NUMBER.finditer(text):
        digits = re.sub(r"\D", "", match[0])
        lead = text[max(0, match.start() - _LEAD_CHARACTERS) : match.start()]
        if _ISSUED.fullmatch(digits) and _passes_luhn(digits) and not _OTHER_NUMBER.search(lead):
            yield Secret(*match.span(), Kind.CARD)


def _passes_luhn(digits: str) -> bool:
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(sum(divmod(number, 10)) for number in weighted) % 10 == 0
