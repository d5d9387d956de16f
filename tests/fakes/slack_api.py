"""The Web API of the fake Slack: tokens, scopes, rate limits, paging and scripted faults."""

import asyncio
import json
import math
import time
import uuid
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache

from aiohttp import web

from tests.fakes.slack_rules import Refusal, check_blocks, check_form, check_message
from tests.shared_data import DATA

BOT, BOT_ID, TEAM = "UCAIRN", "BCAIRN", "T1"
BOT_TOKEN, APP_TOKEN = "xoxb-fake", "xapp-fake"
SITE = "https://team.slack.example/"

# Each method's calls a minute, and the scope that it needs.
_METHODS = {
    "agents.sessions.setStatus": (600, "assistant:write"),
    "apps.connections.open": (100, None),
    "assistant.threads.setStatus": (600, "chat:write"),
    "assistant.threads.setSuggestedPrompts": (100, "assistant:write"),
    "auth.test": (100, None),
    "chat.getPermalink": (100, None),
    "chat.postEphemeral": (100, "chat:write"),
    "chat.postMessage": (60, "chat:write"),
    "chat.update": (50, "chat:write"),
    "conversations.history": (50, "channels:history"),
    "conversations.info": (50, "channels:read"),
    "conversations.list": (20, "channels:read"),
    "conversations.members": (100, "channels:read"),
    "conversations.open": (50, "im:write"),
    "conversations.replies": (50, "channels:history"),
    "files.completeUploadExternal": (100, "files:write"),
    "files.getUploadURLExternal": (100, "files:write"),
    "files.info": (100, "files:read"),
    "reactions.add": (50, "reactions:write"),
    "reactions.remove": (20, "reactions:write"),
    "usergroups.list": (20, "usergroups:read"),
    "users.conversations": (50, "channels:read"),
    "users.info": (100, "users:read"),
    "users.list": (20, "users:read"),
    "views.open": (100, None),
    "views.publish": (100, None),
}
_POST_BURST = 3
# These are the client's fault, whatever state Slack is in.
_MISTAKES = {
    "invalid_arguments",
    "invalid_blocks",
    "invalid_cursor",
    "msg_blocks_too_long",
    "msg_too_long",
    "no_text",
    "unknown_method",
}


@dataclass
class Conversation:
    id: str
    name: str
    # One of Slack's conversation types: public_channel, private_channel, mpim or im.
    kind: str
    members: set[str]
    shared: bool = False
    # The error that the bot's posts get, where only some people may post.
    restriction: str | None = None
    messages: dict[str, dict] = field(default_factory=dict)

    @property
    def event_type(self):
        return {"public_channel": "channel", "private_channel": "group"}.get(self.kind, self.kind)

    def info(self):
        if self.kind == "im":
            return {"id": self.id, "is_im": True, "user": min(self.members - {BOT})}
        return {
            "id": self.id,
            "name": self.name,
            "is_im": False,
            "is_mpim": self.kind == "mpim",
            "is_private": self.kind != "public_channel",
            "is_member": BOT in self.members,
            "is_ext_shared": self.shared,
        }

    def replies(self, ts):
        return [m for m in self.messages.values() if m.get("thread_ts") == ts != m["ts"]]

    def listed(self, message):
        if replies := self.replies(message["ts"]):
            thread = {"reply_count": len(replies), "latest_reply": replies[-1]["ts"]}
            return message | thread | {"thread_ts": message["ts"]}
        return message


