"""Anthropic's Messages API on loopback, refusing what its strictest current models refuse.

Run it alone with `python -m tests.fakes.anthropic [PORT]`. `model_server` describes the script.
"""

import json
import sys

from tests.fakes.anthropic_batches import BATCHES, FakeBatches
from tests.fakes.model_server import KEY, Asked, FakeModelServer, RefusedError, check_tools, require

MODELS = {
    "claude-haiku-5-5": "active",
    "claude-sonnet-5-6": "active",
    "claude-opus-5-6": "active",
    "claude-haiku-4-5": "active",
    "claude-opus-4-5": "deprecated",
}
_LEVELS = ("low", "medium", "high", "xhigh", "max")
_FEWER_LEVELS = {"claude-haiku-4-5": (), "claude-opus-4-5": _LEVELS[:3]}
_FIELDS = {"model", "max_tokens", "system", "messages", "output_config", "tools"}
_KEYWORDS = {"type", "enum", "required", "additionalProperties", "items", "properties"}
_TOOL_FIELDS = {"name", "description", "input_schema"}
_MOST_OPTIONAL_PROPERTIES = 24
_LEAST_CACHED_TOKENS = 512
_STOP_REASONS = {"truncated": "max_tokens", "refusal": "refusal"}
_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


class FakeAnthropic(FakeModelServer):
    COMPLETIONS = "/v1/messages"
    ACCOUNT_FAULTS = {  # noqa: RUF012
        "spend_limit": (429, "Monthly threshold crossed.", "enforced_spend_limit_reached"),
        "own_limit": (400, "You have reached your specified workspace API usage limits."),
        "no_credit": (400, "Your credit balance is too low to access the Anthropic API."),
        "on_hold": (400, "This organization has been disabled.", "organization_on_hold"),
        "key_disabled": (400, "The encryption key is disabled.", "cmek_key_disabled"),
    }

    def __init__(self, port=0):
        super().__init__(port)
        self.environment = {"ANTHROPIC_BASE_URL": self.origin, "ANTHROPIC_API_KEY": KEY}
        # With an id here, the key is one that can act in several workspaces.
        self.workspace = None
        self._cached = set()
        self._said = []
        self.batches = FakeBatches(self)

    def other_route(self, method, path, headers, body):
        if not path.startswith(BATCHES):
            return None
        self._check_workspace(headers)
        return 200, self.batches.handle(method, path.removeprefix(BATCHES), headers, body)

    def get(self, path, headers):
        self._check_workspace(headers)
        model = path.removeprefix("/v1/models/")
        require(model in MODELS, "no such model", 404)
        levels = _FEWER_LEVELS.get(model, _LEVELS)
        effort = {level: {"supported": level in levels} for level in _LEVELS}
        found = {"type": "model", "id": model, "display_name": model, "lifecycle": MODELS[model]}
        return found | {"capabilities": {"effort": effort | {"supported": bool(levels)}}}

    def _check_workspace(self, headers):
        if self.workspace and headers.get("anthropic-workspace-id") != self.workspace:
            words = "anthropic-workspace-id is required when authenticating with this key"
            raise RefusedError(400, words, violation=False)

    def prompt_of(self, request, headers):
        self._check_workspace(headers)
        require(headers.get("anthropic-version"), "anthropic-version is required")
        require(request.get("model") in MODELS, "no such model", 404)
        require(set(request) <= _FIELDS, f"not supported: {set(request) - _FIELDS}")
        require(0 < request.get("max_tokens", 0) <= 21_333, "max_tokens needs streaming")
        self._check_messages(request["messages"])
        tools = request.get("tools", ())
        require(all(set(tool) <= _TOOL_FIELDS for tool in tools), "unknown field of a tool")
        check_tools([(tool["name"], tool["input_schema"]) for tool in tools])
        points = sum("cache_control" in block for block in request.get("system", ()))
        require(points <= 4, "too many cache points")
        output, levels = request.get("output_config", {}), _FEWER_LEVELS.get(request["model"])
        if "effort" in output:
            require(output["effort"] in (_LEVELS if levels is None else levels), "no such effort")
        if form := output.get("format"):
            require(form["type"] == "json_schema", "unknown format")
            require(_optional_count(form["schema"]) <= _MOST_OPTIONAL_PROPERTIES, "too optional")
        told = [message["content"] for message in request["messages"][2::2]]
        results = [
            [said] if isinstance(said, str) else [block["content"] for block in said]
            for said in told
        ]
        return Asked(request["messages"][0]["content"], [tool["name"] for tool in tools], results)

    def _check_messages(self, messages):
        roles = [message["role"] for message in messages]
        require(roles[-1] == "user", "prefill is not supported")
        require(roles == ["user", "assistant"] * (len(roles) // 2) + ["user"], "roles alternate")
        for message in messages:
            content = message["content"]
            require(content.strip() if isinstance(content, str) else content, "a message is empty")
        for said, told in zip(messages[1::2], messages[2::2], strict=True):
            require(said["content"] in self._said, "thinking blocks must come back unchanged")
            called = [block["id"] for block in said["content"] if block["type"] == "tool_use"]
            blocks = [] if isinstance(told["content"], str) else told["content"]
            answered = [block["tool_use_id"] for block in blocks[: len(called)]]
            require(sorted(called) == sorted(answered), "each tool_use needs its tool_result next")
            require(all(b["content"] for b in blocks if b.get("is_error")), "an error is empty")

    def completion(self, request, text, calls, ending):
        system = request.get("system") or [{}]
        prefix = json.dumps([request["model"], request.get("tools"), system])
        usage = {"input_tokens": len(json.dumps(request["messages"])) // 4}
        if "cache_control" in system[-1] and len(prefix) // 4 >= _LEAST_CACHED_TOKENS:
            kind = "read" if prefix in self._cached else "creation"
            usage[f"cache_{kind}_input_tokens"] = len(prefix) // 4
            self._cached.add(prefix)
        else:
            usage["input_tokens"] += len(prefix) // 4
        number = len(self.requests)
        content = [{"type": "text", "text": text}] if text else []
        content += [
            {"type": "tool_use", "id": f"toolu_{number}_{n}", "name": name, "input": arguments}
            for n, (name, arguments) in enumerate(calls)
        ]
        if content:
            content.insert(0, {"type": "thinking", "thinking": "", "signature": f"sig{number}"})
        self._said.append(content)
        return {
            "id": f"msg_{len(self.requests)}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": content,
            "stop_reason": _STOP_REASONS.get(ending, "tool_use" if calls else "end_turn"),
            "stop_sequence": None,
            "stop_details": None,
            "usage": usage | {"output_tokens": len(json.dumps(content[1:])) // 4},
        }

    def error(self, status, message, code=None):
        error = {"type": _ERROR_TYPES.get(status, "api_error"), "message": message}
        if code:
            error["details"] = {"error_code": code}
        return {"type": "error", "error": error, "request_id": "req_fake"}


def _optional_count(schema):
    """Refuses a schema that structured output would not compile."""
    require(set(schema) <= _KEYWORDS, f"unsupported keywords: {set(schema) - _KEYWORDS}")
    require("type" in schema, "a schema needs a type")
    if schema["type"] == "array":
        return _optional_count(schema["items"])
    if schema["type"] != "object":
        return 0
    require(schema.get("additionalProperties") is False, "additionalProperties must be false")
    optional = set(schema["properties"]) - set(schema.get("required", ()))
    return len(optional) + sum(map(_optional_count, schema["properties"].values()))


if __name__ == "__main__":
    FakeAnthropic(*map(int, sys.argv[1:2])).serve_until_stopped()
