"""Anthropic's Messages API on loopback, refusing what its strictest current models refuse.

Run it alone with `python -m tests.fakes.anthropic [PORT]`. `model_server` describes the script.
"""

import json
import sys

from tests.fakes.model_server import KEY, FakeModelServer, RefusedError, require

MODELS = {
    "claude-haiku-5-5": "active",
    "claude-sonnet-5-6": "active",
    "claude-opus-5-6": "active",
    "claude-haiku-4-5": "active",
    "claude-opus-4-5": "deprecated",
}
_LEVELS = ("low", "medium", "high", "xhigh", "max")
_FEWER_LEVELS = {"claude-haiku-4-5": (), "claude-opus-4-5": _LEVELS[:3]}
_FIELDS = {"model", "max_tokens", "system", "messages", "output_config"}
_KEYWORDS = {"type", "enum", "required", "additionalProperties", "items", "properties"}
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
        last = request["messages"][-1]
        require(last["role"] == "user", "prefill is not supported")
        require(last["content"].strip(), "the message is empty")
        points = sum("cache_control" in block for block in request.get("system", ()))
        require(points <= 4, "too many cache points")
        output, levels = request.get("output_config", {}), _FEWER_LEVELS.get(request["model"])
        if "effort" in output:
            require(output["effort"] in (_LEVELS if levels is None else levels), "no such effort")
        if form := output.get("format"):
            require(form["type"] == "json_schema", "unknown format")
            require(_optional_count(form["schema"]) <= _MOST_OPTIONAL_PROPERTIES, "too optional")
        return last["content"]

    def completion(self, request, text, ending):
        system = request.get("system") or [{}]
        prefix = json.dumps([request["model"], system])
        usage = {"input_tokens": len(request["messages"][-1]["content"]) // 4}
        if "cache_control" in system[-1] and len(prefix) // 4 >= _LEAST_CACHED_TOKENS:
            kind = "read" if prefix in self._cached else "creation"
            usage[f"cache_{kind}_input_tokens"] = len(prefix) // 4
            self._cached.add(prefix)
        else:
            usage["input_tokens"] += len(prefix) // 4
        thinking = {"type": "thinking", "thinking": "", "signature": "fake"}
        return {
            "id": f"msg_{len(self.requests)}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [thinking, {"type": "text", "text": text}] if text else [],
            "stop_reason": _STOP_REASONS.get(ending, "end_turn"),
            "stop_sequence": None,
            "stop_details": None,
            "usage": usage | {"output_tokens": len(text) // 4},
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
