"""Slack's markup, messages and users as plain records, alike for the live bot and for exports."""

import re
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from core.model.clock import check_zone
from core.model.records import Message, Person

Payload = Mapping[str, Any]

SLACKBOT = "USLACKBOT"
# Slack's own notices come from these, which no list of users calls bots.
SYSTEM_USERS = {SLACKBOT: "Slackbot", "USLACK": "Slack"}
_SPOKEN = (None, "", "thread_broadcast", "file_share", "me_message")
_TS = re.compile(r"[0-9]{1,11}\.[0-9]{1,9}")
_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_TOKEN = re.compile(r"<([^<>|\s]+)(?:\|([^<>]*))?>")
_VERBATIM = re.compile(rf"{_TOKEN.pattern}|```[^`]*```|`[^`\n]+`|:[a-z0-9_+-]{{1,60}}:")
_EMPHASIS = [
    re.compile(rf"(?<![^\W_])(?<!{mark}){mark}(?!\s)[^{mark}\n]+(?<!\s){mark}(?![^\W_]|{mark})")
    for mark in (r"\*", "_", "~")
]
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
_ENTITY = re.compile("|".join(_ENTITIES))
_GROUP = "!subteam^"
_QUOTING = ("is_share", "from_url", "original_url")
_TABLES = ("table", "data_table")
_DEEPEST_BLOCK = 8


@dataclass(frozen=True, slots=True)
class Site:
    """What is known of one Slack workspace. Ids are Slack's own, such as `U024BE7LH`."""

    people: Mapping[str, str] = field(default_factory=dict)
    # Public channels alone: Slack shows a private one's name only to its members.
    channels: Mapping[str, str] = field(default_factory=dict)
    url: str | None = None
    bot_user: str | None = None
    # The handles of user groups.
    groups: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class PlainText:
    text: str
    # Name to person id.
    mentions: dict[str, str]
    mentions_bot: bool


def slack_id(*parts: str) -> str:
    """Cairn's id for a user, a channel, or a channel and a `ts`."""
    return ":".join(("slack", *parts))


def shared_id(message_id: str) -> str:
    """The id of the words that a message forwards."""
    return f"{message_id}:shared"


def is_id(value: object) -> bool:
    return isinstance(value, str) and _ID.fullmatch(value) is not None


def is_ts(value: object) -> bool:
    return isinstance(value, str) and _TS.fullmatch(value) is not None


def skip_reason(payload: Payload, people: Container[str] = ()) -> str | None:
    """Why a message is not a person's words: `deleted`, `bot`, `notice` or `malformed`.

    What a person posts through an app has a `bot_id` too. It counts for the users in `people`.
    """
    subtype, user = payload.get("subtype"), _string(payload, "user")
    if subtype == "tombstone":
        return "deleted"
    by_a_bot = payload.get("bot_id") and user not in people
    if by_a_bot or subtype == "bot_message" or user in SYSTEM_USERS:
        return "bot"
    if subtype not in _SPOKEN:
        return "notice"
    return None if is_id(payload.get("user")) and is_ts(payload.get("ts")) else "malformed"


def user_ids(payload: Payload) -> set[str]:
    """Everyone whose name `to_messages` may need."""
    authors = payload.get("user", ""), _share(payload).get("author_id", "")
    mentioned = (target[1:] for target, _ in _tokens(payload) if target[0] == "@")
    return set(filter(is_id, (*authors, *mentioned)))


def needs_groups(payload: Payload) -> bool:
    """Whether it mentions a user group without naming it."""
    return any(target.startswith(_GROUP) and not label for target, label in _tokens(payload))


def _tokens(payload: Payload) -> list[tuple[str, str]]:
    return _TOKEN.findall(f"{markup_of(payload)} {markup_of(_share(payload))}")


