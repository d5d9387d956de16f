"""Records, time, audiences, replies and errors: what every layer speaks in."""
