"""Answering English questions from evidence on a CPU. docs/answers.md gives the method."""
