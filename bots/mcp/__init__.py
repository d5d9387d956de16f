"""Cairn as a Model Context Protocol server, for coding assistants."""