class WebApi:
    def __init__(self, slack):
        self.slack = slack
        self._cursors = {}
        self._uploads = {}
        self._allowance = {}
        self.faults = defaultdict(list)

    async def handle(self, request):
        slack, method = self.slack, request.match_info["method"]
        arguments = dict(request.query)
        if request.content_type == "application/json" and request.can_read_body:
            arguments |= await request.json()
        else:
            arguments |= await request.post()
        slack.calls.append((method, arguments))
        queued = self.faults[method] or self.faults["*"]
        fault = queued.pop(0) if queued else None
        wait_s = slack.retry_after_s if fault == 429 else self._wait_s(method, arguments)
        if wait_s is not None:
            body = {"ok": False, "error": "ratelimited"}
            return web.json_response(body, status=429, headers={"Retry-After": str(wait_s)})
        if isinstance(fault, int):
            return web.Response(
                status=fault, text="<html>Try later</html>", content_type="text/html"
            )
        if fault == "hang":
            await slack.closing.wait()
        if fault in ("drop", "hang"):
            return _dropped(request)
        try:
            if fault and fault != "drop after":
                raise Refusal(fault)
            body = {"ok": True, **self._call(method, request, arguments)}
        except Refusal as refusal:
            if refusal.code in _MISTAKES and not fault:
                slack.violations.append(f"{method}: {refusal}")
            body = {"ok": False, "error": refusal.code}
            if refusal.code == "missing_scope":
                body["needed"] = _METHODS[method][1]
        if fault == "drop after":
            return _dropped(request)
        return web.json_response(body, headers={"x-oauth-scopes": ",".join(slack.scopes)})

    async def upload(self, request):
        self._uploads[request.match_info["file"]]["content"] = await request.read()
        return web.Response(text="OK")

    async def download(self, request):
        signed_in = request.headers.get("Authorization") == f"Bearer {BOT_TOKEN}"
        if not signed_in or "files:read" not in self.slack.scopes:
            return web.Response(text="<html>Sign in</html>", content_type="text/html")
        return web.Response(body=self.slack.shared_files[request.match_info["file"]][1])

    def answer(self, method, arguments):
        return getattr(self, "_" + method.replace(".", "_").lower())(arguments)

    def _call(self, method, request, arguments):
        if method not in _METHODS:
            raise Refusal("unknown_method")
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        token = arguments.pop("token", token)
        if token != (APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN):
            known = token in (APP_TOKEN, BOT_TOKEN)
            raise Refusal("not_allowed_token_type" if known else "invalid_auth")
        if _METHODS[method][1] not in (None, *self.slack.scopes):
            raise Refusal("missing_scope")
        if unknown := arguments.keys() - _specified().get(method, arguments.keys()):
            raise Refusal("invalid_arguments", f"the specification has no {sorted(unknown)}")
        try:
            return self.answer(method, arguments)
        except (KeyError, TypeError, ValueError) as error:
            raise Refusal("invalid_arguments", repr(error)) from error

    def _wait_s(self, method, arguments):
        if not self.slack.rate_limits or method not in _METHODS:
            return None
        per_minute, posting = _METHODS[method][0], method == "chat.postMessage"
        key = (method, arguments.get("channel") if posting else None)
        burst, now = _POST_BURST if posting else per_minute, time.monotonic()
        left, at = self._allowance.get(key, (burst, now))
        left = min(burst, left + (now - at) * per_minute / 60)
        self._allowance[key] = (left - (left >= 1), now)
        return None if left >= 1 else math.ceil((1 - left) * 60 / per_minute)

    def _page(self, key, items, arguments):
        """A cursor holds the rest of its list. The second page is empty, as Slack's may be."""
        number = 0
        if cursor := arguments.get("cursor"):
            if cursor not in self._cursors:
                raise Refusal("invalid_cursor")
            items, number = self._cursors[cursor]
        size = 0 if number == 1 else min(int(arguments.get("limit", 100)), self.slack.page_size)
        cursor = uuid.uuid4().hex if items[size:] else ""
        if cursor:
            self._cursors[cursor] = (items[size:], number + 1)
        more = {"has_more": bool(cursor)} if key == "messages" else {}
        return {key: items[:size], "response_metadata": {"next_cursor": cursor}, **more}

    def _visible(self):
        every = self.slack.conversations.values()
        return {c.id: c for c in every if BOT in c.members or c.kind == "public_channel"}

    def _channel(self, channel, *, joined=True):
        found = self._visible().get(channel)
        if found is None:
            raise Refusal("channel_not_found")
        if joined and BOT not in found.members:
            raise Refusal("not_in_channel")
        return found

    def _user(self, user):
        if user not in self.slack.users:
            raise Refusal("user_not_found")
        return self.slack.users[user]

    def _auth_test(self, _):
        grid = {"enterprise_id": self.slack.enterprise_id} if self.slack.enterprise_id else {}
        team = {"url": SITE, "team": "Tidewater", "team_id": TEAM}
        return team | {"user_id": BOT, "bot_id": BOT_ID} | grid

    def _apps_connections_open(self, _):
        ticket = uuid.uuid4().hex
        self.slack.tickets.add(ticket)
        return {"url": f"{self.slack.url.replace('http', 'ws')}/socket/{ticket}"}

    def _users_info(self, arguments):
        return {"user": self._user(arguments["user"])}

    def _users_list(self, arguments):
        own = [user for user in self.slack.users.values() if user["team_id"] == TEAM]
        return self._page("members", own, arguments)

    def _usergroups_list(self, _):
        groups = self.slack.groups.items()
        return {"usergroups": [{"id": id_, "handle": name, "name": name} for id_, name in groups]}

    def _users_conversations(self, arguments):
        user = self._user(arguments.get("user", BOT))["id"]
        return self._conversations_list(arguments, lambda c: user in c.members)

    def _conversations_list(self, arguments, wanted=bool):
        types = arguments.get("types", "public_channel").split(",")
        found = [c.info() for c in self._visible().values() if c.kind in types and wanted(c)]
        return self._page("channels", found, arguments)

    def _conversations_info(self, arguments):
        found = self._channel(arguments["channel"], joined=False)
        size = {"num_members": len(found.members)} if arguments.get("include_num_members") else {}
        return {"channel": found.info() | size}

    def _conversations_members(self, arguments):
        members = self._channel(arguments["channel"], joined=False).members
        return self._page("members", sorted(members), arguments)

    def _conversations_open(self, arguments):
        return {"channel": {"id": self.slack.direct_chat(self._user(arguments["users"])["id"])}}

    def _conversations_history(self, arguments):
        channel = self._channel(arguments["channel"])
        oldest, latest = float(arguments.get("oldest", 0)), float(arguments.get("latest", "inf"))
        found = [
            channel.listed(message)
            for message in channel.messages.values()
            if oldest < float(message["ts"]) < latest
            and ("thread_ts" not in message or message.get("subtype") == "thread_broadcast")
        ]
        return self._page("messages", sorted(found, key=lambda m: -float(m["ts"])), arguments)

    def _conversations_replies(self, arguments):
        channel, ts = self._channel(arguments["channel"]), arguments["ts"]
        if ts not in channel.messages:
            raise Refusal("thread_not_found")
        found = [channel.listed(channel.messages[ts]), *channel.replies(ts)]
        return self._page("messages", found, arguments)

    def _chat_getpermalink(self, arguments):
        channel, ts = self._channel(arguments["channel"]), arguments["message_ts"]
        if ts not in channel.messages:
            raise Refusal("message_not_found")
        return {"permalink": self.slack.permalink(channel.messages[ts])}

    def _chat_postmessage(self, arguments):
        channel = self._channel(arguments["channel"])
        check_message(arguments)
        if channel.restriction:
            raise Refusal(channel.restriction)
        if arguments.get("unfurl_links") is not False or arguments.get("unfurl_media") is not False:
            self.slack.violations.append("chat.postMessage: links would unfurl")
        parent = channel.messages.get(arguments.get("thread_ts"), {})
        if "thread_ts" in parent:
            self.slack.violations.append("chat.postMessage: thread_ts is a reply's")
        return {"channel": channel.id, "ts": self.slack.bot_posts(arguments)["ts"]}

    def _chat_update(self, arguments):
        message = self._channel(arguments["channel"]).messages.get(arguments["ts"])
        if message is None:
            raise Refusal("message_not_found")
        if message.get("user") != BOT:
            raise Refusal("cant_update_message")
        check_message(arguments)
        before = dict(message)
        # Text alone removes the blocks.
        message.update({"blocks": None, "parse": "client"} | arguments)
        self.slack.bot_edited(message, before)
        return {"channel": message["channel"], "ts": message["ts"]}

    def _chat_postephemeral(self, arguments):
        if arguments["user"] not in self._channel(arguments["channel"]).members:
            raise Refusal("user_not_in_channel")
        check_message(arguments)
        self.slack.ephemerals.append(arguments | {"ts": self.slack.next_ts()})
        return {"message_ts": self.slack.ephemerals[-1]["ts"]}

    def _views_open(self, arguments):
        made_at = self.slack.triggers.pop(arguments["trigger_id"], None)
        if made_at is None:
            raise Refusal("exchanged_trigger_id")
        if time.monotonic() - made_at > self.slack.ack_timeout_s:
            raise Refusal("expired_trigger_id")
        check_form(arguments["view"])
        self.slack.forms.append(arguments["view"] | {"id": f"V{uuid.uuid4().hex}"})
        return {"view": self.slack.forms[-1]}

    def _views_publish(self, arguments):
        if arguments["view"]["type"] != "home":
            raise Refusal("invalid_arguments", "not a home view")
        check_blocks(arguments["view"]["blocks"], 100)
        self.slack.homes[self._user(arguments["user_id"])["id"]] = arguments["view"]
        return {}

    def _assistant_threads_setstatus(self, arguments):
        if arguments["thread_ts"] not in self._channel(arguments["channel_id"]).messages:
            raise Refusal("invalid_arguments", "invalid_thread_ts")
        self.slack.statuses.append((arguments["thread_ts"], arguments["status"]))
        return {}

    def _agents_sessions_setstatus(self, arguments):
        if arguments["status"] not in ("active", "processing", "suspended", "closed"):
            raise Refusal("invalid_arguments", "no such status")
        return self._assistant_threads_setstatus(arguments)

    def _assistant_threads_setsuggestedprompts(self, arguments):
        prompts = [(prompt["title"], prompt["message"]) for prompt in arguments["prompts"]]
        # For an agent, Slack takes a call with a thread and shows nothing.
        if "thread_ts" in arguments or not 0 < len(prompts) <= 4:
            raise Refusal("invalid_arguments", "an agent has 1 to 4 prompts, in no thread")
        self.slack.prompts[self._channel(arguments["channel_id"]).id] = dict(prompts)
        return {}

    def _reactions_add(self, arguments):
        if arguments["timestamp"] not in self._channel(arguments["channel"]).messages:
            raise Refusal("message_not_found")
        if (reaction := (arguments["timestamp"], arguments["name"])) in self.slack.reactions:
            raise Refusal("already_reacted")
        self.slack.reactions.append(reaction)
        return {}

    def _reactions_remove(self, arguments):
        if (reaction := (arguments["timestamp"], arguments["name"])) not in self.slack.reactions:
            raise Refusal("no_reaction")
        self.slack.reactions.remove(reaction)
        return {}

    def _files_info(self, arguments):
        if arguments["file"] not in self.slack.shared_files:
            raise Refusal("file_not_found")
        return {"file": self.slack.shared_files[arguments["file"]][0]}

    def _files_getuploadurlexternal(self, arguments):
        file = f"F{len(self._uploads) + 1}"
        self._uploads[file] = {"name": arguments["filename"], "size": int(arguments["length"])}
        return {"file_id": file, "upload_url": f"{self.slack.url}/upload/{file}"}

    def _files_completeuploadexternal(self, arguments):
        [named] = json.loads(arguments["files"])
        file = self._uploads[named["id"]]
        if len(file["content"]) != file["size"]:
            raise Refusal("invalid_arguments", "the length differs")
        self.slack.files[named["id"]] = file["content"]
        post = {"channel": self._channel(arguments["channel_id"]).id, "text": ""}
        post["files"] = [{"id": named["id"], "name": file["name"]}]
        if "thread_ts" in arguments:
            post["thread_ts"] = arguments["thread_ts"]
        self.slack.bot_posts(post)
        return {"files": [named]}


def _dropped(request):
    if request.transport:
        request.transport.abort()
    raise asyncio.CancelledError


@cache
def _specified():
    """Each method's arguments in Slack's published specification, when that is at hand."""
    path = DATA / "specs" / "slack" / "slack_web_openapi_v2.json"
    paths = json.loads(path.read_text())["paths"] if path.exists() else {}
    return {
        name[1:]: {parameter["name"] for parameter in operation.get("parameters", [])}
        for name, verbs in paths.items()
        for operation in verbs.values()
    }
