"""Settings that are made in chat: the policy, rules, roles, review mode and time zones."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from core.cards import governance
from core.cards.drawing import POLICY_WORDS
from core.consistency.facts import CardinalityPolicy
from core.consistency.ontology import Policy, Relation
from core.model.arguments import Arguments
from core.model.clock import check_zone, local_time, show_zone
from core.model.errors import InputError, NotUnderstoodError
from core.model.records import ChannelKind, DecisionKind, Review, Role
from core.model.replies import Button, Reply, bold, line, say
from core.tools.arguments import find_person
from core.tools.definition import Effect, Group, tool
from core.tools.request import Request
from core.tools.verdicts import decide

_REVIEW_MEANINGS = {
    Review.OFF: "I remember new facts here at once",
    Review.ALL: "every new fact here waits for approval",
    Review.DOUBTFUL: "facts that I am unsure of wait for approval",
    Review.SENSITIVE: "sensitive facts about another person wait for approval",
}


class SetPolicy(Arguments):
    policy: CardinalityPolicy


class Rule(Arguments):
    relation: str
    policy: Policy | None = None
    verdict: Literal["forbid", "allow"] | None = Field(
        None, description="On the step from `before` to `after`, or with neither, on cycles."
    )
    before: str = ""
    after: str = ""


class SetRole(Arguments):
    person: str
    role: Role


class SetReview(Arguments):
    mode: Review


class Zone(Arguments):
    zone: str = Field(description="An IANA name, such as Europe/Madrid.")


@tool(Group.SETTINGS, "policy [ask|newest wins|keep all]")
async def policy(request: Request, _: Arguments) -> list[Reply]:
    """What happens to a second value. Admins can set it."""
    return [_policy_reply(request.view.policy)]


@tool(Group.SETTINGS, effect=Effect.WRITES, offered=False)
async def set_policy(request: Request, arguments: SetPolicy) -> list[Reply]:
    """Set what happens to a second value."""
    _require_admin(request)
    back = set_policy.button("undo", "Undo", policy=request.view.policy)
    governance.set_policy(request.workspace, request.changes, arguments.policy, request.person.id)
    return [_policy_reply(arguments.policy, back)]


def _policy_reply(chosen: CardinalityPolicy, *buttons: Button) -> Reply:
    meaning = governance.POLICY_MEANINGS[chosen]
    return say(f"When something that has one value is given a second, {meaning}.", buttons=buttons)


@tool(Group.SETTINGS, "rules")
async def rules(request: Request, _: Arguments) -> list[Reply]:
    """The relations' policies and constraints."""
    relations = request.view.relations.all()
    ruled = [r for r in relations if r.policy is not Policy.MANY or r.acyclic]
    lines = [line(bold(relation.name), f" {_describe(relation)}") for relation in ruled]
    return [say(*lines, "The other relations can have several values. Admins can say `rule`.")]


@tool(Group.SETTINGS, "rule RELATION RULE", effect=Effect.WRITES, offered=False)
async def rule(request: Request, arguments: Rule) -> list[Reply]:
    """Admins: change one, as in `rule status forbid cancelled to done`."""
    relation = request.view.relations.get(arguments.relation)
    if relation.name not in {known.name for known in request.view.relations.all()}:
        raise NotUnderstoodError(f"I know no relation “{arguments.relation}”. `rules` lists some.")
    _require_admin(request)
    if arguments.policy:
        decide(request, DecisionKind.POLICY, relations=(relation.name,), value=arguments.policy)
        relation = relation.model_copy(update={"policy": arguments.policy})
        note = "That holds only for those who can read this chat."
    else:
        relation = _constrained(request, relation, arguments)
        note = "That holds for the whole workspace, and anyone can see it in `rules`."
    notes = [] if request.channel.kind is ChannelKind.PUBLIC else [note]
    return [say(line(bold(relation.name), f" {_describe(relation)}."), *notes)]


