"""The questions that wait for an answer, as one audience sees them."""

from core.cards.drawing import is_open
from core.cards.questions import question_about
from core.cards.verdicts import may_answer
from core.consistency.facts import State
from core.model.audience import Audience
from core.model.records import Channel, ChannelKind, Decision, DecisionKind, Person
from core.workspace import Workspace


def open_decisions(workspace: Workspace, audience: Audience) -> list[Decision]:
    """The newest first. Each is judged by what both this audience and its own may read."""
    found = []
    for kind in DecisionKind:
        for decision in workspace.view(audience).records.decisions("open", kind):
            raised_for = workspace.directory.of_channel(decision.channel).channels
            if is_open(workspace.view(Audience(audience.channels & raised_for)), decision):
                found.append(decision)
    return sorted(found, key=lambda decision: (decision.asked_at, decision.id), reverse=True)


def waiting_for(workspace: Workspace, audience: Audience, person: Person) -> list[Decision]:
    return [d for d in open_decisions(workspace, audience) if may_answer(workspace, d, person)]


def unasked_disputes(
    workspace: Workspace, channel: Channel, person: Person, now: float
) -> list[Decision]:
    """Questions for conflicts that raised no card, since only a wider reader sees both sides."""
    view, public = workspace.view_from(channel.id), channel.kind is ChannelKind.PUBLIC
    questions = (
        question_about(view, fact, channel.id, fact.sources[0].author if public else person.id, now)
        for fact in view.all_facts()
        if fact.state(now) in (State.PENDING, State.REJECTED)
    )
    return [question for question in questions if question]
