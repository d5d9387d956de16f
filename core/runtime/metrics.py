"""Measurements that a process takes as it works. Those of the store are read at each scrape."""

from prometheus_client import Histogram

ANSWER_SECONDS = Histogram(
    "cairn_answer_seconds",
    "Time from taking up a question or command to queuing its reply.",
    buckets=(0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60),
)
