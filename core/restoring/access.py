"""Carry over who is heard, who is remembered and who may read what."""

from dataclasses import replace
from typing import TypeVar

from core.model.records import Channel, Person
from core.privacy.admission import Admission
from core.restoring.trails import Trails
from core.store.changes import Changes
from core.store.subscriptions import Muted, stage_silence
from core.workspace import Workspace

R = TypeVar("R", Person, Channel)

# What people set in Cairn, each with the starts of the audit trail's words for it.
_CHOSEN = {
    Person: {
        "opted_out": ("opted ",),
        "granted_role": ("made ", "paired"),
        "linked": ("linked", "unlinked"),
    },
    Channel: {"opted_out": ("paused", "resumed"), "review": ("set review",)},
}
# What the platform says, which leaves no trail.
_REPORTED = {
    Person: ("outsider", "platform_admin"),
    Channel: ("kind", "members", "members_expire_at", "shared", "archived", "formerly"),
}


async def carry_access(present: Workspace, draft: Workspace, trails: Trails) -> None:
    """People and channels that the backup lacks come along whole, with their choices."""
    async with draft.writing() as changes:
        for id_, now in present.directory.people.items():
            then = draft.directory.people.get(id_)
            if (kept := _person(now, then, trails) if then else now) != then:
                changes.people[id_] = kept
        for id_, channel in present.directory.channels.items():
            old = draft.directory.channels.get(id_)
            if (merged := _merged(channel, old, trails, [id_]) if old else channel) != old:
                changes.channels[id_] = merged
        await _carry_admissions(present, draft, changes, trails)
        for muted in await present.documents.find(Muted) if trails.present_is_newer else ():
            changes.put(muted)


def _person(now: Person, then: Person, trails: Trails) -> Person:
    # A choice made through one account holds for those linked to it.
    accounts = [now.id, *now.linked, *then.linked]
    kept = _merged(now, then, trails, accounts)
    opted_out_by_link = now.opted_out and trails.chosen_since(("linked",), accounts)
    return replace(kept, opted_out=kept.opted_out or opted_out_by_link)


def _merged(now: R, then: R, trails: Trails, targets: list[str]) -> R:
    chosen = _CHOSEN[type(now)].items()
    fields = [field for field, actions in chosen if trails.chosen_since(actions, targets)]
    fields += _REPORTED[type(now)] if trails.present_is_newer else ()
    return replace(then, **{field: getattr(now, field) for field in fields})


async def _carry_admissions(
    present: Workspace, draft: Workspace, changes: Changes, trails: Trails
) -> None:
    for id_ in trails.targets_chosen_since(("admitted", "unadmitted", "paired")):
        if admission := await present.documents.get(Admission, id_):
            changes.put(admission)
        else:
            changes.remove(Admission(id=id_))
            if chat := draft.directory.channels.get(id_):
                await stage_silence(draft, changes, chat)
