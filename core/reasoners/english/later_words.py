"""A change that was said of a task or an event, and that its reader missed."""

import re

from core.model.items import ItemKind
from core.model.records import Message
from core.model.text import name_words
from core.reasoners.english.steps import Step
from core.reasoners.interface import Composition, Desk

_OF_ITS_STATE = ("task.state", "task.finished")
_OF_ONE_ITEM = (*_OF_ITS_STATE, "task.owner", "task.due", "event.when")
_CHANGE = re.compile(
    r"(?i)\b(?:scratch|moved|moving|changed|pushed|slipped|postponed|rebooked|rescheduled"
    r"|brought forward|cancell?ed|called off|after all|no longer|make that|instead"
    r"|took over|taking over|handed|handing)\b"
)
_ARTICLES = frozenset({"the", "a", "an", "my", "our", "that", "this"})


async def unread_change(desk: Desk, step: Step) -> Composition | None:
    """The latest such message, to be quoted before what the records still say."""
    named = set(name_words(step.reading.words("what"))) - _ARTICLES
    if step.act not in _OF_ONE_ITEM or not named:
        return None
    evidence = await desk.evidence(tier=1)
    items = [
        fact
        for fact in evidence.facts
        if fact.relation in (ItemKind.TASK, ItemKind.EVENT)
        if named <= set(name_words(fact.holder))
    ]
    if len(items) != 1:
        return None
    [item] = items
    read = {id_ for fact in evidence.facts for id_ in fact.message_ids} | evidence.superseded

    def may_change_it(message: Message) -> bool:
        # Whoever has a task seldom names it but to say how it stands.
        is_report = step.act in _OF_ITS_STATE and message.author_name in item.value.text
        return is_report or (message.id not in read and bool(_CHANGE.search(message.text)))

    later = [
        (message.at, position)
        for position, message in enumerate(evidence.messages)
        if message.at > item.said_at and "?" not in message.text
        if named <= set(name_words(message.text)) and may_change_it(message)
    ]
    return Composition(False, messages=(max(later)[1],), quotes=True) if later else None
