"""Load a team's own relations and facts. Each fact becomes a message that states it alone."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import ValidationError

from core.cards.governance import set_relations
from core.consistency.facts import State
from core.consistency.ontology import Ontology, Relation
from core.consistency.wording import show_term
from core.conversation.intake import refusal
from core.learning.batches import BATCH_MESSAGES
from core.learning.consolidation import commit_statements
from core.learning.validation import Validated, validate
from core.model.errors import InputError
from core.model.records import (
    OPERATOR,
    Channel,
    ChannelKind,
    Message,
    Modality,
    Statement,
    Term,
    TermKind,
    derived_id,
)
from core.model.text import name_key
from core.privacy.erased_names import erased_names
from core.privacy.masking import mask_secrets
from core.privacy.suppression import erased_until, is_erased, is_past_retention
from core.reasoners.interface import ExtractionRequest
from core.store.directory import clean_name, update_directory
from core.store.messages import Lane, Progress
from core.transfer.facts import FactRow
from core.transfer.loading import editions
from core.transfer.loading.source import (
    ALREADY_STORED,
    ERASED,
    IMPORTED,
    PAST_RETENTION,
    REMOVED,
    Advance,
    Survey,
)
from core.transfer.options import Options
from core.transfer.reading.files import InputFile
from core.workspace import Workspace

# Keeps rows of one time in the file's order.
_ROW_STEP_S = 0.000_001
_UNACCEPTED = (State.PENDING, State.REJECTED, State.DISMISSED)
_MODALITIES = {State.UNCERTAIN: Modality.UNCERTAIN, State.HYPOTHETICAL: Modality.HYPOTHETICAL}
_PREFACES = {
    State.PAST: "In the past, ",
    State.UNCERTAIN: "Perhaps ",
    State.HYPOTHETICAL: "Hypothetically, ",
}


@dataclass(slots=True)
class Knowledge:
    relations: list[Relation] = field(default_factory=list)
    facts: list[FactRow] = field(default_factory=list)


# Takes the file and the ontology so far.
Reader = Callable[[InputFile, Ontology, Options], Knowledge]


def amended(ontology: Ontology, name: str, fields: dict[str, Any]) -> Relation:
    """A new relation, or a known one with these fields changed and these wordings added."""
    if not any(map(str.isalpha, name)):
        raise InputError(f"{name!r} is no name for a relation")
    known = ontology.relations.get(name_key(name))
    merged = (known.model_dump() if known else {"name": name}) | fields
    for key in ("synonyms", "inverses") if known else ():
        merged[key] = tuple(dict.fromkeys([*getattr(known, key), *fields.get(key, ())]))
    try:
        return Relation.model_validate(merged)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"the {fault['loc'][0]} of {name!r} is wrong. {fault['msg']}") from None


def expected_kind(ontology: Ontology, wording: str) -> TermKind | None:
    relation, inverted = ontology.find(wording) or (None, False)
    return TermKind.ENTITY if inverted else relation.value if relation else None


class FactsFile:
    description = "a file of facts or relations"

    def __init__(self, file: InputFile, origin: str, reader: Reader, options: Options) -> None:
        self._file, self._origin, self._reader, self._options = file, origin, reader, options
        self._knowledge: Knowledge | None = None
        channel_id = f"facts:{derived_id(file.path.name)[:12]}"
        self._public = Channel(channel_id, file.path.name, ChannelKind.PUBLIC)
        # It has no members: a file can't say who may read what it marks as private.
        self._private = Channel(f"{channel_id}-private", file.path.name, ChannelKind.PRIVATE)

    async def survey(self, workspace: Workspace) -> Survey:
        knowledge = self._read(workspace)
        return Survey(len(knowledge.relations) + len(knowledge.facts))

    async def load(self, workspace: Workspace, advance: Advance) -> Counter[str]:
        knowledge = self._read(workspace)
        counts = await _load_relations(workspace, knowledge.relations)
        advance(len(knowledge.relations))
        marks, rows = await erased_until(workspace), list(map(_masked, knowledge.facts))
        names = await erased_names(workspace)
        edition = await self._edition(workspace, rows)
        counts[REMOVED] = await editions.publish(workspace, edition, self._origin)
        for start in range(0, len(rows), BATCH_MESSAGES):
            pairs = []
            for number, row in enumerate(rows[start : start + BATCH_MESSAGES], start):
                at = self._file.modified_at - (len(rows) - number) * _ROW_STEP_S
                if row.said_at is not None:
                    at = row.said_at + number * _ROW_STEP_S
                message = self._message(workspace, row, at)
                message = replace(message, id=edition.lines.get(_key(row), message.id))
                statement = _statement(message.id, row)
                if is_erased(marks, message) or names.rules_out(message, statement):
                    counts[ERASED] += 1
                elif is_past_retention(workspace, message):
                    counts[PAST_RETENTION] += 1
                elif row.state in _UNACCEPTED:
                    counts["not_accepted"] += 1
                else:
                    pairs.append((message, [statement]))
            used = {message.channel for message, _ in pairs}
            channels = [channel for channel in (self._public, self._private) if channel.id in used]
            await update_directory(workspace, channels=channels, only_new=True)
            counts += await load_stated(workspace, pairs)
            advance(min(BATCH_MESSAGES, len(rows) - start))
        return counts

    async def _edition(self, workspace: Workspace, rows: list[FactRow]) -> editions.Edition:
        """An undated row replaces those that the file had for its subject and relation before."""
        keys = [_key(row) for row in rows if row.said_at is None and row.valid_from is None]
        restated = {key.partition(" ")[0] for key in keys}
        texts = [f"{row.subject.text} {row.relation} {show_term(row.object)}" for row in rows]
        last = await editions.find(
            workspace, self._public.id, self._public.name, self._origin, texts
        )
        others = [key for key in last.lines if key.partition(" ")[0] not in restated]
        suffix = f"-{last.number}" if last.number else ""
        return last.revised([*others, *keys], lambda key: key.partition(" ")[2] + suffix)

    def _read(self, workspace: Workspace) -> Knowledge:
        if self._knowledge is None:
            ontology = Ontology(workspace.ledger.config.relations)
            self._knowledge = self._reader(self._file, ontology, self._options)
        return self._knowledge

    def _message(self, workspace: Workspace, row: FactRow, at: float) -> Message:
        channel = self._private if row.private else self._public
        view = workspace.view_from(channel.id)
        relation, inverted = view.relations.resolve(row.relation)
        ends = [row.subject.text, show_term(row.object)]
        holder, value = ends[::-1] if inverted else ends
        denial = "not" * (row.state is State.NEGATED)
        text = _PREFACES.get(row.state, "") + relation.sentence(holder, value, denial)
        return Message(
            id=_row_id(row),
            channel=channel.id,
            author=_account_of(workspace, row.author) if row.author else self._public.id,
            author_name=clean_name(row.author or self._file.path.name),
            at=at,
            text=mask_secrets(text),
            url=row.source if row.source.startswith(("https://", "http://")) else None,
            imported=True,
            verbatim=True,
        )


def _row_id(row: FactRow) -> str:
    stated = (row.subject.text, row.relation, row.object.text, row.state, row.author)
    particulars = (*map(name_key, stated), repr((row.valid_from, row.valid_until, row.private)))
    return f"facts:{derived_id(*particulars)[:24]}"


def _key(row: FactRow) -> str:
    return f"{derived_id(name_key(row.subject.text), name_key(row.relation))[:12]} {_row_id(row)}"


def _account_of(workspace: Workspace, name: str) -> str:
    """The one account with this name, so that erasing it takes these too, or else a stand-in."""
    accounts = [person.id for person in workspace.directory.people.values() if person.name == name]
    return accounts[0] if len(accounts) == 1 else f"facts:author-{derived_id(name)[:12]}"


def _masked(row: FactRow) -> FactRow:
    # The relation may be the label that gives a secret away, as "password" is.
    label = f"{row.relation}: "
    text = mask_secrets(label + row.object.text).removeprefix(label)
    return row if text == row.object.text else replace(row, object=Term(text, TermKind.TEXT))


def _statement(message_id: str, row: FactRow) -> Statement:
    return Statement(
        message_id,
        row.subject,
        row.relation,
        row.object,
        confidence=1.0,
        modality=_MODALITIES.get(row.state, Modality.FACTUAL),
        negated=row.state is State.NEGATED,
        past=row.state is State.PAST and row.valid_until is None,
        valid_from=row.valid_from,
        valid_until=row.valid_until,
    )


async def _load_relations(workspace: Workspace, relations: list[Relation]) -> Counter[str]:
    async with workspace.writing() as changes:
        known = Ontology(workspace.ledger.config.relations).relations
        new = {name_key(r.name): r for r in relations if known.get(name_key(r.name)) != r}
        if new:
            set_relations(workspace, changes, new.values(), OPERATOR)
    return Counter({IMPORTED: len(new), ALREADY_STORED: len(relations) - len(new)})


async def load_stated(
    workspace: Workspace, pairs: list[tuple[Message, list[Statement]]]
) -> Counter[str]:
    """Store messages of one channel, with statements that need no reading."""
    counts: Counter[str] = Counter()
    messages: dict[str, Message] = {}
    kept = Validated({})
    for message, stated in pairs:
        request = ExtractionRequest(workspace.name, (message,))
        sound = Validated({message.id: stated})
        if not any(statement.item for statement in stated):
            sound = validate(stated, request, workspace.view_from(message.channel))
        unsound = "too_long" if sound.past_limits else "malformed"
        reason = refusal(workspace, message) if sound.statements[message.id] else unsound
        if reason or message.id in messages:
            counts[reason or ALREADY_STORED] += 1
        else:
            messages[message.id] = message
            kept.statements |= sound.statements
            kept.past_limits |= sound.past_limits
    if not messages:
        return counts
    progress = Progress(None, index_lane=Lane.IMPORT.value)
    added = await workspace.messages.add([(message, progress) for message in messages.values()])
    # An interrupted import may have left a message without its claim.
    bare = [id_ for id_ in messages if not workspace.ledger.index.claims("message", id_)]
    stored = await workspace.messages.stored(bare)
    await commit_statements(workspace, [stored[i] for i in bare if i in stored], kept, quiet=True)
    await workspace.wake_workers([progress])
    return counts + Counter({IMPORTED: len(added), ALREADY_STORED: len(messages) - len(added)})
