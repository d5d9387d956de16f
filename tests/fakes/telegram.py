"""A strict Bot API on a loopback port, for the real SDK in this process or in another.

    async with FakeTelegram() as telegram:
        ...  # Start the bot with `telegram.environment`, then act through `World`'s methods.

It refuses what Telegram refuses, with real statuses. Refusals that a correct bot never earns are
also listed in `violations`. `fail` scripts faults; `deliver_twice` and `shuffle` disturb updates.
"""

import asyncio
import copy
import json
import math
import re
import time
from collections import defaultdict, deque
from contextlib import suppress
from urllib.parse import unquote

import aiohttp
from aiohttp import web
from telegram.constants import ReactionEmoji

from tests.fakes.telegram_world import BOT, Sent, World, chat_member, covered, units

TOKEN = f"{BOT['id']}:{'Fake-token_' * 3}00"
_DEFAULT_UPDATES = {"message", "edited_message", "callback_query", "my_chat_member"}
_AS_TEXT = {
    "file_id",
    "text",
    "caption",
    "url",
    "secret_token",
    "callback_query_id",
    "action",
    "parse_mode",
}
_EMOJI = {emoji.value for emoji in ReactionEmoji}
_PRESS_WAITS_S = 150
# Telegram's limits are approximate, and a client's clock runs ahead of its request.
_JITTER_S = 0.1


class RefusalError(Exception):
    def __init__(self, status, description, *, violation=False, **parameters):
        self.status, self.description = status, description
        self.violation, self.parameters = violation, parameters


def _require(condition, description):
    if not condition:
        raise RefusalError(400, f"Bad Request: {description}", violation=True)


