"""A strict Slack on loopback: the Web API, Socket Mode, signed HTTP, and people who use it.

`environment()` points a real adapter at it. Its scopes and events are the manifest's. A person's
action waits for its deliveries, retries included, and `acknowledged` holds those that got through.
Whatever the real Slack would call the client's mistake goes in `violations`.
"""

import asyncio
import hashlib
import hmac
import itertools
import json
import random
import time
import uuid
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import aiohttp
import yaml
from aiohttp import web

from tests.fakes.slack_api import (
    APP_TOKEN,
    BOT,
    BOT_ID,
    BOT_TOKEN,
    SITE,
    TEAM,
    Conversation,
    WebApi,
)
from tests.fakes.slack_rules import buttons

MANIFEST = yaml.safe_load((Path(__file__).parents[2] / "infra/slack-manifest.yaml").read_text())
SIGNING_SECRET = "fake-signing-secret"
_SUBSCRIPTIONS = {"channel": "channels", "group": "groups", "im": "im", "mpim": "mpim"}
_MOST_SOCKETS = 10
_INPUTS = {
    "plain_text_input": ("value", "initial_value"),
    "users_select": ("selected_user", "initial_user"),
    "datepicker": ("selected_date", "initial_date"),
}


class FakeSlack:
    def __init__(self, *, rate_limits=True, page_size=100, seed=0):
        self.rate_limits = rate_limits
        self.page_size = page_size
        self.retry_after_s = 1
        self.ack_timeout_s = 3.0
        # Slack retries at once, then after one minute and after five.
        self.retry_delays_s = (0, 0.2, 1.0)
        # How many times each event is sent, though the first was acknowledged.
        self.copies = 1
        # While False, no event is sent at all.
        self.delivering = True
        # With an address here, requests go there, signed, and not to a socket.
        self.request_url = None
        self.scopes = list(MANIFEST["oauth_config"]["scopes"]["bot"])
        self.events = list(MANIFEST["settings"]["event_subscriptions"]["bot_events"])
        self.enterprise_id = None
        # User groups are their handles, by id.
        self.users, self.conversations, self.groups = {}, {}, {}
        self.posts, self.ephemerals, self.homes, self.files = [], [], {}, {}
        # What people shared, each as its JSON and its bytes.
        self.shared_files = {}
        self.statuses, self.reactions, self.prompts = [], [], {}
        self.triggers, self.forms = {}, []
        self.calls, self.violations = [], []
        self.acknowledged, self.unacknowledged = [], []
        self.sockets, self.tickets = [], set()
        self.closing = asyncio.Event()
        self.api = WebApi(self)
        self._random = random.Random(seed)
        self._numbers = itertools.count(1)
        self._last_us = 0
        self._acks, self._tasks = {}, set()
        self.add_user("Cairn", BOT, is_bot=True)

    async def __aenter__(self):
        app = web.Application(client_max_size=2**26)
        app.router.add_route("*", "/api/{method}", self.api.handle)
        app.router.add_post("/upload/{file}", self.api.upload)
        app.router.add_get("/files/{file}", self.api.download)
        app.router.add_get("/socket/{ticket}", self._socket)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self._session = aiohttp.ClientSession()
        return self

    async def __aexit__(self, *_):
        self.closing.set()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._session.close()
        await self._runner.cleanup()

    def environment(self, http_port=None):
        """An adapter's settings. With a port, requests go to it as signed HTTP from now on."""
        common = {"SLACK_API_URL": f"{self.url}/api/", "SLACK_BOT_TOKEN": BOT_TOKEN}
        if http_port is None:
            return common | {"SLACK_APP_TOKEN": APP_TOKEN}
        self.request_url = f"http://127.0.0.1:{http_port}/slack/events"
        return common | {"SLACK_SIGNING_SECRET": SIGNING_SECRET, "SLACK_PORT": str(http_port)}

    # Faults

    def fail(self, method, *faults):
        """Spoil the next calls of a method, or of `*` for any.

        A fault is an HTTP status, a Slack error code, `hang`, `drop` (the connection), or
        `drop after` (the call has taken effect).
        """
        self.api.faults[method] += faults

    def mend(self):
        self.api.faults.clear()

    async def disconnect(self, *, warn=True):
        """End every socket: as Slack does every few hours, or without a word."""
        for socket, transport in list(self.sockets):
            self.sockets.remove((socket, transport))
            if warn:
                await socket.send_json({"type": "disconnect", "reason": "refresh_requested"})
                self._background(socket.close())
            else:
                transport.abort()

    # The team

    def add_user(self, name, user=None, **fields):
        user = user or f"U{name.split()[0].upper()}"
        profile = {"real_name": name, "display_name": name.lower()}
        self.users[user] = {"id": user, "team_id": TEAM, "tz": "UTC", "profile": profile} | fields
        return user

    def add_channel(self, name, members, kind="public_channel", *, bot=True, channel=None):
        # Private channels' ids start with C too.
        channel, members = channel or f"C{name.upper()}", {*members, *[BOT] * bot}
        self.conversations[channel] = Conversation(channel, name, kind, members)
        return channel

    def direct_chat(self, user):
        channel = f"D{user}"
        self.conversations.setdefault(channel, Conversation(channel, "", "im", {user, BOT}))
        return channel

    def next_ts(self):
        self._last_us = max(self._last_us + 1, time.time_ns() // 1000)
        return f"{self._last_us // 10**6}.{self._last_us % 10**6:06}"

    def permalink(self, message):
        link = f"{SITE}archives/{message['channel']}/p{message['ts'].replace('.', '')}"
        thread = message.get("thread_ts")
        return f"{link}?thread_ts={thread}&cid={message['channel']}" if thread else link

    def record(self, user, channel, text, thread=None, **fields):
        """Put a message in the history, and send no event."""
        message = {"type": "message", "user": user, "channel": channel, "text": text}
        message |= {
            "ts": self.next_ts(),
            **({"thread_ts": thread["ts"]} if thread else {}),
            **fields,
        }
        self.conversations[channel].messages[message["ts"]] = message
        return message

    async def say(self, user, channel, text, thread=None, **fields):
        """`text` is markup, as Slack would send it. A mention arrives as two events at once."""
        message = self.record(user, channel, text, thread, **fields)
        await asyncio.gather(self._message_event(channel, message), self._mention_event(message))
        return message

    async def app_posts(self, name, channel, text="", thread=None, **fields):
        """An app with a bot user. A workflow's or a webhook's post has a `username` instead."""
        profile = {"id": f"B{name.upper()}", "name": name}
        user = self.add_user(name, is_bot=True)
        return await self.say(
            user, channel, text, thread, bot_id=profile["id"], bot_profile=profile, **fields
        )

    def file(self, name, content, mimetype="application/octet-stream", **fields):
        id_ = f"FS{next(self._numbers)}"
        file = {
            "id": id_,
            "name": name,
            "mimetype": mimetype,
            "size": len(content),
            "mode": "hosted",
        }
        file |= {"url_private_download": f"{self.url}/files/{id_}"} | fields
        self.shared_files[id_] = file, content
        return file

    async def share_files(self, user, channel, text, *files, thread=None):
        return await self.say(user, channel, text, thread, subtype="file_share", files=list(files))

    async def delete_file(self, message, file):
        before, gone = dict(message), {"id": file["id"], "mode": "tombstone"}
        del self.shared_files[file["id"]]
        message["files"] = [gone if each is file else each for each in message["files"]]
        await self._changed(message, before)

    async def forward(self, user, channel, original, text=""):
        share = {"is_share": True, "is_msg_unfurl": True, "from_url": self.permalink(original)}
        share |= {"author_id": original["user"], "channel_id": original["channel"]}
        share |= {key: original[key] for key in ("ts", "text")}
        return await self.say(user, channel, text, attachments=[share])

    async def edit(self, message, text, **fields):
        before = dict(message)
        message.update(fields, text=text, edited={"user": message["user"], "ts": self.next_ts()})
        await asyncio.gather(self._changed(message, before), self._mention_event(message))

    async def delete(self, message):
        channel, before = self.conversations[message["channel"]], dict(message)
        if channel.replies(message["ts"]):
            tombstone = {"subtype": "tombstone", "user": "USLACKBOT", "hidden": True}
            left = before | tombstone | {"text": "This message was deleted."}
            channel.messages[message["ts"]] = left
            return await self._changed(left, before)
        del channel.messages[message["ts"]]
        event = {"subtype": "message_deleted", "hidden": True, "deleted_ts": message["ts"]}
        return await self._message_event(channel.id, event | {"ts": self.next_ts()})

    async def join(self, user, channel):
        self.conversations[channel].members.add(user)
        notice = self.record(user, channel, f"<@{user}> has joined", subtype="channel_join")
        if BOT in self.conversations[channel].members:
            event = {"type": "member_joined_channel", "user": user, "channel": channel}
            await asyncio.gather(self.send_event(event), self._message_event(channel, notice))

    async def leave(self, user, channel):
        self.conversations[channel].members.remove(user)
        if user == BOT:
            private = self.conversations[channel].kind != "public_channel"
            event = {"type": "group_left" if private else "channel_left"}
        else:
            event = {"type": "member_left_channel", "user": user}
        await self.send_event(event | {"channel": channel})

    async def make_private(self, user, channel):
        self.conversations[channel].kind = "private_channel"
        await self.say(user, channel, "made this private", subtype="channel_convert_to_private")

    async def archive(self, user, channel, *, told):
        """It ejects the bot. `told` is how the bot hears why: `notice`, `event` or `direct`."""
        if told == "notice":
            await self.say(user, channel, "archived the channel", subtype="channel_archive")
        await self.leave(BOT, channel)
        if told == "event":
            await self.send_event({"type": "group_archive", "channel": channel})
        if told == "direct":
            words = f"<@{user}> archived the channel <#{channel}>"
            await self.say("USLACK", self.direct_chat("USLACK"), words, subtype="channel_archive")

    async def change_id(self, old, new):
        """As when a private channel is first shared with another company."""
        found = self.conversations[new] = self.conversations.pop(old)
        found.id = new
        for message in found.messages.values():
            message["channel"] = new
        ids = {"old_channel_id": old, "new_channel_id": new}
        await self.send_event({"type": "channel_id_changed"} | ids)

    async def share(self, channel):
        self.conversations[channel].shared = True
        await self.send_event({"type": "channel_shared", "channel": channel})

    async def change_user(self, user, **fields):
        self.users[user] |= fields
        await self.send_event({"type": "user_change", "user": self.users[user]})

    async def open_home(self, user, tab="home"):
        event = {"type": "app_home_opened", "user": user, "tab": tab}
        await self.send_event(event | {"channel": self.direct_chat(user)})

    async def press(self, user, shown, label):
        """Press a button of a message or a Home view. None if it was not acknowledged."""
        [button] = [b for b in buttons(shown) if b["text"]["text"].startswith(label)]
        body = {
            "type": "block_actions",
            "user": {"id": user, "team_id": self.users[user]["team_id"]},
            "team": {"id": TEAM},
            "trigger_id": uuid.uuid4().hex,
            "actions": [button | {"block_id": "b", "action_ts": self.next_ts()}],
        }
        if shown.get("type") == "home":
            return await self.send(
                "interactive", body | {"container": {"type": "view"}, "view": shown}
            )
        container = {"type": "message", "message_ts": shown["ts"], "channel_id": shown["channel"]}
        container |= {key: shown[key] for key in shown.keys() & {"thread_ts"}}
        body |= {"container": container, "channel": {"id": shown["channel"]}}
        return await self.send("interactive", body)

    async def shortcut(self, user, message, name):
        """One of the manifest's, from a message's menu. Its `message` doesn't name the channel."""
        [found] = [each for each in MANIFEST["features"]["shortcuts"] if each["name"] == name]
        self.triggers[trigger := uuid.uuid4().hex] = time.monotonic()
        body = {
            "type": "message_action",
            "callback_id": found["callback_id"],
            "trigger_id": trigger,
        }
        body |= {"user": {"id": user}, "team": {"id": TEAM}, "channel": {"id": message["channel"]}}
        shown = {key: value for key, value in message.items() if key != "channel"}
        return await self.send(
            "interactive", body | {"message": shown, "message_ts": message["ts"]}
        )

    async def submit(self, user, view, **typed):
        """A form, with new values for some of its labels."""
        values = {}
        for block in view["blocks"]:
            element = block["element"]
            key, initial = _INPUTS[element["type"]]
            value = typed.get(block["label"]["text"], element.get(initial))
            state = {"type": element["type"], key: value}
            values[block["block_id"]] = {element["action_id"]: state}
        body = {"type": "view_submission", "user": {"id": user}, "team": {"id": TEAM}}
        body |= {"trigger_id": uuid.uuid4().hex, "view": view | {"state": {"values": values}}}
        return await self.send("interactive", body)

    async def command(self, user, channel, text, **fields):
        """`/cairn`. Gives the acknowledgement's payload, or None if there was none."""
        body = {"command": "/cairn", "text": text, "team_id": TEAM, "user_id": user}
        body |= {"channel_id": channel, "trigger_id": uuid.uuid4().hex}
        return await self.send("slash_commands", body | fields)

    # The bot's own messages come back to it as events too.

    def bot_posts(self, arguments):
        fields = {key: value for key, value in arguments.items() if key not in ("channel", "text")}
        message = self.record(BOT, arguments["channel"], arguments["text"], bot_id=BOT_ID, **fields)
        self.posts.append(message)
        self._background(self._message_event(message["channel"], dict(message)))
        return message

    def bot_edited(self, message, before):
        message["edited"] = {"user": BOT, "ts": self.next_ts()}
        self._background(self._changed(dict(message), before))

    def _background(self, work):
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    # Delivery

    async def _changed(self, message, before):
        event = {"subtype": "message_changed", "hidden": True, "ts": self.next_ts()}
        event |= {"message": message, "previous_message": before}
        await self._message_event(message["channel"], event)

    async def _message_event(self, channel, fields):
        found = self.conversations[channel]
        if BOT in found.members:
            where = {"type": "message", "channel": channel, "channel_type": found.event_type}
            await self.send_event(fields | where)

    async def _mention_event(self, message):
        found = self.conversations[message["channel"]]
        mentioned = f"<@{BOT}>" in message["text"] and "subtype" not in message
        if mentioned and found.kind != "im" and BOT in found.members:
            await self.send_event(message | {"type": "app_mention"})

    async def send_event(self, event):
        """Wrap an event and deliver it, if the manifest subscribes to it."""
        name = event["type"]
        if name == "message":
            name += f".{_SUBSCRIPTIONS[event['channel_type']]}"
        if name not in self.events:
            return
        found = self.conversations.get(event.get("channel"))
        body = {
            "type": "event_callback",
            "team_id": TEAM,
            "api_app_id": "A1",
            "event": {"event_ts": self.next_ts()} | event,
            "event_id": f"Ev{next(self._numbers)}",
            "event_time": int(time.time()),
            "authorizations": [{"team_id": TEAM, "user_id": BOT, "is_bot": True}],
            "is_ext_shared_channel": bool(found and found.shared),
        }
        if self.delivering:
            await asyncio.gather(*(self.send("events_api", body) for _ in range(self.copies)))

    async def send(self, kind, body):
        """Gives the acknowledgement's payload, or None. Only events are retried."""
        delays = self.retry_delays_s if kind == "events_api" else ()
        for attempt, delay_s in enumerate((0, *delays)):
            await asyncio.sleep(delay_s)
            send_once = self._over_http if self.request_url else self._over_socket
            with suppress(TimeoutError, ConnectionError, aiohttp.ClientError):
                async with asyncio.timeout(self.ack_timeout_s):
                    if (ack := await send_once(kind, body, attempt)) is not None:
                        self.acknowledged.append(body)
                        return ack
        self.unacknowledged.append(body)
        return None

    async def _over_socket(self, kind, body, attempt):
        if not self.sockets:
            return None
        envelope = {"envelope_id": uuid.uuid4().hex, "type": kind, "payload": body}
        envelope["accepts_response_payload"] = kind == "slash_commands"
        if kind == "events_api":
            envelope |= {"retry_attempt": attempt, "retry_reason": "timeout" if attempt else ""}
        ack = self._acks[envelope["envelope_id"]] = asyncio.get_running_loop().create_future()
        try:
            await self._random.choice(self.sockets)[0].send_json(envelope)
            return await ack
        finally:
            del self._acks[envelope["envelope_id"]]

    async def _over_http(self, kind, body, attempt):
        retry = {"X-Slack-Retry-Num": str(attempt), "X-Slack-Retry-Reason": "http_error"}
        if kind == "events_api":
            status, text = await self.post_signed(
                json.dumps(body), headers=retry if attempt else {}
            )
        else:
            form = {"payload": json.dumps(body)} if kind == "interactive" else body
            headers = {"Content-Type": "application/x-www-form-urlencoded"}
            status, text = await self.post_signed(urlencode(form), headers=headers)
        if status != 200:
            return None
        return json.loads(text) if text.startswith("{") else {"text": text} if text else {}

    async def post_signed(self, raw, *, secret=SIGNING_SECRET, age_s=0, headers=None):
        stamp = str(int(time.time() - age_s))
        digest = hmac.new(secret.encode(), f"v0:{stamp}:{raw}".encode(), hashlib.sha256).hexdigest()
        signed = {"X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": f"v0={digest}"}
        headers = {"Content-Type": "application/json"} | signed | (headers or {})
        async with self._session.post(self.request_url, data=raw, headers=headers) as response:
            return response.status, await response.text()

    async def _socket(self, request):
        ticket = request.match_info["ticket"]
        if ticket not in self.tickets or len(self.sockets) >= _MOST_SOCKETS:
            raise web.HTTPForbidden
        self.tickets.remove(ticket)
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        self.sockets.append(connection := (socket, request.transport))
        try:
            await socket.send_json({"type": "hello", "num_connections": len(self.sockets)})
            async for frame in socket:
                ack = frame.json() if frame.type is aiohttp.WSMsgType.TEXT else {}
                if (waiting := self._acks.get(ack.get("envelope_id"))) and not waiting.done():
                    waiting.set_result(ack.get("payload") or {})
        finally:
            if connection in self.sockets:
                self.sockets.remove(connection)
        return socket
