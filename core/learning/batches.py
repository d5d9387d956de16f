"""Which of a channel's waiting messages a reasoner is given at once."""

from dataclasses import replace
from itertools import pairwise

from core.learning.checkboxes import is_for_a_reasoner
from core.learning.corrections import read_correction
from core.model.items import ItemState
from core.model.records import Message, Statement
from core.reasoners.english.chatter import is_chatter
from core.reasoners.interface import ExtractionRequest
from core.store.messages import Stored
from core.workspace import Workspace

BATCH_MESSAGES = 20
BATCH_CHARACTERS = 12_000


def take_batch(waiting: list[Stored]) -> list[Stored]:
    """After a failure the first message goes alone, so that one bad message parks no others."""
    batch, size = waiting[:1], sum(len(stored.message.text) for stored in waiting[:1])
    for stored in waiting[1:BATCH_MESSAGES]:
        size += len(stored.message.text)
        if batch[0].attempts or size > BATCH_CHARACTERS:
            break
        batch.append(stored)
    return batch


def to_be_read(
    workspace: Workspace, request: ExtractionRequest
) -> tuple[list[Statement], ExtractionRequest]:
    """What code reads by itself, and the request with only the messages that need a reasoner."""
    view = workspace.view_from(request.messages[0].channel)
    statements = [s for m in request.messages for s in read_correction(view, m, request.zone_of(m))]
    settled = {statement.message_id for statement in statements}
    said = sorted([*request.context, *request.messages], key=lambda message: message.order)
    previous = {message.id: earlier for earlier, message in pairwise(said)}
    # What a message of this batch raises is not known yet, but its call is made anyway.
    undecided = {m.id for m in request.messages if not is_chatter(m.text)} | {
        id_
        for item in request.items
        if item.fields.state is ItemState.PROPOSED
        for id_ in item.message_ids
    }
    worthwhile = tuple(
        message
        for message in request.messages
        if message.id not in settled
        and _may_state_something(message, previous.get(message.id), undecided)
    )
    return statements, replace(request, messages=worthwhile)


def _may_state_something(message: Message, previous: Message | None, undecided: set[str]) -> bool:
    if not is_chatter(message.text):
        return is_for_a_reasoner(message)
    # "Sure" takes on a task when it answers a request, and "+1" settles a proposal.
    if previous is None or previous.author == message.author:
        return False
    is_worded = any(character.isalpha() for character in message.text)
    return previous.id in undecided or (is_worded and "?" in previous.text)
