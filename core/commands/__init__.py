"""Chat commands, defined once for every adapter."""
