"""Secrets that a label gives away: "the wifi password is", "door code:", "changed the PIN to".

Only a fixed stretch of text around each label is read, so the time is linear.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile, islice, takewhile

from core.model.placeholders import has_stand_in
from core.privacy.secrets import values
from core.privacy.secrets import vocabulary as words
from core.privacy.secrets.found import Kind, Secret
from core.privacy.secrets.values import Span
from core.privacy.secrets.vocabulary import plain, words_in

_KINDS = {
    "password": Kind.PASSWORD,
    "short_password": Kind.PASSWORD,
    "foreign_password": Kind.PASSWORD,
    "unspaced_password": Kind.PASSWORD,
    "pass": Kind.PASSWORD,
    "login": Kind.PASSWORD,
    "wifi": Kind.PASSWORD,
    "pin": Kind.PIN,
    "card": Kind.CARD,
    "lock": Kind.CODE,
    "code": Kind.CODE,
    "door": Kind.CODE,
    "key": Kind.KEY,
}
# These are the thing itself, and so part of its name.
_THINGS = ("wifi", "lock", "door")
# These may end a longer word, as in PGPASSWORD and Routerpasswort.
_SUFFIXES = ("password", "foreign_password", "key")
_WORDS = [name for name in _KINDS if name not in (*_SUFFIXES, "unspaced_password")]
_LABEL = re.compile(
    rf"(?:(?<!\d)(?:{words.labels(*_SUFFIXES)})|(?<![^\W_])(?:{words.labels(*_WORDS)}))(?!\w)"
    rf"|{words.labels('unspaced_password')}",
    re.IGNORECASE,
)
_ASIDE = re.compile(r"\([^()]*\)|^, (?:if|by|in|as|for|btw|fyi)\b[^,.]*,")
_LINK = re.compile(
    r"""(?:(?P<assigned>[:=：](?![/=])>?)|(?P<dash>[ ](?:->|[-–—→])(?=[ ]))
    |(?P<resumed>\b(?:it['’]?s|it[ ]is|(?:new|the)[ ]one(?:['’]s|[ ]is)|c['’]est
        |(?:el|la)[ ]nuev[oa][ ]es|(?:der|die|das)[ ]neue[ ]ist|le[ ]nouveau[ ]est|o[ ]novo[ ]é)\b)
    |(?P<copula>(?:^['’]s|\b(?:is|be|ist|lautet|es|est|é|è|är|er|это|هي|هو))(?=[\s:])
        |^[是为為は는은])
    |(?P<comma>,)(?=[ ]\S*\d\S*(?:(?<=[.!,])|$|[ ](?P<since>now|from|as[ ]of|starting)\b))
    |\b(?P<former>was|from)\b|\b(?P<to>to|auf|на)\b)
    [*_]{0,2}[ ]{0,3}(?:(?:now|still|just|simply|actually|currently|always|jetzt|ahora)\b
    ,?[ ]?){0,2}:?\s{0,3}""",
    re.IGNORECASE | re.VERBOSE,
)
_CLAUSE_END = re.compile(r"[.!?;,:](?:\s|$)|[\n。，]")
_NAMED_AFTERWARDS = re.compile(
    r"(?<!\S)(\S{4,64}) (?:is|as) (?:the|my|our|your) (?:[\w-]{1,20} ){0,3}$", re.IGNORECASE
)
_USER = re.compile(r"[\w.@+-]{1,64}(?: ?/ ?|:)")
_BARE_REPLY = re.compile(
    r"(?:(?:no|nope|sorry|oops|wait|actually|correction|ok|sure|yes|yep|try|use|now|it|it['’]?s|is"
    r"|that['’]?s|should be|make that|i meant|i think|(?:the )?new one(?: is|['’]s)?)\b"
    r"[\s,.:!-]{1,3}){0,5}",
    re.IGNORECASE,
)
_PLACED = re.compile(r"^(.+?) (?:at|in|on|of|for|to) (?:(?:the|my|our) )?(.+)")
_BEFORE_CHARACTERS, _AFTER_CHARACTERS = 80, 120
_MOST_LINKS = 4
_MOST_GAP_WORDS = 9
_MOST_NAME_WORDS = 4
_MOST_REPLY_WORDS = 8
# WPA allows no shorter one.
_SHORTEST_WIFI_PASSWORD = 8


@dataclass(frozen=True, slots=True)
class _Label:
    text: str
    name: str
    start: int
    end: int
    # The words before it in its clause, as written.
    lead: list[str]

    @property
    def before(self) -> list[str]:
        return [plain(word) for word in self.lead]

    @property
    def rest(self) -> str:
        return self.text[self.end : self.end + _AFTER_CHARACTERS]


def by_label(text: str) -> Iterator[Secret]:
    labels = list(_labels_in(text))
    # Beside a password, "the wifi is Guest5G" names the network.
    names_password = any("pass" in label.name for label in labels)
    for label in labels:
        if not (label.name == "wifi" and names_password):
            yield from _secrets_of(label)


def by_question(text: str, earlier: str) -> Iterator[Secret]:
    """A reply that is little more than a value, after words about a secret: "it's tulip77"."""
    lead, is_stated = _lead_of(text)
    for label in reversed(list(_labels_in(earlier))):
        about = _CLAUSE_END.split(label.rest)[0]
        gap = [plain(word) for word in words_in(about)]
        is_meant = _is_subject(label) and _is_whole(label, gap)
        # Once the value has been given, only a correction is another.
        was_given = has_stand_in(label.rest)
        if not is_meant or (was_given and not lead):
            continue
        was_asked = any(word.startswith("what") for word in label.before)
        expected = is_stated and (was_asked or (was_given and not lead.lower().startswith("it")))
        span = _value_at(replace(label, text=text), len(lead), gap, expected=expected)
        if span and all(plain(word) in words.GRAMMAR for word in words_in(text[span[1] :])):
            yield from _secret(label, span, about, new=bool(lead))
            return


def may_be_bare_reply(text: str) -> bool:
    """A quick test, which spares most messages the search for what they reply to."""
    if len(text) > _AFTER_CHARACTERS or len(text.split()) > _MOST_REPLY_WORDS:
        return False
    lead, is_stated = _lead_of(text)
    start = len(lead)
    return bool(values.password_at(text, start, expected=is_stated) or values.code_at(text, start))


def _lead_of(reply: str) -> tuple[str, bool]:
    """What comes before a reply's value, and whether it says outright that a value follows."""
    lead = match[0] if (match := _BARE_REPLY.match(reply)) else ""
    return lead, lead.lower().endswith(("s ", "be ", "that ", "meant "))


def _labels_in(text: str) -> Iterator[_Label]:
    for match in _LABEL.finditer(text):
        before = text[max(0, match.start() - _BEFORE_CHARACTERS) : match.start()]
        lead = words_in(_CLAUSE_END.split(before)[-1])
        yield _Label(text, match.lastgroup or "", *match.span(), lead)


def _secrets_of(label: _Label) -> Iterator[Secret]:
    found = False
    for link in islice(_LINK.finditer(label.rest), _MOST_LINKS):
        about = label.rest[: link.start()]
        if span := _linked_value(label, link, about):
            found = True
            yield from _secret(label, span, about, former=bool(link["former"]))
    if not found and _is_subject(label):
        yield from _unlinked(label)


def _linked_value(label: _Label, link: re.Match[str], about: str) -> Span | None:
    about = _ASIDE.sub("", about)
    gap = [plain(word) for word in words_in(about)]
    start = label.end + link.end()
    if link["resumed"]:
        # "We changed the password, it's tulip77 now."
        fits = len(gap) <= _MOST_GAP_WORDS and (label.name == "lock" or _is_whole(label, gap))
        return _value_at(label, start, gap) if fits else None
    changed = not words.CHANGES.isdisjoint([*label.before, *gap])
    # "They changed the gate, 8026 now", but not "new gate, 2400".
    if link["comma"] and not (changed and (link["since"] or label.name != "door")):
        return None
    is_move = link["to"] or link["comma"] or plain(link["former"] or "") == "from"
    if is_move and not (changed or label.name == "foreign_password"):
        return None
    if _CLAUSE_END.search(about) or not _modifies(label, gap):
        return None
    if not (link["assigned"] or is_move or _is_subject(label)):
        return None
    # "The password is on the list: item42" has said what it had to say.
    if "is" in gap and not (is_move or words.FILLERS.issuperset(gap)):
        return None
    expected = bool(link["assigned"] or link["copula"]) and _is_subject(label)
    expected |= bool(is_move) and label.text[start : start + 1] in tuple('"`“')
    assigned = bool(link["assigned"]) and not gap
    return _value_at(label, start, gap, expected=expected, assigned=assigned)


def _unlinked(label: _Label) -> Iterator[Secret]:
    """ "Wifi password tulip77", "lockbox at the mill 2207" and "tulip77 is the password"."""
    clause = _CLAUSE_END.split(label.rest)[0].rstrip()
    starts = [match.end() for match in re.finditer(" +", clause)]
    places = starts[:1] if clause.startswith(" ") else []
    said = [plain(word) for word in words_in(clause)]
    gap = said[:-1]
    is_heading = words.GRAMMAR.isdisjoint(set(label.before) - words.ARTICLES)
    if is_heading and gap and gap[-1] not in words.GRAMMAR | words.NUMBERED:
        places += starts[-1:] if _modifies(label, gap) and "is" not in gap else []
    for place in places:
        about = clause[:place]
        if span := _value_at(label, label.end + place, list(map(plain, words_in(about)))):
            yield from _secret(label, span, about)
            return
    before = max(0, label.start - _BEFORE_CHARACTERS)
    named = _NAMED_AFTERWARDS.search(label.text, before, label.start)
    is_whole = label.name not in _THINGS and _modifies(label, said[:1])
    if named and is_whole and (span := _value_at(label, named.start(), [])):
        yield from _secret(label, span, clause)


def _value_at(
    label: _Label, start: int, gap: list[str], *, expected: bool = False, assigned: bool = False
) -> Span | None:
    text = label.text
    match label.name:
        case "key":
            return values.key_at(text, start, assigned=assigned)
        case "login":
            user = _USER.match(text, start)
            return user and values.password_at(text, user.end(), shortest=6)
        case "wifi":
            return values.password_at(text, start, shortest=_SHORTEST_WIFI_PASSWORD)
        case "pass":
            if not words.ACCOUNTS.isdisjoint([*label.before[-2:], *gap]):
                return values.password_at(text, start, expected=expected)
            span = values.password_at(text, start, shortest=6) if assigned else None
            return None if span is None or text[slice(*span)].isdigit() else span
        case "card":
            return values.code_at(text, start, shortest=3)
        case "pin" | "door":
            return values.code_at(text, start)
        case "code" | "lock":
            has_dials = "lock" in "".join([*label.before[-1:], text[label.start : label.end]])
            return values.code_at(text, start, shortest=3 if has_dials else 4)
    return values.password_at(text, start, expected=expected)


def _secret(
    label: _Label, span: Span, about: str, *, new: bool = False, former: bool = False
) -> Iterator[Secret]:
    """Nothing for a code that opens nothing, such as an error code."""
    opens = _opened(label, about)
    clause = f"{about} {_CLAUSE_END.split(label.text[label.end : span[1] + 30])[-1]}"
    said = [*label.before, *map(plain, words_in(clause))]
    new = new or not words.CHANGES.isdisjoint(said) or " as of " in clause
    doubtful = label.name == "door" and not new
    if label.name == "code" and words.LOCKS.isdisjoint(map(plain, words_in(opens))):
        is_bare = not label.lead or label.before[-1] in words.GRAMMAR
        if not is_bare:
            return
        doubtful = True
    former = former or "old" in label.before[-3:]
    yield Secret(*span, _KINDS[label.name], opens, new, former, doubtful)


def _is_subject(label: _Label) -> bool:
    """In "the owner of the password is Ana" the label is not what the sentence is about."""
    before = label.before
    while before and before[-1] not in words.GRAMMAR:
        before.pop()
    if before and before[-1] in words.ARTICLES:
        before.pop()
    if len(before) < 2 or before[-1] not in ("of", "for", "about", "behind"):
        return True
    return before[-2] in words.GRAMMAR or before[-2] in ("number", "code", "combination")


def _is_whole(label: _Label, following: list[str]) -> bool:
    """Whether no noun goes on from it, as one does in "the password reset page"."""
    rest = list(dropwhile(words.CHANGES.__contains__, following))[:1]
    return _modifies(label, rest) or rest[0] in words.GRAMMAR


def _modifies(label: _Label, gap: list[str]) -> bool:
    """Whether these words only say which one is meant: "for the NAS", but not "policy"."""
    if len(gap) > _MOST_GAP_WORDS:
        return False
    if not gap or label.name in ("foreign_password", "unspaced_password"):
        return True
    if label.name in _THINGS and gap[0] in ("number", "no"):
        return True
    # "The password was changed to", but not "the password reset ticket is".
    rest = list(dropwhile((words.FILLERS | words.CHANGES | words.ACCOUNTS).__contains__, gap))
    return (
        not rest or rest[0] in words.PREPOSITIONS or rest[0] in ("i", "we", "you", "they", "that")
    )


def _opened(label: _Label, about: str) -> str:
    """The name of what the secret opens, from the words before the label and those after it."""
    lead = label.lead
    if label.before[-1:] == ["is"]:
        # "The gate at school is code 4725."
        named = _naming(lead[-2::-1], joined=True)[::-1]
    else:
        named = _naming(lead[::-1], joined=False)[::-1]
    if label.name in _THINGS:
        written = label.text[label.start : label.end]
        named.append(re.sub(r"(?i)[ _-]?(?:key|code)$", "", written) or written)
    following = words_in(about)
    place = next((n for n, word in enumerate(following) if plain(word) in words.PREPOSITIONS), None)
    if place is not None or label.name == "foreign_password":
        after = _naming(following[place or 0 :], joined=True)
        named += [following[place], *after] if named and after and place is not None else after
    # "The lockbox at the mill" is the mill lockbox.
    return _PLACED.sub(r"\2 \1", " ".join(named))


def _naming(said: list[str], *, joined: bool) -> list[str]:
    """The first words that name something. With `joined`, prepositions may link them."""
    linking = words.PREPOSITIONS | words.ARTICLES if joined else frozenset()
    run = takewhile(lambda word: plain(word) in linking or plain(word) not in words.NAMELESS, said)
    kept = [word for word in run if not values.password_at(word, 0, shortest=6)]
    names = [n for n, word in enumerate(kept) if plain(word) not in linking][:_MOST_NAME_WORDS]
    return kept[names[0] : names[-1] + 1] if names else []
