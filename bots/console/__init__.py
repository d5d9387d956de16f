"""The console: a terminal chat for people, and a line protocol for programs."""
