"""What is said before and after a person's erasure, in chat and on the command line."""

from core.model.replies import Reply, say
from core.model.text import shorten
from core.privacy.personal import Holdings

NOT_COMPACTED = (
    "The store would not rewrite its files, so the bytes stay there until its operator does."
)
_MOST_NAMES = 10


def what_goes(holdings: Holdings, whom: str) -> str:
    """As in "2 messages, 3 facts from those, and 1 fact that others stated about you"."""
    about = f"{_counted(holdings.facts_about_them, 'fact')} that others stated about {whom}"
    if not holdings.subject.accounts:
        return about
    messages, facts = _counted(holdings.messages, "message"), holdings.facts_by_them
    return f"{messages}, {_counted(facts, 'fact')} from those, and {about}"


def what_stays(holdings: Holdings) -> str:
    """The look-alikes that the asker may read. Empty if there are none."""
    names = sorted(holdings.look_alikes.items(), key=lambda pair: (-pair[1], pair[0]))
    parts = [f"“{shorten(name, 60)}” ({_counted(n, 'fact')})" for name, n in names[:_MOST_NAMES]]
    if more := names[_MOST_NAMES:]:
        parts.append(_counted(len(more), "other name"))
    if holdings.namesakes:
        parts.append(f"{_counted(len(holdings.namesakes), 'other account')} of the same name")
    return ", ".join(parts)


def done(spared: int, caveats: list[str], *, own: bool) -> Reply:
    """It names nobody, since it is stored after the files were rewritten."""
    whom = "you" if own else "them"
    counted = f" I kept {spared:,} of those where you can read." if spared else ""
    extend = "An admin can erase them too." if own else "`erase person NAME` can take them too."
    afresh = ["I will remember what you say from now on, unless you `opt out`."] if own else []
    return say(
        f"Done. I have erased {'your' if own else 'their'} messages, "
        f"and the facts by {whom} and about {whom}.",
        f"What remains: other people's messages that name {whom}, and old backups.",
        f"Any facts or accounts that only resemble {whom} stay.{counted} {extend}",
        *caveats,
        *afresh,
    )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
