"""Propose merges and policy changes among the relations in use. An admin decides."""

from typing import Annotated, Literal

from core.reasoners.interface import OntologyProposal, RelationUse
from core.reasoners.remote.prompts import framing
from core.reasoners.remote.prompts.framing import ANY_CASE, Shape, quoted
from core.reasoners.remote.server import Prompt

_MAX_TOKENS = 6000
_MOST_EXAMPLES = 6

_INSTRUCTIONS = f"""\
You review the relations of a team's knowledge graph, which grew out of its chat. Each is listed \
with its number, its name, its policy, and some of its facts as holder > value.

{framing.DATA_RULE}

Every proposal costs an admin a decision, so make only those that the names and the facts clearly \
support, the surest first, five at most. None is a good answer.

- `merges`: `relation` says the same as `same_as`, so that every fact of one could be restated \
with the other and lose nothing. Set `inverse` when they read in opposite directions. `same_as` is \
the one that stays: the clearer or more used. Relations that are merely related, or where one is \
narrower, stay apart.
- `policies`: a relation has the wrong policy. "single": a holder has one value, and a second is a \
contradiction to ask about. "changeable": one value at a time, and the newest replaces the last. \
"many": several hold at once.

Reply with JSON alone, naming relations by number, such as {{"merges":[],"policies":[]}}."""


class _Merge(Shape):
    relation: int
    same_as: int
    inverse: bool


class _PolicyChange(Shape):
    relation: int
    policy: Annotated[Literal["single", "changeable", "many"], ANY_CASE]


class _Reply(Shape):
    merges: tuple[_Merge, ...]
    policies: tuple[_PolicyChange, ...]


def prompt(uses: tuple[RelationUse, ...]) -> Prompt:
    data = framing.sections(relations=(f"{n}. {_line(use)}" for n, use in enumerate(uses, 1)))
    return Prompt("review", _INSTRUCTIONS, data, framing.schema_of(_Reply), _MAX_TOKENS)


def read(uses: tuple[RelationUse, ...], text: str) -> list[OntologyProposal]:
    reply = framing.parse(_Reply, text)
    relations = [use.relation for use in uses]
    proposals = []
    for merge in reply.merges:
        dropped, kept = (framing.numbered(relations, n) for n in (merge.relation, merge.same_as))
        if dropped.name != kept.name:
            proposals.append(OntologyProposal(dropped.name, kept.name, merge.inverse))
    for change in reply.policies:
        relation = framing.numbered(relations, change.relation)
        if relation.policy != change.policy:
            proposals.append(OntologyProposal(relation.name, policy=change.policy))
    return list(dict.fromkeys(proposals))


def _line(use: RelationUse) -> str:
    examples = (f"{quoted(a)} > {quoted(b)}" for a, b in use.examples[:_MOST_EXAMPLES])
    return f"{quoted(use.relation.name)} {use.relation.policy.value}: {'; '.join(examples)}"
