"""Anthropic's Messages API on loopback, refusing what its strictest current models refuse.

Run it alone with `python -m tests.fakes.anthropic [PORT]`. `model_server` describes the script.
"""

import json
import sys

from tests.fakes.model_server import KEY, FakeModelServer, require

MODELS = {
    "claude-haiku-5-5": "active",
    "claude-sonnet-5-6": "active",
    "claude-opus-5-6": "active",
    "claude-opus-4-5": "deprecated",
}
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

    def __init__(self, port=0):
        super().__init__(port)
        self.environment = {"ANTHROPIC_BASE_URL": self.origin, "ANTHROPIC_API_KEY": KEY}
        self._cached = set()

    def get(self, path):
        model = path.removeprefix("/v1/models/")
        require(model in MODELS, "no such model", 404)
        return {"type": "model", "id": model, "display_name": model, "lifecycle": MODELS[model]}

    def prompt_of(self, request, headers):
        require(headers.get("anthropic-version"), "anthropic-version is required")
        require(request.get("model") in MODELS, "no such model", 404)
        require(set(request) <= _FIELDS, f"not supported: {set(request) - _FIELDS}")
        require(0 < request.get("max_tokens", 0) <= 21_333, "max_tokens needs streaming")
        last = request["messages"][-1]
        require(last["role"] == "user", "prefill is not supported")
        require(last["content"].strip(), "the message is empty")
        require(sum("cache_control" in block for block in request["system"]) <= 4, "cache points")
        form = request["output_config"]["format"]
        require(form["type"] == "json_schema", "unknown format")
        require(_optional_count(form["schema"]) <= _MOST_OPTIONAL_PROPERTIES, "too many optional")
        return last["content"]

    def completion(self, request, text, ending):
        prefix = json.dumps([request["model"], request["system"]])
        usage = {"input_tokens": len(request["messages"][-1]["content"]) // 4}
        if "cache_control" in request["system"][-1] and len(prefix) // 4 >= _LEAST_CACHED_TOKENS:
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

    def error(self, status, message, spend_limit=False):
        error = {"type": _ERROR_TYPES.get(status, "api_error"), "message": message}
        if spend_limit:
            error["details"] = {"error_code": "enforced_spend_limit_reached"}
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
