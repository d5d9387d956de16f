"""The embedded store: its server, and the rescue of a log that it cannot replay."""
