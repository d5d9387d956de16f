"""Whether what follows a label is a secret, or something that is said about one."""

import re
from itertools import takewhile

from core.privacy.secrets import vocabulary as words
from core.privacy.secrets.vocabulary import plain

Span = tuple[int, int]

_QUOTED = re.compile(
    r"\"[^\"\n]{1,200}\"|'[^'\n]{1,200}'|`[^`\n]{1,200}`|[“„«‘][^\n]{1,200}?[”“»’]"
)
# It ends where a script without spaces resumes, and at the next field of a URL or a DSN.
_UNSPACED = r"\u0e00-\u0e7f\u3000-\u9fff\uac00-\ud7af\uff00-\uffef"
_RUN = re.compile(rf"(?:(?![&;][A-Za-z_ ]{{2,30}}=)[^\s{_UNSPACED}]){{1,4000}}")
_PLAIN_WORDS = re.compile(r"[^\W\d_]{1,40}(?:[ '’-][^\W\d_]{1,40}){0,11}(?![\w(/@=])")
_DIGITS = re.compile(
    r"[#*]?(?:\d(?: \d){3,7}|\d{3} \d{3}|\d\d?(?:-\d\d?){2,5}|[A-Z]{0,2}\d[\dA-Z]{2,11})[#*]?"
    r"(?![\w%/€£$-]|[.,:]\d)"
)
_MEASURE = re.compile(r"\d+(?:MM|CM|KG|GB|MB|AM|PM|K)")
_NEXT_WORD = re.compile(r" ?([^\W\d_]{1,20})")
_STAND_IN = re.compile(
    r"\[?(?:masked|redacted|sealed-\w+)\]?|[*•xX.…_?-]+|<.*|\$\{.*|\$\(.*|\{.*|\$[A-Z_]+|%\w+%?",
    re.IGNORECASE,
)
_ORDINARY = re.compile(
    r"""(?:\w+://|www\.|~?\.{0,2}/|[A-Z]:\\|[@\#](?=[a-z][\w.-]*$)).*  # links, paths, mentions
    |[\w.+-]+@[\w-]+(?:\.[a-z]+)+|[\w-]+(?:\.[a-z_]{2,})+              # addresses, files
    |[A-Za-z_][\w.]*[(\[].*|[a-z]+(?:_[a-z]+)+|:[\w+-]+:               # code, emoji
    |[$€£][\d.,]+[km]?|v?\d+(?:[.,:/-]\d+)+[a-z]{0,2}|v\d+             # sums, dates, versions
    |\d+(?:\+|%|-?(?:st|nd|rd|th|am|pm|[kmg]?(?:b|bps|bit|hz)|[mc]m|bits?|chars?|digits?|days?))
    |[^\W\d_]+(?:['’/-][^\W\d_]+)+                                     # joined words
    """,
    re.VERBOSE | re.IGNORECASE,
)
_WORDS_OR_NUMBER = re.compile(r"\d+|[A-Z]+|[a-z]*(?:[A-Z][a-z]{2,})*\d{0,4}")
_TICKET = re.compile(r"[A-Z]{2,10}-\d{1,5}")
_INFLECTED = re.compile(
    r".{3,}(?:[^e]ed|[ai]ble|less|ous|ful|[^f]ly|[^h]ive|[ai]d[ao]|ée?)|ge.{3,}t|used"
)
_LONGEST_PASSWORD = 200


def is_stand_in(value: str) -> bool:
    """Asterisks, a variable, or our own mark."""
    return bool(_STAND_IN.fullmatch(value))


def is_random(value: str) -> bool:
    """Whether it has a stretch that is no word, name or number."""
    return any(not _WORDS_OR_NUMBER.fullmatch(run) for run in re.findall(r"[A-Za-z\d]{10,}", value))


