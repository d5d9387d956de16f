"""Questions with buttons, and what their answers settle."""
