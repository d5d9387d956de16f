"""Projects and reminders: what to see, what to be told, and what to ask about."""
