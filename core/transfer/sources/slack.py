"""Read a Slack export: lists of users and conversations, and a folder of day files for each."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from core.model.clock import DAY_S
from core.model.errors import InputError
from core.model.records import Channel, ChannelKind, Person
from core.transfer import slack_markup
from core.transfer.loading.history import Entry, Skipped
from core.transfer.reading.files import InputFile, mended_name
from core.transfer.reading.json_stream import read_list
from core.transfer.slack_markup import Site, is_id, slack_id

_PUBLIC, _PRIVATE = "channels.json", "groups.json"
_LISTS = (_PUBLIC, _PRIVATE, "mpims.json", "dms.json")
_USERS = ("org_users.json", "users.json")
_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.json")
# An export doesn't name its workspace. Slack forwards these links to the reader's own.
_SITE_URL = "https://slack.com"
# An export can't tell who leaves later, so only the bot keeps a member list confirmed.
_MEMBERS_TRUSTED_S = 7 * DAY_S


def is_slack_export(files: list[InputFile]) -> bool:
    return any(f.base_name in _LISTS or _DAY_FILE.fullmatch(f.base_name) for f in files)


@dataclass(frozen=True, slots=True)
class _Conversation:
    id: str
    # Direct messages have none, and their folders take the id.
    name: str
    members: tuple[str, ...]
    public: bool
    shared: bool
    # People join and leave channels, but never a direct chat.
    changes_members: bool


class SlackExport:
    def __init__(self, files: list[InputFile]) -> None:
        self._people: dict[str, Person] = {}
        self._bots = {slack_markup.SLACKBOT}
        self._deactivated: set[str] = set()
        self._conversations: dict[tuple[PurePosixPath, str], _Conversation] = {}
        self._days: dict[PurePosixPath, list[InputFile]] = {}
        for file in files:
            if file.base_name in _USERS:
                self._read_users(file)
            elif file.base_name in _LISTS:
                self._read_conversations(file)
            elif _DAY_FILE.fullmatch(file.base_name):
                self._days.setdefault(file.path.parent, []).append(file)
        if not any(file.base_name in _LISTS for file in files):
            raise InputError(
                "This looks like part of a Slack export, but channels.json is missing, so there "
                "is no telling which channels are private. Import the whole ZIP or folder."
            )

    def entries(self) -> Iterator[Entry]:
        names = {user: person.name for user, person in self._people.items()}
        public = {c.id: c.name for c in self._conversations.values() if c.public}
        site = Site(names, public, _SITE_URL)
        yield from self._people.values()
        for folder, days in self._days.items():
            conversation = self._conversations.get((folder.parent, folder.name.casefold()))
            payloads = (payload for day in days for payload in read_list(day))
            if conversation is None:
                yield from (Skipped("unlisted_channel") for _ in payloads)
                continue
            yield self._channel(conversation)
            for payload in payloads:
                if reason := self._skip_reason(payload):
                    yield Skipped(reason)
                    continue
                if payload["user"] not in names:
                    stranger = _unlisted_person(payload)
                    names[payload["user"]] = stranger.name
                    yield stranger
                yield from slack_markup.to_messages(payload, conversation.id, site)

    def _skip_reason(self, payload: Any) -> str | None:
        if not isinstance(payload, dict):
            return "malformed"
        # Edit logs count as notices: the message itself holds the final text.
        reason = slack_markup.skip_reason(payload, self._people)
        return reason or ("bot" if payload["user"] in self._bots else None)

    def _read_users(self, file: InputFile) -> None:
        for user in _records(file):
            if user.get("is_bot") or user["id"] in self._bots:
                self._bots.add(user["id"])
                continue
            self._people[user["id"]] = slack_markup.to_person(user)
            if user.get("deleted"):
                self._deactivated.add(user["id"])

    def _read_conversations(self, file: InputFile) -> None:
        for record in _records(file):
            name, members = record.get("name"), record.get("members")
            conversation = _Conversation(
                id=record["id"],
                name=mended_name(name) if isinstance(name, str) else "",
                members=tuple(filter(is_id, members)) if isinstance(members, list) else (),
                public=file.base_name == _PUBLIC and not record.get("is_private"),
                shared=bool(record.get("is_ext_shared")),
                changes_members=file.base_name in (_PUBLIC, _PRIVATE),
            )
            for folder in filter(None, (conversation.name, conversation.id)):
                place = (file.path.parent, folder.casefold())
                # Should two conversations claim one folder, the private one keeps it.
                if place not in self._conversations or not conversation.public:
                    self._conversations[place] = conversation

    def _channel(self, conversation: _Conversation) -> Channel:
        users = [
            u for u in conversation.members if u not in self._bots and u not in self._deactivated
        ]
        known = [self._people[user] for user in users if user in self._people]
        members = {slack_id(user) for user in users}
        if conversation.public:
            members -= {person.id for person in known if not person.outsider}
        # A public channel that lists nobody has no list to go stale.
        expires = conversation.changes_members and (members or not conversation.public)
        return Channel(
            id=slack_id(conversation.id),
            name=conversation.name or ", ".join(p.name for p in known) or conversation.id,
            kind=ChannelKind.PUBLIC if conversation.public else ChannelKind.PRIVATE,
            members=tuple(sorted(members)),
            members_expire_at=time.time() + _MEMBERS_TRUSTED_S if expires else None,
            shared=conversation.shared,
        )


def _records(file: InputFile) -> Iterator[dict[str, Any]]:
    for number, record in enumerate(read_list(file), 1):
        if not isinstance(record, dict) or not is_id(record.get("id")):
            raise file.fault(f"has no Slack id in entry {number}. Export it again, unedited")
        yield record


def _unlisted_person(payload: dict[str, Any]) -> Person:
    """Someone whom users.json lacks may be from another company, so they don't read public."""
    user = {"id": payload["user"], "profile": payload.get("user_profile")}
    return replace(slack_markup.to_person(user), outsider=True)