def key_at(text: str, start: int, *, assigned: bool) -> Span | None:
    span = _quoted_at(text, start) or _run_at(text, start)
    value = text[slice(*span)]
    if is_stand_in(value) or _ORDINARY.fullmatch(value[:_LONGEST_PASSWORD]) or " " in value:
        return None
    mixed = _is_mixed(value) and not (value.isdigit() or _TICKET.fullmatch(value))
    is_name = re.fullmatch(r"[a-z]+(?:[-_.](?:[a-z]+|\d{1,4}))+", value)
    is_key = is_random(value) or (mixed and not is_name and len(value) >= (6 if assigned else 16))
    return span if is_key else None


def code_at(text: str, start: int, *, shortest: int = 4) -> Span | None:
    """A PIN or a door code."""
    match = _DIGITS.match(text, start + (text[start : start + 1] in "\"'`“"))
    if not match or len(match[0]) < shortest or _MEASURE.fullmatch(match[0]):
        return None
    following = _NEXT_WORD.match(text, match.end())
    return None if following and plain(following[1]) in words.UNITS else match.span()


def password_at(text: str, start: int, *, shortest: int = 4, expected: bool = False) -> Span | None:
    """One that looks like a password. Where one is `expected`, plain words may be it too."""
    if quoted := _quoted_at(text, start):
        value = text[slice(*quoted)]
        if is_stand_in(value) or not (expected or _looks_like_password(value, shortest)):
            return None
        return quoted
    span = _run_at(text, start)
    value = text[slice(*span)]
    if value.rstrip("!").isdigit():
        return code_at(text, start, shortest=shortest) or (span if len(value) > 12 else None)
    if _looks_like_password(value, shortest):
        return span if expected or not _TICKET.fullmatch(value) else None
    if not expected or is_stand_in(value) or plain(value) in words.TERMS:
        return None
    if re.fullmatch(r"[^\W\d]{2,40}(?:[-_][^\W\d_]{2,40}){2,7}|[a-z]{2,40}_[a-z]{2,40}", value):
        parts = re.split("[-_]", plain(value))
        return span if words.GRAMMAR.isdisjoint(parts) and "password" not in parts else None
    return code_at(text, start) or _words_at(text, start)


def _looks_like_password(value: str, shortest: int) -> bool:
    return (
        shortest <= len(value) <= _LONGEST_PASSWORD
        and _is_mixed(value.rstrip("!"))
        and not (is_stand_in(value) or _ORDINARY.fullmatch(value) or plain(value) in words.TERMS)
    )


def _is_mixed(value: str) -> bool:
    unusual = re.search(r"[\d!@#$%^&*+=~]|[a-z][A-Z]", value)
    return bool(unusual) and any(map(str.isalnum, value))


def _words_at(text: str, start: int) -> Span | None:
    """ "Swordfish" and "correct horse battery staple", but not "rotated monthly" or "on a note"."""
    match = _PLAIN_WORDS.match(text, start)
    said = match[0].split() if match else []
    run = list(takewhile(lambda word: plain(word) not in words.GRAMMAR, said))
    if not run or len(" ".join(run)) < 4 or re.search(r"['’]", run[0]):
        return None
    described = [_describes(word) for word in run]
    if described[0] and (len(run) < 3 or any(described[1:])):
        return None
    # "Sitting in the vault" goes on as a sentence does.
    goes_on = len(said) > len(run) and plain(said[len(run)]) not in _MAY_FOLLOW
    if goes_on and not (len(run) == 1 and run[0].istitle()):
        return None
    return start, start + len(" ".join(run))


def _describes(word: str) -> bool:
    listed = plain(word) in words.DESCRIPTIONS
    return listed or (word.islower() and bool(_INFLECTED.fullmatch(word)))


def _quoted_at(text: str, start: int) -> Span | None:
    match = _QUOTED.match(text, start)
    return (match.start() + 1, match.end() - 1) if match else None


def _run_at(text: str, start: int) -> Span:
    """Up to the next space, without the sentence's punctuation. A final ! may well belong to it."""
    match = _RUN.match(text, start)
    return start, start + len(match[0].rstrip(".,;:?)]}\"'`”…") if match else "")


_MAY_FOLLOW = words.CONJUNCTIONS | words.FILLERS | {"for", "all", "no", "with"}
