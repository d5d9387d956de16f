"""An OpenAI-compatible server on loopback, taking only what Ollama, vLLM and llama.cpp all take.

Run it alone with `python -m tests.fakes.openai [PORT]`. `model_server` describes the script.
"""

import json
import sys

from tests.fakes.model_server import KEY, Asked, FakeModelServer, RefusedError, check_tools, require

MODEL = "toy"
_FIELDS = {"model", "max_tokens", "temperature", "messages", "response_format", "tools"}
_FIELDS |= {"tool_choice"}
_FINISH_REASONS = {"truncated": "length", "refusal": "content_filter"}


class FakeOpenAI(FakeModelServer):
    COMPLETIONS = "/v1/chat/completions"
    ACCOUNT_FAULTS = {"spend_limit": (429, "Quota exceeded.", "insufficient_quota")}  # noqa: RUF012

    def __init__(self, port=0):
        super().__init__(port)
        # Past this many tokens, "vllm" refuses a request and "ollama" cuts its prompt silently.
        self.context, self.behaves_like = 128_000, "vllm"
        self.environment = {
            "CAIRN_REASONER": "openai",
            "OPENAI_BASE_URL": f"{self.origin}/v1",
            "OPENAI_API_KEY": KEY,
            "CAIRN_EXTRACTION_MODEL": MODEL,
        }

    def get(self, path, headers):
        require(path == "/v1/models", "no such route", 404)
        model = {"id": MODEL, "object": "model", "owned_by": self.behaves_like}
        model |= {"max_model_len": self.context} if self.behaves_like == "vllm" else {}
        return {"object": "list", "data": [model]}

    def prompt_of(self, request, headers):
        require(request.get("model") == MODEL, "no such model", 404)
        require(set(request) <= _FIELDS, f"not supported: {set(request) - _FIELDS}")
        system, first, *later = request["messages"]
        require((system["role"], first["role"]) == ("system", "user"), "unexpected roles")
        tools = [tool["function"] for tool in request.get("tools", ())]
        check_tools([(tool["name"], tool["parameters"]) for tool in tools])
        require(tools or "tool_choice" not in request, "`tool_choice` needs tools")
        if form := request.get("response_format"):
            require(not tools, "a format leaves the model no way to call a tool")
            require(form["type"] == "json_schema", "unknown format")
            require({"name", "schema"} <= set(form["json_schema"]), "a schema needs its name")
        wanted = _tokens(request) + request.get("max_tokens", 1)
        if self.behaves_like == "vllm" and wanted > self.context:
            words = f"This model's maximum context length is {self.context} tokens."
            raise RefusedError(400, f"{words} However, you requested {wanted}.", violation=False)
        return Asked(first["content"], [tool["name"] for tool in tools], _results(later))

    def completion(self, request, text, calls, ending):
        message = {"role": "assistant", "content": text or None}
        if calls:
            message["tool_calls"] = [
                {
                    "id": f"call_{len(self.requests)}_{n}",
                    "type": "function",
                    "function": {
                        "name": name,
                        "arguments": given if isinstance(given, str) else json.dumps(given),
                    },
                }
                for n, (name, given) in enumerate(calls)
            ]
        finish = _FINISH_REASONS.get(ending, "tool_calls" if calls else "stop")
        read, written = min(_tokens(request), self.context), len(json.dumps(message)) // 4
        return {
            "id": f"chatcmpl-{len(self.requests)}",
            "object": "chat.completion",
            "created": 0,
            "model": MODEL,
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {
                "prompt_tokens": read,
                "completion_tokens": written,
                "total_tokens": read + written,
            },
        }

    def error(self, status, message, code=None):
        return {"error": {"message": message, "type": "error", "param": None, "code": code}}


def _results(messages):
    """What the model was told after each of its replies."""
    rounds, owed = [], []
    for message in messages:
        if message["role"] == "assistant":
            require(not owed, "each tool call needs its result next")
            calls = message.get("tool_calls", ())
            require(calls or message["content"], "a message is empty")
            for call in calls:
                require(_is_object(call["function"]["arguments"]), "arguments must be JSON")
            owed = [call["id"] for call in calls]
            rounds.append([])
            continue
        answers = owed.pop(0) if owed else None
        require(rounds and message.get("tool_call_id") == answers, "a result without its call")
        rounds[-1].append(message["content"])
    require(not owed and all(rounds), "the last reply has no answer")
    return rounds


def _is_object(text):
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False


def _tokens(request):
    return len(json.dumps([request["messages"], request.get("tools")])) // 4


if __name__ == "__main__":
    FakeOpenAI(*map(int, sys.argv[1:2])).serve_until_stopped()
