"""Load a JSON export. Claims and decisions go in as they are, so no reasoner is called."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from pydantic import ValidationError

from core.consistency.handles import named_terms
from core.consistency.items import is_sound
from core.consistency.ontology import Policy
from core.learning.estimate import Estimate
from core.model import limits
from core.model.clock import check_zone, is_showable
from core.model.errors import InputError
from core.model.records import (
    FORMAT_VERSION,
    Channel,
    ChannelKind,
    Decision,
    DecisionKind,
    Document,
    Person,
    TermKind,
)
from core.privacy.erased_names import ErasedNames, erased_names
from core.privacy.suppression import erased_until, is_erased, is_past_retention
from core.store.changes import Changes
from core.store.connection import load
from core.store.directory import check_id
from core.store.format_1 import upgraded_document, upgraded_person
from core.store.history import link_replies
from core.store.ledger import WorkspaceConfig
from core.store.messages import Lane, Progress
from core.transfer.exports.snapshot import MessageRecord, Stage, Tombstone
from core.transfer.loading.erased import erased_since, was_erased, withdrawn_since
from core.transfer.loading.source import (
    ALREADY_STORED,
    ERASED,
    IMPORTED,
    PAST_RETENTION,
    Advance,
    Survey,
)
from core.transfer.reading.files import InputFile
from core.transfer.reading.json_stream import open_json
from core.workspace import Workspace

_BATCH_RECORDS = 100


@dataclass(frozen=True, slots=True)
class _DocumentRecord:
    kind: str
    # Only its owner knows the fields beyond those of `Document`, so it stays JSON.
    data: dict[str, Any]

    @property
    def base(self) -> Document:
        return load(Document, json.dumps(self.data))


_SECTIONS: dict[str, type] = {
    "people": Person,
    "channels": Channel,
    "messages": MessageRecord,
    "deleted_messages": Tombstone,
    "decisions": Decision,
    "documents": _DocumentRecord,
}


class Snapshot:
    description = "a Cairn export"

    def __init__(self, file: InputFile) -> None:
        self._file = file
        head: dict[str, Any] = {}
        with open_json(file) as stream:
            for key in stream.fields():
                if key in ("version", "exported_at", "config"):
                    head[key] = stream.value()
                if len(head) == 3:
                    break
        version, exported_at = head.get("version"), head.get("exported_at")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise file.fault(
                f"is in format {version}, and this release reads up to {FORMAT_VERSION}. "
                "Upgrade Cairn"
            )
        if version not in range(1, FORMAT_VERSION + 1) or not isinstance(exported_at, int | float):
            raise file.fault("lacks its version or its time. Export it again, unedited")
        self._exported_at, self._version = float(exported_at), version
        self._config: WorkspaceConfig = self._parse(WorkspaceConfig, head.get("config"), "config")

    async def survey(self, workspace: Workspace) -> Survey:
        self._check_fits(workspace)
        survey, channels = Survey(), set(workspace.directory.channels)
        estimate = Estimate(workspace.reasoner)
        channels.update(channel.id for channel in self._records("channels"))
        for section in ("people", "deleted_messages", "decisions", "documents"):
            for _ in self._records(section):
                pass
        for batch in self._batches("messages"):
            survey.total += len(batch)
            if any(record.message.channel not in channels for record in batch):
                raise self._file.fault("has a message in a channel that it doesn't list")
            unread = [record.message for record in batch if record.stage is Stage.UNREAD]
            seen = await workspace.messages.seen(message.id for message in unread)
            for message in unread:
                if message.id not in seen:
                    estimate.add(message)
        return replace(survey, cost=estimate.cost)

    async def load(self, workspace: Workspace, advance: Advance) -> Counter[str]:
        all_marks, names = await erased_until(workspace), await erased_names(workspace)
        # People and channels have no time of their own, so the export's stands in.
        marks = erased_since(all_marks, self._exported_at)
        await self._load_directory(workspace, marks)
        for batch in self._batches("deleted_messages"):
            seen = await workspace.messages.seen(tombstone.id for tombstone in batch)
            unseen = {t.id: t.channel for t in batch if t.id not in seen}
            await workspace.commit(Changes(deleted_messages=unseen))
        counts: Counter[str] = Counter()
        for batch in self._batches("messages"):
            counts += await _load_messages(workspace, batch, all_marks, names)
            advance(len(batch))
        withdrawn = await withdrawn_since(workspace, self._exported_at)
        for batch in self._batches("decisions"):
            decisions = [
                decision
                for decision in batch
                if decision.id not in withdrawn and not _is_own_rename(decision, all_marks, names)
            ]
            await _load_decisions(
                workspace, decisions, after_erasure=names.any_since(self._exported_at)
            )
        for batch in self._batches("documents"):
            kept = [
                (record.kind, json.dumps(upgraded_document(record.kind, record.data)))
                for record in batch
                if withdrawn.isdisjoint((record.base.id, record.base.channel))
                and not any(
                    was_erased(marks, id_) for id_ in (record.base.person, record.base.channel)
                )
            ]
            await workspace.documents.restore(kept)
        return counts

    def _check_fits(self, workspace: Workspace) -> None:
        ledger = workspace.ledger
        if ledger.namespace != self._config.namespace and ledger.index.claimed("channel"):
            raise InputError(
                f"The workspace {workspace.name!r} has facts of its own, and an export of another "
                "workspace can't be merged into them. Name a new one with --workspace."
            )

    async def _load_directory(self, workspace: Workspace, marks: dict[str, float]) -> None:
        async with workspace.writing() as changes:
            self._check_fits(workspace)
            own = workspace.ledger.config
            fresh = own == WorkspaceConfig() and not workspace.ledger.index.claimed("channel")
            changes.config = (
                self._config if fresh else replace(own, namespace=self._config.namespace)
            )
        for batch in self._batches("people"):
            async with workspace.writing() as changes:
                for person in batch:
                    if person.id not in workspace.directory.people and not was_erased(
                        marks, person.id
                    ):
                        changes.people[person.id] = person
        for batch in self._batches("channels"):
            async with workspace.writing() as changes:
                for channel in batch:
                    if channel.id in workspace.directory.channels or was_erased(marks, channel.id):
                        continue
                    members = tuple(id_ for id_ in channel.members if not was_erased(marks, id_))
                    # A direct chat is named after its one member.
                    if members or not channel.members or channel.kind is not ChannelKind.DIRECT:
                        changes.channels[channel.id] = replace(channel, members=members)

    def _batches(self, section: str) -> Iterator[list[Any]]:
        records = self._records(section)
        while batch := list(islice(records, _BATCH_RECORDS)):
            yield batch

    def _records(self, section: str) -> Iterator[Any]:
        with open_json(self._file) as stream:
            if section not in stream.fields():
                raise self._file.fault(f"lacks its {section}. Export it again, unedited")
            for number, value in enumerate(stream.values(), 1):
                if (section, self._version) == ("people", 1) and isinstance(value, dict):
                    value = upgraded_person(value)
                yield self._parse(_SECTIONS[section], value, f"{section}, entry {number}")

    def _parse(self, kind: type, value: object, place: str) -> Any:
        try:
            record: object = load(kind, json.dumps(value))
            _check(record)
        except ValidationError as error:
            fault = error.errors()[0]
            field = ".".join(map(str, fault["loc"]))
            raise self._file.fault(f"has a fault in {place}: {field}: {fault['msg']}") from None
        except InputError as error:
            raise self._file.fault(f"has a fault in {place}: {str(error).rstrip('.')}") from None
        return record


async def _load_messages(
    workspace: Workspace, records: list[MessageRecord], marks: dict[str, float], names: ErasedNames
) -> Counter[str]:
    """A message and its claims go in together, so that an interrupted import can resume."""
    counts: Counter[str] = Counter()
    async with workspace.writing() as changes:
        seen = await workspace.messages.seen(record.message.id for record in records)
        for record in records:
            message = record.message
            if is_erased(marks, message) or message.channel not in workspace.directory.channels:
                counts[ERASED] += 1
            elif is_past_retention(workspace, message):
                counts[PAST_RETENTION] += 1
            elif message.id in seen:
                counts[ALREADY_STORED] += 1
            else:
                counts[IMPORTED] += 1
                changes.messages[message.id] = message
                changes.progress[message.id] = _progress(record)
                if claims := names.kept(message, record.claims):
                    changes.claims[message.id] = claims
    await link_replies(workspace.graph, changes.messages.values())
    return counts


async def _load_decisions(
    workspace: Workspace, decisions: list[Decision], *, after_erasure: bool
) -> None:
    async with workspace.writing() as changes:
        for decision in decisions:
            known = workspace.ledger.index.decisions("id", decision.id)
            # A rename is the one decision that holds a name.
            names_erased = (
                decision.kind is DecisionKind.RENAME
                and after_erasure
                and not any(
                    workspace.ledger.index.claims("entity", guid) for guid in decision.entities
                )
            )
            if not known and not names_erased and decision.channel in workspace.directory.channels:
                changes.decisions[decision.id] = decision


def _is_own_rename(decision: Decision, marks: dict[str, float], names: ErasedNames) -> bool:
    """An erased person may have given their name to something that is still known."""
    theirs = decision.kind is DecisionKind.RENAME and was_erased(marks, decision.answered_by or "")
    return theirs and names.is_speaker(decision.value, decision.asked_at)


def _progress(record: MessageRecord) -> Progress:
    if record.stage is Stage.REQUEST:
        return Progress.answered()
    if record.stage is Stage.UNREAD:
        return Progress.unread(record.message, Lane.IMPORT)
    return Progress(None, index_lane=Lane.IMPORT.value)


def _check(record: object) -> None:
    """Refuse what has the right types and would still break the workspace."""
    if isinstance(record, Person | Channel | Tombstone | Decision):
        check_id(record.id)
    if isinstance(record, Person) and record.timezone:
        try:
            check_zone(record.timezone)
        except ValueError as error:
            raise InputError(str(error)) from None
    elif isinstance(record, _DocumentRecord):
        if not record.base.id:
            raise InputError("it has no id")
        upgraded_document(record.kind, record.data)
    elif isinstance(record, Decision) and not _is_whole(record):
        raise InputError(f"it is not a whole {record.kind} decision")
    elif isinstance(record, MessageRecord):
        _check_message(record)


def _check_message(record: MessageRecord) -> None:
    message = record.message
    for id_ in (message.id, message.author):
        check_id(id_)
    if len(message.text) > 2 * limits.MESSAGE_CHARACTERS or not is_showable(message.at):
        raise InputError("its text is too long or its time is not a date")
    for claim in record.claims:
        if (claim.message_id, claim.channel, claim.at) != (message.id, message.channel, message.at):
            raise InputError("a claim belongs to another message")
        if claim.item and not is_sound(claim):
            raise InputError("a claim is no sound field of an item")
        has_subject = claim.item or claim.subject.kind is TermKind.ENTITY
        if not (has_subject and all(term.entity for term in named_terms(claim))):
            raise InputError("a claim's name has no entity")


def _is_whole(decision: Decision) -> bool:
    match decision.kind:
        case DecisionKind.LOGICAL:
            links = [str(number + 1) for number in range(len(decision.facts))]
            return bool(links) and decision.answer in (None, *links)
        case DecisionKind.CARDINALITY | DecisionKind.CONFIRM:
            return bool(decision.facts)
        case DecisionKind.IDENTITY:
            return len(decision.entities) == 2
        case DecisionKind.POLICY:
            return bool(decision.relations) and decision.value in tuple(Policy)
        case DecisionKind.MISSING:
            return bool(decision.entities and decision.relations)
        case DecisionKind.SYNONYM:
            return len(decision.relations) == 2
        case _:
            return True