class FakeTelegram(World):
    def __init__(self, *, flood_limits=True):
        super().__init__()
        self.flood_limits = flood_limits
        self.deliver_twice = False
        # A seeded `random.Random`, with which a webhook gets waiting updates in any order.
        self.shuffle = None
        self.next_update_id = 500
        # Updates that the bot has not confirmed, and those that it has.
        self.pending, self.confirmed = [], []
        self.calls, self.violations, self.commands = [], [], []
        self.webhook, self.webhook_error = None, None
        self.allowed_updates = _DEFAULT_UPDATES
        self._faults = defaultdict(deque)
        self._posted_at = defaultdict(list)
        self._pressed_at = {}
        self._news = asyncio.Event()
        self._latest_poll = None

    async def __aenter__(self):
        application = web.Application(client_max_size=51_000_000)
        application.router.add_post("/bot{token}/{method}", self._handle)
        application.router.add_get("/file/bot{token}/files/{file}", self._download)
        self._runner = web.AppRunner(
            application, access_log=None, handler_cancellation=True, shutdown_timeout=0.1
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self._pusher = asyncio.create_task(self._push())
        return self

    async def __aexit__(self, *_):
        self._pusher.cancel()
        await asyncio.wait([self._pusher])
        await self._runner.cleanup()

    @property
    def environment(self):
        return {"TELEGRAM_BOT_TOKEN": TOKEN, "TELEGRAM_API_URL": self.url}

    def fail(self, method, *faults):
        """Spoil the next calls. A fault is an HTTP status; "drop", which hangs up at once; "lose",
        which does the work and then hangs up; "hang", which never answers; or None for no fault."""
        self._faults[method].extend(faults)

    def called(self, method):
        return [arguments for name, arguments in self.calls if name == method]

    def emit(self, kind, body):
        if kind == "callback_query":
            self._pressed_at[body["id"]] = time.monotonic()
        if kind in self.allowed_updates:
            for _ in range(1 + self.deliver_twice):
                self.push({kind: body})

    def push(self, update):
        """Queue any update, such as one that was confirmed before, under the next number."""
        self.pending.append(copy.deepcopy(update) | {"update_id": self.next_update_id})
        self.next_update_id += 1
        self._news.set()

    async def _handle(self, request):
        method = request.match_info["method"]
        try:
            if request.match_info["token"] != TOKEN:
                raise RefusalError(401, "Unauthorized")
            if method not in self._METHODS:
                raise RefusalError(404, "Not Found", violation=True)
            arguments = {key: _decoded(key, value) for key, value in (await request.post()).items()}
            self.calls.append((method, arguments))
            fault = self._faults[method].popleft() if self._faults[method] else None
            if isinstance(fault, int):
                delay = {"retry_after": 1} if fault == 429 else {}
                raise RefusalError(fault, "Scripted fault", **delay)
            if fault == "hang":
                await asyncio.Event().wait()
            result = None if fault == "drop" else await self._perform(method, arguments)
            if fault:
                request.transport.abort()
            return web.json_response({"ok": True, "result": result})
        except RefusalError as refusal:
            if refusal.violation:
                self.violations.append(f"{method}: {refusal.description}")
            body = {"ok": False, "error_code": refusal.status, "description": refusal.description}
            body |= {"parameters": refusal.parameters} if refusal.parameters else {}
            return web.json_response(body, status=refusal.status)

    async def _perform(self, method, arguments):
        try:
            work = self._METHODS[method](self, **arguments)
        except TypeError as error:
            raise RefusalError(400, f"Bad Request: {error}", violation=True) from None
        return await work

    async def _get_me(self):
        return BOT | {"can_join_groups": True, "can_read_all_group_messages": not self.privacy_mode}

    async def _get_file(self, file_id):
        if file_id not in self.files:
            raise RefusalError(400, "Bad Request: invalid file_id")
        if len(self.files[file_id]) > 20 * 2**20:
            raise RefusalError(400, "Bad Request: file is too big")
        return self._file(file_id) | {"file_path": f"files/{file_id}"}

    async def _download(self, request):
        if unquote(request.match_info["token"]) != TOKEN:
            raise web.HTTPUnauthorized
        return web.Response(body=self.files[request.match_info["file"]])

    async def _set_message_reaction(self, chat_id, message_id, reaction):
        _require(len(reaction) == 1 and reaction[0]["emoji"] in _EMOJI, "REACTION_INVALID")
        self._reach(chat_id)
        self.reactions[chat_id, message_id] = reaction[0]["emoji"]
        return True

    async def _get_updates(self, offset=0, limit=100, timeout=0, allowed_updates=None):  # noqa: ASYNC109
        if self.webhook:
            raise RefusalError(409, "Conflict: can't use getUpdates method while webhook is active")
        _require(offset >= 0 and 1 <= limit <= 100, "updates would be discarded")
        self.allowed_updates = set(allowed_updates or self.allowed_updates)
        self._latest_poll = poll = object()
        self._news.set()
        await asyncio.sleep(0)
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while self._latest_poll is poll and not self._waiting(offset):
                    self._news.clear()
                    await self._news.wait()
        if self._latest_poll is not poll:
            raise RefusalError(409, "Conflict: terminated by other getUpdates request")
        return self._waiting(offset)[:limit]

    def _waiting(self, offset=0):
        def expired(update):
            pressed_at = self._pressed_at.get(update.get("callback_query", {}).get("id"), math.inf)
            return time.monotonic() - pressed_at > _PRESS_WAITS_S

        self.confirmed += [update for update in self.pending if update["update_id"] < offset]
        self.pending = [u for u in self.pending if u["update_id"] >= offset and not expired(u)]
        return self.pending

    async def _set_webhook(self, url, secret_token, allowed_updates=None, max_connections=40):
        _require(re.fullmatch(r"[A-Za-z0-9_-]{1,256}", secret_token), "secret token is invalid")
        # Telegram wants HTTPS. The fake posts to loopback and nowhere else.
        if not url.startswith("http://127.0.0.1:"):
            raise RefusalError(400, "Bad Request: bad webhook: Failed to resolve host")
        self.allowed_updates = set(allowed_updates or self.allowed_updates)
        self.webhook = url, secret_token
        return True

    async def _delete_webhook(self):
        self.webhook = None
        return True

    async def _get_webhook_info(self):
        info = {"has_custom_certificate": False, "pending_update_count": len(self.pending)}
        if self.webhook_error:
            info |= {"last_error_date": int(time.time()), "last_error_message": self.webhook_error}
        return info | {"url": self.webhook[0] if self.webhook else ""}

    async def _push(self):
        """Post each update to the webhook until it answers 200."""
        async with aiohttp.ClientSession() as session:
            while True:
                if not (self.webhook and self._waiting()):
                    await asyncio.sleep(0.02)
                    continue
                update = self.shuffle.choice(self.pending) if self.shuffle else self.pending[0]
                url, secret = self.webhook
                headers = {"X-Telegram-Bot-Api-Secret-Token": secret}
                try:
                    async with session.post(url, json=update, headers=headers) as response:
                        response.raise_for_status()
                except (aiohttp.ClientError, TimeoutError) as error:
                    self.webhook_error = type(error).__name__
                    await asyncio.sleep(0.1)
                else:
                    self.pending = [other for other in self.pending if other is not update]
                    self.confirmed.append(update)

    async def _set_my_commands(self, commands):
        _require(len(commands) <= 100, "too many commands")
        for command in commands:
            _require(re.fullmatch(r"[a-z0-9_]{1,32}", command["command"]), "BOT_COMMAND_INVALID")
            _require(1 <= len(command["description"]) <= 256, "command description is invalid")
        self.commands = [command["command"] for command in commands]
        return True

    async def _get_chat_member(self, chat_id, user_id):
        chat = self._reach(chat_id)
        if user_id not in self.users:
            raise RefusalError(400, "Bad Request: PARTICIPANT_ID_INVALID")
        status = "member" if user_id in chat.members else "left"
        return chat_member(self.users[user_id], chat.bot_status if user_id == BOT["id"] else status)

    async def _send_chat_action(self, chat_id, action, message_thread_id=None):
        _require(action == "typing", "wrong parameter action in request")
        self._reach(chat_id, message_thread_id)
        return True

    async def _answer_callback_query(self, callback_query_id, text="", show_alert=False):
        _require(units(text) <= 200, "MESSAGE_TOO_LONG")
        late = time.monotonic() - self._pressed_at.get(callback_query_id, -math.inf) > 15
        if late or self.presses[callback_query_id] is not None:
            description = "query is too old and response timeout expired or query ID is invalid"
            raise RefusalError(400, f"Bad Request: {description}")
        self.presses[callback_query_id] = {"text": text, "alert": show_alert}
        return True

    async def _send_message(self, text, entities=(), link_preview_options=None, **common):
        return self._post("sendMessage", _words("text", text, entities), None, **common)

    async def _send_photo(self, photo, caption="", caption_entities=(), **common):
        if len(photo[1]) > 10_000_000 or not photo[1].startswith((b"\x89PNG", b"\xff\xd8")):
            raise RefusalError(400, "Bad Request: IMAGE_PROCESS_FAILED")
        return self._post(
            "sendPhoto", _words("caption", caption, caption_entities), photo, **common
        )

    async def _send_document(self, document, caption="", caption_entities=(), **common):
        _require(0 < len(document[1]) <= 50_000_000, "file must be non-empty, and at most 50 MB")
        words = _words("caption", caption, caption_entities)
        return self._post("sendDocument", words, document, **common)

    async def _edit_message_text(
        self, chat_id, message_id, text, entities=(), reply_markup=None, link_preview_options=None
    ):
        shown = _words("text", text, entities) | _keyboard(reply_markup)
        self._reach(chat_id)
        found = [s for s in self.sent if (s.chat, s.json["message_id"]) == (chat_id, message_id)]
        if not found:
            raise RefusalError(400, "Bad Request: message to edit not found")
        message = found[0].json
        _require("text" in message, "there is no text in the message to edit")
        rest = {k: v for k, v in message.items() if k not in ("text", "entities", "reply_markup")}
        if rest | shown == message:
            raise RefusalError(400, "Bad Request: message is not modified: nothing differs")
        self._throttle(chat_id)
        found[0].json = rest | shown
        return found[0].json

    def _post(
        self, method, words, file, chat_id, message_thread_id=None, reply_parameters=None,
        reply_markup=None,
    ):  # fmt: skip
        fields = words | _keyboard(reply_markup)
        chat = self._reach(chat_id, message_thread_id)
        self._throttle(chat_id)
        if message_thread_id:
            fields |= {"message_thread_id": message_thread_id, "is_topic_message": True}
        quoted = reply_parameters and reply_parameters["message_id"]
        # Deletions are never reported, so any quoted message may be gone.
        if quoted:
            _require(
                reply_parameters.get("allow_sending_without_reply"),
                "message to be replied not found",
            )
        filename, content = file or (None, None)
        self.sent.append(
            Sent(self._message(BOT, chat, **fields), method, quoted, content, filename)
        )
        return self.sent[-1].json

    def _reach(self, chat_id, topic=None):
        chat = self.chats.get(chat_id)
        if chat is None:
            raise RefusalError(400, "Bad Request: chat not found")
        if chat.upgraded_to:
            description = "Bad Request: group chat was upgraded to a supergroup chat"
            raise RefusalError(400, description, migrate_to_chat_id=chat.upgraded_to)
        if not chat.has_bot and chat_id < 0:
            raise RefusalError(403, f"Forbidden: bot was kicked from the {chat.json['type']} chat")
        if chat.bot_status == "kicked":
            raise RefusalError(403, "Forbidden: bot was blocked by the user")
        if not chat.has_bot:
            raise RefusalError(403, "Forbidden: bot can't initiate conversation with a user")
        if topic is not None and topic not in chat.topics:
            raise RefusalError(400, "Bad Request: message thread not found")
        return chat

    def _throttle(self, chat_id):
        now = time.monotonic()
        rules = [(chat_id, 1, 1), (None, 30, 1), *([(chat_id, 20, 60)] if chat_id < 0 else [])]
        for key, most, period_s in rules if self.flood_limits else ():
            times = self._posted_at[key]
            if len(times) >= most and (wait_s := times[-most] + period_s - now) > _JITTER_S:
                delay = math.ceil(wait_s)
                raise RefusalError(
                    429, f"Too Many Requests: retry after {delay}", retry_after=delay
                )
        self._posted_at[chat_id].append(now)
        self._posted_at[None].append(now)

    # Arguments that a method doesn't name here are violations: `parse_mode`, which would make
    # text into markup, and `drop_pending_updates`, which would lose messages, among them.
    _METHODS = {  # noqa: RUF012
        "getMe": _get_me,
        "getFile": _get_file,
        "setMessageReaction": _set_message_reaction,
        "getUpdates": _get_updates,
        "setWebhook": _set_webhook,
        "deleteWebhook": _delete_webhook,
        "getWebhookInfo": _get_webhook_info,
        "setMyCommands": _set_my_commands,
        "getChatMember": _get_chat_member,
        "sendChatAction": _send_chat_action,
        "answerCallbackQuery": _answer_callback_query,
        "sendMessage": _send_message,
        "sendPhoto": _send_photo,
        "sendDocument": _send_document,
        "editMessageText": _edit_message_text,
    }


def _decoded(key, value):
    if isinstance(value, web.FileField):
        return value.filename, value.file.read()
    return value if key in _AS_TEXT else json.loads(value)


def _words(field, text, entities):
    _require(text.strip() or field == "caption", "message text is empty")
    _require(units(text) <= (4096 if field == "text" else 1024), "message is too long")
    _require(len(entities) <= 100, "too many entities")
    for entity in entities:
        try:
            fits = entity["length"] > 0 and units(covered(text, entity)) == entity["length"]
        except UnicodeDecodeError:
            fits = False
        _require(fits, "can't parse entities: an entity ends outside the text or in a character")
    marks = {"entities" if field == "text" else "caption_entities": entities} if entities else {}
    return {field: text, **marks} if text else {}


def _keyboard(markup):
    rows = markup["inline_keyboard"] if markup else []
    _require(sum(map(len, rows)) <= 100, "reply markup is too long")
    for row in rows:
        _require(len(row) <= 8, "too many buttons in a row")
        for key in row:
            _require(key["text"].strip(), "button text is empty")
            _require(1 <= len(key["callback_data"].encode()) <= 64, "BUTTON_DATA_INVALID")
    return {"reply_markup": markup} if rows else {}
