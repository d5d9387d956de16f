"""An edit whose new words may not be stored: what it removed goes, and what it left stays."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import replace

from rapidfuzz.distance import OSA, Indel

from core.model.placeholders import placeholder
from core.model.records import Claim, Message, Statement
from core.model.text import name_words

# Where words were replaced, so that a quotation doesn't read as whole.
GAP = "[…]"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
# A placeholder is one word, and so are don't, 1,500 and 9 April: half of one would mislead.
_WORD = re.compile(
    rf"\[[\w…-]{{1,20}}\]|(?:{_DAY} (?:of )?{_MONTH}|{_MONTH} {_DAY})\b|\w+(?:['’.,:/@-]\w+)*",
    re.IGNORECASE,
)
_SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?=[^\s.!?]))+")
_DENIAL = re.compile(r"not?|never|nobody|neither|cannot|\w+n['’]t")
_PUNCTUATION = re.compile(r"[.,;:!?]*")

Word = re.Match[str]


def abridged(old: Message, edited: Message, claims: list[Claim]) -> Message:
    """The old message without the words that the edited one lacks. `claims` are the old one's."""
    text = kept_text(old.text, edited.text, {word for claim in claims for word in _named(claim)})
    return replace(
        old,
        text=text,
        mentions={name: person for name, person in old.mentions.items() if name in text},
        edited_at=edited.edited_at,
        sealed=tuple(sealed for sealed in old.sealed if placeholder(sealed.tag) in text),
        abridged=True,
    )


def still_named(claims: list[Claim], old: str, kept: str) -> list[Claim]:
    """Those whose names and values lost no word. They stand until the rest is read again."""
    lost = set(name_words(old)).difference(name_words(kept))
    return [claim for claim in claims if claim.given or lost.isdisjoint(_named(claim))]


def restated(statements: list[Statement], claims: list[Claim]) -> list[Statement]:
    """What is left of a text may seem to say something new, which nobody said."""
    stated = set(map(_gist, claims))
    return [statement for statement in statements if _gist(statement) in stated]


def kept_text(old: str, new: str, names: Container[str] = ()) -> str:
    """Empty if no word is left. A change to one of the `names` is never a mended typo."""
    pieces, done = [], 0
    for start, end, replaced in _cuts(old, *_in_changed_sentences(old, new), names):
        lead = old[done:start]
        if replaced and start >= done:
            pieces += [lead, GAP]
        elif start >= done:
            pieces.append(lead.rstrip(" "))
            # A whole sentence or clause takes its punctuation along.
            if not lead.rstrip()[-1:].isalnum() and (after := _PUNCTUATION.match(old, end)):
                end = after.end()
        done = max(end, done)
    if not pieces:
        return old
    kept = "".join([*pieces, old[done:]])
    return kept.strip() if re.search(r"\w", kept) else ""


def _named(statement: Statement) -> tuple[str, ...]:
    return *name_words(statement.subject.text), *name_words(statement.object.text)


def _gist(statement: Statement) -> tuple[frozenset[str], bool]:
    return frozenset(_named(statement)), statement.negated


def _in_changed_sentences(old: str, new: str) -> tuple[list[Word], list[Word]]:
    """The words of each, without the sentences that both have, in whatever order."""
    sides = [
        [list(_WORD.finditer(text, *sentence.span())) for sentence in _SENTENCE.finditer(text)]
        for text in (old, new)
    ]
    counts = [Counter(tuple(_keys(words)) for words in side) for side in sides]

    def changed(side: list[list[Word]]) -> Iterator[Word]:
        shared = counts[0] & counts[1]
        for words in side:
            shared[key := tuple(_keys(words))] -= 1
            yield from words if shared[key] < 0 else ()

    return list(changed(sides[0])), list(changed(sides[1]))


def _cuts(
    old: str, before: list[Word], after: list[Word], names: Container[str]
) -> Iterator[tuple[int, int, bool]]:
    """The stretches of the old text that go, each with whether other words took its place."""
    at = to = 0
    for block in Indel.editops(_keys(before), _keys(after)).as_matching_blocks():
        lost, added = before[at : block.a], after[to : block.b]
        if any(map(_DENIAL.fullmatch, _keys(added))) and _is_inside_sentence(old, before, at):
            # "Petra no longer owns Reef" keeps every old word, and none of the meaning.
            rest = _SENTENCE.match(old, before[at].start())
            yield before[at].start(), rest.end() if rest else before[at].end(), True
        if not _mends_spelling(lost, added, names):
            yield from _stretches(old, lost, replaced=bool(added))
        at, to = block.a + block.size, block.b + block.size


def _stretches(old: str, lost: list[Word], *, replaced: bool) -> Iterator[tuple[int, int, bool]]:
    """Neighbours go as one. A sentence that was left may stand between two."""
    first = 0
    for last, word in enumerate(lost):
        following = _WORD.search(old, word.end())
        if word is lost[-1] or following is None or following.start() != lost[last + 1].start():
            yield lost[first].start(), word.end(), replaced
            first = last + 1


def _is_inside_sentence(old: str, words: list[Word], at: int) -> bool:
    return 0 < at < len(words) and old[words[at - 1].end() : words[at].start()].isspace()


def _mends_spelling(lost: list[Word], added: list[Word], names: Container[str]) -> bool:
    """Such as "teh" to "the". A name or a number that is one character off is another one."""
    return len(lost) == len(added) and all(
        (one + other).isalpha()
        and one[0] == other[0]
        and OSA.distance(one, other, score_cutoff=1) == 1
        and not (_DENIAL.fullmatch(one) or _DENIAL.fullmatch(other))
        and not any(word in names for word in name_words(one))
        for one, other in zip(_keys(lost), _keys(added), strict=True)
    )


def _keys(words: list[Word]) -> list[str]:
    return [word[0].casefold().replace("’", "'") for word in words]
