"""Each week the reasoner looks over the relations in use, and an admin decides on its proposals."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import structlog

from core.cards.drawing import is_open
from core.cards.questions import ask, can_be_asked, cards_left
from core.consistency.handles import Use
from core.consistency.ontology import Policy
from core.consistency.view import View
from core.consistency.wording import show_term, value_of
from core.model.clock import DAY_S, HOUR_S
from core.model.errors import CairnError, StoreError
from core.model.records import Claim, Decision, DecisionKind, Document, Role, derived_id
from core.model.text import name_key
from core.reasoners.interface import OntologyProposal, RelationUse
from core.schedule.check_ins import is_working_time
from core.store.changes import Changes
from core.store.subscriptions import muted_people
from core.workspace import Workspace

log = structlog.get_logger()

_EVERY_S = 7 * DAY_S
_RETRY_S = 4 * HOUR_S
_MOST_RELATIONS = 60
_MOST_EXAMPLES = 20
_MOST_PROPOSALS = 2
_PUBLIC = "public"
_ID = "weekly"


@dataclass(frozen=True, kw_only=True)
class OntologyReview(Document):
    KIND = "ontology-review"

    # For the public channels, and for each other channel: a mark of the facts last reviewed.
    reviewed: dict[str, str]


async def review_due(workspace: Workspace, now: float) -> None:
    """Each audience is reviewed by itself, so that no proposal draws on what it can't read."""
    last = await workspace.documents.get(OntologyReview, _ID)
    if (last and now < (last.due_at or 0)) or not workspace.ledger.index.claimed("relation"):
        return
    admins = [p.id for p in workspace.directory.people.values() if p.role is Role.ADMIN]
    if not any(is_working_time(now, workspace.zone_of(admin)) for admin in admins):
        return
    admins = sorted(
        set(admins) - await muted_people(workspace),
        key=lambda admin: (not is_working_time(now, workspace.zone_of(admin)), admin),
    )
    reviewed, wait_s = dict(last.reviewed if last else {}), _EVERY_S
    for scope, uses in _uses_by_scope(workspace).items():
        claims = [use.claim for use in uses]
        mark = derived_id(*sorted(f"{c.id} {c.relation} {times}" for c, _, times in uses))
        if reviewed.get(scope) == mark:
            continue
        try:
            if await _review(workspace, claims, admins, now):
                reviewed[scope] = mark
        except StoreError:
            raise
        except CairnError as error:
            log.warning("ontology review put off", error=type(error).__name__)
            wait_s = _RETRY_S
            break
    changes = Changes()
    changes.put(OntologyReview(id=_ID, due_at=now + wait_s, reviewed=reviewed))
    await workspace.commit(changes)


def _uses_by_scope(workspace: Workspace) -> dict[str, list[Use]]:
    index, public = workspace.ledger.index, workspace.directory.public()
    scopes: dict[str, list[Use]] = {}
    for wording in sorted(index.claimed("relation")):
        for use in index.uses("relation", wording):
            scope = _PUBLIC if public.reads(use.claim.channel) else use.claim.channel
            scopes.setdefault(scope, []).append(use)
    return dict(sorted(scopes.items(), key=lambda item: (item[0] != _PUBLIC, item[0])))


async def _review(workspace: Workspace, claims: list[Claim], admins: list[str], now: float) -> bool:
    """False if it should be done again: nobody could be asked, or proposals are left over."""
    directory = workspace.directory
    channels = sorted({claim.channel for claim in claims} & directory.channels.keys())
    # Of the public channels, one with no guests in it reads them all.
    channel = max(channels, key=lambda id_: len(directory.of_channel(id_).channels), default="")
    askees = tuple(admin for admin in admins if can_be_asked(workspace, channel, admin))
    if not channel or not askees:
        return False
    view = workspace.view_from(channel)
    own = {view.relations.get(wording).name for wording in {claim.relation for claim in claims}}
    uses = tuple(_uses(view, now))
    if not uses:
        return True
    proposals = await workspace.reasoner.review_ontology(workspace.name, uses)
    async with workspace.writing() as changes:
        view = workspace.view_from(channel)
        blank = Decision("", DecisionKind.POLICY, channel, now, askees=askees)
        names = {use.relation.name for use in uses}
        questions = {
            question.id: question
            for proposal in proposals
            if (question := _question(proposal, names, blank))
            # What is said in public is reviewed there, and not again in each private channel.
            if question.relations[0] in own
            if is_open(view, question) and not _was_asked(view, question)
        }
        room = min(_MOST_PROPOSALS, cards_left(workspace, changes, askees[0], now))
        for question in list(questions.values())[: max(0, room)]:
            ask(workspace, changes, question, askees[0], now, direct=True)
    return len(questions) <= room


def _uses(view: View, now: float) -> Iterator[RelationUse]:
    wordings = view.relations.wordings()
    times = {
        name: sum(use.times for wording in own for use in view.records.uses("relation", wording))
        for name, own in wordings.items()
    }
    for name in sorted(times, key=lambda name: -times[name])[:_MOST_RELATIONS]:
        newest = view.records.newest("relation", wordings[name], _MOST_EXAMPLES, now).values()
        latest = sorted(chain(*newest), key=lambda claim: claim.order)[-_MOST_EXAMPLES:]
        slots = dict.fromkeys(view.entry(claim).slot for claim in latest)
        examples = [
            (view.entities.name(slot.holder), show_term(value_of(view, fact)))
            for slot in slots
            if slot.relation == name
            for fact in view.timeline(slot).at(now)
        ]
        if examples:
            yield RelationUse(view.relations.get(name), tuple(examples[:_MOST_EXAMPLES]))


def _question(proposal: OntologyProposal, names: set[str], blank: Decision) -> Decision | None:
    """None unless it names relations that the reasoner was shown, and a change that exists."""
    if proposal.same_as:
        kind, value = DecisionKind.SYNONYM, "inverse" * proposal.inverse
        relations: tuple[str, ...] = (proposal.relation, proposal.same_as)
    elif proposal.policy in tuple(Policy):
        kind, value, relations = DecisionKind.POLICY, proposal.policy, (proposal.relation,)
    else:
        return None
    if not names.issuperset(relations):
        return None
    id_ = derived_id(kind, blank.channel, *sorted(relations), value)
    return replace(blank, id=id_, kind=kind, relations=relations, value=value)


def _was_asked(view: View, question: Decision) -> bool:
    return any(
        (d.kind, set(d.relations), d.value)
        == (question.kind, set(question.relations), question.value)
        for d in view.records.decisions("relation", name_key(question.relations[0]))
    )