def to_messages(payload: Payload, channel: str, site: Site) -> list[Message]:
    """A message that has no `skip_reason`, then what it forwards, under that author's name.

    The text may be empty. `addressed` says whether it mentions the site's bot.
    """
    user, ts = payload["user"], payload["ts"]
    parent = payload.get("thread_ts")
    parent = parent if is_ts(parent) and parent != ts else None
    edited = _mapping(payload.get("edited")).get("ts", "")
    plain = to_plain(markup_of(payload), site)
    message = Message(
        id=slack_id(channel, ts),
        channel=slack_id(channel),
        author=slack_id(user),
        author_name=site.people.get(user) or _name(_mapping(payload.get("user_profile"))) or user,
        at=float(ts),
        text=plain.text,
        thread=slack_id(channel, parent) if parent else None,
        url=permalink(site.url, channel, ts, parent) if site.url else None,
        mentions=plain.mentions,
        addressed=plain.mentions_bot,
        edited_at=float(edited) if is_ts(edited) else None,
    )
    share = _share(payload)
    if not share or share["author_id"] == site.bot_user:
        return [message]
    author, quoted = share["author_id"], to_plain(markup_of(share), site)
    forward = replace(
        message,
        id=shared_id(message.id),
        author=slack_id(author),
        author_name=site.people.get(author) or _string(share, "author_name") or author,
        # An old message, forwarded, is no news, and its "tomorrow" is long past.
        at=min(float(share["ts"]), message.at) if is_ts(share.get("ts")) else message.at,
        text=quoted.text,
        mentions=quoted.mentions,
        addressed=False,
        forwarded_by=message.author,
        forwarded_at=message.at,
    )
    return [message, forward]


def to_person(user: Payload, team_id: str | None = None) -> Person:
    """A user object. With `team_id`, a user of any other team is an outsider."""
    zone = ""
    with suppress(ValueError):
        zone = check_zone(_string(user, "tz"))
    # On Enterprise Grid a colleague's `team_id` may name another of their workspaces.
    teams = _mapping(user.get("enterprise_user")).get("teams")
    teams = [user.get("team_id", team_id), *(teams if isinstance(teams, list) else ())]
    flags = ("is_restricted", "is_ultra_restricted", "is_stranger", "deleted")
    outsider = any(map(user.get, flags)) or (team_id is not None and team_id not in teams)
    return Person(
        id=slack_id(user["id"]),
        name=_name(_mapping(user.get("profile"))) or _name(user) or user["id"],
        timezone=zone,
        outsider=outsider,
        platform_admin=not outsider and bool(user.get("is_admin") or user.get("is_owner")),
    )


def permalink(site_url: str, channel: str, ts: str, parent_ts: str | None = None) -> str:
    link = f"{site_url.rstrip('/')}/archives/{channel}/p{ts.replace('.', '')}"
    return f"{link}?thread_ts={parent_ts}&cid={channel}" if parent_ts else link


def to_plain(markup: str, site: Site) -> PlainText:
    """Mentions become names, the bot's own is dropped, and so is text that is struck out."""
    mentions: dict[str, str] = {}
    # Splitting gives the text before each token, its target and its label; then the last text.
    parts = _TOKEN.split(_without_emphasis(markup))
    pieces, mentions_bot = [_unescaped(parts[0])], False
    for target, label, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        label, after = _unescaped(label or ""), _unescaped(after)
        if site.bot_user and target == f"@{site.bot_user}":
            mentions_bot = True
            pieces[-1] = pieces[-1].rstrip(" ")
            pieces.append(after if any(map(str.strip, pieces)) else after.lstrip(" ,:"))
        elif target[0] == "@":
            pieces += [_mention(target[1:], label, site, mentions), after]
        else:
            pieces += [_token_text(_unescaped(target), label, site), after]
    return PlainText("".join(pieces).strip(), mentions, mentions_bot)


def _mention(user: str, label: str, site: Site, mentions: dict[str, str]) -> str:
    name = site.people.get(user) or label or user
    if not is_id(user):
        return name
    # Two people with one name stay two.
    distinct, number = name, 1
    while mentions.setdefault(distinct, slack_id(user)) != slack_id(user):
        number += 1
        distinct = f"{name} ({number})"
    return distinct


def _token_text(target: str, label: str, site: Site) -> str:
    if target[0] == "#":
        return f"#{label or site.channels.get(target[1:]) or target[1:]}"
    if target.startswith(_GROUP):
        group = target.removeprefix(_GROUP)
        # With no handle to go by, two groups still stay two.
        return label or f"@{site.groups.get(group) or f'group-{group}'}"
    if target[0] == "!":
        return label or f"@{target[1:].partition('^')[0]}"
    # Slack itself links bare domains, addresses and phone numbers.
    bare = re.sub(r"^(?:https?://|mailto:|tel:)", "", target)
    return label if label in (target, bare) else f"{label} ({target})" if label else target


