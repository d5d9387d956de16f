"""A reply in words works as a press."""

from core.cards.drawing import Card, build_card
from core.cards.waiting import waiting_for
from core.model.clock import DAY_S
from core.model.records import ChannelKind, Decision, DecisionKind, Message
from core.reasoners.english.options import bare, is_yes_or_no, starts_an_option, wordings_of
from core.workspace import Workspace

_LONGEST_ANSWER = 80
# Outside its thread, only a prompt answer can be told from other talk.
_PROMPT_S = 600


def worded_answer(workspace: Workspace, message: Message) -> tuple[Decision, str] | None:
    """The open card that a message answers, and the option that it picks."""
    if len(message.text) > _LONGEST_ANSWER or "?" in message.text or message.forwarded_by:
        return None
    waiting = [
        decision
        for decision in workspace.ledger.index.decisions("askee", message.sender)
        if decision.answer is None and _is_beside(workspace, decision, message)
    ]
    said = bare(message.text)
    # The card that it replies to comes first, and then the newest.
    waiting.sort(key=lambda d: (d.message_id == message.reply_to, d.carded[-1][1]), reverse=True)
    if answers := _answers(workspace, waiting, said, message):
        return answers[0]
    person = workspace.directory.people.get(message.sender)
    if person and message.addressed and starts_an_option(said):
        audience = workspace.directory.of_channel(message.channel)
        answers = _answers(workspace, waiting_for(workspace, audience, person), said, message)
    return answers[0] if len(answers) == 1 else None


def _answers(
    workspace: Workspace, decisions: list[Decision], said: str, message: Message
) -> list[tuple[Decision, str]]:
    found = []
    for decision in decisions:
        card = build_card(workspace.view_from(decision.channel), decision)
        if card and card.needed and (option := _option(decision, card, said, message)):
            found.append((decision, option))
    return found


def _is_beside(workspace: Workspace, decision: Decision, message: Message) -> bool:
    sent_at = max(at for person, at in decision.carded if person == message.sender)
    if workspace.directory.channels[message.channel].kind is ChannelKind.DIRECT:
        readable = workspace.directory.of_person(message.sender).reads(decision.channel)
        return readable and 0 <= message.at - sent_at < DAY_S
    if message.channel != decision.channel:
        return False
    if message.thread is not None and message.thread == decision.message_id:
        return True
    prompt = 0 <= message.at - sent_at < _PROMPT_S
    return message.addressed or (message.thread == decision.thread and prompt)


def _option(decision: Decision, card: Card, said: str, message: Message) -> str | None:
    # An overheard "yes" outside the card's own thread may be meant for anyone.
    overheard = not message.addressed and message.thread != decision.message_id
    if overheard and (is_yes_or_no(said) or said.isdigit()):
        return None
    for number, button in enumerate(card.buttons, 1):
        # Overheard, a value alone may be part of any talk.
        has_values = decision.kind is DecisionKind.CARDINALITY
        wordings = wordings_of(button, has_values=has_values, by_value_alone=not overheard)
        if said == str(number) or said in wordings:
            return button.option
    return None
