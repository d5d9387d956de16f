"""What the fake Anthropic and OpenAI servers share: a loopback port, a script, and a toy model.

`script` holds what to do with the next completion requests, one step each:

    429, 500, 529, ...   that HTTP status
    "spend_limit", ...   a refusal of the whole account, from the subclass's `ACCOUNT_FAULTS`
    "timeout"            no reply until the client gives up
    "drop"               the connection closes
    "html"               a 200 that is a proxy's page
    "truncated"          half of the reply, with the stop reason that says so
    "refusal"            the model declines
    "malformed"          prose in place of JSON
    {...}                this JSON, as the model's reply
    {"say": "..."}       these words, as they are
    [[name, {...}], ...] calls of these tools. In place of {...}, a string is sent as it is.
    a function           one of the above, chosen from what was `Asked`

`always` is the step for every request after those. Another process sets both by posting
`{"script": [...], "always": ...}` to `/_fake`, and reads the counts with a GET of it.

With no step, the toy model replies. It reads the notation of `tests.fakes.reasoner`, without flags
that take a value, and the sentences of its story.
"""

import json
import re
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from jsonschema import Draft202012Validator

from tests.fakes.reasoner import STORY

KEY = "test-key"
_META_SCHEMA = Draft202012Validator(Draft202012Validator.META_SCHEMA)
_STRING = r'"(?:[^"\\]|\\.)*"'


class RefusedError(Exception):
    """The real service would answer this request with an error."""

    def __init__(self, status, message, *, violation=True):
        super().__init__(message)
        self.status = status
        self.violation = violation and status == 400


def require(condition, message, status=400):
    if not condition:
        raise RefusedError(status, message)


def check_tools(tools):
    """Refuses names and schemas that either API would, or that open servers' templates drop."""
    require(len(dict(tools)) == len(tools), "tool names must be unique")
    for name, schema in tools:
        require(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII), f"bad tool name: {name}")
        require(schema.get("type") == "object" and "properties" in schema, f"{name}: no object")
        require(not {"anyOf", "oneOf", "allOf"} & set(schema), f"{name}: a union at the top")
        require('"$ref"' not in json.dumps(schema), f"{name}: a reference")
        require(_META_SCHEMA.is_valid(schema), f"{name}: not JSON Schema")


@dataclass(frozen=True)
class Asked:
    """A request, in neither server's form."""

    data: str
    tools: list[str]
    # What the model was told after each of its earlier replies.
    results: list[list[str]]

    def number_of(self, words):
        """The number of the first piece of evidence that has these words."""
        rows = [*_rows(self.data, "facts"), *_rows(self.data, "messages")]
        return next(number for number, _, line in rows if words in line)


