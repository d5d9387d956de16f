"""Reasoners read and write language. They propose; they never write to the store."""
