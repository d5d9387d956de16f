"""What people do. Each story is about names of its own, so its end doesn't depend on any other.

Facts are written in the scripted model's notation, `subject | relation | object`.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_STATUSES = ("delayed", "blocked", "paused", "in progress", "in review", "at risk")
_ANSWERS = ("Keep", "Replace", "Both")


@dataclass(frozen=True)
class Say:
    text: str
    # Addressed to the bot, which owes it exactly one reply.
    to_bot: bool = False


@dataclass(frozen=True)
class Edit:
    # The place in the story of the `Say` that it changes.
    step: int
    text: str


@dataclass(frozen=True)
class Delete:
    step: int


@dataclass(frozen=True)
class Press:
    """Wait for the card that a step raises, and press until the press is acknowledged."""

    step: int
    # How the button's label starts.
    label: str
    # False when the question is decided already.
    decides: bool = True


@dataclass(frozen=True)
class Undo:
    """Say `undo`, and wait for the reply."""


Step = Say | Edit | Delete | Press | Undo


@dataclass(frozen=True)
class Story:
    number: int
    platform: str
    room: int
    steps: tuple[Step, ...]

    @property
    def messages(self) -> int:
        return sum(isinstance(step, Say | Undo) for step in self.steps)

    @property
    def author(self) -> str:
        """Whoever presses is in that story alone: `undo` and the daily limit go by person."""
        presses = any(isinstance(step, Press) for step in self.steps)
        return f"Decider{self.number}" if presses else f"Regular{self.number % 7}"


def invent_stories(messages: int, rooms: int, seed: int) -> list[Story]:
    """Every plot comes up on both platforms before any comes up by chance."""
    chance, stories = random.Random(seed), []
    while sum(story.messages for story in stories) < messages:
        number = len(stories)
        platform = "slack" if number % 2 else "telegram"
        plots = list(_PLOTS)
        [plot] = plots[number // 2 :][:1] or chance.choices(plots, list(_PLOTS.values()))
        steps = plot(chance, _names(chance))
        # Telegram doesn't tell a bot of deletions.
        kept = (step for step in steps if platform == "slack" or not isinstance(step, Delete))
        stories.append(Story(number, platform, chance.randrange(rooms), tuple(kept)))
    return stories


def _names(chance: random.Random) -> Iterator[str]:
    """Too long to resemble one another, which would raise a question of identity."""
    return ("".join(chance.choices(_SYLLABLES, k=6)).title() for _ in count())


def _rivals(chance: random.Random, names: Iterator[str]) -> list[Step]:
    """The second press comes too late, and must change nothing."""
    first, second = chance.sample(_ANSWERS, 2)
    return [*_two_managers(names), Press(1, first), Press(1, second, decides=False)]


def _second_thoughts(chance: random.Random, names: Iterator[str]) -> list[Step]:
    """Were the first press or the `undo` to take effect twice, the last press would not stand."""
    first, second = chance.sample(_ANSWERS, 2)
    return [*_two_managers(names), Press(1, first), Undo(), Press(1, second)]


def _two_managers(names: Iterator[str]) -> list[Step]:
    project = next(names)
    return [Say(f"{next(names)} | manages | {project}") for _ in range(2)]


def _loop(_: random.Random, names: Iterator[str]) -> list[Step]:
    one, other = next(names), next(names)
    links = [Say(f"{one} | depends on | {other}"), Say(f"{other} | depends on | {one}")]
    return [*links, Press(1, one)]


def _revisions(chance: random.Random, names: Iterator[str]) -> list[Step]:
    project = next(names)
    texts = [f"{project} | status | {status}" for status in chance.sample(_STATUSES, 5)]
    edited, deleted = chance.randrange(3), chance.randrange(3)
    return [*map(Say, texts[:3]), Edit(edited, texts[3]), Edit(edited, texts[4]), Delete(deleted)]


def _rewrites(chance: random.Random, names: Iterator[str]) -> list[Step]:
    """Each edit frees several of the store's node ids at once, and later records take them."""
    project = next(names)

    def several() -> str:
        return " ;; ".join(f"{project} | uses | {next(names)}" for _ in range(chance.randint(3, 6)))

    return [Say(several()), Say(several()), Edit(0, several()), Edit(1, several()), Say(several())]


def _conversation(chance: random.Random, names: Iterator[str]) -> list[Step]:
    project = next(names)
    told = Say(f"{project} | status | {chance.choice(_STATUSES)}", to_bot=True)
    return [told, Say(f"{project} | status?", to_bot=True)]


def _news(chance: random.Random, names: Iterator[str]) -> list[Step]:
    project = next(names)
    return [
        Say(f"{next(names)} | owns | {project} ;; {project} | status | {chance.choice(_STATUSES)}"),
        Say(f"Notes on {project} are in the usual folder"),
        Say(f"{project} | deadline | 2031-03-{chance.randrange(10, 20)}"),
        Say("thanks"),
        Say(f"{project} | deadline | 2031-04-{chance.randrange(10, 20)}"),
    ]


# With how often each comes up. Cards and replies are rarer, since the bot paces its sends.
_PLOTS = {
    _rivals: 4,
    _second_thoughts: 2,
    _loop: 2,
    _revisions: 20,
    _rewrites: 20,
    _conversation: 4,
    _news: 48,
}