class FakeModelServer:
    """Subclasses give the wire format: `COMPLETIONS`, `prompt_of`, `completion`, `get`, `error`."""

    def __init__(self, port=0):
        self.script = deque()
        self.always = None
        self.readings = dict(STORY)
        self.retry_after = "1"
        self.requests = []
        self.asked = []
        # Requests that broke the API's rules, as opposed to scripted failures.
        self.violations = []
        self._closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._http.fake = self
        self.origin = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def serve_until_stopped(self):
        with self, suppress(KeyboardInterrupt):
            print(*(f"{name}={value}" for name, value in self.environment.items()), flush=True)
            self._closing.wait()

    def prompts(self, section):
        """The data of each request that had this section, such as `new_messages`."""
        return [asked.data for asked in self.asked if f"<{section}>" in asked.data]

    def handle(self, method, path, headers, body):
        """A status and a body, or None to close the connection."""
        if path == "/_fake":
            if method == "POST":
                orders = json.loads(body)
                self.script, self.always = deque(orders.get("script", ())), orders.get("always")
            return 200, {"requests": len(self.requests), "violations": self.violations}
        try:
            require(headers.get("Authorization") == f"Bearer {KEY}", "invalid key", 401)
            if (outcome := self.other_route(method, path, headers, body)) is not None:
                return outcome
            if method == "GET":
                return 200, self.get(path, headers)
            require(path == self.COMPLETIONS, "no such route", 404)
            request = json.loads(body)
            asked = self.prompt_of(request, headers)
        except RefusedError as refusal:
            if refusal.violation:
                self.violations.append(str(refusal))
            return refusal.status, self.error(refusal.status, str(refusal))
        return self.answer(request, asked)

    def answer(self, request, asked):
        self.requests.append(request)
        self.asked.append(asked)
        step = self.script.popleft() if self.script else self.always
        return self._play(step(asked) if callable(step) else step, request, asked)

    def other_route(self, method, path, headers, body):
        return None

    def _play(self, step, request, asked):
        if isinstance(step, int):
            # Real servers' errors may quote the request.
            return step, self.error(step, f"failed on: {asked.data}")
        if isinstance(step, str) and step in self.ACCOUNT_FAULTS:
            return self.ACCOUNT_FAULTS[step][0], self.error(*self.ACCOUNT_FAULTS[step])
        if step == "html":
            return 200, "<html>Sign in to continue</html>"
        if step in ("timeout", "drop"):
            self._closing.wait(3600 if step == "timeout" else 0)
            return None
        reply = step if isinstance(step, dict | list) else toy_reply(asked.data, self.readings)
        calls = reply if isinstance(reply, list) and step not in ("refusal", "malformed") else []
        text = "" if isinstance(reply, list) else reply.get("say") or json.dumps(reply)
        spoiled = {"truncated": text[: len(text) // 2], "refusal": "", "malformed": "Sure! Here:"}
        ending = step if isinstance(step, str) else None
        return 200, self.completion(request, spoiled.get(ending, text), calls, ending)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        fake = self.server.fake
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        outcome = fake.handle(self.command, self.path.partition("?")[0], self.headers, body)
        if outcome is None:
            return
        status, reply = outcome
        is_page = isinstance(reply, str)
        content = (
            reply
            if isinstance(reply, bytes)
            else (reply if is_page else json.dumps(reply)).encode()
        )
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "text/html" if is_page else "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.send_header("request-id", "req_fake")
            if status == 429:
                self.send_header("retry-after", fake.retry_after)
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_DELETE = do_POST

    def log_message(self, *_):
        pass


def toy_reply(data, readings):
    def reading(strings):
        return readings.get(strings[-1], strings[-1])

    if rows := _rows(data, "new_messages"):
        parts = [(n, part) for n, strings, _ in rows for part in reading(strings).split(";;")]
        return {"facts": [_fact(number, part) for number, part in parts if part.count("|") >= 2]}
    if rows := _rows(data, "message"):
        return [["finish", _toy_finish(data, reading(rows[0][1]))]]
    return {"merges": [], "policies": []}


def _toy_finish(data, text):
    if not text.endswith("?"):
        return {"kind": "nothing", "remember": True}
    holder, _, relation = (part.strip(" ?") for part in text.partition("|"))
    found = {
        number: strings[2]
        for number, strings, line in _rows(data, "facts")
        if strings[:2] == [holder, relation] and '" current' in line
    }
    values = list(found.values())
    answer = {"kind": "answer", "sources": [*found], "text": " and ".join(values), "values": values}
    return answer if found else {"kind": "not_known"}


def _rows(data, section):
    """Each line of a section as its number, its quoted strings and itself."""
    body = re.search(rf"^<{section}>\n(.*?)\n</{section}>$", data, re.MULTILINE | re.DOTALL)
    return [
        (int(re.match(r"\d*", line)[0] or 0), [*map(json.loads, re.findall(_STRING, line))], line)
        for line in (body[1].split("\n") if body else ())
    ]


def _fact(number, text):
    subject, relation, value, *flags = (part.strip() for part in text.split("|"))
    kind = "text" if relation == "status" else "name"
    if re.fullmatch(r"[\d.]+|\d{4}-\d\d-\d\d", value):
        kind = "date" if "-" in value else "amount"
    subject, _, type_ = subject.partition(":")
    fact = {"message": number, "subject": subject, "subject_type": type_, "relation": relation}
    return fact | {"object": value, "kind": kind, "flags": " ".join(flags).split()}
