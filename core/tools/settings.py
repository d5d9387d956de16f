"""Settings that are made in chat: the policy, rules, roles, review mode and time zones."""

import re
from dataclasses import replace

from core.cards import governance
from core.cards.drawing import POLICY_WORDS
from core.consistency.facts import CardinalityPolicy
from core.consistency.ontology import Policy, Relation
from core.model.clock import local_time, show_zone
from core.model.errors import InputError, TimeError
from core.model.records import ChannelKind, DecisionKind, Review, Role
from core.model.replies import Reply, bold, line, say
from core.reasoners.english.zones import read_zone
from core.tools.arguments import find_person
from core.tools.definition import Command, NotUnderstoodError
from core.tools.request import Request
from core.tools.verdicts import decide

_REVIEW_MEANINGS = {
    Review.OFF: "I remember new facts here at once",
    Review.ALL: "every new fact here waits for approval",
    Review.DOUBTFUL: "facts that I am unsure of wait for approval",
    Review.SENSITIVE: "sensitive facts about another person wait for approval",
}
_RULE = re.compile(
    r"(?P<relation>.+?):? (?:(?P<policy>changeable|single|many|opinion)"
    r"|(?P<verb>forbid|allow) (?:cycles|(?:from )?(?P<before>.+?) (?:to|->|→) (?P<after>.+)))",
    re.IGNORECASE,
)
_RULE_HELP = (
    "Say `rule RELATION` and then `single`, `many`, `changeable`, `opinion`, `forbid cycles`, "
    "`allow cycles`, `forbid A to B` or `allow A to B`."
)


async def _policy(request: Request, argument: str) -> list[Reply]:
    policy = request.view.policy
    if argument:
        wanted = argument.casefold().replace(" ", "-")
        if wanted not in set(CardinalityPolicy):
            raise NotUnderstoodError("Say `policy ask`, `policy newest wins` or `policy keep all`.")
        _require_admin(request)
        policy = CardinalityPolicy(wanted)
        governance.set_policy(request.workspace, request.changes, policy, request.person.id)
    meaning = governance.POLICY_MEANINGS[policy]
    return [say(f"When something that has one value is given a second, {meaning}.")]


async def _rules(request: Request, _: str) -> list[Reply]:
    relations = request.view.relations.all()
    ruled = [r for r in relations if r.policy is not Policy.MANY or r.acyclic]
    lines = [line(bold(relation.name), f" {_describe(relation)}") for relation in ruled]
    return [say(*lines, "The other relations can have several values. Admins can say `rule`.")]


async def _rule(request: Request, argument: str) -> list[Reply]:
    match = _RULE.fullmatch(argument)
    known = {relation.name for relation in request.view.relations.all()}
    if match is None:
        raise NotUnderstoodError(_RULE_HELP)
    relation = request.view.relations.get(match["relation"])
    if relation.name not in known:
        raise NotUnderstoodError(f"I know no relation “{match['relation']}”. `rules` lists some.")
    _require_admin(request)
    if match["policy"]:
        policy = Policy(match["policy"].casefold())
        decide(request, DecisionKind.POLICY, relations=(relation.name,), value=policy)
        relation = relation.model_copy(update={"policy": policy})
        note = "That holds only for those who can read this chat."
    else:
        relation = _constrained(request, relation, match)
        note = "That holds for the whole workspace, and anyone can see it in `rules`."
    notes = [] if request.channel.kind is ChannelKind.PUBLIC else [note]
    return [say(line(bold(relation.name), f" {_describe(relation)}."), *notes)]


def _constrained(request: Request, relation: Relation, match: re.Match[str]) -> Relation:
    forbid = match["verb"].casefold() == "forbid"
    update: dict[str, object] = {"acyclic": forbid}
    if match["before"]:
        step = (relation.text_key(match["before"]), relation.text_key(match["after"]))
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


async def _role(request: Request, argument: str) -> list[Reply]:
    if not argument:
        return [say(f"Your role is {request.person.role}.")]
    match = re.fullmatch(r"(?i)(.+?) (?:an? )?(admin|member|read[- ]?only)", argument)
    if match is None:
        raise NotUnderstoodError("Say `role PERSON` and then `admin`, `member` or `read-only`.")
    _require_admin(request)
    person = find_person(request, match[1])
    role = Role(re.sub(r"read.?only", "read-only", match[2].casefold()))
    if person.id in (request.person.id, *request.person.linked):
        raise InputError("Ask another admin to change your role, so that one always remains.")
    governance.set_role(request.workspace, request.changes, person, role, request.person.id)
    return [say(f"{person.name}'s role is now {role}.")]


async def _review(request: Request, argument: str) -> list[Reply]:
    channel = request.channel
    wanted = argument.casefold().removeprefix("mode").strip()
    if wanted := {"on": "all", "low confidence": "doubtful"}.get(wanted, wanted):
        if wanted not in set(Review):
            raise NotUnderstoodError(
                "Say `review` and then `all`, `doubtful`, `sensitive` or `off`."
            )
        if channel.kind is not ChannelKind.DIRECT:
            _require_admin(request)
        channel = request.changes.channels[channel.id] = replace(channel, review=Review(wanted))
        request.changes.audit(request.person.id, f"set review to {wanted}", channel.id)
    return [say(f"Review is set to {channel.review}: {_REVIEW_MEANINGS[channel.review]}.")]


async def _timezone(request: Request, argument: str) -> list[Reply]:
    zone = request.zone
    if argument:
        try:
            zone = read_zone(argument, request.now, zone)
        except TimeError as error:
            raise NotUnderstoodError(str(error)) from None
        request.changes.people[request.person.id] = replace(request.person, timezone=zone)
    clock = local_time(request.now, zone)
    return [say(f"Your time zone is {show_zone(zone)}, where it is {clock:%H:%M}.")]


def _require_admin(request: Request) -> None:
    if request.person.role is not Role.ADMIN:
        raise InputError("Only an admin can change that. Ask one.")


COMMANDS = (
    Command(
        "timezone [ZONE]",
        "Show or set your time zone.",
        _timezone,
        (r"(?:set )?(?:my )?time ?zone (?:is |to )(?P<argument>.+)", r"time zone (?P<argument>.+)"),
        writes=True,
    ),
    Command(
        "policy [ask|newest wins|keep all]",
        "What happens to a second value. Admins can set it.",
        _policy,
        writes=True,
        exact_only=True,
    ),
    Command("rules", "The relations' policies and constraints.", _rules),
    Command(
        "rule RELATION RULE",
        "Admins: change one, as in `rule status forbid cancelled to done`.",
        _rule,
        writes=True,
        exact_only=True,
    ),
    Command(
        "role [PERSON ROLE]",
        "Show your role. Admins can set anyone's: admin, member or read-only.",
        _role,
        (
            r"make (?!(?:the|an?|our|this|that|it|sure) )(?P<argument>.+ (?:admin|read[- ]?only))",
            r"what(?:'s| is) my role here",
        ),
        writes=True,
        exact_only=True,
    ),
    Command(
        "review [all|doubtful|sensitive|off]",
        "Hold this channel's new facts for approval. Admins can set it.",
        _review,
        writes=True,
        exact_only=True,
    ),
)