def _constrained(request: Request, relation: Relation, wanted: Rule) -> Relation:
    forbid = wanted.verdict == "forbid"
    update: dict[str, object] = {"acyclic": forbid}
    if wanted.before:
        step = (relation.text_key(wanted.before), relation.text_key(wanted.after))
        others = [p for p in relation.forbidden if tuple(map(relation.text_key, p)) != step]
        update = {"forbidden": (*others, step) if forbid else tuple(others)}
    # A policy that a decision set stays with that decision.
    stored, _ = request.view.relations.ontology.find(relation.name) or (relation, False)
    edited = [stored.model_copy(update=update)]
    governance.set_relations(request.workspace, request.changes, edited, request.person.id)
    return relation.model_copy(update=update)


def _describe(relation: Relation) -> str:
    parts = [POLICY_WORDS[relation.policy], *["never forms a loop"] * relation.acyclic]
    parts += [f"never goes from {before} to {after}" for before, after in relation.forbidden]
    parts += [f"keeps each {other} in order" for other in relation.orders]
    return "; ".join(parts + [f"is never after the {other}" for other in relation.not_after])


@tool(Group.SETTINGS, "role [PERSON ROLE]")
async def role(request: Request, _: Arguments) -> list[Reply]:
    """Show your role. Admins can set anyone's: admin, member or read-only."""
    return [say(f"Your role is {request.person.role}.")]


@tool(Group.SETTINGS, effect=Effect.WRITES, offered=False)
async def set_role(request: Request, arguments: SetRole) -> list[Reply]:
    """Give someone a role."""
    _require_admin(request)
    person, by = find_person(request, arguments.person), request.person
    if person.id in (by.id, *by.linked):
        raise InputError("Ask another admin to change your role, so that one always remains.")
    governance.set_role(request.workspace, request.changes, person, arguments.role, by.id)
    back = set_role.button("undo", "Undo", person=person.id, role=person.role)
    return [say(f"{person.name}'s role is now {arguments.role}.", buttons=(back,))]


@tool(Group.SETTINGS, "review [all|doubtful|sensitive|off]")
async def review(request: Request, _: Arguments) -> list[Reply]:
    """Whether this channel's new facts are held for approval. Admins can set it."""
    return [_review_reply(request.channel.review)]


@tool(Group.SETTINGS, effect=Effect.WRITES, offered=False)
async def set_review(request: Request, arguments: SetReview) -> list[Reply]:
    """Set which of this channel's new facts are held for approval."""
    channel = request.channel
    if channel.kind is not ChannelKind.DIRECT:
        _require_admin(request)
    request.changes.channels[channel.id] = replace(channel, review=arguments.mode)
    request.changes.audit(request.person.id, f"set review to {arguments.mode}", channel.id)
    return [_review_reply(arguments.mode, set_review.button("undo", "Undo", mode=channel.review))]


def _review_reply(mode: Review, *buttons: Button) -> Reply:
    return say(f"Review is set to {mode}: {_REVIEW_MEANINGS[mode]}.", buttons=buttons)


@tool(Group.SETTINGS, "timezone [ZONE]")
async def timezone(request: Request, _: Arguments) -> list[Reply]:
    """Show or set your time zone."""
    return [_zone_reply(request.zone, request.now)]


@tool(Group.SETTINGS, effect=Effect.WRITES)
async def set_timezone(request: Request, arguments: Zone) -> list[Reply]:
    """Set the asker's time zone."""
    zone = check_zone(arguments.zone)
    request.changes.people[request.person.id] = replace(request.person, timezone=zone)
    return [_zone_reply(zone, request.now, set_timezone.button("undo", "Undo", zone=request.zone))]


def _zone_reply(zone: str, now: float, *buttons: Button) -> Reply:
    clock = local_time(now, zone)
    return say(f"Your time zone is {show_zone(zone)}, where it is {clock:%H:%M}.", buttons=buttons)


def _require_admin(request: Request) -> None:
    if request.person.role is not Role.ADMIN:
        raise InputError("Only an admin can change that. Ask one.")
