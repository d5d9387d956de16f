"""What admins and the operator set for a workspace: roles, the policy and the team's own rules."""

from collections.abc import Iterable
from dataclasses import replace

from core.consistency.facts import CardinalityPolicy
from core.consistency.ontology import Relation
from core.model.records import DecisionKind, Person, Role
from core.model.text import name_key
from core.store.changes import Changes
from core.workspace import Workspace

POLICY_MEANINGS = {
    CardinalityPolicy.ASK: "I ask which is right",
    CardinalityPolicy.NEWEST_WINS: "the newest wins",
    CardinalityPolicy.KEEP_ALL: "I keep them all",
}


def set_role(workspace: Workspace, changes: Changes, person: Person, role: Role, by: str) -> None:
    for account in workspace.directory.accounts(person.id):
        changes.people[account.id] = replace(account, granted_role=role)
    changes.audit(by, f"made {role}", person.id)


def set_policy(workspace: Workspace, changes: Changes, policy: CardinalityPolicy, by: str) -> None:
    changes.config = replace(workspace.ledger.config, cardinality=policy)
    changes.audit(by, "set the policy", policy)
    _redraw_open_cards(workspace, changes)


def set_relations(
    workspace: Workspace, changes: Changes, relations: Iterable[Relation], by: str
) -> None:
    """Each takes the place of the relation of its name. The others stay."""
    config = workspace.ledger.config
    named = {name_key(relation.name): relation for relation in (*config.relations, *relations)}
    changes.config = replace(config, relations=tuple(named.values()))
    changes.audit(by, "edited", "rules")
    _redraw_open_cards(workspace, changes)


def _redraw_open_cards(workspace: Workspace, changes: Changes) -> None:
    for kind in DecisionKind:
        changes.stale_cards |= {d.id for d in workspace.ledger.index.decisions("open", kind)}
