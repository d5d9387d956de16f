"""An OpenAI-compatible server on loopback, taking only what Ollama, vLLM and llama.cpp all take.

Run it alone with `python -m tests.fakes.openai [PORT]`. `model_server` describes the script.
"""

import json
import sys

from tests.fakes.model_server import KEY, FakeModelServer, RefusedError, require

MODEL = "toy"
_FIELDS = {"model", "max_tokens", "temperature", "messages", "response_format"}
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
        require([m["role"] for m in request["messages"]] == ["system", "user"], "unexpected roles")
        form = request["response_format"]
        require(form["type"] == "json_schema", "unknown format")
        require({"name", "schema"} <= set(form["json_schema"]), "a schema and its name are needed")
        wanted = _tokens(request) + request.get("max_tokens", 1)
        if self.behaves_like == "vllm" and wanted > self.context:
            words = f"This model's maximum context length is {self.context} tokens."
            raise RefusedError(400, f"{words} However, you requested {wanted}.", violation=False)
        return request["messages"][-1]["content"]

    def completion(self, request, text, ending):
        choice = {"index": 0, "message": {"role": "assistant", "content": text or None}}
        read, written = min(_tokens(request), self.context), len(text) // 4
        return {
            "id": f"chatcmpl-{len(self.requests)}",
            "object": "chat.completion",
            "created": 0,
            "model": MODEL,
            "choices": [choice | {"finish_reason": _FINISH_REASONS.get(ending, "stop")}],
            "usage": {
                "prompt_tokens": read,
                "completion_tokens": written,
                "total_tokens": read + written,
            },
        }

    def error(self, status, message, code=None):
        return {"error": {"message": message, "type": "error", "param": None, "code": code}}


def _tokens(request):
    return len(json.dumps(request["messages"])) // 4


if __name__ == "__main__":
    FakeOpenAI(*map(int, sys.argv[1:2])).serve_until_stopped()
