"""Answering English questions from evidence on a CPU. docs/local-reasoner.md gives the method."""
