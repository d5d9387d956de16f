"""The tables and the chart of docs/results.md, drawn from evals/results."""
