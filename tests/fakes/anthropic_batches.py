"""Anthropic's Message Batches. A batch stays in progress until a test ends it."""

import json
import re

from tests.fakes.model_server import RefusedError, require

BATCHES = "/v1/messages/batches"
_MOST_REQUESTS = 100_000
_NOW = "2026-03-02T09:00:00Z"


class FakeBatches:
    def __init__(self, server):
        self._server = server
        # Each batch's requests, and its results once it has ended.
        self.sent = {}
        self._results = {}
        self.deleted = set()
        self.is_served = True

    def end(self, **outcomes):
        """End every batch. `expired=[0]` or `canceled=[2]` gives those requests that outcome."""
        for batch_id in self.sent.keys() - self._results.keys():
            requests, headers = self.sent[batch_id]
            rows = []
            for place, request in enumerate(requests):
                kind = next((kind for kind in outcomes if place in outcomes[kind]), None)
                result = {"type": kind} if kind else self._result(request["params"], headers)
                rows.append({"custom_id": request["custom_id"], "result": result})
            # The service promises no order.
            self._results[batch_id] = rows[::-1]

    def handle(self, method, path, headers, body):
        require(self.is_served, "no such route", 404)
        if (method, path) == ("POST", ""):
            return self._create(json.loads(body)["requests"], headers)
        batch_id, _, rest = path[1:].partition("/")
        require(batch_id in self.sent.keys() - self.deleted, "no such batch", 404)
        if (method, rest) == ("GET", ""):
            return self._described(batch_id)
        require(batch_id in self._results, "the batch is still being processed")
        if (method, rest) == ("DELETE", ""):
            self.deleted.add(batch_id)
            return {"id": batch_id, "type": "message_batch_deleted"}
        require((method, rest) == ("GET", "results"), "no such route", 404)
        return "".join(f"{json.dumps(row)}\n" for row in self._results[batch_id]).encode()

    def _create(self, requests, headers):
        ids = [request["custom_id"] for request in requests]
        require(0 < len(ids) <= _MOST_REQUESTS, "a batch has 1 to 100,000 requests")
        require(len(set(ids)) == len(ids), "custom_id must be unique")
        require(all(re.fullmatch(r"[\w-]{1,64}", id_, re.ASCII) for id_ in ids), "bad custom_id")
        batch_id = f"msgbatch_{len(self.sent)}"
        self.sent[batch_id] = requests, headers
        return self._described(batch_id)

    def _result(self, params, headers):
        """A request's parameters are checked only when it is processed."""
        server = self._server
        try:
            status, reply = server.answer(params, server.prompt_of(params, headers))
        except RefusedError as refusal:
            server.violations.append(str(refusal))
            status, reply = refusal.status, server.error(refusal.status, str(refusal))
        if status == 200:
            return {"type": "succeeded", "message": reply}
        return {"type": "errored", "error": reply}

    def _described(self, batch_id):
        has_ended = batch_id in self._results
        kinds = [row["result"]["type"] for row in self._results.get(batch_id, ())]
        counts = {k: kinds.count(k) for k in ("succeeded", "errored", "canceled", "expired")}
        url = f"{self._server.origin}{BATCHES}/{batch_id}/results"
        return {
            "id": batch_id,
            "type": "message_batch",
            "processing_status": "ended" if has_ended else "in_progress",
            "request_counts": counts | {"processing": len(self.sent[batch_id][0]) - len(kinds)},
            "created_at": _NOW,
            "expires_at": "2026-03-03T09:00:00Z",
            "ended_at": _NOW if has_ended else None,
            "results_url": url if has_ended else None,
        }