def _without_emphasis(markup: str) -> str:
    # Marks count only outside code and tokens, so those are blanked, keeping every position.
    blanked = _VERBATIM.sub(lambda match: "\ufffc" * len(match[0]), markup)
    kept = list(markup)
    for pattern in _EMPHASIS:
        for match in pattern.finditer(blanked):
            start, end = match.span()
            struck = range(start, end + (markup[end : end + 1] == " "))
            for position in struck if match[0][0] == "~" else (start, end - 1):
                kept[position] = ""
    return "".join(kept)


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda match: _ENTITIES[match[0]], text)


def markup_of(payload: Payload) -> str:
    """A message's words, then its pasted tables, which `text` leaves out."""
    words = _string(payload, "text") or "".join(_block_markup(payload.get("blocks"), 0))
    # A forward's tables are its author's, and a link's preview is nobody's.
    own = [a for a in _mappings(payload, "attachments") if not any(map(a.get, _QUOTING))]
    blocks = (block for holder in (payload, *own) for block in _mappings(holder, "blocks"))
    tables = (block.get("rows") for block in blocks if block.get("type") in _TABLES)
    rows = (row for table in tables if isinstance(table, list) for row in table)
    lines = (" | ".join(map(_cell_markup, row)) for row in rows if isinstance(row, list))
    return "\n".join((words, *lines))


def app_markup(payload: Payload) -> str:
    """All that an app's post shows. Beside blocks, its `text` is only a notification's."""
    parts = ["".join(_block_markup(payload.get("blocks"), 0)).strip() or _string(payload, "text")]
    for card in _mappings(payload, "attachments"):
        fields = _mappings(card, "fields")
        shown = [
            *(_string(card, key) for key in ("pretext", "author_name", "title", "text")),
            *(f"{_string(each, 'title')}: {_string(each, 'value')}".strip(": ") for each in fields),
            "".join(_block_markup(card.get("blocks"), 0)),
        ]
        parts += shown if any(shown) else [_string(card, "fallback")]
    return "\n".join(line for part in parts for line in part.splitlines() if line.strip())


def _cell_markup(cell: object) -> str:
    found = _mapping(cell)
    if found.get("type") in ("raw_text", "raw_number"):
        markup = escaped(_string(found, "text") or str(found.get("value", "")))
    else:
        markup = "".join(_block_markup(cell, 0))
    return " ".join(markup.split())


def _block_markup(node: object, depth: int) -> Iterator[str]:
    """Rebuild the markup of a message that has blocks and no text."""
    if depth > _DEEPEST_BLOCK:
        return
    if isinstance(node, list):
        for child in node:
            yield from _block_markup(child, depth)
    elif isinstance(node, dict) and not _mapping(node.get("style")).get("strike"):
        kind, text = node.get("type"), _string(node, "text") or _string(node, "url")
        if kind == "user":
            yield f"<@{_string(node, 'user_id')}>"
        elif kind == "channel":
            yield f"<#{_string(node, 'channel_id')}>"
        elif kind == "usergroup":
            yield f"<{_GROUP}{_string(node, 'usergroup_id')}>"
        elif kind == "emoji":
            yield f":{_string(node, 'name')}:"
        elif kind == "mrkdwn":
            yield f"{text}\n"
        elif kind in ("text", "link", "plain_text"):
            yield escaped(text)
        elif kind not in ("actions", *_TABLES):
            children = [node.get(key) for key in ("text", "fields", "elements")]
            yield from _block_markup(children, depth + 1)
            yield "\n"


def escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _share(payload: Payload) -> Payload:
    """The person's message that this one forwards. A link's preview is not one."""
    for share in _mappings(payload, "attachments"):
        if share.get("is_share") and is_id(share.get("author_id")) and not share.get("bot_id"):
            return share
    return {}


def _name(profile: Payload) -> str:
    names = (_string(profile, key).strip() for key in ("real_name", "display_name", "name"))
    return next(filter(None, names), "")


def _string(payload: Payload, key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def _mapping(value: object) -> Payload:
    return value if isinstance(value, dict) else {}


def _mappings(payload: Payload, key: str) -> list[Payload]:
    value = payload.get(key)
    return list(map(_mapping, value)) if isinstance(value, list) else []
