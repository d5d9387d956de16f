"""Channels that Slack stops showing the bot, though their members can still read them."""

from dataclasses import replace

from bots.slack.directory import SlackDirectory
from core.model.records import ChannelKind
from core.schedule.ticks import silence
from core.transfer.slack_markup import slack_id


async def note_archiving(directory: SlackDirectory, channel: str) -> None:
    """Archiving ejects bots. Nobody joins or leaves an archive, so the last members stand."""
    workspace = directory.workspace
    async with workspace.writing() as changes:
        known = directory.known(channel)
        if known is None or known.kind is not ChannelKind.PRIVATE:
            return
        people = workspace.directory.people
        # Nothing would tell the bot when a guest's access ends.
        members = tuple(id_ for id_ in known.members if id_ in people and not people[id_].outsider)
        changes.channels[known.id] = replace(
            known, archived=True, members=members, members_expire_at=None
        )
    await silence(workspace, known.id)


async def note_archive_ended(directory: SlackDirectory, channel: str) -> None:
    """It was unarchived or deleted, so its last members no longer stand."""
    async with directory.workspace.writing() as changes:
        if (known := directory.known(channel)) and known.archived:
            changes.channels[known.id] = replace(known, archived=False, members_expire_at=0.0)


async def note_new_id(directory: SlackDirectory, old: str, new: str) -> None:
    """What was said under the old id stays there, and is read by the new one's readers."""
    if directory.known(old) is None or await directory.channel(new) is None:
        return
    async with directory.workspace.writing() as changes:
        before, after = directory.known(old), directory.known(new)
        if before and after and slack_id(old) not in after.formerly:
            changes.channels[after.id] = replace(
                after,
                formerly=(*before.formerly, before.id),
                opted_out=before.opted_out or after.opted_out,
                review=before.review,
            )
