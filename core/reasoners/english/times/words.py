"""A text with each time word spelled one way, so that the grammar needs only that spelling."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from text_to_num import text2num

from core.model.when_wording import ordinal

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
_UNITS = ("minute", "hour", "day", "week", "fortnight", "month", "quarter", "year")
_PARTS = ("morning", "afternoon", "evening", "night")

WEEKDAY = f"(?:{'|'.join(WEEKDAYS)})"
MONTH = f"(?:{'|'.join(MONTHS)})"
PART = f"(?:{'|'.join(_PARTS)})"
WORKDAY = "(?:weekday|(?:working|business|work|week) day)"
ORDINAL = r"\d\d?(?:st|nd|rd|th)"

_VARIANTS = {
    "tuesday": "tues tuseday teusday",
    "wednesday": "weds wednsday wensday wedensday",
    "thursday": "thur thurs thrusday",
    "february": "febuary feburary",
    "september": "sept",
    "today": "tdy",
    "tomorrow": "tmr tmrw tmw tmro tomoz tomoro tomorow tommorow tommorrow tomorro tomo",
    "yesterday": "yday",
    "this night": "tonight tonite",
    "every night": "nightly",
    "afternoon": "arvo",
    "noon": "midday",
    "seconds": "sec secs",
    "minute": "min mins",
    "hour": "h hr hrs",
    "week": "wk wks",
    "month": "mth mths",
    "year": "yr yrs",
    "weekend": "wknd wkend",
    "weekday": "workday",
    "every weekday": "workdays",
    "end of day": "eod cob eob",
    "end of week": "eow",
    "end of month": "eom",
    "end of quarter": "eoq",
    "end of year": "eoy",
    "week of": "w/c",
    "christmas": "xmas",
    "a": "an",
    "at": "@",
    "and": "&",
    "-": "– — −",
    "'s": "’s",
    "am": "a.m a.m.",
    "pm": "p.m p.m.",
    "oclock": "o'clock o’clock",
    "next": "nxt",
    "every": "each",
    "every other": "alternate",
    "until": "til till untill",
    "through": "thru",
    "start": "beginning",
    "middle": "mid",
}
_PLACES = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_SPELLINGS = {
    **{name[:3]: name for name in (*WEEKDAYS, *MONTHS)},
    **{f"{unit}s": unit for unit in _UNITS},
    **{f"{name}s": f"every {name}" for name in (*WEEKDAYS, *_PARTS[:3], "weekday", "weekend")},
    **{name: ordinal(number) for number, name in enumerate(_PLACES.split(), 1)},
    **{variant: word for word, variants in _VARIANTS.items() for variant in variants.split()},
    "thirtieth": "30th",
}
_NUMBER_WORDS = re.compile(
    r"one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|[a-z]{3,5}teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
)
# Words that are part of a time wherever they stand near one.
TIME_WORDS = frozenset(
    {*WEEKDAYS, *MONTHS, *_UNITS, *_PARTS, "today", "tomorrow", "yesterday", "weekday", "weekend"}
    | {"noon", "midnight", "am", "pm", "oclock", "every", "daily", "weekly", "monthly", "yearly"}
    | {"hourly", "fortnightly", "quarterly", "annually", "biweekly", "twice"}
)
DETERMINERS = frozenset({"the", "a", "my", "our", "your", "his", "her", "their"})
_GRAMMAR = (
    "a the this that these next last to of in on at by for from with and or but so then if unless "
    "when while as about until through before after since between during except starting is are "
    "was were be will would can could should has have had do does did i we you he she it they my "
    "our your his her their its not now please pls btw though tho too instead again sharp ish "
    "latest onwards only just either because which who ok okay already anyway inclusive"
)
_NO_NOUNS = TIME_WORDS | set(_GRAMMAR.split())
_TOKEN = re.compile(
    r"(?P<opaque>[a-z]{2,9}://\S+|[\w.+-]{1,64}@\w[\w.-]*\.\w+|[#$£€¥₹]\w[\w.,]*)"
    r"|(?P<iso>\d{4}-\d\d-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?)(?!\w)"
    r"|(?P<hours>\d\d?)h(?P<minutes>[0-5]\d)(?!\w)"
    r"|(?P<digits>\d+(?:[.:/]\d+|,\d{3}\b)*)(?P<suffix>[ap]\.m\b\.?|\w*)"
    r"|[ap]\.m\b\.?|o['’]clock|w/c\b|['’]s\b"
    r"|(?P<word>\w+)(?P<code>-\d\w*|(?:\.\d+)+)?|\n|\S",
    re.IGNORECASE,
)
_SUFFIXES = {
    "a": "am",
    "p": "pm",
    "m": "minute",
    "d": "day",
    "w": "week",
    "ish": "ish",
    "x": "times",
}


class Words:
    """`spelled` has one space after each word. The grammar's positions are offsets into it."""

    def __init__(self, text: str) -> None:
        self.text = text
        words: list[str] = []
        self._spans: list[tuple[int, int]] = []
        for word, start, end in _tokens(text):
            # "Twenty five" and "twenty-first" are one number.
            back = 2 if words[-1:] == ["-"] else 1
            if len(words) >= back and word[0].isdigit() and text[start].isalpha():
                tens, (begun, _) = words[-back], self._spans[-back]
                if text[begun].isalpha() and re.fullmatch(r"[2-9]0 [1-9]\D*", f"{tens} {word}"):
                    del words[-back:], self._spans[-back:]
                    word, start = tens[0] + word, begun
            words.append(word)
            self._spans.append((start, end))
        self._words = words
        self.spelled = "".join(f"{word} " for word in words)
        self.starts = [0]
        for word in words:
            self.starts.append(self.starts[-1] + len(word) + 1)

    def match(self, pattern: str, at: int) -> re.Match[str] | None:
        """Whole words from a position. The match takes in the space after them."""
        return _compiled(pattern).match(self.spelled, at)

    def word(self, at: int, offset: int = 0) -> str:
        """The one at a position, or so many words from it. Beyond either end there is none."""
        index = bisect_right(self.starts, at) - 1 + offset
        return self._words[index] if 0 <= index < len(self._words) else ""

    def after(self, at: int) -> int:
        return at + len(self.word(at)) + 1

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where some words stand in the text."""
        first, last = (bisect_right(self.starts, at) - 1 for at in (start, end - 1))
        return self._spans[first][0], self._spans[last][1]

    def written(self, start: int, end: int | None = None) -> str:
        return self.text[slice(*self.span(start, end or start + 1))]

    def has_noun(self, at: int) -> bool:
        """Whether the word here may be what a number before it counts: "3rd PARTY", "5 PEOPLE"."""
        word = self.word(at)
        return word in ("%", "$", "£", "€") or (word[:1].isalpha() and word not in _NO_NOUNS)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(f"(?:{pattern}) ", re.ASCII)


def _tokens(text: str) -> Iterator[tuple[str, int, int]]:
    at = 0
    while match := _TOKEN.search(text, at):
        start, at = match.span()
        word = (match["word"] or "").lower()
        if match["code"] and (_SPELLINGS.get(word, word) in TIME_WORDS or word in ("utc", "gmt")):
            # Not a code such as PAY-432, but "jan-21" or "noon-2pm".
            at = match.end("word")
            yield from _spelled(word, start, at)
        elif match["opaque"] or match["code"]:
            yield "_", start, at
        elif match["hours"]:
            yield f"{match['hours']}h{match['minutes']}", start, at
        elif match["digits"] and match["suffix"]:
            yield from _with_suffix(match)
        else:
            yield from _spelled(match[0], start, at)


def _with_suffix(match: re.Match[str]) -> Iterator[tuple[str, int, int]]:
    suffix = match["suffix"].lower()
    word = _SUFFIXES.get(suffix) or _SPELLINGS.get(suffix, suffix)
    if suffix in ("st", "nd", "rd", "th"):
        yield match[0].lower(), *match.span()
    elif word in TIME_WORDS or word in ("ish", "times", "seconds"):
        yield match["digits"], *match.span("digits")
        yield word, *match.span("suffix")
    else:
        yield "_", *match.span()


def _spelled(written: str, start: int, end: int) -> Iterator[tuple[str, int, int]]:
    word = ";" if written == "\n" else written.lower()
    if _NUMBER_WORDS.fullmatch(word):
        with suppress(ValueError):
            word = str(text2num(word, "en"))
    return ((each, start, end) for each in _SPELLINGS.get(word, word).split(" "))
