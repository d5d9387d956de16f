"""Take secrets out of a message, and put the sealed ones back on the way to their own chat."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from core.model.audience import Directory
from core.model.placeholders import MASK, PLACEHOLDER, SEALED, new_tag, placeholder
from core.model.records import ChannelKind, Message, Sealed
from core.model.replies import Reply, line, say
from core.model.text import listed
from core.privacy.masking import find_secrets, replace_secrets
from core.privacy.secrets.found import Kind, Secret
from core.privacy.secrets.labels import may_be_bare_reply
from core.store.outbox import Destination
from core.workspace import Workspace

# A longer text is searched off the event loop.
_QUICK_CHARACTERS = 2000
_QUESTION_CHARACTERS = 300
_ELSEWHERE = "A sealed value is shown only in the direct chat where it was told."


async def conceal(
    workspace: Workspace, message: Message, earlier: Sequence[Message] = ()
) -> Message:
    """Mask its secrets, or in its sender's direct chat seal those that may be kept.

    `earlier` is what it may be a reply to, the likeliest last.
    """
    text = message.text
    is_reply = earlier and may_be_bare_reply(text)
    context = "\n".join(each.text[-_QUESTION_CHARACTERS:] for each in earlier) if is_reply else ""
    if len(text) > _QUICK_CHARACTERS:
        secrets = await asyncio.to_thread(find_secrets, text, context)
    else:
        secrets = find_secrets(text, context)
    may_seal = _owner_of(workspace.directory, message.channel) == message.sender
    secrets = [secret for secret in secrets if may_seal or not secret.doubtful]
    held = await workspace.messages.sealed_in(message.channel) if may_seal and secrets else {}
    # One value has one tag in a chat, so that a reasoner can tell a repeat from a change.
    tags = {value: tag for tag, value in held.items()}
    present = {match["tag"] for match in PLACEHOLDER.finditer(text)}
    sealed = [each for each in message.sealed if each.tag in present]
    masked = list(message.masked) if MASK in text else []

    def stand_in(secret: Secret) -> str:
        if not (may_seal and secret.kind.is_sealable):
            masked.append(secret.kind.value)
            return MASK
        value = text[secret.start : secret.end]
        tag = tags.setdefault(value, new_tag(message.id, message.edited_at, len(tags)))
        sealed.append(
            Sealed(tag, value, secret.kind.value, secret.opens, secret.new, secret.former)
        )
        return placeholder(tag)

    concealed = replace_secrets(text, secrets, stand_in)
    return replace(message, text=concealed, sealed=tuple(sealed), masked=tuple(masked))


def notice_of(message: Message, since: Message | None = None) -> Reply | None:
    """What to tell whoever sent it. `since` is its text before an edit."""
    told = {each.tag for each in since.sealed} if since else set()
    sealed = [each.kind for each in message.sealed if each.tag not in told]
    masked = () if since and len(message.masked) <= len(since.masked) else message.masked
    lines = []
    if sealed:
        lines.append(
            f"I sealed {_named(sealed)} in that: hidden from the model and from search, and shown "
            "only in this chat."
        )
    if masked:
        lines.append(f"I masked {_named(masked)} in that, and kept no copy.")
    if any(Kind(kind).is_sealable for kind in masked):
        lines[-1] += " To have me keep a password or a code, tell me in our direct chat."
    return say(*lines) if lines else None


async def unsealed(workspace: Workspace, to: Destination, reply: Reply) -> Reply:
    """The reply as it is to be posted. The result must never be stored."""
    if not PLACEHOLDER.search(repr((reply.lines, reply.buttons, reply.data))):
        return reply
    await workspace.sync()
    directory = workspace.directory
    chat, owner = to.channel, _owner_of(directory, to.channel)
    if to.direct and to.person and owner != to.person:
        own = directory.direct_chat(to.person)
        chat, owner = (own.id, to.person) if own else ("", None)
    return filled(reply, await workspace.messages.sealed_in(chat) if owner else {})


def filled(reply: Reply, values: Mapping[str, str]) -> Reply:
    """Put these values in their placeholders, and say where the others can be seen."""

    def value_of(match: re.Match[str]) -> str:
        return values.get(match["tag"].lower(), SEALED)

    def fill(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: fill(each) for key, each in part.items()}
        if isinstance(part, list | tuple):
            return [fill(each) for each in part]
        return PLACEHOLDER.sub(value_of, part) if isinstance(part, str) else part

    lines = [tuple(replace(span, text=fill(span.text)) for span in spans) for spans in reply.lines]
    if any(value_of(match) == SEALED for match in PLACEHOLDER.finditer(reply.text)):
        lines.append(line(_ELSEWHERE))
    buttons = tuple(replace(button, label=fill(button.label)) for button in reply.buttons)
    return replace(reply, lines=tuple(lines), buttons=buttons, data=fill(reply.data))


def _owner_of(directory: Directory, channel_id: str) -> str | None:
    """The person whose direct chat with the bot this is."""
    channel = directory.channels.get(channel_id)
    is_direct = channel and channel.kind is ChannelKind.DIRECT and len(channel.members) == 1
    return channel.members[0] if channel and is_direct else None


def _named(kinds: Sequence[str]) -> str:
    names = [f"the {kind}{'s' * (kinds.count(kind) > 1)}" for kind in dict.fromkeys(kinds)]
    return listed(names, "and")
