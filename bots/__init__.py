"""Adapters: translate in, render out. No rule lives here."""
