"""Finding messages by meaning, by words and by time."""
