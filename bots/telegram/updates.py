"""What each kind of update means, and the call to the core that it becomes."""

import time
from collections import deque
from dataclasses import dataclass, replace

import telegram
from telegram import Bot, CallbackQuery, Chat, ChatMember, ChatMemberUpdated, Update

from bots.telegram import inbound
from bots.telegram.client import telegram_errors
from bots.telegram.followups import FollowUps
from bots.telegram.render import keyboard_of, read_button
from bots.telegram.roster import Roster, is_present
from core.attachments import uploads
from core.conversation import intake
from core.conversation.presses import press, raised_by
from core.conversation.turn import respond
from core.model.clock import DAY_S
from core.model.records import Channel, ChannelKind, Document, Message, Person
from core.model.replies import Button, Reply, say
from core.privacy import admission
from core.schedule.ticks import silence
from core.store.changes import Changes
from core.store.directory import update_directory
from core.store.outbox import Destination
from core.store.sending import send
from core.store.upgrades import home_channel, record_upgrade
from core.tools.admission import admit
from core.tools.help import introduce
from core.tools.registry import parse
from core.transfer import telegram_ids as ids
from core.transfer.telegram_usernames import note_username, people_called
from core.workspace import Workspace

_CHATS = (Chat.PRIVATE, Chat.GROUP, Chat.SUPERGROUP)
_NO_OWNER = "This bot has no owner yet. If it is yours, send the code that `cairn pair` prints."
_STRANGER = (
    "This bot is private, and keeps nothing you send. Its owner can let you in with: /admit {}"
)
_STRANGE_GROUP = "I'm not listening here, and keep nothing. My owner can change that with /admit."
_ANONYMOUS = (
    "You are anonymous here, so I can't tell whether you are my owner. If you are, press this. "
    "Only I see who presses."
)
# A press, unlike a message, always says whose it is.
_ADMIT_BUTTON = Reply((), (Button("here", "Admit this group"),), prompt_id="admit")
_UNBLOCKED = say("Welcome back. Blocking me ended any digest, alerts and reminders here.")
_DEAF = say(
    "Telegram's privacy mode hides most of this group's messages from me. "
    "Make me an admin here, or turn the mode off with @BotFather and add me again."
)


@dataclass(frozen=True, kw_only=True)
class Handled(Document):
    """A joining, leaving or admission. A redelivery must not redo what was undone since."""

    KIND = "handled"


class Router:
    def __init__(self, workspace: Workspace, bot: Bot, roster: Roster, after: FollowUps) -> None:
        self._workspace = workspace
        self._bot = bot
        self._roster = roster
        self._after = after
        # Unknown supergroups that have been found to be no admitted group's successor.
        self._unrelated: deque[int] = deque(maxlen=1000)

    async def route(self, update: Update) -> None:
        chat = update.effective_chat
        if chat is None or chat.type not in _CHATS:
            if update.callback_query:
                self._after.answer_press(update.callback_query.id)
        elif message := update.message or update.edited_message:
            await self._on_message(message, edited=update.message is None)
        elif change := update.chat_member:
            await self._on_member(
                chat, change.new_chat_member.user, is_present(change.new_chat_member)
            )
        elif query := update.callback_query:
            await self._on_press(query, chat)
        elif change := update.my_chat_member:
            await self._on_own_membership(change, f"{chat.id}:{update.update_id}")

    async def _on_message(self, source: telegram.Message, *, edited: bool) -> None:
        workspace, chat = self._workspace, source.chat
        if source.migrate_to_chat_id or source.migrate_from_chat_id:
            old, new = source.migrate_from_chat_id or chat.id, source.migrate_to_chat_id or chat.id
            return await record_upgrade(workspace, ids.id_of(old), ids.id_of(new))
        for user in source.new_chat_members:
            await self._on_member(chat, user, present=True)
        if source.left_chat_member:
            await self._on_member(chat, source.left_chat_member, present=False)
        if source.new_chat_members or source.left_chat_member:
            return None
        channel, person = await self._channel(chat), inbound.sender_of(source)
        # Usernames are looked up only for those who are let in.
        message = inbound.message_of(source, channel.id, self._bot.bot, {})
        if message is None or not await self._lets_in(source, message, channel, person):
            return None
        await self._meet(source.from_user if person else None, channel)
        people = await people_called(workspace, inbound.usernames_in(source))
        message = inbound.message_of(source, channel.id, self._bot.bot, people) or message
        raised = self._card_answered(source, channel)
        message = replace(message, reply_to=raised or message.reply_to)
        if message.text.partition(" ")[0] == "/start":
            message = replace(message, text="/help")
        return await self._take(source, message, edited=edited)

    async def _take(self, source: telegram.Message, message: Message, *, edited: bool) -> None:
        workspace, attached = self._workspace, inbound.attachments_of(source)
        awaits_reply = False
        # An edit can overtake its message, and then stands for it.
        if edited and await workspace.messages.seen([message.id]):
            if changed := uploads.as_edited(message, attached):
                await intake.edit(workspace, changed)
        elif attached:
            album = f"{message.channel}:{source.media_group_id}" if source.media_group_id else ""
            awaits_reply = await uploads.receive(workspace, message, attached, album)
        elif inbound.is_shared_card(source) and not intake.refusal(workspace, message):
            await intake.receive(workspace, replace(message, addressed=False))
            stored = (await workspace.messages.stored([message.id])).get(message.id)
            if message.addressed and stored:
                to = Destination(message.channel, message.thread, message.id, message.sender)
                await self._say(f"kept:{message.id}", to, say(f"Kept. {stored.message.text}"))
        else:
            awaits_reply = await intake.receive(workspace, message)
        if awaits_reply:
            self._after.answer(message.id, message.sender, source.chat.id, inbound.topic_of(source))

    async def _lets_in(
        self, source: telegram.Message, message: Message, channel: Channel, person: Person | None
    ) -> bool:
        """False also when the message was a way in, and has had its effect."""
        workspace, direct = self._workspace, channel.kind is ChannelKind.DIRECT
        if direct and person and await admission.pair(workspace, person, channel, message):
            return False
        if await admission.is_admitted(workspace, channel.id):
            return True
        if direct and person and await admission.admit_by_link(workspace, person, message.text):
            return True
        if not direct and _is_admit(message) and admission.is_admin(workspace, message.sender):
            await update_directory(workspace, channels=[channel])
            await self._roster.reset(channel.id)
            # Run at once, so that the group's very next message is heard.
            if await intake.receive(workspace, message):
                await respond(workspace, message.id)
        elif _is_admit(message) and inbound.is_from_anonymous_admin(source):
            self._turn_away(source.chat, inbound.topic_of(source), anonymous=True)
        elif message.addressed and not message.edited_at:
            self._turn_away(source.chat, inbound.topic_of(source))
        return False

    async def _on_press(self, query: CallbackQuery, chat: Chat) -> None:
        workspace, channel = self._workspace, await self._channel(chat)
        person = inbound.person_of(query.from_user)
        if person and read_button(query.data)[0] == _ADMIT_BUTTON.prompt_id:
            return await self._on_admit_press(query, channel, person)
        if person is None or not await admission.may_press(workspace, person.id, channel):
            return self._after.answer_press(query.id, "This bot is private.", alert=True)
        await self._meet(query.from_user, channel)
        pressed = await press(
            workspace, *read_button(query.data), person.id, time.time(), channel.id, query.id
        )
        self._after.answer_press(query.id, pressed.notice, alert=pressed.refused)
        if pressed.respond_to:
            shown = query.message
            topic = inbound.topic_of(shown) if isinstance(shown, telegram.Message) else None
            self._after.answer(pressed.respond_to, person.id, chat.id, topic)
        return None

    async def _on_admit_press(self, query: CallbackQuery, group: Channel, person: Person) -> None:
        workspace, occasion = self._workspace, f"press:{query.id}"
        if group.kind is ChannelKind.DIRECT or not admission.is_admin(workspace, person.id):
            return self._after.answer_press(query.id, "Only my owner can do that.", alert=True)
        repeated = await workspace.documents.get(Handled, occasion)
        if not repeated and not await admission.is_admitted(workspace, group.id):
            await admission.admit_group_added_by(workspace, group, person.id)
            await self._settle_in(group, person.id, occasion)
            await self._note_handled(occasion)
        return self._after.answer_press(query.id, "This group is admitted.")

    async def _on_member(self, chat: Chat, user: telegram.User, present: bool) -> None:
        channel = await self._channel(chat)
        if channel.kind is ChannelKind.DIRECT or user.is_bot:
            return
        if not present:
            await self._roster.left(channel.id, ids.id_of(user.id))
        elif await admission.is_admitted(self._workspace, channel.id):
            await self._roster.joined(channel.id, ids.id_of(user.id))

    async def _on_own_membership(self, change: ChatMemberUpdated, occasion: str) -> None:
        workspace, channel = self._workspace, await self._channel(change.chat)
        was_in, is_in = is_present(change.old_chat_member), is_present(change.new_chat_member)
        if was_in == is_in or await workspace.documents.get(Handled, occasion):
            return
        adder, direct = ids.id_of(change.from_user.id), channel.kind is ChannelKind.DIRECT
        if is_in and not direct:
            await admission.admit_group_added_by(workspace, channel, adder)
        if not await admission.is_admitted(workspace, channel.id):
            if is_in and not direct:
                self._turn_away(change.chat, None)
            return
        if not is_in:
            # In a direct chat, the person has blocked the bot.
            await silence(workspace, channel.id)
            if not direct:
                await self._roster.reset(channel.id)
        elif not direct:
            await self._settle_in(channel, adder, occasion)
            await self._warn_if_deaf(channel, change.new_chat_member, occasion)
        elif change.old_chat_member.status == ChatMember.BANNED:
            await self._say(f"unblocked:{occasion}", Destination(channel.id), _UNBLOCKED)
        await self._note_handled(occasion)

    async def _settle_in(self, group: Channel, admitter: str, occasion: str) -> None:
        await self._roster.reset(group.id)
        await self._roster.joined(group.id, admitter)
        await introduce(self._workspace, group.id, occasion)

    async def _warn_if_deaf(self, group: Channel, bot: ChatMember, occasion: str) -> None:
        if bot.status != ChatMember.ADMINISTRATOR:
            # The mode may have been changed since the start.
            with telegram_errors():
                me = await self._bot.get_me()
            if not me.can_read_all_group_messages:
                await self._say(f"privacy-mode:{occasion}", Destination(group.id), _DEAF)

    async def _note_handled(self, occasion: str) -> None:
        changes = Changes()
        changes.put(Handled(id=occasion, expires_at=time.time() + 2 * DAY_S))
        await self._workspace.commit(changes)

    async def _say(self, key: str, to: Destination, reply: Reply) -> None:
        changes = Changes()
        send(changes, key, to, reply)
        await self._workspace.commit(changes)

    async def _channel(self, chat: Chat) -> Channel:
        """The chat as the core would hold it. Nothing is stored."""
        workspace, channel_id = self._workspace, ids.id_of(chat.id)
        if chat.type == Chat.SUPERGROUP:
            channel_id = await home_channel(workspace, channel_id)
            if channel_id not in workspace.directory.channels and chat.id not in self._unrelated:
                await self._roster.find_upgrades()
                self._unrelated.append(chat.id)
                channel_id = await home_channel(workspace, channel_id)
        return inbound.channel_of(chat, channel_id, workspace.directory.channels.get(channel_id))

    async def _meet(self, user: telegram.User | None, channel: Channel) -> None:
        """Bring the directory up to date with someone who is heard, and with where they are."""
        person = inbound.person_of(user)
        await update_directory(self._workspace, people=[person] if person else [])
        await self._roster.describe(channel)
        if user is None or person is None:
            return
        if user.username:
            await note_username(self._workspace, user.username, person.id)
        if channel.kind is ChannelKind.DIRECT:
            await self._roster.confirm_groups_of(person.id)
        else:
            await self._roster.seen(channel.id, person.id)

    def _card_answered(self, source: telegram.Message, channel: Channel) -> str | None:
        """For a reply to a card, the message that raised its question."""
        markup = source.reply_to_message.reply_markup if source.reply_to_message else None
        if not markup or not markup.inline_keyboard:
            return None
        prompt_id, _ = read_button(markup.inline_keyboard[0][0].callback_data)
        return raised_by(self._workspace, prompt_id, channel.id)

    def _turn_away(self, chat: Chat, topic: int | None, *, anonymous: bool = False) -> None:
        if not admission.has_owner(self._workspace):
            self._after.turn_away(chat.id, topic, _NO_OWNER)
        elif anonymous:
            self._after.turn_away(chat.id, topic, _ANONYMOUS, keyboard_of(_ADMIT_BUTTON))
        else:
            text = _STRANGER.format(chat.id) if chat.type == Chat.PRIVATE else _STRANGE_GROUP
            self._after.turn_away(chat.id, topic, text)


def _is_admit(message: Message) -> bool:
    return message.addressed and any(command.tool is admit for command in parse(message.text))
